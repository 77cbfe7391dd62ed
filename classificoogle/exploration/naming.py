"""The terms that set a group of pages apart, and names that are made of them."""

import re
from collections.abc import Iterator, Mapping

import numpy as np
from numpy.typing import NDArray

from classificoogle.exploration.subjects import Subjects
from classificoogle.reading.folding import PAIRED, UNSPACED

_TERMS, _CANDIDATES, _TERMS_IN_A_NAME = 10, 80, 2
_SAME_START = 4
# Scripts without spaces are read in overlapping pieces.
_PIECE = re.compile(f"[{UNSPACED}{PAIRED}]+")
# A piece belongs to another's word if it is on this share of that one's pages.
_TOGETHER = 0.6


def terms_of(subjects: Subjects, rows: NDArray[np.intp]) -> list[str]:
    """The terms that weigh much on these rows' pages, and more than on the others."""
    weights = subjects.weights[rows]
    own = np.asarray(weights.mean(axis=0)).ravel()
    everywhere = np.asarray(subjects.weights.mean(axis=0)).ravel()
    gains = own * np.log((own + 1e-9) / (everywhere + 1e-9))
    best = [at for at in np.argsort(-gains, kind="stable")[:_CANDIDATES] if gains[at] > 0]
    columns = weights[:, best].tocsc()
    pages = {subjects.terms[at]: set(columns[:, [n]].indices) for n, at in enumerate(best)}
    terms: list[str] = []
    # A single character is mostly part of some word.
    for term in sorted(pages, key=lambda term: len(term) == 1):
        if _PIECE.fullmatch(term):
            word = _whole_word(term, pages)
            if not any(term in other or other in word for other in terms):
                terms.append(word)
        elif not any(_is_form_of(term, other) for other in terms):
            terms.append(term)
    return terms[:_TERMS]


def names_from(terms: list[str]) -> Iterator[str]:
    """Ever longer names for a group, since another may have the first."""
    for count in range(min(_TERMS_IN_A_NAME, len(terms)) or 1, len(terms) + 1):
        yield " & ".join(term.capitalize() for term in terms[:count])
    yield from (f"Group {number}" for number in range(1, 10_000))


def _whole_word(piece: str, pages: Mapping[str, set[int]]) -> str:
    """The piece, joined with those that overlap it and go with it."""
    least = _TOGETHER * len(pages[piece])
    others = [
        other
        for other, found in pages.items()
        if len(other) == len(piece) > 1 and len(found & pages[piece]) >= least
    ]
    word, size = piece, 0
    while size < len(word):
        size = len(word)
        for other in (each for each in others if each not in word):
            if word.endswith(other[:-1]):
                word += other[-1]
            elif word.startswith(other[1:]):
                word = other[0] + word
    return word


def _is_form_of(term: str, other: str) -> bool:
    short, long = sorted((term, other), key=len)
    stem = short[: max(len(short) - 1, _SAME_START)]
    return long == f"{short}s" or (len(short) >= _SAME_START and long.startswith(stem))
