"""A sentence encoder on ONNX Runtime, made from the bytes that a model file holds."""

import hashlib
import os
import platform
from itertools import accumulate
from typing import Any, NamedTuple, Self

import numpy as np
import orjson
from numpy.typing import NDArray

from classificoogle.domain.errors import ClassificoogleError
from classificoogle.runtime.forks import NoFork

_RUNNING = NoFork()
_MULTILINGUAL_VOCABULARY = 100_000
_SHARED_RATE = 0.03, 0.4


class Conventions(NamedTuple):
    """The defaults hold for an encoder, or a stored model, that does not say."""

    pooling: str = "mean"  # over the tokens, or "first"
    prefix: str = ""
    max_tokens: int = 128
    lower_case: bool = False


class EncoderFiles(NamedTuple):
    name: str
    network: bytes  # ONNX
    tokenizer: bytes  # tokenizer.json
    conventions: Conventions = Conventions()


def extra_missing(error: ImportError) -> ClassificoogleError:
    return ClassificoogleError(
        "extra_missing",
        f"An encoder needs a package that is not installed ({error}). "
        "Install it with: pip install 'classificoogle[semantic]'",
    )


class Encoder:
    """It takes one text at a time, so that a text's embedding never depends on a batch."""

    def __init__(self, files: EncoderFiles) -> None:
        os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
        try:
            import onnxruntime
            import tokenizers
        except ImportError as error:
            raise extra_missing(error) from error
        self._files, self._conventions = files, files.conventions
        self._runtime = onnxruntime.__version__, tokenizers.__version__, platform.machine()
        options = onnxruntime.SessionOptions()
        # Callers run a process or a thread on each core. Without a pool, it also survives a fork.
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        options.log_severity_level = 4
        try:
            kind = _Tokenizer0 if tokenizers.__version__.startswith("0.") else _Tokenizer1
            tokenizer = tokenizers.Tokenizer.from_str(files.tokenizer.decode())
            self._tokenizer = kind(tokenizer, files.conventions.max_tokens)
            self._session = onnxruntime.InferenceSession(
                files.network, options, ["CPUExecutionProvider"]
            )
            self._inputs = [each.name for each in self._session.get_inputs()]
            self.embed("A first text shows whether the network runs.")
        # ONNX Runtime's exceptions have no common base.
        except Exception as error:
            raise ClassificoogleError(
                "bad_encoder",
                f"{files.name} is not a sentence encoder that can be run ({str(error)[:200]}). "
                "Choose one with a tokenizer.json and a network in a single ONNX file.",
            ) from error

    def fingerprint(self) -> bytes:
        """A hash of all that an embedding depends on, but for its text."""
        usage = repr((self._conventions, self._runtime)).encode()
        parts = self._files.network, self._files.tokenizer, usage
        return b"".join(hashlib.sha256(part).digest() for part in parts)

    def embed(self, text: str) -> NDArray[np.float32]:
        """Shape (n_dimensions,), of unit length."""
        embedding: NDArray[np.float32] = self.token_vectors(text).sum(axis=0)
        return embedding

    def embed_together(self, texts: list[str]) -> NDArray[np.float32]:
        """Shape (n_texts, n_dimensions). Quicker for words, but each depends a little on all."""
        if self._session.get_inputs()[0].shape[:1] == [1]:  # It was exported for one text.
            return np.array(list(map(self.embed, texts)), np.float32)
        ids, embeddings = list(map(self._input_ids, texts)), dict[int, NDArray[np.float32]]()
        for length in set(map(len, ids)):
            places = [place for place, each in enumerate(ids) if len(each) == length]
            vectors = self._run([ids[place] for place in places])
            embeddings.update(zip(places, vectors.sum(axis=1), strict=True))
        return np.array([embeddings[place] for place in range(len(texts))], np.float32)

    def token_vectors(self, text: str) -> NDArray[np.float32]:
        """Shape (n_tokens, n_dimensions): each token's part of the embedding."""
        parts: NDArray[np.float32] = self._run([self._input_ids(text)])[0]
        return parts

    def _input_ids(self, text: str) -> list[int]:
        return self._tokenizer.input_ids(self._prepared(text)) or [0]

    def _run(self, texts: list[list[int]]) -> NDArray[np.float32]:
        """Shape (n_texts, n_tokens, n_dimensions), for the ids of texts of one length."""
        ids = np.array(texts, dtype=np.int64)
        given = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": 0 * ids}
        with _RUNNING:
            output = self._session.run(None, {name: given[name] for name in self._inputs})[0]
        vectors = output.reshape(len(ids), -1, output.shape[-1]).astype(np.float32)
        if self._conventions.pooling == "first":
            vectors = vectors[:, :1]
        lengths = np.linalg.norm(vectors.sum(axis=1, keepdims=True), axis=2, keepdims=True)
        parts: NDArray[np.float32] = vectors / np.where(lengths > 0, lengths, 1)
        return parts

    def count_tokens(self, text: str) -> int:
        return self._tokenizer.count(text.lower() if self._conventions.lower_case else text)

    def token_ends(self, pieces: list[str]) -> NDArray[np.intp]:
        """The number of tokens up to the end of the prefix, and of each piece of a text.

        Alone, a piece may be cut otherwise than after its neighbour, so all before it is counted.
        """
        starts = (" ".join(start.split()) for start in accumulate(pieces, initial=""))
        counts = [self._tokenizer.count(self._prepared(start).rstrip()) for start in starts]
        return np.maximum.accumulate(np.array(counts, np.intp))

    def _prepared(self, text: str) -> str:
        text = self._conventions.prefix + text
        return text.lower() if self._conventions.lower_case else text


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


class _Tokenizer1:
    """With tokenizers 1.x."""

    def __init__(self, tokenizer: Any, max_tokens: int) -> None:
        from tokenizers import Truncation  # type: ignore[attr-defined, unused-ignore]

        tokenizer.padding = tokenizer.truncation = None
        self._encode = tokenizer.compile().encode
        self._truncation = Truncation(max_tokens)

    def input_ids(self, text: str) -> list[int]:
        """At most `max_tokens`, with those that mark the text's ends."""
        return list(self._encode(text, truncation=self._truncation).ids)

    def count(self, text: str) -> int:
        return len(self._encode(text, add_special_tokens=False).ids)


class _Tokenizer0:
    """The same with tokenizers 0.x, which `transformers` needs.

    There, truncation is a setting of the tokenizer and not of a call, and threads share it.
    """

    def __init__(self, tokenizer: Any, max_tokens: int) -> None:
        tokenizer.no_padding()
        tokenizer.no_truncation()
        self._tokenizer, self._max_tokens = tokenizer, max_tokens

    def input_ids(self, text: str) -> list[int]:
        encoding = self._tokenizer.encode(text, add_special_tokens=False)
        encoding.truncate(self._max_tokens - self._tokenizer.num_special_tokens_to_add(False))
        return list(self._tokenizer.post_process(encoding).ids)

    def count(self, text: str) -> int:
        return len(self._tokenizer.encode(text, add_special_tokens=False))
