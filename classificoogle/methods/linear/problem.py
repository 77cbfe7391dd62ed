"""The training pages as one ridge problem, solved in full or without one fold."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from classificoogle.domain.progress import Progress
from classificoogle.features.blocks.definitions import BLOCK_MASK, EMBEDDING_ONLY, TEXT, VIEWS
from classificoogle.features.blocks.tokens import Features
from classificoogle.features.blocks.vocabulary import (
    Counts,
    Vector,
    Vocabulary,
    count_features,
    inverse_frequencies,
)
from classificoogle.methods.folds import FOLDS
from classificoogle.methods.linear import ridge
from classificoogle.methods.linear.centroids import Centroids, quantised, term_columns
from classificoogle.methods.linear.label_noise import FEWEST_TO_SOFTEN, likely_categories
from classificoogle.methods.linear.names import trust
from classificoogle.methods.linear.ridge import THREADS, map_in_threads
from classificoogle.methods.linear.training_set import SYNTHETIC, UNLABELLED, TrainingSet
from classificoogle.methods.linear.tuning import Hyperparameters
from classificoogle.runtime.parallel import batched

Likeness = Callable[[Features, NDArray[np.int32], int], tuple[float, int]]

_MOST_FEATURES, _FEWEST_FEATURES = 400_000, 100_000
_MOST_WEIGHTS = 20_000_000
# Beyond this many pages times categories, one fold is plenty to calibrate on.
_WORTH_ALL_FOLDS = 2_000_000
_MOST_CALIBRATED = 10_000
# In the centroids, the fold of the unlabelled pages that can be held out.
_SPARE = UNLABELLED - 1

# The weights, shape (n_columns, n_categories), and the intercepts.
Solution = tuple[ridge.Floats, ridge.Floats]


class CentroidSums:
    """Gathers the categories' centroids by fold, so that any fold can be left out."""

    def __init__(self, vocabulary: Vocabulary, counts: Counts, pages: int, categories: int) -> None:
        """`counts` are those that the vocabulary was made from."""
        self._columns = term_columns(vocabulary.keys)
        self._idf = inverse_frequencies(counts, pages).astype(np.float32)
        self._terms = np.zeros(len(self._idf), np.int32)
        self._terms[self._columns] = np.arange(len(self._columns))
        # By fold: the sum of each category's unit vectors.
        self._sums: dict[int, NDArray[np.float32]] = defaultdict(
            lambda: np.zeros((categories, len(self._columns)), np.float32)
        )

    def add(self, features: Features, vector: Vector, labels: Iterable[int], fold: int) -> None:
        own = np.flatnonzero(features.keys & BLOCK_MASK == TEXT)
        columns = vector.columns[own]
        values = self._idf[columns] * (1 + np.log(features.counts[own], dtype=np.float32))
        values /= np.linalg.norm(values) or 1
        for label in labels:
            self._sums[fold][label, self._terms[columns]] += values

    def arrays(self, keys: NDArray[np.uint32], old: NDArray[np.intp]) -> dict[str, NDArray[Any]]:
        """As a model file holds them, for the keys and old columns of `Vocabulary.folded`."""
        columns = old[term_columns(keys)]
        return {"idf": self._idf[columns], "centroids": self._levels(None)[self._terms[columns]]}

    def _levels(self, without: int | None) -> NDArray[np.uint8]:
        sums = np.sum([each for fold, each in self._sums.items() if fold != without], axis=0)
        sums[:, 0] = 0
        lengths = np.linalg.norm(sums, axis=1, keepdims=True)
        return np.ascontiguousarray(quantised(sums / np.where(lengths > 0, lengths, 1)).T)

    def likeness(self, without: int | None) -> Likeness:
        """A page's likeness to a category's pages in the other folds, given its columns."""
        centroids = Centroids(self._idf, self._levels(without)[self._terms])

        def likeness(page: Features, columns: NDArray[np.int32], best: int) -> tuple[float, int]:
            keys, counts = page.keys.data, page.counts.data
            return centroids.likeness(keys, counts, columns.data, len(keys), best)

        return likeness


