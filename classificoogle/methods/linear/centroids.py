"""The categories' tf.idf centroids over the `text` block, by which a page is on topic or not."""

import math

import numpy as np
from numpy.typing import NDArray

from classificoogle.features.blocks.definitions import BLOCK_MASK, TEXT
from classificoogle.features.blocks.weighing import damped
from classificoogle.runtime import intrinsics
from classificoogle.runtime.memory import Numbers

# A weight is kept in a byte, as its root times this.
_LEVELS = 255
# Each is announced to the processor's cache so many features early.
_AHEAD = 24


def term_columns(keys: NDArray[np.uint32]) -> NDArray[np.intp]:
    """Those of a vocabulary's columns that centroids have, beginning with that for the unknown."""
    return np.append(0, 1 + np.flatnonzero(keys[1:] & BLOCK_MASK == TEXT))


def quantised(weights: NDArray[np.float32]) -> NDArray[np.uint8]:
    levels: NDArray[np.uint8] = np.rint(_LEVELS * np.sqrt(weights)).astype(np.uint8)
    return levels


class Centroids:
    def __init__(self, idf: NDArray[np.float32], levels: NDArray[np.uint8]) -> None:
        """`idf` has shape (n_columns,), and `levels` (n_columns, n_categories)."""
        self._idf: Numbers = idf.data
        self._levels: Numbers = levels.data

    def likeness(
        self, keys: Numbers, counts: Numbers, columns: Numbers, size: int, category: int
    ) -> tuple[float, int]:
        """What `Typicality` judges, for the first `size` features as an `Extractor` gives them."""
        idf, levels, found, block_mask, text = self._idf, self._levels, 0, BLOCK_MASK, TEXT
        while found < size and keys[found] & block_mask == text:
            found += 1
        product = squares = first = second = 0.0
        for at in range(found):
            if at + _AHEAD < found:
                intrinsics.prefetch_cell(levels, columns[at + _AHEAD], category)
            column = columns[at]
            value, level = idf[column] * damped(counts[at]), levels[column, category]
            part = value * level * level
            product, squares = product + part, squares + value * value
            # A word is two features, itself and its stem.
            first, second = max(first, part), max(second, min(first, part))
        length = _LEVELS * _LEVELS * math.sqrt(squares or 1.0)
        return max(product - first - second, 0.0) / length, found
