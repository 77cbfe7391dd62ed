// The bullets and numbers that come along when names are copied from a list.

const BULLET = /^\s*(?:[-*+–—]\s+|[•◦▪■‣⁃·●○\uf0a7\uf0b7]\s*)/;
const NUMBER = /^\s*(\(?\d{1,3}[.)]|\(?[a-z]\))(?:\s+|(?=\p{L}))/u;

const namesIn = (entries) => new Set(entries.map((entry) => entry.split(":")[0])).size;

/**
 * A number is a mark only in a list that counts, and whose names differ without it. That keeps
 * “1. FC Köln” among other names, and “2. Liga” beside “1. Liga”.
 */
export function withoutListMarks(entries) {
  const plain = entries.map((entry) => entry.replace(BULLET, ""));
  const numbers = new Set(plain.map((entry) => entry.match(NUMBER)?.[1]).filter(Boolean));
  const bare = plain.map((entry) => entry.replace(NUMBER, ""));
  return numbers.size > 1 && namesIn(bare) === namesIn(plain) ? bare : plain;
}

/** A field for one name loses a bullet at once, and a number that is pasted with the name. */
export function dropListMarks(input) {
  input.addEventListener("input", ({ inputType }) => {
    if ([...(input.list?.options ?? [])].some(({ value }) => value === input.value)) return;
    const plain = input.value.replace(BULLET, "");
    const name = inputType === "insertFromPaste" ? plain.replace(NUMBER, "") : plain;
    if (name !== input.value) input.value = name;
  });
}
