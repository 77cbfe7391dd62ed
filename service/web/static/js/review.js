// The review page.

import { post, Problem } from "./api.js";
import { loadCatalog } from "./catalog.js";
import { announce, byId, el, fill, fillSelect, isTyping } from "./dom.js";
import { plural } from "./format.js";
import { watchJob } from "./jobs.js";
import { categoriesIn } from "./levels.js";
import { address, currentParameters } from "./links.js";
import { showCase, showChoices } from "./review-case.js";
import { Queue } from "./review-queue.js";
import { emptyState, noCorpus, noModel, problemNotice, problemState } from "./states.js";
import { knownCategories, meantCategory } from "./stored.js";
import { chips } from "./widgets.js";

const EMPTY = {
  uncertain: [
    "No unlabelled pages are waiting",
    "Pages that you load or crawl without a category come here.",
  ],
  suspect: [
    "No label looks wrong",
    "Each training lists here the pages whose label it disagrees with.",
  ],
};

let catalog = null;
let queue = null;
let known = [];
let decisions = []; // Since the last training, for Undo.
let shown = null; // The page under review.
let picked = null; // Its ticked categories, if it may get several.
let working = null; // The step that is under way.

function showState(state) {
  byId("case").hidden = true;
  fill(byId("state"), state);
}

function showTally() {
  const last = decisions.at(-1);
  byId("tally").hidden = !last;
  if (!last) return;
  const title = el("bdi.quiet", {}, last.suggestion.title || "Untitled");
  fill(
    byId("decided"),
    el("strong", {}, `${plural(decisions.length, "answer")} saved`),
    el("span.last", {}, "Last: ", title, " ", chips(last.category)),
  );
}

function endOfQueue() {
  if (!queue.skipped) return emptyState(...EMPTY[queue.kind]);
  const again = el("button", { type: "button", onclick: open }, "Go through them again");
  return emptyState(
    "That was the last page",
    `You skipped ${plural(queue.skipped, "page")}.`,
    again,
  );
}