class HeldOut(NamedTuple):
    """The results of cross-validation, with a row for each page that was held out."""

    pages: NDArray[np.intp]
    # The view in which each was given.
    views: NDArray[np.intp]
    # Shape (n_views, n_pages, n_categories). With an encoder, the last is `EMBEDDING_ONLY`.
    scores: ridge.Floats
    familiarities: NDArray[np.float64]
    # What `Centroids.likeness` gives, shape (n_pages, 2).
    likenesses: NDArray[np.float64]
    # False for a page whose category the other folds lack.
    answerable: NDArray[np.bool_]

    def calibrating(self) -> NDArray[np.intp]:
        """The rows to calibrate on."""
        rows = np.flatnonzero(self.answerable)
        return rows[:: 1 + len(rows) // _MOST_CALIBRATED]

    def as_given(self, rows: NDArray[np.intp]) -> ridge.Floats:
        """The scores of those rows, each in its own view."""
        return self.scores[self.views[rows], rows]


class PseudoLabels(NamedTuple):
    """What self-training says of the unlabelled pages, with a row for each."""

    # The scores to aim at, by the fold whose labels they were made without, or None.
    targets: dict[int | None, ridge.Floats]
    on_topic: NDArray[np.bool_]


class RidgeProblem:
    """All pages as scaled vectors, in batches that each lie within one fold."""

    def __init__(
        self,
        pages: TrainingSet,
        choice: Hyperparameters,
        progress: Progress,
        pseudo_labels: PseudoLabels | None = None,
    ) -> None:
        self.pages, self.choice, self._pseudo_labels = pages, choice, pseudo_labels
        total = len(pages.entries)
        self._first_unlabelled = total - pages.unlabelled
        progress("Counting words")
        most = int(np.clip(_MOST_WEIGHTS / pages.targets.width, _FEWEST_FEATURES, _MOST_FEATURES))
        features = (pages.features(index, choice.stripped) for index in range(total))
        keys, counts = count_features(features, most)
        self.vocabulary = Vocabulary.of(keys, counts, total, choice.weighting, pages.word_vectors)
        self.blocks = self.vocabulary.blocks(pages.embedding_blocks)
        # False where a feature would have been too rare to keep, had one page fewer had it.
        self._sure = np.ones(len(self.blocks), dtype=bool)
        self._sure[1 : len(keys) + 1] = counts > counts.min(initial=total)
        self._roots = np.sqrt(choice.scales).astype(np.float32)[self.blocks]
        self.centroids = CentroidSums(self.vocabulary, counts, total, pages.targets.width)
        # Names speak only through these two, and the fast part of `semantic` may have neither.
        names = pages.names if pages.landmarks or pages.word_vectors else None
        prior = names.prior(with_embedding=bool(pages.landmarks)) if names else None
        # The columns that the names have weights for, and the score that those give each page.
        self._named = slice(len(keys) + 1, len(keys) + 1 + (len(prior.weights) if prior else 0))
        self._by_names = np.zeros((total, pages.targets.width if prior else 1), np.float32)
        self._batches: list[tuple[int, NDArray[np.intp], ridge.Batch]] = []
        done = 0
        for fold in np.unique(pages.folds).tolist():
            members = np.flatnonzero(pages.folds == fold)
            for part in np.array_split(members, 1 + len(members) // ridge.BATCH_PAGES):
                progress("Weighing words", done, total)
                rows = ridge.stack((self._learn(index, fold) for index in part), len(self.blocks))
                if prior:
                    self._by_names[part] = prior.scores(rows[:, self._named].toarray())
                rows.data *= self._roots[rows.indices]
                self._batches.append((fold, part, ridge.Batch.of(rows)))
                done += len(part)
        # How far the names count, from 0 to 1.
        self.trust = float(prior is not None)
        if prior and not pages.needs_names:
            scores = self._by_names[: pages.labelled]
            self.trust = trust(scores, pages.targets.values(), bool(pages.given_names))
        self._prior = prior.times(self.trust) if prior else None

    @property
    def mean_square(self) -> float:
        """The mean squared length of a page's scaled vector."""
        total = sum(float(batch.rows.data @ batch.rows.data) for *_, batch in self._batches)
        return total / len(self.pages.entries)

    @property
    def tested_folds(self) -> list[int]:
        folds: list[int] = np.unique(self.pages.folds[: self.pages.labelled]).tolist()
        is_large = self.pages.labelled * self.pages.targets.width > _WORTH_ALL_FOLDS
        return folds[:1] if is_large else folds

    def solve(self, without: int | None = None) -> Solution:
        """The weights for unscaled vectors, learned from all folds or from all but one."""
        targets, folds = self.pages.targets, self.pages.folds
        means = targets[np.flatnonzero((folds != without) & (folds != UNLABELLED))].means()
        batches, residuals = [], []
        for fold, part, batch in self._batches:
            # Only what the names miss is learned. For a synthetic page that is nothing.
            aims = by_names = self.trust * self._by_names[part]
            if self._pseudo_labels and fold == UNLABELLED:
                aims = self._pseudo_labels.targets[without][part - self._first_unlabelled]
            elif fold != SYNTHETIC:
                aims = targets[part].values() - means
                # Never for a fold, since its held-out labels have had a say in them.
                if without is None and (softened := self.pages.softened):
                    for row in np.flatnonzero(np.isin(part, list(softened))):
                        aims[row] = softened[part[row]] - means
            if fold != without:
                batches.append(batch)
                residuals.append(aims - by_names)
        weights, intercepts = ridge.fit_ridge(batches, residuals)
        weights *= self._roots[:, None]
        if self._prior:
            weights[self._named] += self._prior.weights
            intercepts += self._prior.intercepts
        return weights, intercepts

    def cross_validate(self, progress: Progress) -> HeldOut:
        pages, folds = self.pages, self.tested_folds
        tested = np.flatnonzero(np.isin(pages.folds, folds))
        views = np.array([*VIEWS, EMBEDDING_ONLY] if pages.landmarks else VIEWS, dtype=np.float32)
        held = HeldOut(
            tested,
            np.array([pages.view(index) for index in tested.tolist()], np.intp),
            np.zeros((len(views), len(tested), pages.targets.width), dtype=np.float32),
            np.zeros(len(tested)),
            np.zeros((len(tested), 2)),
            np.zeros(len(tested), dtype=bool),
        )
        # Lazily, since each fold's weights are as large as the model's.
        solutions = chain.from_iterable(
            map_in_threads(self.solve, some) for some in batched(folds, THREADS)
        )
        for done, fold in enumerate(folds):
            progress("Testing on held-out pages", done, len(folds))
            weights, intercepts = next(solutions)
            seen = weights.any(axis=1) & self._sure
            likeness = self.centroids.likeness(without=fold)
            rows = np.flatnonzero(pages.folds[tested] == fold)
            learned = pages.targets[np.flatnonzero(~np.isin(pages.folds, (fold, UNLABELLED)))]
            held.answerable[rows] = pages.targets[tested[rows]].known_to(learned)
            for row in rows.tolist():
                page_features = pages.all_features(tested[row])
                columns, values, blocks = vector = self.vocabulary.vector(*page_features)
                held.scores[:, row] = views[:, blocks] * values @ weights[columns] + intercepts
                held.familiarities[row] = self._familiarity(page_features.features, vector, seen)
                best = held.scores[held.views[row], row].argmax()
                held.likenesses[row] = likeness(page_features.features, columns, int(best))
        pages.softened = self._softened(held)
        return held

    def _softened(self, held: HeldOut) -> dict[int, ridge.Floats]:
        pages, targets = self.pages, self.pages.targets
        is_taught = np.array([pages.entries[at].is_model_labelled for at in held.pages], bool)
        rows = np.flatnonzero(held.answerable & is_taught)
        if len(rows) < FEWEST_TO_SOFTEN or targets.multi_label or targets.width < 2:
            return {}
        indices = held.pages[rows]
        likely = likely_categories(held.as_given(rows) + targets.means(), pages.labels[indices])
        values = likely if targets.relatedness is None else likely @ targets.relatedness
        return dict(zip(indices.tolist(), values, strict=True))

    def unlabelled_likenesses(self) -> NDArray[np.float64]:
        """As in `HeldOut`, for a fifth of the unlabelled pages that are on topic."""
        likeness, found = self.centroids.likeness(without=_SPARE), []
        for index in range(self._first_unlabelled, len(self.pages.entries)):
            if index % FOLDS == 0 and (labels := self._guessed(index)):
                features = self.pages.features(index)
                found.append(likeness(features, self.vocabulary.vector(features).columns, *labels))
        return np.reshape(found, (-1, 2))

    def _familiarity(self, features: Features, vector: Vector, seen: NDArray[np.bool_]) -> float:
        """As `FeatureTable.weigh` would give it, had training only the columns that are `seen`."""
        size = len(features.keys)
        columns, values, blocks = vector.columns[:size], vector.values[:size], vector.blocks[:size]
        is_known = seen[columns] & (columns > 0)
        if self.pages.word_vectors:
            is_known |= self.pages.word_vectors.has(features.keys)
        return float(np.square(values[is_known & (blocks == TEXT)]).sum())

    def _guessed(self, index: int) -> list[int]:
        """The category of an unlabelled page, unless it is off topic."""
        assert self._pseudo_labels
        (targets, on_topic), row = self._pseudo_labels, index - self._first_unlabelled
        return [int(targets[None][row].argmax())] if on_topic[row] else []

    def _learn(self, index: int, fold: int) -> Vector:
        page_features = self.pages.all_features(index, self.choice.stripped)
        vector = self.vocabulary.vector(*page_features)
        labels = self._guessed(index) if fold == UNLABELLED else self.pages.labels_of(index)
        fold = _SPARE if fold == UNLABELLED and index % FOLDS == 0 else fold
        self.centroids.add(page_features.features, vector, labels, fold)
        return vector
