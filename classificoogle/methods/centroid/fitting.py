"""From a dataset to a centroid model, and each page's answer from the other folds."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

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
from classificoogle.methods.centroid.scoring import allow_for_unknown
from classificoogle.methods.centroid.tfidf import (
    TermMatrix,
    document_frequencies,
    inverse_frequencies,
    term_matrix,
    unit_vectors,
)
from classificoogle.methods.contract import Fit, Guess, Recipe
from classificoogle.methods.file import Parts
from classificoogle.methods.folds import make_folds
from classificoogle.methods.info import ModelInfo
from classificoogle.methods.typicality import Typicality, fit_typicality

TOP_TERMS = 10
_ROWS_AT_ONCE = 4096
_MOST_ATYPICAL = 0.15
# A model brings the words of this many pages along, so that few need stemming later.
_WORD_SAMPLE = 10_000


def fit_centroids(
    dataset: Dataset, recipe: Recipe, by_clustering: bool, progress: Progress, to_keep: bool
) -> Fit:
    """A model that is not `to_keep` may lack held-out guesses, and is slower on its first pages."""
    find = cluster_centroids if by_clustering else category_centroids
    matrix = term_matrix(dataset, recipe.index, progress)
    folds, within_site, notes = make_folds(dataset.pages)
    # Means are quick to find, and tell as well as clusters what is on topic.
    held_out = _cross_validate(matrix, folds, recipe.similarity, category_centroids)
    likenesses, sizes = [p.likeness for p in held_out.values()], [p.size for p in held_out.values()]
    labels = dict(zip(matrix.keys, matrix.labels, strict=True))
    errors = sum(page.guess.category != labels[key] for key, page in held_out.items())
    # These methods have no other rule for a weak score, so this one grows with their errors.
    least = min(errors / len(labels) / 2, _MOST_ATYPICAL)
    typicality = fit_typicality(likenesses, sizes, int(folds.max()) + 1, least)
    if by_clustering:
        held_out = _cross_validate(matrix, folds, recipe.similarity, find) if to_keep else {}
    texts = dataset.only(dataset.pages[:_WORD_SAMPLE] if to_keep else []).texts()
    centroids = find(matrix.vectors, matrix.labels, matrix.categories)
    model = _model(matrix, centroids, typicality, recipe, dataset.weights, texts)
    model.info.notes.extend(notes)
    is_within = dict(zip(matrix.keys, within_site.tolist(), strict=True))
    guesses = {key: p.guess._replace(within_site=is_within[key]) for key, p in held_out.items()}
    return Fit(model, guesses)


def _model(
    matrix: TermMatrix,
    centroids: Centroids,
    typicality: Typicality,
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
        "typicality": typicality.to_dict(),
        "words": b" ".join(common_words(texts)).decode(),
    }
    arrays: dict[str, NDArray[Any]] = {
        "idf": matrix.idf,
        "centres": _for_scoring(centroids, recipe.similarity),
    }
    return CentroidModel(info, Parts(state, arrays))


class _HeldOut(NamedTuple):
    guess: Guess
    # What `Typicality` judges.
    likeness: float
    size: float


def _cross_validate(
    matrix: TermMatrix,
    folds: NDArray[np.intp],
    similarity: str,
    find_centroids: Callable[[csr_array, Sequence[str], list[str]], Centroids],
) -> dict[str, _HeldOut]:
    """Score each page by the centroids and the idf of the other folds."""
    categories = matrix.categories
    held_out: dict[str, _HeldOut] = {}
    for fold in range(folds.max() + 1):
        train, test = np.flatnonzero(folds != fold), np.flatnonzero(folds == fold)
        if not len(train):
            continue
        counts = matrix.counts[train]
        idf = inverse_frequencies(document_frequencies(counts), len(train), matrix.min_df)
        labels = [matrix.labels[row] for row in train]
        vectors = unit_vectors(counts, idf)
        scoring = _for_scoring(find_centroids(vectors, labels, categories), similarity)
        del counts, vectors  # Or two folds would be in memory at once.
        for rows in np.split(test, range(_ROWS_AT_ONCE, len(test), _ROWS_AT_ONCE)):
            pages = _score_rows(matrix, rows, idf, scoring)
            held_out.update(zip((matrix.keys[row] for row in rows), pages, strict=True))
    return held_out


def _score_rows(
    matrix: TermMatrix,
    rows: NDArray[np.intp],
    idf: NDArray[np.float64],
    scoring: NDArray[np.float32],
) -> Iterator[_HeldOut]:
    categories, counts = matrix.categories, matrix.counts[rows]
    vectors = unit_vectors(counts, idf).astype(np.float32)
    scores = vectors @ scoring
    best, tops = scores.argmax(1), scores.max(1)
    owners = np.arange(len(rows)).repeat(np.diff(vectors.indptr))
    strongest = np.zeros(len(rows))
    np.maximum.at(strongest, owners, vectors.data * scoring[vectors.indices, best[owners]])
    sizes = np.bincount(owners, vectors.data > 0, len(rows))
    known = counts @ (idf > 0).astype(np.int64)
    facts = (best, tops, (tops - strongest).clip(0), sizes, known, matrix.words[rows])
    for category, top, *rest in zip(*(each.tolist() for each in facts), strict=True):
        yield _HeldOut(Guess(categories[category], top), *allow_for_unknown(*rest))


def _for_scoring(centroids: Centroids, similarity: str) -> NDArray[np.float32]:
    """The matrix, shape (n_terms, n_categories), that turns a unit vector into scores."""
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
