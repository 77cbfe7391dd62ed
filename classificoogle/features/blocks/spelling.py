"""What each character counts as in a word. Stored models rely on these, so none may change."""

import unicodedata
from collections.abc import Callable

from classificoogle.reading.folding import fold
from classificoogle.reading.unicode import DIGIT, OTHER, kind_of

# Gives "" for a character that a word passes over, and None for one that parts words.
Spelling = Callable[[str], str | None]

# The soft hyphen, the zero-width non-joiner and joiner, and the word joiner.
_INVISIBLE = "\xad\u200c\u200d\u2060"
_MODIFIER_APOSTROPHE = "\u02bc"
# Beyond what a search folds: Turkish dotless i, and the forms of heh in Persian and Urdu.
_ALIKE = str.maketrans("\u0131\u06d5\u06c1", "i\u0647\u0647")


def without_case(character: str) -> str | None:
    """Without its case and, if Latin or Greek, its accents."""
    if kind_of(ord(character)) == OTHER:
        return None
    letters = unicodedata.normalize("NFKC", character).casefold()
    if script_of(letters) not in ("LATIN", "GREEK"):
        return letters
    parts = unicodedata.normalize("NFD", letters)
    return "".join(part for part in parts if not unicodedata.combining(part))


def without_variants(character: str) -> str | None:
    """Also without vowel marks, and one for all the letters or digits that writers exchange."""
    if character in _INVISIBLE:
        return ""
    letters = without_case(character)
    if letters is None or character == _MODIFIER_APOSTROPHE:
        return None
    if kind_of(ord(character)) == DIGIT:
        return str(unicodedata.decimal(character))
    # A vowel mark's form for standing alone is a space with that mark.
    return fold(letters).translate(_ALIKE).strip()


def script_of(letters: str) -> str:
    """The first word of the first letter's Unicode name."""
    return unicodedata.name(letters[0], "").replace("-", " ").partition(" ")[0]
