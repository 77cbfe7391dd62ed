"""Telling parked domains, bot walls and error pages from pages that are merely short.

A notice gives itself away by its heading, its sentences or its vendor's markup, and says little
else. An article may quote all of those, so the fewer signs a page shows, the less prose it may
have beside them. Link text is not prose: an error page often keeps its site's menus.
"""

import re

from classificoogle.reading.document import Document
from classificoogle.reading.junk.patterns import KINDS, JunkPatterns

DESCRIPTIONS = {
    "parked_domain": "a parked domain or a server's placeholder",
    "bot_wall": "a check that keeps programs out",
    "error_page": "an error page",
}

_LONGEST_NOTICE = 20_000  # Characters, menus included
# The most characters of prose that a notice may have, by the signs that it shows.
_PROSE_WITH_TWO_SIGNS = 1_500
_PROSE_WITH_HEADING = 500
_PROSE_WITH_SENTENCE = 300
_PROSE_WITH_VAGUE_HEADING = 40

_SEPARATOR = re.compile(r"\s[-–—·»/]\s|\s?\|\s?|\s?::\s?")
_HOST_NAME = re.compile(r"(?:[\w-]+\.)+\w{2,}")
# Titles of articles, and of forms, which may well ask whether their visitor is human.
_OWN_PURPOSE = re.compile(
    r"(?<![.-])\b(?:how|why|what|guide|explained|fix(?:ing)?|tips|examples|contact|log ?in"
    r"|sign (?:in|up))\b(?![.-]\w)"
)
_REPORTING = re.compile(
    r"(?:[\"'“‘«„]|\b(?:says?|said|saying|reads?|reading|that"
    r"|(?<!looks )like|as|when|if|message):? )$"
)
# Pages that web servers ship with. They are long, and nothing else has these titles.
_SERVER_DEFAULT = re.compile(
    r"apache2 \w+ default page(?:: it works)?|welcome to nginx(?: on \w+)?!|iis windows server"
    r"|(?:apache )?http server test page(?: powered by.*)?|web server's default page"
    r"|test page for the (?:apache|nginx) .*"
)


def junk_code(page: Document) -> str | None:
    """`parked_domain`, `bot_wall` or `error_page`; None for a page with content of its own."""
    page = page.as_shown
    title = _fold(page.title[:300])
    if _SERVER_DEFAULT.fullmatch(title):
        return "parked_domain"
    if len(page.text) > 2 * _LONGEST_NOTICE or len(page.body) > _LONGEST_NOTICE:
        return None
    zones = page.zone_texts()
    prose = len(page.body) - len(zones["links"])
    if prose > _PROSE_WITH_TWO_SIGNS or _OWN_PURPOSE.search(title):
        return None
    body = _fold(page.body)
    headings = [
        part.strip(" .!…")
        for heading in (title, _fold(zones["h1"][:300]), _fold(zones["h2"][:300]))
        for part in _SEPARATOR.split(heading)
    ]
    if len(body) < 100:
        headings.append(body.strip(" .!…"))
    # Parking services title a page with its host name. Some plain, honest sites do too.
    untitled = _HOST_NAME.fullmatch(title) is not None
    for code, signs in KINDS.items():
        if prose <= _most_prose(signs, headings, body, page.source, untitled):
            return code
    return None


def _most_prose(
    signs: JunkPatterns, headings: list[str], body: str, html: bytes, untitled: bool
) -> int:
    """How much prose a page with these signs may have and still be junk; -1 without any."""
    heading = any(map(signs.heading.fullmatch, headings))
    vague = any(map(signs.vague_heading.fullmatch, headings))
    sentences = _said(signs.sentence, body) if any(cue in body for cue in signs.cues) else 0
    markup = any(mark.encode() in html and mark.lower() not in body for mark in signs.markup)
    if sum((heading or vague or untitled, sentences > 0, markup)) >= 2:
        return _PROSE_WITH_TWO_SIGNS
    if heading or sentences > 1:
        return _PROSE_WITH_HEADING
    if sentences or markup:
        return _PROSE_WITH_SENTENCE
    return _PROSE_WITH_VAGUE_HEADING if vague else -1


def _said(sentence: re.Pattern[str], body: str) -> int:
    """How often the page says such a thing itself, as opposed to quoting it."""
    return sum(
        not _REPORTING.search(body, max(0, found.start() - 20), found.start())
        for found in sentence.finditer(body)
    )


def _fold(text: str) -> str:
    return text.lower().replace("’", "'")
