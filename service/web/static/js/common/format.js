// Numbers, dates and scores as people read them.

export const count = (number) => number.toLocaleString("en");

export const plural = (number, one, many = `${one}s`) =>
  `${count(number)} ${number === 1 ? one : many}`;

export const percent = (share, digits = 0) => `${(share * 100).toFixed(digits)}%`;

/** A score alone. The paper's methods give similarities, which a percentage would misstate. */
export function score(value, scale) {
  if (scale !== "probability") return value.toFixed(2);
  if (value > 0.995) return ">99%";
  return value < 0.005 ? "<1%" : percent(value);
}

/** A score with the word for what it is. */
export const confidence = (value, scale) =>
  scale === "probability" ? `${score(value, scale)} confident` : `${scale} ${score(value, scale)}`;

/** A number on a user's own scale: to two decimals, or to three digits if it is small. */
export const decimal = (value) =>
  value?.toLocaleString(
    "en",
    Math.abs(value) < 1 ? { maximumSignificantDigits: 3 } : { maximumFractionDigits: 2 },
  ) ?? "–";

export const scoreRange = ({ least, most }) => `${decimal(least)} to ${decimal(most)}`;

export const date = (iso) =>
  new Date(iso).toLocaleString("en-GB", { dateStyle: "medium", timeStyle: "short" });

export const reference = (model) => `${model.name}@${model.version}`;

export const range = (interval) => interval.map((end) => percent(end)).join(" to ");

export const megabytes = (bytes) => `${count(Math.ceil(bytes / 2 ** 20))} MB`;

/** A code such as `near_duplicate`, as words. */
export const inWords = (code) => code.replaceAll("_", " ");

export const sum = (numbers) => numbers.reduce((total, number) => total + number, 0);
