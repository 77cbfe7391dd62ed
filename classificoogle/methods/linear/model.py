"""Classifying with a linear model. This needs numpy alone."""

import numpy as np
from numpy.typing import NDArray

from classificoogle.domain.page import Page
from classificoogle.features.blocks.definitions import view_of
from classificoogle.features.blocks.extraction import Tokens
from classificoogle.features.blocks.vocabulary import Vector, Vocabulary, familiarity
from classificoogle.features.versions import BLOCK_RULES, rules_of
from classificoogle.methods.file import Parts
from classificoogle.methods.info import ModelInfo
from classificoogle.methods.linear.confidence import Signals, View
from classificoogle.methods.linear.evidence import list_evidence, word_shares
from classificoogle.methods.model import Model, Options, Prediction


class LinearModel(Model):
    """A page's raw scores are `vector @ weights + intercepts`; its `View` makes the answer."""

    def __init__(self, info: ModelInfo, parts: Parts) -> None:
        state, arrays = parts
        super().__init__(info, parts)
        self._rules = rules_of(state["features"], BLOCK_RULES)
        self._weights = arrays["weights"].astype(np.float32)  # shape (n_columns, n_categories)
        self._vocabulary = Vocabulary(arrays["keys"], arrays["rarities"], state["repeats"])
        self._intercepts = arrays["intercepts"]
        self._shares: list[float] = state["shares"]
        self._views = [View.from_dict(view) for view in state["views"]]

    def _predict(self, page: Page, options: Options) -> Prediction:
        explain, strictness = options.explain, options.strictness
        structure = self._rules.read(page.html, page.text, page.url)
        tokens = self._rules.tokenise(structure)
        features = tokens.features()
        vector = self._vocabulary.vector(features, self._meaning(tokens))
        weights = self._weights.take(vector.columns, 0)
        scores = (vector.values.dot(weights) + self._intercepts).tolist()
        calibration, thresholds = self._views[view_of(structure)]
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
