import json
import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import binomtest
from sklearn.metrics import f1_score, precision_score
from sklearn.preprocessing import MultiLabelBinarizer

from classificoogle.evaluation.metrics import (
    Metrics,
    calibration_error,
    coverage,
    reliability,
    wilson_interval,
)

PAIRS = st.lists(
    st.tuples(st.sampled_from("abc"), st.sampled_from(["a", "b", "c", "d", None])), min_size=1
)


def test_a_page_without_an_answer_counts_as_wrong():
    metrics = Metrics.of(["a", "a", "a", "b"], ["a", "b", None, "b"])
    assert (metrics.accuracy, metrics.failed) == (0.5, 1)
    assert metrics.categories["a"].accuracy == pytest.approx(1 / 3)
    assert metrics.categories["b"].precision == 0.5
    assert metrics.confusion == {"a": {"a": 1, "b": 1}, "b": {"b": 1}}


@given(PAIRS)
@settings(max_examples=40, derandomize=True, deadline=None)
def test_macro_f1_is_scikit_learns_over_the_categories_with_pages(pairs):
    truth, guesses = zip(*pairs, strict=True)
    expected = f1_score(
        truth, [g or "" for g in guesses], labels=sorted(set(truth)), average="macro"
    )
    assert Metrics.of(truth, guesses).macro_f1 == pytest.approx(expected)


@given(PAIRS)
@settings(max_examples=40, derandomize=True, deadline=None)
def test_the_dict_survives_json_and_accounts_for_every_page(pairs):
    fields = Metrics.of(*zip(*pairs, strict=True)).to_dict()
    assert json.loads(json.dumps(fields)) == fields
    answered = sum(sum(row.values()) for row in fields["confusion"].values())
    assert answered + fields["failed"] == fields["pages"] == len(pairs)


@pytest.mark.parametrize(("correct", "pages"), [(0, 1), (3, 3), (7, 10), (855, 1039)])
def test_the_interval_is_scipys(correct, pages):
    expected = binomtest(correct, pages).proportion_ci(method="wilson")
    assert wilson_interval(correct, pages) == pytest.approx(tuple(expected))


def test_no_pages_say_nothing():
    metrics = Metrics.of([], [])
    assert (metrics.pages, metrics.interval) == (0, (0.0, 1.0))


def test_several_categories_are_counted_as_scikit_learn_counts_them():
    rng = random.Random(0)
    truth, guesses = (
        [tuple(rng.sample("abcde", rng.randint(1, 3))) for _ in range(200)] for _ in range(2)
    )
    metrics, marks = Metrics.of(truth, guesses), MultiLabelBinarizer().fit(truth).transform
    for average, found in (("micro", metrics.micro_f1), ("macro", metrics.macro_f1)):
        assert found == pytest.approx(f1_score(marks(truth), marks(guesses), average=average))
    precisions = precision_score(marks(truth), marks(guesses), average=None)
    assert [each.precision for each in metrics.categories.values()] == pytest.approx(precisions)
    pairs = list(zip(truth, guesses, strict=True))
    assert metrics.correct == sum(guess[0] in label for label, guess in pairs)
    drawn = (zip(*rng.choices(pairs, k=200), strict=True) for _ in range(400))
    resampled = sorted(Metrics.of(*sample).micro_f1 for sample in drawn)
    assert metrics.micro_f1_interval == pytest.approx((resampled[10], resampled[-10]), abs=0.015)


def test_levels_are_folded_and_a_more_exact_answer_is_right():
    metrics = Metrics.of(["A > x", "A > y", "A", "B > z"], ["A > y", "A", "A > x", None])
    assert (metrics.correct, [level.correct for level in metrics.levels]) == (1, [3])


def test_calibration_error_weighs_each_bins_gap_by_its_pages():
    honest = [(0.75, True)] * 3 + [(0.75, False)]
    boastful = [(1.0, False)]
    assert calibration_error(reliability(honest)) == 0
    assert reliability(boastful + honest) == [(4, 0.75, 0.75), (1, 1.0, 0.0)]
    assert calibration_error(reliability(boastful + honest)) == pytest.approx(0.2)
    assert calibration_error([]) is None


def test_coverage_accepts_the_most_confident_answers_first():
    answers = [(0.2, False), (0.9, True), (0.6, False), (0.7, True)]
    assert coverage(answers, 4) == [
        (0.25, 0.9, 1),
        (0.5, 0.7, 1),
        (0.75, 0.6, 2 / 3),
        (1, 0.2, 0.5),
    ]


def test_coverage_never_parts_equal_confidences_nor_reaches_failed_pages():
    assert coverage([(0.5, True), (0.5, False)], 4) == [(0.5, 0.5, 0.5)]
    assert coverage([], 4) == []
