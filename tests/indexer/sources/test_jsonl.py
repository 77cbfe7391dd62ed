import bz2
import gzip
import json
import lzma
import tracemalloc

import pytest

from classificoogle.domain.errors import ClassificoogleError
from classificoogle.domain.labels import Labels
from classificoogle.domain.page import Page
from classificoogle.indexer.sources import Columns, read_links, read_pages, read_records, text
from tests.support.corpora import records, write_jsonl
from tests.support.readers import labels, pages, refusal
from tests.support.sources import brief

ROWS = [
    {"id": "a", "html": "<p>one\u2028two\x85 café</p>", "category": "Café"},
    {"id": "b", "text": "plain", "category": "B"},
]
LINES = "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in ROWS)
EXPECTED = [(row["id"], row.get("html"), row.get("text"), row["category"]) for row in ROWS]


@pytest.fixture
def read(tmp_path):
    def read(content, name="pages.jsonl", **columns):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return list(read_pages(path, Columns(**columns)))

    return read


@pytest.mark.parametrize("name", ["pages.jsonl", "pages.csv", "pages.html", "pages.jsonl.gz", "x"])
@pytest.mark.parametrize(
    "content",
    [
        LINES,
        LINES.rstrip(),
        "\ufeff" + LINES.replace("\n", "\r\n\r\n"),
        LINES.encode("utf-16"),
        LINES.encode("utf-16-be"),
        gzip.compress(LINES.encode(), mtime=0),
        gzip.compress(lzma.compress(LINES.encode()), mtime=0),
        bz2.compress(LINES.encode()),
        json.dumps(ROWS),
        json.dumps(ROWS, indent=2),
        "".join(json.dumps(row, indent=2) for row in ROWS),
    ],
    ids=range(11),
)
def test_content_tells_the_format_whatever_the_name(read, content, name):
    assert brief(read(content, name), "id", "html", "text", "category") == EXPECTED


@pytest.mark.parametrize(
    "line",
    [
        "{broken",
        "[1, 2]",
        "# A remark",
        '{"id": "x"}',
        '{"html": 5}',
        '{"text": "a", "category": [["x"], "y"]}',
        '{"text": "a", "split": ["train", "test"]}',
        json.dumps({"text": "a", "category": "x" * 501}),
        '{"a":' * 100_000,
    ],
    ids=range(9),
)
def test_a_bad_record_costs_only_its_line(read, line):
    first, bad, last = read(LINES.replace("\n", f"\n{line}\n", 1))

    assert (first.id, last.id, bad.code) == ("a", "b", "bad_record")
    assert bad.origin.endswith("pages.jsonl:2")


def test_a_bad_first_line_does_not_hide_the_format(read):
    assert brief(read("oops\n" + LINES), "id") == ["bad_record", ("a",), ("b",)]


@pytest.mark.parametrize("space", [" ", "\xa0", "\u3000"])
def test_a_line_of_any_space_is_blank(read, space):
    assert brief(read(f"{LINES}{space}\n"), "id") == [("a",), ("b",)]


def test_numbers_become_names_and_keep_every_digit(read):
    lines = [
        '{"id": 0, "category": 0, "text": "a"}',
        '{"id": 123456789012345678901234567890, "category": 2.0, "text": "a"}',
        '{"id": 1.5, "category": NaN, "text": "half \\ud83d"}',
    ]

    assert brief(read("\n".join(lines)), "id", "category", "text") == [
        ("0", "0", "a"),
        ("123456789012345678901234567890", "2", "a"),
        ("1.5", None, "half \ufffd"),
    ]


def test_other_keys_are_found_by_name_or_by_choice(read):
    usual = {"HTML": "<p>a", "label": "x", "link": "a.test/1", "_id": {"$oid": "1"}}
    unusual = {"page": "<p>a", "kind": "x", "category": "wrong"}

    assert brief(read(json.dumps(usual)), "html", "category", "url") == [("<p>a", "x", "a.test/1")]
    chosen = read(json.dumps(unusual), html="page", category="kind")
    assert brief(chosen, "html", "category", "url") == [("<p>a", "x", None)]


def test_an_exported_corpus_comes_back_whole(read):
    fields = {"id": "a", "url": "http://a.test/", "site": "s", "category": "c", "split": "test"}
    fields |= {"correction": "d", "html": "<p>a", "restored": True}

    [page] = read(json.dumps(fields | {"format": 1}))

    labels = Labels("c", "s", "test", "d")
    assert page == Page("<p>a", None, "http://a.test/", "a", labels, page.origin, restored=True)
    with pytest.raises(ClassificoogleError, match="format 3") as raised:
        read(json.dumps(fields | {"format": 3}))
    assert raised.value.code == "unsupported_format"


