// The corpora page: adding pages, and the lists of corpora and of jobs.

import { latest, post } from "../common/api.js";
import { loadCatalog } from "../common/catalog.js";
import { field, hint, nameFrom, nameInput } from "../common/controls.js";
import { byId, el, fill, optionsOf } from "../common/dom.js";
import { count, plural, scoreRange, sum } from "../common/format.js";
import { listJobs } from "../common/job-list.js";
import { address, corpusAddress, currentParameters } from "../common/links.js";
import { problemState } from "../common/states.js";
import { longTable } from "../common/widgets.js";
import { acceptFiles } from "../intake/choosing.js";
import { takeIn } from "../intake/intake.js";
import { listFile } from "../intake/pasted.js";

const FIRST_CORPORA = 25;

const nextSignal = latest();
let catalog = null;

function row({ name, pages, unlabelled, categories, scores, model, model_labelled: byModel }) {
  const taught = sum(Object.values(byModel));
  const labels = scores ? `scores, ${scoreRange(scores)}` : count(Object.keys(categories).length);
  return el(
    "tr",
    {},
    el(
      "th",
      { scope: "row" },
      el("a", { href: corpusAddress(name) }, name),
      taught > 0 && el("p.quiet.small", {}, `${count(taught)} model-labelled`),
    ),
    el("td", {}, model ? el("a", { href: address("ui/models", { model }) }, model) : "–"),
    [count(pages), count(unlabelled), labels].map((text) => el("td.number", {}, text)),
  );
}

async function showCorpora() {
  catalog = await loadCatalog();
  if (catalog.problem) throw catalog.problem;
  const headings = ["Corpus", "Model", "#Pages", "#Unlabelled", "#Categories"];
  const listing = longTable("Corpora", headings, catalog.corpora, row, FIRST_CORPORA);
  fill(byId("corpora"), el("h2", {}, "Your corpora"), listing);
  byId("corpora").hidden = !catalog.corpora.length;
}

function openAdding() {
  byId("adding").hidden = false;
  byId("open-adding").hidden = true;
}

function add(file) {
  openAdding();
  const fromFile = () => catalog.freeName(nameFrom(file.name, "my-pages"));
  const [name, about] = [nameInput(currentParameters().add || fromFile()), hint()];
  name.setAttribute("list", "corpus-names");
  name.oninput = () => {
    const known = catalog.corpusNamed(name.value);
    about.textContent = known ? `They join its ${plural(known.pages, "page")}.` : "A new corpus.";
  };
  name.oninput();
  const names = optionsOf(catalog.corpora.map((corpus) => corpus.name));
  const fields = [field("Corpus", name, about), el("datalist", { id: "corpus-names" }, names)];
  const purpose = {
    withLabels: true,
    corpusInput: name,
    fields: el("div.narrow", {}, fields),
    action: "Add the pages",
    start: (request) => post(`corpora/${name.value}/pages`, request),
  };
  takeIn(file, byId("intake"), purpose, nextSignal());
}

const showProblem = (problem) => fill(byId("state"), problemState(problem));

async function start() {
  await showCorpora();
  byId("open-adding").hidden = false;
  if ("add" in currentParameters() || !catalog.corpora.some(({ pages }) => pages)) openAdding();
  acceptFiles(byId("adding"), add);
  await listJobs(byId("jobs"), "Jobs", { onEnded: () => showCorpora().catch(showProblem) });
}

byId("open-adding").addEventListener("click", () => {
  openAdding();
  byId("choose-file").focus();
});
byId("links").addEventListener("input", () => {
  nextSignal();
  fill(byId("intake")); // Its button would add the pages as they were.
});
byId("adding").addEventListener("submit", (event) => {
  event.preventDefault();
  add(listFile(byId("links").value));
});

start().catch(showProblem);
