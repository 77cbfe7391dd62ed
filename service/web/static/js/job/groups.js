// Discovered groups, to rename, merge, drop and accept.

import { download, get, post } from "../common/api.js";
import { actionButton, actionForm, checkbox, hint, tickBox } from "../common/controls.js";
import { byId, el, fill, optionsOf } from "../common/dom.js";
import { plural, sum } from "../common/format.js";
import { goToJob, storedPageAddress } from "../common/links.js";
import { dropListMarks } from "../common/list-marks.js";
import { recall, remember } from "../common/memory.js";
import { notices, problemNotice } from "../common/states.js";
import { lettersOf } from "../common/stored.js";
import { isolated, origin } from "../common/widgets.js";

const ABOUT =
  "Rename a group by typing. Groups with the same name are merged, and one that you do not keep " +
  "is left unlabelled. Only a group’s most typical pages are labelled: a model sorts the rest. " +
  "To change your mind, come back here and accept again.";

function card(group, place, corpus) {
  const name = el("input", {
    required: true,
    maxlength: 500,
    list: "group-names",
    autocomplete: "off",
    "aria-label": `Name of group ${place + 1}`,
    onchange: () => (name.value = name.value.trim()), // So that `required` refuses spaces too.
  });
  dropListMarks(name);
  const keep = checkbox({ "aria-label": `Keep group ${place + 1}` });
  const [merged, present] = [el("span.tag", { hidden: true }, "merged"), hint()];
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
    present,
    el("div.row.apart", {}, hint(plural(group.size, "page"), " ", merged), tickBox("Keep", keep)),
    el("p.small", {}, isolated(group.terms.join(", "))),
    el("ul", { "aria-label": "Examples" }, group.examples.map(example)),
  );
  return { element, name, keep, merged, present, place };
}

export async function groups({ id, corpus, result }, catalog) {
  const cards = result.groups.map((group, place) => card(group, place, corpus));
  const [tally, suggestions] = [hint(), el("datalist", { id: "group-names" })];
  const categories = Object.keys(catalog.corpusNamed(corpus)?.categories ?? {});
  const kept = () => cards.filter(({ keep }) => keep.checked);
  const folded = ({ name }) => lettersOf(name.value);
  // What the service has, and by place the changes to it that this tab has not sent yet.
  let accepted = {
    revision: "unknown",
    groups: result.groups.map(({ typical }) => ({ name: null, pages: typical })),
  };
  const drafts = `groups-${id}`;

  function unchanged(place) {
    const { name } = accepted.groups[place];
    return [name ?? result.groups[place].name, name !== null || !accepted.is_accepted];
  }
  async function load() {
    try {
      accepted = await get(`jobs/${id}/accept`);
    } catch (problem) {
      fill(byId("outcome"), problemNotice(problem, "The accepted names are not shown."));
    }
    const changes = recall(drafts, []);
    for (const { name, keep, place } of cards) {
      [name.value, keep.checked] = changes[place] ?? unchanged(place);
    }
    show();
  }
  function change({ name, keep, place }) {
    const [before, wasKept] = unchanged(place);
    return name.value === before && keep.checked === wasKept ? null : [name.value, keep.checked];
  }
  function remark(each) {
    const { name, pages } = accepted.groups[each.place];
    if (!pages) return "Its typical pages have other labels by now.";
    if (!accepted.is_accepted || !change(each)) return null;
    return name === null ? "Now left out" : ["Now accepted as ", isolated(name)];
  }
  function show() {
    const names = kept().map(folded);
    for (const each of cards) {
      each.name.disabled = !each.keep.checked;
      each.element.classList.toggle("dropped", !each.keep.checked);
      const namesakes = names.filter((name) => name === folded(each));
      each.merged.hidden = !each.keep.checked || namesakes.length < 2;
      fill(each.present, remark(each));
      each.present.hidden = !each.present.textContent;
    }
    const pages = sum(kept().map(({ place }) => accepted.groups[place].pages));
    const counted = plural(new Set(names).size, "category", "categories");
    tally.textContent = `${counted}, ${plural(pages, "page")} to label`;
  }
  function oninput() {
    remember(drafts, cards.map(change));
    show();
  }
  function suggest() {
    const names = new Set([...kept().map(({ name }) => name.value.trim()), ...categories]);
    fill(suggestions, optionsOf(names));
  }
  const named = () => kept().map(({ place, name }) => ({ group: place, name: name.value }));
  async function save() {
    if (form.reportValidity()) await download(`jobs/${id}/groups`, { groups: named() });
  }
  async function act() {
    try {
      goToJob(await post(`jobs/${id}/accept`, { groups: named(), revision: accepted.revision }));
      remember(drafts, null);
    } catch (problem) {
      if (problem.code === "label_changed") await load();
      throw problem;
    }
  }

  const elements = cards.map(({ element }) => element);
  const list = el("ul.groups", { "aria-label": "Groups", oninput, onfocusin: suggest }, elements);
  const sheet = actionButton("Download xlsx", save, {
    outcome: byId("outcome"),
    lead: "Not downloaded.",
  });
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
  addEventListener("pageshow", ({ persisted }) => persisted && load());
  await load();
  return form;
}
