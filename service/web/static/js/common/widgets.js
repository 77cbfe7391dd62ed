// The small pieces that several pages show.

import { el, fill } from "./dom.js";
import { confidence, count, decimal } from "./format.js";
import { categoriesIn } from "./levels.js";

// Steps of the golden angle keep any number of hues apart.
const HUE_STEP = 137.5;
const FIRST_HUE = 215;
const hues = new Map();

/** A category's hue, given out in the order in which categories are first asked for. */
export function hue(category) {
  if (!hues.has(category)) hues.set(category, (FIRST_HUE + hues.size * HUE_STEP) % 360);
  return hues.get(category);
}

/** Text from a page or a user, whose direction of writing must not spill over its neighbours. */
export const isolated = (...text) => el("bdi", {}, text);

/** Where a page is from: its URL, its file, or its source's id for it. A hash says nothing. */
export const origin = ({ url, file, id }) => url ?? file ?? (/^[0-9a-f]{32}$/.test(id) ? "" : id);

export const chip = (category) => el("bdi.chip", { "--hue": hue(category) }, category);

export const chips = (label) => categoriesIn(label).map(chip);

/** What a model of scores gives in the place of a category. */
export const scoreTag = (value) => el("span.tag.number", {}, `score ${decimal(value)}`);

export const dot = (category) => el("span.dot", { "--hue": hue(category) });

export const bar = (share, category) =>
  el("span.bar", { "--share": Math.min(1, Math.max(0, share)), "--hue": hue(category) });

export const confidenceText = (value, scale) =>
  el("span.quiet.small.number", {}, confidence(value, scale));

/** A box that scrolls, by keyboard too. */
export const scrolling = (selector, label, ...content) =>
  el(selector, { tabindex: 0, role: "region", "aria-label": label }, content);

/** A table. A heading that starts with "#" stands over numbers. */
export function table(headings, rows) {
  const heading = (text) =>
    el(text.startsWith("#") ? "th.number" : "th", { scope: "col" }, text.replace("#", ""));
  const head = el("thead", {}, el("tr", {}, headings.map(heading)));
  return el("table.table", {}, head, el("tbody", {}, rows));
}

/** Append `items` to `list` some at a time, and return the button that appends more. */
export function inSteps(list, items, render, first, step = 100) {
  const button = el("button.plain.small", { type: "button", onclick: () => append(step) });
  let shown = 0;
  function append(number) {
    list.append(...items.slice(shown, shown + number).map(render));
    shown += number;
    const left = items.length - shown;
    button.hidden = left <= 0;
    button.textContent = left > step ? `Show ${step} more of ${count(left)}` : `Show ${left} more`;
  }
  append(first);
  return button;
}

/** A list of categories with a field that narrows it. `show(names)` gives what stands below. */
export function findable(heading, names, show, fewest = 10) {
  const listing = el("div.stack.tight");
  function narrow(text) {
    const wanted = text.trim().toLowerCase();
    const found = names.filter((name) => name.toLowerCase().includes(wanted));
    fill(listing, found.length ? show(found) : el("p.quiet.small", {}, "No category matches."));
  }
  narrow("");
  const finder = names.length > fewest && categoryFinder(narrow);
  return [el("div.row.apart", {}, el("h2", {}, heading), finder), listing];
}

export const categoryFinder = (onInput) =>
  el("input", {
    type: "search",
    placeholder: "Find a category",
    "aria-label": "Find a category",
    oninput: (event) => onInput(event.target.value),
  });

export const section = (...content) => el("section.card.stack", {}, content);

/** One of the large numbers in a `dl.figures`. */
export const figure = (name, value, note) =>
  el(
    "div",
    {},
    el("dt", {}, name),
    el("dd", {}, el("strong", {}, value), note && el("span.quiet.small", {}, note)),
  );

/** A table whose rows come in steps, in a box that scrolls. */
export function longTable(label, headings, items, row, first, selector = "div.scroller") {
  const listing = table(headings, []);
  const more = inSteps(listing.tBodies[0], items, row, first);
  return [scrolling(selector, label, listing), more];
}
