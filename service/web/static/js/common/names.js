// Fields for a model that needs no labelled pages: general topics, or names that the user types.

import { get, Problem } from "./api.js";
import { checkbox, field, hint, tickBox } from "./controls.js";
import { el, fill } from "./dom.js";
import { withoutListMarks } from "./list-marks.js";
import { notices } from "./states.js";
import { OTHER_LANGUAGES } from "./wording.js";

export const GENERAL = "general";
export const MULTILINGUAL = "multilingual";
export const CATEGORIES_EXAMPLE =
  "Recipes: how to cook a dish\nTravel\nPersonal finance: saving, loans, tax";
const NO_ENCODER =
  "Categories without labelled pages need the encoder. Whoever runs the service can add it with " +
  "`pip install 'classificoogle[semantic]'`.";

export const languageBox = () => {
  const box = checkbox();
  const element = tickBox(OTHER_LANGUAGES, box);
  return { element, encoder: () => (box.checked ? MULTILINGUAL : null) };
};

const nameAndDescription = (line) => line.match(/^(.*?)(?:(?::\s|:$|：|\t)(.*))?$/).slice(1);

/**
 * With `oneWillDo`, a single category is told from the pages that are not in it. A name that is
 * `known` stays as it is typed, even if it starts as an item of a list does.
 */
export function descriptionsIn(text, { oneWillDo = false, known = [] } = {}) {
  const lines = text.split("\n").filter((line) => line.trim());
  const isList = lines.length === 1 && !(oneWillDo && /:\s|：|\t/.test(lines[0]));
  const typed = isList ? lines[0].split(/[,;]/) : lines;
  const isKnown = (line) => known.includes(nameAndDescription(line)[0].trim());
  const entries = withoutListMarks(typed)
    .map((line, at) => nameAndDescription(isKnown(typed[at]) ? typed[at] : line))
    .map(([name, description]) => [name.trim(), description?.trim() ?? ""])
    .filter(([name]) => name);
  if (!oneWillDo && new Set(entries.map(([name]) => name)).size < 2) {
    throw new Problem("bad_request", "Type at least two categories, one on each line.");
  }
  return Object.fromEntries(entries);
}

function topicList() {
  const list = hint();
  const show = ({ topics }) => fill(list, Object.keys(topics).join(" · "));
  const ontoggle = () => get("topics").then(show, ({ message }) => fill(list, message));
  const summary = el("summary.small", {}, "See the topics, a model-written list");
  return el("details", { ontoggle }, summary, list);
}

// One of each for the page, so that a look at the topics, or a closed dialog, loses nothing typed.
const typedNames = el("textarea", { rows: 5, required: true, placeholder: CATEGORIES_EXAMPLE });
const language = languageBox();

/** `request()` gives the `categories` and `encoder` of a request. */
export function namesFields(models, isGeneral, known) {
  const advice = hint("One on each line. For better answers, describe each after a colon.");
  const element = el(
    "div.stack.tight",
    {},
    !models.methods.includes("semantic") && notices([NO_ENCODER], "p.notice.warn"),
    isGeneral ? topicList() : field("Your categories", typedNames, advice),
    language.element,
  );
  const request = () => ({
    categories: isGeneral ? GENERAL : descriptionsIn(typedNames.value, { known }),
    encoder: language.encoder(),
  });
  return { element, request };
}
