// The models page.

import { get, latest, post } from "./api.js";
import { loadCatalog } from "./catalog.js";
import { announce, byId, el, fill } from "./dom.js";
import { date, percent, reference } from "./format.js";
import { watchJob } from "./jobs.js";
import { address, currentParameters } from "./links.js";
import { activations, categorySections, figures, provenance } from "./model-report.js";
import { emptyState, noCorpus, problemNotice, problemState } from "./states.js";
import { openTraining } from "./training.js";

const nextSignal = latest();
let catalog = null;

const versionsOf = (name) => catalog.models.versions.filter((model) => model.name === name);
const servingTag = () => el("span.tag.good", {}, "serving");

function versionItem(model, chosen) {
  const href = address("ui/models", { model: reference(model) });
  const facts = [model.method, model.accuracy !== null && percent(model.accuracy, 1)];
  const title = model.created ? date(model.created) : model.version;
  return el(
    "li",
    {},
    el(
      "a",
      { href, "aria-current": model === chosen && "true" },
      el("strong", {}, title),
      el(
        "span.row.apart",
        {},
        el("span.quiet", {}, facts.filter(Boolean).join(" · ")),
        model.active && servingTag(),
      ),
    ),
  );
}

function showList(chosen) {
  const names = new Set(catalog.models.versions.map(({ name }) => name));
  const item = (name) =>
    el(
      "li.card",
      {},
      el("h2", {}, name),
      el(
        "ul.versions",
        {},
        versionsOf(name).map((model) => versionItem(model, chosen)),
      ),
    );
  fill(byId("model-list"), [...names].map(item));
}

/** `path` is a route below the model's that switches it. */
async function activate(name, path, body, button) {
  button.disabled = true;
  let model;
  try {
    model = await post(`models/${name}/${path}`, body);
  } catch (problem) {
    button.disabled = false;
    return fill(byId("state"), problemNotice(problem, "Not switched."));
  }
  fill(
    byId("jobs"),
    [...byId("jobs").children].filter((box) => box.querySelector("progress")),
  );
  await choose(reference(model));
  byId("model").focus();
  announce(`${reference(model)} is serving`);
}

async function retrain(name, button) {
  button.disabled = true;
  try {
    await watch(await post(`models/${name}/retrain`, {}));
  } catch (problem) {
    fill(byId("state"), problemNotice(problem, "Training has not started."));
  }
  button.disabled = false;
}

function actions({ name, version, active, pinned, corpus }, { previous }) {
  if (pinned || catalog.problem) return null;
  const button = (selector, label, act) =>
    el(selector, { type: "button", onclick: (event) => act(event.target) }, label);
  if (!active) {
    return button("button.primary", "Switch to this version", (target) =>
      activate(name, "activate", { version }, target),
    );
  }
  return el(
    "div.row",
    {},
    catalog.corpusNamed(corpus) && button("button", "Retrain", (target) => retrain(name, target)),
    previous && button("button", "Roll back", (target) => activate(name, "rollback", {}, target)),
  );
}

function overview(model, info) {
  const name = el(
    "div.row",
    {},
    el("h2", {}, model.name),
    el("code.quiet", {}, model.version),
    model.active && servingTag(),
  );
  return el(
    "section.card.stack",
    {},
    el("div.row.apart", {}, name, actions(model, info)),
    figures(info),
    model.pinned &&
      el(
        "p.notice",
        {},
        "The service was started with this very file or version, so it cannot switch.",
      ),
  );
}

function noModels() {
  if (catalog.problem) return problemState(catalog.problem);
  if (!catalog.corpora.length) return noCorpus();
  return emptyState(
    "There is no model yet",
    "Choose “Train a model” to make the first from your corpus.",
  );
}

async function show() {
  const signal = nextSignal();
  try {
    catalog = await loadCatalog();
    const { models, corpora, problem } = catalog;
    const wanted = currentParameters().model;
    const chosen = models.find(wanted) ?? models.find(models.default) ?? models.versions[0];
    const info = chosen && (await get(`models/${reference(chosen)}`, {}, signal));
    byId("open-training").hidden = !corpora.length;
    byId("models").hidden = !chosen;
    if (!chosen) return fill(byId("state"), noModels());
    fill(
      byId("state"),
      wanted && !models.find(wanted) && el("p.notice.warn", {}, `There is no model ${wanted}.`),
      problem &&
        problem.code !== "no_engine" &&
        problemNotice(problem, "Training and switching must wait."),
    );
    showList(chosen);
    const facts = provenance(info, models.scale(info));
    fill(byId("model"), overview(chosen, info), categorySections(info), facts, activations(info));
  } catch (problem) {
    if (signal.aborted) return;
    byId("models").hidden = true;
    fill(byId("state"), problemState(problem, show));
  }
}

function choose(model) {
  history.pushState(null, "", address("ui/models", { model }));
  return show();
}

async function watch(started) {
  const { job } = await watchJob(started, byId("jobs"));
  if (job.state === "done") await choose(`${job.name}@${job.stored_version}`);
}

async function start() {
  await show();
  if (!catalog?.corpora.length) return;
  const { train, model } = currentParameters();
  if (train) {
    history.replaceState(null, "", address("ui/models", { model }));
    openTraining(catalog, train, watch);
  }
  const { jobs } = await get("jobs");
  jobs.filter(({ state }) => state === "running").forEach(watch);
}

byId("open-training").addEventListener("click", () => {
  openTraining(catalog, catalog.models.find(currentParameters().model)?.corpus, watch);
});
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
