import json

import pytest

from classificoogle.domain.names import VARIANTS
from classificoogle.evaluation.paper import PaperColumn
from classificoogle.evaluation.report.tables import paper_tables
from tests.support.evaluation import answers_with, evaluation

# Test accuracy of an independent script that follows the same rules, on WebKB's four universities.
WEBKB4 = {"simple": 0.780, "1": 0.823, "2": 0.766, "3": 0.770, "4": 0.794, "5": 0.815}


def test_the_totals_are_those_that_the_paper_prints_under_its_first_column():
    correct = [85, 83, 69, 73, 78, 75, 76, 66, 84, 67]
    column = PaperColumn.of(evaluation("centroid", answers_with(correct, 100)))
    assert (column.sum, column.stddev, column.mean) == pytest.approx((7.56, 0.070, 0.756), abs=5e-4)


def test_top_terms_come_from_each_kinds_best_variant():
    poor, good = answers_with([1, 1], 4), answers_with([4, 3], 4)
    evaluations = [evaluation("centroid", good, "1"), evaluation("centroid", poor, "3")]
    evaluations += [evaluation("kmeans", poor, "1"), evaluation("kmeans", good, "3")]
    second, _, fourth, fifth = paper_tables(evaluations)
    assert second.rows[1] == ["c1", "-", "0.750", "-", "0.250", "-", "-"]
    assert "index 1 category-based centroids (number of terms: 1,234)" in fourth.title
    assert "index 3 k-means-based" in fifth.title
    assert fifth.rows[0] == ["c0", "a, b, c, d, e"]


@pytest.mark.long
def test_webkb4_holds_its_floors(engine, cli, shared):
    cli("load", "webkb4", shared / "corpora/webkb4.jsonl.xz")
    found = json.loads(cli("evaluate", "webkb4", "--paper", "--json").stdout)
    assert (found["split"]["kind"], found["pages"]) == ("given", 1039)
    centroid, kmeans = (
        {variant: column["accuracy"] for variant, column in found["paper"][method].items()}
        for method in ("centroid", "kmeans")
    )
    assert centroid == pytest.approx(WEBKB4, abs=0.02)
    assert centroid["1"] > centroid["simple"]
    # k-means finds some of the categories, and not as well as the labels do.
    assert all(0.3 < kmeans[variant] < centroid[variant] for variant in VARIANTS)
