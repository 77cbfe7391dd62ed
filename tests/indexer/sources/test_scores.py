"""Scores as files hold them, and labels that look like scores."""

import random

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from classificoogle.domain.errors import ClassificoogleError
from classificoogle.domain.labels import naming_notes
from classificoogle.domain.scores import read_score
from classificoogle.indexer.sources import Columns, read_links, read_pages
from tests.support.sources import brief, warc_response, write_workbook

FINE = [round(random.Random(n).uniform(0, 5), 2) for n in range(60)]


def scores(path, column="grade", **options):
    return brief(read_pages(path, Columns(score=column, **options)), "score")


def table(cells, separator=",", heading="grade"):
    rows = [("text", heading), *((f"page {n}", str(cell)) for n, cell in enumerate(cells))]
    return "\n".join(map(separator.join, rows))


def refusal(records):
    with pytest.raises(ClassificoogleError) as caught:
        list(records)
    return caught.value


@pytest.mark.parametrize(
    ("value", "score"),
    [
        *[(0, 0), ("0", 0), (" 2.5 ", 2.5), ("2,5", 2.5), (".5", 0.5), ("+3", 3), ("1E-3", 0.001)],
        *[("\N{MINUS SIGN}1", -1), ("85%", 0.85), ("0,125", 0.125)],
        *[(blank, None) for blank in (None, "", " ", "NA", "#N/A", "None", float("nan"))],
    ],
)
def test_a_number_is_read_as_people_write_it(value, score):
    assert read_score(value) == score


@pytest.mark.parametrize("value", ["good", "4/5", True, "inf", "1e99", "1_0", "1,234", "1.2.3"])
def test_what_is_not_plainly_a_number_is_refused(value):
    with pytest.raises(ClassificoogleError, match="The score"):
        read_score(value)


def test_any_number_survives_being_printed():
    draw = random.Random(0)
    for _ in range(500):
        number = draw.uniform(-1, 1) * 10 ** draw.randint(-12, 12)
        assert read_score(repr(number)) == read_score(number) == number


def test_every_format_with_columns_gives_the_same_scores(write, tmp_path):
    values = [0, 2.5, None, -1]
    records = [{"text": f"page {n}", "meta": {"grade": each}} for n, each in enumerate(values)]
    pq.write_table(pa.Table.from_pylist(records), parquet := tmp_path / "pages.parquet")
    rows = [["text", "Grade"], *([f"page {n}", each] for n, each in enumerate(values))]
    wanted = [(each,) for each in values]
    assert scores(write(table([0, 2.5, "NA", -1]))) == wanted
    assert scores(write(table([0, "2,5", "", -1], ";"))) == wanted
    assert scores(write_workbook(tmp_path / "pages.xlsx", rows)) == wanted
    assert scores(write(records), "meta.grade") == wanted
    assert scores(parquet, "meta.grade") == wanted
    assert scores(parquet, "meta.grade", missing="-1") == [*wanted[:3], (None,)]


def test_a_column_shows_whether_its_commas_are_decimal(write):
    assert scores(write(table(["2,375", "1,000"], ";"))) == [(2.375,), (1,)]
    assert scores(write(table(["2,375", "3", "1,5"], ";"))) == [(2.375,), (3,), (1.5,)]
    assert scores(write(table(["2,375", "987"], ";"))) == ["bad_record", (987,)]


def test_a_cell_that_is_no_number_costs_its_row_which_is_named(write):
    _, skip, _ = read_pages(write(table([1, "good", 2])), Columns(score="grade"))
    assert skip.origin.endswith("table.csv:3")
    assert skip.message == "The score 'good' is not a number."


def test_only_a_column_that_is_chosen_gives_scores(write_row, write):
    path = write_row(text="words", category="A", score="3")
    assert brief(read_pages(path), "category", "score") == [("A", None)]
    assert brief(read_pages(path, Columns(score="score")), "category", "score") == [(None, 3)]
    exported = write([{"format": 2, "id": "1", "category": "A", "text": "words", "score": 3}])
    assert brief(read_pages(exported), "category", "score") == [("A", None)]


def test_a_partition_or_a_list_of_urls_may_hold_the_scores(write, tmp_path):
    for grade in (0, 4):
        (folder := tmp_path / "shards" / "category=A" / f"grade={grade}").mkdir(parents=True)
        (folder / "part.jsonl").write_text('{"text": "words", "label": "B"}')
    pages = read_pages(tmp_path / "shards", Columns(score="grade"))
    assert brief(pages, "category", "score") == [(None, 0), (None, 4)]
    listed = write("url,grade\nhttp://a.test/,0\n")
    archive = write(warc_response("http://a.test/", b"<p>words"), "crawl.warc")
    assert brief(read_links(listed, Columns(score="grade")), "score") == [(0,)]
    assert brief(read_pages(archive, Columns(score="grade"), listed), "score") == [(0,)]
    assert "no columns" in refusal(read_pages(archive, Columns(score="grade"))).message


def test_scores_exclude_categories():
    with pytest.raises(ClassificoogleError, match="not both"):
        Columns(score="grade", category="topic")


def test_labels_that_look_like_scores_are_refused_unless_said_to_be_categories(write):
    records = [{"text": f"page {n}", "label": each} for n, each in enumerate(FINE)]
    commas = [str(each).replace(".", ",") for each in FINE]
    for content in (records, table(FINE, heading="label"), table(commas, ";", "label")):
        path = write(content)
        for columns in (Columns(), Columns(category="label")):
            error = refusal(read_pages(path, columns))
            assert (error.code, "`score_column`" in error.message) == ("scores_as_categories", True)
        assert all(page.label for page in read_pages(path, Columns(score="")))


@pytest.mark.parametrize(
    "names",
    [range(6), ["1.0", "2.0", "3.0"], ["1.1", "1.2", "2.1"], [f"0{n}.5" for n in range(10, 50)]],
)
def test_whole_numbers_and_codes_are_still_categories(write, names):
    pages = list(read_pages(write(table([*names] * 3, heading="label"))))
    assert len({page.label for page in pages}) == len(names)


def test_categories_that_are_numbers_get_a_note():
    (note,) = naming_notes(list("012345"))
    assert "`score_column`" in note
    assert not list(naming_notes(["0", "1"])) + list(naming_notes(["1", "2", "Other"]))
