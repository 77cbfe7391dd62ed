"""The blocks of features that `linear` weighs against each other, and where its search starts."""

from typing import NamedTuple

from classificoogle.features.blocks.structure import Structure
from classificoogle.reading import zones as zone

WORDS, STEMS, PAIRS = range(3)
_TEXT = zone.CONTENT | zone.TITLE | zone.DESCRIPTION


class Block(NamedTuple):
    name: str
    # A word in any of these zones belongs to the block, in each of these forms.
    zones: int
    forms: tuple[int, ...]
    # The usual scale where categories are topics, and where they are kinds of page.
    topics: float
    kinds: float


_PLAIN = (
    Block("text", _TEXT, (WORDS, STEMS), 0.5, 1.6),
    Block("main", zone.MAIN, (STEMS,), 0.7, 0.4),
    Block("pairs", _TEXT, (PAIRS,), 0.3, 1.2),
    Block("opening", zone.OPENING, (WORDS,), 0.2, 0.7),
    # Runs of four characters in the title and the opening.
    Block("letters", 0, (), 0.4, 0.8),
    Block("labels", zone.LABEL, (STEMS,), 0.12, 0.6),
    # The sentence embedding of `semantic`, and the training pages nearest to it.
    Block("meaning", 0, (), 1.0, 0.6),
    Block("neighbours", 0, (), 0.5, 0.2),
)
_HTML = (
    Block("title", zone.TITLE | zone.HEADLINE, (WORDS, STEMS), 0.2, 0.9),
    Block("description", zone.DESCRIPTION | zone.KEYWORDS, (STEMS,), 0.12, 0.3),
    Block("headings", zone.HEADING, (STEMS,), 0.06, 0.2),
    Block("links", zone.LINK, (STEMS,), 0.06, 0.3),
    Block("menus", zone.FRAME, (STEMS,), 0.02, 0.1),
    Block("tables", zone.TABLE, (STEMS,), 0.02, 0.08),
    Block("images", zone.IMAGE, (STEMS,), 0.03, 0.12),
    Block("link targets", zone.TARGET, (STEMS,), 0.15, 0.45),
    Block("classes", zone.CLASS, (STEMS,), 0.07, 0.7),
    Block("tags", zone.TAG, (WORDS,), 0.01, 0.12),
    Block("schema", zone.SCHEMA, (WORDS,), 0.01, 0.2),
)
_URL = (
    Block("host", zone.HOST, (STEMS,), 0.05, 0.3),
    Block("path", zone.PATH, (WORDS, STEMS), 0.15, 0.55),
    Block("url shape", zone.SHAPE, (WORDS,), 0.01, 0.06),
)
# It is there in every view. It comes last, as stored models have the numbers of the others.
_WORD_VECTORS = Block("word vectors", 0, (), 1.2, 0.3)
BLOCKS = (*_PLAIN, *_HTML, *_URL, _WORD_VECTORS)
# These bits of a feature's key are the number of its block.
BLOCK_MASK = 31

_INDEX = {block.name: index for index, block in enumerate(BLOCKS)}
TEXT, LETTERS = _INDEX["text"], _INDEX["letters"]
MEANING, NEIGHBOURS = _INDEX["meaning"], _INDEX["neighbours"]
WORD_VECTORS = _INDEX["word vectors"]

# A view is one of the four ways to give a page: as text or as HTML, without a URL or with one.
# Each has its own calibration, so a model stays sound when blocks that it learned from are missing.
VIEWS = [
    [block in (*given, _WORD_VECTORS) for block in BLOCKS]
    for given in (_PLAIN, _PLAIN + _URL, _PLAIN + _HTML, BLOCKS)
]
# For a page in another language, whose words say nothing.
EMBEDDING_ONLY = [index in (MEANING, NEIGHBOURS) for index in range(len(BLOCKS))]


def view_of(page: Structure) -> int:
    has_html, has_url = page.zones[0] == zone.TITLE, page.zones[-1] == zone.SHAPE
    return 2 * has_html + has_url
