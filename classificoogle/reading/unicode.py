"""Which characters make words, as of Unicode 14.0 whatever version this Python has.

unicode.json has the general categories in ranges. All else that is asked of such characters (names,
normal forms, case folding) falls under Unicode's stability policy, so Python's own tables serve.
"""

import json
import re
import unicodedata
from bisect import bisect_right
from functools import cache
from pathlib import Path

# Letters and numbers; decimal digits; marks and currency signs; and all that parts words.
LETTER, DIGIT, MARK, OTHER = "ldm-"

# Combining marks are among these. No writing stacks so many.
_PILE = re.compile(r"([^\w\0-\u02ff]{32})")


def kind_of(code: int) -> str:
    starts, kinds = _ranges()
    return kinds[bisect_right(starts, code) - 1]


def has_words(text: str) -> bool:
    for character in text:
        if "a" <= character <= "z" or "A" <= character <= "Z" or "0" <= character <= "9":
            return True
    return not {LETTER, DIGIT}.isdisjoint(map(kind_of, map(ord, set(text))))


def composed(text: str) -> str:
    """In NFC, so that an accent counts the same however it is written."""
    if text.isascii() or not _may_compose(text) or unicodedata.is_normalized("NFC", text):
        return text
    # Python sorts a run of marks in quadratic time, so a long one is taken in parts.
    return "".join([unicodedata.normalize("NFC", part) for part in _PILE.split(text)])


def _may_compose(text: str) -> bool:
    """False for Latin text with the usual signs and emoji, far sooner than Python can say."""
    for character in text:
        code = ord(character)
        if code >= 0x300 and not (
            0x2002 <= code < 0x20D0
            or 0x2400 <= code < 0x2A00
            or 0x1F000 <= code < 0x1FB00
            or code in (0x2122, 0x2190, 0x2192, 0xFE0F, 0xFEFF)
        ):
            return True
    return False


@cache
def _ranges() -> tuple[list[int], str]:
    table = json.loads(Path(__file__).with_name("unicode.json").read_bytes())
    return table["starts"], table["kinds"]
