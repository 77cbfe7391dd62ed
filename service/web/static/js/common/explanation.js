// One page's result: the scores as bars, the evidence, and the text with the evidence marked.

import { latest } from "./api.js";
import { el, fill } from "./dom.js";
import { confidence, decimal, reference, score } from "./format.js";
import { highlight } from "./highlight.js";
import { address, externalLink } from "./links.js";
import { reasonText, uncertainTag } from "./reasons.js";
import { problemNotice } from "./states.js";
import { bar, chips, inSteps, isolated, scrolling } from "./widgets.js";

const FIRST_SCORES = 6;
// The paper's methods list every word. Only the few that carry the score are marked.
const MARKED_TERMS = 12;
const LEAST_MARKED = 0.1;
// Laying out megabytes of text would freeze the page.
const SHOWN_CHARACTERS = 60_000;

function scoreBars({ scores }, scale, onChoose) {
  const list = el("ol.bars", { "aria-label": "Scores" });
  const row = ({ category, learnt = category, score: value }) =>
    el(
      "li",
      {},
      el(
        "button.plain",
        { type: "button", title: "Show its evidence", onclick: () => onChoose(category, learnt) },
        isolated(category),
      ),
      el("span.number", {}, score(value, scale)),
      bar(value, category),
      learnt !== category && el("span.remark.quiet.small", {}, "learnt as ", isolated(learnt)),
    );
  const more = inSteps(list, scores, row, FIRST_SCORES);
  return el(
    "section.card.stack.tight",
    {},
    el("h2", {}, "Scores"),
    scale !== "probability" &&
      el(
        "p.quiet.small",
        {},
        "How near the page is to each category. These are not probabilities.",
      ),
    list,
    more,
  );
}

const heaviestOf = (evidence) => Math.abs(evidence[0]?.weight);

function evidenceLead(evidence, category) {
  if (category === null) {
    return evidence.length
      ? "What moved the score most. A minus lowered it."
      : "No word on this page moved the score.";
  }
  return evidence.length
    ? ["The words that added most to the score of ", isolated(category), "."]
    : ["No word on this page speaks for ", isolated(category), "."];
}

/** A model of scores has no `category`. */
function evidenceBars(evidence, category) {
  const heaviest = heaviestOf(evidence);
  const list = el("ol.bars", { "aria-label": "Evidence" });
  const row = ({ term, where, weight }) =>
    el(
      "li",
      {},
      el("span", {}, isolated(term), " ", el("span.quiet.small", {}, `in ${where}`)),
      el("span.number.quiet", {}, weight.toPrecision(2)),
      category === null
        ? el("span.bar", { "--share": Math.abs(weight) / heaviest, "--hue": weight < 0 ? 0 : 45 })
        : bar(weight / heaviest, category),
    );
  const more = inSteps(list, evidence, row, FIRST_SCORES);
  return el(
    "section.card.stack.tight",
    {},
    el("h2", {}, "Evidence"),
    el("p.quiet.small", {}, evidenceLead(evidence, category)),
    list,
    more,
  );
}

/** A page's text, with the words that speak for its category, or move its score, marked. */
export function markedText(page, evidence = []) {
  const heaviest = heaviestOf(evidence);
  const terms = evidence
    .filter(({ weight }) => weight !== 0 && Math.abs(weight) >= LEAST_MARKED * heaviest)
    .slice(0, MARKED_TERMS)
    .map(({ term, where, weight }) => ({
      term,
      share: weight / heaviest,
      title: `Adds ${weight.toPrecision(2)} (${where})`,
    }));
  const paragraph = (selector, text) =>
    text && el(selector, { dir: "auto" }, highlight(text, terms));
  return scrolling(
    "div.prose.stack.tight",
    "Text of the page",
    paragraph("h3.page-title", page.title),
    paragraph("p.quiet", page.description),
    paragraph("p", page.text.slice(0, SHOWN_CHARACTERS)),
    page.text.length > SHOWN_CHARACTERS &&
      el("p.quiet.small", {}, "The page goes on; this is its beginning."),
  );
}

export const answerText = (result) => result.category ?? `Score ${decimal(result.score)}`;

function verdict(result, scale, { source, readAs }) {
  const model = address("ui/models", { model: reference(result.model) });
  return el(
    "section.card.stack.tight",
    {},
    el(
      "div.row",
      {},
      result.category === null
        ? el("h2.answer", {}, answerText(result))
        : [
            el("h2.answer", {}, isolated(result.category)),
            el("span.tag.number", {}, confidence(result.confidence, scale)),
          ],
      result.uncertain && uncertainTag(result),
    ),
    result.categories.length > 1 &&
      el("p.row.small", {}, "And also ", chips(result.categories.slice(1))),
    result.uncertain && el("p.small", {}, `Only a best guess. ${reasonText(result)}`),
    source && el("p.address", {}, externalLink(source, source)),
    result.rendered && el("p.quiet.small", {}, "Opened in a browser, since scripts build it."),
    el(
      "p.quiet.small",
      {},
      readAs ? `Read as ${readAs}, and classified by ` : "Classified by ",
      el("a", { href: model }, reference(result.model)),
    ),
  );
}

/**
 * `input` may have a `source`, which is an address or a file name, and what it was `readAs`.
 * `classify(options, signal)` classifies the page again, for another category's evidence.
 */
export function explanation({ result, page, scale, classify }, input = {}) {
  const [words, text] = [el("div"), el("section.card.stack")];
  const nextSignal = latest();
  function showEvidence(evidence, category) {
    fill(words, evidenceBars(evidence, category));
    fill(text, el("h2", {}, "Text"), markedText(page, evidence));
  }
  async function explain(category, learnt) {
    const signal = nextSignal();
    try {
      const options = { model: reference(result.model), evidence_for: learnt, counted: false };
      showEvidence((await classify(options, signal)).evidence, category);
    } catch (problem) {
      if (!signal.aborted) fill(words, problemNotice(problem, "No evidence."));
    }
  }
  showEvidence(result.evidence, result.category);
  const categoryScores = result.category !== null && scoreBars(result, scale, explain);
  const bars = el("div.stack", {}, categoryScores, words);
  return el(
    "div.explanation.stack",
    {},
    verdict(result, scale, input),
    el("div.beside", {}, bars, text),
  );
}
