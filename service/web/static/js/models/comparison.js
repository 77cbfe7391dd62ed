// Two models on the same labelled pages.

import { post } from "../common/api.js";
import { ask, field, hint, select } from "../common/controls.js";
import { el } from "../common/dom.js";
import { date, percent, plural, range, reference } from "../common/format.js";
import { labelText } from "../common/levels.js";
import { storedPageAddress } from "../common/links.js";
import { notices } from "../common/states.js";
import { chips, figure, isolated, longTable, origin, section } from "../common/widgets.js";
import { scoreComparison } from "./scores.js";

const FIRST_CHANGES = 10;

function verdict({ difference: { accuracy, interval }, pages }, names) {
  if (interval[0] <= 0 && interval[1] >= 0) {
    return `${plural(pages, "page")} do not show that one is better.`;
  }
  const points = Math.abs(100 * accuracy).toFixed(1);
  const better = names[accuracy > 0 ? 1 : 0];
  return `${better} is better by ${points} points, on ${plural(pages, "page")}.`;
}

const differences = ({ changed }) =>
  changed ? `They differ on ${plural(changed, "page")}.` : "They give the same answers.";

function comparison(card, corpus) {
  const names = card.models.map(({ model }) => model);
  const row = (change) =>
    el(
      "tr",
      {},
      el(
        "td",
        {},
        el("a", { href: storedPageAddress(corpus, change.id) }, origin(change) || "Open"),
      ),
      el("td", {}, isolated(labelText(change.label))),
      el("td", {}, chips(change.first_categories)),
      el("td", {}, chips(change.second_categories)),
    );
  const headings = ["Page", "Label", ...names];
  const accuracy = (each) => figure(each.model, percent(each.accuracy, 1), range(each.interval));
  return section(
    el("h2", {}, `Comparison on ${corpus}`),
    el("dl.figures", {}, card.models.map(accuracy)),
    el("p", {}, verdict(card, names), " ", differences(card)),
    notices(card.notes, "p.notice.warn"),
    card.changed > 0 && longTable("Different answers", headings, card.changes, row, FIRST_CHANGES),
  );
}

/** A comparison that was made on the page of `model`. */
export const comparisonSection = (model, { card, corpus }) =>
  el("div.comparison", {}, (model.gives_scores ? scoreComparison : comparison)(card, corpus));

/** What serves in its place, else its newest other version, else what answers by default. */
function usualRival(models, model) {
  const rivals = models.rivalsOf(model);
  const versions = rivals.filter(({ name }) => name === model.name);
  const serving = rivals.filter(({ active }) => active);
  return (
    versions.find(({ active }) => active) ??
    versions[0] ??
    serving.find(({ name }) => name === models.default) ??
    serving[0] ??
    rivals[0]
  );
}

/** `onCompared` gets what `comparisonSection` shows. */
export function askToCompare({ models, corpora }, model, onCompared) {
  const label = (each) =>
    `${each.name}, ${each.created ? date(each.created) : each.version} ` +
    `(${each.method}${each.active ? ", serving" : ""})`;
  const other = select(
    models.rivalsOf(model).map((each) => [reference(each), label(each)]),
    reference(usualRival(models, model)),
  );
  const labelled = corpora.filter(
    ({ pages, unlabelled, scores }) => pages > unlabelled && Boolean(scores) === model.gives_scores,
  );
  const corpus = select(
    labelled.map(({ name }) => [name, name]),
    model.corpus,
    { required: true },
  );
  const about = hint(
    "It needs labelled pages that neither model has learnt from: ",
    "pages marked “test”, or a corpus of their own.",
  );
  const cut = el("input", { type: "number", step: "any", placeholder: "Several, by the labels" });
  const fields = [
    field("With", other),
    field("On the corpus", corpus, about),
    model.gives_scores && field("Measure precision and recall at the score", cut),
  ];
  ask(`Compare ${model.name}`, fields, {
    action: "Compare",
    lead: "Not compared.",
    onlyReads: true,
    async act(signal) {
      const request = { models: [other.value, reference(model)], corpus: corpus.value };
      if (cut.value) request.min_score = cut.valueAsNumber;
      onCompared({ card: await post("test", request, { signal }), corpus: corpus.value });
    },
  });
}
