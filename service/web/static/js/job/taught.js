// What a language model was asked about a corpus, and what that has achieved.

import { el } from "../common/dom.js";
import { count } from "../common/format.js";
import { notices } from "../common/states.js";
import { agreementCurve } from "../common/teacher.js";
import { figure, isolated, section } from "../common/widgets.js";

export function taught({ result }) {
  const { model, asked, reused, none_of_these: none, unusable, rounds, notes } = result;
  const tokens = `${count(result.prompt_tokens)} in, ${count(result.completion_tokens)} out`;
  return [
    section(
      el("h2", {}, "Model-labelled by ", isolated(model)),
      el(
        "dl.figures",
        {},
        figure("Pages asked about", count(asked), reused > 0 && `${count(reused)} in earlier runs`),
        figure("None of these", count(none)),
        figure("Unusable", count(unusable)),
        figure("Tokens", count(result.prompt_tokens + result.completion_tokens), tokens),
      ),
      notices(notes, "p.quiet.small"),
    ),
    rounds.length > 0 && section(agreementCurve(rounds)),
  ];
}
