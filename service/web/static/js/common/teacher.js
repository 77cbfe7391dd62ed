// What a language model has labelled, and how far a model agrees with it. That is never accuracy.

import { hint } from "./controls.js";
import { el } from "./dom.js";
import { count, percent, plural } from "./format.js";
import { labelText } from "./levels.js";
import { figure, isolated, section } from "./widgets.js";

export const NONE_OF_THESE = "None of these";

const MEASURES = { share: "", micro_f1: "micro-F1 ", spearman: "rank correlation " };

export const teacherTag = (model) => el("span.tag", {}, "model-labelled by ", isolated(model));

export const answerOf = (label) => labelText(label) || NONE_OF_THESE;

const valueOf = ({ measure, value }, end = value) =>
  measure === "spearman" ? end.toFixed(2) : percent(end);

export const figureText = (found) => MEASURES[found.measure] + valueOf(found);

function doubtOf(found) {
  const [low, high] = found.interval.map((end) => valueOf(found, end));
  return `${low} to ${high}, on ${plural(found.pages, "page")}`;
}

function roundItem({ asked, agreement }) {
  return el(
    "li",
    {},
    el("span", {}, plural(asked, "page")),
    agreement
      ? el("strong.number", {}, figureText(agreement))
      : el("span.quiet", {}, "not measured"),
    el("span.bar", { "--share": Math.max(0, agreement?.value ?? 0) }),
    agreement && el("span.remark.quiet.small", {}, doubtOf(agreement)),
  );
}

export const agreementCurve = (rounds) => [
  el("h2", {}, "Agreement as more pages are asked about"),
  hint(
    "How well a model that has learned the answers so far agrees with the language model, on ",
    "random pages that it had not seen. It is not accuracy: both may be wrong. Once it stops ",
    "rising, more pages gain little.",
  ),
  el("ol.bars", { "aria-label": "Agreement after each round" }, rounds.map(roundItem)),
];

const shown = (name, found) =>
  figure(name, valueOf(found), MEASURES[found.measure] + doubtOf(found));

/** For a model that has a `teacher`. */
export function teacherSection({ teacher, gives_scores: givesScores }) {
  const { models, labelled, agreement, against_people: checked, rounds } = teacher;
  const advice = " Answer the random pages in Review to check both against people’s labels.";
  return section(
    el("h2", {}, "Its teacher"),
    el(
      "dl.figures",
      {},
      figure("Model-labelled pages", count(labelled), isolated(`by ${models.join(" and ")}`)),
      agreement && shown("Agreement with the teacher", agreement),
      checked && [
        shown("The teacher against people", checked.teacher),
        shown("This model against people", checked.student),
      ],
    ),
    hint(
      agreement
        ? "Agreement is measured on held-out random pages. It is not accuracy: both may be wrong."
        : "Too few pages were drawn at random to measure agreement.",
      !checked && !givesScores && advice,
    ),
    rounds?.length > 0 && agreementCurve(rounds),
  );
}
