// The classify page.

import { latest, post } from "./api.js";
import { loadModels } from "./catalog.js";
import { announce, byId, el, fill, fillSelect } from "./dom.js";
import { explanation } from "./explanation.js";
import { reference } from "./format.js";
import { currentParameters } from "./links.js";
import { noModel, problemState } from "./states.js";

const form = byId("classify");
const content = byId("content");
const answer = byId("answer");
const nextSignal = latest();
let models = null;
let last = null; // What was classified last, for another model or another try.

/** Tell an address, HTML and plain text apart. */
function pasted(text) {
  const trimmed = text.trim();
  if (/<[a-z!?/][^]*>/i.test(trimmed)) return { html: text };
  const isAddress = /^([a-z][a-z0-9+.-]*:\S+|[^\s./]+\.[^\s.]\S*)$/i.test(trimmed);
  return isAddress ? { url: trimmed } : { text };
}

function body({ file, ...page }, changes = {}) {
  const options = { model: byId("model").value, explain: true, include_text: true, ...changes };
  if (!file) return { ...page, ...options };
  // As bytes, so that the service finds the file's encoding.
  const upload = new FormData();
  for (const [name, value] of Object.entries({ ...options, file })) upload.append(name, value);
  return upload;
}

async function classify(input = last) {
  if (!input) return;
  last = input;
  const signal = nextSignal();
  if (input.url) fill(answer, el("p.quiet.small", {}, "Fetching the page…"));
  answer.ariaBusy = !input.url;
  try {
    const result = await post("classify", body(input), signal);
    if (!models.find(reference(result.model))) models = await loadModels();
    signal.throwIfAborted();
    const scale = models.scale(result.model);
    const again = (changes, itsSignal) => post("classify", body(input, changes), itsSignal);
    const found = { result, page: result.page, scale, classify: again };
    fill(answer, explanation(found, input.file?.name ?? result.url));
    announce(`Classified as ${result.category}${result.uncertain ? ", but uncertain" : ""}`);
  } catch (problem) {
    if (signal.aborted) return;
    fill(answer, problemState(problem, classify, "This page cannot be classified"));
  }
  answer.ariaBusy = false;
}

function classifyFile(file) {
  if (!file) return;
  content.value = "";
  classify({ file });
}

function acceptDrops() {
  const hasFiles = (event) => event.dataTransfer.types.includes("Files");
  // On the whole window: a file that missed the form would replace this page.
  for (const type of ["dragover", "dragleave", "drop"]) {
    addEventListener(type, (event) => {
      if (!hasFiles(event)) return;
      event.preventDefault();
      form.classList.toggle("dragging", type === "dragover");
      if (type === "drop") classifyFile(event.dataTransfer.files[0]);
    });
  }
}

async function start() {
  models = await loadModels();
  if (!models.serving.length) return fill(answer, noModel());
  const { url, model } = currentParameters();
  fillSelect(byId("model"), models.options(), model ?? models.default);
  form.hidden = false;
  acceptDrops();
  if (!url) return content.focus();
  content.value = url;
  // A link on another site must not make the service fetch an address of its choosing.
  if (document.referrer.startsWith(`${location.origin}/`)) classify({ url });
}

form.addEventListener("submit", (event) => {
  event.preventDefault();
  classify(pasted(content.value));
});
content.addEventListener("keydown", (event) => {
  if (event.key !== "Enter" || event.isComposing) return;
  if (event.ctrlKey || event.metaKey || (!event.shiftKey && pasted(content.value).url)) {
    event.preventDefault();
    form.requestSubmit();
  }
});
byId("model").addEventListener("change", () => classify());
byId("choose-file").addEventListener("click", () => byId("file").click());
byId("file").addEventListener("change", ({ target }) => {
  classifyFile(target.files[0]);
  target.value = ""; // So that the same file can be chosen again.
});

start().catch((problem) => fill(answer, problemState(problem)));
