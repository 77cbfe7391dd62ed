"""From a dataset to a centroid model, and each page's answer from the other folds."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from classificoogle.domain.dataset import Dataset
from classificoogle.domain.progress import Progress
from classificoogle.domain.weights import check_weights
from classificoogle.features.terms.analyser import common_words
from classificoogle.features.versions import TERM_RULES
from classificoogle.methods.centroid.centroids import (
    Centroids,
    category_centroids,
    cluster_centroids,
)
from classificoogle.methods.centroid.model import CentroidModel
from classificoogle.methods.centroid.tfidf import (
    TermMatrix,
    document_frequencies,
    inverse_frequencies,
    term_matrix,
    unit_vectors,
)
from classificoogle.methods.contract import Fit, Guess, Recipe
from classificoogle.methods.file import Parts
from classificoogle.methods.folds import assign_folds
from classificoogle.methods.info import ModelInfo

TOP_TERMS = 10
_ROWS_AT_ONCE = 4096
# A model brings the words of this many pages along, so that few need stemming later.
_WORD_SAMPLE = 10_000


def fit_centroids(
    dataset: Dataset, recipe: Recipe, by_clustering: bool, progress: Progress, to_keep: bool
) -> Fit:
    """A model that is not `to_keep` has no held-out guesses, and is slower on its first pages."""
    find = cluster_centroids if by_clustering else category_centroids
    matrix = term_matrix(dataset, recipe.index, progress)
    held_out = held_out_guesses(matrix, recipe.similarity, find) if to_keep else {}
    texts = dataset.only(dataset.pages[:_WORD_SAMPLE] if to_keep else []).texts()
    centroids = find(matrix.vectors, matrix.labels, matrix.categories)
    return Fit(_model(matrix, centroids, recipe, dataset.weights, texts), held_out)


def _model(
    matrix: TermMatrix,
    centroids: Centroids,
    recipe: Recipe,
    weights: Mapping[str, int],
    texts: Iterable[str],
) -> CentroidModel:
    """The model for centroids of shape (n_categories, n_terms), in `matrix.categories`' order."""
    categories, weights = matrix.categories, check_weights(weights)
    info = ModelInfo(
        method=recipe.method,
        categories=categories,
        settings={
            "index": recipe.index,
            "similarity": recipe.similarity,
            "weights": weights,
            "min_df": matrix.min_df,
            "terms": len(matrix.terms),
        },
        notes=list(matrix.notes),
        top_terms={
            category: _top_terms(centroid, matrix.terms)
            for category, centroid in zip(categories, centroids, strict=True)
        },
    )
    state = {
        "features": max(TERM_RULES),
        "index": recipe.index,
        "weights": weights,
        "terms": matrix.terms,
        "words": b" ".join(common_words(texts)).decode(),
    }
    arrays: dict[str, NDArray[Any]] = {
        "idf": matrix.idf,
        "centres": _for_scoring(centroids, recipe.similarity),
    }
    return CentroidModel(info, Parts(state, arrays))


def held_out_guesses(
    matrix: TermMatrix,
    similarity: str,
    find_centroids: Callable[[csr_array, Sequence[str], list[str]], Centroids],
) -> dict[str, Guess]:
    """Each page's category by the centroids, and the idf, of the other folds."""
    categories = matrix.categories
    folds = assign_folds(matrix.labels, matrix.sites)
    guesses = {}
    for fold in range(folds.max() + 1):
        train, test = np.flatnonzero(folds != fold), np.flatnonzero(folds == fold)
        if not len(train):
            continue
        counts = matrix.counts[train]
        idf = inverse_frequencies(document_frequencies(counts), len(train), matrix.min_df)
        labels = [matrix.labels[row] for row in train]
        vectors = unit_vectors(counts, idf)
        scoring = _for_scoring(find_centroids(vectors, labels, categories), similarity)
        for rows in np.split(test, range(_ROWS_AT_ONCE, len(test), _ROWS_AT_ONCE)):
            scores = unit_vectors(matrix.counts[rows], idf).astype(np.float32) @ scoring
            for row, best, score in zip(rows, scores.argmax(1), scores.max(1), strict=True):
                guesses[matrix.keys[row]] = Guess(categories[best], float(score))
        del counts, vectors, scoring  # Or two folds would be in memory at once.
    return guesses


def _for_scoring(centroids: Centroids, similarity: str) -> NDArray[np.float32]:
    """Shape (n_terms, n_categories), such that a unit vector's product with it is its scores."""
    scoring = np.array(centroids.T, dtype=np.float32, order="C")
    if similarity == "cosine":
        lengths = np.sqrt(np.einsum("ct,ct->c", centroids, centroids, dtype=np.float64))
        scoring /= np.where(lengths > 0, lengths, 1)
    return scoring


def _top_terms(centroid: Centroids, terms: list[tuple[str, str]]) -> list[str]:
    present = np.flatnonzero(centroid > 0)
    # Variants 4 and 5 can have a term in both fields.
    heaviest = present[np.argsort(-centroid[present], kind="stable")[: 2 * TOP_TERMS]]
    return list(dict.fromkeys(terms[column][1] for column in heaviest))[:TOP_TERMS]
