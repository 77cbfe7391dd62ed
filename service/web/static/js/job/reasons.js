// Why rows were skipped or have no answer.

import { el } from "../common/dom.js";
import { count } from "../common/format.js";
import { reasonName } from "../common/reasons.js";
import { isolated, scrolling, table } from "../common/widgets.js";

const row = ({ code, count: rows, examples }) =>
  el(
    "tr",
    {},
    el("th.whole-words", { scope: "row" }, reasonName(code)),
    el("td.number", {}, count(rows)),
    el(
      "td.quiet",
      {},
      examples.map((example) => el("p", {}, isolated(example))),
    ),
  );

export const reasonTable = (label, reasons) =>
  scrolling(
    "div.scroller.reasons",
    label,
    table(["Reason", "#Rows", "For example"], reasons.map(row)),
  );
