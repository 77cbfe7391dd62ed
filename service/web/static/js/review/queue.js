// A review queue as one person works through it. The service holds their pages for them alone.

import { post } from "../common/api.js";
import { recall, remember } from "../common/memory.js";
import { correct, explainStored, reviewer } from "../common/stored.js";

const BATCH = 5;
const UNDOABLE = 100;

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
  /** The summary of the model that suggests categories, if any. */
  model = null;
  #waiting = [];
  #inSight = null;
  #skipped = new Set();
  #answers; // This tab's in this corpus, for Undo.

  /** `kind` is the queue's name. */
  constructor(corpus, kind) {
    Object.assign(this, { corpus, kind });
    this.#answers = recall(`answers-${corpus}`, []);
  }

  /** The answer that `undo` would take back. */
  get last() {
    return this.#answers.at(-1);
  }

  get skipped() {
    return this.#skipped.size;
  }

  /** The page to decide, with its text and scores; null at the end. */
  async current() {
    if (!this.#waiting.length) await this.#take(BATCH);
    const [first, second] = this.#waiting;
    if (!first) return null;
    this.#inSight = first;
    const details = this.#details(first);
    if (second) this.#details(second).catch(() => {}); // Ahead of time; tried again at its turn.
    return { suggestion: first, ...(await details) };
  }

  /** Save the current page's category. If its label has changed meanwhile, it is left behind. */
  async decide(category) {
    const [{ details, ...suggestion }] = this.#waiting;
    const saving = correct(this.corpus, suggestion, category, suggestion.chosen_as);
    const { correction, revision } = await saving.catch((problem) => {
      if (problem.code === "label_changed") this.#passOn();
      throw problem;
    });
    this.#passOn();
    // A category that has been renamed is stored under its new name.
    this.#keep([...this.#answers, { suggestion, category: correction, revision, kind: this.kind }]);
  }

  /** Take the last answer back. Its page is the current one again, if it came from this queue. */
  async undo() {
    const { suggestion, revision, kind } = this.last;
    const request = { corpus: this.corpus, id: suggestion.id, revision, reviewer };
    const forget = () => this.#keep(this.#answers.slice(0, -1));
    const now = await post("feedback/undo", request).catch((problem) => {
      if (["label_changed", "page_not_found"].includes(problem.code)) forget();
      throw problem;
    });
    forget();
    if (kind !== this.kind) return;
    this.#inSight = { ...suggestion, revision: now.revision };
    this.#waiting = [this.#inSight, ...this.#waiting.filter(({ id }) => id !== suggestion.id)];
    this.left += 1;
  }

  skip() {
    this.#skipped.add(this.#waiting[0].id);
    this.#passOn();
  }

  /** Have the next pages chosen anew. The one that is being looked at stays. */
  dropUnseen() {
    this.#waiting = this.#waiting.filter((each) => each === this.#inSight);
  }

  useModel(model) {
    if (model?.version !== this.model?.version) this.dropUnseen();
    this.model = model;
  }

  keepHolds() {
    if (this.#waiting.length) this.#ask(0).catch(() => {}); // Answers are safe without.
  }

  release() {
    const holds = { corpus: this.corpus, reviewer };
    remember("holds", holds);
    return release(holds);
  }

  #passOn() {
    this.#waiting = this.preparing ? [] : this.#waiting.slice(1);
    this.left -= 1;
  }

  #keep(answers) {
    this.#answers = answers.slice(-UNDOABLE);
    remember(`answers-${this.corpus}`, this.#answers);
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
