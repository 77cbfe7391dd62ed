"""What training takes from an encoder: embeddings of texts, and vectors of its words."""

import hashlib
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import TypeVar
from zipfile import BadZipFile

import numpy as np
import orjson
from numpy.typing import NDArray

from classificoogle.domain.errors import ClassificoogleError
from classificoogle.domain.progress import Progress, counting
from classificoogle.features.blocks.extraction import Extractor
from classificoogle.features.blocks.spelling import script_of
from classificoogle.features.blocks.structure import Structure
from classificoogle.features.blocks.word_vectors import WordVectors
from classificoogle.methods.encoders.download import DEFAULT_ENCODER, fetch_encoder
from classificoogle.methods.encoders.embeddings import EmbeddingCache
from classificoogle.methods.encoders.encoder import Encoder, TokenRate
from classificoogle.runtime import settings
from classificoogle.runtime.cores import core_count
from classificoogle.runtime.files import atomic_write
from classificoogle.runtime.parallel import batched

Floats = NDArray[np.float32]
T = TypeVar("T")

_EMBEDDED_AT_ONCE = 64
_SAMPLED_PAGES = 50
# For each script.
_MOST_WORDS = 60_000
# A script counts if it has this share of the letters.
_LEAST_SHARE = 0.05
# Tokenizers of the SentencePiece and GPT families mark a word's first piece with these.
_WORD_STARTS = "▁Ġ"
_UNSPACED = {"CJK", "HIRAGANA", "KATAKANA", "THAI", "LAO", "KHMER", "MYANMAR"}


class Pretrained:
    def __init__(self, name: str | None, progress: Progress) -> None:
        """Raises as `fetch_encoder` does."""
        self.files = fetch_encoder(name, progress)
        self.encoder, self.rate = Encoder(self.files), TokenRate.of(self.files.tokenizer)
        self._cache, self._progress = EmbeddingCache(self.encoder), progress

    def knows_language_of(self, text: str) -> bool:
        # Of short Thai words, some are spelled out and some unknown, which adds up to a usual rate.
        if self.files.name == DEFAULT_ENCODER and 2 * sum(map(str.isascii, text)) < len(text):
            return False
        return not self.rate.is_foreign(text, self.encoder)

    def embed(self, texts: Iterable[str], count: int, stage: str) -> Floats:
        """Shape (n_texts, n_dimensions)."""
        embeddings: list[Floats] = []
        for some in batched(texts, _EMBEDDED_AT_ONCE):
            self._progress(stage, len(embeddings), count)
            embeddings += self._cache.embed(some)
        return np.array(embeddings, np.float32)

    def word_vectors(
        self, text: str, most: int, extract: Callable[[Structure], Extractor]
    ) -> WordVectors | None:
        """Of the `most` commonest words in each script of `text`. None if the encoder has none."""
        letters: Counter[str] = Counter()
        for letter, count in Counter(filter(str.isalpha, text)).items():
            letters[script_of(letter)] += count
        by_script = _words_by_script(self.files.tokenizer)
        lists = [
            by_script[script][:_MOST_WORDS]
            for script in sorted(letters.keys() & by_script.keys())
            if letters[script] >= _LEAST_SHARE * letters.total()
        ]
        if not lists:
            return None
        embeddings = np.concatenate([self._embed_words(words)[:most] for words in lists])
        ranks = np.concatenate([1 + np.arange(len(words[:most])) for words in lists])
        words = [word for words in lists for word in words[:most]]
        return WordVectors.of(words, ranks, embeddings, extract)

    def _embed_words(self, words: list[str]) -> Floats:
        """Each word alone. This takes seconds to a minute, so it is cached."""
        key = hashlib.sha256(self._cache.fingerprint + " ".join(words).encode()).hexdigest()
        path = settings.cache() / "words" / f"{key}.npz"
        with suppress(OSError, EOFError, ValueError, BadZipFile), np.load(path) as stored:
            return np.asarray(stored["embeddings"], np.float32)
        batches = list(batched(words, 4 * _EMBEDDED_AT_ONCE))
        with ThreadPoolExecutor(core_count()) as pool:
            made = pool.map(self.encoder.embed_together, batches)
            parts = list(
                counting(made, self._progress, "Learning the encoder's words", len(batches))
            )
        embeddings = np.concatenate(parts).astype(np.float16)
        with suppress(OSError, ClassificoogleError):  # A failing cache only costs time.
            path.parent.mkdir(parents=True, exist_ok=True)
            with atomic_write(path) as file:
                np.savez(file, embeddings=embeddings)
        return embeddings.astype(np.float32)


def language_sample(pages: Sequence[T]) -> Sequence[T]:
    """Enough of the pages to tell their language and scripts."""
    return pages[:: 1 + len(pages) // _SAMPLED_PAGES]


def _words_by_script(tokenizer: bytes) -> dict[str, list[str]]:
    """The tokens that begin a word. Vocabularies list the commonest first."""
    vocabulary = orjson.loads(tokenizer)["model"]["vocab"]
    if isinstance(vocabulary, dict):
        tokens = sorted(vocabulary, key=vocabulary.__getitem__)
    else:
        tokens = [token for token, _ in vocabulary]
    marks_starts = 10 * sum(token[:1] in _WORD_STARTS for token in tokens) > len(tokens)
    by_script: dict[str, dict[str, None]] = {}
    for token in tokens:
        word = token.lstrip(_WORD_STARTS)
        if word[:1].isalpha():
            script = script_of(word)
            if script in _UNSPACED or (len(word) > 1 and (word != token or not marks_starts)):
                by_script.setdefault(script, {})[word] = None
    return {script: list(words) for script, words in by_script.items()}
