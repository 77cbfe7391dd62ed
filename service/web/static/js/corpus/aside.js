// The pages that are kept out of training, to look at and restore.

import { get, post } from "../common/api.js";
import { actionButton, hint } from "../common/controls.js";
import { el, fill } from "../common/dom.js";
import { count, plural } from "../common/format.js";
import { labelText } from "../common/levels.js";
import { storedPageAddress } from "../common/links.js";
import { reasonName } from "../common/reasons.js";
import { problemNotice } from "../common/states.js";
import { isolated, longTable, origin } from "../common/widgets.js";

const FIRST_PAGES = 10;
const MOST_PAGES = 1000;

function reasonDetails(corpus, reason, total, onChanged) {
  const [listing, outcome] = [el("div.stack.tight"), el("div")];
  function restoreButton(label, request, selector) {
    const restore = (more) => post(`corpora/${corpus}/restore`, { ...request, ...more });
    async function act() {
      const { pages } = await restore();
      const undo = request.ids && (() => restore({ undo: true }));
      await onChanged(`${plural(pages, "page")} restored, for the next training.`, undo);
    }
    return actionButton(label, act, { outcome, lead: "Not restored.", selector });
  }
  const row = (page) =>
    el(
      "tr",
      {},
      el(
        "th",
        { scope: "row" },
        el("a", { href: storedPageAddress(corpus, page.id) }, isolated(page.title || "Untitled")),
        el("p.quiet.small", {}, origin(page)),
      ),
      el("td", {}, isolated(labelText(page.category)), page.model_labelled && " (model-labelled)"),
      el("td.number", {}, restoreButton("Restore", { ids: [page.id] }, "button.plain.small")),
    );
  async function load() {
    try {
      const { pages } = await get(`corpora/${corpus}/aside`, { reason, size: MOST_PAGES });
      fill(
        listing,
        longTable(reasonName(reason), ["Page", "Category", "#Change"], pages, row, FIRST_PAGES),
        total > 1 && el("p", {}, restoreButton(`Restore all ${count(total)}`, { reason })),
      );
    } catch (problem) {
      fill(listing, problemNotice(problem, "Not listed."));
    }
  }
  const summary = el("summary", {}, `${reasonName(reason)}: ${plural(total, "page")}`);
  const ontoggle = ({ target }) => target.open && load();
  return el("details", { "data-reason": reason, ontoggle }, summary, outcome, listing);
}

/** `onChanged` gets a sentence about the change, and perhaps a function that takes it back. */
export function showAside(box, corpus, onChanged) {
  const opened = [...box.querySelectorAll("details[open]")].map(({ dataset }) => dataset.reason);
  const reasons = Object.entries(corpus.set_aside).map(([reason, total]) => {
    const details = reasonDetails(corpus.name, reason, total, onChanged);
    details.open = opened.includes(reason);
    return details;
  });
  const about = hint("These stay in the corpus, but count in no training and show in no search.");
  fill(box, el("div.stack.tight", {}, el("h2", {}, "Set aside"), about), reasons);
  box.hidden = !reasons.length;
}
