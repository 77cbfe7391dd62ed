"""Classifying with a linear model. This needs numpy alone."""

from typing import Self

import numpy as np
from numpy.typing import NDArray

from classificoogle.domain.errors import ClassificoogleError
from classificoogle.features.blocks.definitions import view_of
from classificoogle.features.blocks.extraction import FEATURE_VERSION, Tokens, tokenise
from classificoogle.features.blocks.vocabulary import Vector, Vocabulary, familiarity
from classificoogle.methods.info import ModelInfo
from classificoogle.methods.linear.confidence import Signals, View
from classificoogle.methods.linear.evidence import list_evidence, word_shares
from classificoogle.methods.model import Model, Parts, Prediction
from classificoogle.reading.structure.lines import read_structure


class LinearModel(Model):
    """A page's raw scores are `vector @ weights + intercepts`; its `View` makes the answer."""

    def __init__(self, info: ModelInfo, parts: Parts) -> None:
        state, arrays = parts
        if state["features"] != FEATURE_VERSION:
            raise ClassificoogleError(
                "unsupported_format",
                f"The model reads pages as feature version {state['features']} does, and this "
                f"release has version {FEATURE_VERSION}. Upgrade Classificoogle.",
            )
        self.info = info
        self._given = parts
        self._weights = arrays["weights"].astype(np.float32)  # shape (n_columns, n_categories)
        self._vocabulary = Vocabulary(arrays["keys"], arrays["rarities"], state["repeats"])
        self._intercepts = arrays["intercepts"]
        self._shares: list[float] = state["shares"]
        self._views = [View.from_dict(view) for view in state["views"]]

    def _predict(
        self,
        html: bytes | str | None,
        text: str | None,
        url: str | None,
        explain: bool,
        strictness: float,
    ) -> Prediction:
        page = read_structure(html, text, url)
        tokens = tokenise(page)
        features = tokens.features()
        vector = self._vocabulary.vector(features, self._meaning(tokens))
        weights = self._weights.take(vector.columns, 0)
        scores = (vector.values.dot(weights) + self._intercepts).tolist()
        calibration, thresholds = self._views[view_of(page)]
        chances, best, factor = calibration.chances(scores)
        signals = Signals.of(scores, chances, best, self._shares, familiarity(vector))
        uncertain = thresholds.are_missed(signals, strictness) or (
            strictness > 0 and self._misreads(tokens)
        )
        if not explain:
            return Prediction(np.array(chances), uncertain)
        shares = vector.values * weights[:, best] * factor
        by_word = word_shares(tokens, features, shares[: len(features.keys)])
        by_word += self._trace_meaning(tokens, best) * factor
        return Prediction(np.array(chances), uncertain, list_evidence(tokens, by_word))

    def _meaning(self, tokens: Tokens) -> Vector | None:
        return None

    def _misreads(self, tokens: Tokens) -> bool:
        """Whether the answer rests on an encoder that does not know the page's language."""
        return False

    def _trace_meaning(self, tokens: Tokens, category: int) -> NDArray[np.float64]:
        """What each word adds to the category's raw score by way of the page's meaning."""
        return np.zeros(len(tokens.zones))

    def _parts(self) -> Parts:
        return self._given

    @classmethod
    def _from_parts(cls, info: ModelInfo, parts: Parts) -> Self:
        return cls(info, parts)
