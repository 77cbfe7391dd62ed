// Telling what has been pasted or dropped: an address, HTML, plain text, or a list.

const LABEL = String.raw`[\p{sc=Latin}\d][\p{sc=Latin}\d-]*`;
const HOST = [
  String.raw`(?:${LABEL}\.)+(?:[a-z]{2,24}|xn--[a-z\d-]+)`,
  String.raw`(?:[\p{sc=Cyrillic}\d-]+\.)+(?:рф|укр|бг|срб|бел)`,
  String.raw`\d{1,3}(?:\.\d{1,3}){3}`,
  "localhost(?=:)",
].join("|");
const ADDRESS = new RegExp(
  String.raw`^(?:[a-z][a-z\d+.-]*://\S+|(?:${HOST})(?::\d+)?(?:[/?#]\S*)?)$`,
  "iu",
);
// "speed<max" opens no tag: markup starts with one, or closes one.
const MARKUP = /^\s*<(?:!doctype|!--|\?xml|[a-z][a-z\d]*(?:\s[^<>]*)?\/?>)|<\/[a-z][a-z\d-]*\s*>/i;
const LIST_FILE =
  /\.(xls[xm]?|ods|csv|tsv|tab|jsonl|ndjson|json|parquet|parq|pq|warc|wet|zip|gz|bz2|xz|zstd?)$/i;
const PROSE_FILE = /\.(md|markdown|rst|text)$/i;
const BULLET = /^\s*(?:[-*•–]|\d+[.)])\s+/;
const MOST_WORDS_BESIDE = 8;
const JUDGED_LINES = 200;
const JUDGED_BYTES = 65_536;

const isAddress = (text) => text.length < 8192 && ADDRESS.test(text.trim());
const linesOf = (text, most) => text.split("\n", most).filter((line) => line.trim());
const cellsOf = (line) => line.replaceAll('"', "").split(/[\t,;]/);

/** The links in a line that is no table's row, and the words beside them. */
function parted(line) {
  const words = line
    .replace(BULLET, "")
    .split(/\s+|[,;](?=\s|$|https?:\/\/)/)
    .flatMap((word) => (word.includes("://") ? word : word.split(/[,;]/)))
    .filter(Boolean);
  if (words.every(isAddress)) return { links: words, rest: [] };
  // Among other words, "Node.js" is no link, and a long line is prose.
  const isLink = (word) => /^(https?:\/\/|www\.)/i.test(word) && isAddress(word);
  const rest = words.filter((word) => !isLink(word));
  return { links: rest.length > MOST_WORDS_BESIDE ? [] : words.filter(isLink), rest };
}

/** It has a link in a cell of its own, and other cells. */
function isRow(line) {
  const cells = cellsOf(line).filter((cell) => cell.trim());
  return cells.some(isAddress) && (line.includes("\t") || !cells.every(isAddress));
}

/** "url", "html", "list" or "text". */
export function kindOf(text) {
  if (MARKUP.test(text)) return "html";
  const lines = linesOf(text, JUDGED_LINES);
  if (lines.length === 1) {
    const { links, rest } = parted(lines[0]);
    if (links.length > 1 && !rest.length) return "list";
    return isAddress(text) ? "url" : "text";
  }
  const linking = lines.filter((line) => isRow(line) || parted(line).links.length);
  return 2 * linking.length > lines.length ? "list" : "text";
}

/** "list", or "page" for the service to tell HTML, MHTML and PDF apart, or "text". */
export async function kindOfFile(file) {
  if (LIST_FILE.test(file.name)) return "list";
  if (PROSE_FILE.test(file.name)) return "text";
  if (!/\.txt$/i.test(file.name)) return "page";
  const kind = kindOf(await file.slice(0, JUDGED_BYTES).text());
  return { url: "list", html: "page" }[kind] ?? kind;
}

/** A table as it is. Otherwise each link gets a row, with the words that stood beside it. */
export function listFile(text) {
  const lines = linesOf(text);
  if (2 * lines.filter(isRow).length >= lines.length) {
    return new File([text], text.includes("\t") ? "pasted.tsv" : "pasted.txt");
  }
  const rows = lines.flatMap((line) => {
    const { links, rest } = parted(line);
    return links.length ? links.map((link) => [link, rest.join(" ")]) : [[line.trim(), ""]];
  });
  if (!rows.some(([, note]) => note)) {
    return new File([rows.map(([link]) => link).join("\n")], "pasted.txt");
  }
  const quoted = (cell) => `"${cell.replaceAll('"', '""')}"`;
  const table = [["url", "note"], ...rows].map((row) => row.map(quoted).join(","));
  return new File([table.join("\n")], "pasted.csv");
}
