"""A page's tf.idf vector, and its product with each centroid."""

import math
import threading

import numpy as np
from numpy.typing import NDArray

from classificoogle.features.terms.places import Cursor, Places
from classificoogle.features.terms.word_table import WordTable
from classificoogle.runtime.memory import Numbers, zeros


class Scorer:
    def __init__(
        self,
        places: Places,
        table: WordTable,
        uses: NDArray[np.int32],
        columns: NDArray[np.int32],
        idf: NDArray[np.float64],
        centroids: NDArray[np.float32],
    ) -> None:
        """`uses` has each place's field, and how often a word there counts: shape (n_places, 2).

        `columns` has shape (n_fields, n_terms + 1), and `len(idf)` where a field lacks the term.
        """
        self._places, self._table = places, table
        self._uses: Numbers = uses.data
        self._columns: Numbers = columns.data
        self._idf: Numbers = np.ascontiguousarray(idf, np.float64).data
        self._centroids: Numbers = np.ascontiguousarray(centroids, np.float32).data
        # For one page at a time: the frequency of each column, and the columns that it has.
        self._frequencies, self._present = zeros("q", len(idf) + 1), zeros("i", len(idf) + 2)
        self._size = 0
        self._lock = threading.Lock()

    def score(self, text: str, zones: list[int]) -> tuple[list[float], float, int, int]:
        """The scores, the length of the vector, and the frequencies of known and unknown words."""
        with self._lock:
            self._count(Cursor(self._places, text, zones))
            return self._multiply()

    def _count(self, cursor: Cursor) -> None:
        frequencies, present = self._frequencies, self._present
        for at in range(self._size):
            frequencies[present[at]] = 0
        self._size = 0
        while cursor.advance():
            if count := self._uses[cursor.place, 1]:
                column = self._columns[self._uses[cursor.place, 0], self._table.number_at(cursor)]
                present[self._size] = column
                self._size += frequencies[column] == 0
                frequencies[column] += count

    def _multiply(self) -> tuple[list[float], float, int, int]:
        frequencies, present, idf = self._frequencies, self._present, self._idf
        centroids, unknown = self._centroids, len(idf)
        squares, known = 0.0, 0
        for at in range(self._size):
            if (column := present[at]) != unknown:
                value = idf[column] * frequencies[column]
                squares += value * value
                known += frequencies[column]
        length = math.sqrt(squares) or 1.0
        scores = []
        for category in range(centroids.shape[1]):
            score = 0.0
            for at in range(self._size):
                if (column := present[at]) != unknown:
                    score += idf[column] * frequencies[column] * centroids[column, category]
            scores.append(score / length)
        return scores, length, known, frequencies[unknown]
