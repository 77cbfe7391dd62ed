"""How far a model's answers can be relied on: by held-out pages or, without those, by its names."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from classificoogle.domain.levels import depth_of
from classificoogle.domain.uncertainty import shares_by_reason
from classificoogle.features.blocks.definitions import VIEWS
from classificoogle.methods.folds import FOLDS
from classificoogle.methods.linear.calibration import calibrate
from classificoogle.methods.linear.confidence import (
    Calibration,
    Confidence,
    Sigmoids,
    Signals,
    Thresholds,
    View,
    margin_of,
    strength_of,
)
from classificoogle.methods.linear.levels import Levels
from classificoogle.methods.linear.names import SHARPNESS
from classificoogle.methods.linear.problem import HeldOut, RidgeProblem
from classificoogle.methods.linear.ridge import Floats
from classificoogle.methods.linear.sigmoids import fit_sigmoids
from classificoogle.methods.linear.targets import Targets
from classificoogle.methods.linear.thresholds import fit_thresholds
from classificoogle.methods.linear.training_set import TrainingSet
from classificoogle.methods.model import DEFAULT_STRICTNESS
from classificoogle.methods.typicality import STRICTNESSES, Typicality, fit_typicality, reach_of

# Word vectors cover most of a page in their language, and less than this of one in another.
_LEAST_FAMILIARITY = 0.35
_FEWEST_FOR_SHARES = 20


def fit_views(problem: RidgeProblem, held: HeldOut) -> tuple[list[View], Typicality]:
    pages, rows = problem.pages, held.calibrating()
    if pages.rests_on_names:
        likenesses, sizes = problem.unlabelled_likenesses().T
        return [view_by_names(pages)] * len(VIEWS), fit_typicality(likenesses, sizes, FOLDS)
    likenesses, sizes = held.likenesses[rows].T
    typicality = fit_typicality(likenesses, sizes, int(pages.folds.max()) + 1)
    tested, known = pages.targets[held.pages[rows]], held.familiarities[rows].tolist()
    typical = typicality.passes(held.likenesses[rows].tolist())
    by_view, views = held.scores[: len(VIEWS), rows], list[View]()
    for scores in by_view:
        # Views that differ only in what these pages lack, such as a URL, are one.
        same = (v for v, other in zip(views, by_view, strict=False) if (other == scores).all())
        views.append(next(same, None) or fit_view(scores, tested, pages.targets, known, typical))
    return views, typicality


def uncertain_shares(
    pages: TrainingSet, held: HeldOut, confidence: Confidence
) -> dict[str, float] | None:
    """Among the held-out pages that were not picked or guessed."""
    reasons: Counter[str | None] = Counter()
    for row in [] if pages.rests_on_names else held.calibrating():
        page, view = pages.entries[held.pages[row]], held.views[row]
        if page.is_representative and page.key not in pages.guessed_keys:
            signals = held.scores[view, row].tolist(), held.familiarities[row], held.likenesses[row]
            reasons[confidence.held_out_reason(view, *signals, DEFAULT_STRICTNESS)] += 1
    return shares_by_reason(reasons) if reasons.total() >= _FEWEST_FOR_SHARES else None


def view_by_names(pages: TrainingSet) -> View:
    assert pages.names
    calibration: Calibration | Levels = Calibration(SHARPNESS, [0.0] * len(pages.categories))
    if depth_of(pages.categories) > 1:
        calibration = Levels(SHARPNESS, pages.categories)
    # Unlabelled pages have taught it the scores that their embeddings gave.
    least = pages.names.least_scores(with_embedding=bool(pages.landmarks or pages.unlabelled))
    familiar = 0 if pages.landmarks or pages.unlabelled else _LEAST_FAMILIARITY
    familiarities = [familiar * reach_of(strictness) for strictness in STRICTNESSES]
    return View(calibration, Thresholds(least, familiarities, least))


def fit_view(
    scores: Floats,
    tested: Targets,
    learned: Targets,
    familiarities: Sequence[float],
    typical: NDArray[np.bool_],
) -> View:
    """Fit calibration and thresholds to held-out `scores`. `typical` is `Typicality.passes`."""
    right, means = tested.right(), learned.means()
    calibration: Calibration | Sigmoids
    if learned.multi_label:
        calibration = fit_sigmoids(scores, tested, learned).sigmoids
    else:
        calibration = calibrate(scores, right, learned.shares)
    signals, wrong, cap = [], 0, float(means.mean())
    for row, is_right, familiarity in zip(scores, right, familiarities, strict=True):
        chances, best, _ = calibration.chances(row.tolist())
        margin = margin_of(chances, best, learned.multi_label)
        signals.append(Signals(margin, strength_of(row[best], means[best], cap), familiarity))
        wrong += not is_right[best]
    return View(calibration, fit_thresholds(signals, wrong / max(len(signals), 1), typical))
