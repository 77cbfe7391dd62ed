"""A vector for each word and stem of a language, which lets a model know words that it never saw.

A page's vector is the sum over its features, each by its value. That is linear in them, so weights
that are learned for the sum fold into one weight for each feature and category.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from classificoogle.features.blocks.definitions import BLOCK_MASK, BLOCKS
from classificoogle.features.blocks.extraction import Extractor
from classificoogle.features.blocks.structure import Structure
from classificoogle.reading import zones as zone
from classificoogle.reading.document import APART

Floats = NDArray[np.float32]
Keys = NDArray[np.uint32]

# A word of this rank in its language counts half, and commoner ones less.
_HALF_RANK = 300
# What a word counts for in each block. All the text counts little, as it has the menus and teasers
# of sites that training never saw, and those name every subject.
_BY_BLOCK = {"text": 0.15, "main": 0.5, "opening": 0.5}
_COUNTS = np.array([_BY_BLOCK.get(block.name, 0) for block in BLOCKS], np.float32)
_CUT_AT_ONCE = 4000


@dataclass(frozen=True)
class WordVectors:
    keys: Keys  # sorted
    # Each key's vector. A word has one for all its blocks, and often for its stem too.
    rows: NDArray[np.intp]
    vectors: Floats  # shape (n_vectors, n_dimensions)

    @classmethod
    def of(
        cls,
        words: Sequence[str],
        ranks: NDArray[np.intp],
        embeddings: Floats,
        extract: Callable[[Structure], Extractor],
    ) -> Self:
        """Words that share a key, as by their stem, give it their mean. Common ones count most."""
        from scipy import sparse

        parts = [
            _keys_of(words[start : start + _CUT_AT_ONCE], start, extract)
            for start in range(0, len(words), _CUT_AT_ONCE)
        ]
        found, owners = map(np.concatenate, zip(*parts, strict=True))
        keys, places = np.unique(found, return_inverse=True)
        frequencies = 1 / (ranks[owners] + _HALF_RANK)
        shares = frequencies / np.bincount(places, frequencies)[places]
        shares *= ranks[owners] * frequencies
        means = sparse.csr_array((shares, (places, owners)), (len(keys), len(words)))
        # Only keys of the same words have the same mean of random numbers.
        marks = means @ np.random.default_rng(0).random(len(words))
        _, distinct, rows = np.unique(marks, return_index=True, return_inverse=True)
        centred = embeddings - embeddings.mean(axis=0)
        centred /= np.linalg.norm(centred, axis=1, keepdims=True).clip(1e-6)
        return cls(keys, rows, means[distinct].astype(np.float32) @ centred)

    @property
    def dimensions(self) -> int:
        return int(self.vectors.shape[1])

    def has(self, keys: Keys) -> NDArray[np.bool_]:
        return np.asarray(self.keys[self._places(keys)] == keys)

    def total(self, keys: Keys, values: Floats) -> Floats:
        """The vector of a page that has these features."""
        values = values * _COUNTS[keys & BLOCK_MASK]
        counted = np.flatnonzero(values)
        places = self._places(keys[counted])
        known = self.keys[places] == keys[counted]
        return np.asarray(values[counted[known]] @ self.vectors[self.rows[places[known]]])

    def folded(self, weights: Floats) -> Floats:
        """The weights of each key, from those of each dimension."""
        return (self.vectors @ weights)[self.rows] * _COUNTS[self.keys & BLOCK_MASK, None]

    def _places(self, keys: Keys) -> NDArray[np.intp]:
        return np.minimum(self.keys.searchsorted(keys), len(self.keys) - 1)


def _keys_of(
    words: Sequence[str], first: int, extract: Callable[[Structure], Extractor]
) -> tuple[Keys, NDArray[np.intp]]:
    """The words' keys in the blocks that count, and the word of each."""
    lines, everywhere = APART.join(["", *words, ""]), zone.DESCRIPTION | zone.MAIN | zone.OPENING
    tokens = extract(Structure(lines, [everywhere] * len(words))).tokens()
    keys = tokens.features.keys[tokens.occurrences]
    counted = np.flatnonzero(_COUNTS[keys & BLOCK_MASK])
    ends = np.cumsum([len(word) + 1 for word in words])
    return keys[counted], first + ends.searchsorted(tokens.starts[tokens.sources[counted]])
