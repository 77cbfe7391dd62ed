"""Choosing how to weigh a corpus: its weighting, its sites' templates, and each block's scale.

Ridge regression has a closed form, so the held-out loss has an exact gradient by the scales.
"""

from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import optimize, sparse

from classificoogle.domain.progress import Progress
from classificoogle.features.blocks.definitions import BLOCKS
from classificoogle.features.blocks.vocabulary import Vocabulary, Weighting, count_features
from classificoogle.features.blocks.word_vectors import WordVectors
from classificoogle.methods.linear import ridge
from classificoogle.methods.linear.calibration import Array, fit_line, fit_sigmoids, fit_softmax
from classificoogle.methods.linear.ridge import map_in_threads
from classificoogle.methods.linear.targets import ScoreTargets, Targets
from classificoogle.methods.linear.training_set import PageFeatures, TrainingSet

Scales = NDArray[np.float64]

STAGE = "Weighing the parts of a page"
MOST_FEATURES = 300_000
_STEPS = 8
# The prior's deviation of a scale's logarithm, for each block and for all of them together.
_OWN_DEVIATION, _COMMON_DEVIATION = 0.7, 1.0

SAMPLE_PAGES = 2400
_SAMPLE_CATEGORIES = 25, 60
# In nats of held-out loss: what a choice must gain over the one before it.
WORTH_CHANGING = 1.0
_SITE_CORRELATION, _LEAST_SHARE = 0.02, 0.05


class Hyperparameters(NamedTuple):
    profile: str
    weighting: Weighting
    scales: Scales  # shape (n_blocks,)
    # Whether the pages are learned without their sites' templates.
    stripped: bool = True


# Rare and repeated words tell topics apart. Kinds of page show in which common words occur at all.
PROFILES = (
    Hyperparameters("topics", Weighting(True, 1.0), np.array([block.topics for block in BLOCKS])),
    Hyperparameters("kinds", Weighting(False, 0.3), np.array([block.kinds for block in BLOCKS])),
)


class Products(NamedTuple):
    """The dot products of pages with the learned ones."""

    learned: ridge.Floats  # shape (n_pages, n_pages)
    # Of the pages that are tested otherwise than they are learned.
    changed: ridge.Floats  # shape (n_changed, n_pages)


class Fold(NamedTuple):
    inside: NDArray[np.intp]
    outside: NDArray[np.intp]


class _Solution(NamedTuple):
    fold: Fold
    factor: ridge.Floats
    duals: ridge.Floats  # shape (n_pages, n_categories)
    scores: ridge.Floats  # of the pages outside


class CrossValidation:
    """Cross-validation of one choice. Pages are learned as `learned` and tested as `tested`."""

    def __init__(
        self,
        choice: Hyperparameters,
        learned: list[PageFeatures],
        tested: list[PageFeatures],
        targets: Targets,
        folds: NDArray[np.intp],
        page_weight: float,
        embedding_blocks: NDArray[np.intp],
        word_vectors: WordVectors | None = None,
    ) -> None:
        self.choice = choice
        self._page_weight = page_weight
        keys, counts = count_features((page.features for page in learned), MOST_FEATURES)
        vocabulary = Vocabulary.of(keys, counts, len(learned), choice.weighting, word_vectors)
        self._blocks = vocabulary.blocks(embedding_blocks)
        self._changed = [at for at, page in enumerate(tested) if page is not learned[at]]
        pages = (*learned, *(tested[at] for at in self._changed))
        self._rows = ridge.stack((vocabulary.vector(*page) for page in pages), len(self._blocks))
        self._pages, self._targets = len(learned), targets.narrowed()
        self._folds = []
        for fold in np.unique(folds):
            inside = np.flatnonzero(folds != fold)
            # A page whose category the other folds lack says nothing about the scales.
            outside = np.flatnonzero((folds == fold) & targets.known_to(targets[inside]))
            if len(outside):
                self._folds.append(Fold(inside, outside))
        rows = self._rows.copy()
        rows.data *= np.sqrt(choice.scales).astype(np.float32)[self._blocks][rows.indices]
        self.loss = self._held_out_loss(self._products(rows))[0] if self._folds else 0.0

    def search(self, progress: Progress) -> Scales:
        """The most probable scales, given the held-out loss and a prior around the usual ones."""
        if not self._folds:
            return self.choice.scales
        by_block = self.products_by_block()
        spread = np.c_[
            np.eye(len(BLOCKS)) * _OWN_DEVIATION, np.full(len(BLOCKS), _COMMON_DEVIATION)
        ]
        tried: list[tuple[float, Scales]] = []

        def objective(point: Scales) -> tuple[float, Scales]:
            if len(tried) == _STEPS:
                raise StopIteration
            progress(STAGE, len(tried), _STEPS)
            scales = self.choice.scales * np.exp(np.clip(spread @ point, -7, 4))
            loss, gradient = self.loss_at(scales, by_block)
            tried.append((loss + float(point @ point) / 2, scales))
            return tried[-1][0], gradient @ spread + point

        with suppress(StopIteration):
            optimize.minimize(
                objective, np.zeros(len(BLOCKS) + 1), jac=True, method="L-BFGS-B", tol=1e-3
            )
        return min(tried, key=lambda each: each[0])[1]

    def products_by_block(self) -> dict[int, Products]:
        columns, blocks = self._rows.tocsc(), np.unique(self._blocks).tolist()
        products = map_in_threads(
            lambda block: self._products(columns[:, self._blocks == block].tocsr()), blocks
        )
        return dict(zip(blocks, products, strict=True))

    def loss_at(self, scales: Scales, by_block: dict[int, Products]) -> tuple[float, Scales]:
        """The held-out loss, and its gradient by the logarithms of the scales."""
        sums = Products(*map(np.zeros_like, next(iter(by_block.values()))))
        for block, products in by_block.items():
            for total, part in zip(sums, products, strict=True):
                total += np.float32(scales[block]) * part
        loss, find_slopes = self._held_out_loss(sums)
        slopes = find_slopes()
        gradient = np.zeros(len(BLOCKS))
        for block, products in by_block.items():
            gradient[block] = scales[block] * sum(map(np.vdot, slopes, products))
        return loss, gradient

    def _products(self, rows: sparse.csr_array) -> Products:
        learned, changed = rows[: self._pages], rows[self._pages :]
        if not self._changed:
            return Products(ridge.gram(learned), np.zeros((0, self._pages), np.float32))
        return Products(ridge.gram(learned), ridge.gram(learned, changed))

    def _held_out_loss(self, products: Products) -> tuple[float, Callable[[], Products]]:
        """The loss after calibration, and a function for its gradient by the products."""
        tested = products.learned.copy() if self._changed else products.learned
        tested[self._changed] = products.changed

        def solve(fold: Fold) -> _Solution:
            targets = self._targets[fold.inside]
            system = products.learned.take(fold.inside, axis=0).take(fold.inside, axis=1)
            factor = ridge.factorise(system)
            duals = np.zeros((self._pages, len(targets.sizes)), dtype=np.float32)
            duals[fold.inside] = ridge.solve(factor, targets.values() - targets.means())
            return _Solution(fold, factor, duals, tested[fold.outside] @ duals + duals.sum(axis=0))

        solutions = map_in_threads(solve, self._folds)
        outside = self._targets[np.concatenate([fold.outside for fold in self._folds])]
        scores = np.concatenate([each.scores for each in solutions])
        loss, gradient = calibrated_loss(scores, outside, self._targets)
        by_score = (self._page_weight * gradient).astype(np.float32)
        return self._page_weight * loss, partial(self._gradient, tested, solutions, by_score)

    def _gradient(
        self, tested: ridge.Floats, solutions: list[_Solution], by_score: ridge.Floats
    ) -> Products:
        """A product moves the scores directly, and through the duals that it changes."""
        slopes = np.split(by_score, np.cumsum([len(each.scores) for each in solutions]))
        direct, adjoints = [], []
        for ((inside, outside), factor, duals, _), slope in zip(solutions, slopes, strict=False):
            direct.append(np.zeros_like(duals))
            adjoints.append(np.zeros_like(duals))
            direct[-1][outside] = slope
            pull = (tested[outside].T @ slope)[inside] + slope.sum(axis=0)
            adjoints[-1][inside] = ridge.solve(factor, pull)
        by_row, all_duals = np.hstack(direct), np.hstack([each.duals for each in solutions]).T
        by_changed = by_row[self._changed] @ all_duals
        by_row[self._changed] = 0
        return Products((by_row - np.hstack(adjoints)) @ all_duals, by_changed)


