// What the answers come to: the last one, those that await training, and accuracy so far.

import { get, latest } from "../common/api.js";
import { hint } from "../common/controls.js";
import { byId, el, fill } from "../common/dom.js";
import { count, percent, plural, range } from "../common/format.js";
import { address } from "../common/links.js";
import { figureText } from "../common/teacher.js";
import { chips } from "../common/widgets.js";

const LATEST_VERSIONS = 8;

const nextSignal = latest();

function measurement({ version, labels, accuracy, interval, measured_on: pages, agreement }, model) {
  const href = address("ui/models", { model: `${model}@${version}` });
  const doubt = () => el("span.quiet", {}, `${range(interval)}, on ${plural(pages, "page")} · `);
  return el(
    "li",
    {},
    el("a", { href }, labels ? plural(labels, "label") : "Names alone"),
    accuracy === null
      ? el("span.quiet", {}, "not measured")
      : el("span.number", {}, doubt(), el("strong", {}, percent(accuracy))),
    el("span.bar", { "--share": accuracy ?? 0 }),
    agreement &&
      el("span.remark.quiet.small", {}, `Agreement with its teacher: ${figureText(agreement)}`),
  );
}

function showCurve({ curve, model }) {
  const shown = curve.slice(-LATEST_VERSIONS);
  byId("learning").hidden = !curve.length;
  fill(
    byId("learning"),
    el("h2", {}, "Accuracy as labels grow"),
    hint(
      "Each training is measured on labelled pages that were not picked for being telling. ",
      "Some pages here are drawn at random for that.",
      shown.some(({ agreement }) => agreement) && " Model-labelled pages never measure accuracy.",
    ),
    el(
      "ol.bars",
      { "aria-label": "Accuracy of each training" },
      shown.map((each) => measurement(each, model)),
    ),
  );
}

/** `last` is the answer that Undo would take back, and `own` the model that learns from them. */
export async function showProgress(corpus, last, own) {
  const signal = nextSignal();
  byId("undo").hidden = !last;
  byId("retrain").textContent = own ? `Retrain ${own.name}` : "Train a model";
  const title = last && el("bdi.quiet", {}, last.suggestion.title || "Untitled");
  const lastOne = last && el("span.last", {}, "Last: ", title, " ", chips(last.category));
  const learning = await get(`corpora/${corpus}/learning`, {}, signal).catch(() => null);
  if (signal.aborted) return;
  const awaiting = learning?.awaiting ?? 0;
  const words = awaiting === 1 ? "answer awaits" : "answers await";
  const tally = awaiting ? `${count(awaiting)} ${words} training` : "No answer awaits training";
  fill(byId("decided"), learning && el("strong", {}, tally), lastOne);
  byId("tally").hidden = !last && !awaiting;
  if (learning) showCurve(learning);
}
