// The classify page: one page at once, or a list as a job.

import { latest, post } from "../common/api.js";
import { loadCatalog, loadModels } from "../common/catalog.js";
import { button, checkbox, tickBox } from "../common/controls.js";
import { announce, byId, el, fill, fillSelect } from "../common/dom.js";
import { answerText, explanation } from "../common/explanation.js";
import { reference } from "../common/format.js";
import { listJobs } from "../common/job-list.js";
import { address, currentParameters } from "../common/links.js";
import { keepForBack, returnToPlace } from "../common/place.js";
import { problemState } from "../common/states.js";
import { isolated } from "../common/widgets.js";
import { acceptFiles } from "../intake/choosing.js";
import { takeIn } from "../intake/intake.js";
import { kindOf, kindOfFile, listFile } from "../intake/pasted.js";
import { ModelChoice } from "./model-choice.js";

const SITE_PAGES = 4;
const PASTED_KINDS = { url: "a web address", list: "a list of links", html: "HTML", text: "text" };
const FILE_KINDS = { page: "one page", list: "a list", text: "plain text" };

const [form, content, answer] = ["classify", "content", "answer"].map(byId);
const nextSignal = latest();
let choice = null;
let file = null; // In the place of what is pasted.
let found = "text"; // What the input looks like.
let answered = null; // The kind of the input that the answer is for.

const chosenKind = () => byId("kind").value || found;

function offerKinds(kind, chosen) {
  found = kind;
  const kinds = file ? FILE_KINDS : PASTED_KINDS;
  const guess = file || content.value.trim() ? `${kinds[found]} (detected)` : "what it looks like";
  fillSelect(byId("kind"), [["", guess], ...Object.entries(kinds)], chosen);
}

function forgetAnswer() {
  nextSignal();
  keepForBack({ answer: null });
  fill(answer);
  answer.ariaBusy = false;
}

function showFile() {
  const forget = button("Remove", usePasted, "button.plain.small");
  fill(byId("chosen-file"), file && ["File: ", el("strong", {}, isolated(file.name)), forget]);
}

function usePasted() {
  if (answered === "list") forgetAnswer(); // Its button would send the list as it was.
  const chosen = !file && content.value.trim() ? byId("kind").value : "";
  file = null;
  showFile();
  offerKinds(kindOf(content.value), chosen);
}

async function useFile(chosen) {
  const kind = await kindOfFile(chosen);
  file = chosen;
  content.value = "";
  showFile();
  offerKinds(kind, "");
  classify();
}

function classifyList(signal) {
  const wholeSites = checkbox();
  const purpose = {
    withLabels: false,
    forLinks: tickBox(`These are whole sites: read up to ${SITE_PAGES} pages of each`, wholeSites),
    action: "Classify the list",
    start: async (request) =>
      post("classify/list", {
        ...request,
        ...(await choice.request()),
        learn: choice.learnsFromList,
        site_pages: wholeSites.checked ? SITE_PAGES : 1,
      }),
  };
  return takeIn(file ?? listFile(content.value), answer, purpose, signal);
}

function pageAs(kind) {
  if (!file) return { [kind]: kind === "url" ? content.value.trim() : content.value };
  const type = kind === "text" ? "text/plain" : "text/html"; // The service tells a PDF by itself.
  return { file: new File([file], file.name, { type }) };
}

function body(page, changes) {
  const fields = { explain: true, include_text: true, ...changes, ...page };
  if (!page.file) return fields;
  // As bytes, so that the service finds the file's encoding.
  const upload = new FormData();
  for (const [name, value] of Object.entries(fields)) upload.append(name, value);
  return upload;
}

const sending = (page) => (changes, signal) => post("classify", body(page, changes), { signal });

function showAnswer({ page, kind, result }, models) {
  const scale = models.scale(result.model);
  const explained = { result, page: result.page, scale, classify: sending(page) };
  const readAs = (page.file ? FILE_KINDS : PASTED_KINDS)[kind];
  fill(answer, explanation(explained, { source: page.file?.name ?? result.url, readAs }));
}

async function classifyPage(kind, signal) {
  const page = pageAs(kind);
  const model = await choice.ready();
  signal.throwIfAborted();
  if (!model) return fill(answer);
  if (page.url) fill(answer, el("p.quiet.small", {}, "Fetching the page…"));
  answer.ariaBusy = !page.url;
  const result = await sending(page)({ model }, signal);
  let { models } = choice.catalog;
  if (!models.find(reference(result.model))) models = await loadModels();
  signal.throwIfAborted();
  showAnswer({ page, kind, result }, models);
  keepForBack({ answer: { page, kind, result, model } });
  announce(`Classified as ${answerText(result)}${result.uncertain ? ", but uncertain" : ""}`);
}

async function classify() {
  if (!file && !content.value.trim()) return content.focus();
  const signal = nextSignal();
  keepForBack({ answer: null });
  answered = chosenKind();
  answer.ariaBusy = false;
  if (answered === "list") return classifyList(signal);
  try {
    await classifyPage(answered, signal);
  } catch (problem) {
    if (signal.aborted) return;
    fill(answer, problemState(problem, classify, "This page cannot be classified"));
    answer.scrollIntoView({ block: "nearest" });
  }
  answer.ariaBusy = false;
}

/** A list's preview holds for any model, and a page's answer for one alone. */
function onModelChanged() {
  if (!answered || answered === "list") return;
  forgetAnswer();
  if (choice.exists) classify();
}

/** The input and its answer, as they were when the user left the page. */
function restore(kept) {
  const { page, kind } = kept;
  file = page.file ?? null;
  content.value = page[kind] ?? "";
  answered = kind;
  showFile();
  const looksLike = file ? kind : kindOf(content.value);
  offerKinds(looksLike, kind === looksLike ? "" : kind);
  showAnswer(kept, choice.catalog.models);
  returnToPlace();
}

function begin(url) {
  if (url) content.value = url;
  else content.focus();
  usePasted();
  // A link on another site must not make the service fetch an address of its choosing.
  if (url && document.referrer.startsWith(address(""))) classify();
}

async function start() {
  const { url, model } = currentParameters();
  const catalog = await loadCatalog();
  const kept = catalog.models.find(history.state?.answer?.model) && history.state.answer;
  choice = new ModelChoice(catalog, kept?.model ?? model);
  byId("model").addEventListener("change", onModelChanged);
  form.hidden = false;
  acceptFiles(form, useFile);
  if (kept) restore(kept);
  else begin(url);
  const keep = ({ workflow }) => workflow === "classify";
  if (!catalog.problem) listJobs(byId("earlier"), "Lists", { keep });
}

form.addEventListener("submit", (event) => {
  event.preventDefault();
  classify();
});
content.addEventListener("input", usePasted);
content.addEventListener("keydown", (event) => {
  if (event.key !== "Enter" || event.isComposing) return;
  if (event.ctrlKey || event.metaKey || (!event.shiftKey && chosenKind() === "url")) {
    event.preventDefault();
    form.requestSubmit();
  }
});
byId("kind").addEventListener("change", () => answered && classify());

start().catch((problem) => fill(answer, problemState(problem)));
