// The fields of a question for a language model: categories or a rubric, and how many pages.

import { checkbox, field, hint, select, tickBox } from "../common/controls.js";
import { el, fill } from "../common/dom.js";
import { CATEGORIES_EXAMPLE, descriptionsIn } from "../common/names.js";

const KINDS = [
  ["categories", "A category"],
  ["rubric", "A score"],
];
const RUBRIC_EXAMPLE =
  "Score from 0 to 5 how much a pupil could learn from the page.\n0: nothing\n5: a whole lesson";

const linesOf = (categories) =>
  Object.entries(categories ?? {})
    .map(([name, description]) => (description ? `${name}: ${description}` : name))
    .join("\n");

/** `known` is a request to start from. `request()` gives the one that the fields now make. */
export function questionFields(known) {
  const given = linesOf(known.categories);
  const names = el("textarea", { rows: 7, required: true, placeholder: CATEGORIES_EXAMPLE }, given);
  const several = checkbox({ checked: known.multi_label });
  const rubric = el("textarea", { rows: 7, required: true, placeholder: RUBRIC_EXAMPLE });
  rubric.value = known.rubric ?? "";
  const pages = el("input", { type: "number", min: 1, required: true, value: known.pages ?? 1000 });
  const box = el("div.stack.tight");
  const kind = select(KINDS, typeof known.rubric === "string" ? "rubric" : "categories", {
    onchange: () => fill(box, fields[kind.value]),
  });
  const fields = {
    categories: [
      field(
        "Your categories",
        names,
        hint("One on each line, described after a colon. It may also answer “none of these”."),
      ),
      tickBox("A page may have several", several),
    ],
    rubric: field("Your rubric", rubric, hint("Say what earns a page which score.")),
  };
  fill(box, fields[kind.value]);

  // Lines that stand as they came are not parsed, as a name may have a colon in it.
  const typed = () =>
    descriptionsIn(names.value, { oneWillDo: true, known: Object.keys(known.categories ?? {}) });
  const categories = () => (names.value === given ? known.categories : typed());
  const question = () =>
    kind.value === "rubric"
      ? { rubric: rubric.value }
      : { categories: categories(), multi_label: several.checked };
  const budget = hint("In all: earlier answers to the same question count, and are not paid twice.");
  return {
    element: [field("Each page gets", kind), box, field("Most pages to ask about", pages, budget)],
    request: () => ({ ...question(), pages: pages.valueAsNumber }),
  };
}
