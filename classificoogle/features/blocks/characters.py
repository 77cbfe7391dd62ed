"""What each character adds to a word's hash. The tables are filled as characters are met."""

import unicodedata
from hashlib import blake2b

from classificoogle.reading.unicode import DIGIT, OTHER, kind_of
from classificoogle.runtime.memory import zeros

# A character's width: it has not been met, it parts words, or its script puts spaces between words.
# A greater width is the number of characters that make a word in a script without spaces.
UNMET, SPACED, GAP = 0, 1, 255

_LOW = 0xFFFFFFFF
# By the start of a character's Unicode name.
_UNSPACED = {
    **dict.fromkeys(("CJK", "HIRAGANA", "KATAKANA", "HANGUL", "IDEOGRAPHIC", "YI"), 2),
    **dict.fromkeys(("THAI", "LAO", "KHMER", "MYANMAR", "TIBETAN"), 4),
}

# By code point.
WIDTHS = zeros("B", 0x110000)
VALUES = zeros("Q", 0x110000)


def meet(code: int) -> None:
    """Enter a character in the tables, without its case and, if Latin or Greek, its accents."""
    kind = kind_of(code)
    if kind == OTHER:
        WIDTHS[code] = GAP
        return
    folded = unicodedata.normalize("NFKC", chr(code)).casefold()
    script = unicodedata.name(folded[0], "").replace("-", " ").partition(" ")[0]
    if script in ("LATIN", "GREEK"):
        parts = unicodedata.normalize("NFD", folded)
        folded = "".join(part for part in parts if not unicodedata.combining(part))
    value = _hash(folded)
    if kind == DIGIT:
        # The low half of a hash depends only on the low halves of the values, and is the stem.
        value = value & ~_LOW | _hash("0") & _LOW
    # In this order, so that another thread never sees a width without its value.
    VALUES[code] = value
    WIDTHS[code] = _UNSPACED.get(script, SPACED)


def _hash(text: str) -> int:
    return int.from_bytes(blake2b(text.encode(), digest_size=8).digest())
