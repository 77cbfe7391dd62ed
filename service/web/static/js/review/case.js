// One page under review, and why it is there.

import { byId, el, fill } from "../common/dom.js";
import { markedText } from "../common/explanation.js";
import { confidence, plural } from "../common/format.js";
import { labelText } from "../common/levels.js";
import { externalLink, storedPageAddress } from "../common/links.js";
import { reasonText } from "../common/reasons.js";
import { answerOf } from "../common/teacher.js";
import { isolated, origin } from "../common/widgets.js";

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

/** An unlabelled page may have been handed out before there was a model, as Undo can show. */
function withGuess({ suggestion, result }) {
  if (suggestion.category || suggestion.label || suggestion.teacher || !result) return suggestion;
  return { ...suggestion, ...result };
}

export function showCase(found, { queue, scale }) {
  const { page, result } = found;
  const suggestion = withGuess(found);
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
