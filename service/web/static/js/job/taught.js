// What a language model was asked about a corpus, and what that has achieved.

import { hint } from "../common/controls.js";
import { el } from "../common/dom.js";
import { count, inWords, plural } from "../common/format.js";
import { agreementCurve } from "../common/teacher.js";
import { figure, isolated, section } from "../common/widgets.js";

export function taught({ result }) {
  const { model, asked, reused, none_of_these: none, unusable, rounds, replaced } = result;
  const why = Object.entries(result.problems).map(([code, n]) => `${count(n)} ${inWords(code)}`);
  const tokens = `${count(result.prompt_tokens)} in, ${count(result.completion_tokens)} out`;
  return [
    section(
      el("h2", {}, "Model-labelled by ", isolated(model)),
      el(
        "dl.figures",
        {},
        figure("Pages asked about", count(asked), reused > 0 && `${count(reused)} in earlier runs`),
        figure("None of these", count(none)),
        figure("Unusable", count(unusable), why.join(", ")),
        figure("Tokens", count(result.prompt_tokens + result.completion_tokens), tokens),
      ),
      replaced > 0 &&
        hint(`They replace ${plural(replaced, "answer")} of another model or to another question.`),
    ),
    rounds.length > 0 && section(agreementCurve(rounds)),
  ];
}
