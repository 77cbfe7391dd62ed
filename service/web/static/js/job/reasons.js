// Why rows were skipped or have no answer.

import { el } from "../common/dom.js";
import { count, inWords } from "../common/format.js";
import { isolated, scrolling, table } from "../common/widgets.js";

const row = ({ code, count: rows, examples }) =>
  el(
    "tr",
    {},
    el("th.whole-words", { scope: "row" }, inWords(code)),
    el("td.number", {}, count(rows)),
    el(
      "td.quiet",
      {},
      examples.map((example) => el("p", {}, isolated(example))),
    ),
  );

export const reasonTable = (label, reasons) =>
  scrolling("div.scroller", label, table(["Reason", "#Rows", "For example"], reasons.map(row)));
