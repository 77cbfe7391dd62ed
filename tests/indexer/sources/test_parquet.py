import gzip
import json
import sys

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st

from classificoogle import ClassificoogleError
from classificoogle.domain.page import Page, Skip
from classificoogle.indexer.sources import Columns, read_links, read_pages, read_records
from classificoogle.indexer.sources.preview import preview
from classificoogle.reading.decoding.encoding import decode
from tests.support.corpora import write_jsonl
from tests.support.readers import pages, to_classify
from tests.support.sources import brief


def write(path, rows, **options):
    pq.write_table(pa.table(rows) if isinstance(rows, dict) else rows, path, **options)
    return path


def seen(entry):
    if isinstance(entry, Skip):
        return entry.code
    html = entry.html.decode() if isinstance(entry.html, bytes) else entry.html
    return html, entry.text, entry.url, entry.id, entry.labels


CELL = st.sampled_from([None, "", " ", "<p>é", " <p>a", "a\u200b ", "b'caf\\xc3\\xa9'", "a.org"])
ROWS = st.fixed_dictionaries(dict.fromkeys(("html", "text", "url", "id", "label"), CELL))


@given(st.lists(ROWS, min_size=1, max_size=5))
def test_rows_are_read_as_the_same_json_lines_are(tmp_path, rows):
    parquet = write(tmp_path / "a.parquet", pa.Table.from_pylist(rows))
    lines = write_jsonl(tmp_path / "a.jsonl", rows)

    assert list(map(seen, read_pages(parquet))) == list(map(seen, read_pages(lines)))
    classified = [[seen(each.entry) for each in read_records(path)] for path in (parquet, lines)]
    assert classified[0] == classified[1]


def test_dotted_paths_lead_into_structs_maps_and_lists(tmp_path):
    headers = pa.array([[("at", "a.org")], [("at", "b.org")]], pa.map_(pa.string(), pa.string()))
    pages = [{"raw": {"body": "<p>One"}}, None]
    path = write(tmp_path / "a", {"page": pages, "head": headers, "tags": [["A"], ["B"]]})

    first, second = read_pages(path, Columns("head.at", "tags.0", html="page.raw.body"))
    quick = [each.entry for each in read_records(path, Columns(html="page.raw.body"))]

    assert (first.html, first.url, first.label) == ("<p>One", "a.org", "A")
    assert (second.code, second.origin) == ("bad_record", f"{path}:2")
    assert (decode(quick[0].html), quick[1].code) == ("<p>One", "bad_url")


@pytest.mark.parametrize("read", [read_pages, read_records])
def test_a_mistyped_column_is_named(tmp_path, read):
    path = write(tmp_path / "a.parquet", {"text": ["One"], "meta": [{"url": "a.org"}]})

    with pytest.raises(ClassificoogleError, match=r"Did you mean 'meta\.url'"):
        list(read(path, Columns(url="meta.ulr")))


@pytest.mark.parametrize(
    "kind",
    [pa.string(), pa.large_string(), pa.string_view(), pa.dictionary(pa.int8(), pa.string())],
)
def test_a_string_is_decoded_already_and_binary_is_not(tmp_path, kind):
    page = '<meta charset="iso-2022-jp"><p>\x1b$B$3\x1b(B'
    for column, expected in ((pa.array([page], kind), "$B$3"), ([page.encode()], "こ")):
        path = write(tmp_path / "a.parquet", {"html": column})
        for entry in (next(read_pages(path)), next(read_records(path)).entry):
            assert expected in decode(entry.html)


def test_values_that_python_lacks_cost_no_row(tmp_path):
    text = pa.array([b"caf\xe9", b"tea"]).view(pa.string())
    twice = pa.array([[("k", 1), ("k", 2)], []], pa.map_(pa.string(), pa.int8()))
    far = pa.array([2**62, 0], pa.timestamp("us"))
    path = write(tmp_path / "a.parquet", {"text": text, "twice": twice, "far": far})

    assert [page.text for page in read_pages(path)] == ["caf\ufffd", "tea"]
    assert next(read_records(path)).cells[1] == [{"key": "k", "value": 1}, {"key": "k", "value": 2}]


