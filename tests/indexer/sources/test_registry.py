import pytest

from classificoogle.indexer.sources.formats.registry import format_of
from classificoogle.indexer.sources.streams import open_source


def tar(first_member):
    return first_member.ljust(257, b"\0") + b"ustar\0"


@pytest.mark.parametrize(
    ("name", "content", "expected"),
    [
        ("a.html", b"WARC/1.0\r\n", "WARC"),
        ("a.html", b'{"html": "<p>"}', "JSON Lines"),
        ("a.csv", b"<RDF>", "ODP"),
        ("a.csv", b"PK\x03\x04" + bytes(26) + b"[Content_Types].xml", "Excel"),
        ("a.xlsx", b"PK\x03\x04", "Excel"),
        ("a.csv", b"PK\x03\x04" + bytes(26) + b"pages/", "zip"),
        ("a.csv", b"%PDF-1.7", "HTML"),
        ("a.csv", b"<p>A page,Robotics", "CSV"),
        ("a.txt", b"<p>A page", "HTML"),
        ("a.txt", b"example.org", "CSV"),
        ("a.jsonl", b'# A remark\n{"html": "<p>"}', "JSON Lines"),
        ("a.html", b"PK\x03\x04", "HTML"),
        ("a.html", b"PAR1", "HTML"),
        ("a.html", tar(b"pages/"), "HTML"),
        ("a", b"PAR1", "Parquet"),
        ("a", b"PARENT,url", "CSV"),
        # A tar file opens with a name, which may look like a magic number.
        ("a", tar(b"PAR1/"), "Curlie"),
        ("a", tar(b"GIF89a/"), "Curlie"),
    ],
)
def test_the_surest_format_wins(name, content, expected, tmp_path):
    (tmp_path / name).write_bytes(content)
    with open_source(tmp_path / name) as source:
        assert format_of(source).name == expected
