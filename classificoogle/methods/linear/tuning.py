"""Choosing how to weigh a corpus: its weighting, its sites' templates, and each block's scale.

Ridge regression has a closed form, so the held-out loss has an exact gradient by the scales.
"""

from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from operator import is_not
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from scipy import optimize

from classificoogle.domain.progress import Progress
from classificoogle.features.blocks.definitions import BLOCKS
from classificoogle.features.blocks.vocabulary import Vocabulary, Weighting, count_features
from classificoogle.features.blocks.word_vectors import WordVectors
from classificoogle.methods.linear import ridge
from classificoogle.methods.linear.calibration import Array, fit_line, fit_softmax
from classificoogle.methods.linear.sigmoids import fit_sigmoids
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


class Rounded(NamedTuple):
    """Numbers in 16 bits, as multiples of a `unit`."""

    multiples: NDArray[np.int16]
    unit: float

    @classmethod
    def of(cls, values: ridge.Floats) -> Self:
        unit = float(np.abs(values).max(initial=0)) / np.iinfo(np.int16).max or 1.0
        return cls(np.rint(values / unit).astype(np.int16), unit)

    def times(self, factor: float) -> ridge.Floats:
        return np.multiply(self.multiples, factor * self.unit, dtype=np.float32)

    def dot(self, others: ridge.Floats) -> float:
        return self.unit * float(np.vdot(self.multiples, others))


class Products(NamedTuple):
    """One block's dot products with the learned pages. They are most of training's memory."""

    # Of those pages themselves: the lower triangle, row by row.
    learned: Rounded
    # The pages that have this block otherwise when they are tested, and what that adds.
    changed: NDArray[np.intp]
    added: Rounded  # shape (n_changed, n_pages)


class Fold(NamedTuple):
    inside: NDArray[np.intp]
    outside: NDArray[np.intp]


