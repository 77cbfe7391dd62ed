"""The features that a model knows, and a page as a vector over them."""

from collections.abc import Iterable
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from classificoogle.features.blocks.definitions import BLOCK_MASK, WORD_VECTORS
from classificoogle.features.blocks.tokens import Features
from classificoogle.features.blocks.weighing import FeatureTable
from classificoogle.features.blocks.word_vectors import WordVectors
from classificoogle.runtime.parallel import batched

Keys = NDArray[np.uint32]
Counts = NDArray[np.int32]

_COUNTED_AT_ONCE = 5_000_000
_MOST_COUNTED = 20_000_000


class Weighting(NamedTuple):
    """A feature weighs `idf ** rarity`, times `1 + ln count` if `repeats` count."""

    repeats: bool
    rarity: float


class Vector(NamedTuple):
    """A page's features, then its meaning. Each block has unit length.

    Unknown features are in column 0, which has no weights. They count towards the length, so a
    page full of them scores weakly.
    """

    columns: NDArray[np.int32]
    values: NDArray[np.float32]
    blocks: NDArray[np.intp]


class Vocabulary:
    """Column 0 is for the unknown, then come `keys[1:]`, a word vector, and columns of meaning.

    Only training has word vectors. A model has them folded into the weights of its keys.
    """

    def __init__(
        self,
        keys: Keys,
        rarities: NDArray[np.float32],
        repeats: bool,
        word_vectors: WordVectors | None = None,
    ) -> None:
        self.keys = keys  # sorted after the first
        self.rarities = rarities
        self.repeats = repeats
        self.table = FeatureTable(keys, rarities, repeats, int(_shift_for(len(keys))))
        self._word_vectors = word_vectors
        self._summed = np.full(word_vectors.dimensions if word_vectors else 0, WORD_VECTORS)
        self._first_meaning = len(keys) + len(self._summed)

    @classmethod
    def of(
        cls,
        keys: Keys,
        counts: Counts,
        pages: int,
        weighting: Weighting,
        word_vectors: WordVectors | None = None,
    ) -> Self:
        """From what `count_features` returns."""
        rarities = (inverse_frequencies(counts, pages) ** weighting.rarity).astype(np.float32)
        return cls(np.append(np.uint32(0), keys), rarities, weighting.repeats, word_vectors)

    def blocks(self, of_meaning: NDArray[np.intp]) -> NDArray[np.intp]:
        """The block of each column, given that of each column of meaning."""
        return np.concatenate(((self.keys & BLOCK_MASK).astype(np.intp), self._summed, of_meaning))

    def vector(self, features: Features, meaning: Vector | None = None) -> Vector:
        keys, counts = features
        columns, values = np.empty(len(keys), np.int32), np.empty(len(keys), np.float32)
        self.table.weigh(keys.data, counts.data, len(keys), columns.data, values.data)
        parts = [Vector(columns, values, (keys & BLOCK_MASK).astype(np.intp))]
        if self._word_vectors:
            own = np.arange(len(self.keys), self._first_meaning, dtype=np.int32)
            parts.append(Vector(own, self._word_vectors.total(keys, values), self._summed))
        if meaning:
            parts.append(meaning._replace(columns=meaning.columns + self._first_meaning))
        return Vector(*map(np.concatenate, zip(*parts, strict=True))) if parts[1:] else parts[0]

    def folded(
        self, weights: NDArray[np.float32]
    ) -> tuple["Vocabulary", NDArray[np.float32], NDArray[np.intp]]:
        """A vocabulary and weights that give the same scores without word vectors.

        It has their keys too. The last result is the old column of each of its keys, or 0.
        """
        if not (words := self._word_vectors):
            return self, weights, np.arange(len(self.keys))
        keys = np.append(self.keys[1:], np.setdiff1d(words.keys, self.keys))
        old = np.arange(1, len(keys) + 1)
        kept = _one_to_a_slot(keys, -old)
        keys, old = np.append(np.uint32(0), keys[kept]), np.append(0, old[kept])
        old[old >= len(self.keys)] = 0
        folded = np.concatenate((weights[old], weights[self._first_meaning :]))
        _, own, theirs = np.intersect1d(keys, words.keys, assume_unique=True, return_indices=True)
        folded[own] += words.folded(weights[len(self.keys) : self._first_meaning])[theirs]
        return Vocabulary(keys, self.rarities[old], self.repeats), folded, old


def inverse_frequencies(counts: Counts, pages: int) -> NDArray[np.float64]:
    """The idf of each column. An unknown feature counts as being in one page."""
    idf: NDArray[np.float64] = 1 + np.log((pages + 1) / (np.append(1, counts) + 1))
    return idf


def count_features(pages: Iterable[Features], most: int) -> tuple[Keys, Counts]:
    """Up to `most` features, those in the most pages, and the number of pages that have each."""
    keys, counts = np.zeros(0, np.uint32), np.zeros(0, np.int32)
    for batch in batched((page.keys for page in pages), _COUNTED_AT_ONCE, _COUNTED_AT_ONCE, len):
        new_keys, new_counts = np.unique(np.concatenate(batch), return_counts=True)
        keys = np.concatenate((keys, new_keys))
        order = keys.argsort(kind="stable")
        keys, counts = keys[order], np.concatenate((counts, new_counts.astype(np.int32)))[order]
        firsts = _firsts(keys)
        counts = np.add.reduceat(counts, firsts, dtype=np.int32)
        keys, counts = _commonest(keys[firsts], counts, _MOST_COUNTED)
    keys, counts = _commonest(keys, counts, most)
    kept = _one_to_a_slot(keys, counts)
    return keys[kept], counts[kept]


def _one_to_a_slot(keys: Keys, priorities: NDArray[np.integer]) -> NDArray[np.intp]:
    """The places of the keys to keep, by key. Of those that share a slot, only one can stay."""
    kept = np.arange(len(keys))
    while True:
        slots = keys[kept] >> _shift_for(len(kept) + 1)
        order = np.lexsort((-priorities[kept], slots))
        kept = kept[order[_firsts(slots[order])]]
        if len(kept) == len(slots):
            return kept


def _shift_for(size: int) -> np.uint32:
    return np.uint32(32 - min(max(size.bit_length() + 4, 20), 23))


def _firsts(ordered: Keys) -> NDArray[np.intp]:
    return np.flatnonzero(np.append(True, ordered[1:] != ordered[:-1])[: len(ordered)])


def _commonest(keys: Keys, counts: Counts, most: int) -> tuple[Keys, Counts]:
    if len(keys) <= most:
        return keys, counts
    least = np.partition(counts, -most - 1)[-most - 1]
    kept = counts > least
    if kept.sum() < most // 4:
        # Nearly all are tied. An even stride over their hashes favours none.
        tied = np.flatnonzero(counts == least)
        kept[tied[:: 1 + len(tied) // (most - kept.sum())]] = True
    return keys[kept], counts[kept]
