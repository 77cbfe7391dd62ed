// The confusion matrix. Of many categories it shows those that are confused most.

import { el } from "../common/dom.js";
import { count, sum } from "../common/format.js";
import { scrolling } from "../common/widgets.js";

const MAX_SIDE = 20;
const LONGEST_COLUMN_NAME = 14;

/** The matrix as `Map(given -> Map(guess -> pages))`: a category may be called "constructor". */
export const readConfusion = (confusion) =>
  new Map(Object.entries(confusion).map(([given, row]) => [given, new Map(Object.entries(row))]));

/** The categories of the worst mistakes that involve one of `wanted`, then the rest of `wanted`. */
function axis(confusion, wanted) {
  const mistakes = [...confusion]
    .flatMap(([given, row]) => [...row].map(([guess, pages]) => ({ given, guess, pages })))
    .filter(({ given, guess }) => given !== guess && (wanted.has(given) || wanted.has(guess)))
    .sort((a, b) => b.pages - a.pages);
  const names = new Set([...mistakes.flatMap(({ given, guess }) => [given, guess]), ...wanted]);
  return [...names].slice(0, MAX_SIDE).sort((a, b) => a.localeCompare(b));
}

function row(given, guesses, names, isNumbered) {
  const total = sum([...guesses.values()]);
  const cell = (guess) => {
    const pages = guesses.get(guess);
    if (!pages) return el("td");
    const title = `${count(pages)} of ${count(total)} ${given} pages were called ${guess}`;
    return el(
      guess === given ? "td.right" : "td.wrong",
      { "--share": pages / total, title },
      pages,
    );
  };
  const number = isNumbered && el("b", {}, ` ${names.indexOf(given) + 1}`);
  return el("tr", {}, heading(given, "row", given, number), names.map(cell));
}

const heading = (name, scope, ...content) =>
  el("th", { scope, title: name }, el("span", {}, content));

/** The matrix around the categories in `wanted`, out of `total` that the model has. */
export function confusionMatrix(confusion, wanted, total) {
  const names = axis(confusion, new Set(wanted));
  if (!names.length) return el("p.quiet.small", {}, "No category matches.");
  // Cut short, long names would all look alike. So rows have them whole, and columns their numbers.
  const isNumbered = names.some((name) => name.length > LONGEST_COLUMN_NAME);
  const head = el(
    "tr",
    {},
    el("td"),
    names.map((name, at) => heading(name, "col", isNumbered ? at + 1 : name)),
  );
  const rows = names.map((given) =>
    row(given, confusion.get(given) ?? new Map(), names, isNumbered),
  );
  const selector = isNumbered ? "table.matrix.numbered" : "table.matrix";
  const matrix = el(selector, {}, el("thead", {}, head), el("tbody", {}, rows));
  const part =
    names.length < total &&
    ` It shows ${names.length} of ${count(total)} categories, those confused most. ` +
      "Find a category above to see its own mistakes.";
  return [
    el("p.quiet.small", {}, "Rows are the pages’ labels, columns the model’s answers.", part),
    scrolling("div.scroller", "Confusion matrix", matrix),
  ];
}
