// One page under review, and the categories to choose from.

import { byId, el, fill } from "../common/dom.js";
import { markedText } from "../common/explanation.js";
import { confidence, plural, score } from "../common/format.js";
import { categoriesIn, labelText } from "../common/levels.js";
import { externalLink, storedPageAddress } from "../common/links.js";
import { answerOf, NONE_OF_THESE } from "../common/teacher.js";
import { dot, isolated, origin, reasonText } from "../common/widgets.js";

const MAX_CHOICES = 7; // Each has a digit, and all fit a laptop's screen.

/** The suggestion, the present label, then the rest by score: a Map of category to remark. */
function choices({ suggestion, result }, known, recent, scale, picked) {
  const remarks = new Map(suggestion.categories.map((category) => [category, "suggested"]));
  const { label, teacher } = suggestion;
  const keep = teacher ? "language model" : picked ? "its label" : "keep its label";
  for (const category of categoriesIn(teacher ? (label ?? NONE_OF_THESE) : label)) {
    remarks.set(category, keep);
  }
  // A model that has trained on a page's label is no judge of it, so its scores are not shown.
  const scores = (result?.scores ?? []).map(({ category, score: value }) => [
    category,
    label || teacher ? "" : score(value, scale),
  ]);
  // The model cannot suggest a category that was made a moment ago. Without a model, the keys
  // stay with their categories for as long as all fit.
  const inSight = scores.length ? scores.map(([name]) => name) : known.slice(0, MAX_CHOICES);
  const made = recent && !inSight.includes(recent) ? [[recent, scores.length ? "new" : ""]] : [];
  for (const [category, remark] of [...made, ...scores, ...known.map((name) => [name, ""])]) {
    if (!remarks.has(category)) remarks.set(category, remark);
  }
  // What has been picked stays in sight, however it was found.
  const shown = new Set([...[...remarks.keys()].slice(0, MAX_CHOICES), ...(picked ?? [])]);
  return [...shown].map((category) => [category, remarks.get(category) ?? "new"]);
}

function doubt(suggestion, scale) {
  const { category, confidence: value, label, uncertain, chosen_as: chosenAs } = suggestion;
  const drawn = chosenAs === "random" && "It was drawn at random, to measure accuracy.";
  const sureness = value !== null && ` (${confidence(value, scale)})`;
  const guess = [el("strong", {}, isolated(category)), sureness];
  if (suggestion.teacher) {
    const answer = el("strong", {}, isolated(answerOf(label)));
    return [
      ["It is model-labelled ", answer, " by ", isolated(suggestion.teacher), ". "],
      chosenAs === "suspect" && ["Your model, which had not seen it, says ", guess, ". "],
      drawn,
    ];
  }
  if (!category) return ["It has no label, and no model suggests one yet. ", drawn];
  if (!label) {
    return [
      ["It has no label. The model’s best guess is ", guess, ". "],
      uncertain && `${reasonText(suggestion)} `,
      drawn,
    ];
  }
  return [
    "It is labelled ",
    el("strong", {}, isolated(labelText(label))),
    ", but a model that had not seen it says ",
    guess,
    ".",
  ];
}

export function showCase(found, { queue, scale }) {
  const { suggestion, page, result } = found;
  const evidence = result && result.category === suggestion.category ? result.evidence : [];
  fill(
    byId("page"),
    el(
      "div.stack.tight",
      {},
      el(
        "div.row.apart.small",
        {},
        el("span.quiet", {}, `${plural(queue.left, "page")} left`),
        queue.preparing && el("span.tag.waiting", {}, "choosing the most telling pages…"),
        el(
          "a",
          { href: storedPageAddress(queue.corpus, page.id) },
          result ? "Scores and evidence" : "Open",
        ),
      ),
      el("h2", {}, isolated(page.title || "Untitled")),
      el("p.address", {}, origin(page) && externalLink(page.url, origin(page))),
    ),
    markedText({ ...page, title: "" }, evidence),
  );
  fill(byId("doubt"), doubt(suggestion, scale));
}

/** `picked` is the Set of categories that are ticked, if the page may get several. */
export function showChoices(found, { known, recent, scale, picked, onChoose }) {
  const buttons = () => [...byId("choices").querySelectorAll("button")];
  const focused = buttons().indexOf(document.activeElement);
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
          onclick: () => onChoose(category),
        },
        el("kbd", { "aria-hidden": "true" }, index + 1),
        dot(category),
        isolated(category),
        " ",
        el("span.quiet.small.number", {}, remark),
      ),
    );
  fill(byId("choices"), choices(found, known, recent, scale, picked).map(choice));
  buttons()[focused]?.focus();
  byId("question").textContent = picked ? "Which categories apply?" : "Which category is it?";
  byId("category").placeholder = known.length ? "Another category" : "Type its category";
  byId("save").hidden = !picked;
}
