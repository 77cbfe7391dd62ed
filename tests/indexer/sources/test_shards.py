import gzip
import json
import shutil
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from classificoogle import ClassificoogleError
from classificoogle.domain.page import Page
from classificoogle.indexer.sources import Columns, read_links, read_pages, read_records
from classificoogle.indexer.sources.formats.shards import find_shards
from classificoogle.runtime.zstd import zstd
from tests.support.readers import refusal


def line(text, **fields):
    return json.dumps({"text": text, **fields}).encode() + b"\n"


def parquet(*texts):
    sink = pa.BufferOutputStream()
    pq.write_table(pa.table({"text": pa.array(texts, pa.string())}), sink)
    return sink.getvalue().to_pybytes()


def folder(root, files):
    for name, content in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(content)
    return root


def texts(entries):
    return [each.text if isinstance(each, Page) else each.code for each in entries]


SKIPPABLE = b"\x50\x2a\x4d\x18\x04\0\0\0abcd"


@pytest.mark.parametrize("opening", [b"", SKIPPABLE])
def test_every_frame_of_zstandard_is_read(tmp_path, opening):
    path = tmp_path / "a.jsonl.zst"
    path.write_bytes(opening + zstd.compress(line("a")) + opening + zstd.compress(line("b")))

    assert texts(read_pages(path)) == ["a", "b"]


def test_zstandard_that_is_cut_short_says_so(tmp_path):
    path = tmp_path / "a.jsonl.zst"
    path.write_bytes(zstd.compress(line("a")) + zstd.compress(line("b"))[:-4])

    assert texts(read_pages(path)) == ["a", "damaged_source"]


def test_a_window_of_gigabytes_is_refused_with_the_way_around(tmp_path):
    path = tmp_path / "a.zst"
    with zstd.open(path, "wb", options={zstd.CompressionParameter.window_log: 28}) as file:
        file.write(line("a"))

    with pytest.raises(ClassificoogleError, match="--long=31"):
        list(read_pages(path))


LAYOUTS = {
    "Spark": {
        "_SUCCESS": b"",
        "._SUCCESS.crc": b"crc",
        ".part-00001-c000.snappy.parquet.crc": b"crc",
        "_temporary/0/part-00009.parquet": parquet("unfinished"),
        "part-00000-c000.snappy.parquet": parquet(),
        "part-00001-c000.snappy.parquet": parquet("a", "b"),
    },
    "Spark's JSON": {"part-0.json": b"", "part-1.json.gz": gzip.compress(line("a") + line("b"))},
    "Spark's CSV": {"part-0.csv": b"text,label\n", "part-1.csv": b"text,label\na,A\nb,B\n"},
    "Hugging Face": {
        "README.md": b"<div>A card</div>",
        ".gitattributes": b"*",
        "dataset_infos.json": b'{"default": {}}',
        "data/train-00000-of-00002.parquet": parquet("a"),
        "data/train-00001-of-00002.parquet": parquet("b"),
    },
    "Hugging Face's save_to_disk": {
        "dataset_info.json": b"{}",
        "state.json": b'{"_split": null}',
        "0.parquet": parquet("a", "b"),
    },
    "datatrove": {
        "00000.jsonl.gz": gzip.compress(line("a")),
        "00001.jsonl.zst": zstd.compress(line("b")),
        "run/executor.json": b"{}",
        "run/stats.json": b"[{}]",
        "run/completions/00000": b"",
        "run/stats/00000.json": b"[{}]",
        "run/logs/task_00000.log": b"Done",
    },
}


@pytest.mark.parametrize("writer", LAYOUTS)
def test_a_folder_is_read_as_its_writer_meant_it(tmp_path, writer):
    assert texts(read_pages(folder(tmp_path, LAYOUTS[writer]))) == ["a", "b"]


@pytest.mark.parametrize("page", ["a.html", "a", "_drafts/a.html.gz"])
def test_a_folder_with_a_page_stays_a_folder_of_pages(tmp_path, page):
    folder(tmp_path, {"A/0.jsonl": line("a"), f"B/{page}": b"<p>A page"})

    skip, found = read_pages(tmp_path)

    assert (skip.code, found.html, found.label) == ("not_html", b"<p>A page", "B")


def test_what_cannot_be_read_is_reported_and_holds_up_nothing(tmp_path):
    files = {"0.parquet": parquet("a")[:-9], "1.jsonl": line("b"), "2.json.snappy": b"\0"}

    assert texts(read_pages(folder(tmp_path, files))) == ["bad_source", "damaged_source", "b"]


