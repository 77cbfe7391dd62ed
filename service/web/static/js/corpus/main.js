// The page of one corpus.

import { remove } from "../common/api.js";
import { loadCatalog } from "../common/catalog.js";
import { actionButton, askToDelete, button, hint } from "../common/controls.js";
import { announce, byId, el, fill } from "../common/dom.js";
import { count, decimal, plural, scoreRange, sum } from "../common/format.js";
import { listJobs } from "../common/job-list.js";
import { address, currentParameters } from "../common/links.js";
import { nextSteps } from "../common/next-steps.js";
import { linkButton, problemState } from "../common/states.js";
import { figure } from "../common/widgets.js";
import { showAside } from "./aside.js";
import { categorySection } from "./categories.js";

const { corpus: name = "" } = currentParameters();

function askToDeleteCorpus({ pages, corrected }) {
  const held = `${plural(pages, "page")} and ${plural(corrected, "answer")} from Review`;
  askToDelete(name, `Its ${held} are deleted for good. Its models stay.`, async () => {
    await remove(`corpora/${name}`);
    location.replace(address("ui/corpora"));
  });
}

function overview(catalog, corpus) {
  const { pages, unlabelled, corrected, categories, scores, model } = corpus;
  const { model_labelled: byModel, none_of_these: none } = corpus;
  const teachers = Object.keys(byModel);
  return [
    el(
      "dl.figures",
      {},
      figure("Pages", count(pages)),
      figure("Unlabelled", count(unlabelled), none > 0 && `“none of these” for ${count(none)}`),
      teachers.length > 0 &&
        figure("Model-labelled", count(sum(Object.values(byModel))), `by ${teachers.join(", ")}`),
      scores
        ? figure("Scores", scoreRange(scores), `mean ${decimal(scores.mean)}`)
        : [
            figure("Categories", count(Object.keys(categories).length)),
            figure("Reviewed", count(corrected)),
          ],
    ),
    model && hint("Classified by ", el("a", { href: address("ui/models", { model }) }, model), "."),
    nextSteps(catalog, corpus),
  ];
}

async function onChanged(message, undo) {
  const outcome = byId("outcome");
  const style = { outcome, lead: "Not undone.", selector: "button.plain.small" };
  const back = undo && actionButton("Undo", () => undo().then(show), style);
  await show();
  fill(outcome, el("p.notice.good", { tabindex: -1 }, message, " ", back));
  setTimeout(() => outcome.firstChild?.focus()); // Once a dialog has closed. Its button is gone.
  announce(message);
}

function showCategories(corpus) {
  const finder = () => byId("categories").querySelector("input");
  const sought = finder()?.value;
  fill(byId("categories"), categorySection(corpus, onChanged));
  if (!sought || !finder()) return;
  finder().value = sought;
  finder().dispatchEvent(new Event("input"));
}

async function show() {
  const catalog = await loadCatalog();
  const corpus = catalog.requireCorpus(name);
  document.title = `${name} · Classificoogle`;
  byId("title").textContent = name;
  fill(
    byId("actions"),
    linkButton("", "Search", { corpus: name }),
    linkButton("ui/corpora", "Add pages", { add: name }),
    button("Delete…", () => askToDeleteCorpus(corpus)),
  );
  fill(byId("overview"), overview(catalog, corpus));
  // What the user is typing there must not go when a job ends.
  if (!byId("categories").querySelector("input:focus")) showCategories(corpus);
  byId("categories").hidden = !Object.keys(corpus.categories).length;
  showAside(byId("aside"), corpus, onChanged);
  byId("corpus").hidden = false;
}

const showProblem = (problem) => fill(byId("state"), problemState(problem));

async function start() {
  await show();
  const keep = ({ corpus }) => corpus === name;
  await listJobs(byId("jobs"), "Jobs", { keep, onEnded: () => show().catch(showProblem) });
}

start().catch(showProblem);
