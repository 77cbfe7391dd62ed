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
const LIST_FILE = /\.(xls[xm]?|ods|csv|tsv|jsonl|ndjson|json|warc|zip|gz|bz2|xz|zst)$/i;
const JUDGED_LINES = 200;
const JUDGED_BYTES = 65_536;

const isAddress = (text) => text.length < 8192 && ADDRESS.test(text.trim());
const wordsOf = (text) => text.trim().split(/[,;]?\s+/);
const isLineOfAddresses = (text) => !text.trim().includes("\n") && wordsOf(text).every(isAddress);

/** Most of its lines, but for a heading, are links or have one in a cell. */
function isList(text) {
  const lines = text.split("\n", JUDGED_LINES).filter((line) => line.trim());
  const links = lines.filter((line) =>
    line
      .replaceAll('"', "")
      .split(/[\t,;]/)
      .some(isAddress),
  );
  return links.length > 1 && 2 * links.length > lines.length;
}

/** "url", "html", "list" or "text". */
export function kindOf(text) {
  if (isAddress(text)) return "url";
  if (MARKUP.test(text)) return "html";
  return isLineOfAddresses(text) || isList(text) ? "list" : "text";
}

/** "list", or "page" for the service to tell HTML, MHTML and PDF apart, or "text". */
export async function kindOfFile(file) {
  if (LIST_FILE.test(file.name)) return "list";
  if (!/\.txt$/i.test(file.name)) return "page";
  const kind = kindOf(await file.slice(0, JUDGED_BYTES).text());
  return { url: "list", html: "page" }[kind] ?? kind;
}

export function listFile(text) {
  const lines = isLineOfAddresses(text) ? wordsOf(text).join("\n") : text;
  return new File([lines], lines.includes("\t") ? "pasted.tsv" : "pasted.txt");
}
