"""A page's words and features as arrays of their own, for training and for evidence."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from classificoogle.reading.document import APART, JOINED

_AS_SHOWN = str.maketrans({APART: " ", JOINED: " "})


class Features(NamedTuple):
    keys: NDArray[np.uint32]  # each once, and block by block
    counts: NDArray[np.int32]


class Tokens(NamedTuple):
    text: str
    # Shape (n_words,): each word's span in the text, its hash, and its zones.
    starts: NDArray[np.int32]
    ends: NDArray[np.int32]
    hashes: NDArray[np.uint32]
    zones: NDArray[np.int32]
    features: Features
    # Shape (n_occurrences,): which of the features occurs, and the word that it comes from.
    occurrences: NDArray[np.intp]
    sources: NDArray[np.intp]

    def span(self, start: int, end: int, next_start: int) -> str:
        """The word from `start` to `end` as it is shown, and what follows up to `next_start`."""
        word = self.text[start : min(end, next_start)].replace(JOINED, "")
        return word + self.text[end:next_start].translate(_AS_SHOWN)
