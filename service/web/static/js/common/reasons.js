// Why an answer is uncertain, or a page has none, in plain words.

import { el } from "./dom.js";
import { inWords } from "./format.js";
import { isolated } from "./widgets.js";

// By `uncertain_because`: a few words, and a sentence.
const REASONS = {
  close_call: ["close call", "No category is well ahead of the others."],
  off_topic: ["off topic", "The page is unlike those that the model learned from."],
  unknown_words: ["unknown words", "The model knows too few of the page’s words."],
  too_little_text: ["too little text", "There are too few words to go by."],
  parked_domain: ["parked domain", "This is a parked domain or a server’s placeholder."],
  bot_wall: ["bot wall", "This is a check that keeps programs out, not the page behind it."],
  login_wall: ["login wall", "This is a demand to log in, not the page behind it."],
  consent_wall: ["cookie wall", "This is a cookie notice, not the page behind it."],
  error_page: ["error page", "This is an error page."],
  loading_shell: ["built by scripts", "This is a shell that scripts would fill in."],
};
// An answer that release 1.0.0 stored has no reason.
const UNRECORDED = ["close call or off topic", "It is a close call, or unlike any category."];

export const reasonText = ({ uncertain_because: code }) => (REASONS[code] ?? UNRECORDED)[1];

export function uncertainTag({ uncertain_because: code, reliable_category: reliable }) {
  const [words, title] = REASONS[code] ?? UNRECORDED;
  return [
    el("span.tag.warn", { title }, "uncertain"),
    el("span.quiet.small", { title }, words, reliable && [", but reliably ", isolated(reliable)]),
  ];
}

// By the code of an error, or of a page that is set aside. Some codes are plain as they are.
const FAILURES = {
  bad_record: "unreadable row",
  bad_response: "unreadable answer",
  bad_url: "no usable link",
  cancelled: "cancelled before its turn",
  connection_error: "site not reached",
  damaged_source: "damaged file",
  dns_error: "no such site",
  host_unavailable: "site kept failing",
  http_error: "site answered with an error",
  label_conflict: "listed with different labels",
  labels_unused: "label without a page",
  no_such_path: "not among the categories",
  not_html: "not a web page",
  private_address: "on a private network",
  proxy_error: "proxy failed",
  redirect_loop: "endless redirects",
  render_failed: "not opened in a browser",
  repeated: "listed more than once",
  robots_disallowed: "site forbids programs",
  robots_unavailable: "site’s rules for programs not read",
  timeout: "site too slow",
  tls_error: "no secure connection",
};

export const reasonName = (code) => FAILURES[code] ?? REASONS[code]?.[0] ?? inWords(code);
