// The page that lets a language model label a corpus: the question, what would be sent, and consent.

import { get, post, remove } from "../common/api.js";
import { loadCatalog } from "../common/catalog.js";
import { actionButton, actionForm, ask, button, hint } from "../common/controls.js";
import { byId, el, fill } from "../common/dom.js";
import { count, plural, sum } from "../common/format.js";
import { corpusAddress, currentParameters, goToJob } from "../common/links.js";
import { emptyState, linkButton, notices, problemState } from "../common/states.js";
import { figure, isolated, scrolling } from "../common/widgets.js";
import { questionFields } from "./question.js";

const { corpus: name = "" } = currentParameters();
const path = `corpora/${name}/label`;

const noTeacher = () =>
  emptyState(
    "No language model is set up",
    "Give the service these settings, and start it again. Any OpenAI-compatible server will do, " +
      "such as Ollama, llama.cpp or vLLM. Only some need a key.",
    el(
      "pre.prompt",
      {},
      "CLASSIFICOOGLE_LLM_URL=http://localhost:11434/v1\n" +
        "CLASSIFICOOGLE_LLM_MODEL=…\nCLASSIFICOOGLE_LLM_API_KEY=…",
    ),
  );

const noPages = () =>
  emptyState(
    "This corpus has no pages yet",
    "A language model labels the pages that you add.",
    linkButton("ui/corpora", "Add pages", { add: name }, "a.button.primary"),
  );

function showPlan({ prompt, pages, input_tokens: tokens, replaces }, request, { model, host }) {
  const outcome = el("div");
  const start = actionButton(
    pages ? `Send ${plural(pages, "page")}` : "Use the earlier answers",
    async () => goToJob(await post(path, request)),
    { outcome, lead: "Not started.", selector: "button.primary" },
  );
  const to = [el("strong", {}, isolated(model)), " at ", el("strong", {}, host)];
  const dropped = `This drops ${plural(replaces, "answer")} of another model or to another question.`;
  fill(
    byId("plan"),
    el("h2", {}, "What would be sent"),
    el(
      "dl.figures",
      {},
      figure("Pages", count(pages), "at most"),
      figure("Input tokens", count(tokens), "an estimate"),
    ),
    pages
      ? el("p", {}, "Each page’s address, title and text go to ", to, ", which may charge for it.")
      : el("p", {}, to, " has answered for this many pages already, or for all. Nothing is sent."),
    replaces > 0 && notices([dropped], "p.notice.warn"),
    hint("The prompt for one of the pages:"),
    scrolling("pre.prompt", "Prompt", prompt),
    outcome,
    el("p", {}, start),
  );
  byId("plan").hidden = false;
  byId("plan").focus();
}

function showQuestion(fields, teacher) {
  const form = actionForm([el("h2", {}, "What to ask"), fields.element], {
    submit: el("button.primary", {}, "See what would be sent"),
    lead: "Nothing was sent.",
    async act() {
      const request = fields.request();
      const plan = await post(`${path}/preview`, request);
      // Consent is only for the question that stands in the form.
      const isCurrent = JSON.stringify(request) === JSON.stringify(fields.request());
      if (isCurrent) showPlan(plan, request, teacher);
    },
  });
  form.addEventListener("input", () => (byId("plan").hidden = true));
  fill(byId("question"), form);
  byId("question").hidden = false;
}

function askToForget(total) {
  const consequence = "People’s labels stay. A model that has learned them needs retraining.";
  ask(`Drop ${plural(total, "answer")}?`, el("p", {}, consequence), {
    action: "Drop",
    lead: "Not dropped.",
    danger: true,
    async act() {
      await remove(path);
      location.assign(corpusAddress(name));
    },
  });
}

function showHeld({ model_labelled: byModel, none_of_these: none }) {
  const total = sum(Object.values(byModel)) + none;
  const lines = [
    ...Object.entries(byModel).map(([model, pages]) => `${plural(pages, "page")} by ${model}`),
    none > 0 && `“none of these” for ${count(none)}`,
  ];
  byId("held").hidden = !total;
  fill(
    byId("held"),
    el("h2", {}, "Model-labelled so far"),
    el("p", {}, `${lines.filter(Boolean).join(", ")}.`),
    el(
      "p",
      {},
      button("Drop them…", () => askToForget(total)),
    ),
  );
}

/** The last question, or else the corpus's categories, described as its model knows them. */
async function knownQuestion(catalog, corpus) {
  const { assignment } = await get(path);
  if (assignment) return assignment;
  if (corpus.scores) return { rubric: "" };
  const own = catalog.learnerOf(corpus);
  const described = (own && (await get(`models/${own.name}`)).descriptions) ?? {};
  const names = Object.keys(corpus.categories).map((category) => [category, ""]);
  const categories = { ...Object.fromEntries(names), ...described };
  return { categories, multi_label: corpus.multi_label };
}

async function start() {
  const [catalog, teacher] = await Promise.all([loadCatalog(), get("teacher")]);
  const corpus = catalog.requireCorpus(name);
  fill(
    byId("about"),
    "It labels the pages of ",
    el("a", { href: corpusAddress(name) }, name),
    " that teach most, and a fast model then learns from those. It never replaces a person’s label.",
  );
  showHeld(corpus);
  if (!teacher.model) return fill(byId("state"), noTeacher());
  if (!corpus.pages) return fill(byId("state"), noPages());
  showQuestion(questionFields(await knownQuestion(catalog, corpus)), teacher);
}

start().catch((problem) => fill(byId("state"), problemState(problem)));
