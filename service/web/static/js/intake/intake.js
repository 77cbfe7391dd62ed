// From a file to a job: sending it, showing how it would be read, and letting the user change that.

import { latest, post, postFile, Problem, remove } from "../common/api.js";
import { actionForm, button, checkbox, field, hint, select, tickBox } from "../common/controls.js";
import { el, fill } from "../common/dom.js";
import { megabytes } from "../common/format.js";
import { goToJob } from "../common/links.js";
import { problemNotice, problemState } from "../common/states.js";
import { isolated } from "../common/widgets.js";
import { chosenColumns, clashAmong, rowsTable } from "./rows.js";

const MOST_BYTES = Number(document.body.dataset.mostUploadBytes);
const RENDERS = "renders" in document.body.dataset;
const LARGE_BYTES = 2 ** 20;
const OWN_SITES = { delay: 0, per_host: 8 };
const HOLDS = { links: "Its links will be fetched.", pages: "It holds the pages themselves." };

async function send(file, signal) {
  if (file.size > MOST_BYTES) {
    const message = `A file may have ${megabytes(MOST_BYTES)}. Compress it, or send it in parts.`;
    throw new Problem("too_large", message);
  }
  if (file.size > LARGE_BYTES) {
    // An empty one first, so that the token is not asked for after the whole file has been sent.
    await postFile("uploads", {}, new Blob(), signal).catch((problem) => {
      if (problem.code !== "empty_source") throw problem;
    });
  }
  return postFile("uploads", { name: file.name }, file, signal);
}

/** What few files need. `change` takes fields of a request's `columns`. */
function rareChoices(withLabels, change) {
  const text = (name, attributes) =>
    el("input", {
      ...attributes,
      name,
      onchange: ({ target }) => change({ [name]: target.value || null }),
    });
  const tick = (name) => checkbox({ onchange: ({ target }) => change({ [name]: target.checked }) });
  const keepMissing = ({ target }) => change({ missing: target.checked ? "" : null });
  const choices = [
    field("Encoding", text("encoding", { placeholder: "Found by itself, or such as cp1251" })),
    withLabels && [
      field(
        "Between several categories in one cell",
        text("category_separator", { maxlength: 10, placeholder: "Such as ;" }),
      ),
      tickBox("A page that is listed twice gets both categories", tick("multi_label")),
      tickBox("Folders within folders are levels of a category", tick("nested_folders")),
    ],
    tickBox("NA, NULL and -1 are values like any other", checkbox({ onchange: keepMissing })),
  ];
  const summary = el("summary.small", {}, "More ways to read it");
  // Enter shows what the choice does, and does not start the job.
  function onkeydown(event) {
    if (event.key !== "Enter" || !event.target.matches("input")) return;
    event.preventDefault();
    event.target.dispatchEvent(new Event("change"));
  }
  return el("details", { onkeydown }, summary, el("div.stack.narrow", {}, choices));
}

function splitOffer(separator, split) {
  return el(
    "div.notice.warn.row",
    {},
    `Some cells look like lists, as “A${separator} B” does, and each counts as one category.`,
    button(`Split them at “${separator}”`, () => split(separator)),
  );
}

