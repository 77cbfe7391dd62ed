"""Sources, outputs and model files in a real S3 server."""

import gc
import gzip
import io
import json
import multiprocessing
import random
import re
import shutil
import subprocess
import sys
import tracemalloc
from importlib.util import find_spec

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from click.testing import CliRunner

from classificoogle import ClassificoogleError, load_model
from classificoogle.cli import main
from classificoogle.indexer.outputs.shard_folder import locked
from classificoogle.indexer.sources import read_pages, read_records
from classificoogle.indexer.sources.formats.shards import matches
from classificoogle.runtime import remote
from classificoogle.runtime.files import atomic_write
from classificoogle.runtime.paths import as_path
from classificoogle.runtime.remote import RemotePath
from classificoogle.workflows.classifying import shards
from tests.support import buckets
from tests.support.sites import Reply
from tests.support.sources import TOPICS, topic_model, topic_page

PAGES = [topic_page(topic) for topic in TOPICS]


def page_of(topic, number):
    words = TOPICS[topic].split()
    text = " ".join(random.Random(f"{topic}{number}").choices(words, k=80))
    return f"<html><title>{topic} {number}</title><p>{text}</p></html>"


def parquet(**columns):
    pq.write_table(pa.table(columns), file := io.BytesIO())
    return file.getvalue()


def jsonl(records):
    return "".join(json.dumps(record) + "\n" for record in records).encode()


SHARD = parquet(id=[1, 2, 3], html=PAGES)
CRAWL = {
    "crawl/": b"",
    "crawl/_SUCCESS": b"",
    "crawl/lang=de/part-0.parquet": SHARD,
    "crawl/lang=en/part-0.parquet": SHARD,
    "crawl/lang=en/part 1%2B::ü.jsonl.gz": gzip.compress(jsonl({"html": page} for page in PAGES)),
}


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    topic_model().save(path := tmp_path_factory.mktemp("model") / "topics.model")
    return path


@pytest.fixture(autouse=True)
def _nothing_lands_on_disk(tmp_path, monkeypatch):
    (folder := tmp_path / "working").mkdir()
    monkeypatch.chdir(folder)
    yield
    assert not list(folder.iterdir())


def run(*arguments, status=0):
    done = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
    assert done.exit_code == status, done.output
    return done.output


def on_disk(folder, files):
    for key, content in files.items():
        if not key.endswith("/"):
            (folder / key).parent.mkdir(parents=True, exist_ok=True)
            (folder / key).write_bytes(content)
    return folder


def shards_in(s3, url):
    return [key for key in s3.keys(url) if not key.rpartition("/")[2].startswith(".")]


def test_shards_come_out_as_on_disk_and_only_changed_ones_are_redone(s3, model, tmp_path):
    source, out, disk = s3.bucket(CRAWL), s3.bucket(), on_disk(tmp_path, CRAWL)
    classify = ("classify", model, f"{source}/crawl/", "--output", f"{out}/out")
    assert f"Wrote 3 shards to {out}/out." in run(*classify)
    run("classify", model, disk / "crawl", "--output", disk / "out")
    names = shards_in(s3, f"{out}/out")
    assert names == sorted(str(p.relative_to(disk / "out")) for p in disk.glob("out/**/[!.]*[!ne]"))
    for name in filter(lambda name: name.endswith(".parquet"), names):
        assert s3.admin.cat_file(f"{out}/out/{name}") == (disk / "out" / name).read_bytes()

    assert "Wrote 0 shards" in run(*classify)
    other = parquet(id=[1, 2, 3], html=PAGES[1:] + PAGES[:1])
    s3.admin.pipe_file(f"{source}/crawl/lang=de/part-0.parquet", other)
    assert "Wrote 1 shard to" in run(*classify)

    s3.admin.rm_file(f"{source}/crawl/lang=de/part-0.parquet")
    assert f"{out}/out/lang=de/part-0.parquet" in run(*classify, status=1)
    assert "_SUCCESS" not in s3.keys(f"{out}/out")

    s3.admin.pipe_file(f"{out}/out/lang=en/part-0.parquet", SHARD)
    assert "was changed after" in run(*classify, status=1)


def test_a_shard_without_rows_gets_the_columns_of_the_others(s3, model):
    url = s3.bucket({"in/a.jsonl": b"", "in/b.parquet": SHARD})
    run("classify", model, f"{url}/in", "--output", f"{url}/out/", "--format", "parquet")
    first, second = (
        pq.read_table(io.BytesIO(s3.admin.cat(f"{url}/out/{n}.parquet"))) for n in "ab"
    )
    assert (len(first), len(second), first.schema) == (0, 3, second.schema)


