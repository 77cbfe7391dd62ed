"""Telling parked domains, walls, error pages and empty shells from pages that are merely short.

A notice gives itself away by its heading, its sentences or its vendor's markup, and says little
else. An article may quote all of those, so the fewer signs a page shows, the less prose it may
have beside them. Link text is not prose: an error page often keeps its site's menus.
"""

import re
from typing import NamedTuple

from classificoogle.reading.document import JOINED, Document, lines_of
from classificoogle.reading.junk.patterns import (
    KINDS,
    LONGEST_HEADING,
    LONGEST_PROSE,
    PROSE_BESIDE_OVERLAY,
    PROSE_WITH_HEADING,
    PROSE_WITH_SENTENCE,
    PROSE_WITH_TWO_SIGNS,
    PROSE_WITH_VAGUE_HEADING,
    Notice,
    Overlay,
    fold,
)
from classificoogle.reading.junk.screening import cued_kinds, may_be_junk
from classificoogle.reading.junk.shells import (
    has_empty_root,
    has_root_and_no_picture,
    is_blank_but_for_scripts,
    is_parking_stub,
    script_target,
)
from classificoogle.reading.zones import H2, HEADLINE, LINK, MENU

DESCRIPTIONS = {
    "parked_domain": "a parked domain or a server's placeholder",
    "bot_wall": "a check that keeps programs out",
    "login_wall": "a demand to log in",
    "error_page": "an error page",
    "consent_wall": "a cookie notice and nothing else",
    "loading_shell": "a shell that scripts would fill in",
}

_FEWEST_EXPLAINING, _SHORTEST_SENTENCE = 3, 20

_LONGEST_SHELL = 200
# A longer link is a headline, such as index pages are made of.
_LONGEST_LABEL = 25
_LONGEST_COPYRIGHT = 150
_COPYRIGHT = re.compile("©|copyright|rights reserved", re.I)
_SENTENCE_END = re.compile(r"(?<=[.!?])\s|\n")
_ADDRESSING = re.compile(r"\b(?:your?|we|our|us|please)\b")

_SEPARATOR = re.compile(r"\s[-–—·»/]\s|\s?\|\s?|\s?::\s?")
_HOST_NAME = re.compile(r"(?:[\w-]+\.)+[^\W\d_]\w+|\d{1,3}(?:\.\d{1,3}){3}")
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


class _Outline(NamedTuple):
    """What a notice is known by, in lower case."""

    headings: list[str]
    body: str
    # In characters, outside links.
    prose: int
    # The title is a host name, as on parked domains and on some plain, honest sites.
    is_untitled: bool
    html: bytes


def junk_code(page: Document) -> str | None:
    """One of `DESCRIPTIONS`, or None for a page with content of its own."""
    shown = page.as_shown
    if not may_be_junk(shown):
        return None
    title = fold(shown.title[:LONGEST_HEADING])
    if _SERVER_DEFAULT.fullmatch(title) or is_parking_stub(shown):
        return "parked_domain"
    prose, _ = shown.measure_outside(LINK, LONGEST_PROSE + 1)
    if prose > LONGEST_PROSE:
        return None
    outline = _outline(shown, title, prose)
    cued = cued_kinds(f"{title} {outline.body} ")
    for number, (code, kind) in enumerate(KINDS.items()):
        is_cued = bool(cued >> number & 1)
        if isinstance(kind, Notice):
            if _is_notice(kind, outline, is_cued) and not _has_own_purpose(kind, title):
                return code
        # Where text stands in for the content, the page has been read.
        elif is_cued and shown is page and _stands_alone(kind, page, title):
            return code
    return "loading_shell" if shown is page and _is_left_to_scripts(page) else None


def _outline(page: Document, title: str, prose: int) -> _Outline:
    body = fold(page.body)
    lines = title, fold(page.text_in(HEADLINE)), fold(page.text_in(H2))
    headings = [part for line in lines for part in _parts(line[:LONGEST_HEADING])]
    if len(body) < 100:
        headings.append(body.strip(" .!…"))
    return _Outline(headings, body, prose, _HOST_NAME.fullmatch(title) is not None, page.source)


