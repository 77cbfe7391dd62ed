"""Codes in the words of someone who was sent the workbook."""

import re
from typing import Any

from classificoogle.domain import uncertainty
from classificoogle.reading.junk.detection import DESCRIPTIONS as JUNK

_DOUBTS = {
    uncertainty.CLOSE_CALL: "Another category is almost as likely",
    uncertainty.OFF_TOPIC: "Unlike the pages that the model learned from",
    uncertainty.UNKNOWN_WORDS: "The model knows too few of its words",
    uncertainty.TOO_LITTLE_TEXT: "Too little text to go by",
}
# Only the message has it, also in the journal of an interrupted run.
_STATUS = re.compile(r"HTTP status (\d+)\.$")
_STATUSES = {
    401: "The page asks for a password",
    403: "The site refused access",
    404: "The page was not found",
    410: "The page has been removed for good",
    429: "The site asked for fewer requests",
    451: "The page is blocked for legal reasons",
    503: "The site is unavailable for now",
}
_FAILURES = {
    "bad_url": "No usable link",
    "dns_error": "No site was found under this name",
    "connection_error": "The site could not be reached",
    "timeout": "The site took too long to answer",
    "host_unavailable": "The site kept failing, so this page was not tried",
    "tls_error": "No secure connection to the site",
    "redirect_loop": "The link redirects without end",
    "bad_response": "The site's answer could not be read",
    "private_address": "The link leads to a private network",
    "robots_disallowed": "The site forbids programs to read this page",
    "robots_unavailable": "The site's rules for programs could not be read",
    "cancelled": "Not read, since the job was cancelled",
    "proxy_error": "The proxy failed",
    "render_failed": "The page could not be opened in a browser",
    "not_html": "Not a web page",
    "no_text": "The page has no text",
    "too_large": "The page is too large",
    **{code: f"The page is {words}" for code, words in JUNK.items()},
}


def problem_of(answer: dict[str, Any]) -> str | None:
    """Why the row gets no answer. The guess for junk is one about a notice, and is not shown."""
    if not (error := answer.get("error")):
        reason = answer.get("uncertain_because")
        return _FAILURES[reason] if reason in JUNK else None
    if error["code"] == "http_error" and (found := _STATUS.search(error["message"])):
        status = int(found[1])
        other = "The site had a server error" if status >= 500 else "The site refused the request"
        return f"{_STATUSES.get(status, other)} ({status})"
    return _FAILURES.get(error["code"], error["message"])


def doubt_of(answer: dict[str, Any]) -> str | None:
    if not answer["uncertain"]:
        return None
    reason, reliable = answer.get("uncertain_because") or "", answer.get("reliable_category")
    doubt = _DOUBTS.get(reason, reason.replace("_", " ").capitalize())
    return f"{doubt}, but {reliable} is reliable" if reliable else doubt
