"""Which pages to label next: those that stand for the most others that are still in doubt.

This is greedy facility location, weighted by doubt ("uncertainty herding", Bae and others, 2025).
With no model every page is in doubt, and the choice is one of typical pages of varied subjects.
"""

import heapq
from collections.abc import Mapping, Sequence

import numpy as np

from classificoogle.domain.page import Page
from classificoogle.methods.linear.ridge import Floats


def uncertainties(pages: Sequence[Page], confidences: Mapping[str, float]) -> Floats:
    """Each page's uncertainty from 0 to 1, by rank, as some scores are no probabilities."""
    known = np.array([confidences.get(page.key, 0.0) for page in pages])
    ranks = np.searchsorted(np.sort(known), known)
    return np.asarray(1 - ranks / len(pages), np.float32)


def most_informative(
    vectors: Floats,
    is_known: Sequence[bool],
    may_pick: Sequence[bool],
    doubts: Floats,
    count: int,
) -> list[int]:
    """The places of so many pages, best first. `vectors` has shape (n_pages, n_dimensions)."""
    open_places = np.flatnonzero(np.logical_not(is_known))
    # Shape (n_pages, n_open_pages): how well each page would stand for each of those.
    nearness = vectors @ vectors[open_places].T
    np.square(nearness.clip(0, out=nearness), out=nearness)
    covered = nearness[np.flatnonzero(is_known)].max(axis=0, initial=0)
    weights = doubts[open_places]

    def entry(place: int) -> tuple[float, int]:
        return -float((nearness[place] - covered).clip(0) @ weights), place

    # A page's gain only falls as others are chosen, so few need to be worked out again.
    heap = sorted(map(entry, np.flatnonzero(may_pick).tolist()))
    chosen: list[int] = []
    while heap and len(chosen) < count:
        fresh = entry(heapq.heappop(heap)[1])
        if heap and fresh > heap[0]:
            heapq.heappush(heap, fresh)
        else:
            chosen.append(fresh[1])
            covered = np.maximum(covered, nearness[fresh[1]])
    return chosen
