"""Fitting a probability for each category on held-out scores, where a page may have several."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import optimize, special

from classificoogle.methods.linear.calibration import Array, smoothing_for
from classificoogle.methods.linear.confidence import Sigmoids
from classificoogle.methods.linear.targets import Targets

# The sigmoids' priors for what all categories share: the slope and the offset, how each changes
# with the logarithm of a category's size, and the weight of the best other score.
_SHARED = np.array([(18, 12), (-4, 4), (0, 3), (0, 1), (-2, 3)], np.float64)
# How far one category's slope and offset may stray. A rare one stays near those of its size.
_OWN_SLOPE, _OWN_OFFSET = 3.0, 1.0
_LEAST_SLOPE = 1.0
_FEW_PAGES = 10
_MOST_STEPS = 100
# Thresholds are chosen for micro-F1 plus this much of macro-F1.
_MACRO_WEIGHT = 0.25
_LOWEST_THRESHOLD, _USUAL_F1 = 0.15, 0.8
# A category's own F1 is believed as if it had so many more pages, with the F1 of all.
_PRIOR_PAGES = 1


class SigmoidFit(NamedTuple):
    sigmoids: Sigmoids
    # The loss that is left, summed over the pages, and its gradient by their scores.
    loss: float
    gradient: Array


def fit_sigmoids(scores: Array, tested: Targets, learned: Targets) -> SigmoidFit:
    """Fit Platt scaling to the `tested` pages' held-out scores, shape (n_pages, n_categories)."""
    pages, categories = scores.shape
    means, given = learned.means(), tested.given()
    # Whether a page belongs to a category below its label is not known.
    is_known = given | ~tested.right()
    smoothing = smoothing_for(pages)
    wanted = np.where(given, 1 - smoothing, smoothing / categories).astype(np.float32)
    levels = (scores + means).astype(np.float32)
    rival_places = _rival_places(levels)
    rivals = np.take_along_axis(levels, rival_places, axis=1)
    sizes = np.log1p(learned.sizes)
    sizes -= sizes.mean()
    # Until pages say otherwise, a page that shows nothing is in no category, however common.
    caution = _SHARED[0, 0] * means * _FEW_PAGES / (_FEW_PAGES + pages)

    def unpack(point: Array) -> tuple[Array, Array, float]:
        slope, offset, by_size, offset_by_size, rivalry = _SHARED[:, 0] + _SHARED[:, 1] * point[:5]
        own_slopes, own_offsets = point[5:].reshape(2, categories)
        slopes = slope + by_size * sizes + _OWN_SLOPE * own_slopes
        return (
            slopes,
            offset + offset_by_size * sizes + _OWN_OFFSET * own_offsets - caution,
            rivalry,
        )

    def logits_at(slopes: Array, offsets: Array, rivalry: float) -> Array:
        slopes, offsets = slopes.astype(np.float32), offsets.astype(np.float32)
        return np.asarray(levels * slopes + offsets + np.float32(rivalry) * rivals)

    def objective(point: Array) -> tuple[float, Array]:
        logits = logits_at(*unpack(point))
        losses = (np.logaddexp(0, logits) - wanted * logits) * is_known
        errors = (special.expit(logits) - wanted) * is_known
        by_slope, by_offset = (errors * levels).sum(axis=0), errors.sum(axis=0)
        by_rivalry = np.vdot(errors, rivals)
        shared = by_slope.sum(), by_offset.sum(), by_slope @ sizes, by_offset @ sizes, by_rivalry
        gradient = np.r_[_SHARED[:, 1] * shared, _OWN_SLOPE * by_slope, _OWN_OFFSET * by_offset]
        return losses.sum(dtype=np.float64) + point @ point / 2, gradient + point

    start, limits = np.zeros(5 + 2 * categories), {"maxiter": _MOST_STEPS}
    found = optimize.minimize(objective, start, jac=True, method="L-BFGS-B", options=limits)
    slopes, offsets, rivalry = unpack(found.x)
    slopes = slopes.clip(_LEAST_SLOPE)
    chances = special.expit(logits_at(slopes, offsets, rivalry))
    errors = (chances - wanted) * is_known
    gradient = errors * slopes
    np.add.at(gradient, (np.arange(pages)[:, None], rival_places), rivalry * errors)
    thresholds = choose_thresholds(chances * is_known, given)
    lists = (each.tolist() for each in (means, slopes, offsets, thresholds))
    return SigmoidFit(Sigmoids(float(rivalry), *lists), float(found.fun), gradient)


def choose_thresholds(chances: Array, given: NDArray[np.bool_]) -> Array:
    """The least probability at which each category is given, from how held-out pages fare.

    Giving a category raises an F1 if its probability is above half of that F1 (Lipton, Elkan and
    Naryanaswamy, 2014). So a threshold is half the mean of micro-F1 and its category's own F1, each
    weighted by how far one page moves it. That favours a rare category, and cannot overfit it.
    """
    pages, categories = chances.shape
    thresholds = np.full(categories, _USUAL_F1 / 2)
    for _ in range(3 if pages else 0):
        chosen = (chances >= thresholds) | (chances == chances.max(axis=1, keepdims=True))
        found, sizes = 2 * (chosen & given).sum(axis=0), chosen.sum(axis=0) + given.sum(axis=0)
        micro = found.sum() / sizes.sum()
        own = (found + 2 * _PRIOR_PAGES * micro) / (sizes + 2 * _PRIOR_PAGES)
        weights = _MACRO_WEIGHT * sizes.sum() / (categories * (sizes + 2 * _PRIOR_PAGES))
        thresholds = ((micro + weights * own) / (1 + weights) / 2).clip(_LOWEST_THRESHOLD)
    return thresholds


def _rival_places(levels: Array) -> NDArray[np.intp]:
    """For each page and category, the best of the other categories."""
    second, first = np.argpartition(levels, -2, axis=1)[:, -2:].T
    is_first = np.arange(levels.shape[1]) == first[:, None]
    return np.asarray(np.where(is_first, second[:, None], first[:, None]))
