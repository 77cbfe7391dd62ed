"""Cutting text of any script into hashed words, with no Python step for each word.

A word is a run of letters and digits, without case or accents. Its stem is its first letters,
with all digits alike, which needs no rules for a language. Scripts that are written without
spaces give a word of a few characters at every position.
"""

import sys
import unicodedata
from collections.abc import Iterable
from functools import cache
from hashlib import blake2b
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

STEM_LENGTH = 5

_BASE = 0x9E3779B97F4A7C15
_LOW = 0xFFFFFFFF
_HIGH = int(sys.byteorder == "little")
_UNMET = 255
# The characters in a word, by the start of a character's Unicode name.
_UNSPACED = {
    **dict.fromkeys(("CJK", "HIRAGANA", "KATAKANA", "HANGUL", "IDEOGRAPHIC", "YI"), 2),
    **dict.fromkeys(("THAI", "LAO", "KHMER", "MYANMAR", "TIBETAN"), 4),
}
# By code point, filled as characters are met. Width 0 parts words, and 1 is a spaced letter.
_widths = np.full(0x110000, _UNMET, dtype=np.uint8)
_values = np.zeros(0x110000, dtype=np.uint64)


class Words(NamedTuple):
    # Shape (n_words,): `text[before + 1 : last + 1]` is a word as it stands.
    befores: NDArray[np.intp]
    lasts: NDArray[np.intp]
    # Shape (3, n_words): the words' hashes, their stems', and a row left for those of pairs.
    hashes: NDArray[np.uint32]
    # Shape (n_characters,): a hash of each character, and 0 between words.
    characters: NDArray[np.uint64]


def cut_words(text: str) -> Words:
    """The words of `text`, which must be in NFC and begin and end with a space."""
    if text.isascii():
        encoded = text.encode()
        codes = np.frombuffer(encoded, np.uint8)
        widths, unspaced = np.frombuffer(encoded.translate(_ASCII_WIDTHS), np.uint8), False
    else:
        codes = np.frombuffer(text.encode("utf-32-le", "surrogatepass"), np.uint32).astype(np.intp)
        widths = _widths.take(codes)
        if (widest := widths.max()) == _UNMET:
            _meet(np.unique(codes[widths == _UNMET]).tolist())
            return cut_words(text)
        unspaced = widest > 1
    edges = (widths[1:] != widths[:-1]).nonzero()[0]
    if unspaced:
        befores, lasts, stem_lasts = _cut_unspaced(widths, edges)
    else:
        befores, lasts = edges[::2].copy(), edges[1::2].copy()
        stem_lasts = np.minimum(lasts, befores + STEM_LENGTH)

    # A polynomial hash of every prefix, from which that of any span follows.
    powers, inverses = _powers(max(len(codes).bit_length(), 12))
    characters = _values.take(codes)
    sums = np.add.accumulate(characters * powers[: len(codes)])
    spans = sums.take((lasts, stem_lasts))
    spans -= sums.take(befores)
    spans *= inverses.take(befores)
    halves = spans.view(np.uint32)
    hashes = np.empty((3, len(lasts)), dtype=np.uint32)
    hashes[0], hashes[1] = halves[0, _HIGH::2], halves[1, 1 - _HIGH :: 2]
    return Words(befores, lasts, hashes, characters)


def _cut_unspaced(
    widths: NDArray[np.uint8], edges: NDArray[np.intp]
) -> tuple[NDArray[np.intp], NDArray[np.intp], NDArray[np.intp]]:
    """The position before each word, that of its last character, and that of its stem's last."""
    following = widths[1:]
    opens = following > 1
    opens[edges] = following[edges] > 0
    befores = opens.nonzero()[0]
    run_lasts = edges[edges.searchsorted(befores, side="right")]
    width = following[befores].astype(np.intp)
    spaced = width == 1
    lasts = np.where(spaced, run_lasts, np.minimum(run_lasts, befores + width))
    return befores, lasts, np.minimum(lasts, befores + np.where(spaced, STEM_LENGTH, width // 2))


def _meet(codes: Iterable[int]) -> None:
    for code in codes:
        character = chr(code)
        kind = unicodedata.category(character)
        if kind[0] not in "LNM" and kind != "Sc":
            _widths[code] = 0
            continue
        folded = unicodedata.normalize("NFKC", character).casefold()
        script = unicodedata.name(folded[0], "").replace("-", " ").partition(" ")[0]
        if script in ("LATIN", "GREEK"):
            parts = unicodedata.normalize("NFD", folded)
            folded = "".join(part for part in parts if not unicodedata.combining(part))
        value = _hash(folded)
        if kind == "Nd":
            # The low half of a hash depends only on the low halves of the values, and is the stem.
            value = value & ~_LOW | _hash("0") & _LOW
        # In this order, so that another thread never sees a width without its value.
        _values[code] = value
        _widths[code] = _UNSPACED.get(script, 1)


def _hash(text: str) -> int:
    return int.from_bytes(blake2b(text.encode(), digest_size=8).digest())


@cache
def _powers(bits: int) -> tuple[NDArray[np.uint64], NDArray[np.uint64]]:
    powers = np.full(1 << bits, _BASE, dtype=np.uint64).cumprod()
    return powers, np.full(1 << bits, pow(_BASE, -1, 1 << 64), dtype=np.uint64).cumprod()


_meet(range(128))
_ASCII_WIDTHS = _widths[:256].tobytes()
