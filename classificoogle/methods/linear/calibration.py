"""Fitting probabilities and the thresholds of `uncertain`, on held-out scores.

One category a page takes a softmax, and several take a sigmoid for each category. A score takes
a straight line.
"""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import optimize, special

from classificoogle.methods.linear.confidence import (
    Calibration,
    Sigmoids,
    Signals,
    Thresholds,
    least_margin,
)
from classificoogle.methods.linear.targets import Targets
from classificoogle.methods.typicality import STRICTNESSES, reach_of, times_the_default

Array = NDArray[np.floating[Any]]

# The softmax has normal priors, as mean and deviation. They decide when held-out pages are few.
_LOG_SHARPNESS = np.log(14), 1.0
_SHARE_POWER = 0.3, 0.2
_OFFSET_DEVIATION = 0.3
_LOG_GAIN = 0.0, 0.3
_DAMPING = 0.4, 0.2

_SHARPNESS_BOUNDS = 0.0, np.log(500)
_MOST_DAMPING = 0.8
_MOST_LIFT = 0.1
_USUAL_LEAD = np.log1p(2.5)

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

# As by so many pages, a line's slope is drawn towards 1 for the raw score, and 0 for other inputs.
_SCORE_PRIOR, _OTHER_PRIOR = 2.0, 60.0
# The raw score always counts, and never backwards.
_SCORE_SLOPES = 0.1, 4.0


class LineFit(NamedTuple):
    slopes: Array  # shape (n_inputs,)
    offset: float
    # As in `SoftmaxFit`.
    loss: float
    gradient: Array


def fit_line(inputs: Array, targets: Array) -> LineFit:
    """Least squares for standardised `targets`, shape (n_pages, 1).

    `inputs` has the held-out raw scores, and then any other columns, standardised. The loss is the
    negative log likelihood of normal errors, whose variance is fitted too.
    """
    pages, width = inputs.shape
    usual, strengths = np.eye(width)[0], np.r_[_SCORE_PRIOR, np.full(width - 1, _OTHER_PRIOR)]
    means, mean = (each.sum(axis=0, dtype=np.float64) / max(pages, 1) for each in (inputs, targets))
    given, wanted = inputs - means, (targets - mean)[:, 0]
    products = given.T @ given + np.diag(strengths)
    slopes = np.linalg.solve(products, given.T @ wanted + strengths * usual)
    slopes[0] = np.clip(slopes[0], *_SCORE_SLOPES)
    errors = given @ slopes - wanted
    # One page's worth of error keeps a perfect fit from being infinitely good.
    squares = errors @ errors + strengths @ (slopes - usual) ** 2 + 1
    gradient = pages * slopes[0] / squares * errors[:, None]
    return LineFit(slopes, float(mean[0] - means @ slopes), pages / 2 * np.log(squares), gradient)


class SoftmaxFit(NamedTuple):
    """The probabilities are `softmax(sharpness * scores + offsets)`."""

    sharpness: float
    offsets: Array
    # The loss that is left, summed over the pages, and its gradient by their scores.
    loss: float
    gradient: Array


def fit_softmax(scores: Array, right: NDArray[np.bool_], shares: Array) -> SoftmaxFit:
    """`scores` and `right` have shape (n_pages, n_categories); `shares` is of training pages."""
    categories = len(shares)
    sizes = np.log(shares * categories)
    means = np.r_[_LOG_SHARPNESS[0], _SHARE_POWER[0], np.zeros(categories)]
    deviations = np.r_[_LOG_SHARPNESS[1], _SHARE_POWER[1], np.full(categories, _OFFSET_DEVIATION)]

    def errors(point: Array) -> tuple[float, Array]:
        return _log_loss(np.exp(point[0]) * scores + point[1] * sizes + point[2:], right)

    def objective(point: Array) -> tuple[float, Array]:
        loss, slopes = errors(point)
        totals = slopes.sum(axis=0)
        gradient = np.r_[np.exp(point[0]) * np.vdot(slopes, scores), totals @ sizes, totals]
        distances = (point - means) / deviations
        return loss + distances @ distances / 2, gradient + distances / deviations

    bounds = [_SHARPNESS_BOUNDS] + [(None, None)] * (categories + 1)
    found = optimize.minimize(objective, means, jac=True, method="L-BFGS-B", bounds=bounds)
    sharpness = float(np.exp(found.x[0]))
    offsets = found.x[1] * sizes + found.x[2:]
    return SoftmaxFit(sharpness, offsets, float(found.fun), sharpness * errors(found.x)[1])