def test_a_line_too_long_to_hold_is_passed_over(read, monkeypatch):
    monkeypatch.setattr(text, "MAX_RECORD_CHARACTERS", 1000)

    entries = read(json.dumps({"html": "x" * 3_000_000}) + "\n" + LINES)

    assert brief(entries, "id") == ["too_large", ("a",), ("b",)]
    assert entries[-1].origin.endswith(":3")


@pytest.mark.parametrize("pack", [gzip.compress, lzma.compress])
@pytest.mark.parametrize("count", [300, 12_000])
def test_an_archive_cut_short_gives_the_records_before_the_cut(read, pack, count):
    packed = pack("".join(f'{{"id": {n}, "text": "{n**5}"}}\n' for n in range(count)).encode())

    *pages, last = read(packed[: len(packed) // 2])

    assert len(pages) > count / 3
    assert brief(pages, "text") == [(str(n**5),) for n in range(len(pages))]
    assert last.code == "damaged_source"


def test_what_a_record_needs_depends_on_its_use(tmp_path):
    rows = [{"url": "a.test", "category": "x"}, {"text": "a", "split": ["train", "test"]}]
    path = write_jsonl(tmp_path / "mixed.jsonl", rows)

    assert brief(read_pages(path)) == ["bad_record", "bad_record"]
    assert brief(read_links(path), "url", "category") == [("a.test", "x"), "bad_url"]
    entries = (record.entry for record in read_records(path))
    assert brief(entries, "url", "text") == [("a.test", None), (None, "a")]


@pytest.mark.parametrize("name", ["webkb4", "odp-computers"])
def test_a_public_corpus_is_read_as_plain_json_reads_it(shared, name):
    pages = read_pages(shared / f"corpora/{name}.jsonl.xz")

    fields = ("id", "html", "category", "split")
    assert brief(pages, *fields) == [tuple(map(row.get, fields)) for row in records(name)]


@pytest.mark.parametrize("count", [1, 1500])
@pytest.mark.parametrize("option", [{"category": "lable"}, {"tiers": ("lable",)}, {"id": "lable"}])
def test_a_misspelt_key_is_refused_before_any_page(write, option, count):
    path = write([{"text": "a", "label": "A"}] * count)

    assert "no key 'lable'" in (message := refusal(read_pages, path, **option))
    assert "Did you mean 'label'?" in message


def test_a_chosen_key_may_turn_up_late_but_must_turn_up(write):
    path = write([*[{"text": "a"}] * 1500, {"text": "b", "kind": "B"}])

    assert labels(path, category="kind") == [*[None] * 1500, "B"]
    with pytest.raises(ClassificoogleError, match="no key 'section'"):
        labels(path, category="section")


def test_a_dotted_path_reaches_a_nested_field(write):
    row = {"doc": {"Body": "a"}, "meta": {"warc.url": "a.test", "tags": [{"name": "A"}]}, "x.y": 7}
    path = write([row, {"doc": {"body": "b"}, "meta": None}])
    paths = {
        "text": "doc.body",
        "url": "meta.warc.url",
        "category": "meta.tags.0.name",
        "id": "x.y",
    }

    assert pages(path, *paths, **paths) == [("a", "a.test", "A", "7"), ("b", None, None, None)]
    assert next(read_records(path, Columns(**paths))).cells == list(row.values())
    assert "Did you mean 'doc.Body'?" in refusal(read_pages, path, text="Body")


@pytest.mark.parametrize(
    ("name", "parts", "codes"),
    [
        ("a.jsonl", (b'{"text":"a","b":[', b"{},", b"{}]}"), ["too_large"]),
        ("a.json", (b'[{"text":"a","b":[', b"{},", b"{}]}]"), ["bad_source"]),
        ("a.csv", (b"text,label\n", b",,,", b"\na,A"), ["too_large", ()]),
    ],
)
def test_a_small_file_of_countless_values_is_not_built_in_memory(write, name, parts, codes):
    content = parts[0] + parts[1] * 5_000_000 + parts[2]
    path = write(gzip.compress(content, 1), name)
    tracemalloc.start()
    try:
        found = brief(read_pages(path))
    except ClassificoogleError as error:
        found = [error.code]
    finally:
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()

    assert found == codes
    assert peak < 7 * len(content)


def test_a_broken_array_gives_the_records_before_the_fault(read):
    broken = json.dumps([*ROWS, *ROWS], indent=2).replace('"plain"', "plain")

    assert brief(read(broken), "id") == [("a",), "damaged_source"]


@pytest.mark.parametrize("name", ["a.jsonl", "a.csv", "pasted"])
def test_a_code_fence_is_refused_by_name(write, name):
    assert "code fence" in refusal(read_records, write(f"```json\n{LINES}```\n", name))


def test_a_file_that_was_given_a_byte_order_mark_twice(read):
    assert [page.id for page in read(f"\ufeff\ufeff{LINES}")] == ["a", "b"]
