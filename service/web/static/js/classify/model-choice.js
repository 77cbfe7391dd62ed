// The choice of a model: one that there is, or one to make from topics or names.

import { post, Problem } from "../common/api.js";
import { loadCatalog } from "../common/catalog.js";
import { field, nameInput } from "../common/controls.js";
import { byId, el, fill, fillSelect } from "../common/dom.js";
import { watchTraining } from "../common/jobs.js";
import { GENERAL, namesFields } from "../common/names.js";

// No model can have these names.
const [TOPICS, OWN_NAMES] = [":topics", ":names"];
const chooser = byId("model");

export class ModelChoice {
  #names = null;
  #name = null;
  #making = null;

  /** `wanted` may be NAME@VERSION. */
  constructor(catalog, wanted) {
    this.#offer(catalog, wanted);
    chooser.addEventListener("change", () => this.#showFields());
  }

  get exists() {
    return !this.#names;
  }

  /** The fields of a request that name the model, or say how to make it. */
  request() {
    if (this.exists) return { model: chooser.value };
    if (!byId("classify").reportValidity()) {
      throw new Problem("bad_request", "The categories or their model’s name are missing.");
    }
    const fields = this.#names.request();
    if (chooser.value === TOPICS) {
      const model = [GENERAL, fields.encoder].filter(Boolean).join("-");
      if (this.catalog.models.find(model)) return { model };
      return { model: this.catalog.freeName(model), ...fields };
    }
    const model = this.#name.value;
    if (this.catalog.freeName(model) !== model) {
      throw new Problem("bad_request", `A model or a corpus is called ${model} already.`);
    }
    return { model, ...fields };
  }

  /** The model's reference, once it is there. Null if it could not be made. */
  async ready() {
    if (this.exists) return chooser.value;
    return (this.#making ??= this.#make().finally(() => (this.#making = null)));
  }

  async #make() {
    const { model, ...fields } = this.request();
    if (!fields.categories) return model;
    const started = await post("models", { corpus: model, ...fields });
    fill(byId("jobs"));
    if (!(await watchTraining(started, byId("jobs")))) return null;
    this.#offer(await loadCatalog(), model);
    return model;
  }

  #offer(catalog, wanted) {
    const { models, problem } = (this.catalog = catalog);
    const options = models.options();
    if (wanted && !options.some(([name]) => name === wanted)) {
      options.unshift([wanted, `${wanted} (${models.require(wanted).method})`]);
    }
    if (!problem) {
      options.push([TOPICS, "General topics"], [OWN_NAMES, "Categories that I type…"]);
    }
    if (!options.length) throw problem;
    fillSelect(chooser, options, wanted ?? models.default);
    this.#showFields();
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
