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
_ALL_BUT_SIGN = 0x7FFF


class WeightedModel(Model):
    """A page's raw scores are `vector @ weights + intercepts`."""

    _has_encoder = False

    def __init__(self, info: ModelInfo, parts: Parts) -> None:
        state, arrays = parts
        super().__init__(info, parts)
        self._extract = rules_of(state["features"], BLOCK_RULES)
        self._weights = arrays["weights"]  # shape (n_columns, n_categories)
        _check_arrays(arrays, max(len(info.categories), 1))
        self._embedding_weights = self._weights[len(arrays["keys"]) :].astype(np.float32)
        table, step = _interleaved(arrays)
        self._vocabulary = Vocabulary(table["key"], table["rarity"], state["repeats"])
        intercepts = arrays["intercepts"].tolist()
        self._scorer = Scorer(self._vocabulary.table, table["steps"], step, intercepts)
        self._centroids = Centroids(table["idf"], _centroid_levels(arrays))

    def _weights_of(self, category: int) -> NDArray[np.float32]:
        weights: NDArray[np.float32] = self._weights[:, category].astype(np.float32)
        return weights

    def _word_shares(self, tokens: Tokens, weights: NDArray[np.float32]) -> NDArray[np.float64]:
        """What each word adds to the raw score that has these weights, one for each column."""
        by_embedding = self._embedding_evidence(tokens, weights)
        return word_shares(tokens, self._vocabulary, weights, by_embedding)

    def _add_embedding_scores(self, scores: Any, embedded: Vector) -> list[float]:
        weights = self._embedding_weights[embedded.columns]
        total: list[float] = (scores + embedded.values.dot(weights)).tolist()
        return total

    def _embedding_features(self, tokens: Tokens) -> Vector | None:
        return None

    def _embedding_evidence(
        self, tokens: Tokens, weights: NDArray[np.float32]
    ) -> NDArray[np.float64]:
        """What each word adds through the page's embedding."""
        return np.zeros(len(tokens.zones))


def _check_arrays(arrays: Mapping[str, NDArray[Any]], categories: int) -> None:
    (rows, columns), intercepts = arrays["weights"].shape, arrays["intercepts"]
    if rows < len(arrays["keys"]) or not columns == len(intercepts) == categories:
        raise ValueError("weights of another shape")
    if not all(np.isfinite(arrays[name]).all() for name in ("weights", "intercepts", "rarities")):
        raise ValueError("a weight that is no number")


def _interleaved(arrays: Mapping[str, NDArray[Any]]) -> tuple[NDArray[np.void], float]:
    """A record for each feature, so that one read of memory gets all about it.

    Its weights are whole steps of the size that is returned. That moves a score about as little
    as their 16 bits in the model file do.
    """
    keys, categories = arrays["keys"], arrays["weights"].shape[1]
    fields = {
        "key": "u4",
        "rarity": "f4",
        "idf": "f4",
        "steps": ("i2", (_rounded_up(categories, 8),)),
    }
    size = _rounded_up(np.dtype(list(fields.items())).itemsize, _ALIGNMENT)
    record = np.dtype({"names": list(fields), "formats": list(fields.values()), "itemsize": size})
    table = np.frombuffer(zeros("B", len(keys) * size, is_dense=True), record)
    table["key"], table["rarity"] = keys, arrays["rarities"]
    table["steps"][:, :categories], step = _in_steps(arrays["weights"][: len(keys)])
    if "centroids" in arrays:  # A model of release 1.0.0 has none.
        table["idf"][term_columns(keys)] = arrays["idf"]
    return table, step


def _in_steps(weights: NDArray[np.float16]) -> tuple[NDArray[np.int16], float]:
    """Whole steps, and their size. numpy is slow at float16, so a table has each possible value."""
    bits = weights.astype(np.float16, copy=False).view(np.uint16)
    with np.errstate(invalid="ignore"):  # Some are NaN.
        numbers = np.arange(2**16, dtype=np.uint16).view(np.float16).astype(np.float32)
        numbers = np.nan_to_num(numbers)
    largest = float(numbers[(bits & _ALL_BUT_SIGN).max()])
    step = largest / np.iinfo(np.int16).max or 1.0
    steps = np.rint(numbers.clip(-largest, largest) / step).astype(np.int16)
    return steps[bits], step


def _centroid_levels(arrays: Mapping[str, NDArray[Any]]) -> NDArray[np.uint8]:
    """Shape (n_features, n_categories). A category's lie together, as a page needs only one's."""
    keys, categories = arrays["keys"], arrays["weights"].shape[1]
    memory = zeros("B", len(keys) * categories, is_dense=True)
    levels = np.frombuffer(memory, np.uint8).reshape(categories, len(keys)).T
    if "centroids" in arrays:
        levels[term_columns(keys)] = arrays["centroids"]
    return levels


def _rounded_up(number: int, unit: int) -> int:
    return -(-number // unit) * unit
