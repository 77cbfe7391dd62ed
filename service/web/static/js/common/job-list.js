// A table of jobs that keeps itself up to date.

import { get } from "./api.js";
import { button } from "./controls.js";
import { el, fill } from "./dom.js";
import { date } from "./format.js";
import { jobTitle, stageText, wasCancelled } from "./jobs.js";
import { jobAddress } from "./links.js";
import { problemNotice } from "./states.js";
import { isolated, scrolling, table } from "./widgets.js";

const FIRST_JOBS = 10;
const MORE_JOBS = 50;
const MOST_JOBS = 1000;
const POLL_MS = 1500;

const isRunning = ({ state }) => state === "running";

function stateOf(job) {
  if (isRunning(job)) return el("span.tag.waiting", {}, stageText(job));
  if (job.state === "done") return el("span.tag.good", {}, "done");
  if (wasCancelled(job)) return el("span.tag", {}, "cancelled");
  return el("span.tag.bad", { title: job.error.message }, "failed");
}

const row = (job) =>
  el(
    "tr",
    {},
    el("th", { scope: "row" }, el("a", { href: jobAddress(job) }, isolated(jobTitle(job)))),
    el("td.whole-words", {}, stateOf(job)),
    el("td.quiet.whole-words", {}, date(job.created)),
  );

/** List in `box` the jobs that `keep` holds for, if any. `onEnded` is called when one has ended. */
export function listJobs(box, heading, { keep = () => true, onEnded } = {}) {
  let [jobs, size, reach, running] = [[], FIRST_JOBS, MOST_JOBS, []];
  const rows = new Map();
  const listing = table(["Job", "State", "Started"], []);
  const more = button("Show earlier ones", showMore, "button.plain.small");
  const outcome = el("div");
  fill(box, el("h2", {}, heading), outcome, scrolling("div.scroller", heading, listing), more);

  /** Rows stay where they are, so that neither the focus nor a click is lost. */
  function show() {
    const body = listing.tBodies[0];
    jobs.slice(0, size).forEach((job, at) => {
      const shown = rows.get(job.id) ?? rows.set(job.id, row(job)).get(job.id);
      if (body.rows[at] !== shown) body.insertBefore(shown, body.rows[at] ?? null);
      const state = stateOf(job);
      if (!state.isEqualNode(shown.cells[1].firstChild)) fill(shown.cells[1], state);
    });
    while (body.rows.length > Math.min(size, jobs.length)) body.deleteRow(-1);
    more.hidden = jobs.length <= size;
    box.hidden = !jobs.length;
  }
  function showMore() {
    size += MORE_JOBS;
    show();
  }
  async function refresh() {
    try {
      const listed = await get("jobs", { kind: "all", size: reach });
      const latest = listed.jobs.filter(keep);
      const isEarlier = ({ created }) => created < listed.jobs.at(-1)?.created;
      jobs = [...latest, ...jobs.filter(isEarlier)];
      // From now on only as far back as the earliest that still runs.
      reach = Math.min(MOST_JOBS, listed.jobs.findLastIndex(isRunning) + MORE_JOBS);
      const before = running;
      running = jobs.filter(isRunning).map(({ id }) => id);
      fill(outcome);
      show();
      if (before.some((id) => !running.includes(id))) onEnded?.();
    } catch (problem) {
      fill(outcome, problemNotice(problem, "This list may be out of date."));
      box.hidden = false;
      if (problem.code?.includes("token")) return;
    }
    if (running.length) setTimeout(refresh, POLL_MS);
  }
  return refresh();
}
