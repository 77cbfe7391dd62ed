// All that is known of one model: its evaluation, its categories and how it was made.

import { hint } from "../common/controls.js";
import { el, fill } from "../common/dom.js";
import { count, date, inWords, percent, plural, range, sum } from "../common/format.js";
import { address } from "../common/links.js";
import { reasonName } from "../common/reasons.js";
import { notices } from "../common/states.js";
import { categoryFinder, chip, figure, isolated, longTable, section } from "../common/widgets.js";
import { confusionMatrix, readConfusion } from "./confusion.js";

const FIRST_CATEGORIES = 25;
const TOP_TERMS = 8;
const FIRST_ACTIVATIONS = 5;
const HELD_OUT =
  "If far more pages are uncertain in use than at training, label some and retrain. Training " +
  "measures on sites that the model has not seen, where it can, so pages of the corpus’s own " +
  "sites may be uncertain far less often.";

export function figures(info) {
  const { evaluation, categories, warnings, multi_label: multiLabel } = info;
  const headline = (found, where) =>
    multiLabel
      ? figure(`Micro-F1${where}`, percent(found.micro_f1, 1), range(found.micro_f1_interval))
      : figure(`Accuracy${where}`, percent(found.accuracy, 1), range(found.interval));
  return [
    el(
      "dl.figures",
      {},
      evaluation && headline(evaluation, ""),
      evaluation?.levels?.map((folded, level) => headline(folded, `, level ${level + 1}`)),
      evaluation && figure("Macro-F1", evaluation.macro_f1.toFixed(3)),
      figure("Categories", count(categories.length)),
      figure("Training pages", count(info.page_count)),
    ),
    el(
      "p.quiet.small",
      {},
      evaluation
        ? `Cross-validated on ${count(evaluation.pages)} training pages, each scored by a fold ` +
            "that had not seen it. The range is a 95% interval."
        : "There is no estimate of accuracy.",
    ),
    notices(warnings, "p.notice.warn"),
  ];
}

function categoryTable(info, names) {
  const pages = new Map(Object.entries(info.pages));
  const terms = new Map(Object.entries(info.top_terms));
  const scored = new Map(Object.entries(info.evaluation?.categories ?? {}));
  const share = (name, field) =>
    el("td.number", {}, scored.has(name) ? percent(scored.get(name)[field]) : "–");
  const row = (name) =>
    el(
      "tr",
      {},
      el("th", { scope: "row" }, chip(name)),
      el("td.terms", {}, isolated((terms.get(name) ?? []).slice(0, TOP_TERMS).join(", "))),
      el("td.number", {}, count(pages.get(name) ?? 0)),
      share(name, "accuracy"),
      share(name, "precision"),
    );
  const termsHeading = "index" in info.settings ? "Top terms (stems)" : "Top terms";
  const headings = ["Category", termsHeading, "#Pages", "#Recall", "#Precision"];
  return longTable("Categories", headings, names, row, FIRST_CATEGORIES, "div.scroller.categories");
}

/** The table of categories and the confusion matrix, which one search field narrows together. */
export function categorySections(info) {
  const listing = el("div.stack.tight");
  const matrix = el("div.stack");
  const confusion = info.evaluation && readConfusion(info.evaluation.confusion);
  function show(text) {
    const wanted = text.trim().toLowerCase();
    const names = info.categories.filter((name) => name.toLowerCase().includes(wanted));
    fill(
      listing,
      names.length ? categoryTable(info, names) : el("p.quiet.small", {}, "No category matches."),
    );
    if (confusion) fill(matrix, confusionMatrix(confusion, names, info.categories.length));
  }
  show("");
  return [
    section(el("div.row.apart", {}, el("h2", {}, "Categories"), categoryFinder(show)), listing),
    confusion && section(el("h2", {}, "Confusion matrix"), matrix),
  ];
}

/** The shares of uncertain pages in use and at training. A gap tells that the pages have changed. */
export function uncertainty({ classified, uncertain_shares: trained }) {
  const columns = [
    ["#In use", classified.pages && classified.uncertain_shares],
    ["#At training", trained],
  ].filter(([, shares]) => shares);
  if (!columns.length) return null;
  const total = (shares) => sum(Object.values(shares));
  const row = (reason) =>
    el(
      "tr",
      {},
      el("th.whole-words", { scope: "row" }, reason ? reasonName(reason) : "for any reason"),
      columns.map(([, shares]) =>
        el("td.number", {}, percent(reason ? (shares[reason] ?? 0) : total(shares), 1)),
      ),
    );
  const reasons = [...Object.keys(classified.uncertain_shares), null];
  const headings = ["Reason", ...columns.map(([heading]) => heading)];
  return section(
    el("h2", {}, "Uncertain pages"),
    longTable("Uncertain pages", headings, reasons, row, reasons.length),
    hint(
      `This version has classified ${plural(classified.pages, "page")} since the service started. `,
      "Lists and the pages of a corpus are not counted.",
    ),
    trained && hint(HELD_OUT),
  );
}

const CAUSES = {
  train: "trained",
  import: "imported",
  activate: "switched to",
  rollback: "rolled back to",
};

export function activations({ name, history }) {
  if (history.length < 2) return null;
  const row = ({ version, at, cause }) =>
    el(
      "tr",
      {},
      el("td", {}, at ? date(at) : "–"),
      el("td", {}, CAUSES[cause] ?? "–"),
      el(
        "td",
        {},
        el("a", { href: address("ui/models", { model: `${name}@${version}` }) }, version),
      ),
    );
  const headings = ["Serving from", "How", "Version"];
  const listing = longTable("History", headings, history, row, FIRST_ACTIVATIONS);
  return section(el("h2", {}, "History"), listing);
}

function settingText(value) {
  if (typeof value === "number")
    return count(Number.isInteger(value) ? value : Number(value.toPrecision(3)));
  if (typeof value === "boolean") return value ? "yes" : "no";
  if (value === null) return "none";
  if (Array.isArray(value)) return value.map(settingText).join(", ");
  if (typeof value !== "object") return value;
  return Object.entries(value)
    .map(([name, part]) => `${name} ${settingText(part)}`)
    .join(", ");
}

export function provenance(info, scale) {
  const sentenceCase = (name) => name[0].toUpperCase() + inWords(name.slice(1));
  const kind = scale === "probability" ? "probabilities" : "similarities, not probabilities";
  const facts = [
    ["Method", info.method],
    ["Scores", !info.gives_scores && kind],
    ["Categories a page", info.multi_label && "one or more, each with its own probability"],
    ["Corpus", info.corpus],
    ["Trained", info.created && date(info.created)],
    ["Release", info.release],
    ...Object.entries(info.settings).map(([name, value]) => [
      sentenceCase(name),
      settingText(value),
    ]),
  ].filter(([, value]) => value);
  return section(
    el("h2", {}, "How it was made"),
    el(
      "dl.facts",
      {},
      facts.map(([name, value]) => [el("dt", {}, name), el("dd", {}, value)]),
    ),
    notices(info.notes),
  );
}
