// Marking words in a text.

import { el } from "./dom.js";

// Scripts written without spaces, where a term may start anywhere.
const UNSPACED =
  /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}\p{sc=Lao}\p{sc=Khmer}\p{sc=Myanmar}]/u;
const ENDINGS = "(?:s|es|ed|ing)?";
// What Arabic and Hebrew join to the front of a word, which a search passes over.
const ARABIC_ARTICLE = /^(?:[وبكف]?ال|لل)(?=\p{L}{2})/u;
const PREFIXES = "(?:[وبكف]?ال|لل|و|ו?(?:כ?ש)?[בכלמ]?ה?)";
const MAX_MARKS = 2000;

export const words = (text) => text.match(/[\p{L}\p{N}\p{M}]+/gu) ?? [];

/** Letters without their accents, each in its old place. */
const unaccented = (text) =>
  text.replace(/[\u00c0-\u04ff\u1e00-\u1fff]/g, (letter) => letter.normalize("NFD")[0]);

/** A word's letters, with any marks after each. */
const anyMarks = (word) => unaccented(word).replace(/\p{M}/gu, "").replace(/./gu, "$&\\p{M}*");

function pattern({ term, anyPrefix }) {
  if (UNSPACED.test(term)) return words(term).join("\\P{L}*");
  // Models and the engine stem their words, so plain English endings count as the same word.
  const stem = (word) => anyMarks(word.replace(/(?<=\p{L}{3})s$/u, "")) + ENDINGS;
  const stems = words(term).map((word) =>
    anyPrefix ? PREFIXES + stem(word.replace(ARABIC_ARTICLE, "")) : stem(word),
  );
  return `(?<![\\p{L}\\p{M}])${stems.join("[^\\p{L}\\p{N}]+")}(?![\\p{L}\\p{M}])`;
}

/**
 * Split `text` into strings and <mark> elements.
 * Each of `terms` is `{term, share, title}`, where `share`, from 0 to 1, sets the mark's depth.
 * A negative one marks a word that lowers a score. With `anyPrefix`, it is a query's word.
 */
export function highlight(text, terms) {
  const longestFirst = terms
    .filter(({ term }) => /[\p{L}\p{N}]/u.test(term))
    .sort((a, b) => b.term.length - a.term.length);
  if (!text || !longestFirst.length) return [text];
  const anyTerm = new RegExp(longestFirst.map((each) => `(${pattern(each)})`).join("|"), "giu");
  const parts = [];
  let end = 0;
  for (const match of unaccented(text).matchAll(anyTerm)) {
    if (parts.length >= 2 * MAX_MARKS) break;
    const { share, title } = longestFirst[match.slice(1).findIndex(Boolean)];
    const found = text.slice(match.index, match.index + match[0].length);
    const mark = el(share < 0 ? "mark.lowers" : "mark", { "--share": share, title }, found);
    parts.push(text.slice(end, match.index), mark);
    end = match.index + match[0].length;
  }
  return [...parts, text.slice(end)];
}
