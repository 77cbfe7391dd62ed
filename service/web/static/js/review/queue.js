// A review queue as one person works through it. The service holds their pages for them alone.

import { post } from "../common/api.js";
import { recall, remember } from "../common/memory.js";
import { correct, explainStored } from "../common/stored.js";

const BATCH = 5;

// A new name with every load, since a duplicated tab would share a remembered one.
const reviewer = [...crypto.getRandomValues(new Uint32Array(3))].join("-");

const release = ({ corpus, reviewer: name }) =>
  post(`corpora/${corpus}/review`, { reviewer: name, size: 0 }, { keepalive: true }).catch(
    () => {},
  );

/** After a reload: be sure that the pages held before it are free to be handed out again. */
export async function releaseEarlierHolds() {
  const earlier = recall("holds");
  remember("holds", null);
  if (earlier) await release(earlier);
}

export class Queue {
  /** Pages that have not been decided or skipped, and how many of them other reviewers have. */
  left = 0;
  withOthers = 0;
  /** Set while the service is choosing better pages than those that it has handed out. */
  preparing = null;
  #waiting = [];
  #skipped = new Set();

  /** `kind` is the queue's name; `model` is the summary of the corpus's model, if any. */
  constructor(corpus, kind, model) {
    Object.assign(this, { corpus, kind, model });
  }

  get skipped() {
    return this.#skipped.size;
  }

  /** The page to decide, with its text and scores; null at the end. */
  async current() {
    if (!this.#waiting.length) await this.#take(BATCH);
    const [first, second] = this.#waiting;
    if (!first) return null;
    const details = this.#details(first);
    if (second) this.#details(second).catch(() => {}); // Ahead of time; tried again at its turn.
    return { suggestion: first, ...(await details) };
  }

  /** Save the current page's category. Resolves to the answer, as `undo` takes it. */
  async decide(category) {
    const [{ details, ...suggestion }] = this.#waiting;
    const saved = await correct(this.corpus, suggestion, category, suggestion.chosen_as);
    this.passOn();
    // A category that has been renamed is stored under its new name.
    return { suggestion, category: saved.correction, revision: saved.revision, kind: this.kind };
  }

  /** Take an answer back. Its page is the current one again, if it came from this queue. */
  async undo({ suggestion, revision, kind }) {
    const request = { corpus: this.corpus, id: suggestion.id, revision, reviewer };
    const now = await post("feedback/undo", request);
    if (kind !== this.kind) return;
    this.#waiting.unshift({ ...suggestion, revision: now.revision });
    this.left += 1;
  }

  skip() {
    this.#skipped.add(this.#waiting[0].id);
    this.passOn();
  }

  passOn() {
    this.#waiting = this.preparing ? [] : this.#waiting.slice(1);
    this.left -= 1;
  }

  /** A new model chooses the next pages. The one that is being looked at stays. */
  useModel(model) {
    this.model = model;
    this.#waiting = this.#waiting.slice(0, 1);
  }

  keepHolds() {
    if (this.#waiting.length) this.#ask(0).catch(() => {}); // Answers are safe without.
  }

  release() {
    const holds = { corpus: this.corpus, reviewer };
    remember("holds", holds);
    return release(holds);
  }

  #ask(size) {
    const [holding, skipped] = [this.#waiting.map(({ id }) => id), [...this.#skipped]];
    const request = { reviewer, queue: this.kind, size, holding, skipped };
    return post(`corpora/${this.corpus}/review`, request);
  }

  async #take(size) {
    const { total, pages, with_others: withOthers, preparing } = await this.#ask(size);
    this.#waiting.push(...pages);
    Object.assign(this, { left: total, withOthers, preparing });
  }

  #details(suggestion) {
    suggestion.details ??= explainStored(this.corpus, suggestion.id, this.model?.name).catch(
      (problem) => {
        suggestion.details = null;
        throw problem;
      },
    );
    return suggestion.details;
  }
}
