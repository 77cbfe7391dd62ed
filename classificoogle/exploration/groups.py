"""Grouping pages by subject, and suggesting what to call each group."""

import warnings
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from sklearn.cluster import KMeans
from sklearn.metrics import silhouette_score
from sklearn.preprocessing import normalize

from classificoogle.domain.page import Page
from classificoogle.domain.progress import Progress
from classificoogle.exploration.naming import names_from, terms_of
from classificoogle.exploration.subjects import Subjects
from classificoogle.methods.linear.ridge import Floats
from classificoogle.runtime.parallel import batched

# Each page is first moved to the mean of itself and its nearest, which evens out its accidents.
_NEIGHBOURS, _PAGES_A_NEIGHBOUR = 10, 50
_COMPARED_AT_ONCE = 256
_RESTARTS = 10
# Without a number of groups, that of these is taken which sets them apart best, or nearly.
_SIZES = (2, 3, 4, 5, 6, 8, 10, 12, 15, 20)
_NEARLY, _PAGES_A_GROUP, _JUDGED_PAGES = 0.9, 3, 3000


class Group(NamedTuple):
    name: str
    terms: list[str]
    # The most typical first.
    pages: list[Page]


def find_groups(subjects: Subjects, count: int | None, progress: Progress) -> list[Group]:
    """The groups, largest first. Identical pages stay together, so there may be too few."""
    vectors = subjects.vectors
    points = _smoothed(vectors, progress)
    progress("Grouping pages")
    labels = _k_means(points, count or _fitting_count(points, vectors), _RESTARTS)
    labels = labels[subjects.originals]
    members = [np.flatnonzero(labels == each) for each in np.unique(labels)]
    groups: list[Group] = []
    for rows in sorted(members, key=len, reverse=True):
        typical = rows[np.argsort(-vectors[rows] @ vectors[rows].mean(axis=0), kind="stable")]
        terms = terms_of(subjects, rows)
        name = next(each for each in names_from(terms) if each not in {g.name for g in groups})
        groups.append(Group(name, terms, [subjects.pages[row] for row in typical]))
    return groups


def _smoothed(vectors: Floats, progress: Progress) -> Floats:
    count = min(_NEIGHBOURS, 1 + len(vectors) // _PAGES_A_NEIGHBOUR)
    means = []
    for rows in batched(range(len(vectors)), _COMPARED_AT_ONCE):
        progress("Comparing pages", rows[0], len(vectors))
        nearest = np.argpartition(-vectors[rows] @ vectors.T, count - 1, axis=1)[:, :count]
        means.append(vectors[nearest].mean(axis=1))
    return np.asarray(normalize(np.concatenate(means)), np.float32)


def _fitting_count(points: Floats, vectors: Floats) -> int:
    """The most groups with nearly the best silhouette: merging is easier than splitting."""
    step = 1 + len(points) // _JUDGED_PAGES
    points, vectors, scores = points[::step], vectors[::step], {}
    for count in (each for each in _SIZES if each * _PAGES_A_GROUP <= len(points)):
        if len(set(labels := _k_means(points, count, 2))) > 1:
            scores[count] = silhouette_score(vectors, labels, metric="cosine")
    least = max(scores.values(), default=0)
    return max(
        (n for n, score in scores.items() if score >= min(least, _NEARLY * least)), default=2
    )


def _k_means(points: Floats, count: int, restarts: int) -> NDArray[np.intp]:
    with warnings.catch_warnings(action="ignore"):  # Of fewer different points than groups.
        return np.asarray(KMeans(count, n_init=restarts, random_state=0).fit_predict(points))
