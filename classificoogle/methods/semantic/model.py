"""Classifying with a linear model and its sentence encoder, if a faster one is not sure."""

from classificoogle.domain.uncertainty import TOO_LITTLE_TEXT, UNKNOWN_WORDS
from classificoogle.features.blocks.excerpt import excerpt_text
from classificoogle.features.blocks.structure import structure_of
from classificoogle.features.blocks.tokens import Tokens
from classificoogle.methods.file import Parts
from classificoogle.methods.info import ModelInfo
from classificoogle.methods.linear.confidence import Sigmoids, margin_of, strength_of
from classificoogle.methods.linear.evidence import list_evidence
from classificoogle.methods.linear.levels import Levels
from classificoogle.methods.linear.model import LinearModel
from classificoogle.methods.linear.score_model import ScoreModel
from classificoogle.methods.model import Options, Prediction
from classificoogle.methods.semantic.encoding import EncoderModel
from classificoogle.methods.semantic.language import CrossLingual, likeness
from classificoogle.reading.document import Document

# Fewer are a word or two, which is not enough to go by.
_FEWEST_TOKENS = 4
# In a model file, what the state and the arrays of the fast part are named with.
FAST = "fast"


class SemanticModel(EncoderModel, LinearModel):
    def __init__(self, info: ModelInfo, parts: Parts) -> None:
        super().__init__(info, parts)
        mode, arrays = parts.state.get("meaning_alone"), parts.arrays
        self._cross_lingual = CrossLingual.from_dict(mode) if mode else None
        self._fast = None
        if FAST in parts.state:
            own = {name.removeprefix(f"{FAST}_"): arrays[name] for name in arrays if FAST in name}
            self._fast = LinearModel(info, Parts(parts.state[FAST], own))

    def _predict(self, document: Document, options: Options) -> Prediction:
        if self._cross_lingual:
            page = self._extract(structure_of(document))
            if self._scorer.score(page)[1] <= self._cross_lingual.familiarity:
                return self._predict_cross_lingual(page.tokens(), self._cross_lingual, options)
        if self._fast:
            quick = self._fast._predict(document, options)  # noqa: SLF001
            best = quick.scores.index(max(quick.scores))
            if margin_of(quick.scores, best, multi_label=False) > self.parts.state[FAST]["margin"]:
                return quick
        return super()._predict(document, options)

    def _predict_cross_lingual(
        self, tokens: Tokens, mode: CrossLingual, options: Options
    ) -> Prediction:
        state, strictness, text = self.parts.state, options.strictness, excerpt_text(tokens)
        embedding, (calibration, thresholds) = self._embed(text), mode.view
        scores = self._add_embedding_scores(
            self.parts.arrays["intercepts"], self._landmarks.vector(embedding)
        )
        chances, best, factor = calibration.chances(scores)
        if isinstance(calibration, Levels):
            margin = calibration.margin(chances, best)
        else:
            margin = margin_of(chances, best, self.info.multi_label)
        strength = strength_of(scores[best], state["shares"][best], state["share_cap"])
        nearness = likeness(embedding, self._landmarks.landmarks)
        reason = mode.typicality.reason(nearness, 1, strictness)
        reason = reason or thresholds.reason(margin, strength, 1, strictness)
        if strictness and self._encoder.count_tokens(text) < _FEWEST_TOKENS:
            reason = TOO_LITTLE_TEXT
        if self._rate.is_foreign(text, self._encoder):
            reason = UNKNOWN_WORDS
        chosen = calibration.chosen(chances, best) if isinstance(calibration, Sigmoids) else None
        if not options.explain:
            return Prediction(chances, reason, None, chosen)
        weights = self._weights_of(self._evidence_category(chances, options))
        shares = self._embedding_evidence(tokens, weights)
        return Prediction(chances, reason, list_evidence(tokens, shares * factor), chosen)

    def _is_foreign_to_encoder(self, tokens: Tokens) -> bool:
        mostly_names: bool = self.parts.state["mostly_names"]
        return mostly_names and self._rate.is_foreign(excerpt_text(tokens), self._encoder)


class SemanticScoreModel(EncoderModel, ScoreModel):
    """It embeds every page, as no score is so sure that the encoder could not change it."""
