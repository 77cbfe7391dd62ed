"""The paper's terms, exactly as the analyser in mappings/ makes them in the engine.

The stemmer is Porter's as Lucene has it, on top of Snowball's fast one. Snowball follows the 1980
paper. Lucene follows Porter's later C program, which leaves words of two letters alone and has two
more rules; it also undoubles some letters that Snowball does not. Each of these is applied here
beforehand, in a way that leaves Snowball the right rest to do.
"""

import re
from collections import Counter
from collections.abc import Callable, Iterable
from string import ascii_letters

from Stemmer import Stemmer

from classificoogle.features.terms.places import MAX_WORD_LENGTH

# The most words that a model brings along.
COMMON_WORDS = 50_000
# Lucene's English stop words.
STOP_WORDS = frozenset(
    b"a an and are as at be but by for if in into is it no not of on or such that the their then "
    b"there these they this to was will with".split()
)
# For `bytes.translate`: letters in lower case, and a space for every other byte.
_LETTERS = bytes(byte if chr(byte) in ascii_letters else 32 for byte in range(256)).lower()

# Without its cache the stemmer keeps nothing between calls, and it holds the GIL during one.
_snowball: Callable[[bytes], bytes] = Stemmer("porter", 0).stemWord

_MAY_DIFFER = re.compile(rb"bl[iy]|log[iy]|([chjkqvwxy])\1[ei]")
_DOUBLED = re.compile(rb"(.*([chjkqvwxy]))\2(?:ed|ing)s?")
_BLI_OR_LOGI = re.compile(rb"(.*)(bl|log)(?:[iy](?:ed|ing)?s?|ies)")
_ENDINGS = {b"bl": b"ble", b"log": b"log"}


def words(text: str) -> list[bytes]:
    """The runs of the letters a to z, in lower case."""
    return text.encode("ascii", "replace").translate(_LETTERS).split()


def term_of(word: bytes) -> bytes | None:
    """The term for one of `words`, unless the analyser drops it."""
    return None if word in STOP_WORDS or len(word) > MAX_WORD_LENGTH else stem(word)


def terms(text: str) -> list[str]:
    return [term.decode() for term in map(term_of, words(text)) if term]


def stem(word: bytes) -> bytes:
    """The stem of a word of the letters a to z."""
    if len(word) < 3:
        return word
    return _snowball(_prepare(word) if _MAY_DIFFER.search(word) else word)


def _prepare(word: bytes) -> bytes:
    if doubled := _DOUBLED.fullmatch(word):
        shape = _shape(doubled[1] + doubled[2])
        if "v" in shape and shape.endswith("c"):
            word = doubled[1]
    if (suffixed := _BLI_OR_LOGI.fullmatch(word)) and "vc" in _shape(suffixed[1]):
        word = suffixed[1] + _ENDINGS[suffixed[2]]
    return word


def _shape(letters: bytes) -> str:
    """A "v" for each vowel and a "c" for each consonant. After a consonant, y is a vowel."""
    shape = ""
    for letter in letters.decode():
        shape += "v" if letter in "aeiou" or (letter == "y" and shape.endswith("c")) else "c"
    return shape


def common_words(texts: Iterable[str]) -> list[bytes]:
    """The words worth having in a table from the start, commonest first.

    A word of one page alone is left out: it is unlikely to come again, and may be private.
    """
    pages: Counter[bytes] = Counter()
    for text in texts:
        pages.update(set(words(text)))
    shared = sorted(word for word, n in pages.items() if n > 1 and len(word) <= MAX_WORD_LENGTH)
    return sorted(shared, key=pages.__getitem__, reverse=True)[:COMMON_WORDS]
