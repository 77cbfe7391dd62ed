// What a page shows when it has nothing else to show: why, and what to do about it.

import { el } from "./dom.js";
import { address } from "./links.js";

const TITLES = new Map([
  ["no_engine", "This service has only model files"],
  ["engine_unavailable", "The engine is not answering"],
  ["unreachable", "The service is not answering"],
  ["token_required", "This needs the service’s token"],
  ["bad_token", "This needs the service’s token"],
  ["provider_error", "The web search failed"],
  ["provider_rate_limited", "Too many searches"],
  ["corpus_not_found", "No such corpus"],
  ["model_not_found", "No such model"],
  ["page_not_found", "No such page"],
  ["job_not_found", "No such job"],
]);
const WAYS_ON = new Map([
  ["corpus_not_found", ["ui/corpora", "See the corpora"]],
  ["job_not_found", ["ui/corpora", "See the jobs"]],
  ["model_not_found", ["ui/models", "See the models"]],
]);
// Trying again may help with these; the others need a different request or setting.
const PASSING =
  /^(engine_|provider_|unreachable|busy|timeout|connection_error|token_required|bad_token)/;

/** The service's messages put commands between backticks. */
export const prose = (message) =>
  message.split("`").map((part, index) => (index % 2 ? el("code", {}, part) : part));

export const linkButton = (path, label, parameters, selector = "a.button") =>
  el(selector, { href: address(path, parameters) }, label);

export const notices = (messages, selector = "p.notice") =>
  messages.map((message) => el(selector, {}, prose(message)));

export const emptyState = (title, message, ...more) =>
  el("div.card.stack.state", {}, el("h2", {}, title), el("p.quiet", {}, message), more);

export const noCorpus = () =>
  emptyState(
    "There is no corpus yet",
    "A corpus holds your pages, with or without their categories.",
    linkButton("ui/corpora", "Add pages", {}, "a.button.primary"),
  );

const noProvider = () =>
  emptyState(
    "Web search is not set up",
    "Give the service one of these settings, and start it again.",
    el("pre", {}, "CLASSIFICOOGLE_SEARXNG_URL=https://…\nCLASSIFICOOGLE_BRAVE_API_KEY=…"),
  );

/** A problem that leaves nothing to show. `title` stands over those that have none of their own. */
export function problemState(
  problem,
  retry = () => location.reload(),
  title = "That did not work",
) {
  if (!problem.code) reportError(problem); // A fault in these scripts, not the service's answer.
  if (problem.code === "no_provider") return noProvider();
  const heading = TITLES.get(problem.code) ?? title;
  if (problem.code === "no_engine") {
    return emptyState(
      heading,
      prose(problem.message),
      linkButton("ui/classify", "Classify a page"),
    );
  }
  const message = problem.code?.endsWith("token_required")
    ? "Try again to enter it."
    : problem.message;
  return el(
    "div.card.stack.state.bad",
    { role: "alert" },
    el("h2", {}, heading),
    el("p", {}, prose(message)),
    PASSING.test(problem.code) &&
      el("button", { type: "button", onclick: () => retry() }, "Try again"),
    WAYS_ON.has(problem.code) && linkButton(...WAYS_ON.get(problem.code)),
  );
}

/** A problem with one action, beside a page that still works. */
export function problemNotice(problem, lead) {
  if (!problem.code) reportError(problem);
  const message =
    problem.code === "token_required" ? "It needs the service’s token." : problem.message;
  return el("p.notice.bad", { role: "alert" }, el("strong", {}, lead), " ", prose(message));
}
