// Showing a training's progress until it ends.

import { get } from "./api.js";
import { announce, el, fill } from "./dom.js";
import { count } from "./format.js";
import { problemNotice } from "./states.js";

const POLL_MS = 500;
const RETRY_MS = 3000;

const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

/** Follow `job` in a box of its own at the top of `list`. Resolves to the ended job and that box. */
export async function watchJob(job, list) {
  const stage = el("span.quiet.small");
  const progress = el("progress", { "aria-label": `Training ${job.name}` });
  const heading = el("div.row.apart", {}, el("strong", {}, `Training ${job.name}`), stage);
  const box = el("div", {}, el("div.notice.stack.tight", {}, heading, progress));
  list.prepend(box);
  box.scrollIntoView({ block: "nearest" });
  announce(`Training ${job.name}`);
  while (job.state === "running") {
    stage.textContent = job.total
      ? `${job.stage}: ${count(job.done)} of ${count(job.total)}`
      : job.stage;
    if (job.total) progress.value = job.done / job.total;
    else progress.removeAttribute("value");
    await pause(POLL_MS);
    try {
      job = await get(`jobs/${job.id}`);
    } catch (problem) {
      // The training goes on while the service or the engine restarts.
      if (!/^(unreachable|busy|engine_)/.test(problem.code))
        job = { ...job, state: "failed", error: problem };
      else {
        stage.textContent = "Waiting for the service…";
        await pause(RETRY_MS);
      }
    }
  }
  if (job.state === "done") {
    const [style, outcome] = job.version
      ? ["good", "trained and serving."]
      : ["warn", `stored, but held back. ${job.held_back ?? ""}`];
    const message = `A new version of ${job.name} is ${outcome}`;
    announce(message);
    fill(box, el(`p.notice.${style}`, {}, message));
  } else fill(box, problemNotice(job.error, `Training ${job.name} failed.`));
  return { job, box };
}
