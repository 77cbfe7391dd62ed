// The review page.

import { loadCatalog } from "../common/catalog.js";
import { button } from "../common/controls.js";
import { announce, byId, fill, fillSelect, optionsOf } from "../common/dom.js";
import { plural } from "../common/format.js";
import { clearEnded, runningTrainings, watchTraining } from "../common/jobs.js";
import { categoriesIn } from "../common/levels.js";
import { address, currentParameters } from "../common/links.js";
import { recall, remember } from "../common/memory.js";
import { emptyState, linkButton, noCorpus, problemNotice, problemState } from "../common/states.js";
import { knownCategories, meantCategory } from "../common/stored.js";
import { trainOn } from "../common/training.js";
import { showCase, showChoices } from "./case.js";
import { listenForKeys } from "./keys.js";
import { showProgress } from "./progress.js";
import { Queue, releaseEarlierHolds } from "./queue.js";

const EMPTY = {
  uncertain: [
    "No unlabelled pages are waiting",
    "Pages that you add without a category come here.",
  ],
  suspect: [
    "No label looks wrong",
    "Each training lists here the pages whose label it disagrees with.",
  ],
  disputed: [
    "The models differ on no page",
    "Each training lists here the model-labelled pages that it would put in another category.",
  ],
};
const UNDOABLE = 100;
const RENEW_HOLDS_MS = 120_000;

const typed = byId("category");
let catalog = null;
let queue = null;
let known = [];
let answers = []; // This tab's in this corpus, for Undo.
let shown = null; // The page under review.
let picked = null; // Its ticked categories, if it may get several.
let working = null; // The step that is under way.
let isStarting = false; // Whether a training is being asked for.
const training = new Set(); // The corpora whose training is being watched.

function showState(state) {
  shown = null;
  byId("case").hidden = true;
  fill(byId("state"), state);
}

function showTally() {
  const corpus = catalog.corpusNamed(queue.corpus);
  showProgress(queue.corpus, answers.at(-1), corpus && catalog.learnerOf(corpus));
}

function keepAnswers(kept) {
  answers = kept.slice(-UNDOABLE);
  remember(`answers-${queue.corpus}`, answers);
}

function endOfQueue() {
  const { skipped, withOthers, kind, corpus } = queue;
  const toCorpus = linkButton("ui/corpus", `Open ${corpus}`, { corpus });
  if (!skipped && !withOthers) return emptyState(...EMPTY[kind], toCorpus);
  const rest = [
    skipped && `You skipped ${plural(skipped, "page")}.`,
    withOthers && `Other reviewers have ${plural(withOthers, "page")}.`,
  ];
  const again = button(skipped ? "Go through them again" : "Look again", open);
  return emptyState("That was the last page", rest.filter(Boolean).join(" "), again);
}

async function showCurrent() {
  const asked = queue;
  showTally();
  try {
    const found = await asked.current();
    if (asked !== queue) return;
    if (!found) return showState(endOfQueue());
    const wasChoosing = byId("choices").contains(document.activeElement);
    shown = found;
    showCase(found, { queue, scale: catalog.models.scale(queue.model) });
    startChoosing();
    fill(byId("state"));
    byId("case").hidden = false;
    if (wasChoosing) byId("question").focus({ preventScroll: true });
    const { category } = found.suggestion;
    announce(category ? `${found.page.title}. Suggested: ${category}` : found.page.title);
  } catch (problem) {
    if (asked === queue) showState(problemState(problem, open));
  }
}

function startChoosing() {
  const { label, categories } = shown.suggestion;
  picked = byId("several").checked ? new Set(label ? categoriesIn(label) : categories) : null;
  offerChoices();
}

function offerChoices() {
  const [recent] = categoriesIn(answers.at(-1)?.category);
  const scale = catalog.models.scale(queue.model);
  showChoices(shown, { known, recent, scale, picked, onChoose: choose });
  enableAccept();
}

/** The ticked categories, and the one that is typed but not entered. */
const chosen = () => [...(picked ?? []), typed.value.trim()].filter(Boolean);

function enableAccept() {
  byId("save").disabled = !chosen().length;
}

function offer(categories) {
  known = categories;
  fill(byId("categories"), optionsOf(known));
}

function choose(category) {
  if (!picked) return decide(category);
  if (working) return;
  if (!picked.delete(category)) picked.add(category);
  offerChoices();
}

/** One step at a time: a key pressed early must not decide a page that nobody has seen. */
function step(lead, action) {
  working ??= take(lead, action).finally(() => (working = null));
}

/** If another reviewer has changed the page, `action` must have left it behind. */
async function take(lead, action) {
  byId("case").ariaBusy = true;
  let problem = null;
  await action().catch((raised) => (problem = raised));
  fill(byId("outcome"), problem && problemNotice(problem, lead));
  if (!problem || problem.code === "label_changed") await showCurrent();
  byId("case").ariaBusy = false;
}

const decide = (category) =>
  step("Not saved.", async () => {
    const text = typed.value;
    typed.value = ""; // Now, so that what is typed while it saves is kept.
    try {
      keepAnswers([...answers, await queue.decide(category)]);
    } catch (problem) {
      if (problem.code === "label_changed") queue.passOn();
      else typed.value ||= text;
      throw problem;
    }
    offer([...new Set([...known, ...categoriesIn(answers.at(-1).category)])]);
  });

