// A review queue as one person works through it.

import { get } from "./api.js";
import { correct, explainStored } from "./stored.js";

const BATCH = 20;

export class Queue {
  /** Pages that have not been decided or skipped. */
  left = 0;
  #waiting = [];
  #skipped = new Set();

  /** `kind` is "uncertain" or "suspect"; `model` is the summary of the corpus's model. */
  constructor(corpus, kind, model) {
    Object.assign(this, { corpus, kind, model });
  }

  get skipped() {
    return this.#skipped.size;
  }

  /** The page to decide, with its text and scores; null at the end. */
  async current() {
    // Decided pages have left the service's queue; skipped ones still stand near its head.
    for (let offset = 0; !this.#waiting.length; offset += BATCH) {
      const parameters = { queue: this.kind, offset, size: BATCH };
      const { total, pages } = await get(`corpora/${this.corpus}/review`, parameters);
      this.#waiting = pages.filter(({ id }) => !this.#skipped.has(id));
      this.left = total - this.skipped;
      if (offset + BATCH >= total) break;
    }
    const [first, second] = this.#waiting;
    if (!first) return null;
    const details = this.#details(first);
    if (second) this.#details(second).catch(() => {}); // Ahead of time; tried again at its turn.
    return { suggestion: first, ...(await details) };
  }

  /** Save the current page's category. Resolves to what `undo` takes. */
  async decide(category) {
    const [suggestion] = this.#waiting;
    await correct(this.corpus, suggestion.id, category, suggestion.chosen_as);
    this.#waiting.shift();
    this.left -= 1;
    return { suggestion, category, queue: this };
  }

  async undo({ suggestion }) {
    await correct(this.corpus, suggestion.id, null);
    this.#waiting.unshift(suggestion);
    this.left += 1;
  }

  skip() {
    this.#skipped.add(this.#waiting.shift().id);
    this.left -= 1;
  }

  #details(suggestion) {
    suggestion.details ??= explainStored(this.corpus, suggestion.id, this.model.name).catch(
      (problem) => {
        suggestion.details = null;
        throw problem;
      },
    );
    return suggestion.details;
  }
}
