// A corpus's categories, to rename or merge.

import { post } from "../common/api.js";
import { ask, field, hint } from "../common/controls.js";
import { el, optionsOf } from "../common/dom.js";
import { count, plural } from "../common/format.js";
import { lineOf } from "../common/levels.js";
import { address, goToJob } from "../common/links.js";
import { dropListMarks } from "../common/list-marks.js";
import { meantCategory } from "../common/stored.js";
import { chip, findable, longTable } from "../common/widgets.js";

const FIRST_CATEGORIES = 15;

function askToRename(corpus, old, names, onChanged) {
  const name = el("input", {
    value: old,
    required: true,
    maxlength: 500,
    list: "other-categories",
  });
  dropListMarks(name);
  const others = names.filter((each) => each !== old);
  const suggestions = optionsOf(others);
  const about = hint();
  const content = [
    field("New name, or the category to merge it into", name, about),
    el("datalist", { id: "other-categories" }, suggestions),
  ];
  const form = ask(`Rename or merge ${old}`, content, {
    action: "Rename",
    lead: "Not changed.",
    async act() {
      const request = { old, new: name.value };
      const answer = await post(`corpora/${corpus}/relabel`, request);
      if (answer.workflow) return goToJob(answer); // It takes long, and goes on as a job.
      const { pages, merged, category } = answer;
      const change = merged ? "is merged into" : "is now called";
      await onChanged(
        `${old} ${change} ${category}, on ${plural(pages, "page")}. ` +
          "A model keeps its old names until it is retrained.",
      );
    },
  });
  name.oninput = () => {
    const merges = others.includes(meantCategory(name.value, others));
    form.querySelector(".primary").textContent = merges ? "Merge" : "Rename";
    about.textContent = merges ? "The two become one. This cannot be undone." : "";
  };
  name.select();
}

/** `onChanged` gets a sentence about the change. */
export function categorySection(corpus, onChanged) {
  const pages = new Map(Object.entries(corpus.categories));
  const names = [...new Set([...pages.keys()].flatMap(lineOf))];
  if (names.length > pages.size) names.sort((a, b) => a.localeCompare(b));
  const row = (category) =>
    el(
      "tr",
      {},
      el(
        "th",
        { scope: "row" },
        el("a", { href: address("", { corpus: corpus.name, category }) }, chip(category)),
      ),
      el("td.number", {}, pages.has(category) ? count(pages.get(category)) : "–"),
      el(
        "td.number",
        {},
        el(
          "button.plain.small",
          {
            type: "button",
            "aria-label": `Rename or merge ${category}`,
            onclick: () => askToRename(corpus.name, category, names, onChanged),
          },
          "Rename",
        ),
      ),
    );
  const listing = (found) => [
    longTable("Categories", ["Category", "#Pages", "#Change"], found, row, FIRST_CATEGORIES),
    hint("To merge two categories, give one the other’s name."),
  ];
  return findable("Categories", names, listing);
}
