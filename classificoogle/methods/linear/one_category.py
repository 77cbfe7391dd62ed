"""From examples of one category, finding more like them among unlabelled pages."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from classificoogle.domain.labels import Labels
from classificoogle.domain.page import Page
from classificoogle.domain.progress import Progress
from classificoogle.methods.linear.self_training import STAGE
from classificoogle.methods.linear.similar_pages import SimilarPages
from classificoogle.methods.linear.training_set import TrainingSet
from classificoogle.methods.linear.tuning import PROFILES

OTHER = "Other"

_MOST_EXAMPLES = 1000
_ROUNDS = 4
# For each page. It is high, or the category's pages among the unlabelled would teach against it.
_PENALTY = 1 / 30
# This part of the pages that seem alike is learned from in the next round, and an example counts
# for so many of them.
_SURE, _EXAMPLE_WEIGHT = 0.75, 3
# The rest of the unlabelled pages must stand for all else.
_MOST_ALIKE = 0.8
# A site is mixed if it has so many unlabelled pages, and under this share of them seem alike.
_LARGE_SITE, _MIXED = 20, 0.7


def guessed_labels(pages: TrainingSet, pool: list[Page], progress: Progress) -> list[Page]:
    """The unlabelled pages, each labelled with the category of the examples or as `OTHER`."""
    [category], choice = pages.categories, PROFILES[0]
    seen = (pages.with_embeddings() if pages.pretrained else pages).with_unlabelled(pool)
    progress(STAGE)
    examples = min(pages.labelled, _MOST_EXAMPLES)
    indices = [*range(examples), *range(pages.labelled, len(seen.entries))]
    given = [seen.all_features(index, choice.stripped) for index in indices]
    similar = SimilarPages(given, seen, choice, _PENALTY * len(given))
    sites = np.array([seen.entries[index].site for index in indices])
    alike = _alike(similar, examples, np.zeros(len(given), np.intp))
    # If much of an example's site is unlike it, then the site is not what they have in common.
    mixed = [
        site
        for site in np.unique(sites[:examples])
        if len(own := alike[sites[examples:] == site]) >= _LARGE_SITE and own.mean() < _MIXED
    ]
    if mixed:
        groups = np.unique(np.where(np.isin(sites, mixed), sites, ""), return_inverse=True)[1]
        alike = _alike(similar, examples, groups)
    other = "Rest" if category.casefold() == OTHER.casefold() else OTHER
    return [
        replace(page, labels=Labels(category if is_alike else other, page.labels.site))
        for page, is_alike in zip(pool, alike, strict=True)
    ]


def _alike(similar: SimilarPages, examples: int, groups: NDArray[np.intp]) -> NDArray[np.bool_]:
    """Which of the pages after the examples are like them. Belonging to a group says nothing."""
    is_example, pool = np.arange(len(groups)) < examples, len(groups) - examples
    marks = is_example.astype(np.float32)
    for _ in range(_ROUNDS):
        usual = (np.bincount(groups, marks) / np.bincount(groups)).astype(np.float32)
        scores = similar.from_others((marks - usual[groups])[:, None])[:, 0]
        # Half of the category's pages score above the examples' median, and few others do.
        count = 2 * np.count_nonzero(scores[examples:] > np.median(scores[:examples]))
        best = np.argsort(-scores[examples:])[: min(int(count), int(_MOST_ALIKE * pool))]
        marks = np.float32(_EXAMPLE_WEIGHT) * is_example
        marks[examples + best[: int(_SURE * len(best))]] = 1
    return np.isin(np.arange(pool), best)
