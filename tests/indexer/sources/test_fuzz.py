"""Whatever a file holds, a reader gives storable records or one of our errors."""

import gzip
import io
import json
import tarfile
import zipfile
from dataclasses import astuple

import pytest
from hypothesis import given
from hypothesis import strategies as st

from classificoogle.domain.errors import ClassificoogleError
from classificoogle.indexer.sources import read_links, read_pages, read_records
from classificoogle.indexer.sources.directories import read_categories
from tests.support.sources import warc_response, write_workbook

SEEDS = {
    "a.jsonl": b'{"id": 1, "html": "<p>a", "category": "x"}\n{"url": "a.test", "split": "test"}\n',
    "a.json": b'[\n {"name": "a", "path": ["Top/A"], "text": "b"},\n {"url": "a.test"}\n]',
    "a.csv": b'Title\nurl,html,label\na.test,"<p>a\n""b""",x\nb.test,<p>c,y\n',
    "a.txt": b"sep=;\nhttp://a.test/;x\nb.test;y\n",
    "a.yaml": b"a:\n  - Top/A\nb: Top/B\n",
    "a.warc": warc_response(
        "http://a.test/", b"4\r\n<p>a\r\n0\r\n\r\n", "Transfer-Encoding: chunked"
    )
    * 2,
    "a.rdf": b'<RDF><Topic r:id="Top/A"/><ExternalPage about="http://a.test/&amp;">'
    b"<topic>Top/A</topic></ExternalPage></RDF>",
}
PIECES = [
    *(b'"', b"\n", b"\r", b",", b"\t", b"\0", b"\xff\xfe", b"\xef\xbb\xbf", b"{", b"[", b"<", b"-"),
    *(b"\\ud800", b"&#0;", b"&#xd800;", b"9" * 30, b"null", b"\xc2\xb2", b" ", b":", b"="),
]
EDITS = st.lists(
    st.tuples(st.floats(0, 1), st.integers(0, 30), st.sampled_from(PIECES) | st.binary(max_size=6)),
    max_size=4,
)
READERS = (
    read_pages,
    read_links,
    lambda path: read_links(path, categories={"a": ["A"], "b": ["x"]}),
    lambda path: (record.entry for record in read_records(path)),
)


def edited(content, edits):
    for share, length, piece in edits:
        at = int(share * len(content))
        content = content[:at] + piece + content[at + length :]
    return content


def check(path, content):
    path.write_bytes(content)
    for read in (*READERS, None):
        try:
            found = list(map(astuple, read(path))) if read else read_categories(path)
        except ClassificoogleError as error:
            found = error.message
        # A lone surrogate would fail here, as it would on its way to the engine.
        assert json.dumps(found, ensure_ascii=False, default=repr).encode()


@pytest.mark.parametrize("name", SEEDS)
@given(edits=EDITS, packed_edits=st.none() | EDITS)
def test_damaged_text_formats(tmp_path, name, edits, packed_edits):
    content = edited(SEEDS[name], edits)
    if packed_edits is not None:
        content = edited(gzip.compress(content, mtime=0), packed_edits)
    check(tmp_path / name, content)


@given(st.lists(st.sampled_from(PIECES) | st.binary(max_size=20)), st.sampled_from(sorted(SEEDS)))
def test_noise(tmp_path, pieces, name):
    check(tmp_path / name, b"".join(pieces))


@given(part=st.integers(0, 20), edits=EDITS)
def test_damaged_workbooks(tmp_path, part, edits):
    whole = write_workbook(tmp_path / "a.xlsx", [["url", "label"], [("A", "http://a.test/"), 1]])
    buffer = io.BytesIO()
    with zipfile.ZipFile(whole) as source, zipfile.ZipFile(buffer, "w") as copy:
        names = source.namelist()
        for name in names:
            copy.writestr(
                name, edited(source.read(name), edits * (name == names[part % len(names)]))
            )
    check(whole, buffer.getvalue())


@given(edits=EDITS, archive_edits=EDITS)
def test_damaged_curlie_archives(tmp_path, edits, archive_edits):
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w") as archive:
        for kind, rows in (("c", b"http://a.test/\tT\tD\t1\n"), ("s", b"1\tA/B\t1\tD\t\n")):
            content = edited(rows * 3, edits)
            member = tarfile.TarInfo(f"rdf-Top-{kind}.tsv")
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))
    check(tmp_path / "a.tar", edited(buffer.getvalue()[:2048], archive_edits))
