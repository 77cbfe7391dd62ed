// What can be done with a corpus next, from no labels to a labelled sheet.

import { post } from "./api.js";
import { actionButton, ask, button, field, hint, select } from "./controls.js";
import { el, fill } from "./dom.js";
import { plural } from "./format.js";
import { goToJob } from "./links.js";
import { languageBox, namesFields } from "./names.js";
import { linkButton } from "./states.js";
import { trainOn } from "./training.js";

function askToDiscover({ models }, corpus) {
  const groups = el("input", {
    type: "number",
    min: 2,
    max: 200,
    placeholder: "As the pages suggest",
  });
  const language = languageBox();
  const content = [
    hint("Unlabelled pages are grouped by subject. Nothing is labelled until you accept a group."),
    field("Number of groups", groups),
    models.methods.includes("semantic") && language.element,
  ];
  ask("Find groups", content, {
    action: "Start",
    lead: "Not started.",
    async act() {
      const request = { groups: groups.valueAsNumber || null, encoder: language.encoder() };
      goToJob(await post(`corpora/${corpus.name}/discover`, request));
    },
  });
}

function askForNames({ models, freeName, learnerOf }, corpus) {
  let names = null;
  const box = el("div");
  const kinds = [
    ["", "Categories that I type"],
    ["general", "General topics"],
  ];
  function onchange() {
    showFields();
    form.querySelector("[role=alert]")?.remove(); // It was about the other fields.
  }
  const kind = select(kinds, "", { onchange });
  function showFields() {
    names = namesFields(models, Boolean(kind.value), Object.keys(corpus.categories));
    fill(box, names.element);
  }
  showFields();
  const own = learnerOf(corpus);
  const name = own?.name ?? freeName(corpus.name, corpus.name);
  const about = own
    ? `The new version of ${name} learns from these names and from the labelled pages.`
    : `This makes a model called ${name}. It needs no labelled pages, and improves as you review.`;
  const form = ask("Name the categories", [hint(about), field("Start from", kind), box], {
    action: "Make the model",
    lead: "Not started.",
    async act() {
      const request = { corpus: corpus.name, name, activate: "unless_worse", ...names.request() };
      goToJob(await post("models", request));
    },
  });
}

function askForSheet({ models, learnerOf, hasOnlyNames }, corpus) {
  const usual = models.find(corpus.model) ?? learnerOf(corpus);
  const model = select([["", "None: only the labels"], ...models.options()], usual?.name);
  const about = "One row for each page: its label, your correction and the model’s answer.";
  ask("Download as a spreadsheet", [hint(about), field("Model", model)], {
    action: "Make the spreadsheet",
    lead: "Not started.",
    async act() {
      const request = { corpus: corpus.name, model: model.value, learn: hasOnlyNames(model.value) };
      goToJob(
        await (model.value
          ? post("classify/list", request)
          : post(`corpora/${corpus.name}/export`)),
      );
    },
  });
}

const step = (title, text, control) =>
  el("li", {}, el("h3", {}, title), el("p.quiet.small", {}, text), control);

function reviewStep({ name, unlabelled, model_labelled: byModel }, hasStudent) {
  const [queue, text] = hasStudent
    ? ["disputed", "Decide the pages on which your model and the language model differ."]
    : unlabelled || Object.keys(byModel).length
      ? [null, "Label the few pages that teach a model most."]
      : ["suspect", "Check doubtful labels."];
  return step("Review", text, linkButton("ui/review", "Review pages", { corpus: name, queue }));
}

export function nextSteps(catalog, corpus) {
  const { name, pages, unlabelled, categories, scores } = corpus;
  if (!pages) return hint("This corpus has no pages yet.");
  const outcome = el("div");
  const own = catalog.learnerOf(corpus);
  const canTrain = Boolean(own || scores) || Object.keys(categories).length >= (unlabelled ? 1 : 2);
  const [label, labels] = scores ? ["score", "scores"] : ["category", "categories"];
  const isTaught = Object.keys(corpus.model_labelled).length > 0;
  const needsCategories = unlabelled > 0 && !scores;
  const train = actionButton(
    own ? `Retrain ${own.name}` : "Train a model",
    () => trainOn(catalog, corpus, goToJob),
    {
      outcome,
      lead: "Not started.",
      selector: own ? "button" : "button.primary",
    },
  );
  const isBare = unlabelled > 0 && !canTrain;
  const steps = [
    canTrain && step("Learn", `A model learns the ${labels} from the labelled pages.`, train),
    needsCategories &&
      step(
        "Discover",
        `Group the ${plural(unlabelled, "unlabelled page")} by subject, and name the groups.`,
        button(
          "Find groups",
          () => askToDiscover(catalog, corpus),
          isBare ? "button.primary" : "button",
        ),
      ),
    needsCategories &&
      step(
        "Name",
        "Type your categories, or take general topics. No page needs a label.",
        button("Name the categories", () => askForNames(catalog, corpus)),
      ),
    (unlabelled > 0 || isTaught) &&
      step(
        "Ask",
        isTaught
          ? "Ask about more pages, change the question, or drop the model labels."
          : "Have a sample labelled by your categories or rubric, for a fast model to learn from.",
        linkButton("ui/label", "Let a language model label pages", { corpus: name }),
      ),
    (unlabelled > 0 || own || isTaught) && !scores && reviewStep(corpus, isTaught && own),
    own &&
      step(
        "Use",
        `Label other pages with ${own.name}.`,
        linkButton("ui/classify", "Classify a list", { model: own.name }),
      ),
    step(
      "Download",
      `Every page with its ${label}, as xlsx or CSV.`,
      button("Download…", () => askForSheet(catalog, corpus)),
    ),
  ];
  return [el("ul.steps", { "aria-label": "Next steps" }, steps), outcome];
}
