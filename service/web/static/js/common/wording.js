// The service's messages in the words of these pages. It names options and commands, as programs
// and the command line know them. Here they become the controls that do the same.

export const OTHER_LANGUAGES = "Not all pages are in English";

const MORE_WAYS = "Under “More ways to read it”";
const SEVERAL = "“A page that is listed twice gets both categories”";
const KEEP_MISSING = "“NA, NULL and -1 are values like any other”";
const WHOEVER_RUNS = "whoever runs the service must start it with";
const SCRIPTS =
  "renders" in document.body.dataset
    ? "To read them, add the list again with “Open pages that scripts build in a browser” ticked."
    : `To read them, ${WHOEVER_RUNS} \`--render\`.`;

// What takes the place of a sentence. The first match counts, and $1 is its group.
const SENTENCES = [
  [/^(.*) \(the option `missing` '' keeps \w+\)(.*)/, `$1 (${KEEP_MISSING} keeps them)$2`],
  [/option `missing`/, "If it means none, empty those cells and add the file again."],
  [/without the options .*`multi_label`/, `${MORE_WAYS}, untick ${SEVERAL}.`],
  [/option `multi_label` gives/, `${MORE_WAYS}, tick ${SEVERAL}.`],
  [
    /option `category_separator` (.+)\.$/,
    "To give a page several, add the file again with $1 in “Between several categories in one " +
      "cell”, under “More ways to read it”.",
  ],
  [/option `sheet`/, "Choose one under “Sheet”."],
  [/^Say which with the option `\S+_column`/, "Choose above the columns which one it is."],
  [/option `indicator_column`, or/, "Choose “Category if 1” above each category’s column."],
  [/option `category_column`, or/, "If so, choose “Category” above it."],
  [/option `score_column`, or/, ""], // The preview offers both ways.
  [/^(If .* scores), .*option `score_column`/, "$1, choose “Score” above their column."],
  [/^(.*) \(option `score_column`\)(.*)/, "$1$2"],
  [/option `score_column` if/, "If it is a score, choose “Score” above its column."],
  [/^To learn a number .*`score_column`/, "To learn a number, add the file with a “Score” column."],
  [/option `text_column` to ''/, "To take the links instead, choose only “Link”."],
  [/option `(text|html)_column`/, "Choose “Text” or “HTML” above the pages’ column."],
  [/^Name or number it with option/, "Choose above each column what it holds."],
  [/^(.* has no key .*) for the option `\S+_column`/, "$1."],
  [/^Or name them with the option `categories`/, "Or press “Name the categories”."],
  [/^If so, .*option `categories`/, "If so, give them with “Name the categories”."],
  [/`multilingual` with the option/, `Train it again with “${OTHER_LANGUAGES}” ticked.`],
  [/with the option `encoder`/, ""], // The pages offer no third one.
  [/^(.*); `multilingual` may/, `$1. Press “Find groups”, and tick “${OTHER_LANGUAGES}”.`],
  [
    /option `allow_private_urls`/,
    `To fetch from your own network, ${WHOEVER_RUNS} \`--allow-private-urls\`.`,
  ],
  [/You can read them with .*`render`/, SCRIPTS],
  [/option `forget_indices`/, "If it is gone for good, ask whoever runs the service to unlink it."],
  [/^To open pages in a browser/, `To open pages in a browser, ${WHOEVER_RUNS} \`--render\`.`],
  [/`classificoogle relabel`/, "To merge them, open the corpus and press “Rename”."],
  [/^`relabel` moves one(.*)/, "“Rename” on the corpus’s page moves one$1"],
  [/^(.*) that `relabel` has given/, "$1 that “Rename” has given."],
  [/`classificoogle load` makes|with `classificoogle load`/, "“Add pages” makes one."],
  [/`train` makes one|with `classificoogle train`/, "“Train a model” makes one."],
  [/`classificoogle (default|delete corpus)`|^Give `model`/, ""],
  [/`classificoogle crawl`|^`crawl` fetches/, "Add links in a file of their own."],
  [/^For .*, use `classificoogle \S+`/, ""],
  [/^(Test on other labelled pages), or let `evaluate`/, "$1."],
];

function sentenceForPages(sentence) {
  const [pattern, words] = SENTENCES.find(([each]) => each.test(sentence)) ?? [];
  if (!pattern) return sentence;
  const groups = sentence.match(pattern);
  return words.replace(/\$(\d)/g, (_, at) => groups[at]);
}

export const forPages = (message) =>
  /`|--/.test(message)
    ? message
        .split(/(?<=\.) (?=[A-Z`])/)
        .map(sentenceForPages)
        .filter(Boolean)
        .join(" ")
    : message;

const MESSAGE_KEYS = "detail message problem held_back notes warnings examples read".split(" ");

/** For `JSON.parse`: every message in an answer is reworded as it arrives. */
export function rewording(key, value) {
  if (!MESSAGE_KEYS.includes(key)) return value;
  const reworded = (each) => (typeof each === "string" ? forPages(each) : each);
  return Array.isArray(value) ? value.map(reworded) : reworded(value);
}

// The fields of requests, by their place in it. The first match counts.
const FIELDS = [
  [/^groups\.\d+\.name/, "A group’s name"],
  [/^groups/, "“Number of groups”"],
  [/^categories\..*\[key\]$/, "A name in “Your categories”"],
  [/^categories\.[^.]+\./, "A description in “Your categories”"],
  [/^categories/, "“Your categories”"],
  [/^(category$|category\.|new)/, "A category’s name"],
  [/^rubric/, "“Your rubric”"],
  [/^pages$/, "“Most pages to ask about”"],
  [/^columns\.encoding/, "“Encoding”"],
  [/^columns\.category_separator/, "“Between several categories in one cell”"],
  [/^columns/, "The choice of columns"],
  [/^corpus/, "The corpus’s name"],
  [/^model/, "The model’s name"],
  [/^name/, "The name"],
  [/^q$/, "The search"],
];
const RULES = {
  string_too_short: () => "is empty",
  string_too_long: (most) => `may have at most ${most} characters`,
  string_pattern_mismatch: () => "may have only lower-case letters, digits, - and _",
  too_short: (least) => `needs at least ${least}`,
  too_long: (most) => `may have at most ${most} entries`,
  greater_than_equal: (least) => `must be at least ${least}`,
  less_than_equal: (most) => `may be at most ${most}`,
};

/** Why a request was refused. A field of two kinds also fails as the kind that it is not. */
export function refusal(errors) {
  const { field, rule, limit } = errors.find((each) => each.rule in RULES) ?? errors[0];
  const control = FIELDS.find(([place]) => place.test(field))?.[1] ?? "An entry or the address";
  return `${control} ${RULES[rule]?.(limit?.toLocaleString("en")) ?? "is not valid"}.`;
}
