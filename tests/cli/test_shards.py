import datetime
import json
import os
import random
import shutil
import subprocess
import sys
import time
import tracemalloc
from contextlib import nullcontext
from dataclasses import replace
from decimal import Decimal
from pathlib import Path

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from classificoogle import ClassificoogleError, load_model
from classificoogle.cli.commands.crawl import crawl_command
from classificoogle.context import Context
from classificoogle.domain.page import Page, Skip
from classificoogle.fetching.options import CrawlOptions
from classificoogle.indexer.outputs.overlap import OverlapError, check_no_overlap
from classificoogle.indexer.outputs.shard_folder import OutputShard
from classificoogle.indexer.outputs.table import Layout, WholeRecords
from classificoogle.indexer.sources import Columns, read_records
from classificoogle.indexer.sources.records import Record
from classificoogle.methods.registry import Choices
from classificoogle.runtime.zstd import zstd
from classificoogle.workflows.classifying.lists import classify_list
from classificoogle.workflows.classifying.options import ClassifyOptions
from classificoogle.workflows.classifying.shards import classify_shards
from classificoogle.workflows.fitting import fit_source
from classificoogle.workflows.sources import Files
from tests.support.cli import COMMAND
from tests.support.corpora import write_jsonl
from tests.support.pages import topic_pages
from tests.support.sites import Reply, Sites, stall
from tests.support.sources import TOPICS, topic_model, topic_page

COOKING, ROBOTS, _ = map(topic_page, TOPICS)
LOCAL = CrawlOptions(allow_private=True, delay=0, retries=0)
FETCH = ("--allow-private-urls", "--delay", "0", "--retries", "0", "--timeout", "300")
TYPED = pa.table(
    {
        "id": pa.array([1, 2, 2**64 - 1], pa.uint64()),
        "html": pa.array([ROBOTS, "<script></script>", COOKING], pa.large_string()),
        "category": pa.array(["a", "b", "a"]).dictionary_encode(),
        "long": pa.array([10**22 + 1, None, 3], pa.decimal128(23, 0)),
        "seen": pa.array([1, 2, None], pa.timestamp("ns", "UTC")),
        "vector": pa.array([[0.1, 0.2]] * 3, pa.list_(pa.float32(), 2)),
        "meta": [{"day": datetime.date(2020, 1, 2), "raw": b"\xff"}, None, {}],
        "headers": pa.array([[("a", 1)], [], None], pa.map_(pa.string(), pa.int16())),
        "view": pa.array(["x", None, "z"], pa.string_view()),
        "nothing": pa.nulls(3),
    }
)


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    path = tmp_path_factory.mktemp("model") / "topics.model"
    topic_model().save(path)
    return str(path)


