// The parts of a page of search results.

import { el } from "../common/dom.js";
import { count, decimal, reference } from "../common/format.js";
import { highlight, words } from "../common/highlight.js";
import { categoriesIn, isWithin, labelText, lineOf, tiersOf } from "../common/levels.js";
import { address, externalLink, storedPageAddress, webAddress } from "../common/links.js";
import { reasonName, uncertainTag } from "../common/reasons.js";
import { teacherTag } from "../common/teacher.js";
import {
  chips,
  confidenceText,
  dot,
  isolated,
  origin,
  scoreTag,
} from "../common/widgets.js";

/** The line under a result that gives its category or score, and what that rests on. */
export function verdict(result, { corpus, models, waiting }) {
  const { category, basis, label, error, score, given_score: given, teacher } = result;
  const shownScore = score ?? given;
  const model = result.model && reference(result.model);
  const why = corpus
    ? storedPageAddress(corpus, result.id, model)
    : basis === "page" && address("ui/classify", { url: result.url, model });
  const tag = (text) => el("span.tag", {}, text);
  return [
    chips(result.categories),
    shownScore !== null && scoreTag(shownScore),
    result.model && category && confidenceText(result.confidence, models.scale(result.model)),
    result.uncertain && uncertainTag(result),
    !category &&
      shownScore === null &&
      (waiting && !error ? el("span.tag.waiting", {}, "classifying…") : tag("no category")),
    basis === "correction" && el("span.tag.good", {}, "corrected"),
    basis === "label" && !teacher && tag("its label"),
    basis === "snippet" && tag("from title and snippet"),
    label &&
      labelText(categoriesIn(label).toSorted()) !== labelText(result.categories.toSorted()) &&
      el("span.small.quiet", {}, "labelled ", isolated(labelText(label))),
    score !== null && given !== null && el("span.small.quiet", {}, `labelled ${decimal(given)}`),
    teacher && !label && given === null && el("span.small.quiet", {}, "labelled “none of these”"),
    teacher && teacherTag(teacher),
    error &&
      el("span.small.quiet", { title: error.message }, `page not read: ${reasonName(error.code)}`),
    why && el("a.small", { href: why }, result.model ? "Why?" : "Open"),
  ];
}

export function resultItem(result, context) {
  const terms = words(context.q ?? "").map((term) => ({ term, anyPrefix: true }));
  const title = isolated(highlight(result.title || origin(result) || "Untitled", terms));
  const cut =
    context.corpus && result.snippet.length > 150 && /[\p{L}\p{N},]$/u.test(result.snippet);
  const link =
    context.corpus && !webAddress(result.url)
      ? el("a", { href: storedPageAddress(context.corpus, result.id) }, title)
      : externalLink(result.url, title);
  return el(
    "li",
    {},
    el("h3", {}, link),
    el("p.address", {}, origin(result)),
    result.snippet &&
      el("p.snippet", { dir: "auto" }, highlight(result.snippet, terms), cut && "…"),
    el("p.verdict.row", {}, verdict(result, context)),
  );
}

/** The counts of results that have a category so far, as the service gives them for a corpus. */
export function countCategories(results) {
  const counts = new Map();
  for (const { categories } of results) {
    for (const name of new Set(categories.flatMap(lineOf))) {
      counts.set(name, (counts.get(name) ?? 0) + 1);
    }
  }
  return [...counts]
    .map(([category, number]) => ({ category, count: number }))
    .sort((a, b) => b.count - a.count || a.category.localeCompare(b.category));
}

/** A corpus's counts, where a category with others below it has their pages too. */
export function withBranches({ categories, branches }) {
  const counts = new Map([...categories, ...branches].map((each) => [each.category, each]));
  return [...counts.values()].sort((a, b) => b.count - a.count);
}

/** The top level in order, with the levels on the way to `chosen`, and the one below it, open. */
export function folded(categories, chosen, parent = undefined) {
  return categories
    .filter(({ category }) => lineOf(category).at(-2) === parent)
    .flatMap((each) => [
      { ...each, level: lineOf(each.category).length - 1 },
      ...(chosen && isWithin(chosen, each.category)
        ? folded(categories, chosen, each.category)
        : []),
    ]);
}

/** Links that filter by category. `hrefFor(category)` gives each one's address. */
export function filterItems(categories, chosen, hrefFor) {
  const item = (category, level, ...content) => {
    const current = category === chosen && "true";
    const link = el("a", { href: hrefFor(category), "aria-current": current }, content);
    return el("li", { "--level": level }, link);
  };
  const absent = chosen && !categories.some(({ category }) => category === chosen);
  const all = absent ? [{ category: chosen, count: 0 }, ...categories] : categories;
  return [
    item(undefined, 0, "All"),
    all.map(({ category, count: number, level = 0 }) => {
      const name = isolated(level ? tiersOf(category).at(-1) : category);
      return item(category, level, dot(category), name, " ", el("span.number", {}, count(number)));
    }),
  ];
}

export function pagerItems({ page, more }, hrefFor) {
  if (page === 1 && !more) return [];
  const step = (number, label, rel) => el("a.button", { href: hrefFor(number), rel }, label);
  return [
    page > 1 ? step(page - 1, "Previous", "prev") : el("span"),
    el("span.quiet.small", {}, `Page ${page}`),
    more ? step(page + 1, "Next", "next") : el("span"),
  ];
}