def test_workers_read_and_write_shards(s3, model, monkeypatch):
    monkeypatch.setattr(shards, "_BYTES_WORTH_WORKERS", 0)
    monkeypatch.setattr(RemotePath, "open", None)  # But in the workers.
    url = s3.bucket(CRAWL)
    said = run(
        "classify", model, f"{url}/crawl/**/*.parquet", "--output", f"{url}/o/", "--workers=2"
    )
    assert "Classified 6 of 6" in said


@pytest.mark.parametrize("uploads", [1, 2, 3, 4])
def test_a_run_that_ends_at_any_upload_is_taken_up(s3, model, monkeypatch, uploads):
    url, upload, done = s3.bucket({f"in/{n}.parquet": SHARD for n in "ab"}), RemotePath.upload, []

    def end_there(path, file):
        if len(done) == uploads:
            raise KeyboardInterrupt
        done.append(upload(path, file))

    classify = ("classify", model, f"{url}/in", "--output", f"{url}/out/")
    with monkeypatch.context() as patch:
        patch.setattr(RemotePath, "upload", end_there)
        run(*classify, status=1)
    # The probe comes first, and then for each shard: a claim, the shard, and its note.
    assert shards_in(s3, f"{url}/out") == ["a.parquet"][: uploads > 2]
    assert ("Wrote 1 shard " if uploads > 3 else "Wrote 2 shards") in run(*classify)
    assert shards_in(s3, f"{url}/out") == ["_SUCCESS", "a.parquet", "b.parquet"]


KILLED_IN_AN_UPLOAD = """
import os, signal, sys
from s3fs import S3FileSystem
from classificoogle.runtime.files import atomic_write
from classificoogle.runtime.paths import as_path

call = S3FileSystem._call_s3
async def die_after_a_part(self, method, *arguments, **named):
    answer = await call(self, method, *arguments, **named)
    if method == "upload_part":
        os.kill(os.getpid(), signal.SIGKILL)
    return answer
S3FileSystem._call_s3 = die_after_a_part
with atomic_write(as_path(sys.argv[1])) as file:
    file.write(bytes(17_000_000))
"""


def test_a_failed_or_killed_write_leaves_the_old_object(s3):
    url = s3.bucket({"a.jsonl": b"old"})

    def fail():
        with atomic_write(as_path(f"{url}/a.jsonl")) as file:
            file.write(b"half")
            raise LookupError

    with pytest.raises(LookupError):
        fail()
    killed = subprocess.run([sys.executable, "-c", KILLED_IN_AN_UPLOAD, f"{url}/a.jsonl"])
    assert (killed.returncode, s3.keys(url)) == (-9, ["a.jsonl"])
    assert s3.admin.cat(f"{url}/a.jsonl") == b"old"


def test_a_second_run_on_this_machine_is_kept_out(s3, model):
    url = s3.bucket(CRAWL)
    with locked(as_path(f"{url}/out".replace("s3:", "s3a:"))):
        said = run("classify", model, f"{url}/crawl", "--output", f"{url}/out/", status=1)
    assert "output_in_use" in said


def test_an_output_in_its_own_input_is_refused(s3, model):
    url = s3.bucket(CRAWL)
    alias = url.replace("s3:", "s3a:")
    for source, output in [
        (f"{url}/crawl", f"{url}/crawl/out/"),
        (f"{url}/crawl", f"{alias}/crawl/all.parquet"),
        (f"{url}/**/*.parquet", f"{url}/out/"),
        (url, url),
    ]:
        done = CliRunner().invoke(main, ["classify", str(model), source, "--output", output])
        assert (done.exit_code > 0, "overlap" in done.stderr) == (True, True), output
    assert len(shards_in(s3, url)) <= len(CRAWL)


def test_shards_of_two_places_share_no_folder(s3, model, tmp_path):
    first, second = (s3.bucket({"a.parquet": SHARD}) for _ in range(2))
    for other in (second, on_disk(tmp_path / "in", {"b.parquet": SHARD})):
        said = run("classify", model, first, other, "--output", tmp_path / "out", status=1)
        assert "all in one bucket" in said
    run("classify", model, first, second, "--output", f"{s3.bucket()}/all.csv")


