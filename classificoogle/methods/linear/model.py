"""Classifying with a linear model. This needs numpy alone."""

import numpy as np
from numpy.typing import NDArray

from classificoogle.features.blocks.definitions import view_of
from classificoogle.features.blocks.structure import structure_of
from classificoogle.features.blocks.tokens import Tokens
from classificoogle.features.blocks.vocabulary import Vector, Vocabulary
from classificoogle.features.versions import BLOCK_RULES, rules_of
from classificoogle.methods.file import Parts
from classificoogle.methods.info import ModelInfo
from classificoogle.methods.linear.confidence import Signals, View
from classificoogle.methods.linear.evidence import list_evidence, word_shares
from classificoogle.methods.linear.scoring import Scorer
from classificoogle.methods.model import Model, Options, Prediction
from classificoogle.reading.document import Document
from classificoogle.runtime.memory import zeros


class LinearModel(Model):
    """A page's raw scores are `vector @ weights + intercepts`; its `View` makes the answer."""

    _reads_meaning = False

    def __init__(self, info: ModelInfo, parts: Parts) -> None:
        state, arrays = parts
        super().__init__(info, parts)
        self._extract = rules_of(state["features"], BLOCK_RULES)
        keys, weights = arrays["keys"], arrays["weights"]
        # A feature's key, rarity and weights lie side by side, so one read from memory gets all.
        memory = zeros("f", len(weights) * (2 + weights.shape[1]), is_dense=True)
        rows = np.asarray(memory).reshape(len(weights), -1)
        known, rarities = rows.view(np.uint32)[: len(keys), 0], rows[: len(keys), 1]
        self._weights = rows[:, 2:]  # shape (n_columns, n_categories)
        known[:], rarities[:], self._weights[:] = keys, arrays["rarities"], weights
        self._vocabulary = Vocabulary(known, rarities, state["repeats"])
        self._scorer = Scorer(self._vocabulary.table, self._weights, arrays["intercepts"].tolist())
        self._shares: list[float] = state["shares"]
        self._views = [View.from_dict(view) for view in state["views"]]

    def _predict(self, document: Document, options: Options) -> Prediction:
        structure = structure_of(document)
        page = self._extract(structure)
        scores, familiarity = self._scorer.score(page)
        tokens = page.tokens() if options.explain or self._reads_meaning else None
        if tokens and (meaning := self._meaning(tokens)):
            weights = self._weights[meaning.columns + len(self._vocabulary.keys)]
            scores = (scores + meaning.values.dot(weights)).tolist()
        calibration, thresholds = self._views[view_of(structure)]
        chances, best, factor = calibration.chances(scores)
        signals = Signals.of(scores, chances, best, self._shares, familiarity)
        uncertain = thresholds.are_missed(signals, options.strictness)
        if tokens is None:
            return Prediction(chances, uncertain)
        uncertain = uncertain or (options.strictness > 0 and self._misreads(tokens))
        if not options.explain:
            return Prediction(chances, uncertain)
        columns, values, _ = self._vocabulary.vector(tokens.features)
        by_word = word_shares(tokens, values * self._weights[columns, best])
        by_word += self._trace_meaning(tokens, best)
        return Prediction(chances, uncertain, list_evidence(tokens, by_word * factor))

    def _meaning(self, tokens: Tokens) -> Vector | None:
        return None

    def _misreads(self, tokens: Tokens) -> bool:
        """Whether the answer rests on an encoder that does not know the page's language."""
        return False

    def _trace_meaning(self, tokens: Tokens, category: int) -> NDArray[np.float64]:
        """What each word adds to the category's raw score by way of the page's meaning."""
        return np.zeros(len(tokens.zones))
