from selectolax.lexbor import LexborHTMLParser

from classificoogle.evaluation.grading import GradedPage
from classificoogle.evaluation.report.html import render_report
from tests.support.evaluation import answers_with, evaluation, experiment

MARKUP = '"></title></style><mark onclick="x">'


def parse(*evaluations, **options):
    return LexborHTMLParser(render_report(experiment(*evaluations, **options)))


def matrix_of(page):
    rows = page.css_first(".matrix").css("tbody tr")
    return {row.css_first("th").text(): [cell.text() for cell in row.css("td")] for row in rows}


def test_it_has_a_bar_and_interval_for_each_method_and_both_curves():
    linear = evaluation("linear", answers_with([8, 7], 10))
    page = parse(evaluation("centroid", answers_with([5, 5], 10)), linear)
    assert [bar.attrs["width"] for bar in page.css(".comparison rect")] == ["50.00%", "75.00%"]
    whisker = page.css_first(".comparison .linear .whisker").attrs
    assert [whisker["x1"], whisker["x2"]] == [f"{end:.2%}" for end in linear.metrics.interval]
    assert [len(plot.css("polyline")) for plot in page.css(".plot")] == [2, 1]


def test_the_matrix_has_labels_as_rows_and_a_column_for_failures():
    failed = GradedPage("empty", None, None, "c1", error="no_text")
    page = parse(evaluation("linear", [*answers_with([7, 10], 10), failed]))
    assert matrix_of(page) == {"c0": ["7", "3", ""], "c1": ["", "10", "1"]}
    assert len(page.css(".mistakes li")) == 3


def test_with_hundreds_of_categories_the_matrix_keeps_the_worst_and_every_rows_total():
    matrix = matrix_of(parse(evaluation("linear", answers_with([4] * 499 + [0], 5))))
    assert len(matrix) == 24
    assert "c499" in matrix
    assert all(sum(int(cell or 0) for cell in row) == 5 for row in matrix.values())


def test_a_model_that_answers_nothing_still_has_a_report():
    page = parse(evaluation("linear", [GradedPage("empty", None, None, "a", error="no_text")]))
    assert "1 no_text" in page.css_first(".notes").text()


def test_user_text_stays_text_and_nothing_is_loaded():
    answers = [
        GradedPage(MARKUP, url, MARKUP, MARKUP, f"{MARKUP}2", 0.9)
        for url in ("javascript:alert(1)", None, f"https://example.org/{MARKUP}")
    ]
    evaluations = [evaluation(method, answers, notes=[MARKUP]) for method in ("centroid", "kmeans")]
    for paper in (False, True):
        page = parse(*evaluations, paper=paper)
        assert not page.css("mark, [onclick], script, link, [src]")
        assert {link.attrs["href"] for link in page.css("a")} == {f"https://example.org/{MARKUP}"}
        assert MARKUP in matrix_of(page)
