"""From a page's raw score and its style to a score in the user's units."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from classificoogle.domain.result import Evidence
from classificoogle.features.blocks.style import MEASURES


class Term(NamedTuple):
    """A measure of style adds its `slope` times its distance from the `usual` value."""

    slope: float
    usual: float
    # It counts only within the range that training saw, or a very long page would outscore all.
    lowest: float
    highest: float


class Line(NamedTuple):
    """There is one for each view."""

    slope: float
    offset: float
    # The fields of a `Term` for each of the `MEASURES`.
    terms: Sequence[Sequence[float]]

    def score(self, raw: float, style: Sequence[float]) -> float:
        total = self.slope * raw + self.offset
        for (slope, usual, lowest, highest), value in zip(self.terms, style, strict=False):
            within = lowest if value < lowest else highest if value > highest else value
            total += slope * (within - usual)
        return total

    def evidence(self, style: Sequence[float]) -> Iterator[Evidence]:
        for term, value, (low, high) in zip(self.terms, style, MEASURES, strict=True):
            weight = Line(0.0, 0.0, [term]).score(0.0, [value])
            yield Evidence(high if value > Term(*term).usual else low, "style", weight)