def test_hugging_face_labels_get_their_names(tmp_path):
    features = {"label": {"names": ["Baking", "Robots"], "_type": "ClassLabel"}}
    about = {"huggingface": json.dumps({"info": {"features": features}})}
    table = pa.table({"text": ["a", "b", "c"], "label": [1, 0, -1]}, metadata=about)

    assert [p.label for p in read_pages(write(tmp_path / "a", table))] == ["Robots", "Baking", ""]


def test_links_and_packed_files_are_read(tmp_path):
    path = write(tmp_path / "a", {"website": ["a.org"], "label": ["A"]})
    path.write_bytes(gzip.compress(path.read_bytes()))

    assert [(link.url, link.label) for link in read_links(path)] == [("a.org", "A")]


def test_a_damaged_row_group_costs_its_own_rows(tmp_path):
    path = write(tmp_path / "a.parquet", {"text": list("abcdef")}, row_group_size=2)
    start = pq.read_metadata(path).row_group(1).column(0).dictionary_page_offset
    content = path.read_bytes()
    path.write_bytes(content[:start] + b"\xff" * 12 + content[start + 12 :])

    entries = list(read_pages(path))

    assert [each.text for each in entries if isinstance(each, Page)] == list("abef")
    assert (entries[2].code, entries[2].message[:11]) == ("damaged_source", "Rows 3 to 4")


@pytest.mark.parametrize(("length", "count"), [(1, 3_000_000), (1_000_000, 200)])
def test_a_row_that_unpacks_to_too_much_is_not_unpacked(tmp_path, length, count):
    items = pa.DictionaryArray.from_arrays(pa.repeat(0, count), ["a" * length])
    columns = {"text": ["a"], "list": pa.ListArray.from_arrays([0, count], items)}

    [skip] = read_pages(write(tmp_path / "a.parquet", columns, compression="zstd"))

    assert "unpacks to too much" in skip.message


@pytest.mark.parametrize(
    ("content", "complaint"),
    [(b"", "cut short"), (b"PAR1\x15\x04", "cut short"), (b"version https://git-lfs", "git lfs")],
)
def test_what_is_only_named_parquet_is_refused(tmp_path, content, complaint):
    (tmp_path / "a.parquet").write_bytes(content)

    with pytest.raises(ClassificoogleError, match=complaint):
        list(read_pages(tmp_path / "a.parquet"))


def test_without_the_extra_the_error_names_it(tmp_path, monkeypatch):
    path = write(tmp_path / "a.parquet", {"text": ["a"]})
    monkeypatch.setitem(sys.modules, "pyarrow", None)

    with pytest.raises(ClassificoogleError, match=r"\[parquet\]") as raised:
        list(read_pages(path))

    assert raised.value.code == "extra_missing"


def test_a_label_of_single_precision_keeps_its_digits(tmp_path):
    labels = pa.array([1.1, 2.5, None], pa.float32())
    path = write(tmp_path / "a.parquet", {"text": ["a", "b", "c"], "label": labels})
    assert [page.label for page in read_pages(path)] == ["1.1", "2.5", ""]


def test_bytes_in_parquet_may_be_pages_and_ids(tmp_path):
    ids, contents = [b"\xff\x01", b"\xfe\x01"], [b"<p>" + b"Knead the dough. " * 40, b"<p>caf\xe9"]
    table = {"id": ids, "url": ["a.test", "b.test"], "icon": [b"\x89PNG " * 999] * 2}
    pq.write_table(pa.table(table | {"content": contents}), path := tmp_path / "a.parquet")
    pq.write_table(pa.table(table), links := tmp_path / "links.parquet")

    found = brief((record.entry for record in read_records(path)), "id", "html")

    assert found == pages(path, "id", "html") == [("ff01", contents[0]), ("fe01", contents[1])]
    assert to_classify(links) == [("a.test", None), ("b.test", None)]


@pytest.mark.parametrize("with_labels", [False, True])
def test_a_preview_shows_the_role_of_each_column(tmp_path, with_labels):
    path = write(tmp_path / "a.parquet", {"html": ["<p>Rye"], "link": ["a.org"], "n": [1]})

    shown = preview(path, Columns(), with_labels)

    assert [(each.choice, each.role) for each in shown.columns] == [
        *(("link", "url"), ("n", None), ("html", "html"))
    ]
    assert shown.rows[0].cells == ["a.org", "1", "<p>Rye"]
