// What the answers come to: the last one, those that await training, and accuracy so far.

import { hint } from "../common/controls.js";
import { byId, el, fill } from "../common/dom.js";
import { percent, plural, range } from "../common/format.js";
import { address } from "../common/links.js";
import { figureText } from "../common/teacher.js";
import { chips } from "../common/widgets.js";

const LATEST_VERSIONS = 8;

function measurement(point, model) {
  const { version, active, labels, metric, accuracy, interval, agreement } = point;
  const href = address("ui/models", { model: `${model}@${version}` });
  const figure = () => [
    el("span.quiet", {}, `${range(interval)}, on ${plural(point.measured_on, "page")} · `),
    el("strong", {}, metric === "micro_f1" && "micro-F1 ", percent(accuracy)),
  ];
  return el(
    "li",
    {},
    el(
      "span",
      {},
      el("a", { href }, labels ? plural(labels, "label") : "Names alone"),
      active && [" ", el("span.tag.good", {}, "serving")],
    ),
    accuracy === null ? el("span.quiet", {}, "not measured") : el("span.number", {}, figure()),
    el("span.bar", { "--share": accuracy ?? 0 }),
    agreement &&
      el("span.remark.quiet.small", {}, `Agreement with its teacher: ${figureText(agreement)}`),
  );
}

function untilMeasured({ needed, awaiting }) {
  if (needed) return `To measure it, give about ${plural(needed, "more answer")} and retrain.`;
  if (needed === 0 && awaiting) return "There are enough answers now. Retrain to measure it.";
  return "To measure it, add more pages to the corpus.";
}

function showCurve(learning) {
  const { curve, model } = learning;
  const shown = curve.filter(({ active }, at) => active || at >= curve.length - LATEST_VERSIONS);
  byId("learning").hidden = !curve.length;
  fill(
    byId("learning"),
    el("h2", {}, "Accuracy as labels grow"),
    curve.at(-1)?.accuracy === null && el("p", {}, untilMeasured(learning)),
    hint(
      "Accuracy is measured on the labels that you loaded, and on the pages that Review draws ",
      "at random. Each range is a 95% interval.",
      shown.some(({ agreement }) => agreement) && " Model-labelled pages never measure accuracy.",
      shown.some(({ metric }) => metric === "micro_f1") &&
        " With several categories a page it is micro-F1, which counts missed and wrong ones.",
    ),
    el(
      "ol.bars",
      { "aria-label": "Accuracy of each training" },
      shown.map((each) => measurement(each, model)),
    ),
  );
}

function tally({ awaiting, withdrawn }) {
  const waiting = [
    awaiting && plural(awaiting, "answer"),
    withdrawn && plural(withdrawn, "undone answer"),
  ].filter(Boolean);
  const verb = awaiting + withdrawn > 1 ? "await" : "awaits";
  return `${waiting.join(" and ") || "No answer"} ${verb} training`;
}

/** `learning` is the service's account of the queue's corpus. */
export function showProgress({ last, kind }, learning) {
  const { model, awaiting, withdrawn, checked } = learning;
  byId("undo").hidden = !last;
  byId("retrain").textContent = model ? `Retrain ${model}` : "Train a model";
  const title = last && el("bdi.quiet", {}, last.suggestion.title || "Untitled");
  const lastOne = last && el("span.last", {}, "Last: ", title, " ", chips(last.category));
  fill(byId("decided"), el("strong", {}, tally(learning)), lastOne);
  byId("tally").hidden = !(last || awaiting || withdrawn || checked[kind] === 0);
  showCurve(learning);
}
