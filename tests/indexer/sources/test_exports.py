"""Telling the records of our own exports from a user's records with like keys."""

import json

import pytest

from classificoogle.indexer.sources import read_pages
from tests.support.readers import labels, pages, refusal


@pytest.mark.parametrize(
    "own",
    [
        {"correction": "We misspelt a name."},
        {"format": 3},
        {"id": "a", "format": 7},
        {"format": 1, "correction": "We misspelt a name.", "restored": True, "grouped": True},
        {"id": "a", "format": 1, "correction": "We misspelt a name.", "author": "Ann"},
    ],
)
def test_keys_named_like_an_exports_are_the_users_own(write, own):
    path = write([{"text": "a", "category": "A", **own}])

    assert pages(path, "label", "restored", "grouped") == [("A", False, False)]


@pytest.mark.parametrize("own", [{"format": 3, "author": "Ann"}, {"format": 2024, "pages": 2}])
def test_a_record_may_open_as_an_export_does(write, own):
    path = write([{"format": None, "id": "a", "text": "a", "category": "A", **own}])

    assert labels(path) == ["A"] == [label for (label,) in pages(path, "label")]


@pytest.mark.parametrize(
    "own",
    [
        {"format": 1, "label": "A", "correction": "We misspelt a name.", "text": "a"},
        {"format": 1, "text": "a", "category": "A", "correction": "We misspelt a name."},
        {"format": 2, "category": "A", "correction": "We misspelt a name.", "text": "a"},
    ],
)
def test_a_correction_is_a_label_only_as_an_export_writes_it(write, own):
    assert pages(write([{"format": None, "id": "a", **own}]), "label") == [("A",)]


def test_an_export_may_have_keys_added(write):
    row = {"format": 1, "id": "a", "category": "A", "correction": "B", "text": "a", "seen": True}
    row["corrected_at"] = "2026-01-01T00:00:00.000+00:00"

    assert pages(write([row]), "label") == [("B",)]
    assert "unsupported_format" in refusal(read_pages, write([row | {"format": 3}]))
    appended = {key: row[key] for key in ("format", "id", "category", "text")} | row
    assert pages(write([appended]), "label") == [("B",)]


def test_a_later_export_is_refused_from_its_first_record(write):
    path = write([{"format": 3, "id": "a", "category": "A", "text": "a"}])

    assert "unsupported_format" in refusal(read_pages, path)


@pytest.mark.parametrize("is_sorted", [False, True])
def test_an_export_is_read_exactly(write, is_sorted):
    row = {"format": 1, "id": "a", "category": "1.0", "correction": "NA", "text": "b'a'"}
    path = write(json.dumps(row, sort_keys=is_sorted), "corpus.jsonl")

    assert pages(path, "category", "correction", "text", missing="NA") == [("1.0", "NA", "b'a'")]


def test_an_exported_page_gets_no_url_that_it_did_not_have(write):
    row = {"format": 2, "id": "a", "site": "http://a.test/", "text": "a"}
    path = write([row | {"id_in_source": "http://b.test/"}])

    assert pages(path, "url", "site", "source_id") == [(None, "http://a.test/", "http://b.test/")]
