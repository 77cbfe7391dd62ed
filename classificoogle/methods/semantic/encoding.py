"""The sentence encoder in a model, and what a page's embedding adds to its raw scores."""

from typing import Self

import numpy as np
from numpy.typing import NDArray

from classificoogle.features.blocks.embedding import Landmarks
from classificoogle.features.blocks.excerpt import excerpt, excerpt_text
from classificoogle.features.blocks.tokens import Tokens
from classificoogle.features.blocks.vocabulary import Vector
from classificoogle.methods.encoders.embeddings import Embedding, EmbeddingCache
from classificoogle.methods.encoders.encoder import Conventions, Encoder, EncoderFiles, TokenRate
from classificoogle.methods.file import Parts
from classificoogle.methods.info import ModelInfo
from classificoogle.methods.linear.evidence import is_function_word
from classificoogle.methods.linear.weighted import WeightedModel
from classificoogle.runtime.forks import cached_property
from classificoogle.runtime.sharing import needs_own_thread


class EncoderModel(WeightedModel):
    _has_encoder = True
    _uses_cache = False

    def __init__(self, info: ModelInfo, parts: Parts) -> None:
        super().__init__(info, parts)
        about, arrays = parts.state["encoder"], parts.arrays
        network, tokenizer = arrays["network"].tobytes(), arrays["tokenizer"].tobytes()
        stated = {key: about[key] for key in Conventions._fields if key in about}
        conventions = Conventions(**stated)
        self._encoder = Encoder(EncoderFiles(about["name"], network, tokenizer, conventions))
        self._rate = TokenRate(*about.get("token_rate", ()))
        self._landmarks = Landmarks(arrays["landmarks"].astype(np.float32), parts.state["usual"])

    def with_cache(self) -> Self:
        """The same model, which reads and adds to the embeddings that training keeps on disk."""
        cached = object.__new__(type(self))
        vars(cached).update(vars(self), _uses_cache=True)  # The encoder is not loaded again.
        return cached

    def __reduce__(self) -> tuple[object, ...]:
        return *super().__reduce__(), {"_uses_cache": self._uses_cache}

    @cached_property
    def _cache(self) -> EmbeddingCache:
        return EmbeddingCache(self._encoder)

    def _embed(self, text: str) -> Embedding:
        needs_own_thread()
        return self._cache.embed([text])[0] if self._uses_cache else self._encoder.embed(text)

    def _embedding_features(self, tokens: Tokens) -> Vector:
        return self._landmarks.vector(self._embed(excerpt_text(tokens)))

    def _embedding_evidence(
        self, tokens: Tokens, weights: NDArray[np.float32]
    ) -> NDArray[np.float64]:
        """The embedding is a sum over tokens, so each word gets what its tokens add."""
        vectors = self._encoder.token_vectors(excerpt_text(tokens))
        weights = weights[len(self._vocabulary.keys) :]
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
