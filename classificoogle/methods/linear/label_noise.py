"""Softening the labels of a teacher where the other pages speak against them.

A label is taken to be right, or else drawn at random at some rate. That rate is fitted to the
held-out scores, so the labels of a teacher that makes no such slips stay as they are.
"""

from itertools import product

import numpy as np
from numpy.typing import NDArray
from scipy import special

from classificoogle.methods.linear.ridge import Floats

FEWEST_TO_SOFTEN = 100
_RATES = (0.001, 0.02, 0.05, 0.1, 0.15, 0.2, 0.25, 0.3)
_SHARPNESSES = np.geomspace(4, 500, 30)
# A round may only double a category's weight, so sharp scores need many.
_MOST_BALANCINGS = 500


def likely_categories(scores: Floats, labels: NDArray[np.intp]) -> Floats:
    """The chance of each being a page's true one, of the shape (n_pages, n_categories) of `scores`.

    Each category keeps its number of pages. Otherwise a rare one would lose its hard pages.
    """
    pages, categories = scores.shape
    own = np.arange(pages), labels
    chances = {each: special.softmax(each * scores, axis=1)[own] for each in _SHARPNESSES.tolist()}
    sharpness, rate = max(
        product(chances, _RATES),
        key=lambda pair: np.log((1 - pair[1]) * chances[pair[0]] + pair[1] / categories).sum(),
    )
    likelihoods = np.full(scores.shape, rate / categories)
    likelihoods[own] += 1 - rate
    likely = likelihoods * special.softmax(sharpness * scores.astype(float), axis=1)
    sizes = np.bincount(labels, minlength=categories)
    for _ in range(_MOST_BALANCINGS):
        likely /= likely.sum(axis=1, keepdims=True)
        if np.allclose(totals := likely.sum(axis=0), sizes, rtol=0.001, atol=0.01):
            break
        likely *= sizes / totals.clip(1e-12)
    return np.asarray(likely / likely.sum(axis=1, keepdims=True), np.float32)
