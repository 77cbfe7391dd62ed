"""Small sketches of sets, by which similar sets are found without comparing all pairs.

A `fingerprint` has a MinHash of its own, which corpora store. That one takes a single permutation,
which is quicker, but too noisy for the few runs of a short text.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

_BITS = 512
WORDS = _BITS // 64 + 1
# Of a larger set, only its lowest hashes are sketched.
_SAMPLE = 256
_BANDS, _BAND = 64, 3

Hashes = NDArray[np.uint32]
# Shape (..., WORDS): one bit of each least hash, then the set's size.
Signatures = NDArray[np.uint64]


class Sketch(NamedTuple):
    signature: Signatures
    # Two sets with a Jaccard similarity of 0.4 have one of these in common 98 times in 100.
    bands: Hashes


def _scrambled(values: Hashes) -> Hashes:
    """The finaliser of MurmurHash3."""
    for shift, factor in ((16, 0x85EBCA6B), (13, 0xC2B2AE35), (16, 1)):
        values = (values ^ (values >> shift)) * np.uint32(factor)
    return values


# Models store signatures, so these never change.
_PERMUTATIONS = _scrambled(np.arange(1, _BITS + 1, dtype=np.uint32)) | np.uint32(1)


def sketch_of(hashes: Hashes) -> Sketch:
    """One-bit MinHash (Li and König, 2010) of a set that is not empty."""
    hashes = np.sort(_scrambled(hashes))
    distinct = hashes[np.append(True, hashes[1:] != hashes[:-1])]
    least = _scrambled((_scrambled(distinct[:_SAMPLE, None]) * _PERMUTATIONS).min(axis=0))
    bits = np.packbits(least & 1).view("<u8")
    bands = least[: _BANDS * _BAND].reshape(_BANDS, _BAND).sum(axis=1, dtype=np.uint32)
    return Sketch(np.append(bits, np.uint64(len(distinct))), bands)


def jaccard(first: Signatures, second: Signatures) -> NDArray[np.float64]:
    """An estimate, with a standard error of at most 0.045."""
    differing = np.bitwise_count(first[..., :-1] ^ second[..., :-1]).sum(axis=-1)
    similarity: NDArray[np.float64] = 1 - 2 * differing / _BITS
    return similarity


def clusters(
    sketches: Sequence[Sketch], are_alike: Callable[[Signatures, Signatures], NDArray[np.bool_]]
) -> list[int]:
    """For each sketch, the first of those that a chain of alike ones joins it to.

    Only neighbours among those with a band in common are compared, so the time is n log n.
    """
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    if not sketches:
        return []
    signatures, bands = map(np.array, zip(*sketches, strict=True))
    found = []
    for band in bands.T:
        order = band.argsort(kind="stable")
        pairs = np.array([order[:-1], order[1:]])[:, np.diff(band[order]) == 0]
        found.append(pairs[:, are_alike(*signatures[pairs])])
    edges = np.hstack(found)
    graph = coo_array((np.ones(edges.shape[1]), tuple(edges)), shape=(len(sketches),) * 2)
    _, components = connected_components(graph, directed=False)
    firsts: list[int] = np.unique(components, return_index=True)[1][components].tolist()
    return firsts
