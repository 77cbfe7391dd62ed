"""Classifying with a linear model. This needs numpy alone."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from classificoogle.domain.uncertainty import UNKNOWN_WORDS
from classificoogle.features.blocks.definitions import view_of
from classificoogle.features.blocks.structure import structure_of
from classificoogle.features.blocks.tokens import Tokens
from classificoogle.features.blocks.vocabulary import Vector, Vocabulary
from classificoogle.features.versions import BLOCK_RULES, rules_of
from classificoogle.methods.file import Parts
from classificoogle.methods.info import ModelInfo
from classificoogle.methods.linear.centroids import Centroids, term_columns
from classificoogle.methods.linear.confidence import Confidence, least_margin
from classificoogle.methods.linear.evidence import list_evidence, word_shares
from classificoogle.methods.linear.scoring import Scorer
from classificoogle.methods.model import Model, Options, Prediction
from classificoogle.reading.document import Document
from classificoogle.runtime.forks import cached_property
from classificoogle.runtime.memory import zeros

# In bytes: half a line of the processor's cache, so that few rows lie across two.
_ALIGNMENT = 32


class LinearModel(Model):
    """A page's raw scores are `vector @ weights + intercepts`; its `View` makes the answer."""

    _has_encoder = False

    def __init__(self, info: ModelInfo, parts: Parts) -> None:
        state, arrays = parts
        super().__init__(info, parts)
        self._extract = rules_of(state["features"], BLOCK_RULES)
        table = _interleaved(arrays)
        known = table[: len(arrays["keys"])]
        self._weights = table["weights"]  # shape (n_columns, n_categories)
        self._vocabulary = Vocabulary(known["key"], known["rarity"], state["repeats"])
        self._scorer = Scorer(self._vocabulary.table, self._weights, arrays["intercepts"].tolist())
        self._confidence = Confidence(state, Centroids(known["idf"], known["centroids"]))

    def _predict(self, document: Document, options: Options) -> Prediction:
        structure, strictness = structure_of(document), options.strictness
        page = self._extract(structure)
        scores, familiarity = self._scorer.score(page)
        tokens = page.tokens() if options.explain or self._has_encoder else None
        if tokens and (embedded := self._embedding_features(tokens)):
            scores = self._add_embedding_scores(scores, embedded)
        view = view_of(structure)
        chances, best, factor, reason = self._confidence.assess(
            page, view, scores, familiarity, strictness
        )
        if tokens and strictness and self._is_foreign_to_encoder(tokens):
            reason = UNKNOWN_WORDS
        chosen = self._confidence.chosen(view, chances, best) if self.info.multi_label else None
        if not (tokens and options.explain):
            return Prediction(chances, reason, None, chosen)
        explained = self._evidence_category(chances, options)
        by_embedding = self._embedding_evidence(tokens, explained)
        by_word = word_shares(tokens, self._vocabulary, self._weights_of(explained), by_embedding)
        return Prediction(chances, reason, list_evidence(tokens, by_word * factor), chosen)

    def _can_rely_on(self, places: list[int], scores: list[float], strictness: float) -> bool:
        if self._confidence.by_levels:  # Every level is judged alike, as in `Levels.margin`.
            return 2 * sum(scores[place] for place in places) - 1 >= least_margin(strictness)
        return super()._can_rely_on(places, scores, strictness)

    def _weights_of(self, category: int) -> NDArray[np.float32]:
        weights: NDArray[np.float32] = self._weights[:, category] - self._common_weights
        return weights

    @cached_property
    def _common_weights(self) -> NDArray[np.float32] | float:
        """Names and unlabelled pages teach what is on topic, which speaks for no category."""
        has_any = self.parts.state.get("common_weights", "unlabelled_pages" in self.info.settings)
        return self._weights.mean(axis=1) if has_any else 0.0

    def _add_embedding_scores(self, scores: Any, embedded: Vector) -> list[float]:
        weights = self._weights[embedded.columns + len(self._vocabulary.keys)]
        total: list[float] = (scores + embedded.values.dot(weights)).tolist()
        return total

    def _embedding_features(self, tokens: Tokens) -> Vector | None:
        return None

    def _is_foreign_to_encoder(self, tokens: Tokens) -> bool:
        """Whether the answer rests on an encoder that does not know the page's language."""
        return False

    def _embedding_evidence(self, tokens: Tokens, category: int) -> NDArray[np.float64]:
        """What each word adds to the category's raw score through the page's embedding."""
        return np.zeros(len(tokens.zones))


def _interleaved(arrays: Mapping[str, NDArray[Any]]) -> NDArray[np.void]:
    """A record for each column, so that one read of memory gets all about a feature.

    The columns of an embedding have only weights.
    """
    keys, (columns, categories) = arrays["keys"], arrays["weights"].shape
    fields = {
        "key": "u4",
        "rarity": "f4",
        "idf": "f4",
        "weights": ("f4", (categories,)),
        "centroids": ("u1", (categories,)),
    }
    size = -(-np.dtype(list(fields.items())).itemsize // _ALIGNMENT) * _ALIGNMENT
    record = np.dtype({"names": list(fields), "formats": list(fields.values()), "itemsize": size})
    table = np.frombuffer(zeros("B", columns * size, is_dense=True), record)
    table["key"][: len(keys)], table["rarity"][: len(keys)] = keys, arrays["rarities"]
    table["weights"] = arrays["weights"]
    if "centroids" in arrays:  # A model of release 1.0.0 has none.
        terms = term_columns(keys)
        table["idf"][terms], table["centroids"][terms] = arrays["idf"], arrays["centroids"]
    return table
