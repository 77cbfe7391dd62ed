"""Choosing the pages to label next."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from classificoogle.domain.page import Page
from classificoogle.exploration.variety import most_informative, uncertainties

# Three subjects, of five, three and two pages.
SUBJECTS = np.repeat([0, 1, 2], [5, 3, 2])
VECTORS = np.eye(3, dtype=np.float32)[SUBJECTS]
NONE, ALL = [False] * 10, [True] * 10


def subjects_asked(known=NONE, doubts=(1,) * 10):
    chosen = most_informative(VECTORS, known, np.logical_not(known), np.float32(doubts), 3)
    return SUBJECTS[chosen].tolist()


def test_each_subject_is_asked_for_once_and_the_largest_first():
    assert subjects_asked() == [0, 1, 2]


def test_a_subject_with_a_label_waits():
    assert subjects_asked(known=[True, *NONE[1:]])[:2] == [1, 2]


def test_a_doubtful_subject_comes_before_a_larger_one():
    pages = [Page(key=str(n)) for n in range(10)]
    sure = {page.key: (0.9, 0.8, 0.1)[at] for page, at in zip(pages, SUBJECTS, strict=True)}
    doubts = uncertainties(pages, sure)
    assert doubts[9] > doubts[5] > doubts[0] > 0
    assert subjects_asked(doubts=doubts)[-1] != 1
    assert uncertainties(pages, {}).tolist() == [1] * 10


@given(st.integers(0, 2**32), st.integers(1, 25), st.integers(0, 30))
def test_each_choice_gains_as_much_as_any_other_could(seed, pages, count):
    rng = np.random.default_rng(seed)
    vectors = rng.normal(size=(pages, 3)).astype(np.float32)
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    known, doubts = rng.random(pages) < 0.3, rng.random(pages, np.float32)
    may_pick = ~known & (rng.random(pages) < 0.8)
    chosen = most_informative(vectors, known, may_pick, doubts, count)
    assert len(set(chosen)) == len(chosen) == min(count, may_pick.sum())
    assert may_pick[chosen].all()

    def coverage(labelled):
        nearness = (vectors[[*np.flatnonzero(known), *labelled]] @ vectors[~known].T).clip(0) ** 2
        return nearness.max(axis=0, initial=0) @ doubts[~known]

    for step, place in enumerate(chosen):
        best = max(coverage([*chosen[:step], other]) for other in np.flatnonzero(may_pick))
        assert coverage([*chosen[:step], place]) >= best - 1e-4
