"""Pages in a language that the encoder does not know, or that the training pages were not in."""

from typing import Any, NamedTuple, Self

import numpy as np
import orjson
from numpy.typing import NDArray

from classificoogle.methods.encoders.encoder import Encoder
from classificoogle.methods.linear.confidence import View
from classificoogle.methods.typicality import Typicality

_MULTILINGUAL_VOCABULARY = 100_000
_SHARED_RATE = 0.03, 0.4

_NEAREST = 10


class TokenRate(NamedTuple):
    """The range of tokens for each byte of UTF-8 in a language that an encoder knows.

    About 0.2 is usual. The defaults hold for a stored model that does not say.
    """

    lowest: float = 0  # Below it, whole phrases become the one token for what is unknown.
    highest: float = 0.31  # Above it, words are spelled out.

    @classmethod
    def of(cls, tokenizer: bytes) -> Self:
        # A vocabulary that many languages share has shorter pieces for each.
        is_shared = len(orjson.loads(tokenizer)["model"]["vocab"]) > _MULTILINGUAL_VOCABULARY
        return cls(*_SHARED_RATE) if is_shared else cls(0.05)

    @property
    def is_multilingual(self) -> bool:
        return self == _SHARED_RATE

    def is_foreign(self, text: str, encoder: Encoder) -> bool:
        size = len(text.encode())
        return not self.lowest * size - 1 <= encoder.count_tokens(text) <= self.highest * size + 2


class CrossLingual(NamedTuple):
    """Judges a page by its embedding alone, if the training pages lack its words."""

    # It applies to a page whose words are at most this familiar.
    familiarity: float
    view: View
    # It judges `likeness`, with a size of 1.
    typicality: Typicality

    def to_dict(self) -> dict[str, Any]:
        parts = {"view": self.view.to_dict(), "typicality": self.typicality.to_dict()}
        return {"familiarity": self.familiarity, **parts}

    @classmethod
    def from_dict(cls, fields: dict[str, Any]) -> Self:
        view, typicality = View.from_dict(fields["view"]), Typicality(**fields["typicality"])
        return cls(fields["familiarity"], view, typicality)


def likeness(embedding: NDArray[np.float32], others: NDArray[np.float32]) -> float:
    """The mean cosine with the nearest of the others, shape (n_pages, n_dimensions)."""
    return float(np.sort(others @ embedding)[-_NEAREST:].mean())