async function showCurrent() {
  const asked = queue;
  showTally();
  try {
    const found = await asked.current();
    if (asked !== queue) return;
    if (!found) return showState(endOfQueue());
    const hadFocus = byId("case").contains(document.activeElement);
    shown = found;
    showCase(found, { queue, scale: catalog.models.scale(queue.model) });
    startChoosing();
    fill(byId("state"));
    byId("case").hidden = false;
    if (hadFocus) byId("question").focus({ preventScroll: true });
    announce(`${found.page.title}. Suggested: ${found.suggestion.category}`);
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
  const [recent] = categoriesIn(decisions.at(-1)?.category);
  const scale = catalog.models.scale(queue.model);
  showChoices(shown, { known, recent, scale, picked, onChoose: choose });
}

function choose(category) {
  if (!picked) return decide(category);
  if (working) return;
  if (!picked.delete(category)) picked.add(category);
  offerChoices();
}

/** One step at a time: a key pressed early must not decide a page that nobody has seen. */
function step(action) {
  working ??= take(action).finally(() => (working = null));
}

async function take(action) {
  byId("case").ariaBusy = true;
  try {
    await action();
    fill(byId("outcome"));
    byId("category").value = "";
    await showCurrent();
  } catch (problem) {
    fill(byId("outcome"), problemNotice(problem, "Not saved."));
  }
  byId("case").ariaBusy = false;
}

const decide = (category) =>
  step(async () => {
    decisions.push(await queue.decide(category));
    offer([...new Set([...known, ...categoriesIn(category)])]);
  });

function offer(categories) {
  known = categories;
  fill(
    byId("categories"),
    known.map((value) => el("option", { value })),
  );
}

const undo = () =>
  step(async () => {
    const last = decisions.at(-1);
    await last.queue.undo(last);
    decisions.pop();
    // Back to the queue that the page came from, if the reviewer has changed queues since.
    if (last.queue !== queue) showQueue(last.queue);
  });

async function retrain() {
  const { corpus, model } = queue;
  byId("retrain").disabled = true;
  try {
    if (model.corpus !== corpus) {
      throw new Problem(
        "bad_request",
        `${model.name} is not trained on ${corpus}, so it would not learn these answers. ` +
          `Train a model of ${corpus} on the Models page.`,
      );
    }
    const started = await post(`models/${model.name}/retrain`, {});
    const counted = decisions.length;
    fill(byId("jobs"));
    const { job, box } = await watchJob(started, byId("jobs"));
    if (job.state === "done") {
      const href = address("ui/models", { model: `${job.name}@${job.stored_version}` });
      box.firstChild.append(" ", el("a", { href }, "See how it does"));
    }
    if (job.version) {
      decisions = decisions.slice(counted);
      await open();
    }
  } catch (problem) {
    fill(byId("outcome"), problemNotice(problem, "Training has not started."));
  }
  byId("retrain").disabled = false;
}

function showTabs(kind) {
  for (const tab of byId("queues").children) tab.ariaPressed = tab.value === kind;
}

function showQueue(chosen) {
  queue = chosen;
  showTabs(queue.kind);
  history.replaceState(null, "", address("ui/review", { corpus: queue.corpus, queue: queue.kind }));
}

async function open() {
  await working;
  byId("case").hidden = true; // No key may decide a page of the new queue unseen.
  const asked = currentParameters();
  const kind = asked.queue === "suspect" ? "suspect" : "uncertain";
  try {
    catalog = await loadCatalog();
    if (catalog.problem) throw catalog.problem;
  } catch (problem) {
    return showState(problemState(problem, open));
  }
  const corpus = catalog.corpusNamed(asked.corpus) ?? catalog.corpusNamed(catalog.defaultCorpus);
  if (!corpus) return showState(noCorpus());
  fillSelect(
    byId("corpus"),
    catalog.corpora.map(({ name }) => [name, name]),
    corpus.name,
  );
  showTabs(kind);
  byId("controls").hidden = false;
  const model = catalog.models.find(corpus.model);
  if (!model) {
    queue = null;
    showTally();
    return showState(noModel(corpus.name));
  }
  offer(knownCategories(corpus, model));
  if (queue?.corpus !== corpus.name) {
    byId("several").checked = corpus.multi_label || model.multi_label;
  }
  showQueue(new Queue(corpus.name, kind, model));
  await showCurrent();
}

function change(parameters) {
  history.replaceState(null, "", address("ui/review", { ...currentParameters(), ...parameters }));
  open();
}

function shortcutTarget({ key }) {
  if (/^[1-9]$/.test(key)) return byId("choices").querySelectorAll("button")[key - 1];
  return byId({ a: "save", s: "skip", u: "undo", "/": "category" }[key.toLowerCase()]);
}

addEventListener("keydown", (event) => {
  if (event.key === "Escape" && event.target === byId("category")) return byId("question").focus();
  const target = !isTyping(event) && !event.repeat && shortcutTarget(event);
  if (!target || target.closest("[hidden]")) return;
  event.preventDefault();
  if (target === byId("category")) target.focus();
  else target.click();
});
byId("other").addEventListener("submit", (event) => {
  event.preventDefault();
  const category = meantCategory(byId("category").value, known);
  picked?.delete(category); // Typing it ticks it, whatever it was.
  choose(category);
  if (picked) byId("category").value = "";
});
byId("save").addEventListener("click", () => decide([...picked]));
byId("several").addEventListener("change", () => {
  startChoosing();
  byId("question").focus(); // Keys are no shortcuts while a field has the focus.
});
byId("skip").addEventListener("click", () => step(() => queue.skip()));
byId("undo").addEventListener("click", undo);
byId("retrain").addEventListener("click", retrain);
byId("queues").addEventListener(
  "click",
  ({ target }) => target.value && change({ queue: target.value }),
);
byId("corpus").addEventListener("change", ({ target }) => {
  decisions = [];
  change({ corpus: target.value });
});

open();
