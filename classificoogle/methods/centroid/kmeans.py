"""The paper's second kind of centroid: clusters found without labels, then named after them."""

from collections.abc import Iterable, Mapping, Sequence

import numpy as np
from scipy.sparse import csr_array

from classificoogle.methods.centroid.fitting import (
    Centres,
    category_centres,
    centroid_model,
    held_out_guesses,
)
from classificoogle.methods.centroid.tfidf import term_matrix
from classificoogle.methods.contract import Fit, Recipe, TermVector

# The search ends when no centre moves this far, as in the paper.
EPSILON = 0.001
SEED = 0
# Rounding could swap a page between two clusters for ever.
_MOST_ROUNDS = 300


def fit_kmeans(
    vectors: Iterable[TermVector], recipe: Recipe, weights: Mapping[str, int], texts: Iterable[str]
) -> Fit:
    """Like `fit_centroid`, with a cluster's centre in the place of each category's mean."""
    matrix = term_matrix(vectors)
    held_out = held_out_guesses(matrix, recipe.similarity, kmeans_centres)
    centres = kmeans_centres(matrix.vectors, matrix.labels, matrix.categories)
    return Fit(centroid_model(matrix, centres, recipe, weights, texts), held_out)


def kmeans_centres(vectors: csr_array, labels: Sequence[str], categories: list[str]) -> Centres:
    """A cluster's centre for each category, shape (n_categories, n_terms). Zeros if it has none."""
    means = category_centres(vectors, labels, categories)
    # In a fold or a sparse variant, pages and whole categories can be without terms.
    present = np.flatnonzero(means.any(axis=1))
    if len(present):
        clusters = cluster(vectors[vectors.sum(axis=1) > 0], len(present))
        means[present] = match(clusters, means[present])
    return means


def cluster(vectors: csr_array, k: int) -> Centres:
    """The centres, shape (k, n_terms), of `k` clusters of unit vectors.

    A page joins the centre that is nearest by cosine, the rule that will classify it. This and the
    stopping rule are why scikit-learn's `KMeans` does not serve.
    """
    # Imported late: it takes a second, which the category centroids need not pay.
    from sklearn.cluster import kmeans_plusplus

    vectors = vectors.astype(np.float32)
    centres: Centres = kmeans_plusplus(vectors, k, random_state=SEED)[0]
    pages = np.arange(vectors.shape[0])
    for _ in range(_MOST_ROUNDS):
        nearest = (vectors @ _unit(centres).T).argmax(axis=1)
        sizes = np.bincount(nearest, minlength=k)
        shares = csr_array((1 / sizes[nearest], (nearest, pages)), (k, len(pages)), np.float32)
        moved = np.where(sizes[:, None] > 0, (shares @ vectors).toarray(), centres)
        distance = np.linalg.norm(moved - centres, axis=1).max()
        centres = moved
        if distance < EPSILON:
            break
    return centres


def match(clusters: Centres, means: Centres) -> Centres:
    """The clusters in the order that has the largest summed cosine with the category `means`.

    The paper tries every order. The Hungarian method finds the same one in cubic time.
    """
    from scipy.optimize import linear_sum_assignment

    _, order = linear_sum_assignment(_unit(means) @ _unit(clusters).T, maximize=True)
    matched: Centres = clusters[order]
    return matched


def _unit(centres: Centres) -> Centres:
    unit: Centres = centres / np.linalg.norm(centres, axis=1, keepdims=True)
    return unit
