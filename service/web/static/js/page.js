// A stored page: its text, why it has its category, and a way to correct that.

import { loadCatalog } from "./catalog.js";
import { announce, byId, el, fill } from "./dom.js";
import { explanation, markedText } from "./explanation.js";
import { categoriesIn, labelText } from "./levels.js";
import { address, currentParameters, externalLink } from "./links.js";
import { problemNotice, problemState } from "./states.js";
import { correct, explainStored, knownCategories, meantCategory } from "./stored.js";
import { chip, isolated, origin } from "./widgets.js";

const { corpus: corpusName = "", id } = currentParameters();

let categories = []; // The page's own, as they are now.

/** A page keeps its last category, as none would withdraw the correction. */
function removable(category) {
  const others = categories.filter((each) => each !== category);
  const attributes = { type: "button", "aria-label": `Remove ${category}` };
  const remove = el("button.plain.small", { ...attributes, onclick: () => save(others) }, "×");
  return el("span", {}, chip(category), others.length > 0 && remove);
}

function showLabel({ label, category, correction }) {
  categories = categoriesIn(label);
  byId("add").hidden = !label;
  const withdraw = el(
    "button.plain.small",
    { type: "button", onclick: () => save(null) },
    "Withdraw",
  );
  fill(
    byId("label"),
    label
      ? [correction ? "Corrected to" : "Labelled", " ", categories.map(removable)]
      : "This page has no label.",
    correction &&
      category &&
      labelText(category) !== labelText(correction) &&
      el("span.quiet.small", {}, "was ", isolated(labelText(category))),
    correction && withdraw,
  );
}

async function save(category) {
  try {
    showLabel(await correct(corpusName, id, category));
  } catch (problem) {
    return fill(byId("outcome"), problemNotice(problem, "Not saved."));
  }
  const train = el("a", { href: address("ui/models", { train: corpusName }) }, "the next training");
  fill(byId("outcome"), el("p.notice.good", {}, "Saved. It counts in ", train, "."));
  announce("Saved");
  byId("category").value = "";
}

function showHeading(page) {
  document.title = `${page.title || "Untitled"} · Classificoogle`;
  fill(byId("title"), isolated(page.title || "Untitled"));
  fill(
    byId("origin"),
    "Stored in ",
    el("a", { href: address("", { corpus: page.corpus }) }, page.corpus),
    origin(page) && [" · ", externalLink(page.url, origin(page))],
    page.set_aside &&
      !page.restored &&
      ` · kept out of training: ${page.set_aside.replaceAll("_", " ")}`,
  );
}

async function start() {
  const { models, corpusNamed, problem: noCorpora } = await loadCatalog();
  if (noCorpora) throw noCorpora;
  const corpus = corpusNamed(corpusName);
  const model = models.find(corpus?.model) ?? models.find(models.default);
  const { page, result, classify, problem } = await explainStored(corpusName, id, model?.name);
  showHeading(page);
  showLabel(page);

  const known = knownCategories(corpus, model);
  fill(
    byId("categories"),
    known.map((value) => el("option", { value })),
  );
  byId("relabel").hidden = false;
  byId("relabel").addEventListener("submit", (event) => {
    event.preventDefault();
    const category = meantCategory(byId("category").value, known);
    save(event.submitter === byId("add") ? [...categories, category] : category);
  });

  if (result) {
    const scale = models.scale(result.model);
    return fill(byId("answer"), explanation({ result, page, scale, classify }));
  }
  const text = el("section.card.stack", {}, el("h2", {}, "Text"), markedText(page));
  fill(
    byId("answer"),
    el("div.stack", {}, problem && problemNotice(problem, "Not classified."), text),
  );
}

start().catch((problem) => fill(byId("answer"), problemState(problem)));
