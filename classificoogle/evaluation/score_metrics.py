"""How well a model's scores match the labels: in order, in size, and as a filter at a cut."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from classificoogle.evaluation.metrics import Z, wilson_interval

# A model's score for each page, or None where it failed.
Answers = Sequence[float | None]
Numbers = NDArray[np.float64]


def standard_ranks(values: ArrayLike) -> Numbers:
    """Ranks with mean 0 and variance 1, or all 0. Equal values share their mean rank."""
    _, places, counts = np.unique(values, return_inverse=True, return_counts=True)
    ranks = (counts.cumsum() - counts / 2)[places] - len(places) / 2
    return np.asarray(ranks / (ranks.std() or 1))


def spearman(first: ArrayLike, second: ArrayLike) -> float:
    """The correlation of the ranks. It is 0 if all of either are equal."""
    return float(np.mean(standard_ranks(first) * standard_ranks(second)).clip(-1, 1))


def with_failures_misplaced(labels: Sequence[float], answers: Answers) -> Numbers:
    """A page that failed ranks last if its label is in the upper half, and else first."""
    given = np.array(answers, np.float64)
    return np.where(np.isnan(given), np.where(standard_ranks(labels) > 0, -np.inf, np.inf), given)


def rank_influences(labels: Sequence[float], answers: Answers) -> tuple[float, Numbers]:
    """The rank correlation, and how far each page moves it, taking the ranks as given."""
    first, second = standard_ranks(labels), standard_ranks(with_failures_misplaced(labels, answers))
    correlation = spearman(first, second)
    return correlation, (first * second - correlation * (first**2 + second**2) / 2) / len(first)


class ScoreMetrics(NamedTuple):
    """A model file stores these fields by name."""

    pages: int
    # Pages that got no score. Each counts as if it had got one at the wrong end of the scale.
    failed: int
    spearman: float
    # At 95%.
    interval: tuple[float, float]
    # The mean absolute error, and that of giving every page the labels' median.
    mean_error: float
    baseline_error: float

    @classmethod
    def of(cls, labels: Sequence[float], answers: Answers) -> Self:
        truth, given = np.array(labels, np.float64), with_failures_misplaced(labels, answers)
        failed, correlation = np.isinf(given), spearman(truth, given)
        worst = np.maximum(truth - truth.min(), truth.max() - truth)
        return cls(
            pages=len(truth),
            failed=int(failed.sum()),
            spearman=correlation,
            interval=_interval(correlation, len(truth)),
            mean_error=float(np.where(failed, worst, abs(given - truth)).mean()),
            baseline_error=float(abs(truth - np.median(truth)).mean()),
        )

    def to_dict(self) -> dict[str, Any]:
        return self._asdict() | {"interval": list(self.interval)}


def _interval(correlation: float, pages: int) -> tuple[float, float]:
    """Fisher's transformation, with Bonett and Wright's variance for ranks."""
    if pages <= 3:
        return -1.0, 1.0
    # So few pages in the right order do not prove that all would be.
    most = 1 - 1 / pages**2
    centre = math.atanh(min(max(correlation, -most), most))
    margin = Z * math.sqrt((1 + correlation**2 / 2) / (pages - 3))
    low, high = math.tanh(centre - margin), math.tanh(centre + margin)
    return min(low, correlation), max(high, correlation)


class Cut(NamedTuple):
    """A filter that keeps the pages with at least this score. One that fails is not kept."""

    at: float
    # Pages whose label reaches it, pages that are kept, and pages that are both.
    positives: int
    kept: int
    found: int
    # Those whose label reaches it, among as many of the best-scored pages as there are `positives`.
    found_at_top: int

    @classmethod
    def of(cls, labels: Sequence[float], answers: Answers, at: float) -> Self:
        given, reaches = np.array(answers, np.float64), np.array(labels) >= at
        kept, positives = given >= at, int(reaches.sum())
        # NaN sorts last. Among equal scores, the wrong pages come first.
        top = np.lexsort((reaches, -given))[:positives]
        at_top = (reaches & ~np.isnan(given))[top]
        return cls(at, positives, int(kept.sum()), int((kept & reaches).sum()), int(at_top.sum()))

    def to_dict(self) -> dict[str, Any]:
        _, positives, kept, found, at_top = self
        return {
            "cut": self.at,
            "positives": positives,
            "kept": kept,
            "precision": found / kept if kept else None,
            "precision_interval": list(wilson_interval(found, kept)) if kept else None,
            "recall": found / positives if positives else None,
            "recall_interval": list(wilson_interval(found, positives)) if positives else None,
            "precision_of_top": at_top / positives if positives else None,
        }
