"""Telling pages on a model's topics from others, by their likeness to the training pages.

A page's likeness is the tf.idf cosine of its words with its category's centroid, less what the
strongest word adds: one known word is not enough to go by.
"""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from classificoogle.domain.uncertainty import OFF_TOPIC, TOO_LITTLE_TEXT

# Thresholds are kept for this many even steps of strictness above 0.
STEPS = 20
STRICTNESSES = [(step + 1) / STEPS for step in range(STEPS)]

# At the default strictness this share of the held-out pages, divided by the number of folds, is
# flagged: a twentieth with five. With fewer, a fold's centroids lack much that the model's have,
# and every likeness is lower there than it will be.
_FLAGGED = 0.25
# However alike those pages are, the threshold is at most this part of their median, and this.
_HIGHEST_PART, _HIGHEST = 0.85, 0.2
# A single word has no likeness. It never passes, unless the training texts are as short.
_LOWEST, _FEW_TERMS = 1e-6, 2
# A flagged page is short, and not off topic, if it has under this part of the usual words.
_SHORT = 0.2


def step_of(strictness: float) -> int:
    return max(int(strictness * STEPS + 0.5), 1) - 1


def times_the_default(strictness: float) -> float:
    """By how much more than the default a strictness flags."""
    return math.pow(2 * strictness, 1.5)


def reach_of(strictness: float) -> float:
    """By how much more than the default a strictness may raise a threshold."""
    return math.sqrt(2 * strictness)


class Typicality:
    def __init__(self, usual_size: float, thresholds: list[float]) -> None:
        """A page's size is the number of its different terms."""
        self._usual_size, self._thresholds = usual_size, thresholds

    def reason(self, likeness: float, size: float, strictness: float) -> str | None:
        """Why a page is unlike the training pages, if it is."""
        least = self._thresholds[step_of(strictness)]
        if not strictness or _for_size(likeness, size, self._usual_size) >= least:
            return None
        return TOO_LITTLE_TEXT if size < _SHORT * self._usual_size else OFF_TOPIC

    def passes(self, pages: Sequence[Sequence[float]]) -> Any:
        """Shape (n_steps, n_pages), for each page's likeness and size."""
        passes = [
            [not self.reason(likeness, size, each) for likeness, size in pages]
            for each in STRICTNESSES
        ]
        return np.array(passes, bool)

    def to_dict(self) -> dict[str, Any]:
        return {"usual_size": self._usual_size, "thresholds": self._thresholds}


def fit_typicality(
    likenesses: Sequence[float], sizes: Sequence[float], folds: int, least: float = 0.0
) -> Typicality:
    """From held-out pages, of which the `least` share is flagged. Without any, all pages pass."""
    if not len(sizes):
        return passing_all()
    usual = max(float(np.median(sizes)), 1.0)
    values = [_for_size(each, size, usual) for each, size in zip(likenesses, sizes, strict=True)]
    highest = min(_HIGHEST_PART * float(np.median(values)), _HIGHEST)
    shares = [max(_FLAGGED / folds, least) * times_the_default(each) for each in STRICTNESSES]
    quantiles = np.quantile(values, shares)
    reaches = np.array(list(map(reach_of, STRICTNESSES)))
    lowest = _LOWEST if usual > _FEW_TERMS else 0.0
    return Typicality(usual, np.minimum(quantiles, highest * reaches).clip(lowest).tolist())


def stored_typicality(state: dict[str, Any]) -> Typicality:
    """A model of release 1.0.0 has none, and every page passes."""
    return Typicality(**state["typicality"]) if "typicality" in state else passing_all()


def passing_all() -> Typicality:
    return Typicality(1.0, [0.0] * STEPS)


def _for_size(likeness: float, size: float, usual: float) -> float:
    # A long page on any subject meets many of a centroid's words by chance.
    return likeness * math.sqrt(usual / size) if size > usual else likeness
