"""Measuring scores, testing models of them, and comparing their versions."""

import json
import random
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import spearmanr

from classificoogle import ClassificoogleError
from classificoogle.context import Context
from classificoogle.domain.labels import Labels
from classificoogle.engine.models import ModelStore
from classificoogle.evaluation.comparison import Comparison, compare_trainings
from classificoogle.evaluation.precision import PrecisionTarget
from classificoogle.evaluation.report.holdout import holdout_tables, verdicts
from classificoogle.evaluation.score_metrics import Cut, ScoreMetrics, spearman
from classificoogle.indexer.dataset import MemoryDataset
from classificoogle.methods.contract import Recipe
from classificoogle.workflows.promotion import compare_with_served
from classificoogle.workflows.testing import run_holdout_test
from tests.support.pages import topic_pages
from tests.support.scores import fit_scored, rescored, scored_pages

PAGES, NEW = scored_pages(), scored_pages(40, seed=1)
PAIRS = st.lists(st.tuples(st.integers(0, 5), st.integers(-2, 7)), min_size=2, max_size=30)


@pytest.fixture(scope="module")
def model():
    return fit_scored(PAGES)


@pytest.fixture(scope="module")
def noise():
    rng = random.Random("noise")
    return fit_scored(rescored(PAGES, lambda _: rng.uniform(0, 5)))


@pytest.fixture(scope="module")
def of_categories():
    return fit_scored(topic_pages())


def report_on(models, pages, **options):
    return run_holdout_test(Context(), models, pages, workers=1, **options)


@given(PAIRS)
def test_rank_correlation_is_scipys_and_within_its_interval(pairs):
    labels, answers = zip(*pairs, strict=True)
    varies = len({*labels}) > 1 < len({*answers})
    found = ScoreMetrics.of(labels, answers)
    assert found.spearman == pytest.approx(spearmanr(labels, answers)[0] if varies else 0, abs=1e-9)
    assert -1 <= found.interval[0] <= found.spearman <= found.interval[1] <= 1


@given(st.lists(st.integers(0, 5), min_size=2).filter(lambda labels: min(labels) < max(labels)))
def test_a_page_that_fails_never_helps(labels):
    for failed in (np.argmin(labels), np.argmax(labels)):
        answers = [None if at == failed else label for at, label in enumerate(labels)]
        found = ScoreMetrics.of(labels, answers)
        assert (found.failed, found.spearman < 0.999) == (1, True)
        assert found.mean_error == pytest.approx((max(labels) - min(labels)) / len(labels))


def test_a_cut_counts_a_failure_as_missed():
    found = Cut.of([5, 4, 3, 3, 2, 0], [4.5, None, 3, 2.9, 3.1, 1], 3).to_dict()
    assert (found["positives"], found["kept"]) == (4, 3)
    assert (found["precision"], found["recall"], found["precision_of_top"]) == (2 / 3, 0.5, 0.75)
    assert Cut.of([1, 2], [1, 2], 3).to_dict()["precision"] is None


def test_the_intervals_hold_the_truth_19_times_in_20():
    rng = np.random.default_rng(0)

    def draw(pages):
        labels, first, second = rng.normal(size=(3, pages))
        return labels, labels + first, labels + 0.5 * first + 0.5 * second

    labels, first, second = draw(100_000)
    before, now = spearman(labels, first), spearman(labels, second)
    alone = paired = 0
    for labels, first, second in map(draw, [100] * 300):
        low, high = ScoreMetrics.of(labels, first).interval
        alone += low < before < high
        low, high = Comparison.of_ranks((labels, first), (labels, second)).interval
        paired += low < now - before < high
    assert (alone, paired) == pytest.approx((285, 285), abs=12)


def test_a_test_leaves_out_training_pages_and_counts_failures(model):
    unreadable, unscored = replace(NEW[0], html="<p></p>"), replace(NEW[1], labels=Labels())
    whole = report_on([model], NEW).to_dict()["models"][0]
    report = report_on([model], [*PAGES[:5], unreadable, unscored, *NEW])
    found = json.loads(json.dumps(report.to_dict(), allow_nan=False))
    [broken] = found["models"]
    assert (found["pages"], found["trained_on"], broken["failures"]) == (41, 5, {"no_text": 1})
    assert "1 without a score" in report.notes[0]
    assert broken["spearman"] < 0.9 < whole["spearman"]
    assert [cut["positives"] for cut in whole["cuts"]] == [20, 10, 4]
    overall, cuts = holdout_tables(report)
    assert (overall.rows[0][1], len(cuts.rows)) == (f"{broken['spearman']:.3f}", 3)


def test_whole_scores_are_cut_between_their_values(model):
    cuts = report_on([model], rescored(NEW, round)).to_dict()["models"][0]["cuts"]
    assert {cut["cut"] % 1 for cut in cuts} == {0.5}
    assert min(cut["recall"] for cut in cuts) > 0.7


def test_large_errors_are_written_out(model):
    overall, _ = holdout_tables(report_on([model], rescored(NEW, lambda score: 1e4 * score)))
    assert all(cell.isdigit() for cell in overall.rows[0][3:5])


def test_two_models_are_compared_at_a_cut(model, noise):
    report = report_on([noise, model], NEW, cut=3)
    worse, better = (each["cuts"] for each in report.to_dict()["models"])
    assert [cut["cut"] for cut in better] == [3]
    assert better[0]["recall"] > max(0.8, worse[0]["recall"])
    assert report.to_dict()["difference"]["spearman"] > 0.3
    assert "The second is better" in next(verdicts(report))


def test_labels_on_another_scale_get_a_note(model):
    assert not report_on([model], NEW).notes
    assert "another scale" in report_on([model], rescored(NEW, lambda s: 20 * s)).notes[0]


def test_tests_that_make_no_sense_are_refused(model, of_categories):
    for models, pages, options, words in [
        ([model, of_categories], NEW, {}, "cannot be compared"),
        ([model], NEW, {"target": PrecisionTarget("a", 0.9)}, "no category"),
        ([model], NEW, {"cut": float("nan")}, "finite"),
        ([model], topic_pages(), {}, "score_column"),
        ([model], rescored(NEW, lambda _: 1), {}, "no order"),
        ([of_categories], NEW, {"cut": 1}, "no score"),
    ]:
        with pytest.raises(ClassificoogleError, match=words):
            report_on(models, pages, **options)


def test_versions_without_shared_pages_are_compared_by_their_estimates(noise):
    [comparison] = compare_trainings(fit_scored(NEW), noise)
    assert (comparison.measure, comparison.is_clear_loss) == ("Rank correlation", True)


def test_a_version_is_held_back_only_if_it_is_worse_or_of_another_kind(
    engine, model, noise, of_categories
):
    store = ModelStore(engine)
    store.save(model, Recipe())
    store.activate(str(model.info.reference), "train")
    dataset = MemoryDataset("pages", scored_pages(30, seed=2, split="test"))

    def verdict(new):
        return compare_with_served(Context(connect=lambda: engine), new, Recipe(), dataset)

    (held_out, on_test_pages), reason = verdict(fit_scored(PAGES + NEW))
    assert ("60 held-out" in held_out, "30 test pages" in on_test_pages, reason) == (1, 1, None)
    assert "clearly worse" in verdict(noise)[1]
    assert "earlier scores" in verdict(fit_scored(rescored(PAGES, lambda s: 5 - s)))[1]
    assert "It gives categories" in verdict(of_categories)[1]
    rescaled = fit_scored(rescored(PAGES, lambda s: 20 * s))
    assert verdict(rescaled)[1] is None
    assert "another scale" in rescaled.notes[-1]
