import random
from itertools import permutations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import csr_array

from classificoogle.domain.weights import DEFAULT_WEIGHTS
from classificoogle.methods.centroid.centroids import EPSILON, cluster, match
from classificoogle.methods.contract import Recipe
from classificoogle.methods.registry import model_from_pieces
from tests.support.datasets import Terms, file_bytes, fit_terms

TOPICS = {
    "Birds": ["owl", "hawk", "nest", "wing", "beak"],
    "Boats": ["hull", "mast", "sail", "deck", "keel"],
    "Bread": ["loaf", "oven", "flour", "yeast", "crust"],
}


def vector(key, label, words):
    return Terms(key, label, key, {"text": dict.fromkeys(words, 1)} if words else {})


def pages():
    rng = random.Random(0)
    return [
        vector(f"{label}{n}", label, rng.sample(words, 4))
        for label, words in TOPICS.items()
        for n in range(12)
    ]


def fit(vectors):
    return fit_terms(vectors, Recipe("kmeans"), DEFAULT_WEIGHTS, ())


def unit(rows):
    return rows / np.linalg.norm(rows, axis=1, keepdims=True)


def test_clear_topics_are_found_and_named():
    model, held_out = fit(pages())
    reloaded = model_from_pieces([file_bytes(model)], "test")
    assert reloaded.info.method == "kmeans"
    for label, words in TOPICS.items():
        assert reloaded.classify(text=" ".join(words)).category == label
        assert set(reloaded.info.top_terms[label]) == set(words)
    assert all(held_out[page.key].category == page.label for page in pages())


def test_wrong_labels_do_not_move_the_centres():
    clean = pages()
    noisy = [page._replace(label="Boats") for page in clean[:3]] + clean[3:]
    assert fit(noisy).model.classify(text="owl hull").scores == (
        fit(clean).model.classify(text="owl hull").scores
    )


def test_the_order_of_pages_does_not_matter():
    assert file_bytes(fit(pages()).model) == file_bytes(fit(pages()[::-1]).model)


def test_no_centre_would_move_further():
    rows = unit(np.random.default_rng(0).random((300, 20)) ** 6)
    centres = cluster(csr_array(rows), 5)
    nearest = (rows @ unit(centres).T).argmax(axis=1)
    for number, centre in enumerate(centres):
        assert np.linalg.norm(rows[nearest == number].mean(axis=0) - centre) < EPSILON


@pytest.mark.parametrize("seed", range(5))
def test_matching_equals_the_papers_search_of_every_order(seed):
    clusters, means = np.random.default_rng(seed).random((2, 5, 8))
    best = max(
        permutations(clusters), key=lambda order: (unit(np.array(order)) * unit(means)).sum()
    )
    assert np.array_equal(match(clusters, means), best)


@given(st.lists(st.tuples(st.sampled_from("abc"), st.sets(st.sampled_from(TOPICS["Birds"])))))
def test_empty_and_equal_pages_still_give_finite_scores(rows):
    rows = [("a", {"owl"}), ("b", {"owl"}), *rows]
    model, held_out = fit([vector(str(n), *row) for n, row in enumerate(rows)])
    scores = [score.score for score in model.classify(text="owl nest").scores]
    assert np.isfinite(scores + [guess.confidence for guess in held_out.values()]).all()
