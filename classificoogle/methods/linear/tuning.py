"""Choosing how to weigh a corpus: its weighting, its sites' templates, and each block's scale.

Ridge regression has a closed form, so the held-out loss has an exact gradient by the scales.
"""

from collections import Counter
from contextlib import suppress
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import optimize

from classificoogle.domain.progress import Progress
from classificoogle.features.blocks.definitions import BLOCKS, MEANING
from classificoogle.features.blocks.vocabulary import Vocabulary, Weighting, count_features
from classificoogle.methods.linear import ridge
from classificoogle.methods.linear.calibration import fit_softmax
from classificoogle.methods.linear.training_set import ALWAYS, Reading, TrainingSet

Scales = NDArray[np.float64]

STAGE = "Weighing the parts of a page"
_MOST_FEATURES = 300_000
_STEPS = 8
# The prior's deviation of a scale's logarithm, for each block and for all of them together.
_OWN_DEVIATION, _COMMON_DEVIATION = 0.7, 1.0

SAMPLE_PAGES = 2400
_SAMPLE_CATEGORIES = 25, 60
# In nats of held-out loss: what a choice must gain over the one before it.
_WORTH_CHANGING = 1.0
_SITE_CORRELATION, _LEAST_TRUST = 0.02, 0.05


class Hyperparameters(NamedTuple):
    profile: str
    weighting: Weighting
    scales: Scales  # shape (n_blocks,)
    # Whether the pages are learned without their sites' templates.
    bare: bool = True


# Rare and repeated words tell topics apart. Kinds of page show in which common words occur at all.
PROFILES = (
    Hyperparameters("topics", Weighting(True, 1.0), np.array([block.topics for block in BLOCKS])),
    Hyperparameters("kinds", Weighting(False, 0.3), np.array([block.kinds for block in BLOCKS])),
)


class CrossValidation:
    """Cross-validation of one choice. Pages are learned as `learned` and tested as `tested`."""

    def __init__(
        self,
        choice: Hyperparameters,
        learned: list[Reading],
        tested: list[Reading],
        labels: NDArray[np.intp],
        folds: NDArray[np.intp],
        trust: float,
        meaning_blocks: NDArray[np.intp],
    ) -> None:
        self.choice = choice
        self.trust = trust
        keys, counts = count_features((page.features for page in learned), _MOST_FEATURES)
        vocabulary = Vocabulary.of(keys, counts, len(learned), choice.weighting)
        self.blocks = vocabulary.blocks(meaning_blocks)
        self.rows = ridge.stack((vocabulary.vector(*page) for page in learned), len(self.blocks))
        self.labels = np.unique(labels, return_inverse=True)[1]
        self.shares = ridge.category_shares(self.labels, int(self.labels.max()) + 1)
        self.folds = []
        for fold in np.unique(folds[folds != ALWAYS]):
            inside = np.flatnonzero(folds != fold)
            # A page whose category the other folds lack says nothing about the scales.
            outside = np.flatnonzero((folds == fold) & np.isin(labels, labels[inside]))
            if len(outside):
                vectors = (vocabulary.vector(*tested[index]) for index in outside)
                self.folds.append((inside, outside, ridge.stack(vectors, len(self.blocks))))
        self.loss = self.held_out_loss(self.products(), choice.scales)[0]

    def products(self) -> ridge.Floats:
        """The dot products of the learned pages, at the choice's own scales."""
        rows = self.rows.copy()
        rows.data *= np.sqrt(self.choice.scales).astype(np.float32)[self.blocks][rows.indices]
        return ridge.gram(rows)

    def search(self, progress: Progress) -> Scales:
        """The most probable scales, given the held-out loss and a prior around the usual ones."""
        columns = self.rows.tocsc()
        grams = {
            block: ridge.gram(columns[:, self.blocks == block].tocsr())
            for block in np.unique(self.blocks).tolist()
        }
        spread = np.c_[
            np.eye(len(BLOCKS)) * _OWN_DEVIATION, np.full(len(BLOCKS), _COMMON_DEVIATION)
        ]
        tried: list[tuple[float, Scales]] = []

        def objective(point: Scales) -> tuple[float, Scales]:
            if len(tried) == _STEPS:
                raise StopIteration
            progress(STAGE, len(tried), _STEPS)
            scales = self.choice.scales * np.exp(np.clip(spread @ point, -7, 4))
            products = np.zeros((len(self.labels),) * 2, dtype=np.float32)
            for block, part in grams.items():
                products += np.float32(scales[block]) * part
            loss, gradient = self.held_out_loss(products, scales)
            tried.append((loss + float(point @ point) / 2, scales))
            return tried[-1][0], gradient @ spread + point

        with suppress(StopIteration):
            optimize.minimize(
                objective, np.zeros(len(BLOCKS) + 1), jac=True, method="L-BFGS-B", tol=1e-3
            )
        return min(tried, key=lambda each: each[0])[1]

    def held_out_loss(self, products: ridge.Floats, scales: Scales) -> tuple[float, Scales]:
        """The loss after calibration, and its gradient by the logarithms of the scales."""
        if not self.folds:
            return 0.0, np.zeros(len(BLOCKS))
        by_column = scales.astype(np.float32)[self.blocks, None]
        scores, solved = [], []
        for inside, _, tested in self.folds:
            labels = self.labels[inside]
            factor = ridge.factorise(products.take(inside, axis=0).take(inside, axis=1))
            duals = np.zeros((len(self.labels), len(self.shares)), dtype=np.float32)
            duals[inside] = ridge.solve(
                factor, ridge.indicators(labels, ridge.category_shares(labels, len(self.shares)))
            )
            weights = by_column * (self.rows.T @ duals)
            scores.append(tested @ weights + duals.sum(axis=0))
            solved.append((factor, duals))
        outsides = [outside for _, outside, _ in self.folds]
        fitted = fit_softmax(
            np.concatenate(scores), self.labels[np.concatenate(outsides)], self.shares
        )

        gradient = np.zeros(len(self.blocks))
        slopes = np.split(
            fitted.gradient.astype(np.float32), np.cumsum([len(each) for each in outsides])
        )
        for (inside, _, tested), (factor, duals), slope in zip(
            self.folds, solved, slopes, strict=False
        ):
            # A scale moves the scores directly, and through the duals that it changes.
            direct = tested.T @ slope
            adjoint = np.zeros_like(duals)
            adjoint[inside] = ridge.solve(
                factor, (self.rows @ (by_column * direct))[inside] + slope.sum(axis=0)
            )
            gradient += np.einsum("ij,ij->i", direct - self.rows.T @ adjoint, self.rows.T @ duals)
        return self.trust * fitted.loss, self.trust * scales * np.bincount(
            self.blocks, gradient, len(BLOCKS)
        )


