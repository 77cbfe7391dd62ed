"""The raw scores of the page that an extractor holds."""

import numpy as np
from numpy.typing import NDArray

from classificoogle.features.blocks.extraction import Extractor
from classificoogle.features.blocks.weighing import FeatureTable
from classificoogle.runtime.memory import Numbers


class Scorer:
    def __init__(
        self, table: FeatureTable, weights: NDArray[np.float32], intercepts: list[float]
    ) -> None:
        """`weights` has shape (n_columns, n_categories)."""
        self._table = table
        self._weights: Numbers = weights.data
        self._intercepts = intercepts

    def score(self, page: Extractor) -> tuple[list[float], float]:
        """The scores by category, and the familiarity of the page's wording."""
        columns, values, size = page.columns, page.values, page.size
        familiarity = self._table.weigh(page.keys, page.counts, size, columns, values)
        weights, categories = self._weights, len(self._intercepts)
        scores = []
        # Four sums at a time stay in the processor's registers.
        for first in range(0, categories, 4):
            second, third = min(first + 1, categories - 1), min(first + 2, categories - 1)
            fourth = min(first + 3, categories - 1)
            a = b = c = d = 0.0
            for at in range(size):
                column, value = columns[at], values[at]
                a += value * weights[column, first]
                b += value * weights[column, second]
                c += value * weights[column, third]
                d += value * weights[column, fourth]
            scores += [a, b, c, d]
        for category in range(categories):
            scores[category] += self._intercepts[category]
        return scores[:categories], familiarity
