import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from classificoogle.evaluation.comparison import Comparison
from classificoogle.evaluation.precision import find_threshold

SCORED = st.lists(st.tuples(st.floats(0, 1) | st.none(), st.booleans()), max_size=60)


@pytest.mark.parametrize("pages", [30, 300])
def test_the_paired_interval_holds_the_true_difference_19_times_in_20(pages):
    rng, held = random.Random(0), 0
    for _ in range(1000):
        outcomes = [(True, True), (True, False), (False, True), (False, False)]
        drawn = rng.choices(outcomes, [0.7, 0.15, 0.05, 0.1], k=pages)
        low, high = Comparison.paired(*zip(*drawn, strict=True)).interval
        held += low <= -0.1 <= high
    assert 930 <= held <= 985


@pytest.mark.parametrize("pages", [30, 300])
def test_the_interval_for_f1_holds_the_true_difference_19_times_in_20(pages):
    # By page: twice the categories found, and the labels and answers together, for each model.
    outcomes = [((4, 4), (4, 4)), ((4, 4), (2, 3)), ((2, 4), (4, 4)), ((2, 2), (0, 2))]
    weights, truth = [6, 2, 1, 1], 32 / 36 - 36 / 38
    rng, held = random.Random(0), 0
    for _ in range(1000):
        drawn = rng.choices(outcomes, weights, k=pages)
        low, high = Comparison.of_ratios(*zip(*drawn, strict=True)).interval
        held += low <= truth <= high
    assert 930 <= held <= 995


@given(SCORED, st.floats(0.1, 1))
def test_a_threshold_keeps_the_pages_that_it_counts_and_reaches_its_precision(pages, precision):
    point = find_threshold(pages, precision)
    if point.threshold is not None:
        kept = [
            belongs for score, belongs in pages if score is not None and score >= point.threshold
        ]
        assert (len(kept), sum(kept)) == (point.kept, point.found)
        assert point.found / point.kept >= precision - 1e-6


def test_the_threshold_is_the_one_that_finds_most():
    pages = [(0.9 - n / 100, n != 12) for n in range(20)] + [(0.5, False)] * 5 + [(0.2, True)]
    assert find_threshold(pages, 0.95) == (0.71, 20, 19, 20)
    assert find_threshold(pages, 1) == (0.79, 12, 12, 20)


def test_a_few_lucky_pages_at_the_top_make_no_threshold():
    pages = [(0.99, True), (0.98, True)] + [(0.5 - n / 1000, n % 2 == 1) for n in range(100)]
    assert find_threshold(pages, 0.95).threshold is None