def _parts(heading: str) -> list[str]:
    """A site's name may stand before a colon, while an article's subtitle follows one."""
    parts = _SEPARATOR.split(heading)
    return [part.strip(" .!…") for part in (*parts, heading.partition(": ")[2]) if part]


def _has_own_purpose(notice: Notice, title: str) -> bool:
    """Unless the word that suggests so is only in the name of the site."""
    return bool(_OWN_PURPOSE.search(title)) and not (
        notice.is_form or any(map(notice.heading.fullmatch, _parts(title)))
    )


def _is_notice(notice: Notice, outline: _Outline, is_cued: bool) -> bool:
    headings, body, prose, is_untitled, html = outline
    firm = list(filter(notice.heading.fullmatch, headings)) if is_cued else []
    is_announced = bool(firm) or any(map(notice.vague_heading.fullmatch, headings))
    is_headed = is_announced or is_untitled
    if not (is_headed or is_cued) and prose > PROSE_WITH_SENTENCE:
        return False
    is_marked = any(mark.encode() in html and mark.lower() not in body for mark in notice.markup)
    if not (is_headed or is_marked) and prose > PROSE_WITH_HEADING:
        return False
    for heading in firm:  # It is one sign, and not a sentence too.
        body = body.replace(heading, "", 1)
    sentences = _said(notice.sentence, body) if is_cued else 0
    if is_announced and notice.vague_sentence:
        sentences += _said(notice.vague_sentence, body)
    if is_announced and _explains(notice, body):
        return prose <= LONGEST_PROSE
    if is_headed + is_marked + (sentences > 0) >= 2:
        return prose <= PROSE_WITH_TWO_SIGNS
    if firm or sentences > 1:
        return prose <= PROSE_WITH_HEADING
    if sentences or is_marked:
        return prose <= PROSE_WITH_SENTENCE
    return is_announced and prose <= PROSE_WITH_VAGUE_HEADING


def _explains(notice: Notice, body: str) -> bool:
    """Whether most of the page tells its visitor why it is shown, as an article would not."""
    sentences = [each for each in _SENTENCE_END.split(body) if len(each) > _SHORTEST_SENTENCE]
    told = [
        each
        for each in sentences
        if notice.subject and notice.subject.search(each) and _ADDRESSING.search(each)
    ]
    return len(told) >= max(_FEWEST_EXPLAINING, len(sentences) / 2)


def _stands_alone(overlay: Overlay, page: Document, title: str) -> bool:
    """Whether the page shows it, and next to nothing else but what every page of a site has."""
    sentences = _SENTENCE_END.split(_content(page))
    rest = sum(len(each) for each in sentences if not overlay.subject.search(each))
    said = title, fold(page.body), *sentences
    return rest <= PROSE_BESIDE_OVERLAY and any(_said(overlay.sentence, text) for text in said)


def _is_left_to_scripts(page: Document) -> bool:
    """Whether it is a shell by its markup, although no word of it says so."""
    if is_blank_but_for_scripts(page):
        return True
    if not _has_next_to_nothing(page):
        return False
    is_unfilled = has_empty_root(page) or (not _content(page) and has_root_and_no_picture(page))
    return is_unfilled or script_target(page) is not None


def _has_next_to_nothing(page: Document) -> bool:
    """To read, that is. A list of links outside the menus is something."""
    outside_menus, _ = page.measure_outside(MENU, _LONGEST_SHELL + 1)
    return outside_menus <= _LONGEST_SHELL and len(_content(page)) <= PROSE_BESIDE_OVERLAY


def _content(page: Document) -> str:
    lines = zip(lines_of(page.text), page.zones, strict=True)
    content = "".join(line for line, where in lines if _is_content(line, where))
    return fold(content).replace(JOINED, "")


def _is_content(line: str, where: int) -> bool:
    is_label = bool(where & LINK) and len(line) <= _LONGEST_LABEL
    is_copyright = len(line) <= _LONGEST_COPYRIGHT and _COPYRIGHT.search(line)
    return not (where & MENU or is_label or is_copyright)


def _said(sentence: re.Pattern[str], body: str) -> int:
    """How often the page says such a thing itself, as opposed to quoting it."""
    return sum(
        not _REPORTING.search(body, max(0, found.start() - 20), found.start())
        for found in sentence.finditer(body)
    )
