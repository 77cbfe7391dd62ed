"""The raw scores of the page that an extractor holds."""

import numpy as np
from numpy.typing import NDArray

from classificoogle.features.blocks.extraction import Extractor
from classificoogle.features.blocks.weighing import FeatureTable
from classificoogle.runtime import intrinsics
from classificoogle.runtime.memory import Numbers


class Scorer:
    def __init__(
        self, table: FeatureTable, steps: NDArray[np.int16], step: float, intercepts: list[float]
    ) -> None:
        """The weights are `steps * step`, with a row for each column, as `add_rows` takes them."""
        self._table, self._step, self._intercepts = table, step, intercepts
        self._steps: Numbers = steps.data

    def score(self, page: Extractor) -> tuple[list[float], float]:
        """The scores by category, and the familiarity of the page's wording."""
        columns, values, size = page.columns, page.values, page.tally.size
        familiarity = self._table.weigh(page.tally.keys, page.tally.counts, size, columns, values)
        sums = page.cleared_sums(self._steps.shape[1])
        intrinsics.add_rows(self._steps, columns, values, size, sums)
        scores = []
        for category in range(len(self._intercepts)):
            intercept = self._intercepts[category]
            scores.append(sums[category] * self._step + intercept)
        return scores, familiarity
