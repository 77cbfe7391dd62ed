"""Texts of any length that differ in no more than a few words.

They may all be learned, but one is no test of a model that has seen another.
"""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from classificoogle.domain.page import Page
from classificoogle.reading.document import Document
from classificoogle.reading.duplicates.fingerprint import comparable_text
from classificoogle.reading.duplicates.minhash import WORDS, Signatures, Sketch, jaccard, sketch_of

# Texts are compared by runs of so many bytes, not by words, as many scripts have no spaces. In
# UTF-8 that is a word or two in most of them.
_RUN = 8
_MIXER = 0x9E3779B97F4A7C15
_MOST_CHARACTERS = 100_000
# Each text may have this many runs of its own, which is about four words, and this share besides.
_FEW_RUNS, _SHARE = 24, 0.05
# However short they are, each shares more than half of its runs.
_LEAST_SIMILARITY = 0.35


def text_sketch(page: Document) -> Sketch:
    text = " ".join(comparable_text(page)[:_MOST_CHARACTERS].lower().split())
    encoded = text.encode(errors="replace").ljust(_RUN)
    runs = np.ndarray(len(encoded) - _RUN + 1, "<u8", encoded, strides=1)
    whole = runs[runs & 0xC0 != 0x80]  # Those that begin where a character does.
    return sketch_of((whole * np.uint64(_MIXER) >> 32).astype(np.uint32))


def are_near_copies(first: Signatures, second: Signatures) -> NDArray[np.bool_]:
    runs = np.minimum(first[..., -1], second[..., -1])
    own = _FEW_RUNS + _SHARE * runs
    least = np.maximum((runs - own) / (runs + own), _LEAST_SIMILARITY)
    return (runs > 0) & (jaccard(first, second) >= least)


def signatures_of(pages: Iterable[Page]) -> Signatures:
    """The pages' signatures, shape (n_pages, WORDS). A missing one matches no text."""
    joined = b"".join(page.signature or bytes(8 * WORDS) for page in pages)
    return np.frombuffer(joined, np.uint64).reshape(-1, WORDS)


def has_near_copy(signature: Signatures, among: Signatures) -> bool:
    runs = int(signature[-1])
    of_like_size = abs(among[:, -1].astype(np.int64) - runs) <= 3 * (_FEW_RUNS + _SHARE * runs)
    return bool(are_near_copies(signature, among[of_like_size]).any())
