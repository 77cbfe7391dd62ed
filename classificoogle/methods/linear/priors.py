"""How common each category is among unlabelled pages, where the labels give a false picture.

A few labels for each category say that all are equally likely, but a real list lacks most.
"""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray
from scipy import special

from classificoogle.domain.labels import some_of
from classificoogle.domain.page import Page
from classificoogle.features.blocks.vocabulary import Vocabulary
from classificoogle.methods.linear.confidence import Calibration, View
from classificoogle.methods.linear.problem import Solution
from classificoogle.methods.linear.training_set import TrainingSet

_MOST_PAGES = 1000
_ROUNDS = 10
# The labels' own shares count for at least this part, so that no category is ruled out.
_LEAST_OF_LABELS = 0.2
# In nats. A model's own leanings make the shares seem to differ by less than this.
_LEAST_DIVERGENCE = 0.15
# A category is named in the note if it is so many times as common as the labels say.
_FAVOURED = 1.5


def with_priors_of(
    pool: list[Page],
    pages: TrainingSet,
    vocabulary: Vocabulary,
    solution: Solution,
    views: list[View],
) -> tuple[list[View], str] | None:
    """The views for pages like those of `pool`, and a note. None if the labels are like them."""
    weights, intercepts = solution
    if pages.rests_on_names or pages.targets.multi_label:
        return None
    if not pages.unlabelled:
        pages = pages.with_unlabelled(pool[:_MOST_PAGES])
    answers = []
    for index in range(len(pages.entries))[-pages.unlabelled :][:_MOST_PAGES]:
        columns, values, _ = vocabulary.vector(*pages.all_features(index))
        scores = values @ weights[columns] + intercepts
        answers.append(views[pages.view(index)].calibration.chances(scores.tolist()))
    chances, given = np.array([answer[0] for answer in answers]), pages.targets.shares
    of_labels = max(_LEAST_OF_LABELS, pages.labelled / (pages.labelled + len(pool)))
    # Expectation-maximisation, as for any shift in the labels' distribution.
    priors = given
    for _ in range(_ROUNDS):
        weighed = chances * priors / given
        found = (weighed / weighed.sum(axis=1, keepdims=True)).mean(axis=0)
        priors = found + of_labels * (given - found)
    if special.rel_entr(priors, given).sum() < _LEAST_DIVERGENCE:
        return None
    # The scores that would change a usual page's odds by as much.
    ratios = priors / given
    lifts = np.log(ratios) / np.median([answer[2] for answer in answers])
    favoured = [
        pages.categories[at] for at in np.flatnonzero(ratios >= min(_FAVOURED, max(ratios)))
    ]
    note = (
        "The unlabelled pages are spread otherwise than the labels, so in a close call it favours "
        f"{some_of(favoured, 5)}. For pages of another mix, train without them."
    )
    return [_lifted(view, lifts) for view in views], note


def _lifted(view: View, lifts: NDArray[np.float64]) -> View:
    usual = view.calibration
    assert isinstance(usual, Calibration)
    offsets = usual.offsets + usual.sharpness * lifts
    return view._replace(calibration=replace(usual, offsets=offsets.tolist()))