def tune(pages: TrainingSet, progress: Progress) -> Hyperparameters:
    sample = _draw_sample(pages)
    topics, kinds = (_tempered(profile, pages.pages / len(pages.labels)) for profile in PROFILES)
    if len(np.unique(pages.folds[sample][pages.folds[sample] != ALWAYS])) < 2:
        return topics
    progress(STAGE)
    whole = [pages.reading(index) for index in sample]
    bare = [
        pages.reading(index, bare=True) if pages.has_template(index) else reading
        for index, reading in zip(sample, whole, strict=True)
    ]

    trust = _trust([pages.entries[index].page.site for index in sample if index < pages.pages])

    def validate(choice: Hyperparameters) -> CrossValidation:
        learned = bare if choice.bare else whole
        labels, folds = pages.labels[sample], pages.folds[sample]
        return CrossValidation(choice, learned, whole, labels, folds, trust, pages.meaning_blocks)

    best = _better(validate(topics), validate(kinds))
    if any(map(pages.has_template, sample)):
        best = _better(best, validate(best.choice._replace(bare=False)))
    return best.choice._replace(scales=best.search(progress))


def _tempered(profile: Hyperparameters, real: float) -> Hyperparameters:
    """Stand-ins teach by their meaning only, so words count as far as the pages are real."""
    factors = np.full(len(BLOCKS), real)
    factors[MEANING] = (1 + real) / 2
    return profile._replace(scales=profile.scales * factors)


def _trust(sites: list[str]) -> float:
    """What a held-out page is worth, given that pages of one site fail together.

    This is Kish's design effect for clusters. It keeps a few sites from deciding too much.
    """
    company = sum(size**2 for size in Counter(sites).values()) / len(sites)
    return max(1 / (1 + _SITE_CORRELATION * (company - 1)), _LEAST_TRUST)


def _better(usual: CrossValidation, other: CrossValidation) -> CrossValidation:
    return other if other.loss < usual.loss - _WORTH_CHANGING else usual


def _draw_sample(pages: TrainingSet) -> list[int]:
    """All pages or, of a large corpus, some pages of some categories."""
    rng = np.random.default_rng(0)
    sizes = np.bincount(pages.labels)
    order = rng.permutation(len(sizes))
    count = np.clip(sizes[order].cumsum().searchsorted(SAMPLE_PAGES) + 1, *_SAMPLE_CATEGORIES)
    chosen = np.flatnonzero(np.isin(pages.labels, order[:count]))
    return sorted(rng.permutation(chosen)[:SAMPLE_PAGES].tolist())
