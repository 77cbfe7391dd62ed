// The parts of a page of search results.

import { el } from "./dom.js";
import { count } from "./format.js";
import { highlight, words } from "./highlight.js";
import { address, externalLink, storedPageAddress, webAddress } from "./links.js";
import { chip, confidenceText, dot, isolated, origin, uncertainTag } from "./widgets.js";

/** The line under a result that gives its category, and what that rests on. */
export function verdict(result, { corpus, model, models, waiting }) {
  const { category, basis, label, error } = result;
  const why = corpus
    ? storedPageAddress(corpus, result.id)
    : basis === "page" && address("ui/classify", { url: result.url, model });
  const tag = (text) => el("span.tag", {}, text);
  return [
    category && chip(category),
    result.model && confidenceText(result.confidence, models.scale(result.model)),
    result.uncertain && uncertainTag(result),
    !category &&
      (waiting && !error ? el("span.tag.waiting", {}, "classifying…") : tag("no category")),
    basis === "correction" && el("span.tag.good", {}, "corrected"),
    basis === "label" && tag("its label"),
    basis === "snippet" && tag("from title and snippet"),
    label && label !== category && el("span.small.quiet", {}, "labelled ", isolated(label)),
    error &&
      el(
        "span.small.quiet",
        { title: error.message },
        `page not read: ${error.code.replaceAll("_", " ")}`,
      ),
    why && el("a.small", { href: why }, result.model ? "Why?" : "Open"),
  ];
}

export function resultItem(result, context) {
  const terms = words(context.q ?? "").map((term) => ({ term }));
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
  for (const { category } of results) {
    if (category) counts.set(category, (counts.get(category) ?? 0) + 1);
  }
  return [...counts]
    .map(([category, number]) => ({ category, count: number }))
    .sort((a, b) => b.count - a.count || a.category.localeCompare(b.category));
}

/** Links that filter by category. `hrefFor(category)` gives each one's address. */
export function filterItems(categories, chosen, hrefFor) {
  const item = (category, ...content) => {
    const current = category === chosen && "true";
    return el("li", {}, el("a", { href: hrefFor(category), "aria-current": current }, content));
  };
  const absent = chosen && !categories.some(({ category }) => category === chosen);
  const all = absent ? [{ category: chosen, count: 0 }, ...categories] : categories;
  return [
    item(undefined, "All"),
    all.map(({ category, count: number }) =>
      item(category, dot(category), isolated(category), " ", el("span.number", {}, count(number))),
    ),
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
