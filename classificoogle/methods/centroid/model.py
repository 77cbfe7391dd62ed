"""The paper's classifier: the category whose centroid is most like the page's tf.idf vector."""

from collections import Counter, defaultdict

import numpy as np
from numpy.typing import NDArray

from classificoogle.domain.result import Evidence
from classificoogle.domain.uncertainty import CLOSE_CALL, UNKNOWN_WORDS
from classificoogle.features.terms.places import Places
from classificoogle.features.terms.variants import FIELDS, field_and_count
from classificoogle.features.terms.word_table import WordTable
from classificoogle.features.versions import TERM_RULES, rules_of
from classificoogle.methods.centroid.scoring import Scored, Scorer
from classificoogle.methods.file import Parts
from classificoogle.methods.info import ModelInfo
from classificoogle.methods.model import Model, Options, Prediction
from classificoogle.methods.typicality import stored_typicality
from classificoogle.reading.document import Document
from classificoogle.runtime.forks import fork_safe_lock

# At strictness 1, a page is uncertain if the runner-up is within this share of the best score,
# or if the model knows less than this share of its words. Both shrink with strictness.
_CLOSE_CALL = 0.2
_FEW_KNOWN = 0.2
_WHERE = {"text": "text", "title": "title", "a": "link", "b": "bold", "strong": "bold"}
# A scorer takes one page at a time. Scoring holds the GIL, so a lock for each would gain nothing.
_scoring = fork_safe_lock()


class CentroidModel(Model):
    """Its state has `features`, `index`, `weights`, `words`, `typicality` and `terms`: for each
    column, a field and a term. Its arrays are `idf`, shape (n_terms,), and `centres`, shape
    (n_terms, n_categories).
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
        fields = FIELDS[state["index"]]
        terms = list(dict.fromkeys(term for _, term in state["terms"]))
        self._table = WordTable(terms, state["words"])
        numbers = {term: number for number, term in enumerate(terms)}
        self._columns = np.full((len(fields), len(terms) + 2), len(self._idf), np.int32)
        self._columns[:, -1] += 1
        for column, (field, term) in enumerate(state["terms"]):
            self._columns[fields.index(field), numbers[term]] = column
        uses = (field_and_count(state["index"], weight) for weight in self._places.weights)
        self._uses = [(fields.index(field), count) for field, count in uses]
        tables = np.array(self._uses, np.int32), self._columns, self._idf, self._centroids
        self._scorer = Scorer(self._places, self._table, *tables)
        self._typicality = stored_typicality(state)

    def _predict(self, document: Document, options: Options) -> Prediction:
        text, zones = self._read(document)
        with _scoring:
            scored = self._scorer.score(text, zones)
        scores, reason = scored.scores, self._reason(scored, options.strictness)
        if not options.explain:
            return Prediction(scores, reason)
        words, traced = self._places.words(text, zones), self._evidence_category(scores, options)
        return Prediction(scores, reason, self._evidence(words, traced, scored.length))

    def _branch_score(self, scores: list[float]) -> float:
        return max(scores)

    def _can_rely_on(self, places: list[int], scores: list[float], strictness: float) -> bool:
        rivals = (score for place, score in enumerate(scores) if place not in places)
        return max(rivals, default=0.0) < max(scores) * (1 - _CLOSE_CALL * strictness)

    def _reason(self, scored: Scored, strictness: float) -> str | None:
        *_, second, best = 0.0, *sorted(scored.scores)
        if not best or scored.familiarity < _FEW_KNOWN * strictness:
            return UNKNOWN_WORDS
        is_close = second >= best * (1 - _CLOSE_CALL * strictness)
        unlike = self._typicality.reason(scored.likeness, scored.size, strictness)
        return unlike or (CLOSE_CALL if is_close else None)

    def _evidence(self, words: list[list[str]], category: int, length: float) -> list[Evidence]:
        """Every word that adds to the category's score, heaviest first. They sum to that score."""
        worth = np.append(self._idf * self._centroids[:, category] / length, [0, 0])
        shares: dict[tuple[str, str], float] = defaultdict(float)
        for tag, in_place, (field, count) in zip(
            self._places.names, words, self._uses, strict=True
        ):
            where = _WHERE.get(tag, "heading")
            for word, times in Counter(in_place).items():
                column = self._columns[field, self._table.number_of(word)]
                shares[word, where] += float(worth[column] * times * count)
        evidence = [Evidence(*place, weight) for place, weight in shares.items() if weight]
        return sorted(evidence, key=lambda item: -item.weight)
