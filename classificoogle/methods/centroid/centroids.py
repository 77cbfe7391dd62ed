"""The paper's two kinds of centroid: category means, and clusters named after the categories."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

Centroids = NDArray[np.floating[Any]]

# The search ends when no centroid moves this far, as in the paper.
EPSILON = 0.001
SEED = 0
# Rounding could swap a page between two clusters for ever.
_MOST_ROUNDS = 300


def category_centroids(
    vectors: csr_array, labels: Sequence[str], categories: list[str]
) -> Centroids:
    """The mean of each category's rows, shape (n_categories, n_terms). Zeros if it has none."""
    number = {category: n for n, category in enumerate(categories)}
    rows = np.array([number[label] for label in labels])
    shares = 1 / np.bincount(rows)[rows]
    means = csr_array((shares, (rows, np.arange(len(rows)))), (len(categories), len(rows)))
    centroids: Centroids = (means @ vectors).astype(np.float32).toarray()
    return centroids


def cluster_centroids(
    vectors: csr_array, labels: Sequence[str], categories: list[str]
) -> Centroids:
    """Like `category_centroids`, with a cluster's centroid in the place of each mean."""
    means = category_centroids(vectors, labels, categories)
    # In a fold or a sparse variant, pages and whole categories can be without terms.
    present = np.flatnonzero(means.any(axis=1))
    if len(present):
        clusters = cluster(vectors[vectors.sum(axis=1) > 0], len(present))
        means[present] = match(clusters, means[present])
    return means


def cluster(vectors: csr_array, k: int) -> Centroids:
    """The centroids, shape (k, n_terms), of `k` clusters of unit vectors.

    A page joins the nearest centroid by cosine, the rule that will classify it. This and the
    stopping rule are why scikit-learn's `KMeans` does not serve.
    """
    # Imported late: it takes a second, which the category centroids need not pay.
    from sklearn.cluster import kmeans_plusplus

    vectors = vectors.astype(np.float32)
    centroids: Centroids = kmeans_plusplus(vectors, k, random_state=SEED)[0]
    pages = np.arange(vectors.shape[0])
    for _ in range(_MOST_ROUNDS):
        nearest = (vectors @ _unit(centroids).T).argmax(axis=1)
        sizes = np.bincount(nearest, minlength=k)
        shares = csr_array((1 / sizes[nearest], (nearest, pages)), (k, len(pages)), np.float32)
        moved = np.where(sizes[:, None] > 0, (shares @ vectors).toarray(), centroids)
        distance = np.linalg.norm(moved - centroids, axis=1).max()
        centroids = moved
        if distance < EPSILON:
            break
    return centroids


def match(clusters: Centroids, means: Centroids) -> Centroids:
    """The clusters in the order that has the largest summed cosine with the category `means`.

    The paper tries every order. The Hungarian method finds the same one in cubic time.
    """
    from scipy.optimize import linear_sum_assignment

    _, order = linear_sum_assignment(_unit(means) @ _unit(clusters).T, maximize=True)
    matched: Centroids = clusters[order]
    return matched


def _unit(centroids: Centroids) -> Centroids:
    unit: Centroids = centroids / np.linalg.norm(centroids, axis=1, keepdims=True)
    return unit
