"""`linear` plus a sentence embedding of the main content. It can start from names alone."""

import re
from collections.abc import Iterable
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from classificoogle.domain.progress import Progress
from classificoogle.features.blocks.embedding import Landmarks
from classificoogle.features.blocks.excerpt import excerpt, excerpt_text
from classificoogle.features.blocks.extraction import Tokens
from classificoogle.features.blocks.vocabulary import Vector
from classificoogle.methods.contract import Example, Fit, Recipe
from classificoogle.methods.info import ModelInfo
from classificoogle.methods.linear.evidence import is_function_word
from classificoogle.methods.linear.model import LinearModel
from classificoogle.methods.model import Parts
from classificoogle.methods.semantic.encoder import Encoder, EncoderFiles

if TYPE_CHECKING:
    from classificoogle.methods.linear.training_set import TrainingSet

# Every category gets the same phrases, so the model learns to look past their own wording.
_PHRASES = (
    "{}",
    "{}: products, services and information.",
    "This site offers {} resources.",
    "Acme Ltd specialises in {}.",
    "An introduction to {}, with examples and links.",
    "Smith writes about recent work in {}.",
    "Homepage of a project in the field of {}.",
    "{} - overview, features and downloads",
    "Questions and answers about {}.",
    "The latest on {}, and what it means.",
)
_NAME_BREAKS = re.compile(r"[_/>]+|(?<=[a-z]{2})(?=[A-Z][a-z])")


def fit_semantic(
    examples: Iterable[Example], recipe: Recipe, progress: Progress, files: EncoderFiles
) -> Fit:
    """`files` comes from `encoders.fetch_encoder(recipe.encoder)`."""
    # Imported here, since classifying must not wait for scipy.
    from classificoogle.methods.linear.fitting import learn
    from classificoogle.methods.linear.training_set import TrainingSet

    encoder = Encoder(files)
    pages = TrainingSet(examples, recipe.descriptions, _stand_ins)
    _check_language(pages, recipe, encoder, files.name)
    meanings = pages.embed(encoder.embed, progress)
    info, (state, arrays), held_out = learn(pages, recipe.method, progress)
    state["encoder"] = {"name": files.name, "pooling": files.pooling}
    state["mostly_names"] = 2 * pages.pages < len(pages.labels)
    state["usual"] = meanings.usual
    arrays["landmarks"] = meanings.landmarks.astype(np.float16)
    arrays["network"] = np.frombuffer(files.network, np.uint8)
    arrays["tokenizer"] = np.frombuffer(files.tokenizer, np.uint8)
    info = replace(info, settings={"encoder": files.name, **info.settings})
    return Fit(SemanticModel(info, Parts(state, arrays)), held_out)


def _check_language(pages: "TrainingSet", recipe: Recipe, encoder: Encoder, name: str) -> None:
    texts = [excerpt_text(pages.tokens(i)) for i in range(0, pages.pages, 1 + pages.pages // 50)]
    if encoder.is_foreign(" ".join(texts or map(" ".join, recipe.descriptions.items()))):
        pages.notes.append(
            f"The encoder {name} seems not to know this language. Name a multilingual one with "
            "--encoder."
        )


def _stand_ins(category: str, description: str) -> list[str]:
    """Texts that are learned as pages of a category."""
    name = " ".join(_NAME_BREAKS.sub(" ", category).split())
    if not description:
        return [phrase.format(name) for phrase in _PHRASES]
    subjects = name, f"{name}: {description}", description
    return [phrase.format(subjects[index % 3]) for index, phrase in enumerate(_PHRASES)]


class SemanticModel(LinearModel):
    def __init__(self, info: ModelInfo, parts: Parts) -> None:
        super().__init__(info, parts)
        about, arrays = parts.state["encoder"], parts.arrays
        network, tokenizer = arrays["network"].tobytes(), arrays["tokenizer"].tobytes()
        self._encoder = Encoder(EncoderFiles(about["name"], network, tokenizer, about["pooling"]))
        self._meanings = Landmarks(arrays["landmarks"].astype(np.float32), parts.state["usual"])

    def _meaning(self, tokens: Tokens) -> Vector:
        return self._meanings.vector(self._encoder.embed(excerpt_text(tokens)))

    def _misreads(self, tokens: Tokens) -> bool:
        return self._given.state["mostly_names"] and self._encoder.is_foreign(excerpt_text(tokens))

    def _trace_meaning(self, tokens: Tokens, category: int) -> NDArray[np.float64]:
        """The embedding is a sum over tokens, so each word gets what its tokens add."""
        vectors = self._encoder.token_vectors(excerpt_text(tokens))
        weights = self._weights[len(self._vocabulary.keys) :, category]
        by_token = vectors @ self._meanings.direction(vectors.sum(axis=0), weights)
        chosen, pieces = excerpt(tokens)
        owners = chosen.repeat([self._encoder.count_tokens(piece) for piece in pieces])
        # The first and last tokens mark the text's ends. They belong to no word.
        inner = by_token[1:-1][: len(owners)]
        shares = np.bincount(owners[: len(inner)], inner, len(tokens.zones)).astype(np.float64)
        # An encoder spreads a sentence's meaning over its function words, which explain nothing.
        shares[chosen[[is_function_word(piece) for piece in pieces]]] = 0
        return shares
