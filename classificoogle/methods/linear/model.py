"""Classifying with a linear model of categories. This needs numpy alone."""

import numpy as np
from numpy.typing import NDArray

from classificoogle.domain.uncertainty import UNKNOWN_WORDS
from classificoogle.features.blocks.definitions import view_of
from classificoogle.features.blocks.structure import structure_of
from classificoogle.features.blocks.tokens import Tokens
from classificoogle.methods.file import Parts
from classificoogle.methods.info import ModelInfo
from classificoogle.methods.linear.confidence import Confidence, least_margin
from classificoogle.methods.linear.evidence import list_evidence
from classificoogle.methods.linear.weighted import WeightedModel
from classificoogle.methods.model import Options, Prediction
from classificoogle.reading.document import Document
from classificoogle.runtime.forks import cached_property


class LinearModel(WeightedModel):
    """A page's `View` makes the answer from its raw scores."""

    def __init__(self, info: ModelInfo, parts: Parts) -> None:
        super().__init__(info, parts)
        self._confidence = Confidence(parts.state, self._centroids)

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
        by_word = self._word_shares(tokens, self._weights_of(explained))
        return Prediction(chances, reason, list_evidence(tokens, by_word * factor), chosen)

    def _can_rely_on(self, places: list[int], scores: list[float], strictness: float) -> bool:
        if self._confidence.by_levels:  # Every level is judged alike, as in `Levels.margin`.
            return 2 * sum(scores[place] for place in places) - 1 >= least_margin(strictness)
        return super()._can_rely_on(places, scores, strictness)

    def _weights_of(self, category: int) -> NDArray[np.float32]:
        return super()._weights_of(category) - self._common_weights

    @cached_property
    def _common_weights(self) -> NDArray[np.float32] | float:
        """Names and unlabelled pages teach what is on topic, which speaks for no category."""
        has_any = self.parts.state.get("common_weights", "unlabelled_pages" in self.info.settings)
        return self._weights.mean(axis=1, dtype=np.float32) if has_any else 0.0

    def _is_foreign_to_encoder(self, tokens: Tokens) -> bool:
        """Whether the answer rests on an encoder that does not know the page's language."""
        return False
