"""Classifying with a linear model and its sentence encoder, if a faster one is not sure."""

import numpy as np
from numpy.typing import NDArray

from classificoogle.domain.uncertainty import TOO_LITTLE_TEXT, UNKNOWN_WORDS
from classificoogle.features.blocks.embedding import Landmarks
from classificoogle.features.blocks.excerpt import excerpt, excerpt_text
from classificoogle.features.blocks.structure import structure_of
from classificoogle.features.blocks.tokens import Tokens
from classificoogle.features.blocks.vocabulary import Vector
from classificoogle.methods.encoders.embeddings import Embedding, EmbeddingCache
from classificoogle.methods.encoders.encoder import Conventions, Encoder, EncoderFiles, TokenRate
from classificoogle.methods.file import Parts
from classificoogle.methods.info import ModelInfo
from classificoogle.methods.linear.confidence import Sigmoids, margin_of, strength_of
from classificoogle.methods.linear.evidence import is_function_word, list_evidence
from classificoogle.methods.linear.levels import Levels
from classificoogle.methods.linear.model import LinearModel
from classificoogle.methods.model import Options, Prediction
from classificoogle.methods.semantic.language import CrossLingual, likeness
from classificoogle.reading.document import Document
from classificoogle.runtime.forks import cached_property

# Fewer are a word or two, which is not enough to go by.
_FEWEST_TOKENS = 4
# In a model file, what the state and the arrays of the fast part are named with.
FAST = "fast"


class SemanticModel(LinearModel):
    _has_encoder = True

    def __init__(self, info: ModelInfo, parts: Parts) -> None:
        super().__init__(info, parts)
        about, arrays = parts.state["encoder"], parts.arrays
        network, tokenizer = arrays["network"].tobytes(), arrays["tokenizer"].tobytes()
        stated = {key: about[key] for key in Conventions._fields if key in about}
        conventions = Conventions(**stated)
        self._encoder = Encoder(EncoderFiles(about["name"], network, tokenizer, conventions))
        self._rate = TokenRate(*about.get("token_rate", ()))
        self._landmarks = Landmarks(arrays["landmarks"].astype(np.float32), parts.state["usual"])
        mode = parts.state.get("meaning_alone")
        self._cross_lingual = CrossLingual.from_dict(mode) if mode else None
        self._fast = None
        if FAST in parts.state:
            own = {name.removeprefix(f"{FAST}_"): arrays[name] for name in arrays if FAST in name}
            self._fast = LinearModel(info, Parts(parts.state[FAST], own))

    def with_cache(self) -> "SemanticModel":
        """The same model, which reads and adds to the embeddings that training keeps on disk."""
        cached = object.__new__(_CachedModel)
        vars(cached).update(vars(self))  # The encoder is shared, not loaded again.
        return cached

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
        shares = self._embedding_evidence(tokens, self._evidence_category(chances, options))
        return Prediction(chances, reason, list_evidence(tokens, shares * factor), chosen)

    def _embed(self, text: str) -> Embedding:
        return self._encoder.embed(text)

    def _embedding_features(self, tokens: Tokens) -> Vector:
        return self._landmarks.vector(self._embed(excerpt_text(tokens)))

    def _is_foreign_to_encoder(self, tokens: Tokens) -> bool:
        mostly_names: bool = self.parts.state["mostly_names"]
        return mostly_names and self._rate.is_foreign(excerpt_text(tokens), self._encoder)

    def _embedding_evidence(self, tokens: Tokens, category: int) -> NDArray[np.float64]:
        """The embedding is a sum over tokens, so each word gets what its tokens add."""
        vectors = self._encoder.token_vectors(excerpt_text(tokens))
        weights = self._weights_of(category)[len(self._vocabulary.keys) :]
        by_token = vectors @ self._landmarks.direction(vectors.sum(axis=0), weights)
        chosen, pieces = excerpt(tokens)
        ends = self._encoder.token_ends(pieces)
        owners = chosen.repeat(np.diff(ends))
        # The first and last tokens mark the text's ends. Like the prefix, they belong to no word.
        inner = by_token[1:-1][ends[0] :][: len(owners)]
        shares = np.bincount(owners[: len(inner)], inner, len(tokens.zones)).astype(np.float64)
        # An encoder spreads a sentence's meaning over its function words, which explain nothing.
        shares[chosen[[is_function_word(piece) for piece in pieces]]] = 0
        return shares


class _CachedModel(SemanticModel):
    @cached_property
    def _cache(self) -> EmbeddingCache:
        return EmbeddingCache(self._encoder)

    def _embed(self, text: str) -> Embedding:
        return self._cache.embed([text])[0]
