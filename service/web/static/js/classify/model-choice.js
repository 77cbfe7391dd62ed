// The choice of a model: one that there is, or one to make from topics or names.

import { get, post, Problem } from "../common/api.js";
import { loadCatalog } from "../common/catalog.js";
import { field, nameInput } from "../common/controls.js";
import { byId, el, fill, fillSelect } from "../common/dom.js";
import { clearEnded, watchTraining } from "../common/jobs.js";
import { GENERAL, namesFields } from "../common/names.js";

// No model can have these names.
const [TOPICS, OWN_NAMES] = [":topics", ":names"];
const chooser = byId("model");

/** The serving model that was made from the topics as `name`, or as that with a number. */
async function topicsModel({ models }, name) {
  const topics = Object.keys((await get("topics")).topics);
  const named = new RegExp(String.raw`^${name}(-\d+)?$`);
  const hasTopics = ({ categories }) => topics.every((topic) => categories.includes(topic));
  return models.serving.find((model) => named.test(model.name) && hasTopics(model));
}

export class ModelChoice {
  #names = null;
  #name = null;
  #making = new Map(); // By request.
  #lastRequest = null;

  /** `wanted` may be NAME@VERSION. */
  constructor(catalog, wanted) {
    this.#offer(catalog, wanted);
    this.#showFields();
    chooser.addEventListener("change", () => this.#showFields());
  }

  get exists() {
    return !this.#names;
  }

  /** The fields of a request that name the model, or say how to make it. */
  async request() {
    if (this.exists) return { model: chooser.value };
    if (!byId("classify").reportValidity()) {
      throw new Problem("bad_request", "The categories or their model’s name are missing.");
    }
    const fields = this.#names.request();
    if (chooser.value === TOPICS) {
      const model = [GENERAL, fields.encoder].filter(Boolean).join("-");
      const made = await topicsModel(this.catalog, model);
      return made ? { model: made.name } : { model: this.catalog.freeName(model), ...fields };
    }
    const model = this.#name.value;
    if (this.catalog.freeName(model) !== model) {
      throw new Problem("bad_request", `A model or a corpus is called ${model} already.`);
    }
    return { model, ...fields };
  }

  /** Whether a list is to be learned from before it is classified. */
  get learnsFromList() {
    return !this.exists || this.catalog.hasOnlyNames(chooser.value);
  }

  /** The model's reference, once it is there. Null if it could not be made. */
  async ready() {
    const names = this.#names;
    const request = await this.request();
    const key = (this.#lastRequest = JSON.stringify(request));
    if (!request.categories) return request.model;
    if (!this.#making.has(key)) {
      const isWanted = () => this.#names === names && this.#lastRequest === key;
      const making = this.#make(request, isWanted).finally(() => this.#making.delete(key));
      this.#making.set(key, making);
    }
    return this.#making.get(key);
  }

  /** The new model is chosen, unless the user has turned to another by then. */
  async #make({ model, ...fields }, isWanted) {
    // The name may have been taken since this page was loaded.
    const started = await post("models", { name: model, activate: "unless_worse", ...fields });
    clearEnded(byId("jobs"));
    if (!(await watchTraining(started, byId("jobs")))) return null;
    const catalog = await loadCatalog();
    this.#offer(catalog, isWanted() ? model : chooser.value);
    if (isWanted()) this.#showFields();
    return model;
  }

  #offer(catalog, wanted) {
    const { models, problem } = (this.catalog = catalog);
    const options = models.options();
    if (!problem) {
      options.push([TOPICS, "General topics"], [OWN_NAMES, "Categories that I type…"]);
    }
    if (wanted && !options.some(([name]) => name === wanted)) {
      options.unshift([wanted, `${wanted} (${models.require(wanted).method})`]);
    }
    if (!options.length) throw problem;
    fillSelect(chooser, options, wanted ?? models.preselected);
  }

  #showFields() {
    const isGeneral = chooser.value === TOPICS;
    const isNew = isGeneral || chooser.value === OWN_NAMES;
    this.#names = isNew && namesFields(this.catalog.models, isGeneral);
    this.#name = nameInput(this.catalog.freeName("my-categories"));
    const naming = !isGeneral && field("Keep them as the model", this.#name);
    fill(byId("names"), isNew && el("div.stack.narrow", {}, this.#names.element, naming));
  }
}
