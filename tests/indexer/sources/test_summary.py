"""The summary of what was read."""

import pytest

from classificoogle.indexer.sources import Columns, read_pages
from classificoogle.indexer.sources.summary import SourceSummary
from tests.support.readers import labels, summary_of
from tests.support.sources import write_workbook


@pytest.mark.parametrize(
    ("row", "label", "used"),
    [
        (
            {"Topic": "x", "Tier1": "A", "Tier2": "B"},
            "A > B",
            "'Tier1', 'Tier2'. Not used: 'Topic'.",
        ),
        ({"categories": "x", "category": "A"}, "A", "from 'category'. Not used: 'categories'."),
        ({"label": "A", "tier1": "x", "tier2": "y"}, "A", "Not used: 'tier1', 'tier2'."),
        ({"kind": "x"}, None, "text from 'text'; no category."),
    ],
)
def test_the_summary_names_the_columns_that_were_and_were_not_used(write_row, row, label, used):
    path = write_row(text="a", **row)

    assert labels(path) == [label]
    assert summary_of(path)[0].endswith(used)


def test_the_summary_has_every_row(write):
    path = write("Our pages\ntext,label\na,A\n# Checked\ntext,label\nb,B,C\n")

    assert summary_of(path) == [
        "Read 2 records from table.csv: text from 'text'; category from 'label'.",
        "Title rows passed over: 1. The first is table.csv:1.",
        "Remarks passed over: 1. The first is table.csv:4.",
        "Repeated headers passed over: 1. The first is table.csv:5.",
    ]


def test_an_unread_file_among_shards_is_no_record_and_a_failure(write, tmp_path):
    write([{"text": "a", "category": "A"}])
    write("?", "more.avro")
    summary = SourceSummary()

    list(read_pages(tmp_path, Columns(), None, summary))

    assert summary.lines[0].startswith("Read 1 record ")
    assert "more.avro" in summary.failure.message


def test_a_formula_that_was_never_worked_out_is_noted(tmp_path):
    path = write_workbook(tmp_path / "a.xlsx", [["text", "label"], ["a", '=UPPER("b")']])

    assert labels(path) == [None]
    assert summary_of(path)[1].startswith("Formulas without a saved value")
    assert summary_of(path)[1].endswith(": 1. The first is a.xlsx:Sheet!B2.")
