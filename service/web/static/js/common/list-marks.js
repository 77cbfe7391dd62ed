// The bullets and numbers that come along when names are copied from a list.

const BULLET = /^\s*(?:[-*+–—]\s+|[•◦▪■‣⁃·●○\uf0a7\uf0b7]\s*)/;
const NUMBER = /^\s*(\(?\d{1,3}[.)]|\(?[a-zA-Z]\))(?:\s+|(?=\p{L}))/u;
const LETTER = /^\s*([a-zA-Z])\.\s+/;
const ALPHABET = "abcdefghijklmnopqrstuvwxyz";

const namesIn = (entries) => new Set(entries.map((entry) => entry.split(":")[0])).size;

/**
 * Numbers, or letters from A on, are marks if each name has one, and they differ without. That
 * keeps “1. FC Köln” among other names, “2. Liga” beside “1. Liga”, and “E. coli”.
 */
export function withoutListMarks(entries) {
  const plain = entries.map((entry) => entry.replace(BULLET, ""));
  const found = (mark) => plain.filter((each) => each.trim()).map((each) => each.match(mark)?.[1]);
  const letters = found(LETTER).join("").toLowerCase();
  const mark = letters && ALPHABET.startsWith(letters) ? LETTER : NUMBER;
  const marks = new Set(found(mark));
  const bare = plain.map((entry) => entry.replace(mark, ""));
  return marks.size > 1 && !marks.has(undefined) && namesIn(bare) === namesIn(plain) ? bare : plain;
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
