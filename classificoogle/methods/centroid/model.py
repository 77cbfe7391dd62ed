"""The paper's classifier: the category whose centroid is most like the page's tf.idf vector."""

from collections import Counter, defaultdict
from functools import reduce
from math import sqrt
from operator import add
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from classificoogle.domain.page import Page
from classificoogle.domain.result import Evidence
from classificoogle.features.terms.variants import FIELDS, field_and_count
from classificoogle.features.terms.word_table import WordTable
from classificoogle.features.versions import TERM_RULES, rules_of
from classificoogle.methods.file import Parts
from classificoogle.methods.info import ModelInfo
from classificoogle.methods.model import Model, Options, Prediction
from classificoogle.reading.page import PageText
from classificoogle.reading.places import Places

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
    """Its state has `features`, `index`, `weights`, `words` and `terms`: for each column, a field
    and a term. Its arrays are `idf`, shape (n_terms,), and `centres`, (n_terms, n_categories).
    """

    def __init__(self, info: ModelInfo, parts: Parts) -> None:
        state, arrays = parts
        super().__init__(info, parts)
        self._read = rules_of(state["features"], TERM_RULES)
        self._idf: NDArray[np.float64] = arrays["idf"]
        self._centroids: NDArray[np.float32] = arrays["centres"]
        if self._centroids.shape != (len(state["terms"]), len(info.categories)):
            raise ValueError(f"centroids of shape {self._centroids.shape} do not fit the terms")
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

    def _predict(self, page: Page, options: Options) -> Prediction:
        explain, strictness = options.explain, options.strictness
        places = PageText(self._read(page.html, page.text), self._places).letters_by_place()
        frequencies = self._count(places)
        columns = (frequencies[:-1] > 0).nonzero()[0]
        known = frequencies.take(columns)
        vector = self._idf.take(columns) * known
        length = sqrt(vector.dot(vector)) or 1.0
        scores = vector.dot(self._centroids.take(columns, 0)) / length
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
        worth = np.append(self._idf * self._centroids[:, category] / length, 0)
        shares: dict[tuple[str, str], float] = defaultdict(float)
        for table, counts in self._fields:
            for tag, letters, count in zip(self._places.names, places, counts, strict=True):
                where = _WHERE.get(tag, "heading")
                for word, times in Counter(letters.split()).items():
                    shares[word.decode(), where] += float(worth[table.column(word)] * times * count)
        evidence = [Evidence(*place, weight) for place, weight in shares.items() if weight]
        return sorted(evidence, key=lambda item: -item.weight)
