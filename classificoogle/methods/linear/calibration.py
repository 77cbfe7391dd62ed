"""Calibrating held-out scores: a softmax for one category a page, and a line for a score."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import optimize, special

from classificoogle.methods.linear.confidence import Calibration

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
