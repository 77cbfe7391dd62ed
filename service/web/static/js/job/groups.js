// Discovered groups, to rename, merge, drop and accept.

import { post } from "../common/api.js";
import { actionForm, checkbox, downloadButton, hint, tickBox } from "../common/controls.js";
import { byId, el, fill } from "../common/dom.js";
import { plural } from "../common/format.js";
import { goToJob, storedPageAddress } from "../common/links.js";
import { recall, remember } from "../common/memory.js";
import { notices } from "../common/states.js";
import { isolated, origin } from "../common/widgets.js";

const ABOUT =
  "Rename a group by typing. Groups with the same name are merged, and one that you do not keep " +
  "is left unlabelled. Only a group’s most typical pages are labelled: a model sorts the rest. " +
  "To change your mind, come back here and accept again.";

function card(group, place, corpus, [typed, isKept] = [group.name, true]) {
  const name = el("input", {
    value: typed,
    required: true,
    maxlength: 500,
    list: "group-names",
    autocomplete: "off",
    "aria-label": `Name of group ${place + 1}`,
  });
  const keep = checkbox({ checked: isKept, "aria-label": `Keep group ${place + 1}` });
  const merged = el("span.tag", { hidden: true }, "merged");
  const example = (page) =>
    el(
      "li.address",
      {},
      el(
        "a",
        { href: storedPageAddress(corpus, page.id), target: "_blank" },
        isolated(page.title || origin(page) || "Untitled"),
      ),
    );
  const element = el(
    "li.card.stack.tight",
    {},
    name,
    el("div.row.apart", {}, hint(plural(group.size, "page"), " ", merged), tickBox("Keep", keep)),
    el("p.small", {}, isolated(group.terms.join(", "))),
    el("ul", { "aria-label": "Examples" }, group.examples.map(example)),
  );
  return { element, name, keep, merged, place, typical: group.typical };
}

export function groups({ id, corpus, result }) {
  const drafts = recall(`groups-${id}`, []);
  const cards = result.groups.map((group, place) => card(group, place, corpus, drafts[place]));
  const [tally, suggestions] = [hint(), el("datalist", { id: "group-names" })];
  const kept = () => cards.filter(({ keep }) => keep.checked);
  const folded = ({ name }) => name.value.trim().toLowerCase();
  // Of names that differ only in case, the first stands for all.
  const nameOf = (each) =>
    kept()
      .find((other) => folded(other) === folded(each))
      .name.value.trim();

  function show() {
    const names = kept().map(folded);
    for (const each of cards) {
      each.name.disabled = !each.keep.checked;
      each.element.classList.toggle("dropped", !each.keep.checked);
      const namesakes = names.filter((name) => name === folded(each));
      each.merged.hidden = !each.keep.checked || namesakes.length < 2;
    }
    const pages = kept().reduce((sum, { typical }) => sum + typical, 0);
    const categories = plural(new Set(names).size, "category", "categories");
    tally.textContent = `${categories}, ${plural(pages, "page")} to label`;
    remember(
      `groups-${id}`,
      cards.map(({ name, keep }) => [name.value, keep.checked]),
    );
  }
  function suggest() {
    const names = [...new Set(kept().map(nameOf))];
    fill(
      suggestions,
      names.map((value) => el("option", { value })),
    );
  }
  async function act() {
    const named = kept().map((each) => ({ group: each.place, name: nameOf(each) }));
    goToJob(await post(`jobs/${id}/accept`, { groups: named }));
  }

  const elements = cards.map(({ element }) => element);
  const list = el(
    "ul.groups",
    { "aria-label": "Groups", oninput: show, onfocusin: suggest },
    elements,
  );
  const sheet = downloadButton("Download xlsx", `jobs/${id}/files/groups.xlsx`, byId("outcome"));
  const form = actionForm([el("p.quiet", {}, ABOUT), notices(result.notes), list, suggestions], {
    submit: el("button.primary", {}, "Accept the groups"),
    others: [sheet, tally],
    lead: "Not accepted.",
    act,
  });
  form.lastChild.classList.add("card", "tally");
  // Enter after a name must not accept all the others unseen.
  list.addEventListener("keydown", (event) => {
    if (event.key === "Enter" && event.target.matches("input")) event.preventDefault();
  });
  show();
  return form;
}
