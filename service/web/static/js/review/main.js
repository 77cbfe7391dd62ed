// The review page.

import { get } from "../common/api.js";
import { loadCatalog } from "../common/catalog.js";
import { announce, byId, fill, fillSelect } from "../common/dom.js";
import { categoriesIn } from "../common/levels.js";
import { address, currentParameters } from "../common/links.js";
import { recall, remember } from "../common/memory.js";
import { noCorpus, problemNotice, problemState } from "../common/states.js";
import { knownCategories, notDone } from "../common/stored.js";
import { hue } from "../common/widgets.js";
import { showCase } from "./case.js";
import { listenForChoices, showChoices, typed } from "./choices.js";
import { endOfQueue, holdsScores } from "./empty.js";
import { listenForKeys } from "./keys.js";
import { showProgress } from "./progress.js";
import { Queue, releaseEarlierHolds } from "./queue.js";
import { retrain, watchRunning } from "./training.js";

const QUEUES = [...byId("queues").children].map(({ value }) => value);
const RENEW_HOLDS_MS = 120_000;

let catalog = null;
let queue = null;
let working = null; // The step that is under way.

function showState(state) {
  byId("case").hidden = true;
  fill(byId("state"), state);
}

/** Any reviewer may have made a category or a model since the last page. */
async function catchUp(asked) {
  const learning = await get(`corpora/${asked.corpus}/learning`);
  const { classifier } = learning;
  if (classifier && !catalog.models.find(classifier)) catalog = await loadCatalog();
  learning.categories.forEach(hue); // Colours stay across a reload, as the keys do.
  asked.useModel(catalog.models.find(classifier));
  return learning;
}

function showPage(found, { categories }) {
  const wasChoosing = byId("choices").contains(document.activeElement);
  const scale = catalog.models.scale(queue.model);
  const [recent] = categoriesIn(queue.last?.category);
  showCase(found, { queue, scale });
  const known = knownCategories(categories, queue.model, found.page);
  showChoices({ ...found, scale, recent, known });
  fill(byId("state"));
  byId("case").hidden = false;
  if (wasChoosing) byId("question").focus({ preventScroll: true });
  const { category } = found.suggestion;
  announce(category ? `${found.page.title}. Suggested: ${category}` : found.page.title);
}

async function showCurrent() {
  const learning = await catchUp(queue);
  const found = await queue.current().finally(() => showProgress(queue, learning));
  if (found) showPage(found, learning);
  else showState(endOfQueue(queue, learning, open));
}

/** One step at a time: a key pressed early must not decide a page that nobody has seen. */
function step(action) {
  if (working) return working;
  byId("case").ariaBusy = true;
  working = action()
    .catch((problem) => showState(problemState(problem, open)))
    .finally(() => {
      byId("case").ariaBusy = false;
      working = null;
    });
  return working;
}

/** Make a change, and show the page that is next. `done` is the word for it, as in "Not saved". */
const change = (done, action) =>
  step(async () => {
    let problem = null;
    await action().catch((raised) => (problem = raised));
    const isOvertaken = problem?.code === "label_changed";
    const what = isOvertaken ? `${done} for the earlier page` : done;
    fill(byId("outcome"), problem && problemNotice(problem, notDone(problem, what)));
    if (!problem || isOvertaken) await showCurrent();
  });

const decide = (category) =>
  change("saved", async () => {
    const text = typed.value;
    typed.value = ""; // Now, so that what is typed while it saves is kept.
    await queue.decide(category).catch((problem) => {
      if (problem.code !== "label_changed") typed.value ||= text;
      throw problem;
    });
  });

const skip = () =>
  change("skipped", async () => {
    typed.value = ""; // It was meant for this page.
    queue.skip();
  });

/** The page that is being looked at stays as it is, since a key may be on its way. */
async function onTrained() {
  await working;
  const asked = queue;
  if (!asked) return;
  asked.dropUnseen();
  if (byId("case").hidden) return step(showCurrent);
  const learning = await catchUp(asked).catch(() => null);
  if (learning && asked === queue) showProgress(queue, learning);
}

function showControls(corpus, kind) {
  const names = catalog.corpora.map(({ name }) => [name, name]);
  fillSelect(byId("corpus"), names, corpus.name);
  for (const tab of byId("queues").children) tab.ariaPressed = tab.value === kind;
  byId("disputed").hidden = kind !== "disputed" && !Object.keys(corpus.model_labelled).length;
  const model = catalog.models.find(corpus.model);
  const hasSeveral = corpus.multi_label || (model?.multi_label && model.corpus !== corpus.name);
  byId("several").checked = recall(`several-${corpus.name}`, Boolean(hasSeveral));
  byId("controls").hidden = false;
  history.replaceState(null, "", address("ui/review", { corpus: corpus.name, queue: kind }));
}

async function openQueue() {
  showState(null); // No key may decide a page of the new queue unseen.
  fill(byId("outcome"));
  const asked = currentParameters();
  const kind = QUEUES.includes(asked.queue) ? asked.queue : "uncertain";
  catalog = await loadCatalog();
  if (!catalog.problem && !asked.corpus && !catalog.corpora.length) return showState(noCorpus());
  const corpus = catalog.requireCorpus(asked.corpus ?? catalog.defaultCorpus);
  showControls(corpus, kind);
  if (queue?.corpus !== corpus.name) {
    queue?.release();
    byId("tally").hidden = byId("learning").hidden = true;
  }
  queue = corpus.scores ? null : new Queue(corpus.name, kind);
  if (queue) await showCurrent();
  else showState(holdsScores(corpus.name));
}

async function open() {
  while (working) await working;
  await step(openQueue);
}

function openWith(parameters) {
  history.replaceState(null, "", address("ui/review", { ...currentParameters(), ...parameters }));
  open();
}

async function start() {
  await releaseEarlierHolds();
  await open();
  if (queue) watchRunning(queue.corpus, onTrained);
}

const on = (id, type, listener) => byId(id).addEventListener(type, listener);
on("skip", "click", skip);
on("undo", "click", () => queue.last && change("undone", () => queue.undo()));
on("retrain", "click", () => retrain(queue.corpus, working, onTrained));
on("several", "change", ({ target }) => remember(`several-${queue.corpus}`, target.checked));
on("queues", "click", ({ target }) => target.value && openWith({ queue: target.value }));
on("corpus", "change", ({ target }) => openWith({ corpus: target.value }));
for (const type of ["pagehide", "forgettoken"]) addEventListener(type, () => queue?.release());
addEventListener("pageshow", ({ persisted }) => persisted && open());
setInterval(() => document.hidden || working || queue?.keepHolds(), RENEW_HOLDS_MS);
listenForChoices({ decide, isBusy: () => Boolean(working) });
listenForKeys();

start();
