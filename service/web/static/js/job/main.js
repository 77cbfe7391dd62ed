// The page of one job: its progress, and then what it ended with.

import { get, post, remove } from "../common/api.js";
import { loadCatalog } from "../common/catalog.js";
import { actionButton, askToDelete, button, hint } from "../common/controls.js";
import { announce, byId, el, fill } from "../common/dom.js";
import { date, plural } from "../common/format.js";
import { follow, jobTitle, trainingOutcome, wasCancelled } from "../common/jobs.js";
import { address, corpusAddress, currentParameters } from "../common/links.js";
import { nextSteps } from "../common/next-steps.js";
import { notices, problemNotice, problemState } from "../common/states.js";
import { isolated, section } from "../common/widgets.js";
import { added } from "./added.js";
import { groups } from "./groups.js";
import { exported, labelled } from "./labelled.js";
import { taught } from "./taught.js";

const RESULTS = {
  add_pages: added,
  classify: labelled,
  export: exported,
  discover: groups,
  label: taught,
  train: trainingOutcome,
  accept_groups: ({ result }) =>
    notices([`${plural(result.labelled, "page")} labelled.`], "p.notice.good"),
  relabel: ({ result: { pages, category } }) =>
    notices([`Relabelled ${plural(pages, "page")} as ${category}.`], "p.notice.good"),
};
const LEADS_ON = ["add_pages", "accept_groups", "label", "relabel", "train"];

const path = `jobs/${encodeURIComponent(currentParameters().job || "none")}`;

function showHeading(job, corpus) {
  document.title = `${jobTitle(job)} · Classificoogle`;
  fill(byId("title"), isolated(jobTitle(job)));
  const link = corpus && el("a", { href: corpusAddress(corpus.name) }, `Open ${corpus.name}`);
  fill(byId("about"), `Started ${date(job.created)}`, link && [" · ", link]);
}

function actions(job) {
  const goOn = async () => start(await post(`${path}/retry`));
  const plain = { outcome: byId("outcome"), lead: "Not started." };
  const deleteJob = () =>
    askToDelete(
      "this job",
      "Its files go with it. Corpora and models stay as they are.",
      async () => {
        await remove(path);
        location.replace(address("ui/corpora"));
      },
    );
  const label = wasCancelled(job) ? "Go on" : "Try again";
  const again =
    job.state === "done"
      ? actionButton(`Retry ${plural(job.result?.failed_links ?? 0, "failed link")}`, goOn, plain)
      : actionButton(label, goOn, { ...plain, selector: "button.primary" });
  return [job.can_retry && again, button("Delete…", deleteJob)];
}

function failure(job) {
  if (!wasCancelled(job)) {
    const isEarlier = job.workflow === "classify" && job.result;
    const kept = isEarlier ? ", but the answers from before are still here" : "";
    return problemNotice(job.error, `It failed${kept}.`);
  }
  const lead = job.result ? "It was cancelled. This is what it had by then." : "It was cancelled.";
  return notices([`${lead}${job.can_retry ? " You can go on where it stopped." : ""}`]);
}

async function show(job) {
  if (job.state === "running") {
    showHeading(job);
    fill(byId("actions"));
    fill(byId("result"), hint("It goes on if you close this page. Corpora lists all jobs."));
    job = await follow(job, byId("state"));
    announce(`${jobTitle(job)}: ${job.state}`);
  }
  const catalog = await loadCatalog();
  const corpus = catalog.corpusNamed(job.corpus);
  showHeading(job, corpus);
  fill(byId("actions"), actions(job));
  fill(byId("state"), job.error && failure(job));
  const leadsOn = corpus?.pages > 0 && LEADS_ON.includes(job.workflow);
  const hasResult = job.workflow === "train" ? job.state === "done" : job.result;
  fill(
    byId("result"),
    hasResult && (await RESULTS[job.workflow](job, catalog)),
    leadsOn && section(el("h2", {}, "What next?"), nextSteps(catalog, corpus)),
  );
}

async function start(job) {
  try {
    await show(job ?? (await get(path)));
  } catch (problem) {
    fill(byId("result"));
    fill(byId("state"), problemState(problem));
  }
}

start();
