import csv
import io
import json
from decimal import Decimal

import openpyxl
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st

from classificoogle.domain.page import Page
from classificoogle.indexer.outputs import parquet, writers
from classificoogle.indexer.outputs.files import labelled_table
from classificoogle.indexer.outputs.spool import plain_table
from classificoogle.indexer.outputs.table import RESULT_COLUMNS, Layout
from classificoogle.indexer.sources.records import Record

ANSWER = {"category": "a", "confidence": 0.5, "uncertain": False, "url": None}
ANSWER |= {"categories": ["a"], "reliable_category": "a"}


def write(path, names, *rows):
    with labelled_table([path], Layout()) as table:
        for cells in rows:
            table.add(Record(Page(), names, cells), ANSWER)
    return path


def test_every_column_has_a_name_of_its_own(tmp_path):
    names = ["a", "a", "", "Error", "input_Error", "a_2"]

    row = json.loads(write(tmp_path / "out.jsonl", names, range(6)).read_text())

    ours = [*RESULT_COLUMNS, "uncertain_because", "categories", "reliable_category"]
    ours += ["page_title", "error_message"]
    assert list(row) == ["a", "a_2_", "column_3", "input_Error_", *names[4:], *ours]
    assert list(row.values())[:6] == list(range(6))


@given(st.lists(st.text('a é,"\r\n\t;', max_size=6).map("x{}".format) | st.just(""), min_size=1))
def test_csv_is_quoted_as_the_standard_library_does_it(tmp_path, cells):
    with plain_table(tmp_path / "out.csv", cells) as table:
        table.add(*cells)

    csv.writer(expected := io.StringIO()).writerows([cells, cells])
    assert (tmp_path / "out.csv").read_bytes().decode("utf-8-sig") == expected.getvalue()


def test_csv_guards_formulas_and_leaves_numbers(tmp_path):
    cells = ["=A1", "+A1", "-A1", "@A1", " =A1", "-5", "+1.5e3", -2]

    with write(tmp_path / "out.csv", ["=x"] + [""] * 7, cells).open(newline="") as stream:
        header, row = csv.reader(stream)

    assert header[0] == "'=x"
    assert row[:8] == ["'=A1", "'+A1", "'-A1", "'@A1", "' =A1", "-5", "+1.5e3", "-2"]


@pytest.mark.parametrize(("cell", "start"), [("cafe", b"name"), ("café", b"\xef\xbb\xbfname")])
def test_csv_has_a_byte_order_mark_only_where_excel_needs_one(tmp_path, cell, start):
    assert write(tmp_path / "out.csv", ["name"], [cell]).read_bytes().startswith(start)


@given(st.text() | st.sampled_from(["=1+1", "#N/A", "x" * 40_000, 10**20, float("inf"), ["a"]]))
def test_a_workbook_takes_any_text_as_text(tmp_path, value):
    book = openpyxl.load_workbook(write(tmp_path / "out.xlsx", ["name"], [value]))

    assert book.active["A2"].data_type in ("s", "inlineStr") or value == ""
    assert "a" in [cell.value for cell in book.active[2][1:]]


def test_rows_past_a_full_sheet_go_on_the_next(tmp_path, monkeypatch):
    monkeypatch.setattr(writers, "SHEET_ROWS", 3)

    book = openpyxl.load_workbook(write(tmp_path / "out.xlsx", ["n"], *([n] for n in range(5))))

    columns = [[cell.value for cell in sheet["A"]] for sheet in book]
    assert columns == [["n", 0, 1], ["n", 2, 3], ["n", 4]]
    assert [cell.value for cell in book.worksheets[2]["B"]] == ["Category", "a"]


def test_a_failed_run_leaves_the_old_output(tmp_path):
    path = tmp_path / "out.csv"
    path.write_text("old")

    with pytest.raises(KeyboardInterrupt), labelled_table([path], Layout()):
        raise KeyboardInterrupt

    assert [each.read_text() for each in tmp_path.iterdir()] == ["old"]


JSON = st.recursive(
    st.none() | st.booleans() | st.integers(-(10**40), 10**40) | st.floats() | st.text("a1"),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from("xy"), inner),
    max_leaves=5,
)


def holds(stored, value):
    """As it was, or as JSON text. An object has the keys of the others too, with nothing."""
    if isinstance(stored, str) and not isinstance(value, str):
        return stored == writers.to_json(value).decode()
    if isinstance(value, dict):
        return value.keys() <= stored.keys() and all(holds(stored[k], value.get(k)) for k in stored)
    if isinstance(value, list):
        return all(holds(*pair) for pair in zip(stored, value, strict=True))
    return value != value or (stored == value and isinstance(stored, bool) == (type(value) is bool))


@given(st.lists(JSON, min_size=1, max_size=4))
def test_parquet_takes_any_values_and_changes_none(tmp_path, monkeypatch, values):
    monkeypatch.setattr(parquet, "_GROUP_ROWS", 2)

    path = write(tmp_path / "out.parquet", ["a"], *([value] for value in values))

    assert holds(pq.read_table(path)["a"].to_pylist(), values)


def test_parquet_takes_more_rows_than_a_row_group_holds(tmp_path):
    path = write(tmp_path / "out.parquet", ["n"], *([n] for n in range(25_000)))

    table = pq.read_table(path)
    assert table["n"].to_pylist() == list(range(25_000))
    assert table["categories"].to_pylist() == [["a"]] * 25_000


def test_json_is_valid_beside_a_long_integer():
    row = {"n": [10**23], "x": float("nan"), "d": Decimal("0.10"), "b": b"\xff", "m": {1: 2}}

    assert writers.to_json(row) == b'{"n":[%d],"x":null,"d":0.10,"b":"/w==","m":{"1":2}}' % 10**23
