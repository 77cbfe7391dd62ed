// What the service has: its models and its corpora.

import { get } from "./api.js";
import { hue } from "./widgets.js";

class Models {
  constructor({ models, default: chosen, methods, method_details: details }) {
    this.versions = models;
    this.serving = models.filter(({ active }) => active);
    this.default = chosen ?? this.serving[0]?.name;
    this.methods = methods;
    this.details = new Map(details.map((method) => [method.name, method]));
    // Before anything is shown, so that a category has the same colour on every page.
    this.serving.flatMap(({ categories }) => categories).forEach(hue);
  }

  /** The version that `NAME@VERSION` names, or that serves as `NAME`. */
  find(reference) {
    const [name, version] = (reference ?? "").split("@");
    const matches = (model) => (version ? model.version === version : model.active);
    return this.versions.find((model) => model.name === name && matches(model));
  }

  /** What a model's scores are. One that has been deleted since it gave them cannot say. */
  scale(model) {
    const found = model && this.find(`${model.name}@${model.version}`);
    if (!found) return "score";
    return this.details.get(found.method)?.gives_probabilities ? "probability" : "similarity";
  }

  /** Whether a method learns from one of the paper's index variants. */
  usesIndex(method) {
    return this.details.get(method)?.options.includes("index") ?? false;
  }

  /** For a select. */
  options() {
    return this.serving.map(({ name, method }) => [name, `${name} (${method})`]);
  }
}

export const loadModels = async () => new Models(await get("models"));

/** Both lists. Without an engine there are no corpora, and `problem` says why. */
export async function loadCatalog() {
  const noCorpora = (problem) => ({ corpora: [], default: null, problem });
  const listing = get("corpora").catch(noCorpora);
  const models = await loadModels();
  const { corpora, default: chosen, problem } = await listing;
  const corpusNamed = (name) => corpora.find((corpus) => corpus.name === name);
  return { models, corpora, corpusNamed, defaultCorpus: chosen ?? corpora[0]?.name, problem };
}
