"""A quick look for the words that junk opens with, which spares most pages the slow patterns."""

from classificoogle.reading.document import Document
from classificoogle.reading.junk.cues import Cues
from classificoogle.reading.junk.patterns import (
    KINDS,
    LONGEST_HEADING,
    LONGEST_NOTICE,
    PROSE_WITH_HEADING,
    PROSE_WITH_SENTENCE,
    PROSE_WITH_VAGUE_HEADING,
    Notice,
    fold,
)
from classificoogle.reading.junk.shells import EMPTY_ROOT_CUES
from classificoogle.reading.zones import LINK

_CUES = Cues([kind.cues for kind in KINDS.values()])
_MARKS = Cues(
    [EMPTY_ROOT_CUES, *(kind.markup for kind in KINDS.values() if isinstance(kind, Notice))]
)


def may_be_junk(page: Document) -> bool:
    if len(page.text) > LONGEST_NOTICE:
        return False
    prose, end = page.measure_outside(LINK, PROSE_WITH_HEADING + 1)
    if prose <= PROSE_WITH_VAGUE_HEADING:
        return True
    if cued_kinds(f"{page.title[:LONGEST_HEADING]} {page.text[:end]}"):
        return True
    # Vendors' pages and shells run scripts.
    is_bare = prose <= PROSE_WITH_SENTENCE or " " not in page.title
    return is_bare and page.source.find(b"<script") >= 0 and _MARKS.groups_in(page.source) != 0


def cued_kinds(text: str) -> int:
    """A bit for each of `KINDS` whose patterns may match in the text."""
    return _CUES.groups_in((text if text.isascii() else fold(text)).encode())
