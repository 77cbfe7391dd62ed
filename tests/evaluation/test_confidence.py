import pytest

from classificoogle.evaluation.metrics import calibration_error, coverage, reliability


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


def test_many_pages_give_twenty_cuts():
    assert len(coverage([(n / 1000, True) for n in range(1000)], 1000)) == 20
