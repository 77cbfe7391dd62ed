"""What linear models of categories and of scores share: the table of features and their weights."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from classificoogle.features.blocks.tokens import Tokens
from classificoogle.features.blocks.vocabulary import Vector, Vocabulary
from classificoogle.features.versions import BLOCK_RULES, rules_of
from classificoogle.methods.file import Parts
from classificoogle.methods.info import ModelInfo
from classificoogle.methods.linear.centroids import Centroids, term_columns
from classificoogle.methods.linear.evidence import word_shares
from classificoogle.methods.linear.scoring import Scorer
from classificoogle.methods.model import Model
from classificoogle.runtime.memory import zeros

# In bytes: half a line of the processor's cache, so that few rows lie across two.
_ALIGNMENT = 32


class WeightedModel(Model):
    """A page's raw scores are `vector @ weights + intercepts`."""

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
        self._centroids = Centroids(known["idf"], known["centroids"])

    def _word_shares(self, tokens: Tokens, weights: NDArray[np.float32]) -> NDArray[np.float64]:
        """What each word adds to the raw score that has these weights, one for each column."""
        by_embedding = self._embedding_evidence(tokens, weights)
        return word_shares(tokens, self._vocabulary, weights, by_embedding)

    def _add_embedding_scores(self, scores: Any, embedded: Vector) -> list[float]:
        weights = self._weights[embedded.columns + len(self._vocabulary.keys)]
        total: list[float] = (scores + embedded.values.dot(weights)).tolist()
        return total

    def _embedding_features(self, tokens: Tokens) -> Vector | None:
        return None

    def _embedding_evidence(
        self, tokens: Tokens, weights: NDArray[np.float32]
    ) -> NDArray[np.float64]:
        """What each word adds through the page's embedding."""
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
