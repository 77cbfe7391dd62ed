"""Category centres of a tf.idf matrix, and the model that any such centres make."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from classificoogle.domain.weights import check_weights
from classificoogle.features.terms.word_table import common_words
from classificoogle.methods.centroid.model import FEATURE_VERSION, CentroidModel
from classificoogle.methods.centroid.tfidf import (
    TermMatrix,
    document_frequencies,
    inverse_frequencies,
    unit_vectors,
)
from classificoogle.methods.contract import Guess, Recipe
from classificoogle.methods.folds import assign_folds
from classificoogle.methods.info import ModelInfo
from classificoogle.methods.model import Parts

TOP_TERMS = 10
_ROWS_AT_ONCE = 4096

Centres = NDArray[np.floating[Any]]


def category_centres(vectors: csr_array, labels: Sequence[str], categories: list[str]) -> Centres:
    """The mean of each category's rows, shape (n_categories, n_terms). Zeros if it has none."""
    number = {category: n for n, category in enumerate(categories)}
    rows = np.array([number[label] for label in labels])
    shares = 1 / np.bincount(rows)[rows]
    means = csr_array((shares, (rows, np.arange(len(rows)))), (len(categories), len(rows)))
    centres: Centres = (means @ vectors).astype(np.float32).toarray()
    return centres


def centroid_model(
    matrix: TermMatrix,
    centres: Centres,
    recipe: Recipe,
    weights: Mapping[str, int],
    texts: Iterable[str],
) -> CentroidModel:
    """The model for centres of shape (n_categories, n_terms), in `matrix.categories`' order."""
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
            category: _top_terms(centre, matrix.terms)
            for category, centre in zip(categories, centres, strict=True)
        },
    )
    state = {
        "features": FEATURE_VERSION,
        "index": recipe.index,
        "weights": weights,
        "terms": matrix.terms,
        "words": b" ".join(common_words(texts)).decode(),
    }
    arrays: dict[str, NDArray[Any]] = {
        "idf": matrix.idf,
        "centres": _for_scoring(centres, recipe.similarity),
    }
    return CentroidModel(info, Parts(state, arrays))


def held_out_guesses(
    matrix: TermMatrix,
    similarity: str,
    find_centres: Callable[[csr_array, Sequence[str], list[str]], Centres] = category_centres,
) -> dict[str, Guess]:
    """Each page's category by the centres, and the idf, of the other folds."""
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
        scoring = _for_scoring(find_centres(vectors, labels, categories), similarity)
        for rows in np.split(test, range(_ROWS_AT_ONCE, len(test), _ROWS_AT_ONCE)):
            scores = unit_vectors(matrix.counts[rows], idf).astype(np.float32) @ scoring
            for row, best, score in zip(rows, scores.argmax(1), scores.max(1), strict=True):
                guesses[matrix.keys[row]] = Guess(categories[best], float(score))
        del counts, vectors, scoring  # Or two folds would be in memory at once.
    return guesses


def _for_scoring(centres: Centres, similarity: str) -> NDArray[np.float32]:
    """Shape (n_terms, n_categories), such that a unit vector's product with it is its scores."""
    scoring = np.array(centres.T, dtype=np.float32, order="C")
    if similarity == "cosine":
        lengths = np.sqrt(np.einsum("ct,ct->c", centres, centres, dtype=np.float64))
        scoring /= np.where(lengths > 0, lengths, 1)
    return scoring


def _top_terms(centre: Centres, terms: list[tuple[str, str]]) -> list[str]:
    present = np.flatnonzero(centre > 0)
    # Variants 4 and 5 can have a term in both fields.
    heaviest = present[np.argsort(-centre[present], kind="stable")[: 2 * TOP_TERMS]]
    return list(dict.fromkeys(terms[column][1] for column in heaviest))[:TOP_TERMS]
