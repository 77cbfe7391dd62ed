// Following a job until it ends, and saying how a training went.

import { get, post } from "./api.js";
import { actionButton } from "./controls.js";
import { announce, el, fill } from "./dom.js";
import { count } from "./format.js";
import { address, goToJob } from "./links.js";
import { MULTILINGUAL } from "./names.js";
import { notices, problemNotice } from "./states.js";
import { OTHER_LANGUAGES } from "./wording.js";

const POLL_MS = 500;
const RETRY_MS = 3000;

const TITLES = {
  train: ({ name }) => `Training ${name}`,
  add_pages: ({ source, corpus }) => `Adding ${source} to ${corpus}`,
  classify: ({ source, corpus }) => `Classifying ${source ?? corpus}`,
  export: ({ corpus }) => `Listing the labels of ${corpus}`,
  discover: ({ corpus }) => `Finding groups in ${corpus}`,
  accept_groups: ({ corpus }) => `Labelling the groups of ${corpus}`,
  label: ({ corpus }) => `Asking a language model about ${corpus}`,
  relabel: ({ corpus }) => `Renaming a category of ${corpus}`,
};

export const jobTitle = (job) => TITLES[job.workflow](job);

export const wasCancelled = (job) => job.error?.code === "cancelled";

export const stageText = ({ stage, done, total }) =>
  total ? `${stage}: ${count(done)} of ${count(total)}` : done ? `${stage}: ${count(done)}` : stage;

const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

/** Show `job`'s progress in `box`, with a button to cancel it. Resolves to the ended job. */
export async function follow(job, box) {
  const [stage, outcome] = [el("span.quiet.small"), el("div")];
  const progress = el("progress", { "aria-label": jobTitle(job) });
  const stop = () => post(`jobs/${job.id}/cancel`).then(() => (cancel.textContent = "Stopping…"));
  const style = { outcome, lead: "Not cancelled.", selector: "button.plain.small" };
  const cancel = actionButton("Cancel", stop, style);
  const heading = el("div.row", {}, el("strong", {}, jobTitle(job)), stage);
  fill(
    box,
    el("div.notice.stack.tight", {}, el("div.row.apart", {}, heading, cancel), progress, outcome),
  );
  while (job.state === "running") {
    stage.textContent = stageText(job);
    if (job.total) progress.value = job.done / job.total;
    else progress.removeAttribute("value");
    await pause(POLL_MS);
    try {
      job = await get(`jobs/${job.id}`);
    } catch (problem) {
      // The job goes on while the service or the engine restarts.
      if (!/^(unreachable|busy|engine_)/.test(problem.code)) throw problem;
      stage.textContent = "Waiting for the service…";
      await pause(RETRY_MS);
    }
  }
  return job;
}

function stateOfVersion({ version, pinned, held_back: why }, isServing) {
  if (isServing) return ["good", "trained and serving."];
  if (!version) return ["warn", `stored, but held back. ${why ?? ""}`];
  if (!pinned) return ["warn", "stored. Another serves now."];
  return [
    "warn",
    "trained, but this service was started with one version and goes on serving that.",
  ];
}

export const trainedVersion = (job) => `${job.name}@${job.stored_version}`;

function multilingualOffer({ corpus, name }) {
  const outcome = el("div");
  const request = { corpus, name, encoder: MULTILINGUAL, activate: "unless_worse" };
  const train = async () => goToJob(await post("models", request));
  const label = "Train again with the multilingual encoder";
  return el("div", {}, actionButton(label, train, { outcome, lead: "Not started." }), outcome);
}

/** How a training went, with what it left out. `models` tells what has changed since. */
export function trainingOutcome(job, { models } = {}) {
  const now = models?.find(trainedVersion(job));
  if (models && !now) return notices([`This version of ${job.name} has been deleted since.`]);
  const [style, outcome] = stateOfVersion(job, now ? now.active : job.version && !job.pinned);
  const message = `A new version of ${job.name} is ${outcome}`;
  announce(message);
  const href = address("ui/models", { model: trainedVersion(job) });
  const notes = job.result?.notes ?? [];
  return [
    el(`p.notice.${style}`, {}, message, " ", el("a", { href }, "See how it does")),
    notices(notes),
    notes.some((note) => note.includes(OTHER_LANGUAGES)) && multilingualOffer(job),
  ];
}

/** Follow a training in a box of its own at the top of `list`. Resolves to the job, if done. */
export async function watchTraining(started, list) {
  const box = el("div.stack.tight");
  list.prepend(box);
  announce(jobTitle(started));
  try {
    const following = follow(started, box);
    box.scrollIntoView({ block: "nearest" });
    const job = await following;
    if (wasCancelled(job)) fill(box, notices([`${jobTitle(job)} was cancelled.`]));
    else if (job.error) fill(box, problemNotice(job.error, `${jobTitle(job)} failed.`));
    else fill(box, trainingOutcome(job));
    return job.state === "done" ? job : null;
  } catch (problem) {
    fill(box, problemNotice(problem, `${jobTitle(started)} cannot be followed.`));
    return null;
  }
}

/** Keep in `list` only the trainings that are still going. */
export function clearEnded(list) {
  for (const box of [...list.children]) if (!box.querySelector("progress")) box.remove();
}

export async function runningTrainings() {
  return (await get("jobs")).jobs.filter(({ state }) => state === "running");
}
