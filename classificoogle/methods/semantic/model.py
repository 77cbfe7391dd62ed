"""Classifying with a linear model and its sentence encoder."""

from functools import cached_property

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
from classificoogle.methods.semantic.embeddings import Embedding, KeptEmbeddings
from classificoogle.methods.semantic.encoder import Conventions, Encoder, EncoderFiles
from classificoogle.methods.semantic.language import TokenRate


class SemanticModel(LinearModel):
    _reads_meaning = True

    def __init__(self, info: ModelInfo, parts: Parts) -> None:
        super().__init__(info, parts)
        about, arrays = parts.state["encoder"], parts.arrays
        network, tokenizer = arrays["network"].tobytes(), arrays["tokenizer"].tobytes()
        stated = {key: about[key] for key in Conventions._fields if key in about}
        conventions = Conventions(**stated)
        self._encoder = Encoder(EncoderFiles(about["name"], network, tokenizer, conventions))
        self._rate = TokenRate(*about.get("token_rate", ()))
        self._landmarks = Landmarks(arrays["landmarks"].astype(np.float32), parts.state["usual"])

    def with_cache(self) -> "SemanticModel":
        """The same model, which reads and adds to the embeddings that training keeps on disk."""
        cached = object.__new__(_CachedModel)
        vars(cached).update(vars(self))  # The encoder is shared, not loaded again.
        return cached

    def _embed(self, text: str) -> Embedding:
        return self._encoder.embed(text)

    def _meaning(self, tokens: Tokens) -> Vector:
        return self._landmarks.vector(self._embed(excerpt_text(tokens)))

    def _misreads(self, tokens: Tokens) -> bool:
        mostly_names: bool = self.parts.state["mostly_names"]
        return mostly_names and self._rate.is_foreign(excerpt_text(tokens), self._encoder)

    def _trace_meaning(self, tokens: Tokens, category: int) -> NDArray[np.float64]:
        """The embedding is a sum over tokens, so each word gets what its tokens add."""
        vectors = self._encoder.token_vectors(excerpt_text(tokens))
        weights = self._weights[len(self._vocabulary.keys) :, category]
        by_token = vectors @ self._landmarks.direction(vectors.sum(axis=0), weights)
        chosen, pieces = excerpt(tokens)
        ends = self._token_ends(pieces)
        owners = chosen.repeat(np.diff(ends))
        # The first and last tokens mark the text's ends. Like the prefix, they belong to no word.
        inner = by_token[1:-1][ends[0] :][: len(owners)]
        shares = np.bincount(owners[: len(inner)], inner, len(tokens.zones)).astype(np.float64)
        # An encoder spreads a sentence's meaning over its function words, which explain nothing.
        shares[chosen[[is_function_word(piece) for piece in pieces]]] = 0
        return shares

    def _token_ends(self, pieces: list[str]) -> NDArray[np.intp]:
        if "prefix" in self.parts.state["encoder"]:
            return self._encoder.token_ends(pieces)
        # A model of release 1.0.0 keeps its evidence, for which each word was cut alone.
        return np.cumsum([0, *map(self._encoder.count_tokens, pieces)])


class _CachedModel(SemanticModel):
    @cached_property
    def _kept(self) -> KeptEmbeddings:
        return KeptEmbeddings(self._encoder)

    def _embed(self, text: str) -> Embedding:
        return self._kept.embed([text])[0]