class _Solution(NamedTuple):
    fold: Fold
    solve: Callable[[ridge.Floats], ridge.Floats]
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
        self._changed = np.flatnonzero([page is not learned[at] for at, page in enumerate(tested)])
        # Scaled as the choice has it.
        self._rows, self._changed_rows = (
            ridge.stack((vocabulary.vector(*page) for page in pages), len(self._blocks))
            for pages in (learned, [tested[at] for at in self._changed])
        )
        for rows in self._rows, self._changed_rows:
            rows.data *= np.sqrt(choice.scales).astype(np.float32)[self._blocks][rows.indices]
        self._pages, self._targets = len(learned), targets.narrowed()
        self._folds = []
        for fold in np.unique(folds):
            inside = np.flatnonzero(folds != fold)
            # A page whose category the other folds lack says nothing about the scales.
            outside = np.flatnonzero((folds == fold) & targets.known_to(targets[inside]))
            if len(outside):
                self._folds.append(Fold(inside, outside))
        self.loss = self._held_out_loss(*self._products())[0] if self._folds else 0.0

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
        by_block, lower = {}, np.tri(self._pages, dtype=bool)
        for block in np.unique(self._blocks).tolist():
            rows = self._rows[:, self._blocks == block]
            changes = self._changed_rows[:, self._blocks == block] - rows[self._changed]
            some = np.flatnonzero(np.diff(changes.indptr))
            by_block[block] = Products(
                Rounded.of(ridge.gram(rows)[lower]),
                self._changed[some],
                Rounded.of(ridge.gram(rows, changes[some])),
            )
        return by_block

    def loss_at(self, scales: Scales, by_block: dict[int, Products]) -> tuple[float, Scales]:
        """The held-out loss, and its gradient by the logarithms of the scales."""
        factors = scales / self.choice.scales
        loss, find_slopes = self._held_out_loss(*self._summed(factors, by_block))
        by_learned, by_added = find_slopes()
        gradient = np.zeros(len(BLOCKS))
        for block, (learned, changed, added) in by_block.items():
            gradient[block] = learned.dot(by_learned) + added.dot(by_added[changed])
        return loss, factors * gradient

    def _products(self) -> tuple[ridge.Floats, ridge.Floats]:
        """Of the pages as they are learned and as they are tested, with the learned ones."""
        learned = ridge.gram(self._rows)
        changed = ridge.gram(self._rows, self._changed_rows)
        tested = learned.copy()
        tested[self._changed] = changed
        return learned, tested

    def _summed(
        self, factors: Scales, by_block: dict[int, Products]
    ) -> tuple[ridge.Floats, ridge.Floats]:
        """Like `_products`, with each block's times its factor."""
        learned = np.zeros((self._pages, self._pages), np.float32)
        learned[np.tri(self._pages, dtype=bool)] = sum(
            products.learned.times(factors[block]) for block, products in by_block.items()
        )
        tested = ridge.mirrored(learned).copy()
        for block, products in by_block.items():
            tested[products.changed] += products.added.times(factors[block])
        return learned, tested

    def _held_out_loss(
        self, learned: ridge.Floats, tested: ridge.Floats
    ) -> tuple[float, Callable[[], tuple[ridge.Floats, ridge.Floats]]]:
        """The loss after calibration, and a function for its `_gradient`. `learned` is spent."""
        inverse, solutions = ridge.invert(ridge.factorise(learned)), []
        solvers = [ridge.solver_within(fold.inside, inverse) for fold in self._folds]
        for fold, solve in zip(self._folds, solvers, strict=True):
            duals = solve(self._targets.values() - self._targets[fold.inside].means())
            scores = tested[fold.outside] @ duals + duals.sum(axis=0)
            solutions.append(_Solution(fold, solve, duals, scores))
        outside = self._targets[np.concatenate([fold.outside for fold in self._folds])]
        scores = np.concatenate([each.scores for each in solutions])
        loss, gradient = calibrated_loss(scores, outside, self._targets)
        by_score = (self._page_weight * gradient).astype(np.float32)
        return self._page_weight * loss, partial(self._gradient, tested, solutions, by_score)

    def _gradient(
        self, tested: ridge.Floats, solutions: list[_Solution], by_score: ridge.Floats
    ) -> tuple[ridge.Floats, ridge.Floats]:
        """By the learned products, and by what is added to any page's when it is tested.

        A product moves the scores directly, and through the duals that it changes.
        """
        slopes = np.split(by_score, np.cumsum([len(each.scores) for each in solutions]))
        direct, adjoints = [], []
        for ((_, outside), solve, duals, _), slope in zip(solutions, slopes, strict=False):
            direct.append(np.zeros_like(duals))
            direct[-1][outside] = slope
            adjoints.append(solve(tested[outside].T @ slope + slope.sum(axis=0)))
        by_row, all_duals = np.hstack(direct), np.hstack([each.duals for each in solutions]).T
        by_pair = (by_row - np.hstack(adjoints)) @ all_duals
        by_pair += np.triu(by_pair, 1).T
        return by_pair[np.tri(self._pages, dtype=bool)], np.matmul(by_row, all_duals, out=by_pair)


def calibrated_loss(scores: Array, tested: Targets, learned: Targets) -> tuple[float, Array]:
    """The summed loss of held-out pages, and its gradient by their scores."""
    if isinstance(tested, ScoreTargets):
        return fit_line(scores, tested.values())[2:]
    if tested.multi_label:
        return fit_sigmoids(scores, tested, learned)[1:]
    return fit_softmax(scores, tested.right(), learned.shares)[2:]


def tune(pages: TrainingSet, progress: Progress) -> Hyperparameters:
    sample = _draw_sample(pages)
    if (
        pages.rests_on_names
        or len(set(pages.folds[sample])) < 2
        or len(set(pages.labels[sample])) < 2
    ):
        return PROFILES[0]
    progress(STAGE)
    best = _best_choice(pages, sample)
    return best.choice._replace(scales=best.search(progress))


def _best_choice(pages: TrainingSet, sample: list[int]) -> CrossValidation:
    """Of weighting and templates, at the usual scales."""
    whole = [pages.all_features(index) for index in sample]
    # Many templates have no words. A page that stays the same is then multiplied only once.
    stripped = whole.copy()
    for at, index in enumerate(sample):
        if pages.has_template(index):
            bare = pages.all_features(index, stripped=True)
            stripped[at] = whole[at] if bare.equals(whole[at]) else bare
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

    best = _better(*map(validate, PROFILES))
    if any(map(is_not, stripped, whole)):
        best = _better(best, validate(best.choice._replace(stripped=False)))
    return best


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
