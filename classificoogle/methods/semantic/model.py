"""Classifying with a linear model and its sentence encoder."""

import numpy as np
from numpy.typing import NDArray

from classificoogle.features.blocks.embedding import Landmarks
from classificoogle.features.blocks.excerpt import excerpt, excerpt_text
from classificoogle.features.blocks.tokens import Tokens
from classificoogle.features.blocks.vocabulary import Vector
from classificoogle.methods.file import Parts
from classificoogle.methods.info import ModelInfo
from classificoogle.methods.linear.evidence import is_function_word
from classificoogle.methods.linear.model import LinearModel
from classificoogle.methods.semantic.encoder import Encoder, EncoderFiles


class SemanticModel(LinearModel):
    _reads_meaning = True

    def __init__(self, info: ModelInfo, parts: Parts) -> None:
        super().__init__(info, parts)
        about, arrays = parts.state["encoder"], parts.arrays
        network, tokenizer = arrays["network"].tobytes(), arrays["tokenizer"].tobytes()
        self._encoder = Encoder(EncoderFiles(about["name"], network, tokenizer, about["pooling"]))
        self._landmarks = Landmarks(arrays["landmarks"].astype(np.float32), parts.state["usual"])

    def _meaning(self, tokens: Tokens) -> Vector:
        return self._landmarks.vector(self._encoder.embed(excerpt_text(tokens)))

    def _misreads(self, tokens: Tokens) -> bool:
        return self.parts.state["mostly_names"] and self._encoder.is_foreign(excerpt_text(tokens))

    def _trace_meaning(self, tokens: Tokens, category: int) -> NDArray[np.float64]:
        """The embedding is a sum over tokens, so each word gets what its tokens add."""
        vectors = self._encoder.token_vectors(excerpt_text(tokens))
        weights = self._weights[len(self._vocabulary.keys) :, category]
        by_token = vectors @ self._landmarks.direction(vectors.sum(axis=0), weights)
        chosen, pieces = excerpt(tokens)
        owners = chosen.repeat([self._encoder.count_tokens(piece) for piece in pieces])
        # The first and last tokens mark the text's ends. They belong to no word.
        inner = by_token[1:-1][: len(owners)]
        shares = np.bincount(owners[: len(inner)], inner, len(tokens.zones)).astype(np.float64)
        # An encoder spreads a sentence's meaning over its function words, which explain nothing.
        shares[chosen[[is_function_word(piece) for piece in pieces]]] = 0
        return shares
