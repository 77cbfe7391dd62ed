// The search page. Its whole state is in its address, so Back and bookmarks work.

import { latest, stream } from "../common/api.js";
import { loadCatalog, loadModels } from "../common/catalog.js";
import { announce, byId, el, fill, fillSelect, isTyping } from "../common/dom.js";
import { plural, reference } from "../common/format.js";
import { isWithin } from "../common/levels.js";
import { address, currentParameters } from "../common/links.js";
import { returnToPlace, revealCurrent } from "../common/place.js";
import { emptyState, linkButton, problemState } from "../common/states.js";
import {
  countCategories,
  filterItems,
  folded,
  pagerItems,
  resultItem,
  verdict,
  withBranches,
} from "./results.js";

const WEB = ":web"; // No corpus can have this name.
const MANY_CATEGORIES = 15;
const PAGE_SIZE = 10;

const nextSignal = latest();
let catalog = null;
let shown = null; // The answer on the page, with the parameters that it was asked with.

const hrefWith = (changes) => address("", { ...shown.asked, ...changes });

function askedParameters() {
  const { q, source, corpus, model, category, page } = currentParameters();
  if (source === "web")
    return { q, source, model: model ?? catalog.models.preselected, category, page };
  return { q, corpus: corpus ?? catalog.defaultCorpus, category, page };
}

function showForm({ q, source, corpus, model, category, page }) {
  const corpora = catalog.corpora.map(({ name }) => [name, name]);
  const sources = [...(corpora.length ? corpora : [["", "Your corpus"]]), [WEB, "The web"]];
  fillSelect(byId("source"), sources, source ? WEB : corpus);
  fillSelect(byId("model"), catalog.models.options(), model ?? catalog.models.preselected);
  byId("source").parentElement.hidden = false;
  byId("model").parentElement.hidden = !source || catalog.models.serving.length < 2;
  byId("welcome").classList.toggle("unseen", Boolean(q || category || page));
  document.title = `${q || "Search"} · Classificoogle`;
}

function showState(state) {
  shown = null;
  byId("found").hidden = true;
  fill(byId("state"), state);
}

function showFilters() {
  const { asked, answer } = shown;
  const categories = asked.source ? countCategories(answer.results) : withBranches(answer);
  const hasScores = answer.results.some((each) => (each.score ?? each.given_score) !== null);
  byId("found").classList.toggle("of-scores", hasScores && !categories.length);
  const finder = byId("find-category");
  finder.hidden = categories.length <= MANY_CATEGORIES;
  const wanted = finder.hidden ? "" : finder.value.trim().toLowerCase();
  const matches = ({ category }) =>
    category === asked.category || category.toLowerCase().includes(wanted);
  // The web's counts are of this page's ten results, so its filters keep the page.
  const hrefFor = (category) => hrefWith({ category, page: asked.source && asked.page });
  const focused = byId("filters").querySelector(":focus")?.href;
  const listed = wanted ? categories.filter(matches) : folded(categories, asked.category);
  fill(byId("filters"), filterItems(listed, asked.category, hrefFor));
  [...byId("filters").querySelectorAll("a")].find(({ href }) => href === focused)?.focus();
  revealCurrent(byId("filters"));
}

function showSummary() {
  const { asked, answer, items, waiting } = shown;
  const kept = (result) =>
    !asked.source ||
    !asked.category ||
    result.categories.some((category) => isWithin(category, asked.category));
  answer.results.forEach((result, position) => (items[position].hidden = !kept(result)));
  const visible = answer.results.filter(kept).length;
  byId("results").hidden = !visible;
  const pending = waiting
    ? answer.results.filter(({ basis, error }) => !basis && !error).length
    : 0;
  const summary = asked.source
    ? `${plural(visible, "result")} from the web${pending ? `, ${pending} still to classify` : ""}`
    : `${plural(answer.total, asked.q ? "result" : "page")} in ${answer.corpus}`;
  byId("summary").textContent = summary;
  if (!pending) announce(summary);
  showFilters();
}

function context() {
  const { asked, answer, waiting } = shown;
  return { q: asked.q, corpus: answer.corpus, models: catalog.models, waiting };
}

function pastTheEnd(asked, { total }) {
  const last = Math.max(1, Math.ceil(total / PAGE_SIZE));
  const label = last > 1 ? "Go to the last page" : "Go to the first page";
  const back = linkButton("", label, { ...asked, page: last > 1 && last });
  return emptyState("The results end before this page", `There is no page ${asked.page}.`, back);
}

