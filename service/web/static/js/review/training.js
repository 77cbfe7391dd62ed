// Training from Review. `onTrained` is called when one has ended well.

import { loadCatalog } from "../common/catalog.js";
import { byId, fill } from "../common/dom.js";
import { clearEnded, runningTrainings, watchTraining } from "../common/jobs.js";
import { problemNotice } from "../common/states.js";
import { trainOn } from "../common/training.js";

const watched = new Set(); // The corpora whose training is being followed.
let isStarting = false;

async function watch(started, onTrained) {
  watched.add(started.corpus);
  clearEnded(byId("jobs"));
  const job = await watchTraining(started, byId("jobs"));
  watched.delete(started.corpus);
  if (job) await onTrained();
}

export async function watchRunning(corpus, onTrained) {
  const running = await runningTrainings().catch(() => []);
  const job = running.find((each) => each.corpus === corpus);
  if (job) await watch(job, onTrained);
}

/** It starts once `saving`, an answer that may be on its way, is done. */
export async function retrain(corpus, saving, onTrained) {
  if (isStarting || watched.has(corpus)) return;
  isStarting = true;
  try {
    await saving;
    const catalog = await loadCatalog();
    await trainOn(catalog, catalog.requireCorpus(corpus), (job) => watch(job, onTrained));
  } catch (problem) {
    fill(byId("outcome"), problemNotice(problem, "Training has not started."));
  }
  isStarting = false;
}
