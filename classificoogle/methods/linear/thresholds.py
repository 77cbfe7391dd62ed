"""Fitting the thresholds of `uncertain` on held-out pages."""

import numpy as np
from numpy.typing import NDArray

from classificoogle.methods.linear.calibration import Array
from classificoogle.methods.linear.confidence import (
    Signals,
    Thresholds,
    least_margin,
)
from classificoogle.methods.typicality import STRICTNESSES, reach_of, times_the_default

# At the default strictness, as many held-out pages are flagged as were wrong, within these shares.
_FEWEST_FLAGGED, _MOST_FLAGGED = 0.05, 0.24
_WEAKEST, _STRANGEST = 0.02, 0.01
# However alike the pages are, at the default no floor is above this part of the median. That of
# strength rises with the error, as weak answers are then more often wrong.
_HIGHEST_STRENGTH, _HIGHEST_FAMILIARITY = 0.4, 0.3
# However unlike they are, an answer this much weaker than the median is not relied on.
_LOWEST_STRENGTH = 0.25
# With no page to go by: the least strength at the greatest strictness.
_UNTESTED_FLOOR = 0.15


def fit_thresholds(signals: list[Signals], error: float, typical: NDArray[np.bool_]) -> Thresholds:
    """`error` is the share of these pages that got the wrong category.

    `typical`, shape (n_steps, n_pages), is false where a page is flagged already as off topic.
    """
    if not signals:
        floors = [_UNTESTED_FLOOR * strictness for strictness in STRICTNESSES]
        return Thresholds(floors, [0.0] * len(floors), floors)
    margins, strengths, familiarities = np.array(signals).T
    usual = np.clip(error, _FEWEST_FLAGGED, _MOST_FLAGGED)
    thresholds = Thresholds([], [], [])
    strength = -1.0
    for strictness, passes in zip(STRICTNESSES, typical, strict=True):
        times = times_the_default(strictness)
        reach = reach_of(strictness)
        familiarity = least_familiarity(familiarities, strictness)
        flagged = ~passes | (margins < least_margin(strictness)) | (familiarities < familiarity)
        weakest = np.quantile(strengths, _WEAKEST * times)
        floor = max(
            np.quantile(np.where(flagged, -1, strengths), usual * times),
            weakest,
            times * _LOWEST_STRENGTH * np.median(strengths),
        )
        highest = reach * (_HIGHEST_STRENGTH + usual) * np.median(strengths)
        # Never lower than the step before, so that what is uncertain stays so when stricter.
        strength = max(strength, min(floor, highest))
        thresholds.strengths.append(float(strength))
        thresholds.familiarities.append(familiarity)
        thresholds.on_topic.append(float(min(weakest, strength)))
    return thresholds


def least_familiarity(held_out: Array, strictness: float) -> float:
    """Below this, too many of a page's words are unknown."""
    strangest = np.quantile(held_out, _STRANGEST * times_the_default(strictness))
    return float(min(strangest, reach_of(strictness) * _HIGHEST_FAMILIARITY * np.median(held_out)))
