// A page of a corpus, what a model makes of it, and its correction.

import { get, post } from "./api.js";

// A new name with every load, since a duplicated tab would share a remembered one.
export const reviewer = [...crypto.getRandomValues(new Uint32Array(3))].join("-");

const presentName = (name, renamed) => (Object.hasOwn(renamed, name) ? renamed[name] : name);

/** A result under its categories' present names. Each score says what it was `learnt` as. */
function withNewNames(result, renamed) {
  const now = (name) => presentName(name, renamed);
  return {
    ...result,
    category: now(result.category),
    categories: [...new Set(result.categories.map(now))],
    scores: result.scores.map(({ category, score }) => ({
      category: now(category),
      learnt: category,
      score,
    })),
  };
}

/** The stored page and `model`'s result. Without a result, `problem` may say why. */
export async function explainStored(corpus, id, model) {
  const page = await get(`corpora/${encodeURIComponent(corpus)}/page`, { id, model });
  if (!model) return { page };
  const content = page.html === null ? { text: page.text } : { html: page.html };
  // Review picks uncertain pages, which would pass for a change in those that the model is sent.
  const request = { ...content, url: page.url, model, explain: true, counted: false };
  const classify = (options, signal) => post("classify", { ...request, ...options }, { signal });
  try {
    return { page, classify, result: withNewNames(await classify(), page.renamed) };
  } catch (problem) {
    return { page, problem };
  }
}

/** Give a page its category or categories, or with null withdraw that, unless it has changed. */
export const correct = (corpus, { id, revision }, category, chosenAs = "feedback") =>
  post("feedback", { corpus, id, revision, reviewer, category, chosen_as: chosenAs });

/** The lead for a change that failed. Without a reply, nobody can tell whether it was made. */
export const notDone = ({ code }, done) =>
  ["unreachable", "engine_unavailable"].includes(code)
    ? `Perhaps not ${done}. It is safe to try again.`
    : `Not ${done}.`;

/** The categories to suggest for a page: its corpus's, then those that only the model knows. */
export function knownCategories(names, model, { renamed }) {
  const learned = (model?.categories ?? []).map((name) => presentName(name, renamed));
  return [...new Set([...names, ...learned])];
}

/** Names with the same letters are one category to the service. */
export const lettersOf = (name) => name.toLowerCase().replace(/\s/g, "");

/** The known category that `typed` means, to show before the service has said; else a new one. */
export function meantCategory(typed, known) {
  const name = typed.trim();
  if (known.includes(name)) return name;
  return known.find((each) => lettersOf(each) === lettersOf(name)) ?? name;
}
