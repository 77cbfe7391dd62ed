"""A page's features: 32-bit keys, each the hash of a word in a block, then that block's number.

This is the hot path. A call to numpy costs as much as a thousand elements do, so every step
handles all blocks at once.
"""

import unicodedata
from itertools import accumulate, count
from operator import add, sub
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from classificoogle.features.blocks.definitions import BLOCKS, LETTERS, PAIRS, STEMS
from classificoogle.features.blocks.words import Words, cut_words
from classificoogle.reading.structure import zones as zone
from classificoogle.reading.structure.content import find_content, mark_opening
from classificoogle.reading.structure.lines import Structure

# Constants are arrays, as numpy would otherwise make one of them at each use.
BLOCK_MASK = np.array(31, np.uint32)

_MOST_LETTERS = 320
_HASH_MASK = np.array(~BLOCK_MASK)
_MIXERS = np.array(0x9E3779B1, np.uint32), np.array(0x85EBCA6B, np.uint32)
_SALTS = np.arange(len(BLOCKS), dtype=np.uint32) * np.uint32(0x27D4EB21)  # 1 modulo 32
_LETTER_SALT = np.array(_SALTS[LETTERS])

# A stream is one form of one block.
_STREAMS = [(index, form) for index, block in enumerate(BLOCKS) for form in block.forms]
_STREAM_FORMS = np.array([form for _, form in _STREAMS])
_STREAM_SALTS = np.array([[_SALTS[index]] for index, _ in _STREAMS])
_STREAM_ZONES = np.array([[BLOCKS[index].zones] for index, _ in _STREAMS], dtype=np.int32)


class Features(NamedTuple):
    keys: NDArray[np.uint32]  # sorted, each once
    # Shape (n_keys + 1,): the running total of occurrences before each key.
    totals: NDArray[np.intp]


class Tokens(NamedTuple):
    """A page cut into words, and every occurrence of a feature on it."""

    text: str
    words: Words
    zones: NDArray[np.int32]  # shape (n_words,)
    keys: NDArray[np.uint32]  # shape (n_occurrences,)
    spelled: list[slice]  # the parts of `text` whose letters are features

    def features(self) -> Features:
        keys = self.keys.copy()
        keys.sort()
        fresh = np.empty(len(keys) + 1, dtype=bool)
        fresh[0] = fresh[-1] = True
        np.not_equal(keys[1:], keys[:-1], fresh[1:-1])
        totals = fresh.nonzero()[0]
        return Features(keys.take(totals[:-1]), totals)

    def sources(self) -> NDArray[np.intp]:
        """The word that each of `keys` comes from. A pair's is its first word."""
        in_streams = (self.zones & _STREAM_ZONES).nonzero()[1]
        positions = np.concatenate([np.arange(span.start, span.stop) for span in self.spelled])
        # A run of letters belongs to the word that its third character is in, or follows.
        owners = self.words.befores.searchsorted(positions[2:-1]) - 1
        return np.concatenate((in_streams, owners.clip(0)))


def tokenise(page: Structure) -> Tokens:
    lines = page.lines
    text = f" {' '.join(lines)} "
    if not text.isascii() and ("\xad" in text or not unicodedata.is_normalized("NFC", text)):
        lines = [unicodedata.normalize("NFC", line.replace("\xad", "")) for line in lines]
        page = Structure(lines, page.zones)
        text = f" {' '.join(lines)} "
    words = cut_words(text)
    # For each line and the end: the position of the space before it, and its first word.
    spaces = list(map(add, accumulate(map(len, lines), initial=0), count()))
    firsts = words.befores.searchsorted(spaces).tolist()
    sizes = list(map(sub, firsts[1:], firsts))
    found = find_content(page.zones, sizes)
    opening = mark_opening(page, found, sizes)
    zones = np.array(found, dtype=np.int32).repeat(sizes)

    hashes = words.hashes
    pairs = hashes[PAIRS]
    np.multiply(hashes[STEMS], _MIXERS[0], pairs)
    pairs[:-1] += hashes[STEMS, 1:]
    streams = (hashes & _HASH_MASK).take(_STREAM_FORMS, 0)
    streams += _STREAM_SALTS
    keys = streams[(zones & _STREAM_ZONES).astype(bool)]
    spelled = _spans(spaces, [0, *opening] if page.zones[0] == zone.TITLE else opening)
    keys = np.concatenate((keys, _letter_runs(words, spelled)))
    return Tokens(text, words, zones, keys, spelled)


def _spans(spaces: list[int], lines: list[int]) -> list[slice]:
    """The first characters of these lines, each line with the space before it."""
    spans = []
    room, end = _MOST_LETTERS, 0
    for line in lines:
        start = spaces[line]
        end = min(spaces[line + 1], start + room)
        spans.append(slice(start, end))
        room -= end - start
        if not room:
            break
    return [*spans, slice(end, end + 1)]


def _letter_runs(words: Words, spans: list[slice]) -> NDArray[np.uint32]:
    """Every run of four characters in the spans. All that parts words counts as a space."""
    letters = np.concatenate([words.characters[span] for span in spans]).astype(np.uint32)
    twos = letters[:-1] * _MIXERS[0] + letters[1:]
    fours: NDArray[np.uint32] = twos[:-2] * _MIXERS[1] + twos[2:]
    fours &= _HASH_MASK
    fours += _LETTER_SALT
    return fours
