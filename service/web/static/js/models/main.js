// The models page.

import { get, latest } from "../common/api.js";
import { loadCatalog } from "../common/catalog.js";
import { announce, byId, el, fill } from "../common/dom.js";
import { date, percent, reference } from "../common/format.js";
import { clearEnded, runningTrainings, trainedVersion, watchTraining } from "../common/jobs.js";
import { address, currentParameters } from "../common/links.js";
import { keepForBack, returnToPlace } from "../common/place.js";
import { emptyState, linkButton, problemNotice, problemState } from "../common/states.js";
import { teacherSection } from "../common/teacher.js";
import { openTraining } from "../common/training.js";
import { actions, askToUpload } from "./actions.js";
import { comparisonSection } from "./comparison.js";
import { activations, categorySections, figures, provenance, uncertainty } from "./report.js";
import { scoreFigures, scoreTerms } from "./scores.js";

const nextSignal = latest();
let catalog = null;
let shown = null;
const compared = el("div"); // Where a comparison with the shown model goes.

const versionsOf = (name) => catalog.models.versions.filter((model) => model.name === name);
const servingTag = () => el("span.tag.good", {}, "serving");

function versionItem(model) {
  const href = address("ui/models", { model: reference(model) });
  const facts = [
    model.method,
    model.accuracy !== null && `accuracy ${percent(model.accuracy, 1)}`,
    model.spearman !== null && `correlation ${model.spearman.toFixed(2)}`,
  ];
  const measuredOn = (facts[1] || facts[2]) && "Cross-validated on this version’s training pages";
  const title = model.created ? date(model.created) : model.version;
  return el(
    model.active ? "li.serving" : "li",
    {},
    el(
      "a",
      { href, "aria-current": reference(model) === reference(shown) && "true" },
      el("strong", {}, title),
      el(
        "span.row.apart",
        {},
        el("span.quiet", { title: measuredOn }, facts.filter(Boolean).join(" · ")),
        model.active && servingTag(),
      ),
    ),
  );
}

function showList() {
  const names = new Set(catalog.models.versions.map(({ name }) => name));
  const item = (name) =>
    el(
      "li.card",
      {},
      el(
        "div.row.apart",
        {},
        el("h2", {}, name),
        names.size > 1 && name === catalog.models.default && el("span.tag", {}, "default"),
      ),
      el("ul.versions", {}, versionsOf(name).map(versionItem)),
    );
  fill(byId("model-list"), [...names].map(item));
  // To the middle of its list, where the serving version, which sticks to the ends, is not over it.
  const current = byId("model-list").querySelector("[aria-current]");
  const list = current.closest(".versions");
  const [own, box] = [current, list].map((each) => each.getBoundingClientRect());
  list.scrollBy(0, (own.top + own.bottom - box.top - box.bottom) / 2);
}

function showComparison(comparison) {
  const isOfShown = comparison?.of === reference(shown);
  fill(compared, isOfShown && comparisonSection(shown, comparison));
}

async function onChanged(model, message) {
  clearEnded(byId("jobs"));
  await choose(model);
  byId("model").focus();
  announce(message);
}

function overview(model, info) {
  const name = el(
    "div.row",
    {},
    el("h2", {}, model.name),
    el("code.quiet", {}, model.version),
    model.active && servingTag(),
  );
  function onCompared(made) {
    const comparison = { ...made, of: reference(model) };
    keepForBack({ comparison });
    showComparison(comparison);
  }
  const handlers = { onChanged, onStale: () => choose(model.name), onTraining: watch, onCompared };
  const { main, rest } = actions(catalog, model, info, handlers);
  const pinned = "The service was started with this very file or version, so it cannot switch.";
  return el(
    "section.card.stack",
    {},
    el("div.row.apart", {}, name, main),
    info.gives_scores ? scoreFigures(info) : figures(info),
    model.pinned && el("p.notice", {}, pinned),
    rest,
  );
}

function noModels() {
  if (catalog.problem) return problemState(catalog.problem);
  return emptyState(
    "There is no model yet",
    "A model learns your categories from labelled pages, or from their names alone.",
    el(
      "div.row",
      {},
      linkButton("ui/corpora", catalog.corpora.length ? "See your corpora" : "Add pages"),
      linkButton("ui/classify", "Start from names"),
    ),
  );
}

async function show() {
  const signal = nextSignal();
  try {
    catalog = await loadCatalog();
    const { models, corpora, problem } = catalog;
    byId("open-training").hidden = !corpora.length;
    byId("open-upload").hidden = Boolean(problem);
    const wanted = currentParameters().model;
    const chosen = wanted
      ? models.require(wanted)
      : (models.find(models.preselected) ?? models.versions[0]);
    const info = chosen && (await get(`models/${reference(chosen)}`, {}, signal));
    shown = chosen;
    byId("models").hidden = !chosen;
    if (!chosen) return fill(byId("state"), noModels());
    fill(
      byId("state"),
      problem &&
        problem.code !== "no_engine" &&
        problemNotice(problem, "Training and switching must wait."),
    );
    showList();
    const facts = provenance(info, models.scale(info));
    showComparison(history.state?.comparison);
    const learned = info.gives_scores ? scoreTerms(info) : categorySections(info);
    const teacher = info.teacher && teacherSection(info);
    const sections = [teacher, learned, uncertainty(info), facts, activations(info)];
    fill(byId("model"), overview(chosen, info), compared, ...sections);
    returnToPlace();
  } catch (problem) {
    if (signal.aborted) return;
    shown = null;
    byId("models").hidden = true;
    fill(byId("state"), problemState(problem, show));
  }
}

function choose(model) {
  history.pushState(null, "", address("ui/models", { model }));
  return show();
}

/** Bring the list and the overview up to date, and leave what the user is looking at below. */
async function showWhatServes() {
  const before = shown;
  const now = await loadCatalog();
  const info = await get(`models/${reference(before)}`);
  if (!shown || reference(shown) !== reference(before)) return;
  [catalog, shown] = [now, now.models.require(reference(before))];
  showList();
  byId("model").firstChild.replaceWith(overview(shown, info));
}

/** The new version is shown, if this tab has asked for it and not turned to something else. */
async function watch(started, isOwn = true) {
  const before = location.href;
  const job = await watchTraining(started, byId("jobs"));
  if (!job) return;
  const isBusy = document.querySelector("dialog[open], #model input:focus, #model .comparison");
  if (!shown || (isOwn && location.href === before && !isBusy)) return choose(trainedVersion(job));
  await showWhatServes().catch(() => {}); // The training's own notice has told of the change.
}

async function start() {
  await show();
  if (!catalog?.corpora.length) return;
  const { train, model } = currentParameters();
  if (train) {
    history.replaceState(null, "", address("ui/models", { model }));
    openTraining(catalog, { corpus: train }, watch);
  }
  for (const job of await runningTrainings()) watch(job, false);
}

byId("open-training").addEventListener("click", () =>
  openTraining(catalog, { corpus: shown?.corpus, shown }, watch),
);
byId("open-upload").addEventListener("click", () => askToUpload(catalog, onChanged));
byId("model-list").addEventListener("click", async (event) => {
  const link = event.target.closest("a");
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  await choose(new URL(link.href).searchParams.get("model"));
  byId("model").focus();
});
addEventListener("popstate", show);

start().catch((problem) =>
  fill(byId("state"), problemNotice(problem, "Running trainings are not shown.")),
);
