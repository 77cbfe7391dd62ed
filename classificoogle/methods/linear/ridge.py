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
# These bound the memory that products take while they are made.
_ROWS_AT_ONCE, _COLUMNS_AT_ONCE = 250, 3000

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
    columns, values = [np.zeros(0, np.int32)], [np.zeros(0, np.float32)]
    for vector in vectors:
        known = vector.columns.nonzero()[0]
        columns.append(vector.columns.take(known))
        values.append(vector.values.take(known))
    starts = np.cumsum(list(map(len, columns)), dtype=np.int32)
    data = np.concatenate(values), np.concatenate(columns), starts
    return sparse.csr_array(data, shape=(len(starts) - 1, width))


def gram(rows: sparse.csr_array, others: sparse.csr_array | None = None) -> Floats:
    """The dot products of `others`, or else of the rows themselves, with each row.

    Common columns are multiplied as a dense matrix.
    """
    left = rows if others is None else others
    products = np.zeros((left.shape[0], rows.shape[0]), np.float32)
    if not left.nnz:
        return products
    counts = np.zeros(rows.shape[1], np.intp)
    np.add.at(counts, rows.indices, 1)
    is_common = counts > max(rows.shape[0] // 30, 1)
    common, rare = np.flatnonzero(is_common), np.flatnonzero(~is_common & (counts > 0))
    by_rare_column = rows[:, rare].T.tocsr()

    def multiply_rare(start: int) -> None:
        some = slice(start, start + _ROWS_AT_ONCE)
        (left[some][:, rare] @ by_rare_column).toarray(out=products[some])

    map_in_threads(multiply_rare, range(0, len(products), _ROWS_AT_ONCE))
    for start in range(0, len(common), _COLUMNS_AT_ONCE):
        some = common[start : start + _COLUMNS_AT_ONCE]
        dense = rows[:, some].toarray()
        products += (dense if others is None else others[:, some].toarray()) @ dense.T
    return products


def mirrored(lower: Floats) -> Floats:
    """Make a lower triangular matrix symmetric, in place."""
    lower += np.tril(lower, -1).T
    return lower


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


def invert(factor: Floats) -> Floats:
    """The inverse of a matrix, in the place of its Cholesky `factor`."""
    lower, _ = linalg.lapack.spotri(factor, lower=True, overwrite_c=True)
    return mirrored(lower).T


def solver_within(pages: NDArray[np.intp], inverse: Floats) -> Callable[[Floats], Floats]:
    """Solves the ridge system of some pages, by the `inverse` of that of all.

    Targets and duals have a row for every page. The others get targets that make their duals 0.
    """
    others = np.delete(np.arange(len(inverse)), pages)
    undo = invert(linalg.cholesky(inverse[np.ix_(others, others)], lower=True))

    def duals_for(targets: Floats) -> Floats:
        duals = inverse @ targets
        duals -= inverse[others].T @ (undo @ duals[others])
        duals[others] = 0
        return duals

    return duals_for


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
