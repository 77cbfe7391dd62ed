"""The features that a model knows, and a page as a vector over them."""

from collections.abc import Iterable
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from classificoogle.features.blocks.definitions import BLOCK_MASK
from classificoogle.features.blocks.tokens import Features
from classificoogle.features.blocks.weighing import FeatureTable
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
    """Column 0 is for the unknown, then come `keys[1:]`, and then any columns of meaning."""

    def __init__(self, keys: Keys, rarities: NDArray[np.float32], repeats: bool) -> None:
        self.keys = keys  # sorted after the first
        self.rarities = rarities
        self.repeats = repeats
        self.table = FeatureTable(keys, rarities, repeats, int(_shift_for(len(keys))))

    @classmethod
    def of(cls, keys: Keys, counts: Counts, pages: int, weighting: Weighting) -> Self:
        """From what `count_features` returns."""
        rarities = (inverse_frequencies(counts, pages) ** weighting.rarity).astype(np.float32)
        return cls(np.append(np.uint32(0), keys), rarities, weighting.repeats)

    def blocks(self, of_meaning: NDArray[np.intp]) -> NDArray[np.intp]:
        """The block of each column, given that of each column of meaning."""
        return np.append((self.keys & BLOCK_MASK).astype(np.intp), of_meaning)

    def vector(self, features: Features, meaning: Vector | None = None) -> Vector:
        keys, counts = features
        columns, values = np.empty(len(keys), np.int32), np.empty(len(keys), np.float32)
        self.table.weigh(keys.data, counts.data, len(keys), columns.data, values.data)
        blocks = (keys & BLOCK_MASK).astype(np.intp)
        if meaning is None:
            return Vector(columns, values, blocks)
        return Vector(
            np.append(columns, meaning.columns + len(self.keys)),
            np.append(values, meaning.values),
            np.append(blocks, meaning.blocks),
        )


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
    # Of features that would share a slot, one in a few hundred, the commoner stays.
    while True:
        slots = keys >> _shift_for(len(keys) + 1)
        order = np.lexsort((-counts, slots))
        kept = order[_firsts(slots[order])]
        if len(kept) == len(keys):
            return keys, counts
        keys, counts = keys[kept], counts[kept]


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
