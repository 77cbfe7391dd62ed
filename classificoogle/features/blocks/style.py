"""How a page is written, which its words' weights cannot tell: each block has unit length."""

from math import log

from classificoogle.features.blocks.structure import MAX_CHARACTERS, Structure
from classificoogle.reading.document import APART, lines_of
from classificoogle.reading.zones import BODY

# What evidence calls a low and a high value of each measure.
MEASURES = (
    ("short page", "long page"),
    ("short words", "long words"),
    ("short sentences", "long sentences"),
    ("rare words", "common words"),
)
# So many characters are counted, from the middle of the page, where its menus seldom are.
_SAMPLE = 2000


def style_of(text: str, familiarity: float) -> tuple[float, float, float, float]:
    """The `MEASURES` of a document's text. Stored models rely on them, so none may change."""
    size = min(len(text), MAX_CHARACTERS)
    start = max(size - _SAMPLE, 0) // 2
    sample = text[start : start + _SAMPLE]
    words = sample.count(" ") + sample.count(APART) or 1
    sentences = sample.count(".") + sample.count("\u3002") + 1
    word_length = len(sample) / words
    return log(size / word_length), log(word_length), log(words / sentences), familiarity


def text_in(page: Structure) -> str:
    """That of the document, without the lines for its markup and its URL."""
    lines = zip(lines_of(page.text), page.zones, strict=True)
    return "".join(line for line, where in lines if where & BODY) + APART
