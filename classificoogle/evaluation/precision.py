"""The least score at which a category's pages can be kept with a wanted precision."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

from classificoogle.domain.errors import ClassificoogleError
from classificoogle.evaluation.metrics import wilson_interval

# A threshold must keep so many pages, or half of the category's: fewer may be right by luck.
_FEWEST_KEPT = 10
_DECIMALS = range(3, 16)


class PrecisionTarget(NamedTuple):
    category: str
    precision: float

    def check(self) -> None:
        if not 0 < self.precision <= 1:
            raise ClassificoogleError(
                "bad_request", f"A precision is above 0 and at most 1, not {self.precision}."
            )


class OperatingPoint(NamedTuple):
    """A threshold and the pages that it keeps. It is None if no threshold is precise enough."""

    threshold: float | None
    kept: int
    # Pages of the category: among those kept, and in all.
    found: int
    positives: int

    def to_dict(self) -> dict[str, Any]:
        kept, found = self.kept, self.found
        return {
            "threshold": self.threshold,
            "kept": kept,
            "precision": found / kept if kept else None,
            "precision_interval": list(wilson_interval(found, kept)) if kept else None,
            "recall": found / self.positives if kept else None,
            "recall_interval": list(wilson_interval(found, self.positives)) if kept else None,
        }


def find_threshold(pages: Sequence[tuple[float | None, bool]], precision: float) -> OperatingPoint:
    """The threshold with the best recall at that precision.

    Each page is its score, or None if it failed, and whether it belongs to the category.
    """
    positives = sum(belongs for _, belongs in pages)
    ranked = sorted(
        ((score, belongs) for score, belongs in pages if score is not None), reverse=True
    )
    best, found = OperatingPoint(None, 0, 0, positives), 0
    for kept, (score, belongs) in enumerate(ranked, 1):
        found += belongs
        below = ranked[kept][0] if kept < len(ranked) else -math.inf
        is_enough = kept >= min(_FEWEST_KEPT, positives / 2) and found >= precision * kept - 1e-9
        # No threshold can part equal scores, and a lower one must find more to be of use.
        if is_enough and below < score and found > best.found:
            best = OperatingPoint(short_threshold(score, below), kept, found, positives)
    return best


def short_threshold(score: float, below: float) -> float:
    """A threshold that is short enough to type, and keeps the same pages as `score`."""
    shorter = (math.floor(score * 10**decimals) / 10**decimals for decimals in _DECIMALS)
    return next((each for each in shorter if below < each <= score), score)
