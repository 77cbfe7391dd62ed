# cython: boundscheck=False
"""Looking a page's features up in a vocabulary, and giving each its value.

`weigh` checks its ranges as it begins, and the table holds only columns that exist.
"""

import math

import numpy as np
from numpy.typing import NDArray

from classificoogle.features.blocks.definitions import BLOCK_MASK, TEXT
from classificoogle.runtime import intrinsics
from classificoogle.runtime.memory import Numbers, zeros

_LOGS: Numbers = np.array([1 + math.log(max(count, 1)) for count in range(256)]).data
# By a bit's place and a byte: which of the byte's set bits that is, from 1, or 0 if it is not set.
_RANKS = [
    (byte % (2 << bit)).bit_count() * (byte >> bit & 1) for bit in range(8) for byte in range(256)
]
# The tables are too large for the processor's cache, so each read is announced this early.
_AHEAD = 32


def damped(count: int) -> float:
    """What a feature weighs that occurs so often."""
    weight: float = _LOGS[count] if count < len(_LOGS) else 1 + math.log(count)
    return weight


class FeatureTable:
    def __init__(
        self, keys: NDArray[np.uint32], rarities: NDArray[np.float32], repeats: bool, shift: int
    ) -> None:
        """`keys[1:]` are sorted, and no two are alike when shifted to their slot.

        So a key's column follows from how many slots before its own are taken. For each group of
        eight slots the table has a bit for each, below the column of the group's first key.
        """
        if not 0 < len(keys) == len(rarities):
            raise ValueError("keys and rarities of other shapes")
        taken = np.zeros(1 << (32 - shift), np.uint8)
        taken[keys[1:] >> shift] = 1
        bits = np.packbits(taken, bitorder="little")
        sizes = np.bitwise_count(bits)
        firsts = 1 + np.cumsum(sizes, dtype=np.uint32) - sizes
        self._groups = zeros("I", len(bits), is_dense=True)
        np.asarray(self._groups)[:] = firsts << 8 | bits
        self._keys: Numbers = keys.data
        self._rarities: Numbers = rarities.data
        self._repeats, self._shift = repeats, shift

    def weigh(
        self, keys: Numbers, counts: Numbers, size: int, columns: Numbers, values: Numbers
    ) -> float:
        """Fill in the columns and values of a `Vector` for the first `size` features.

        They come block by block. Returns the share of the page's wording that the vocabulary has,
        rare words counting most.
        """
        if size > min(len(keys), len(counts), len(columns), len(values)):
            raise IndexError("fewer features than that")
        self._find_slots(keys, size, columns)
        self._match(keys, size, columns, values)
        if self._repeats:
            for at in range(size):
                values[at] *= damped(counts[at])
        return _normalise(keys, size, columns, values)

    def _find_slots(self, keys: Numbers, size: int, columns: Numbers) -> None:
        """The column whose key has the same slot, or 0."""
        groups, shift, ahead = self._groups, self._shift, _AHEAD
        for at in range(size):
            if at + ahead < size:
                intrinsics.prefetch(groups, keys[at + ahead] >> shift >> 3)
            slot = keys[at] >> shift
            group = groups[slot >> 3]
            rank = _RANKS[(slot & 7) << 8 | group & 255]
            columns[at] = ((group >> 8) + rank - 1) * (rank != 0)

    def _match(self, keys: Numbers, size: int, columns: Numbers, values: Numbers) -> None:
        """Keep the columns that have the very key, and take their rarities."""
        known, rarities, ahead = self._keys, self._rarities, _AHEAD
        for at in range(size):
            if at + ahead < size:
                intrinsics.prefetch(known, columns[at + ahead])
            column = columns[at]
            column *= known[column] == keys[at]
            columns[at], values[at] = column, rarities[column]


def _normalise(keys: Numbers, size: int, columns: Numbers, values: Numbers) -> float:
    """Give each block unit length. Returns the known features' share of the `text` block's."""
    start, familiarity, block_mask = 0, 0.0, BLOCK_MASK
    while start < size:
        block, end, squares = keys[start] & block_mask, start, 0.0
        while end < size and keys[end] & block_mask == block:
            value = values[end]
            squares += value * value
            end += 1
        if block == TEXT and squares:
            for at in range(start, end):
                value = values[at] * (columns[at] != 0)
                familiarity += value * value
            familiarity /= squares
        factor = 1 / math.sqrt(squares) if squares else 0.0
        for at in range(start, end):
            values[at] *= factor
        start = end
    return familiarity
