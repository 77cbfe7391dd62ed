// What is shown of a model of scores, in the place of accuracy and categories.

import { el } from "../common/dom.js";
import { count, decimal, plural, scoreRange } from "../common/format.js";
import { notices } from "../common/states.js";
import { figure, isolated, scrolling, section, table } from "../common/widgets.js";

const correlation = (value) => value?.toFixed(3) ?? "–";
const span = (interval) => interval?.map((end) => end.toFixed(2)).join(" to ");

export function scoreFigures({ evaluation, score_range: [least, most], page_count, warnings }) {
  return [
    el(
      "dl.figures",
      {},
      evaluation && [
        figure("Rank correlation", correlation(evaluation.spearman), span(evaluation.interval)),
        figure(
          "Mean error",
          decimal(evaluation.mean_error),
          `${decimal(evaluation.baseline_error)} by always giving the median`,
        ),
      ],
      figure("Scores", scoreRange({ least, most })),
      figure("Training pages", count(page_count)),
    ),
    el(
      "p.quiet.small",
      {},
      evaluation
        ? `Cross-validated on ${count(evaluation.pages)} training pages, each scored by a fold ` +
            "that had not seen it. A correlation of 1 puts them in their labels’ order, and 0 is " +
            "chance. The range is a 95% interval."
        : "There is no estimate of how well it scores.",
    ),
    notices(warnings, "p.notice.warn"),
  ];
}

export function scoreTerms({ top_terms: { higher = [], lower = [] } }) {
  const fact = (name, terms) =>
    terms.length > 0 && [el("dt", {}, name), el("dd", {}, isolated(terms.join(", ")))];
  return (
    higher.length + lower.length > 0 &&
    section(
      el("h2", {}, "Top terms"),
      el("dl.facts", {}, fact("Raise the score", higher), fact("Lower it", lower)),
    )
  );
}

function verdict({ difference: { spearman, interval }, pages, models }) {
  const { model } = models[spearman > 0 ? 1 : 0];
  return interval[0] <= 0 && interval[1] >= 0
    ? `${plural(pages, "page")} do not show that one is better.`
    : `${model} ranks better by ${Math.abs(spearman).toFixed(3)}, on ${plural(pages, "page")}.`;
}

/** Two models of scores on the same pages, from the answer of POST /test. */
export function scoreComparison(card, corpus) {
  const number = (text) => el("td.number", {}, text);
  const share = (value) => number(value?.toFixed(2) ?? "–");
  const row = ({ cut, kept, precision, recall }) =>
    el("tr", {}, number(decimal(cut)), number(count(kept)), share(precision), share(recall));
  const headings = ["#At least", "#Kept", "#Precision", "#Recall"];
  const filtering = ({ model, cuts }) =>
    cuts.length > 0 && [
      el("h3", {}, model),
      scrolling("div.scroller", `Cuts of ${model}`, table(headings, cuts.map(row))),
    ];
  const headline = ({ model, spearman, mean_error: error }) =>
    figure(model, correlation(spearman), `rank correlation; mean error ${decimal(error)}`);
  return section(
    el("h2", {}, `Comparison on ${corpus}`),
    el("dl.figures", {}, card.models.map(headline)),
    card.difference && el("p", {}, verdict(card)),
    notices(card.notes, "p.notice.warn"),
    card.models.map(filtering),
  );
}