def calibrate(scores: Array, right: NDArray[np.bool_], shares: Array) -> Calibration:
    """Fit a softmax calibration as `fit_softmax` does, even if some categories have no page."""
    tested = np.flatnonzero(right.any(axis=0))
    if len(tested) in (0, len(shares)):
        return _calibrate(scores, right, shares)
    # Such a category is only ever wrong here, which must not count against it. It is lifted
    # towards the others' level on the average page.
    found = _calibrate(scores[:, tested], right[:, tested], shares[tested] / shares[tested].sum())
    means = scores.mean(axis=0, dtype=np.float64)
    lifts = np.minimum(means[tested].mean() - means, _MOST_LIFT)
    offsets = np.mean(found.offsets) + found.sharpness * lifts
    offsets[tested] = found.offsets
    return replace(found, offsets=offsets.tolist())


def _calibrate(scores: Array, right: NDArray[np.bool_], shares: Array) -> Calibration:
    """The softmax, then a damping that fits each page's confidence to whether it was right."""
    sharpness, offsets, _, _ = fit_softmax(scores, right, shares)
    logits = sharpness * scores.astype(np.float64) + offsets
    logits -= logits.mean(axis=1, keepdims=True)
    leads = np.log1p(logits.max(axis=1))
    # Around the usual lead, gain and damping can be judged apart.
    usual = float(np.median(leads)) if len(leads) else _USUAL_LEAD
    smoothing = smoothing_for(len(right))
    hits = np.where(right[np.arange(len(right)), logits.argmax(axis=1)], 1 - smoothing, smoothing)
    means, deviations = np.array([_LOG_GAIN, _DAMPING]).T

    def objective(point: Array) -> tuple[float, Array]:
        damped = logits * np.exp(point[0] - point[1] * (leads - usual))[:, None]
        chances = special.softmax(damped, axis=1)
        confidences = np.minimum(chances.max(axis=1), 1 - 1e-12)
        loss = -(hits @ np.log(confidences) + (1 - hits) @ np.log1p(-confidences))
        above = damped.max(axis=1) - (chances * damped).sum(axis=1)
        by_page = (confidences - hits) / (1 - confidences) * above
        gradient = np.array([by_page.sum(), -by_page @ (leads - usual)])
        distances = (point - means) / deviations
        return loss + distances @ distances / 2, gradient + distances / deviations

    bounds = [(None, None), (0, _MOST_DAMPING)]
    gain, damping = optimize.minimize(
        objective, means, jac=True, method="L-BFGS-B", bounds=bounds
    ).x
    return Calibration(
        sharpness, offsets.tolist(), float(np.exp(gain + damping * usual)), float(damping)
    )


def smoothing_for(pages: int) -> float:
    """Platt's label smoothing: so many right answers do not prove that the next is right."""
    return 1 / (pages + 2)


def _log_loss(logits: Array, right: NDArray[np.bool_]) -> tuple[float, Array]:
    """The summed loss, and its gradient by the logits. A page's right answers count together."""
    pages, categories = logits.shape
    smoothing = smoothing_for(pages)
    logs = special.log_softmax(logits, axis=1)
    rows, columns = right.nonzero()
    chances = np.exp(logs[rows, columns].astype(np.float64).clip(-700))
    totals = np.bincount(rows, chances, pages)
    slopes = np.exp(logs) - smoothing / categories
    slopes[rows, columns] -= (1 - smoothing) * chances / totals[rows]
    return -(1 - smoothing) * np.log(totals).sum() - smoothing * logs.sum() / categories, slopes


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
