"""Tune the scales, fit the weights, and calibrate on what each fold held out."""

from itertools import chain
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from classificoogle.domain.progress import Progress
from classificoogle.features.blocks.definitions import BLOCKS, TEXT, VIEWS
from classificoogle.features.blocks.vocabulary import Vector, Vocabulary, count_features
from classificoogle.methods.contract import Guess
from classificoogle.methods.file import Parts
from classificoogle.methods.info import ModelInfo
from classificoogle.methods.linear import ridge
from classificoogle.methods.linear.calibration import calibrate, fit_thresholds
from classificoogle.methods.linear.confidence import Signals, View, margin_of, strength_of
from classificoogle.methods.linear.threads import THREADS, map_in_threads
from classificoogle.methods.linear.top_terms import find_top_terms
from classificoogle.methods.linear.training_set import ALWAYS, TrainingSet
from classificoogle.methods.linear.tuning import Hyperparameters, tune
from classificoogle.methods.linear.wording import Wording
from classificoogle.methods.typicality import STRICTNESSES, Typicality, fit_typicality
from classificoogle.runtime.parallel import batched

_MOST_FEATURES, _FEWEST_FEATURES = 400_000, 100_000
_MOST_WEIGHTS = 20_000_000
# Beyond this many pages times categories, one fold is plenty to calibrate on.
_WORTH_ALL_FOLDS = 2_000_000
_FEWEST_TO_CALIBRATE, _MOST_CALIBRATED = 20, 10_000


class Fitted(NamedTuple):
    info: ModelInfo
    parts: Parts
    held_out: dict[str, Guess]


class _HeldOut(NamedTuple):
    pages: NDArray[np.intp]
    scores: ridge.Floats  # shape (n_views, n_pages, n_categories)
    familiarities: NDArray[np.float64]
    # What `Centroids.likeness` gives, shape (n_pages, 2).
    likenesses: NDArray[np.float64]
    # False for a page whose category the other folds lack.
    answerable: NDArray[np.bool_]