def calibrated_loss(scores: Array, tested: Targets, learned: Targets) -> tuple[float, Array]:
    """The summed loss of held-out pages, and its gradient by their scores."""
    if isinstance(tested, ScoreTargets):
        return fit_line(scores, tested.values())[2:]
    if tested.multi_label:
        return fit_sigmoids(scores, tested, learned)[1:]
    return fit_softmax(scores, tested.right(), learned.shares)[2:]


def tune(pages: TrainingSet, progress: Progress) -> Hyperparameters:
    sample, (topics, kinds) = _draw_sample(pages), PROFILES
    if (
        pages.rests_on_names
        or len(set(pages.folds[sample])) < 2
        or len(set(pages.labels[sample])) < 2
    ):
        return topics
    progress(STAGE)
    whole = [pages.all_features(index) for index in sample]
    stripped = [
        pages.all_features(index, stripped=True) if pages.has_template(index) else page_features
        for index, page_features in zip(sample, whole, strict=True)
    ]

    page_weight = effective_share([pages.entries[index].site for index in sample])

    def validate(choice: Hyperparameters) -> CrossValidation:
        learned = stripped if choice.stripped else whole
        targets, folds = pages.targets[sample], pages.folds[sample]
        return CrossValidation(
            choice,
            learned,
            whole,
            targets,
            folds,
            page_weight,
            pages.embedding_blocks,
            pages.word_vectors,
        )

    best = _better(*map_in_threads(validate, [topics, kinds]))
    if any(map(pages.has_template, sample)):
        best = _better(best, validate(best.choice._replace(stripped=False)))
    return best.choice._replace(scales=best.search(progress))


def effective_share(sites: list[str]) -> float:
    """A held-out page's share of an independent one, as a site's pages fail together.

    This is Kish's design effect for clusters. It keeps a few sites from deciding too much.
    """
    company = sum(size**2 for size in Counter(sites).values()) / len(sites)
    return max(1 / (1 + _SITE_CORRELATION * (company - 1)), _LEAST_SHARE)


def _better(usual: CrossValidation, other: CrossValidation) -> CrossValidation:
    return other if other.loss < usual.loss - WORTH_CHANGING else usual


def _draw_sample(pages: TrainingSet) -> list[int]:
    """The pages to tune on: all or, of a large corpus, some pages of some categories."""
    rng = np.random.default_rng(0)
    labels = pages.labels[: pages.labelled]
    sizes = np.bincount(labels)
    order = rng.permutation(np.flatnonzero(sizes))
    count = np.clip(sizes[order].cumsum().searchsorted(SAMPLE_PAGES) + 1, *_SAMPLE_CATEGORIES)
    chosen = np.flatnonzero(np.isin(labels, order[:count]))
    return sorted(rng.permutation(chosen)[:SAMPLE_PAGES].tolist())