@pytest.mark.parametrize(
    ("pattern", "expected"),
    [
        ("", ["bad_source", "_b", "state", "stats"]),
        ("*.json", ["_b", "state", "stats"]),
        ("st*.json", ["state", "stats"]),
    ],
)
def test_a_name_that_a_tool_uses_is_data_without_that_tool(tmp_path, pattern, expected):
    files = {f"{name}.json": line(name) for name in ("_b", "state", "stats")}

    assert texts(read_pages(folder(tmp_path, files | {"rye.md": b"Rye"}) / pattern)) == expected


def test_a_glob_means_the_files_that_it_spells_out(tmp_path):
    files = {"_index.html": b"<p>a", "b.html": b"<p>b", "c.log": b"Rye", "README.md": b"Wheat"}
    folder(tmp_path, files)

    counts = [len(list(read_records(tmp_path / each))) for each in ("*.html", "*.log", "READ*")]

    assert counts == [2, 1, 1]


@pytest.mark.parametrize(
    "source",
    [
        "lake",
        "lake/t",
        "lake/t/data",
        "lake/**/*.parquet",
        "lake/t/data/0.parquet",
        "link",
        "a.zip",
    ],
)
@pytest.mark.parametrize(
    ("kind", "marker"),
    [
        ("Delta", "_delta_log/0.json"),
        ("Hudi", ".hoodie/hoodie.properties"),
        ("Iceberg", "metadata/00001-5f2c.metadata.json"),
    ],
)
def test_a_table_with_deleted_rows_is_refused_however_it_is_reached(tmp_path, kind, marker, source):
    folder(tmp_path / "lake/t", {"data/0.parquet": parquet("deleted"), marker: b"{}"})
    (tmp_path / "link").symlink_to(tmp_path / "lake/t/data")
    shutil.make_archive(tmp_path / "a", "zip", tmp_path / "lake")

    for read in (read_pages, read_records):
        with pytest.raises(ClassificoogleError, match=f"{kind} format.*write.parquet"):
            next(read(tmp_path / source))


def test_files_beside_a_table_are_read(tmp_path):
    folder(tmp_path, {"t/_delta_log/0.json": b"{}", "a/0.parquet": parquet("a"), "metadata/a": b""})

    assert texts(read_pages(tmp_path / "a")) == ["a"]


@pytest.mark.parametrize(("key", "choice"), [("category", None), ("kind", "kind")])
def test_partition_folders_are_columns(tmp_path, key, choice):
    files = {
        f"{key}=A%2FB/split=test/0.parquet": parquet("a"),
        f"{key}=C/split=train/0.json": line("b"),
        f"{key}=__HIVE_DEFAULT_PARTITION__/split=train/0.json": line("c"),
    }

    pages = read_pages(folder(tmp_path, files), Columns(category=choice))

    assert [(p.label, p.is_test) for p in pages] == [("A/B", True), ("C", False), ("", False)]
    assert [dict(zip(r.names, r.cells, strict=True)) for r in read_records(tmp_path)][:2] == [
        {"text": "a", key: "A/B", "split": "test"},
        {"text": "b", key: "C", "split": "train"},
    ]


def test_two_partitions_that_could_be_the_category_are_asked_for(tmp_path):
    path = folder(tmp_path, {"categories=News/label=Baking/0.json": line("a")})

    assert "`category_column`" in refusal(read_pages, path)
    assert [page.label for page in read_pages(path, Columns(category="label"))] == ["Baking"]


@pytest.mark.parametrize(
    ("pattern", "expected"),
    [("*/*.jsonl", "ab"), ("**/*.jsonl", "ab"), ("**", "ab"), ("[y]", "b"), ("x/[1].jsonl", "a")],
)
def test_a_glob_reads_each_match_once(tmp_path, pattern, expected):
    files = {"x/[1].jsonl": line("a"), "y/0.jsonl": line("b"), "_temporary/0.jsonl": line("c")}

    assert texts(read_pages(folder(tmp_path, files) / pattern)) == list(expected)


def test_a_glob_without_a_match_is_a_missing_file():
    with pytest.raises(ClassificoogleError, match="no file"):
        list(read_pages(Path("nothing/*.parquet")))


def test_shards_of_links_can_be_crawled(tmp_path):
    folder(tmp_path, {"label=A/0.csv": b"url\na.org\n", "label=B/0.json": b'{"url": "b.org"}'})

    assert [(k.url, k.label) for k in read_links(tmp_path)] == [("a.org", "A"), ("b.org", "B")]


@pytest.mark.parametrize("pattern", ["", "*", "**"])
def test_a_shard_may_be_named_like_a_notice_and_a_glob_passes_notices_over(tmp_path, pattern):
    shards = ["citation-1.jsonl", "license-plates.jsonl", "notice.csv"]
    for name in (*shards, "README.md", "LICENSE", "dataset_infos.json"):
        (tmp_path / name).write_text('{"text": "Rye bread"}')
    found = find_shards(tmp_path / pattern)
    assert ([shard.path.name for shard in found.files], found.others) == (shards, [])