def fit_weights(pages: TrainingSet, method: str, progress: Progress) -> Fitted:
    choice = tune(pages, progress)
    problem = _Problem(pages, choice, progress)
    held = problem.cross_validate(progress)
    progress("Fitting the model")
    weights, intercepts = problem.solve()
    vocabulary = problem.vocabulary

    shares = ridge.category_shares(pages.labels, len(pages.categories))
    sound = np.flatnonzero(held.answerable)
    sound = sound[:: 1 + len(sound) // _MOST_CALIBRATED]
    likenesses, sizes = held.likenesses[sound].T
    typicality = fit_typicality(likenesses, sizes, int(pages.folds.max()) + 1)
    views = _fit_views(held, sound, pages.labels[held.pages[sound]], shares, typicality)
    if len(sound) < _FEWEST_TO_CALIBRATE:
        pages.notes.append("With so few pages to test on, confidence is not calibrated. Add pages.")
    guesses = {}
    for row, index in enumerate(held.pages.tolist()):
        page, view, _ = pages.entries[index]
        chances, best, _ = views[view].calibration.chances(held.scores[view, row].tolist())
        guesses[page.key] = Guess(pages.categories[best], chances[best])

    state = {
        "features": pages.feature_version,
        "repeats": vocabulary.repeats,
        "views": [view.to_dict() for view in views],
        "shares": shares.tolist(),
        "share_cap": 1 / len(shares),
        "typicality": typicality.to_dict(),
    }
    arrays: dict[str, NDArray[Any]] = {
        "keys": vocabulary.keys,
        "rarities": vocabulary.rarities,
        "weights": weights.astype(np.float16),
        "intercepts": intercepts,
        **problem.wording.arrays(),
    }
    top_terms = find_top_terms(pages, vocabulary, weights, choice.bare)
    settings = _settings(choice, problem.blocks[1:])
    info = ModelInfo(method, pages.categories, settings, pages.notes, top_terms=top_terms)
    return Fitted(info, Parts(state, arrays), guesses)


def _fit_views(
    held: _HeldOut,
    rows: NDArray[np.intp],
    labels: NDArray[np.intp],
    shares: ridge.Floats,
    typicality: Typicality,
) -> list[View]:
    """From those `rows` of the held-out pages, whose labels are given."""
    likenesses, known = held.likenesses[rows].tolist(), held.familiarities[rows].tolist()
    typical = [
        [not typicality.reason(likeness, size, each) for likeness, size in likenesses]
        for each in STRICTNESSES
    ]
    views = []
    for scores in held.scores[:, rows]:
        calibration = calibrate(scores, labels, shares)
        signals, wrong = [], 0
        for row, label, familiarity in zip(scores, labels, known, strict=True):
            chances, best, _ = calibration.chances(row.tolist())
            strength = strength_of(row[best], shares[best], 1 / len(shares))
            signals.append(Signals(margin_of(chances, best), strength, familiarity))
            wrong += best != label
        thresholds = fit_thresholds(signals, wrong / max(len(signals), 1), np.array(typical, bool))
        views.append(View(calibration, thresholds))
    return views


def _settings(choice: Hyperparameters, blocks: NDArray[np.intp]) -> dict[str, Any]:
    used = np.unique(blocks).tolist()
    return {
        "weighting": choice.profile,
        "site_templates": "removed" if choice.bare else "kept",
        "features": len(blocks),
        "scales": {BLOCKS[block].name: float(f"{choice.scales[block]:.2g}") for block in used},
    }


class _Problem:
    """All pages as scaled vectors, in batches that each lie within one fold."""

    def __init__(self, pages: TrainingSet, choice: Hyperparameters, progress: Progress) -> None:
        self._pages = pages
        total = len(pages.labels)
        progress("Counting words")
        most = int(np.clip(_MOST_WEIGHTS / len(pages.categories), _FEWEST_FEATURES, _MOST_FEATURES))
        features = (pages.features(index, choice.bare) for index in range(total))
        keys, counts = count_features(features, most)
        self.vocabulary = Vocabulary.of(keys, counts, total, choice.weighting)
        self.blocks = self.vocabulary.blocks(pages.meaning_blocks)
        # False where a feature would have been too rare to keep, had one page fewer had it.
        self._sure = np.ones(len(self.blocks), dtype=bool)
        self._sure[1 : len(keys) + 1] = counts > counts.min(initial=total)
        self._roots = np.sqrt(choice.scales).astype(np.float32)[self.blocks]
        self.wording = Wording(self.vocabulary, counts, total, len(pages.categories))
        self._batches: list[tuple[int, ridge.Batch]] = []
        done = 0
        for fold in np.unique(pages.folds).tolist():
            members = np.flatnonzero(pages.folds == fold)
            for part in np.array_split(members, 1 + len(members) // ridge.BATCH_PAGES):
                progress("Weighing words", done, total)
                vectors = (self._learn(index, fold, choice.bare) for index in part)
                rows = ridge.stack(vectors, len(self.blocks))
                rows.data *= self._roots[rows.indices]
                self._batches.append((fold, ridge.Batch.of(rows, pages.labels[part])))
                done += len(part)

    def _learn(self, index: int, fold: int, bare: bool) -> Vector:
        reading = self._pages.reading(index, bare)
        vector = self.vocabulary.vector(*reading)
        self.wording.add(reading.features, vector, self._pages.labels[index], fold)
        return vector

    def solve(self, without: int | None = None) -> tuple[ridge.Floats, ridge.Floats]:
        """The weights for unscaled vectors and the intercepts, learned from all folds but one."""
        batches = [batch for fold, batch in self._batches if fold != without]
        weights, intercepts = ridge.fit_ridge(batches, len(self._pages.categories))
        weights *= self._roots[:, None]
        return weights, intercepts

    def cross_validate(self, progress: Progress) -> _HeldOut:
        pages = self._pages
        folds = np.unique(pages.folds[pages.folds != ALWAYS]).tolist()
        if pages.pages * len(pages.categories) > _WORTH_ALL_FOLDS:
            folds = folds[:1]
            pages.notes.append("The corpus is large, so only one fold of it was held out.")
        tested = np.flatnonzero(np.isin(pages.folds, folds))
        held = _HeldOut(
            tested,
            np.zeros((len(VIEWS), len(tested), len(pages.categories)), dtype=np.float32),
            np.zeros(len(tested)),
            np.zeros((len(tested), 2)),
            np.zeros(len(tested), dtype=bool),
        )
        views = np.array(VIEWS, dtype=np.float32)
        # Lazily, since each fold's weights are as large as the model's.
        solutions = chain.from_iterable(
            map_in_threads(self.solve, some) for some in batched(folds, THREADS)
        )
        for done, fold in enumerate(folds):
            progress("Testing on held-out pages", done, len(folds))
            weights, intercepts = next(solutions)
            seen = weights.any(axis=1) & self._sure
            likeness = self.wording.likeness(without=fold)
            learned = set(pages.labels[pages.folds != fold].tolist())
            for row in np.flatnonzero(pages.folds[tested] == fold).tolist():
                reading = pages.reading(tested[row])
                columns, values, blocks = self.vocabulary.vector(*reading)
                held.scores[:, row] = views[:, blocks] * values @ weights[columns] + intercepts
                # As `FeatureTable.weigh` would give it, had it only this fold's features.
                familiar = values[(blocks == TEXT) & seen[columns] & (columns > 0)]
                held.familiarities[row] = familiar.dot(familiar)
                best = held.scores[pages.entries[tested[row]].view, row].argmax()
                held.likenesses[row] = likeness(reading.features, columns, int(best))
                held.answerable[row] = pages.labels[tested[row]] in learned
        return held
