"""Tune the scales, fit the weights, and calibrate on what each fold held out."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from classificoogle.domain.levels import distinct_branches
from classificoogle.domain.progress import Progress
from classificoogle.features.blocks.definitions import BLOCKS, VIEWS
from classificoogle.features.blocks.vocabulary import Vocabulary
from classificoogle.methods.contract import Guess
from classificoogle.methods.file import Parts
from classificoogle.methods.info import ModelInfo
from classificoogle.methods.linear.calibration import calibrate, fit_sigmoids, fit_thresholds
from classificoogle.methods.linear.confidence import (
    Calibration,
    Sigmoids,
    Signals,
    View,
    margin_of,
    strength_of,
)
from classificoogle.methods.linear.evidence import supporting_words, word_shares
from classificoogle.methods.linear.problem import HeldOut, RidgeProblem
from classificoogle.methods.linear.ridge import Floats
from classificoogle.methods.linear.self_training import try_self_training
from classificoogle.methods.linear.targets import Targets
from classificoogle.methods.linear.training_set import TrainingSet
from classificoogle.methods.linear.tuning import Hyperparameters, tune
from classificoogle.methods.typicality import Typicality, fit_typicality

_FEWEST_TO_CALIBRATE = 20

# Top terms: how many a category gets, and from how many pages and words.
_TERMS = 10
_PAGES_IN_ALL, _FEWEST_PAGES = 400, 5
_WORDS_OF_A_PAGE = 30


class LinearFit(NamedTuple):
    info: ModelInfo
    parts: Parts
    guesses: dict[str, Guess]
    # With any unlabelled pages that it learned from.
    pages: TrainingSet
    held: HeldOut


def fit_weights(pages: TrainingSet, method: str, progress: Progress) -> LinearFit:
    choice = tune(pages, progress)
    problem = RidgeProblem(pages, choice, progress)
    held = problem.cross_validate(progress)
    if better := try_self_training(problem, held, _fit_typicality(pages, held), progress):
        problem, held = better
        pages = problem.pages
    progress("Fitting the model")
    weights, intercepts = problem.solve()
    vocabulary, targets, means = problem.vocabulary, pages.targets, pages.targets.means()
    typicality = _fit_typicality(pages, held)
    views = _fit_views(held, targets, typicality)
    if held.answerable.sum() < _FEWEST_TO_CALIBRATE:
        pages.notes.append("With so few pages to test on, confidence is not calibrated. Add pages.")
    state = {
        "features": pages.feature_version,
        "repeats": vocabulary.repeats,
        "views": [view.to_dict() for view in views],
        "shares": means.tolist(),
        "share_cap": float(means.mean()),
        "typicality": typicality.to_dict(),
    }
    arrays: dict[str, NDArray[Any]] = {
        "keys": vocabulary.keys,
        "rarities": vocabulary.rarities,
        "weights": weights.astype(np.float16),
        "intercepts": intercepts,
        **problem.centroids.arrays(),
    }
    if pages.unlabelled:
        weights -= weights.mean(axis=1, keepdims=True)  # What all share speaks for none.
    top_terms = _top_terms(pages, vocabulary, weights, choice.stripped)
    settings = _settings(choice, problem.blocks[1:])
    settings |= {"unlabelled_pages": pages.unlabelled} if pages.unlabelled else {}
    info = ModelInfo(
        method, pages.categories, settings, pages.notes, targets.multi_label, top_terms=top_terms
    )
    return LinearFit(info, Parts(state, arrays), dict(_guesses(pages, held, views)), pages, held)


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


def _fit_typicality(pages: TrainingSet, held: HeldOut) -> Typicality:
    likenesses, sizes = held.likenesses[held.calibrating()].T
    return fit_typicality(likenesses, sizes, int(pages.folds.max()) + 1)


def _fit_views(held: HeldOut, learned: Targets, typicality: Typicality) -> list[View]:
    rows = held.calibrating()
    tested, known = learned[held.pages[rows]], held.familiarities[rows].tolist()
    typical = typicality.passes(held.likenesses[rows].tolist())
    by_view, views = held.scores[: len(VIEWS), rows], list[View]()
    for scores in by_view:
        # Views that differ only in what these pages lack, such as a URL, are one.
        same = (v for v, other in zip(views, by_view, strict=False) if (other == scores).all())
        views.append(next(same, None) or fit_view(scores, tested, learned, known, typical))
    return views


def _guesses(pages: TrainingSet, held: HeldOut, views: list[View]) -> Iterator[tuple[str, Guess]]:
    for row, index in enumerate(held.pages.tolist()):
        view = held.views[row]
        calibration = views[view].calibration
        chances, best, _ = calibration.chances(held.scores[view, row].tolist())
        chosen = calibration.chosen(chances, best) if isinstance(calibration, Sigmoids) else [best]
        category, *others = distinct_branches(pages.categories[place] for place in chosen)
        within_site = bool(pages.within_site[index])
        yield pages.entries[index].key, Guess(category, chances[best], tuple(others), within_site)


def _settings(choice: Hyperparameters, blocks: NDArray[np.intp]) -> dict[str, Any]:
    used = np.unique(blocks).tolist()
    return {
        "weighting": choice.profile,
        "site_templates": "removed" if choice.stripped else "kept",
        "features": len(blocks),
        "scales": {BLOCKS[block].name: float(f"{choice.scales[block]:.2g}") for block in used},
    }


def _top_terms(
    pages: TrainingSet, vocabulary: Vocabulary, weights: NDArray[np.float32], stripped: bool
) -> dict[str, list[str]]:
    """The words that do most for each category on its own pages."""
    most = max(_PAGES_IN_ALL // len(pages.categories), _FEWEST_PAGES)
    top_terms, members = {}, pages.targets.members[: pages.labelled].T.tocsr()
    for label, category in enumerate(pages.categories):
        totals: Counter[str] = Counter()
        for index in members[[label]].indices[:most]:
            tokens = pages.tokens(index, stripped)
            shares = word_shares(tokens, vocabulary, weights[:, label])
            for item in islice(supporting_words(tokens, shares), _WORDS_OF_A_PAGE):
                if item.where not in ("markup", "url"):
                    totals[item.term.lower()] += item.weight  # type: ignore[assignment]
        top_terms[category] = [term for term, _ in totals.most_common(_TERMS)]
    return top_terms