def test_a_glob_matches_what_it_would_on_disk(s3, tmp_path):
    rng = random.Random(0)
    folders, names = ["a", "b=1", ".h", "_temporary"], ["x.csv", "y.jsonl", ".z.csv", "[x].csv"]
    keys = {
        "/".join([*rng.choices(folders, k=rng.randrange(3)), rng.choice(names)]) for _ in range(25)
    }
    files = dict.fromkeys(keys, b".")
    url, disk, matched = s3.bucket(files), on_disk(tmp_path / "in", files), 0
    for _ in range(25):
        steps = rng.choices(["*", "**", "a", "b=?", ".*"], k=rng.randrange(3))
        pattern = "/".join([*steps, rng.choice(["*", "*.csv", "[xy].*", "x.csv"])])
        here, there = (
            [path.relative_to(top) for path in matches(top / pattern)]
            for top in (disk, as_path(url))
        )
        assert here == there, pattern
        matched += bool(here)
    assert matched > 10


def test_a_model_is_fitted_tested_and_used_from_buckets(s3, tmp_path):
    pages = {f"pages/{t}/{n}.html": page_of(t, n).encode() for t in TOPICS for n in range(4)}
    # Or they would be near copies of those, and no test.
    notes = " ".join(f"Entry {n * 7919} was made on day {n}." for n in range(20))
    pages |= {f"others/{t}/a.html": f"<p>{TOPICS[t]}. {notes}</p>".encode() for t in TOPICS}
    url = s3.bucket(pages | {"a.parquet": SHARD})
    run("fit", f"{url}/pages", "--output", f"{url}/models/topics.model")
    assert load_model(f"{url}/models/topics.model").categories == sorted(TOPICS)
    said = run("test", f"{url}/models/topics.model", "--on", f"{url}/others/")
    assert re.search(r"Robotics +1 +1.000 +1.000", said)
    run("classify", f"{url}/models/topics.model", f"{url}/a.parquet", "--output", f"{url}/a.csv.gz")
    assert (
        list(TOPICS)[2] in gzip.decompress(s3.admin.cat(f"{url}/a.csv.gz")).decode().splitlines()[3]
    )
    assert [key for key in s3.keys(url) if key not in pages] == [
        *("a.csv.gz", "a.parquet", "models/topics.model")
    ]


def test_a_corpus_and_its_model_go_through_a_bucket(s3, engine):
    rows = [{"html": page_of(t, n), "category": t} for t in TOPICS for n in range(6)]
    url = s3.bucket({"train.jsonl": jsonl(rows) + b"{\n", "test.jsonl": jsonl(rows[:1])})
    run("load", "topics", f"{url}/train.jsonl", "--skipped", f"{url}/skipped.jsonl")
    assert json.loads(s3.admin.cat(f"{url}/skipped.jsonl"))["origin"] == f"{url}/train.jsonl:19"
    run("export", "corpus", "topics", f"{url}/corpus.jsonl.zst")
    assert len(list(read_pages(as_path(f"{url}/corpus.jsonl.zst")))) == 18
    topic_model().save(f"{url}/a.model")
    run("import", "model", f"{url}/a.model", "--name", "topics")
    run("export", "model", "topics", f"{url}/b.model")
    assert load_model(f"{url}/b.model").info.name == "topics"


def test_a_model_is_opened_afresh_and_after_a_fork(s3):
    url, model = f"{s3.bucket()}/a.model", topic_model()
    s3.admin.pipe_file(url, b"not yet")
    with pytest.raises(ClassificoogleError, match=f"{url} is not a"):
        load_model(url)
    model.save(url)
    assert load_model(url).info == model.info
    child = multiprocessing.get_context("fork").Process(target=load_model, args=[url], daemon=True)
    child.start()
    child.join(120)
    assert child.exitcode == 0


def test_the_first_row_of_parquet_needs_only_its_ranges(s3, monkeypatch):
    from s3fs import S3File

    rng, file, fetch, sizes = random.Random(0), io.BytesIO(), S3File._fetch_range, []
    table = pa.table({"text": [rng.randbytes(10_000).hex() for _ in range(800)]})
    pq.write_table(table, file, row_group_size=20, compression="none")
    url = s3.bucket({"a.parquet": file.getvalue()})

    def counted(file, start, end):
        sizes.append(end - start)
        return fetch(file, start, end)

    monkeypatch.setitem(remote._READING, "block_size", 1 << 18)
    monkeypatch.setattr(S3File, "_fetch_range", counted)
    records = read_records(as_path(f"{url}/a.parquet"))
    next(records)
    assert 0 < sum(sizes) < file.tell() / 2
    assert sum(1 for _ in records) == 799


def test_a_closed_file_holds_no_memory(s3):
    size = 2_000_000
    path = as_path(s3.bucket({"a": bytes(size)})) / "a"
    assert path.is_file()  # Which connects.
    gc.disable()  # In a long run, a full collection is rare.
    tracemalloc.start()
    try:
        for _ in range(6):
            with path.open("rb") as file:
                file.read(1)
        assert tracemalloc.get_traced_memory()[0] < 3 * size
    finally:
        tracemalloc.stop()
        gc.enable()


