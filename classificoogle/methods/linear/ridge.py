"""Ridge regression on a target for each category, solved over pages rather than features.

One factorisation serves every category, so 500 of them cost little more than two.
"""

from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import NamedTuple, Self, TypeVar

import numpy as np
from numpy.typing import NDArray
from scipy import linalg, sparse
from threadpoolctl import ThreadpoolController

from classificoogle.features.blocks.vocabulary import Vector
from classificoogle.runtime.cores import core_count

Floats = NDArray[np.float32]

BATCH_PAGES = 1000
_FEWEST_PASSES, _MOST_PASSES = 5, 30
# In multiplications: what a solution may spend on passes beyond the fewest.
_SPARE_WORK = 2e8

T = TypeVar("T")
R = TypeVar("R")

# Few, as each holds large matrices. Further cores go to BLAS, which cannot share sparse work.
THREADS = 2
_controller = cache(ThreadpoolController)


class Batch(NamedTuple):
    """Pages whose part of the problem is solved exactly, given the rest."""

    rows: sparse.csr_array  # shape (n_pages, n_columns)
    factor: Floats

    @classmethod
    def of(cls, rows: sparse.csr_array) -> Self:
        return cls(rows, factorise(gram(rows)))


def stack(vectors: Iterable[Vector], width: int) -> sparse.csr_array:
    """A matrix with a row for each vector."""
    columns, values = [], []
    for vector in vectors:
        known = vector.columns.nonzero()[0]
        columns.append(vector.columns.take(known))
        values.append(vector.values.take(known))
    starts = np.cumsum([0, *map(len, columns)], dtype=np.int32)
    data = np.concatenate(values), np.concatenate(columns), starts
    return sparse.csr_array(data, shape=(len(columns), width))


def gram(rows: sparse.csr_array, others: sparse.csr_array | None = None) -> Floats:
    """The dot products of `others`, or else of the rows themselves, with each row.

    Common columns are multiplied as a dense matrix.
    """
    counts = np.bincount(rows.indices, minlength=rows.shape[1])
    is_common = counts > max(rows.shape[0] // 30, 1)
    common, rare = np.flatnonzero(is_common), np.flatnonzero(~is_common & (counts > 0))
    dense, thin = rows[:, common].toarray(), rows[:, rare]
    products: Floats = ((thin if others is None else others[:, rare]) @ thin.T).toarray()
    products += (dense if others is None else others[:, common].toarray()) @ dense.T
    return products


def factorise(products: Floats) -> Floats:
    """The Cholesky factor of the ridge system. It overwrites `products`.

    The penalty is 1, as the blocks' scales stand for it. A constant gives the intercept.
    """
    products += 1
    products[np.diag_indices(len(products))] += 1
    factor: Floats = linalg.cholesky(products.T, lower=True, overwrite_a=True, check_finite=False)
    return factor


def solve(factor: Floats, targets: Floats) -> Floats:
    solution: Floats = linalg.cho_solve((factor, True), targets, check_finite=False)
    return solution


def fit_ridge(batches: list[Batch], targets: list[Floats]) -> tuple[Floats, Floats]:
    """Weights of shape (n_columns, n_categories), and intercepts, by block coordinate descent.

    Each batch has its `targets`, of shape (n_pages, n_categories).
    """
    categories = targets[0].shape[1]
    weights = np.zeros((batches[0].rows.shape[1], categories), dtype=np.float32)
    intercepts = np.zeros(categories, dtype=np.float32)
    duals = list(map(np.zeros_like, targets))
    work = categories * sum(batch.rows.nnz + len(weights) for batch in batches)
    passes = int(np.clip(_SPARE_WORK / work, _FEWEST_PASSES, _MOST_PASSES))
    rng = np.random.default_rng(0)
    for remaining in reversed(range(passes)):
        for place, index in enumerate(rng.permutation(len(batches))):
            rows, factor = batches[index]
            errors = targets[index] - rows @ weights - intercepts - duals[index]
            step = solve(factor, errors)
            weights += rows.T @ step
            intercepts += step.sum(axis=0)
            # The answer is the mean over the last pass, which favours no batch.
            duals[index] += step if remaining else step * np.float32(1 - place / len(batches))
    weights[:] = intercepts[:] = 0
    for batch, dual in zip(batches, duals, strict=True):
        weights += batch.rows.T @ dual
        intercepts += dual.sum(axis=0)
    return weights, intercepts


def map_in_threads(function: Callable[[T], R], items: Sequence[T]) -> list[R]:
    """Share matrix work between cores. Most of it runs without the GIL."""
    threads = THREADS if core_count() >= THREADS and len(items) > 1 else 1
    blas = _controller().select(user_api="blas")
    allowed = [library["num_threads"] for library in blas.info()]  # The user may have set fewer.
    with blas.limit(limits=min([core_count() // threads, *allowed])):
        if threads == 1:
            return list(map(function, items))
        with ThreadPoolExecutor(threads) as pool:
            return list(pool.map(function, items))
