"""Excel workbooks."""

import zipfile

import openpyxl
import pytest

from classificoogle.indexer.sources import read_links, read_pages
from tests.support.readers import links, pages, refusal, summary_of
from tests.support.sources import write_workbook

LINKS = [("http://a.test/x", "Café"), ("b.test", "News/World"), ("http://c.test/", "Café")]


def test_a_workbook_is_read_like_a_csv_file(tmp_path):
    rows = [["Our links"], [], [None, "Domain", "Label"], *([None, *link] for link in LINKS)]
    path = write_workbook(tmp_path / "book.xlsx", rows, Notes=[["Made on Monday"]], Empty=[])

    assert links(path.rename(tmp_path / "book.csv")) == LINKS


def test_a_workbook_has_the_same_conventions(tmp_path):
    rows = [["text", "label"], ["a", "#N/A"], ["b", "1.0"], ["label", "text"], [1, "c"]]

    assert pages(write_workbook(tmp_path / "a.xlsx", rows)) == [("a", None), ("b", "1"), ("c", "1")]


def test_a_link_in_a_cell_gives_its_address(tmp_path):
    cells = [
        ("Acme Ltd", "http://a.test/"),
        ("b.test", "http://b.test/deep"),
        ("http://retyped.test/", "http://old.test/"),
        '=HYPERLINK("http://d.test/", "Delta")',
    ]
    path = write_workbook(tmp_path / "a.xlsx", [["Company", "class"], *([c, 7.0] for c in cells)])

    hosts = ["a.test/", "b.test/deep", "retyped.test/", "d.test/"]
    assert links(path) == [(f"http://{host}", "7") for host in hosts]


def test_a_link_is_not_taken_for_one_that_begins_alike(tmp_path):
    cells = [("http://a.test/1", "http://a.test/10"), ("http://a.test/2...", "http://a.test/20")]
    path = write_workbook(
        tmp_path / "a.xlsx", [["url"], *zip(cells), [("Bread", "http://b.test/")]]
    )
    book = openpyxl.load_workbook(path)
    book.active["A4"].hyperlink.location = "/bread"
    book.save(path)

    assert [url for url, _ in links(path)] == [
        *("http://a.test/1", "http://a.test/20", "http://b.test/#/bread")
    ]


def test_a_sheets_name_counts_before_anothers_number(tmp_path):
    path = write_workbook(tmp_path / "book.xlsx", [["a.test", "x"]], **{"1": [["b.test", "y"]]})

    assert links(path, sheet="1") == [("b.test", "y")]


def test_a_merged_category_belongs_to_each_of_its_rows(tmp_path):
    rows = [["url", "category"], ["a.test", "x"], ["b.test"], ["c.test"]]
    book = openpyxl.load_workbook(path := write_workbook(tmp_path / "book.xlsx", rows))
    book.active.merge_cells("B2:B3")
    book.save(path)

    assert links(path) == [("a.test", "x"), ("b.test", "x"), ("c.test", None)]


def test_one_of_several_tables_must_be_chosen(tmp_path):
    path = write_workbook(tmp_path / "book.xlsx", [["a.test", "x"]], Later=[["b.test", "y"]])

    assert "`sheet`" in refusal(read_links, path)
    assert "'Later'" in refusal(read_links, path, sheet="Earlier")
    assert links(path, sheet="later") == links(path, sheet="2") == [("b.test", "y")]


@pytest.mark.parametrize("count", [2, 199, 300])
@pytest.mark.parametrize("total", [["Total", 2], ["Grand Total:"], [None, "TOTAL", 2.5]])
def test_a_closing_total_is_no_page(tmp_path, total, count):
    rows = [["text", "label", "visits"], *[["Total", 1]] * count, ["a", "A"], total]
    path = write_workbook(tmp_path / "a.xlsx", rows)

    assert pages(path) == [*[("Total", "1")] * count, ("a", "A")]
    assert summary_of(path)[1].startswith("Closing totals passed over: 1.")


def test_a_zip_that_is_no_whole_workbook_is_refused(tmp_path, write):
    whole = write_workbook(tmp_path / "book.xlsx", LINKS).read_bytes()
    with zipfile.ZipFile(tmp_path / "letter.docx", "w") as archive:
        archive.writestr("word/document.xml", "<p>a")

    assert "damaged_source" in refusal(read_links, write(whole[:-200], "cut.xlsx"))
    assert "not an Excel workbook" in refusal(read_pages, tmp_path / "letter.docx")
