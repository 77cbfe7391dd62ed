// A stored page: its text, why it has its category, and a way to correct that.

import { loadCatalog } from "../common/catalog.js";
import { announce, byId, el, fill, optionsOf } from "../common/dom.js";
import { explanation, markedText } from "../common/explanation.js";
import { decimal } from "../common/format.js";
import { categoriesIn, labelText } from "../common/levels.js";
import { address, corpusAddress, currentParameters, externalLink } from "../common/links.js";
import { dropListMarks } from "../common/list-marks.js";
import { reasonName } from "../common/reasons.js";
import { problemNotice, problemState } from "../common/states.js";
import { correct, explainStored, knownCategories, notDone } from "../common/stored.js";
import { answerOf, teacherTag } from "../common/teacher.js";
import { chip, isolated, origin } from "../common/widgets.js";

const { corpus: corpusName = "", id, model: wanted } = currentParameters();

let categories = []; // The page's own, as they are shown.
let revision = null;
let isSaving = false;

/** A page keeps its last category, as none would withdraw the correction. */
function removable(category) {
  const others = categories.filter((each) => each !== category);
  const attributes = { type: "button", "aria-label": `Remove ${category}` };
  const remove = el("button.plain.small", { ...attributes, onclick: () => save(others) }, "×");
  return el("span", {}, chip(category), others.length > 0 && remove);
}

/** Whose label it is, or else what the language model has said beside it. */
function teachersPart({ teacher, model_labelled: isModelLabelled }) {
  if (!teacher) return null;
  if (isModelLabelled) return teacherTag(teacher.model);
  const said = teacher.score === null ? answerOf(teacher.category) : decimal(teacher.score);
  return el("span.quiet.small", {}, isolated(teacher.model), " said: ", isolated(said));
}

function showLabel(page) {
  const { label, category, correction } = page;
  revision = page.revision;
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
    teachersPart(page),
  );
}

/** One at a time: a second save would carry the revision that the first replaces. */
async function save(category, typed) {
  if (isSaving) return;
  isSaving = true;
  try {
    showLabel(await correct(corpusName, { id, revision }, category));
  } catch (problem) {
    const now =
      problem.code === "label_changed" && (await explainStored(corpusName, id).catch(() => null));
    if (now) showLabel(now.page);
    fill(byId("outcome"), problemNotice(problem, notDone(problem, "saved")));
    return byId("outcome").scrollIntoView({ block: "nearest" });
  } finally {
    isSaving = false;
  }
  const train = el("a", { href: address("ui/models", { train: corpusName }) }, "the next training");
  fill(byId("outcome"), el("p.notice.good", {}, "Saved. It counts in ", train, "."));
  announce("Saved");
  if (byId("category").value === typed) byId("category").value = "";
}

function showHeading(page) {
  document.title = `${page.title || "Untitled"} · Classificoogle`;
  fill(byId("title"), isolated(page.title || "Untitled"));
  fill(
    byId("origin"),
    "Stored in ",
    el("a", { href: corpusAddress(page.corpus) }, page.corpus),
    origin(page) && [" · ", externalLink(page.url, origin(page))],
    page.set_aside && !page.restored && ` · kept out of training: ${reasonName(page.set_aside)}`,
  );
}

function offerCorrection(page, known) {
  showLabel(page);
  fill(byId("categories"), optionsOf(known));
  dropListMarks(byId("category"));
  byId("relabel").hidden = false;
  byId("relabel").addEventListener("submit", (event) => {
    event.preventDefault();
    const typed = byId("category").value;
    save(event.submitter === byId("add") ? [...categories, typed] : typed, typed);
  });
}

function showGivenScore(page) {
  const score = page.model_labelled ? page.teacher.score : page.score;
  const given = ["Labelled with the score ", el("strong", {}, decimal(score))];
  const text = score === null ? "This page has no score." : given;
  fill(byId("outcome"), el("p.card", {}, text, " ", teachersPart(page)));
}

async function start() {
  const { models, requireCorpus } = await loadCatalog();
  const corpus = requireCorpus(corpusName);
  const model = models.find(corpus.model);
  const explained = await explainStored(corpusName, id, wanted ?? model?.name);
  const { page, result, classify, problem } = explained;
  showHeading(page);
  if (corpus.scores) showGivenScore(page);
  else offerCorrection(page, knownCategories(Object.keys(corpus.categories), model, page).sort());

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