function intakeForm(upload, { withLabels, corpusInput, fields, forLinks, action, start }, discard) {
  let [options, preview, reading] = [{}, null, null];
  let roles = null; // Of each column, once the user has chosen one.
  let chosen = {}; // The same for a request, as they last were without a clash.
  let found = null; // The roles before that, unless the service was in doubt.
  const shownRoles = () => roles ?? preview.columns.map(({ role }) => role);
  const columns = () => ({ ...options, ...chosen });
  const nextSignal = latest();
  const [about, sheets, advice, rows] = [hint(), el("div"), el("div.stack.tight"), el("div")];
  const onchange = ({ target }) => change({ headed: target.checked });
  const headings = tickBox("The first row holds the headings", checkbox({ onchange }));
  const [ownSites, render] = [checkbox(), checkbox({ checked: RENDERS })];
  const fetching = el(
    "div.stack.tight",
    { hidden: true },
    forLinks,
    tickBox("These sites are my own: fetch them without a pause between pages", ownSites),
    RENDERS && tickBox("Open pages that scripts build in a browser, which takes longer", render),
  );

  function change(changes) {
    options = { ...options, ...changes };
    return (reading = read(nextSignal()));
  }
  async function read(signal) {
    rows.ariaBusy = true;
    try {
      const request = { columns: columns(), labels: withLabels, corpus: corpusInput?.value };
      preview = await post(`uploads/${upload.id}/preview`, request, { signal });
    } catch (problem) {
      if (signal.aborted) return;
      preview = { sheets: [], columns: [], rows: [], ...preview, problem };
    }
    if (preview.problem && preview.sheets.length > 1 && !("sheet" in options)) {
      return change({ sheet: preview.sheets[0] });
    }
    rows.ariaBusy = false;
    show();
  }
  function chooseSheet({ target }) {
    [roles, chosen] = [null, {}];
    fill(rows);
    change({ sheet: target.value || null });
  }
  function choose(wanted) {
    if (!roles) found = preview.problem ? null : shownRoles();
    roles = wanted;
    if (clashAmong(roles)) return show();
    chosen = chosenColumns(preview.columns, roles, found);
    change({});
  }
  function split(separator) {
    rare.querySelector("[name=category_separator]").value = separator;
    rare.open = true;
    change({ category_separator: separator });
  }
  function trouble() {
    const clash = roles && clashAmong(roles);
    return clash ? new Problem("bad_columns", clash) : preview.problem;
  }
  function show() {
    const [{ format, holds }, problem] = [preview, trouble()];
    const setRole = (at, role) => choose(shownRoles().with(at, role));
    const focused = [...rows.querySelectorAll("select")].indexOf(document.activeElement);
    const scrolled = rows.firstChild?.scrollLeft ?? 0;
    fill(about, format && `Read as ${format}. `, !problem && HOLDS[holds]);
    if (preview.sheets.length > 1 && !sheets.firstChild) {
      const names = [["", "The one with a table"], ...preview.sheets.map((name) => [name, name])];
      const chooser = select(names, options.sheet, { onchange: chooseSheet });
      fill(sheets, el("label.inline-field", {}, "Sheet", chooser));
    }
    const canChoose = problem?.code === "bad_columns" && preview.columns.length > 0;
    const hasPages = shownRoles().some((role) => ["url", "text", "html"].includes(role));
    const looksLikeScores = problem?.code === "scores_as_categories";
    const isOpen = canChoose || looksLikeScores;
    fill(
      advice,
      problem && problemNotice(problem, isOpen ? "Choose the columns." : "It cannot be read."),
      !problem && preview.list_separator && splitOffer(preview.list_separator, split),
      looksLikeScores &&
        el(
          "p.row",
          {},
          "Choose “Score” above that column, or:",
          button("These numbers are categories", () => change({ score: "" })),
        ),
      canChoose &&
        hasPages &&
        !roles &&
        el(
          "p",
          {},
          button("They are right as shown", () => choose(shownRoles())),
        ),
    );
    fill(rows, preview.rows.length > 0 && rowsTable(preview, shownRoles(), withLabels, setRole));
    rows.firstChild?.scrollTo(scrolled, 0);
    rows.querySelectorAll("select")[focused]?.focus();
    const isUnnamed = preview.rows.length > 0 && preview.columns.every(({ name }) => !name);
    headings.hidden = !options.headed && !isUnnamed;
    fetching.hidden = Boolean(problem) || holds !== "links";
  }
  async function act() {
    await reading;
    if (trouble()) throw new Problem("bad_columns", "The file cannot be read this way.");
    const how = { render: render.checked, ...(ownSites.checked && OWN_SITES) };
    goToJob(await start({ upload: upload.id, columns: columns(), ...how }));
  }

  // The corpus may have renamed a category.
  corpusInput?.addEventListener("change", () => change({}));
  const heading = el("div.stack.tight", {}, el("h2", {}, isolated(upload.name)), about);
  const rare = rareChoices(withLabels, change);
  const content = [heading, sheets, advice, rows, headings, rare, fields, fetching];
  const form = actionForm(content, {
    submit: el("button.primary", {}, action),
    others: button("Discard", discard),
    lead: "Not started.",
    act,
  });
  return change({}).then(() => form);
}

/**
 * Take `file` in, within `box`. `purpose` has `withLabels`, the `fields` and those `forLinks` to
 * add, the `action` for the button, and `start(request)`, which resolves to the job. Its
 * `corpusInput`, if any, names the corpus that gets the pages.
 */
export async function takeIn(file, box, purpose, signal) {
  const size = file.size > LARGE_BYTES ? `, ${megabytes(file.size)}` : "";
  const sending = `Reading ${file.name}${size}`;
  const progress = el("progress", { "aria-label": sending });
  fill(box, el("div.notice.stack.tight", {}, el("strong", {}, sending), progress));
  try {
    const upload = await send(file, signal);
    function discard() {
      fill(box);
      remove(`uploads/${upload.id}`).catch(() => {}); // Or else it goes after a week.
    }
    const form = await intakeForm(upload, purpose, discard);
    signal.throwIfAborted();
    fill(box, el("section.card", { "aria-label": "Preview" }, form));
  } catch (problem) {
    const again = () => takeIn(file, box, purpose, signal);
    if (signal.aborted) return;
    fill(box, problemState(problem, again, "This file cannot be read"));
  }
  box.scrollIntoView({ block: "nearest" });
}
