"""Whether an encoder knows a text's language, by how finely its tokenizer cuts the text."""

from typing import NamedTuple, Self

import orjson

from classificoogle.methods.semantic.encoder import Encoder

_MULTILINGUAL_VOCABULARY = 100_000
_SHARED_RATE = 0.03, 0.4


class TokenRate(NamedTuple):
    """In tokens for each byte of UTF-8. A language that an encoder knows takes about 0.2.

    The defaults hold for a stored model that does not say.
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
