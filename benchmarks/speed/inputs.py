"""A corpus's pages, the files that hold them, and each side's model of it."""

import csv
import gzip
import html
import re
import sys
import tempfile
import uuid
from collections.abc import Iterable, Sequence
from itertools import cycle, islice
from pathlib import Path
from typing import NamedTuple

import orjson
import pyarrow as pa
import pyarrow.parquet as pq

import classificoogle
from benchmarks.speed import peers
from benchmarks.support.corpora import Record
from benchmarks.support.generated import generated_pages
from benchmarks.support.processes import measure
from tests.support.corpora import records

OURS, PEER, SOUP = "classificoogle", "fasttext", "soup"
SMALL, LARGE, TEXT, MANY_CATEGORIES = "webkb4", "wcxb", "webtopics", "10400x200"
EVERY_KIND = (SMALL, LARGE, TEXT, MANY_CATEGORIES)
PLAIN_TEXT = (TEXT, "webformats")
# Where pages are larger than this, an input has fewer of them.
PAGE_CHARACTERS = 15_000
PEER_SCRIPT = [sys.executable, "-m", "benchmarks.speed.peers"]
_FIT = """
import json, sys, classificoogle
rows = [json.loads(line) for line in open(sys.argv[1], "rb")]
pages = [row.get("html") or row["text"] for row in rows]
labels, urls = ([row.get(key) for row in rows] for key in ("category", "url"))
classificoogle.fit(pages, labels, urls, **json.loads(sys.argv[3])).save(sys.argv[2])
"""

Answer = str | None


class Page(NamedTuple):
    id: str
    url: str | None
    kind: str  # "html" or "text"
    content: str
    category: str
    is_test: bool

    def fields(self) -> Record:
        return {self.kind: self.content} | ({"url": self.url} if self.url else {})


class Corpus:
    def __init__(self, name: str, length: int, choices: dict[str, str], models: Path) -> None:
        self.name, self.length, self.choices, self._models = name, length, choices, models
        # A record with a URL and no page would be fetched.
        pages = [_page(name, each) for each in _records(name) if each["html"].strip()]
        self.train = [page for page in pages if not page.is_test]
        self.test = [page for page in pages if page.is_test][:length]
        self.kind = pages[0].kind
        self._answers: dict[str, dict[Page, Answer]] = {}

    def long_input(self, share: float = 1) -> list[Page]:
        """The test pages, then the training pages, over and over."""
        pages = self.test + self.train
        size = sum(len(page.content) for page in pages) / len(pages)
        return list(islice(cycle(pages), int(share * self.length * min(1, PAGE_CHARACTERS / size))))

    def model(self, side: str) -> Path:
        choices = [Path(each).name for each in self.choices.values()] if side == OURS else []
        if not (path := self._models / ".".join([self.name, *choices, side])).exists():
            with tempfile.TemporaryDirectory(dir=self._models) as folder:
                measure(self.training_command(side, Path(folder), made := Path(folder, path.name)))
                made.rename(path)
        return path

    def training_command(self, side: str, folder: Path, model: Path) -> list[object]:
        source = written(folder / "train.jsonl", self.train, is_labelled=True)
        if side == OURS:
            return [sys.executable, "-c", _FIT, source, model, orjson.dumps(self.choices).decode()]
        return [*PEER_SCRIPT, f"train_{side}", source, model]

    def expected(self, side: str, pages: Sequence[Page]) -> list[Answer]:
        known = self._answers.setdefault(side, {})
        if new := list(set(pages) - known.keys()):
            known.update(zip(new, answers_of(side, self.model(side), new), strict=True))
        return [known[page] for page in pages]


def answers_of(side: str, path: Path, pages: Sequence[Page]) -> list[Answer]:
    if side != OURS:
        peer = peers.load(path, pages[0].kind)
        return [category for category, _ in peer([page.content for page in pages])]
    model = classificoogle.load_model(path)
    return [our_answer(model, page.fields()) for page in pages]


def our_answer(model: classificoogle.Model, fields: Record) -> Answer:
    try:
        return model.classify(**fields).category
    except classificoogle.ClassificoogleError:
        return None


def _records(name: str) -> Iterable[Record]:
    if not (size := re.fullmatch(r"(\d+)x(\d+)", name)):
        return records(name)
    pages, categories = map(int, size.groups())
    test = (each | {"split": "test"} for each in generated_pages(pages // 5, categories, 2))
    return [*generated_pages(pages, categories, 1), *test]


def _page(corpus: str, record: Record) -> Page:
    label = record["category"], record.get("split") == "test"
    if corpus in PLAIN_TEXT:
        text = html.unescape(re.sub("<[^>]*>", "\n", record["html"])).strip()
        return Page(record["id"], None, "text", text, *label)
    return Page(record["id"], record.get("url"), "html", record["html"], *label)


def rows_of(pages: Sequence[Page], is_labelled: bool = False) -> list[Record]:
    """A row's id is its place."""
    return [
        {"id": str(place), **page.fields()} | ({"category": page.category} if is_labelled else {})
        for place, page in enumerate(pages)
    ]


def written(path: Path, pages: Sequence[Page], is_labelled: bool = False) -> Path:
    """A file of the pages, in the format that its name says. One that is there already stays."""
    if path.exists():
        return path
    path.parent.mkdir(exist_ok=True)
    rows = rows_of(pages, is_labelled)
    if path.suffix == ".parquet":
        pq.write_table(pa.Table.from_pylist(rows), path, use_dictionary=False, write_batch_size=32)
    elif path.suffix == ".csv":
        with path.open("w", newline="", encoding="utf-8") as file:
            csv.writer(file).writerows([rows[0], *(row.values() for row in rows)])
    else:
        encode = {".jsonl": _line, ".warc": _response, ".gz": _gzipped_response}[path.suffix]
        with path.open("wb") as file:
            file.writelines(map(encode, rows))
    return path


def _line(row: Record) -> bytes:
    return orjson.dumps(row) + b"\n"


def _response(row: Record) -> bytes:
    block = b"HTTP/1.1 200 OK\r\nContent-Type: text/html; charset=utf-8\r\n\r\n"
    block += row["html"].encode()
    head = (
        "WARC/1.1\r\nWARC-Type: response\r\nWARC-Date: 2026-01-01T00:00:00Z\r\n"
        f"WARC-Record-ID: <{uuid.uuid4().urn}>\r\nWARC-Target-URI: {row['url']}\r\n"
        f"Content-Type: application/http; msgtype=response\r\nContent-Length: {len(block)}\r\n\r\n"
    )
    return head.encode() + block + b"\r\n\r\n"


def _gzipped_response(row: Record) -> bytes:
    return gzip.compress(_response(row), 3)


def categories_in(path: Path) -> list[Answer]:
    """Of an output file, or a folder of Parquet files."""
    if path.suffix == ".jsonl":
        return [orjson.loads(line).get("category") for line in path.read_bytes().splitlines()]
    if path.suffix == ".csv":
        csv.field_size_limit(sys.maxsize)
        with path.open(newline="", encoding="utf-8-sig") as file:
            return [row["category"] or None for row in csv.DictReader(file)]
    table = pq.read_table(path, columns=["id", "category"])
    return table.take(table["id"].cast("int64").to_numpy().argsort())["category"].to_pylist()
