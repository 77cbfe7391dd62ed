"""Gathering the categories' centroids, fold by fold."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from classificoogle.features.blocks.definitions import BLOCK_MASK, TEXT
from classificoogle.features.blocks.tokens import Features
from classificoogle.features.blocks.vocabulary import (
    Counts,
    Vector,
    Vocabulary,
    inverse_frequencies,
)
from classificoogle.methods.linear.centroids import Centroids, quantised, term_columns

Likeness = Callable[[Features, NDArray[np.int32], int], tuple[float, int]]


class CentroidSums:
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

    def arrays(self) -> dict[str, NDArray[Any]]:
        """For a model file: a row for each of the `term_columns`."""
        return {"idf": self._idf[self._columns], "centroids": self._levels(None)}

    def _levels(self, without: int | None) -> NDArray[np.uint8]:
        sums = np.sum([each for fold, each in self._sums.items() if fold != without], axis=0)
        sums[:, 0] = 0
        lengths = np.linalg.norm(sums, axis=1, keepdims=True)
        return np.ascontiguousarray(quantised(sums / np.where(lengths > 0, lengths, 1)).T)

    def likeness(self, without: int | None) -> Likeness:
        """A page's likeness to a category's pages in the other folds, given its columns."""
        centroids = Centroids(self._idf, self._levels(without)[self._terms])

        def likeness(page: Features, columns: NDArray[np.int32], best: int) -> tuple[float, int]:
            keys, counts, spare = page.keys.data, page.counts.data, np.empty_like(columns).data
            return centroids.likeness(keys, counts, columns.data, len(keys), best, spare)

        return likeness
