"""How alike unlabelled pages are, so that what is guessed of each can correct the others."""

import numpy as np
from scipy import linalg, sparse

from classificoogle.features.blocks.definitions import MEANING, NEIGHBOURS, WORD_VECTORS
from classificoogle.features.blocks.vocabulary import Vocabulary, count_features
from classificoogle.methods.linear import ridge
from classificoogle.methods.linear.ridge import Floats
from classificoogle.methods.linear.training_set import PageFeatures, TrainingSet
from classificoogle.methods.linear.tuning import MOST_FEATURES, Hyperparameters

# What the cosines of words, word vectors and embeddings count for: in regression, and in finding
# a page's neighbours.
_WORDS = 4.5, 1.1
_DENSE = {WORD_VECTORS: (0.5, 0.5), MEANING: (1.0, 1.0)}
_MOST_NEIGHBOURS, _FEWEST_NEIGHBOURS = 15, 2
_FROM_NEIGHBOURS = 0.4


class SimilarPages:
    def __init__(
        self,
        given: list[PageFeatures],
        pages: TrainingSet,
        choice: Hyperparameters,
        penalty: float = 1.0,
    ) -> None:
        """`given` are some of the `pages`, and at least three."""
        keys, counts = count_features((page.features for page in given), MOST_FEATURES)
        vocabulary = Vocabulary.of(keys, counts, len(given), choice.weighting, pages.word_vectors)
        blocks = vocabulary.blocks(pages.embedding_blocks)
        rows = ridge.stack((vocabulary.vector(*page) for page in given), len(blocks))
        rows.data *= np.sqrt(choice.scales).astype(np.float32)[blocks][rows.indices]
        products = ridge.gram(rows[:, ~np.isin(blocks, [*_DENSE, NEIGHBOURS])])
        products /= products.diagonal().mean()
        kernel, nearness = (np.float32(weight) * products for weight in _WORDS)
        for block, (in_kernel, in_nearness) in _DENSE.items():
            dense = rows[:, blocks == block].toarray()
            dense -= dense.mean(axis=0)
            dense /= np.linalg.norm(dense, axis=1, keepdims=True).clip(1e-6)
            np.matmul(dense, dense.T, out=products)
            kernel += np.float32(in_kernel) * products
            nearness += np.float32(in_nearness) * products
        count = len(given) // (3 * len(pages.categories))
        self._neighbours = _neighbours(
            nearness, np.clip(count, _FEWEST_NEIGHBOURS, _MOST_NEIGHBOURS)
        )
        kernel += 1
        kernel[np.diag_indices(len(kernel))] += penalty
        self._inverse = linalg.inv(kernel, overwrite_a=True, check_finite=False)

    def with_neighbours(self, values: Floats) -> Floats:
        """Each page's row of `values`, mixed with the mean of its nearest pages'."""
        mixed: Floats = values + _FROM_NEIGHBOURS * (self._neighbours @ values - values)
        return mixed

    def from_others(self, values: Floats) -> Floats:
        """What ridge regression on all other pages gives for each row, so none confirms itself."""
        predicted: Floats = values - self._inverse @ values / self._inverse.diagonal()[:, None]
        return predicted


def _neighbours(nearness: Floats, count: int) -> sparse.csr_array:
    """A matrix that averages over each page's `count` nearest."""
    np.fill_diagonal(nearness, -np.inf)
    nearest = np.concatenate([row.argpartition(-count)[-count:].copy() for row in nearness])
    shares = np.full(len(nearest), 1 / count, np.float32)
    return sparse.csr_array((shares, nearest, np.arange(len(nearness) + 1) * count), nearness.shape)