@pytest.fixture
def crawl(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (folder := tmp_path / "crawl").mkdir()
    for number in range(3):
        pq.write_table(TYPED, folder / f"part-{number}.parquet")
    return folder


def to_file(model, inputs, output, **options):
    names = list(map(str, inputs))
    classify_list(Context(), model, names, output, Columns(), LOCAL, ClassifyOptions(**options), 1)
    return output


def to_folder(model, source, form=None, columns=None, workers=1, **options):
    how = (columns or Columns(), LOCAL, ClassifyOptions(**options), form, workers)
    return classify_shards(Context(), model, [str(source)], source.parent / "out", *how)


def names_in(folder):
    return sorted(path.name for path in folder.iterdir() if not path.name.startswith("."))


def test_all_columns_keep_their_names_order_types_and_values(cli, model, crawl):
    done = cli("classify", model, "crawl", "--output", "out", "--all-columns", "--top", 2)

    assert "Classified 6 of 9" in done.stderr
    assert names_in(crawl.parent / "out") == ["_SUCCESS", *names_in(crawl)]
    found, given = pq.read_table("out"), pq.read_table(crawl)
    assert found.select(range(given.num_columns)).equals(given)
    expected = load_model(model).classify(ROBOTS, top=2).to_dict()
    first, second = found.slice(0, 2).drop_columns("seen").to_pylist()
    assert (first["predicted_category"], first["scores"]) == ("Robotics", expected["scores"])
    assert (second["predicted_category"], second["error"]) == (None, "no_text")


def test_by_default_the_html_is_left_out(model, crawl):
    found = pq.read_table(to_file(model, [crawl / "*.parquet"], crawl.parent / "all.parquet"))

    assert found.column_names[:3] == ["id", "input_category", "long"]
    assert found["category"].to_pylist() == ["Robotics", None, "Cuisine française"] * 3


def test_typed_values_reach_json_lines_and_workbooks(model, crawl):
    lines = to_file(model, [crawl], crawl.parent / "a.jsonl.zst", all_columns=True)
    book = to_file(model, [crawl], crawl.parent / "a.xlsx")

    row = json.loads(zstd.decompress(lines.read_bytes()).splitlines()[0])
    assert (row["long"], row["html"], row["headers"]) == (10**22 + 1, ROBOTS, {"a": 1})
    assert row["meta"] == {"day": "2020-01-02", "raw": "/w=="}
    assert openpyxl.load_workbook(book).active["C2"].value == str(10**22 + 1)


@pytest.mark.parametrize("form", ["parquet", "jsonl.gz", "jsonl.zst", "csv.xz"])
def test_a_23_digit_integer_survives(model, tmp_path, form):
    records = [{"html": ROBOTS, "n": 1}, {"html": ROBOTS, "n": 10**22 + 1}]
    source = write_jsonl(tmp_path / "in.jsonl", records)

    output = to_file(model, [source], tmp_path / f"out.{form}", all_columns=True)

    last = list(read_records(output))[-1].whole()
    row = dict(zip(last.names, last.cells, strict=True))
    assert (str(row["n"]), row["html"], row["category"]) == (str(10**22 + 1), ROBOTS, "Robotics")


def test_shards_of_other_schemas_share_one_file(model, tmp_path):
    pq.write_table(pa.table({"text": ["robot"], "n": [2**60], "a": [None]}), tmp_path / "a.pq")
    second = {"n": [Decimal(10**22)], "text": ["robot"], "a": pa.array([1], pa.int8())}
    pq.write_table(pa.table(second), tmp_path / "b.pq")
    write_jsonl(tmp_path / "c.jsonl", [{"text": "robot", "late": True}])

    found = pq.read_table(to_file(model, [tmp_path / "?.*"], tmp_path / "out.parquet"))

    assert found["n"].to_pylist() == [2**60, 10**22, None]
    assert (found["a"].type, found["late"].to_pylist()) == (pa.int8(), [None, None, True])


@pytest.mark.parametrize(("hosts", "index"), [("aa", pa.int8()), ("ab", pa.int32())])
def test_dictionaries_that_outgrow_their_indices_get_wider_ones(model, tmp_path, hosts, index):
    names = [[f"{host}{n}" for n in range(100)] for host in hosts]
    for number, values in enumerate(names):
        column = pa.DictionaryArray.from_arrays(pa.array(range(100), pa.int8()), values)
        nested = pa.StructArray.from_arrays([column], ["host"])
        table = pa.table({"text": ["robot"] * 100, "host": column, "meta": nested})
        pq.write_table(table, tmp_path / f"{number}.pq")

    found = pq.read_table(to_file(model, [tmp_path / "*.pq"], tmp_path / "out.parquet"))

    assert found["host"].type.index_type == index
    assert found.to_pandas()["host"].tolist() == [*names[0], *names[1]]
    assert [each["host"] for each in found["meta"].to_pylist()] == [*names[0], *names[1]]


def jsonl_shards(root, **shards):
    (folder := root / "in").mkdir(exist_ok=True)
    for name, rows in shards.items():
        write_jsonl(folder / f"{name}.jsonl", rows)
    return folder


@pytest.mark.parametrize("first", [[], [{"html": COOKING, "n": 1}]])
def test_a_shard_without_rows_has_the_columns_of_the_others(model, tmp_path, first):
    source = jsonl_shards(tmp_path, a=first, b=[{"html": ROBOTS, "n": 2}])

    to_folder(model, source, "parquet", keep=["Robotics"])

    assert pq.read_table(tmp_path / "out").equals(pq.read_table(tmp_path / "out/b.parquet"))
    assert to_folder(model, source, "parquet", keep=["Robotics"]).skipped == 2
    to_folder(model, source, "csv", keep=["Robotics"])
    empty, full = ((tmp_path / f"out/{name}.csv").read_text().splitlines() for name in "ab")
    assert empty == full[:1]


@pytest.mark.parametrize(("name", "is_whole"), [("category", True), ("reliable_category", False)])
def test_a_result_has_one_name_in_all_shards(model, tmp_path, name, is_whole):
    def run(**shards):
        summary = to_folder(model, jsonl_shards(tmp_path, **shards), all_columns=is_whole)
        rows = [json.loads(path.read_text()) for path in sorted(tmp_path.glob("out/*.jsonl"))]
        return summary.written, [(row.get(name), f"predicted_{name}" in row) for row in rows]

    plain, labelled = [{"html": ROBOTS}], [{"html": ROBOTS, name: "mine"}]

    assert run(a=plain, b=labelled) == (2, [(None, True), ("mine", True)])
    assert run(c=plain) == (1, [(None, True), ("mine", True), (None, True)])
    assert run(b=plain) == (3, [("Robotics", False)] * 3)


@pytest.mark.parametrize(
    ("step", "ours", "theirs"),
    [(1, "category", "input_category"), (-1, "predicted_category", "category")],
)
def test_a_result_has_one_name_in_a_stream(model, tmp_path, step, ours, theirs):
    records, rows = [{"html": ROBOTS}, {"html": ROBOTS, "category": "mine"}], []
    source = str(write_jsonl(tmp_path / "in.jsonl", records[::step]))

    classify_list(
        Context(),
        model,
        [source],
        rows.append,
        Columns(),
        LOCAL,
        ClassifyOptions(keep=["Robotics"]),
    )

    found = [(row[ours], row.get(theirs)) for row in rows[::step]]
    assert found == [("Robotics", None), ("Robotics", "mine")]


def test_ten_times_the_shards_take_no_more_memory(model, tmp_path):
    size = 1_000_000
    table = pa.table({"html": [ROBOTS], "noise": [random.Random(1).randbytes(size)]})

    def peak(count):
        """Of Python's memory and of Arrow's, which is looked at between shards."""
        (source := tmp_path / str(count) / "in").mkdir(parents=True)
        for number in range(count):
            pq.write_table(table, source / f"{number}.parquet")
        held = []
        context = Context(progress=lambda *_: held.append(pa.total_allocated_bytes()))
        how = (Columns(), LOCAL, ClassifyOptions(), None, 1)
        tracemalloc.start()
        try:
            classify_shards(context, model, [str(source)], source.with_name("out"), *how)
            return tracemalloc.get_traced_memory()[1] + max(held) - held[0]
        finally:
            tracemalloc.stop()

    peak(2)  # Imports count too.
    assert peak(10) < peak(1) + 4 * size


def test_empty_shards_keep_the_schema_and_sparks_timestamps(model, crawl):
    table = pa.table({"html": [COOKING], "at": [datetime.datetime(9999, 1, 1)]})
    for number, rows in enumerate((table.slice(0, 0), table, table)):
        pq.write_table(rows, crawl / f"part-{number}.parquet", use_deprecated_int96_timestamps=True)

    to_folder(model, crawl, keep=["Robotics"])

    first, second, _ = map(pq.ParquetFile, sorted(crawl.parent.glob("out/part-*")))
    assert first.schema.equals(second.schema)
    assert (first.schema.names[:2], second.metadata.num_rows) == (["html", "at"], 0)
    assert first.schema.column(1).physical_type == "INT96"


def test_partitions_stay_folders_and_hide_no_result(model, tmp_path):
    rows = pa.table({"html": [ROBOTS, COOKING], "category": ["x", "y"]})
    pq.write_to_dataset(rows, tmp_path / "crawl", partition_cols=["category"])

    to_folder(model, tmp_path / "crawl")

    assert pq.read_table(
        tmp_path / "out", columns=["category", "predicted_category"]
    ).to_pylist() == [
        {"category": "x", "predicted_category": "Robotics"},
        {"category": "y", "predicted_category": "Cuisine française"},
    ]


def test_only_shards_that_would_differ_are_written_again(model, crawl):
    out, other = crawl.parent / "out", crawl.parent / "other.model"
    opened = load_model(model)
    type(opened)(replace(opened.info, version="2"), opened.parts).save(other)
    first = to_folder(model, crawl)
    again = to_folder(model, crawl)
    assert (first.written, again.written, again.skipped, again.pages) == (3, 0, 3, first.pages)

    pq.write_table(TYPED.slice(1), crawl / "part-0.parquet")
    os.truncate(out / "part-1.parquet", 10)
    assert (to_folder(model, crawl).written, pq.read_table(out).num_rows) == (2, 8)

    for change in ({"other": "?"}, {"all_columns": True}, {"columns": Columns(id="")}, {}):
        assert to_folder(model, crawl, **change).written == 3
    assert to_folder(str(other), crawl).written == 3


def test_shards_of_an_earlier_run_keep_the_folder_from_being_complete(model, crawl):
    to_folder(model, crawl)
    (crawl / "part-2.parquet").unlink()

    assert [path.name for path in to_folder(model, crawl).leftovers] == ["part-2.parquet"]
    assert len(to_folder(model, crawl, "jsonl").leftovers) == 3
    assert not (crawl.parent / "out/_SUCCESS").exists()


def test_a_damaged_shard_is_not_written_and_a_bad_record_is(cli, model, crawl):
    good = json.dumps({"html": ROBOTS}).encode() + b"\n"
    (crawl / "a.jsonl.zst").write_bytes(zstd.compress(good) + zstd.compress(good)[:-5])
    (crawl / "b.jsonl.zst").write_bytes(zstd.compress(good + b"{oops\n" + good))

    done = cli("classify", model, "crawl/*.zst", "--output", "out/", check=False)
    alone = cli("classify", model, "crawl/a.jsonl.zst", check=False)

    assert (done.returncode, "a.jsonl.zst (damaged_source)" in done.stderr) == (1, True)
    assert names_in(crawl.parent / "out") == ["b.jsonl.zst"]
    rows = zstd.decompress((crawl.parent / "out/b.jsonl.zst").read_bytes()).splitlines()
    assert [json.loads(row)["error"] for row in rows] == [None, "bad_record", None]
    assert (alone.returncode, "Robotics" in alone.stdout) == (1, True)


def test_nothing_of_the_users_is_replaced(model, crawl):
    def refusal(source, output):
        with pytest.raises(ClassificoogleError) as raised:
            classify_shards(
                Context(), model, [str(source)], output, Columns(), LOCAL, ClassifyOptions()
            )
        return raised.value.message

    (twin := crawl.parent / "twin").mkdir()
    pq.write_table(TYPED.slice(1), twin / "part-0.parquet")
    to_folder(model, crawl)

    assert "overlap" in refusal(crawl, crawl / "out")
    assert "overlap" in refusal(crawl / "*", crawl)
    assert "no output of `classify`" in refusal(crawl, twin)
    assert "holds the results for" in refusal(twin, crawl.parent / "out")
    (twin / "part-0.pq").touch()
    assert "would share" in refusal(twin, crawl.parent / "new")
    (twin / "page.html").touch()
    assert "glob" in refusal(twin, crawl.parent / "new")


def test_the_results_of_a_vanished_input_stay_and_a_moved_one_is_known(model, tmp_path):
    january = jsonl_shards(tmp_path, a=[{"html": ROBOTS}])
    to_folder(model, january)
    moved = january.rename(tmp_path / "moved")
    assert to_folder(model, moved, top=1).written == 1
    shutil.rmtree(moved)

    with pytest.raises(ClassificoogleError, match="holds the results for"):
        to_folder(model, jsonl_shards(tmp_path, a=[{"html": COOKING}]))
    assert "Robotics" in (tmp_path / "out/a.jsonl").read_text()


@pytest.mark.parametrize("form", ["csv", "xlsx", "jsonl", "parquet", "jsonl.gz"])
def test_an_edited_shard_stays_and_a_copied_one_is_written_again(model, tmp_path, form):
    source, shard = jsonl_shards(tmp_path, a=[{"html": ROBOTS}]), tmp_path / f"out/a.{form}"
    to_folder(model, source, form)
    os.utime(shard, (1, 1))
    assert to_folder(model, source, form).written == 1
    assert to_folder(model, source, form, Columns(text="txet")).failed
    assert to_folder(model, source, form).written == 0
    shard.write_text("Mine")

    with pytest.raises(ClassificoogleError, match=f"a.{form} was changed"):
        to_folder(model, source, form)
    shard.unlink()
    assert to_folder(model, source, form).written == 1


def test_a_note_without_a_checksum_goes_by_the_size(model, tmp_path):
    source, note = jsonl_shards(tmp_path, a=[{"html": ROBOTS}]), tmp_path / "out/.a.parquet.done"

    def forget_checksum():
        note.write_text(json.dumps(json.loads(note.read_text()) | {"checksum": None}))

    to_folder(model, source, "parquet")
    forget_checksum()
    assert to_folder(model, source, "parquet").skipped == 1
    assert to_folder(model, source, "parquet", top=2).written == 1
    forget_checksum()
    (tmp_path / "out/a.parquet").write_text("Mine")
    with pytest.raises(ClassificoogleError, match="was changed"):
        to_folder(model, source, "parquet")


@pytest.mark.parametrize(
    ("source", "output", "is_refused"),
    [
        ("crawl/*.parquet", "crawl/all.parquet", True),
        ("*/*.parquet", "new/../crawl/all.parquet", True),
        ("crawl/*", "crawl/out", True),
        ("crawl/**", "crawl/a/all.csv", True),
        ("crawl/*.parquet", "crawl/all.csv", False),
        ("crawl", "crawl/skipped.log", False),
        ("crawl/*", "crawl/shop.model", False),
        ("crawl/*.parquet", "crawl/out/all.parquet", False),
        ("crawl/**/*.parquet", "crawl/.out/all.parquet", False),
    ],
)
def test_an_output_that_a_glob_would_match_is_refused(crawl, source, output, is_refused):
    with pytest.raises(OverlapError) if is_refused else nullcontext():
        check_no_overlap([source], Path(output))


def test_overlaps_are_refused_before_any_work(model, crawl):
    pattern = "crawl/**/*.parquet"

    with pytest.raises(OverlapError, match="next run"):
        classify_shards(
            Context(), model, [pattern], crawl / "out", Columns(), LOCAL, ClassifyOptions()
        )
    with pytest.raises(OverlapError, match="replace an input"):
        fit_source(Context(), Files([Path(pattern)]), Choices(), crawl / "part-0.parquet")
    assert not (crawl / "out").exists()


def test_a_file_that_is_no_shard_is_named_and_gets_no_row(model, crawl):
    (crawl / "x.avro").write_text("x")
    output = crawl.parent / "all.parquet"

    single = classify_list(
        Context(), model, ["crawl"], output, Columns(), LOCAL, ClassifyOptions(), 1
    )
    shards = to_folder(model, Path("crawl"))

    assert [skip.origin for skip in single.unread] == ["crawl/x.avro"]
    assert (single.unread, single.failures) == (shards.pages.unread, shards.pages.failures)
    assert (single.is_complete, shards.is_complete) == (False, False)
    assert pq.read_table(output).num_rows == pq.read_table("out").num_rows


def test_crawl_takes_a_glob(crawl):
    context = crawl_command.make_context("crawl", ["pages", "crawl/*.parquet"])

    assert context.params["links"] == Path("crawl/*.parquet")


def test_workers_write_whole_shards_and_leave_links_to_the_main_process(model, crawl):
    noise = random.Random(1).randbytes(4_100_000)
    pq.write_table(pa.table({"html": [ROBOTS], "noise": [noise]}), crawl / "part-0.parquet")
    with Sites() as sites:
        site = sites.add({"/": COOKING})
        links = {"url": [site.url()] * 2, "html": [None, ROBOTS], "n": pa.array([1, 2], pa.int8())}
        pq.write_table(pa.table(links), crawl / "part-1.parquet")

        summary = to_folder(model, crawl, workers=2)

    found = pq.read_table("out/part-1.parquet")
    assert (summary.written, summary.pages.classified, site.paths().count("/")) == (3, 5, 1)
    assert found["category"].to_pylist() == ["Cuisine française", "Robotics"]
    assert found["n"].equals(pa.chunked_array([links["n"]]))


def test_a_killed_run_leaves_whole_shards_and_retries_429_and_5xx(cli, model, crawl):
    with Sites() as sites:
        routes = {f"/{status}": [Reply(status=status), ROBOTS] for status in (404, 429, 503, 522)}
        hosts = [sites.add({path: replies}) for path, replies in routes.items()]
        urls = [host.url(path) for host, path in zip(hosts, routes, strict=True)]
        slow = sites.add({"/": [stall(), COOKING]})
        pq.write_table(pa.table({"url": urls[:2]}), crawl / "part-1.parquet")
        pq.write_table(pa.table({"url": [*urls[2:], slow.url()]}), crawl / "part-2.parquet")
        arguments = ("classify", model, "crawl", "--output", "out", *FETCH)

        with subprocess.Popen([*COMMAND, *arguments]) as run:
            try:
                while not all(host.paths() for host in (*hosts, slow)):
                    assert run.poll() is None
                    time.sleep(0.05)
                rival = cli(*arguments, check=False)
            finally:
                run.kill()
        assert "output_in_use" in rival.stderr
        assert names_in(crawl.parent / "out") == ["part-0.parquet", "part-1.parquet"]
        done = cli(*arguments)

    assert "Wrote 2 shards to out, and skipped 1" in done.stderr
    errors = [pq.read_table(f"out/part-{n}.parquet")["error"].to_pylist() for n in (1, 2)]
    assert errors == [["http_error", None], [None] * 3]
    assert not list(crawl.parent.glob("out/.*.journal"))


def test_load_fit_and_test_take_folders_and_globs(cli, engine, tmp_path):
    rows = [{"page": {"body": p.html}, "url": p.url, "kind": p.label} for p in topic_pages(6)]
    pq.write_to_dataset(pa.Table.from_pylist(rows), tmp_path / "in", partition_cols=["kind"])
    columns = ("--html-column", "page.body", "--category-column", "kind")
    output, pattern = tmp_path / "a.model", tmp_path / "in/*/*.parquet"

    loaded = cli("load", "pages", pattern, *columns)
    cli("fit", tmp_path / "in", "--output", output, *columns)

    assert f"Read {len(rows)} records" in loaded.stdout + loaded.stderr
    assert load_model(output).categories == sorted({row["kind"] for row in rows})
    topic_model().save(output)
    card = json.loads(cli("test", output, "--on", pattern, *columns, "--json").stdout)
    assert card["pages"] == len(rows)


def test_a_run_that_ends_before_a_rewritten_shards_note_blames_no_one(model, tmp_path, monkeypatch):
    source = jsonl_shards(tmp_path, a=[{"html": ROBOTS}])
    to_folder(model, source, "jsonl")
    write_jsonl(source / "a.jsonl", [{"html": ROBOTS}] * 2)
    with monkeypatch.context() as patch:
        patch.setattr(OutputShard, "finish", lambda *_: sys.exit())
        with pytest.raises(SystemExit):
            to_folder(model, source, "jsonl")

    assert to_folder(model, source, "jsonl").written == 1


def test_a_first_line_that_cannot_be_read_names_no_column():
    records, answer = WholeRecords(Layout()), {"category": "Robots"}
    records.join(Record(Skip("a:1", "bad_record", "Not JSON.")), {"error": {}})

    joined = records.join(Record(Page(text="a"), ["category"], ["Mine"]), answer)

    assert joined == {"category": "Mine", "predicted_category": "Robots"}