const undo = () =>
  step("Not undone.", async () => {
    if (!answers.length) return;
    try {
      await queue.undo(answers.at(-1));
    } catch (problem) {
      if (["label_changed", "page_not_found"].includes(problem.code))
        keepAnswers(answers.slice(0, -1));
      throw problem;
    }
    keepAnswers(answers.slice(0, -1));
  });

/** The page that is being looked at stays as it is, since a key may be on its way. */
async function watch(started) {
  training.add(started.corpus);
  clearEnded(byId("jobs"));
  const job = await watchTraining(started, byId("jobs"));
  training.delete(started.corpus);
  const now = job && (await loadCatalog().catch(() => null));
  const corpus = now?.corpusNamed(queue?.corpus);
  if (!corpus) return;
  catalog = now;
  await working;
  queue.useModel(catalog.models.find(corpus.model));
  offer([...new Set([...known, ...knownCategories(corpus, queue.model)])]);
  if (shown) showTally();
  else step("", async () => {});
}

async function retrain() {
  const { corpus } = queue;
  if (isStarting || training.has(corpus)) return;
  isStarting = true;
  try {
    await working;
    catalog = await loadCatalog();
    await trainOn(catalog, catalog.requireCorpus(corpus), watch);
  } catch (problem) {
    fill(byId("outcome"), problemNotice(problem, "Training has not started."));
  }
  isStarting = false;
}

function showControls(corpus, kind) {
  const names = catalog.corpora.map(({ name }) => [name, name]);
  fillSelect(byId("corpus"), names, corpus.name);
  for (const tab of byId("queues").children) tab.ariaPressed = tab.value === kind;
  byId("disputed").hidden = kind !== "disputed" && !Object.keys(corpus.model_labelled).length;
  byId("controls").hidden = false;
  history.replaceState(null, "", address("ui/review", { corpus: corpus.name, queue: kind }));
}

async function openQueue() {
  const asked = currentParameters();
  const kind = Object.hasOwn(EMPTY, asked.queue) ? asked.queue : "uncertain";
  catalog = await loadCatalog();
  if (!catalog.problem && !asked.corpus && !catalog.corpora.length) return showState(noCorpus());
  const corpus = catalog.requireCorpus(asked.corpus ?? catalog.defaultCorpus);
  const model = catalog.models.find(corpus.model);
  showControls(corpus, kind);
  if (corpus.scores) {
    queue?.release();
    queue = null;
    byId("tally").hidden = byId("learning").hidden = true;
    const advice = "Review is for categories. To change a score, add its page again.";
    const toCorpus = linkButton("ui/corpus", `Open ${corpus.name}`, { corpus: corpus.name });
    return showState(emptyState("This corpus holds scores", advice, toCorpus));
  }
  offer(knownCategories(corpus, model));
  if (queue?.corpus !== corpus.name) {
    const followsModel = model?.multi_label && model.corpus !== corpus.name;
    byId("several").checked = Boolean(corpus.multi_label || followsModel);
    answers = recall(`answers-${corpus.name}`, []);
    queue?.release();
  }
  queue = new Queue(corpus.name, kind, model);
  await showCurrent();
}

async function open() {
  while (working) await working;
  showState(null); // No key may decide a page of the new queue unseen.
  fill(byId("outcome"));
  working = openQueue()
    .catch((problem) => showState(problemState(problem, open)))
    .finally(() => (working = null));
  await working;
}

function change(parameters) {
  history.replaceState(null, "", address("ui/review", { ...currentParameters(), ...parameters }));
  open();
}

async function start() {
  await releaseEarlierHolds();
  await open();
  if (!queue) return;
  const running = await runningTrainings().catch(() => []);
  const job = running.find(({ corpus }) => corpus === queue.corpus);
  if (job) watch(job);
}

byId("other").addEventListener("submit", (event) => {
  event.preventDefault();
  // Too early, as its page is not shown yet. What is typed next must replace it, not join it.
  if (working) return typed.select();
  if (!picked) return decide(typed.value);
  if (typed.value.trim()) picked.add(meantCategory(typed.value, [...known, ...picked]));
  typed.value = "";
  offerChoices();
});
typed.addEventListener("input", enableAccept);
byId("save").addEventListener("click", () => decide(chosen()));
byId("several").addEventListener("change", () => {
  startChoosing();
  byId("question").focus(); // Keys are no shortcuts while a field has the focus.
});
byId("skip").addEventListener("click", () =>
  step("", async () => {
    typed.value = ""; // It was meant for this page.
    queue.skip();
  }),
);
byId("undo").addEventListener("click", undo);
byId("retrain").addEventListener("click", retrain);
byId("queues").addEventListener(
  "click",
  ({ target }) => target.value && change({ queue: target.value }),
);
byId("corpus").addEventListener("change", ({ target }) => change({ corpus: target.value }));
addEventListener("pagehide", () => queue?.release());
addEventListener("pageshow", ({ persisted }) => persisted && open());
setInterval(() => document.hidden || working || queue?.keepHolds(), RENEW_HOLDS_MS);
listenForKeys();

start();
