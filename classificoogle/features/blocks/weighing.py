"""Looking a page's features up in a vocabulary, and giving each its value."""

import math

import numpy as np
from numpy.typing import NDArray

from classificoogle.features.blocks.definitions import BLOCK_MASK, TEXT
from classificoogle.runtime import intrinsics
from classificoogle.runtime.memory import Numbers, zeros

_LOGS: Numbers = np.array([1 + math.log(max(count, 1)) for count in range(256)]).data
_BITS_SET = bytes(byte.bit_count() for byte in range(256))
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

        Returns the share of the page's wording that the vocabulary has, rare words counting most.
        """
        self._find_columns(keys, size, columns)
        known, rarities, repeats, block_mask = self._keys, self._rarities, self._repeats, BLOCK_MASK
        squares, familiar, text = [0.0] * 32, 0.0, TEXT
        for at in range(size):
            if at + _AHEAD < size:
                intrinsics.prefetch(known, columns[at + _AHEAD])
            key, column = keys[at], columns[at]
            column *= known[column] == key
            value = rarities[column]
            if repeats:
                value *= damped(counts[at])
            columns[at], values[at] = column, value
            squares[key & block_mask] += value * value
            familiar += value * value * ((key & block_mask == text) & (column != 0))
        familiarity = familiar / (squares[text] or 1.0)
        for block in range(32):
            squares[block] = 1 / math.sqrt(squares[block]) if squares[block] else 0.0
        for at in range(size):
            values[at] *= squares[keys[at] & block_mask]
        return familiarity

    def _find_columns(self, keys: Numbers, size: int, columns: Numbers) -> None:
        """The column whose key has the same slot, or 0."""
        groups, shift, bits_set = self._groups, self._shift, _BITS_SET
        for at in range(size):
            if at + _AHEAD < size:
                intrinsics.prefetch(groups, keys[at + _AHEAD] >> shift >> 3)
            slot = keys[at] >> shift
            group, bit = groups[slot >> 3], slot & 7
            columns[at] = ((group >> 8) + bits_set[group & ((1 << bit) - 1)]) * (group >> bit & 1)
