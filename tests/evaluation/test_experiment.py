import pytest

from classificoogle.evaluation.grading import GradedPage
from tests.support.evaluation import answers_with, evaluation, experiment

ANSWERS = [
    GradedPage("right", None, None, "a", "a", 0.9),
    GradedPage("unsure", None, None, "a", "b", 0.5, uncertain=True),
    GradedPage("sure", None, None, "b", "a", 0.8),
    GradedPage("empty", None, None, "b", error="no_text"),
]


def test_an_evaluation_accounts_for_wrong_uncertain_and_failed_pages():
    found = evaluation("linear", ANSWERS).to_dict()
    assert (found["accuracy"], found["uncertain"], found["certain_accuracy"]) == (0.25, 0.25, 0.5)
    assert found["failures"] == {"no_text": 1}
    assert [mistake["id"] for mistake in found["mistakes"]] == ["sure", "unsure"]
    assert found["calibration_error"] == pytest.approx((0.1 + 0.5 + 0.8) / 3)


def test_a_cosine_has_no_calibration_error():
    assert evaluation("centroid", ANSWERS).calibration_error is None


def test_the_headline_is_the_default_method_even_when_another_does_better():
    better, worse = (
        evaluation("centroid", answers_with([4, 4], 4)),
        evaluation("linear", answers_with([2, 2], 4)),
    )
    found = experiment(better, worse).to_dict()
    assert (found["method"], found["accuracy"]) == ("linear", 0.5)
    assert [result["accuracy"] for result in found["results"]] == [1, 0.5]


def test_a_note_names_its_methods_unless_it_is_about_all():
    evaluations = (
        evaluation("centroid", ANSWERS, notes=["Few terms."]),
        evaluation("linear", ANSWERS),
    )
    assert experiment(*evaluations).notes == [
        "centroid, index 1: Few terms.",
        "Test pages without an answer, counted as wrong: 1 no_text.",
    ]
    assert experiment(*evaluations, skipped={"semantic": "No encoder."}).notes[0] == (
        "semantic: Not evaluated. No encoder."
    )
