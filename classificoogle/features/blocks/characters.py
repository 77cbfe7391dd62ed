"""What each character adds to a word's hash. The tables are filled as characters are met."""

from functools import cache
from hashlib import blake2b

from classificoogle.features.blocks.spelling import Spelling, script_of
from classificoogle.reading.unicode import DIGIT, kind_of
from classificoogle.runtime.memory import zeros

# A character's width: it has not been met, its script puts spaces between words, words pass over
# it, or it parts them. Any other is the number of characters in a word of a script without spaces.
UNMET, SPACED, IGNORED, GAP = 0, 1, 254, 255

_LOW = 0xFFFFFFFF
_UNSPACED = {
    **dict.fromkeys(("CJK", "HIRAGANA", "KATAKANA", "HANGUL", "IDEOGRAPHIC", "YI"), 2),
    **dict.fromkeys(("THAI", "LAO", "KHMER", "MYANMAR", "TIBETAN"), 4),
}


class Characters:
    def __init__(self, spelling: Spelling) -> None:
        self._spelling = spelling
        # By code point.
        self.widths, self.values = zeros("B", 0x110000), zeros("Q", 0x110000)

    def meet(self, code: int) -> None:
        """Enter a character in the tables."""
        letters = self._spelling(chr(code))
        if not letters:
            self.widths[code] = GAP if letters is None else IGNORED
            return
        value = _hash(letters)
        if kind_of(code) == DIGIT:
            # The low half of a hash depends only on the values' low halves, and is the stem.
            value = value & ~_LOW | _hash("0") & _LOW
        # In this order, so that another thread never sees a width without its value.
        self.values[code] = value
        self.widths[code] = _UNSPACED.get(script_of(letters), SPACED)


@cache
def characters_of(spelling: Spelling) -> Characters:
    """The tables that all threads share."""
    return Characters(spelling)


def _hash(text: str) -> int:
    return int.from_bytes(blake2b(text.encode(), digest_size=8).digest())
