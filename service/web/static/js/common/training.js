// Starting a training.

import { post } from "./api.js";
import { ask, field, hint, nameInput, select } from "./controls.js";
import { fillSelect } from "./dom.js";
import { plural } from "./format.js";
import { languageBox } from "./names.js";

const ABOUT_AUTOMATIC = "Chosen to suit the pages, each time it is trained. The model says why.";
const ABOUT_KEPT = "The method that was chosen for this model. If none was, automatic.";
const VARIANTS = [
  ["simple", "simple: all text, once"],
  ["1", "1: all text, important terms weighted"],
  ["2", "2: important terms only"],
  ["3", "3: important terms only, weighted"],
  ["4", "4: text and important terms apart"],
  ["5", "5: the two apart, weighted"],
];

function nameHint(name, replaced, { name: corpus, model: classifier }) {
  if (!replaced && classifier && name === corpus) {
    return `A new model. With this name it classifies ${corpus} in the place of ${classifier}.`;
  }
  if (!replaced) return "A new model, beside any others.";
  if (replaced.corpus !== corpus) {
    return `${replaced.name} was not trained on ${corpus}. This would replace it.`;
  }
  return `Takes over from the present ${replaced.name} when ready, unless it is clearly worse.`;
}

/** Open the dialog on a corpus, and on its own model. If a model is `shown`, on no other. */
export function openTraining(catalog, { corpus: wanted, shown }, onStarted) {
  const { corpora, corpusNamed, defaultCorpus, freeName, learnerOf, models } = catalog;
  const label = (each) => `${each.name} (${plural(each.pages - each.unlabelled, "labelled page")})`;
  const corpus = select(
    corpora.map((each) => [each.name, label(each)]),
    corpusNamed(wanted) ? wanted : defaultCorpus,
  );
  const [method, index, name] = [select([]), select([]), nameInput()];
  const [aboutMethod, aboutName] = [hint(), hint()];
  const variant = field("Index variant", index);
  const language = languageBox();
  let picked = {};

  const takesVariant = () => models.usesIndex(method.value || models.find(name.value)?.method);
  function showHints() {
    const replaced = models.find(name.value);
    aboutMethod.textContent =
      models.details.get(method.value)?.summary ?? (replaced ? ABOUT_KEPT : ABOUT_AUTOMATIC);
    variant.hidden = !takesVariant();
    language.element.hidden = takesVariant() || !models.methods.includes("semantic");
    aboutName.textContent = nameHint(name.value, replaced, corpusNamed(corpus.value));
    aboutName.className =
      replaced && replaced.corpus !== corpus.value ? "notice warn" : "quiet small";
  }
  /** A model keeps its method and its variant, unless the user picks others. */
  function suggestVariant() {
    const isKept = !method.value || models.find(name.value)?.method === method.value;
    const variants = isKept ? [["", "as it is now"], ...VARIANTS] : VARIANTS;
    fillSelect(index, variants, picked.index || (isKept ? "" : "1"));
    showHints();
  }
  function suggestMethod() {
    const unnamed = ["", models.find(name.value) ? "as before" : "automatic"];
    // The paper's methods learn only categories.
    const fits = (each) => !(corpusNamed(corpus.value).scores && models.usesIndex(each));
    const methods = models.methods.filter(fits).map((each) => [each, each]);
    fillSelect(method, [unnamed, ...methods], picked.method ?? "");
    suggestVariant();
  }
  function suggest() {
    const chosen = corpusNamed(corpus.value);
    const own = shown ? (shown.corpus === chosen.name ? shown : null) : learnerOf(chosen);
    name.value = own?.name ?? freeName(chosen.name, chosen.name);
    picked = {};
    suggestMethod();
  }
  corpus.onchange = suggest;
  name.oninput = suggestMethod;
  method.onchange = () => {
    picked.method = method.value;
    suggestVariant();
  };
  index.onchange = () => (picked = { method: method.value, index: index.value });
  suggest();

  const fields = [
    field("Corpus", corpus),
    field("Method", method, aboutMethod),
    variant,
    language.element,
    field("Name", name, aboutName),
  ];
  ask("Train a model", fields, {
    action: "Start training",
    lead: "Not started.",
    async act() {
      const request = { corpus: corpus.value, name: name.value };
      request.activate = "unless_worse";
      if (method.value) request.method = method.value;
      if (takesVariant() && index.value) request.index = index.value;
      if (!language.element.hidden) request.encoder = language.encoder();
      onStarted(await post("models", request));
    },
  });
}

/** Retrain the model that learns from this corpus. If none does, ask how to make one. */
export async function trainOn(catalog, corpus, onStarted) {
  const own = catalog.learnerOf(corpus);
  if (own) onStarted(await post(`models/${own.name}/retrain`));
  else openTraining(catalog, { corpus: corpus.name }, onStarted);
}
