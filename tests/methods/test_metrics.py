import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import binomtest
from sklearn.metrics import f1_score

from classificoogle.evaluation.metrics import Metrics, wilson_interval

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
