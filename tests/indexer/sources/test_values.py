"""Values that stand for others: missing marks, numbers as names, and printed bytes."""

import csv
import io
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from classificoogle.domain.labels import naming_notes
from classificoogle.indexer.sources import read_links, read_records
from tests.support.corpora import records
from tests.support.readers import labels, pages, summary_of
from tests.support.sources import brief


@pytest.mark.parametrize("text", ["café", 'it\'s "café"\n\\', "it's café"])
def test_bytes_that_python_printed_are_decoded(write, text):
    row = {"text": repr(text.encode()), "category": "b'Caf\\xc3\\xa9'"}
    buffer = io.StringIO()
    csv.writer(buffer).writerows([row, row.values()])

    assert pages(write(buffer.getvalue())) == pages(write([row])) == [(text, "Café")]
    assert pages(write([{"html": repr(text.encode())}]), "html") == [(text.encode(),)]
    assert pages(write([{"text": "b'a' or 'b'"}]), "text") == [("b'a' or 'b'",)]


@pytest.mark.parametrize("mark", ["NA", "NaN", "<NA>", "NULL", "\\N", "#N/A", "#REF!"])
def test_a_mark_for_a_missing_value_is_no_value(write, mark):
    path = write(f"html,text,category,site,split\n{mark},One,{mark},{mark},{mark}\n,Two,Baking,,")

    assert pages(path, "text", "category", "site", "split") == [
        *(("One", None, None, None), ("Two", "Baking", None, None))
    ]
    assert any(f"category is {mark!r}, taken for none" in line for line in summary_of(path))


def test_na_is_a_name_among_codes_in_json_and_on_request(write):
    def table(*names):
        return write("text,category\n" + "".join(f"t{n},{name}\n" for n, name in enumerate(names)))

    assert labels(table("NA", "IN", "OP", "NULL")) == ["NA", "IN", "OP", None]
    assert labels(table("NA", "NA;OP"), category_separator=";") == ["NA", ("NA", "OP")]
    assert labels(table("NA", "IN"), missing="NA") == [None, "IN"]
    assert labels(table("NA", "Baking"), missing="") == ["NA", "Baking"]
    assert labels(table("NA", "?"), missing="?") == ["NA", None]
    assert labels(lines := write([{"text": "a", "category": "NA"}])) == ["NA"]
    assert labels(lines, missing="NA") == [None]
    assert "`missing` 'NA'" in next(naming_notes(["NA", "Baking"]))
    assert not list(naming_notes(["NA", "IN", "OP"]))


def test_swecore_keeps_its_category_na_as_json_and_as_a_table(shared, write):
    rows = [(row["html"][:100], ";".join(row["category"])) for row in records("swecore")]
    buffer = io.StringIO()
    csv.writer(buffer).writerows([("html", "category"), *rows])

    expected = labels(shared / "corpora/swecore.jsonl.xz")

    assert "NA" in expected
    assert labels(write(buffer.getvalue()), category_separator=";") == expected


def test_one_and_one_point_zero_are_one_category_unless_others_have_fractions(write):
    assert labels(write("text,label\na,1\nb,1.0\nc,\nd,20.0")) == ["1", "1", None, "20"]
    assert labels(write("text,label\na,1.0\nb,1.1\nc,1.10")) == ["1.0", "1.1", "1.10"]


@pytest.mark.parametrize("other", ["1.1", "1.10", "1.0.1", "beta", "01"])
@pytest.mark.parametrize("count", [1, 1100])
def test_a_version_keeps_its_zero_wherever_the_other_names_stand(write, other, count):
    for names in (["1.0"] * count + [other], [other] + ["1"] * count + ["1.0"]):
        path = write("url,text,label\n" + "".join(f"a.test,a,{name}\n" for name in names))

        assert labels(path) == names == [name for (name,) in brief(read_links(path), "category")]


def test_whole_numbers_are_judged_over_all_shards_and_for_each_tier(write, tmp_path):
    write("text,tier1,tier2\na,1.0,3.0\nb,2.0,", "a.csv")
    write("text,tier1,tier2\nc,1.1,4.0", "b.csv")

    assert labels(tmp_path) == ["1.0 > 3", "2.0", "1.1 > 4"]


@pytest.mark.parametrize(("last", "expected"), [("2", ["1", "2"]), ("1.1", ["1.0", "1.1"])])
def test_whole_numbers_are_judged_in_a_pipe_too(monkeypatch, last, expected):
    content = io.BytesIO(f"text,label\na,1.0\nb,{last}".encode())
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(content))

    assert labels(Path("-")) == expected


def test_numbers_in_json_are_read_by_their_value(write):
    def lines(*names):
        return write("".join(f'{{"text": "a", "label": {name}}}\n' for name in names), "a.jsonl")

    assert labels(lines("1.0", "null", "[2.0, 3]")) == ["1", None, ("2", "3")]
    assert labels(lines('"1.0"', '"2.0"')) == ["1.0", "2.0"]
    assert labels(path := lines("1.0", "1.1", "1.10")) == ["1", "1.1", "1.1"]
    assert "1.1 and 1.10 are the same" in summary_of(path)[1]


@given(st.integers(-(10**30), 10**30))
def test_an_integer_is_read_exactly_wherever_it_stands(write, number):
    row = {"text": "a", "category": number, "hash": number, "meta": {"ids": [number]}}

    assert labels(path := write([row])) == [str(number)]
    assert repr(next(read_records(path)).cells) == repr(list(row.values()))
