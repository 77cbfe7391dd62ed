// How adding pages to a corpus went.

import { downloadButton } from "../common/controls.js";
import { byId, el } from "../common/dom.js";
import { count, sum } from "../common/format.js";
import { corpusAddress } from "../common/links.js";
import { notices } from "../common/states.js";
import { figure, section } from "../common/widgets.js";
import { reasonTable } from "./reasons.js";

export function added({ id, corpus, files, result }) {
  const { stored, skipped, set_aside: aside, notes } = result;
  const setAside = sum(Object.values(aside));
  const seeThem = el("a", { href: corpusAddress(corpus) }, "See or restore them");
  const list =
    files.includes("skipped.csv") &&
    downloadButton("Download the list", `jobs/${id}/files/skipped.csv`, byId("outcome"));
  return [
    section(
      el(
        "dl.figures",
        {},
        figure("Stored", count(stored)),
        figure("Skipped", count(sum(skipped.map((reason) => reason.count)))),
        setAside > 0 && figure("Set aside in the corpus", count(setAside), seeThem),
      ),
      notices(notes),
    ),
    skipped.length > 0 &&
      section(
        el("div.row.apart", {}, el("h2", {}, "Skipped"), list),
        reasonTable("Skipped", skipped),
      ),
  ];
}
