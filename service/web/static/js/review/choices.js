// Choosing a page's categories: by button, by digit or by typing.

import { byId, el, fill, optionsOf } from "../common/dom.js";
import { score } from "../common/format.js";
import { categoriesIn } from "../common/levels.js";
import { dropListMarks } from "../common/list-marks.js";
import { meantCategory } from "../common/stored.js";
import { NONE_OF_THESE } from "../common/teacher.js";
import { dot, isolated } from "../common/widgets.js";

const MAX_CHOICES = 7; // Each has a digit, and all fit a laptop's screen.

export const typed = byId("category");
let shown = null; // As `showChoices` got it.
let picked = null; // The ticked categories, if the page may get several.
let desk = null; // As `listenForChoices` got it.

/** By score. Without a model the keys stay with their categories, but for the last if need be. */
function ranked({ suggestion, result, known, recent, scale }) {
  // A model that has trained on a page's label is no judge of it, so its scores are not shown.
  const isJudge = !suggestion.label && !suggestion.teacher;
  const scores = (result?.scores ?? []).map(({ category, score: value }) => [
    category,
    isJudge ? score(value, scale) : "",
  ]);
  const rest = known.map((name) => [name, ""]);
  if (!scores.length) {
    const isHidden = known.indexOf(recent) >= MAX_CHOICES;
    return isHidden ? rest.toSpliced(MAX_CHOICES - 1, 0, [recent, ""]) : rest;
  }
  // The model cannot suggest a category that was made a moment ago.
  const isNew = recent && !scores.some(([name]) => name === recent);
  return [...(isNew ? [[recent, "new"]] : []), ...scores, ...rest];
}

/** The suggestion, the present label, then the rest: each a category and a remark. */
function choices() {
  const { categories, label, teacher } = shown.suggestion;
  const remarks = new Map(categories.map((category) => [category, "suggested"]));
  const keep = teacher ? "language model" : picked ? "its label" : "keep its label";
  for (const category of categoriesIn(teacher ? (label ?? NONE_OF_THESE) : label)) {
    remarks.set(category, keep);
  }
  for (const [category, remark] of ranked(shown)) {
    if (!remarks.has(category)) remarks.set(category, remark);
  }
  // What has been picked stays in sight, however it was found.
  const inSight = new Set([...[...remarks.keys()].slice(0, MAX_CHOICES), ...(picked ?? [])]);
  return [...inSight].map((category) => [category, remarks.get(category) ?? "new"]);
}

const choice = ([category, remark], index) =>
  el(
    "li",
    {},
    el(
      remark === "suggested" && !picked ? "button.suggested" : "button",
      {
        type: "button",
        "aria-keyshortcuts": index + 1,
        "aria-pressed": picked && String(picked.has(category)),
        onclick: () => choose(category),
      },
      el("kbd", { "aria-hidden": "true" }, index + 1),
      dot(category),
      isolated(category),
      " ",
      el("span.quiet.small.number", {}, remark),
    ),
  );

function draw() {
  const buttons = () => [...byId("choices").querySelectorAll("button")];
  const focused = buttons().indexOf(document.activeElement);
  fill(byId("choices"), choices().map(choice));
  buttons()[focused]?.focus();
  byId("question").textContent = picked ? "Which categories apply?" : "Which category is it?";
  byId("save").hidden = !picked;
  enableAccept();
}

/** The ticked categories, and the one that is typed but not entered. */
const chosen = () => [...(picked ?? []), typed.value.trim()].filter(Boolean);

function enableAccept() {
  byId("save").disabled = !chosen().length;
}

function choose(category) {
  if (!picked) return desk.decide(category);
  if (desk.isBusy()) return;
  if (!picked.delete(category)) picked.add(category);
  draw();
}

function enterTyped(event) {
  event.preventDefault();
  // Too early, as its page is not shown yet. What is typed next must replace it, not join it.
  if (desk.isBusy()) return typed.select();
  if (!picked) return desk.decide(typed.value);
  if (typed.value.trim()) picked.add(meantCategory(typed.value, [...shown.known, ...picked]));
  typed.value = "";
  draw();
}

/** For a queue's current page, with the `known` categories, the `recent` one and a `scale`. */
export function showChoices(found) {
  shown = found;
  const { label, categories } = found.suggestion;
  picked = byId("several").checked ? new Set(label ? categoriesIn(label) : categories) : null;
  fill(byId("categories"), optionsOf(found.known));
  typed.placeholder = found.known.length ? "Another category" : "Type its category";
  draw();
}

/** `decide` gets the answer, and `isBusy` tells whether the page in sight is on its way out. */
export function listenForChoices({ decide, isBusy }) {
  desk = { decide, isBusy };
  byId("other").addEventListener("submit", enterTyped);
  dropListMarks(typed);
  typed.addEventListener("input", enableAccept);
  byId("save").addEventListener("click", () => decide(chosen()));
  byId("several").addEventListener("change", () => {
    showChoices(shown);
    byId("question").focus(); // Keys are no shortcuts while a field has the focus.
  });
}
