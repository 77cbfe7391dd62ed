// The dialog that starts a training.

import { post } from "./api.js";
import { byId, fill, fillSelect } from "./dom.js";
import { plural } from "./format.js";
import { problemNotice } from "./states.js";

const USUAL_METHOD = "linear";

const dialog = byId("training");
const [corpus, method, index, name] = ["corpus", "method", "index", "name"].map(byId);

function showHints(models) {
  byId("method-hint").textContent = models.details.get(method.value).summary;
  index.parentElement.hidden = !models.usesIndex(method.value);
  byId("name-hint").textContent = models.find(name.value)
    ? `Takes over from the present ${name.value} when it is ready, unless it is clearly worse.`
    : "A new model, beside any others.";
}

/** Open the dialog on the corpus called `wanted`. `onStarted` gets the job. */
export function openTraining(catalog, wanted, onStarted) {
  const { corpora, corpusNamed, defaultCorpus, models } = catalog;
  const label = (each) => `${each.name} (${plural(each.pages - each.unlabelled, "labelled page")})`;
  function suggest() {
    name.value = corpusNamed(corpus.value).model ?? corpus.value;
    fillSelect(
      method,
      models.methods.map((each) => [each, each]),
      models.find(name.value)?.method ?? USUAL_METHOD,
    );
    showHints(models);
  }
  fillSelect(
    corpus,
    corpora.map((each) => [each.name, label(each)]),
    corpusNamed(wanted) ? wanted : defaultCorpus,
  );
  suggest();
  fill(byId("training-problem"));

  corpus.onchange = suggest;
  method.onchange = name.oninput = () => showHints(models);
  byId("training-form").onsubmit = async (event) => {
    event.preventDefault();
    const request = { corpus: corpus.value, method: method.value, name: name.value };
    request.activate = "unless_worse";
    if (models.usesIndex(method.value)) request.index = index.value;
    byId("start-training").disabled = true;
    try {
      onStarted(await post("models", request));
      dialog.close();
    } catch (problem) {
      fill(byId("training-problem"), problemNotice(problem, "Not started."));
    }
    byId("start-training").disabled = false;
  };
  dialog.showModal();
}

byId("cancel-training").addEventListener("click", () => dialog.close());