function nothingFound({ q, source, corpus }, notes) {
  if (!q) {
    const add = linkButton("ui/corpora", "Add pages", { add: corpus });
    return source ? null : emptyState("This corpus is empty", "It has no pages to search.", add);
  }
  announce("No results");
  const advice = source
    ? "Try other words."
    : "A page must hold every word. Try fewer, or other ones.";
  return emptyState(["Nothing found for “", el("bdi", {}, q), "”"], advice, notes);
}

function showAnswer(asked, answer) {
  const notes = answer.notes.map((note) => el("p.notice.warn", {}, note));
  if (!answer.results.length && answer.page > 1) return showState(pastTheEnd(asked, answer));
  if (!answer.results.length && !asked.category) return showState(nothingFound(asked, notes));
  shown = { asked, answer, waiting: Boolean(asked.source && asked.model) };
  shown.items = answer.results.map((result) => resultItem(result, context()));
  const pageHref = (page) =>
    hrefWith({ page: page > 1 && page, category: !asked.source && asked.category });
  fill(byId("state"));
  fill(byId("notes"), notes);
  fill(byId("results"), shown.items);
  fill(byId("pager"), pagerItems(answer, pageHref));
  byId("found").hidden = false;
  showSummary();
  returnToPlace();
}

function showUpdate({ position, result }) {
  shown.answer.results[position] = result;
  fill(shown.items[position].querySelector(".verdict"), verdict(result, context()));
  showSummary();
}

/** A model trained since the page opened must be looked up, to tell what its scores are. */
async function knowModels(results) {
  const unknown = ({ model }) => model && !catalog.models.find(reference(model));
  if (results.some(unknown)) catalog.models = await loadModels();
}

async function search(asked, signal) {
  const filter = asked.source ? { category: null } : {}; // Web results are filtered as they come.
  for await (const line of stream("search", { ...asked, ...filter }, signal)) {
    await knowModels(line.results ?? [line.result]);
    signal.throwIfAborted();
    byId("found").ariaBusy = false;
    if (line.results) showAnswer(asked, line);
    else showUpdate(line);
  }
}

const hasPages = ({ pages }) => pages > 0;

const sameListing = (a, b) => ["q", "source", "model", "page"].every((name) => a[name] === b[name]);

async function show() {
  if (shown?.asked.source && sameListing(shown.asked, askedParameters())) {
    shown.asked = askedParameters();
    return showSummary();
  }
  const signal = nextSignal();
  try {
    if (!catalog?.corpora.some(hasPages)) catalog = await loadCatalog();
    signal.throwIfAborted();
    const asked = askedParameters();
    showForm(asked);
    if (!asked.source && catalog.problem) throw catalog.problem;
    const isNew = !asked.source && !currentParameters().corpus && !catalog.corpora.some(hasPages);
    byId("start").hidden = !isNew;
    byId("welcome").hidden = byId("search").hidden = isNew;
    if (isNew) return showState(null);
    byId("found").ariaBusy = true;
    if (asked.q && !shown) fill(byId("state"), el("p.quiet.small", {}, "Searching…"));
    shown = null;
    await search(asked, signal);
  } catch (problem) {
    if (!signal.aborted) showState(problemState(problem, show));
  }
}

function go(href) {
  if (href !== location.href) history.pushState(null, "", href);
  return show();
}

function submit(event) {
  event.preventDefault();
  const q = byId("query").value.trim();
  const source = byId("source").value;
  const where = source === WEB ? { source: "web", model: byId("model").value } : { corpus: source };
  shown = null;
  go(
    address(
      "",
      source ? { q, ...where } : { q, source: catalog ? null : currentParameters().source },
    ),
  );
}

function follow(event) {
  const link = event.target.closest("a");
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  if (link.rel) {
    scrollTo(0, 0);
    byId("summary").focus({ preventScroll: true });
  }
  go(link.href);
}

function restore() {
  byId("query").value = currentParameters().q ?? "";
  show();
}

byId("search").addEventListener("submit", submit);
byId("source").addEventListener("change", submit);
byId("model").addEventListener("change", submit);
byId("filters").addEventListener("click", follow);
byId("pager").addEventListener("click", follow);
byId("find-category").addEventListener("input", () => shown && showFilters());
addEventListener("popstate", restore);
addEventListener("keydown", (event) => {
  if (event.key !== "/" || isTyping(event)) return;
  event.preventDefault();
  byId("query").focus();
  byId("query").select();
});

if (!location.search && matchMedia("(hover: hover)").matches) byId("query").focus();
restore();
