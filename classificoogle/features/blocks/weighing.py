"""Looking a page's features up in a vocabulary, and giving each its value."""

import math

import numpy as np
from numpy.typing import NDArray

from classificoogle.features.blocks.definitions import BLOCK_MASK, TEXT
from classificoogle.runtime.memory import Numbers

_LOGS: Numbers = np.array([1 + math.log(max(count, 1)) for count in range(256)]).data


class FeatureTable:
    def __init__(
        self, keys: NDArray[np.uint32], rarities: NDArray[np.float32], repeats: bool, shift: int
    ) -> None:
        """No two of `keys[1:]` are alike when shifted, so the table has no collisions."""
        slots = np.zeros(1 << (32 - shift), np.int32)
        slots[keys[1:] >> shift] = np.arange(1, len(keys))
        self._slots: Numbers = slots.data
        self._keys: Numbers = keys.data
        self._rarities: Numbers = rarities.data
        self._repeats, self._shift = repeats, shift

    def weigh(
        self, keys: Numbers, counts: Numbers, size: int, columns: Numbers, values: Numbers
    ) -> None:
        """Fill in the columns and values of a `Vector` for the first `size` features."""
        slots, known, rarities = self._slots, self._keys, self._rarities
        # In loops of their own, so that the processor waits for many slots at once.
        for at in range(size):
            columns[at] = slots[keys[at] >> self._shift]
        for at in range(size):
            columns[at] *= known[columns[at]] == keys[at]
            values[at] = rarities[columns[at]]
        squares = [0.0] * 32
        for at in range(size):
            if self._repeats:
                count = counts[at]
                values[at] *= _LOGS[count] if count < len(_LOGS) else 1 + math.log(count)
            value = values[at]
            squares[keys[at] & BLOCK_MASK] += value * value
        for block in range(32):
            squares[block] = 1 / math.sqrt(squares[block]) if squares[block] else 0.0
        for at in range(size):
            values[at] *= squares[keys[at] & BLOCK_MASK]


def familiarity(keys: Numbers, size: int, columns: Numbers, values: Numbers) -> float:
    """The share of a page's wording that the model knows, rare words counting most."""
    share = 0.0
    for at in range(size):
        value = values[at]
        share += value * value * ((keys[at] & BLOCK_MASK == TEXT) & (columns[at] != 0))
    return share