def test_a_table_with_deleted_rows_is_refused(s3, model):
    url = s3.bucket({"t/_delta_log/0.json": b"{}", "t/day=1/a.parquet": SHARD})
    assert "Delta" in run("classify", model, f"{url}/t/day=1/a.parquet", status=1)


def test_each_failure_is_named_before_any_work(s3, model, tmp_path):
    url = s3.bucket({"a.parquet": SHARD})
    # If this were read first, its own error would show.
    (unread := tmp_path / "broken.parquet").write_bytes(b"PAR1\0")

    def check(code, url, reads=True):
        commands = [
            ("fit", unread, "--output", f"{url}/a.model"),
            ("classify", model, unread, "--output", f"{url}/out/"),
            ("classify", model, unread, "--output", f"{url}/out.csv"),
            ("classify", model, f"{url}/*.parquet"),
            ("classify", f"{url}/a.model", unread),
            ("fit", f"{url}/a.parquet", "--output", tmp_path / "a.model"),
        ]
        for command in commands[: None if reads else 3]:
            said = run(*command, status=1)
            assert (f"Error ({code})" in said, "hunter2" in said) == (True, False), said

    check("bucket_not_found", "s3://no-such-bucket")
    with s3.used_as("admin"):  # For whom this server makes a bucket at the first write.
        check("bucket_not_found", "s3://no-such-bucket", reads=False)
    with s3.used_as("writer", "hunter2"):
        check("storage_denied", url)
    with s3.used_as("reader"):
        check("storage_denied", url, reads=False)
    with buckets.using(buckets.settings(buckets.dead_end().replace("//", "//me:hunter2@"))):
        check("storage_unavailable", url)
    assert "source_not_found" in run("classify", model, f"{url}/b.parquet", status=1)
    assert "model_not_found" in run("classify", f"{url}/b.model", unread, status=1)


def test_a_missing_package_is_named(model, monkeypatch):
    if not find_spec("gcsfs"):
        assert "install gcsfs" in run("classify", model, "gs://bucket/a.csv", status=1)
    monkeypatch.setitem(sys.modules, "fsspec.core", None)
    assert 'pip install ".[s3]"' in run("classify", model, "s3://bucket/a.csv", status=1)


def test_another_file_system_works(model):
    pytest.importorskip("fsspec").filesystem("memory").pipe_file("/crawl/in/a.parquet", SHARD)
    classify = ("classify", model, "memory://crawl/in", "--output", "memory://crawl/out/")
    assert "Wrote 1 shard " in run(*classify)
    assert "Wrote 0 shards" in run(*classify)


def test_fsspec_never_gets_a_link(model, sites):
    site = sites.add({"/a.csv": Reply(b"text\nbread\n")})
    link = site.url("/a.csv")
    for url in (f"simplecache::{link}", f"zip://a.csv::{link}", f"generic://{link}"):
        assert "bad_storage_url" in run("classify", model, url, status=1)
    assert "bad_storage_url" in run("fit", link, "--output", "a.model", status=1)
    assert "bad_storage_url" in run("classify", link, model, status=1)
    assert "private_address" in run("classify", model, link, status=1)
    assert not site.requests


def test_a_url_in_data_is_not_opened(s3, model, tmp_path, monkeypatch):
    url = s3.bucket({"page.html": PAGES[0].encode()})
    page = f"{url}/page.html"
    files = {
        "list.txt": f"{page}\n".encode(),
        "list.csv": f"url\n{page}\n".encode(),
        "sitemap.xml": f"<urlset><url><loc>{page}</loc></url></urlset>".encode(),
        "in/a.parquet": SHARD,
    }
    disk, opened = on_disk(tmp_path, files), []
    monkeypatch.setattr(RemotePath, "_connected", lambda path, *_: opened.append(path))
    for name in list(files)[:3]:
        assert "(bad_url)" in run("classify", model, disk / name, status=1)

    classify = ("classify", model, disk / "in", "--output", disk / "out")
    run(*classify)
    shutil.copy(disk / "out/a.parquet", disk / "out/b.parquet")
    note = json.loads((disk / "out/.a.parquet.done").read_text())
    (disk / "out/.b.parquet.done").write_text(json.dumps(note | {"source": page}))
    run(*classify)
    assert not opened


def test_local_files_need_no_fsspec(model, tmp_path):
    disk = on_disk(tmp_path, CRAWL)
    program = "import sys; sys.modules['fsspec'] = None; import classificoogle.cli as c; c.main()"
    arguments = ["classify", model, disk / "crawl", "--output", disk / "out"]
    subprocess.run([sys.executable, "-c", program, *arguments], check=True)
