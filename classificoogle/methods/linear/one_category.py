"""From examples of one category, finding more like them among unlabelled pages."""

from dataclasses import replace

import numpy as np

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


def guessed_labels(pages: TrainingSet, pool: list[Page], progress: Progress) -> list[Page]:
    """The unlabelled pages, each labelled with the category of the examples or as `OTHER`."""
    [category], choice = pages.categories, PROFILES[0]
    seen = (pages.with_embeddings() if pages.pretrained else pages).with_unlabelled(pool)
    progress(STAGE)
    examples = min(pages.labelled, _MOST_EXAMPLES)
    indices = [*range(examples), *range(pages.labelled, len(seen.entries))]
    given = [seen.all_features(index, choice.stripped) for index in indices]
    similar = SimilarPages(given, seen, choice, _PENALTY * len(given))
    is_example = np.arange(len(given)) < examples
    marks = is_example.astype(np.float32)
    for _ in range(_ROUNDS):
        scores = similar.from_others((marks - marks.mean())[:, None])[:, 0]
        # Half of the category's pages score above the examples' median, and few others do.
        count = 2 * np.count_nonzero(scores[examples:] > np.median(scores[:examples]))
        best = np.argsort(-scores[examples:])[: min(int(count), int(_MOST_ALIKE * len(pool)))]
        marks = np.float32(_EXAMPLE_WEIGHT) * is_example
        marks[examples + best[: int(_SURE * len(best))]] = 1
    alike = set(best.tolist())
    other = "Rest" if category.casefold() == OTHER.casefold() else OTHER
    return [
        replace(page, labels=Labels(category if place in alike else other, page.labels.site))
        for place, page in enumerate(pool)
    ]
