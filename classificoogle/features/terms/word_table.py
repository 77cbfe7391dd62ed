"""From a page's words to a centroid model's columns, with few Python steps and little stemming."""

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import accumulate

import numpy as np
from numpy.typing import NDArray

from classificoogle.features.terms.analyser import term_of, words
from classificoogle.reading.places import MAX_WORD_LENGTH

# The words that a model brings along, and the others that it remembers before it starts afresh.
COMMON_WORDS = 50_000
MAX_RARE_WORDS = 200_000

# A word's key is a 64-bit hash of this many bytes: its letters, then zeros.
_WIDTH = 16
_BYTES = np.dtype((np.void, _WIDTH))
_MASKS = (np.tri(_WIDTH + 1, _WIDTH, -1, np.uint8) * np.uint8(255)).view(np.uint64)
_MIX = np.array([0x9E3779B97F4A7C15, 0xC2B2AE3D27D4EB4F], np.uint64)
_PADDING = b" " * _WIDTH


class WordTable:
    """Counts words by column, for one field. Threads may share it.

    A dictionary would do, but spends most of its time waiting for memory. So the common words are
    also in a hash table of arrays, in which a whole page's words are looked up at once.
    """

    def __init__(self, columns: dict[str, int], width: int, common: Sequence[bytes]) -> None:
        """`columns` are by term, and below `width`. Words of no term get the column `width`."""
        self._width = width
        self._by_word = _Columns(columns, width)
        # Longer words would share their keys. Of two words in one slot, the commoner stays.
        short = [word for word in common if len(word) < _WIDTH]
        keys = np.array(short, f"S{_WIDTH}").view(np.uint64).reshape(-1, 2).dot(_MIX)
        bits = len(short).bit_length() + 2
        self._shift = np.uint64(64 - bits)
        slots, kept = np.unique(keys >> self._shift, return_index=True)
        self._keys = np.zeros(1 << bits, np.uint64)
        self._columns = np.zeros(1 << bits, np.int32)
        self._keys[slots] = keys[kept]
        self._columns[slots] = [self._by_word.find(short[index]) for index in kept.tolist()]

    def column(self, word: bytes) -> int:
        return self._by_word[word]

    def count(self, texts: list[bytes], weights: NDArray[np.float64]) -> NDArray[np.float64]:
        """The summed weight of the words in each column, shape (width + 1,).

        Each text has a weight for its words, and holds only the letters a to z and spaces.
        """
        text = b" ".join([b"", *texts, _PADDING])
        letters = np.frombuffer(text, np.uint8) > 32
        edges = (letters[1:] != letters[:-1]).nonzero()[0] + 1
        starts, ends = edges[::2], edges[1::2]
        windows: NDArray[np.void] = np.ndarray(len(text) - _WIDTH, _BYTES, text, strides=1)
        padded = windows[starts].view(np.uint64).reshape(-1, 2)
        padded &= _MASKS.take(ends - starts, 0, mode="clip")
        keys = padded.dot(_MIX)
        slots = (keys >> self._shift).view(np.int64)
        columns = self._columns.take(slots)
        rare = (self._keys.take(slots) != keys).nonzero()[0]
        by_word = self._by_word
        spans = zip(starts[rare].tolist(), ends[rare].tolist(), strict=True)
        columns[rare] = [by_word[text[start:end]] for start, end in spans]
        limits = np.array(list(accumulate([len(each) + 1 for each in texts])))
        weight_of_word = weights.take(limits.searchsorted(starts))
        return np.bincount(columns, weight_of_word, self._width + 1)  # type: ignore[return-value]


class _Columns(dict[bytes, int]):
    """A bounded cache, so that a word is stemmed once."""

    def __init__(self, columns: dict[str, int], none: int) -> None:
        self._by_term: dict[bytes | None, int] = {term.encode(): n for term, n in columns.items()}
        self._none = none

    def find(self, word: bytes) -> int:
        return self._by_term.get(term_of(word), self._none)

    def __missing__(self, word: bytes) -> int:
        if len(self) >= MAX_RARE_WORDS:
            self.clear()
        column = self.find(word)
        if len(word) <= MAX_WORD_LENGTH:
            self[word] = column
        return column


def common_words(texts: Iterable[str]) -> list[bytes]:
    """The words worth having in a table from the start, commonest first.

    A word of one page alone is left out: it is unlikely to come again, and may be private.
    """
    pages: Counter[bytes] = Counter()
    for text in texts:
        pages.update(set(words(text)))
    shared = sorted(word for word, n in pages.items() if n > 1 and len(word) <= MAX_WORD_LENGTH)
    return sorted(shared, key=pages.__getitem__, reverse=True)[:COMMON_WORDS]
