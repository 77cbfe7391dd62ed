// What the service has: its models and its corpora.

import { get, Problem } from "./api.js";
import { hue } from "./widgets.js";

class Models {
  constructor(listing) {
    const { models, methods, method_details: details } = listing;
    this.versions = models;
    this.serving = models.filter(({ active }) => active);
    this.default = listing.default;
    this.preselected = listing.default ?? this.serving[0]?.name;
    this.defaultIsFixed = listing.default_is_fixed;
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

  /** Like `find`, for a reference from the page's address, which must not be passed over. */
  require(reference) {
    const found = this.find(reference);
    if (!found) throw new Problem("model_not_found", `There is no model ${reference}.`);
    return found;
  }

  /** The versions that one can be compared with. */
  rivalsOf(model) {
    const isAlike = (each) => each.gives_scores === model.gives_scores;
    return this.versions.filter((each) => each !== model && isAlike(each));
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
  const noCorpora = (problem) => ({ corpora: [], default: null, learners: {}, problem });
  const listing = get("corpora").catch(noCorpora);
  const models = await loadModels();
  const { corpora, default: chosen, learners, problem } = await listing;
  const corpusNamed = (name) => corpora.find((corpus) => corpus.name === name);
  /** The model to retrain from a corpus. The one that classifies it may be another corpus's. */
  const learnerOf = ({ name }) =>
    Object.hasOwn(learners, name) ? models.find(learners[name]) : undefined;
  /** Whether a model has no pages to learn from. The service checks that it has only names. */
  function hasOnlyNames(reference) {
    const corpus = models.find(reference)?.corpus;
    return Boolean(corpus) && !corpusNamed(corpus)?.pages;
  }
  function requireCorpus(name) {
    if (problem) throw problem;
    if (!corpusNamed(name)) throw new Problem("corpus_not_found", `There is no corpus ${name}.`);
    return corpusNamed(name);
  }
  /** `wanted`, or else with a number after it, so that it names no model and no other corpus. */
  function freeName(wanted, itsCorpus) {
    const isTaken = (name) =>
      models.versions.some((model) => model.name === name) ||
      (name !== itsCorpus && corpusNamed(name));
    let name = wanted;
    for (let number = 2; isTaken(name); number += 1) name = `${wanted}-${number}`;
    return name;
  }
  // A model that was made from category names has an empty corpus.
  const usual = [corpusNamed(chosen), ...corpora].filter(Boolean);
  const defaultCorpus = (usual.find(({ pages }) => pages) ?? usual[0])?.name;
  return {
    models,
    corpora,
    corpusNamed,
    requireCorpus,
    learnerOf,
    hasOnlyNames,
    freeName,
    defaultCorpus,
    problem,
  };
}
