// A list that a job has made: its files, its counts by category, and its rows.

import { get, latest } from "../common/api.js";
import { button, downloadButton, hint } from "../common/controls.js";
import { byId, el, fill } from "../common/dom.js";
import { count, decimal, percent, reference, score, scoreRange, sum } from "../common/format.js";
import { address, currentParameters, externalLink, storedPageAddress } from "../common/links.js";
import { uncertainTag } from "../common/reasons.js";
import { notices, problemNotice } from "../common/states.js";
import {
  bar,
  chip,
  figure,
  findable,
  inSteps,
  isolated,
  origin,
  scrolling,
  section,
  table,
} from "../common/widgets.js";
import { reasonTable } from "./reasons.js";

const FIRST_CATEGORIES = 12;
const LONG_NAME = 30;
const ROWS = 25;
const VIEWS = { uncertain: "Uncertain", failed: "No answer", all: "All" };

const chipsWithIds = ({ categories, category_ids: ids = [] }) =>
  categories.map((name, at) => [chip(name), ids[at] && el("bdi.quiet.small", {}, ids[at])]);

/** A version that has learned from the list is the job's own. Only its name leads anywhere. */
const storedModel = ({ model, learned_from: learned }) => (learned ? model.name : reference(model));

const numberOf = (row, scale) =>
  "score" in row ? decimal(row.score) : score(row.confidence, scale);

const withoutSubject = (message, subject) =>
  message.startsWith(`${subject} `) ? `It${message.slice(subject.length)}` : message;

function rowOf(row, { corpus, result }, scale) {
  const title = row.title || origin(row) || row.id;
  const place = row.url ?? row.file;
  const link = corpus
    ? el(
        "a",
        { href: storedPageAddress(corpus, row.id, storedModel(result)), target: "_blank" },
        isolated(title),
      )
    : externalLink(row.url ?? row.id, isolated(title));
  const verdict = row.error
    ? el("span.quiet", {}, withoutSubject(row.error.message, title))
    : el("span.row", {}, chipsWithIds(row), row.uncertain_because && uncertainTag(row));
  return el(
    "tr",
    {},
    el("td.number.quiet", {}, count(row.row)),
    el("td", {}, link, row.title && place && el("p.quiet.small", {}, place)),
    el("td", {}, verdict),
    el("td.number", {}, row.error ? "–" : numberOf(row, scale)),
  );
}

/** The section, and a function that narrows it to a category. */
function rowsSection(job, scale) {
  let [show, category] = [null, null];
  const nextSignal = latest();
  const answers = job.result.scores ? ["Note", "#Score"] : ["Category", "#Confidence"];
  const listing = table(["#Row", "Page", ...answers], []);
  const [body, note, filter] = [listing.tBodies[0], el("div"), el("p.row.small")];
  const more = button("Show more", () => load(body.rows.length), "button.plain.small");
  const tabs = Object.entries(VIEWS).map(([value, label]) =>
    el("button", { type: "button", value, onclick: () => choose(value, category) }, label),
  );

  async function load(offset) {
    const signal = nextSignal();
    try {
      const parameters = { show, category, offset, size: ROWS + 1 };
      const { rows } = await get(`jobs/${job.id}/rows`, parameters, signal);
      if (!offset) fill(body);
      body.append(...rows.slice(0, ROWS).map((row) => rowOf(row, job, scale)));
      more.hidden = rows.length <= ROWS;
      listing.hidden = !body.rows.length;
      fill(note, listing.hidden && hint("There are no such rows."));
    } catch (problem) {
      if (signal.aborted) return;
      if (!offset) listing.hidden = true; // Its rows are another view's.
      fill(note, problemNotice(problem, "The rows are not shown."));
    }
  }
  function choose(view, chosen) {
    [show, category] = [view, view === "failed" ? null : chosen];
    for (const tab of tabs) tab.ariaPressed = tab.value === show;
    const clear = button("Show every category", () => choose(show, null), "button.plain.small");
    fill(filter, category && ["Only ", chip(category), clear]);
    more.hidden = true;
    load(0);
    history.replaceState(null, "", address("ui/job", { job: job.id, show, category }));
  }
  const asked = currentParameters();
  const usual = job.result.uncertain ? "uncertain" : "all";
  choose(Object.hasOwn(VIEWS, asked.show) ? asked.show : usual, asked.category);

  const views = el("div.tabs", { role: "group", "aria-label": "Rows to show" }, tabs);
  const element = section(
    el("div.row.apart", {}, el("h2", {}, "Rows"), views),
    filter,
    scrolling("div.scroller.listed-rows", "Rows", listing),
    note,
    more,
  );
  function narrow(chosen) {
    choose("all", chosen);
    element.scrollIntoView({ block: "nearest" });
  }
  return [element, narrow];
}

function countsSection({ categories, rows }, onChoose) {
  const counts = new Map(categories.map((each) => [each.category, each]));
  function item(name) {
    const { count: number, uncertain } = counts.get(name);
    const doubts = uncertain > 0 && el("span.quiet", {}, `${count(uncertain)} uncertain · `);
    return el(
      "li",
      {},
      button(isolated(name), () => onChoose(name), "button.plain"),
      el(
        "span.number",
        { title: `${percent(number / rows, 1)} of the rows` },
        doubts,
        count(number),
      ),
      bar(number / categories[0].count, name),
    );
  }
  function listing(names) {
    const list = el("ol.bars", { "aria-label": "Rows by category" });
    return [list, inSteps(list, names, item, FIRST_CATEGORIES)];
  }
  return section(findable("Categories", [...counts.keys()], listing, FIRST_CATEGORIES));
}

function downloads({ id, files }, stem) {
  const file = (name, label, selector) =>
    files.includes(name) &&
    downloadButton(label, `jobs/${id}/files/${name}`, byId("outcome"), selector);
  return [
    file(`${stem}.xlsx`, "Download xlsx", "button.primary"),
    file(`${stem}.csv`, "Download CSV"),
  ];
}

export const exported = (job) =>
  section(
    el("dl.figures", {}, figure("Rows", count(job.result.exported))),
    el("div.row", {}, downloads(job, "labels")),
  );

export function labelled(job, { models }) {
  const { model, rows, uncertain, categories, failures, notes, learned_from: learned } = job.result;
  const { scores, read = [] } = job.result;
  const failed = sum(failures.map((reason) => reason.count));
  const stored = storedModel(job.result);
  const by = [
    el("a", { href: address("ui/models", { model: stored }) }, stored),
    learned > 0 && ", after learning from this list",
  ];
  const hasLongNames = categories.some(({ category }) => category.length > LONG_NAME);
  const [listing, narrow] = rowsSection(job, learned ? "probability" : models.scale(model));
  return [
    section(
      el(
        "dl.figures",
        {},
        figure("Rows", count(rows)),
        scores && figure("Scores", scoreRange(scores), `mean ${decimal(scores.mean)}`),
        figure("Uncertain", count(uncertain), "only a best guess"),
        figure("No answer", count(failed)),
      ),
      notices(notes, "p.notice.warn"),
      read.length > 0 && el("div", {}, read.map((line) => hint(isolated(line)))),
      el(
        "div.row",
        {},
        downloads(job, "labelled"),
        hint(job.corpus ? "Classified by " : "Your own columns come first. Classified by ", by),
      ),
    ),
    categories.length
      ? el(
          hasLongNames ? "div.stack" : "div.beside",
          {},
          countsSection(job.result, narrow),
          listing,
        )
      : listing,
    failed > 0 && section(el("h2", {}, "No answer"), reasonTable("No answer", failures)),
  ];
}
