"""The paper's classifier: the category whose centre is most like the page's tf.idf vector."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from functools import reduce
from math import sqrt
from operator import add
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from classificoogle.domain.errors import ClassificoogleError
from classificoogle.domain.result import Evidence
from classificoogle.features.terms.variants import FIELDS, field_and_count
from classificoogle.features.terms.word_table import WordTable
from classificoogle.methods.contract import Fit, Recipe, TermVector
from classificoogle.methods.info import ModelInfo
from classificoogle.methods.model import Model, Parts, Prediction
from classificoogle.reading.page import PageText, read_marked
from classificoogle.reading.places import Places

# Raise this when a page's terms change, and keep the old rules for the models that name them.
FEATURE_VERSION = 1

# At strictness 1, a page is uncertain if the runner-up is within this share of the best score,
# or if the model knows less than this share of its words. Both shrink with strictness.
_CLOSE_CALL = 0.2
_FEW_KNOWN = 0.2
_WHERE = {"text": "text", "title": "title", "a": "link", "b": "bold", "strong": "bold"}


class _Field(NamedTuple):
    table: WordTable
    # For each place on a page, how many times a word there counts in this field.
    counts: NDArray[np.float64]


class CentroidModel(Model):
    """Serves `centroid` and `kmeans`, which differ only in how the centres are found.

    Its state has `features`, `index`, `weights`, `terms` (a field and a term for each column) and
    `words`. Its arrays are `idf`, shape (n_terms,), and `centres`, shape (n_terms, n_categories).
    """

    def __init__(self, info: ModelInfo, parts: Parts) -> None:
        state, arrays = parts
        self.info = info
        self._given = parts
        self._idf: NDArray[np.float64] = arrays["idf"]
        self._centres: NDArray[np.float32] = arrays["centres"]
        if self._centres.shape != (len(state["terms"]), len(info.categories)):
            raise ValueError(f"centres of shape {self._centres.shape} do not fit the terms")
        self._places = Places(state["weights"])
        terms, common = state["terms"], state["words"].encode().split()
        uses = [field_and_count(state["index"], weight) for weight in self._places.weights]
        self._fields = [
            _Field(
                WordTable(
                    {term: n for n, (f, term) in enumerate(terms) if f == field}, len(terms), common
                ),
                np.array([count if f == field else 0 for f, count in uses], np.float64),
            )
            for field in FIELDS[state["index"]]
        ]

    def _predict(
        self,
        html: bytes | str | None,
        text: str | None,
        url: str | None,
        explain: bool,
        strictness: float,
    ) -> Prediction:
        places = PageText(read_marked(html, text), self._places).letters_by_place()
        frequencies = self._count(places)
        columns = (frequencies[:-1] > 0).nonzero()[0]
        known = frequencies.take(columns)
        vector = self._idf.take(columns) * known
        length = sqrt(vector.dot(vector)) or 1.0
        scores = vector.dot(self._centres.take(columns, 0)) / length
        *_, second, best = 0.0, *sorted(scores.tolist())
        close_call = second >= best * (1 - _CLOSE_CALL * strictness)
        unknown, least = float(frequencies[-1]), _FEW_KNOWN * strictness
        uncertain = close_call or float(known.sum()) * (1 - least) < unknown * least
        evidence = self._evidence(places, int(scores.argmax()), length) if explain else None
        return Prediction(scores, uncertain, evidence)

    def _count(self, places: list[bytes]) -> NDArray[np.float64]:
        """Term frequencies by column, and last that of all words without a column."""
        return reduce(add, [table.count(places, counts) for table, counts in self._fields])

    def _evidence(self, places: list[bytes], category: int, length: float) -> list[Evidence]:
        """Every word that adds to the category's score, heaviest first. They sum to that score."""
        worth = np.append(self._idf * self._centres[:, category] / length, 0)
        shares: dict[tuple[str, str], float] = defaultdict(float)
        for table, counts in self._fields:
            for tag, letters, count in zip(self._places.names, places, counts, strict=True):
                where = _WHERE.get(tag, "heading")
                for word, times in Counter(letters.split()).items():
                    shares[word.decode(), where] += float(worth[table.column(word)] * times * count)
        evidence = [Evidence(*place, weight) for place, weight in shares.items() if weight]
        return sorted(evidence, key=lambda item: -item.weight)

    def _parts(self) -> Parts:
        return self._given

    @classmethod
    def _from_parts(cls, info: ModelInfo, parts: Parts) -> Self:
        if parts.state["features"] != FEATURE_VERSION:
            raise ClassificoogleError(
                "unsupported_format",
                f"The model {info.reference} reads pages by version {parts.state['features']} of "
                "the rules, which this release does not know. Upgrade Classificoogle.",
            )
        return cls(info, parts)


def fit_centroid(
    vectors: Iterable[TermVector], recipe: Recipe, weights: Mapping[str, int], texts: Iterable[str]
) -> Fit:
    """Take the mean of each category's pages.

    `texts`, the plain text of some training pages, only makes the model faster from its first page.
    """
    # Imported late, as they load scipy, which classifying does without.
    from classificoogle.methods.centroid.fitting import (
        category_centres,
        centroid_model,
        held_out_guesses,
    )
    from classificoogle.methods.centroid.tfidf import term_matrix

    matrix = term_matrix(vectors)
    held_out = held_out_guesses(matrix, recipe.similarity)
    centres = category_centres(matrix.vectors, matrix.labels, matrix.categories)
    return Fit(centroid_model(matrix, centres, recipe, weights, texts), held_out)
