import gzip
import zlib

import brotli
import pytest

from classificoogle.indexer.sources import read_pages, read_records
from classificoogle.reading.limits import MAX_PAGE_BYTES
from classificoogle.runtime.zstd import zstd
from tests.support.sources import brief, warc_record, warc_response

URL = "http://a.test/"
HTML = "<p>Привет, мир"
BODY = HTML.encode()
GOOD = warc_response("http://good.test/", BODY)


@pytest.fixture
def read(tmp_path):
    def read(*records, labels=None):
        (tmp_path / "crawl").write_bytes(b"".join(records))
        (tmp_path / "labels.csv").write_text(labels or "")
        return list(read_pages(tmp_path / "crawl", labels=labels and tmp_path / "labels.csv"))

    return read


def chunked(body):
    return b"".join(b"%x\r\n%s\r\n" % (len(part), part) for part in (body[:5], body[5:], b""))


@pytest.mark.parametrize(
    ("name", "urls"),
    [
        ("20130729-heritrix-original.warc.gz", ["http://www.bl.uk/"]),
        ("20130729-heritrix-revisit-with-http-headers.warc.gz", []),
        ("example-iana.org-chunked.warc", ["http://www.iana.org/"]),
        ("example-resource.warc.gz", ["http://example.com/"]),
        ("example-wget-bad-target-uri.warc.gz", ["http://example.com/"]),
        ("example.warc", ["http://example.com/"]),
        ("example.warc.gz", ["http://example.com/"]),
        ("post-test.warc.gz", []),
        ("whirlwind.warc.gz", ["https://an.wikipedia.org/wiki/Escopete"]),
    ],
)
def test_archives_of_real_crawlers(shared, name, urls):
    pages = list(read_pages(shared / "formats/warc" / name))

    assert brief(pages, "url") == [(url,) for url in urls]
    assert all(page.html.rstrip().endswith("</html>") for page in pages)


@pytest.mark.parametrize(
    "record",
    [
        warc_response(URL, HTML.encode("koi8-r"), content_type="text/html; charset=KOI8-R"),
        warc_response(URL, BODY, content_type=""),
        warc_response(URL, chunked(BODY), "Transfer-Encoding: Chunked"),
        warc_response(
            URL,
            chunked(gzip.compress(BODY)),
            "Transfer-Encoding: chunked",
            "Content-Encoding: gzip",
        ),
        warc_response(URL, brotli.compress(BODY), "Content-Encoding: br"),
        warc_response(URL, zlib.compress(BODY, wbits=-15), "Content-Encoding: deflate"),
        warc_response(URL, BODY, "Transfer-Encoding: chunked", "Content-Encoding: gzip"),
        warc_response(
            URL, zstd.compress(BODY[:4]) + zstd.compress(BODY[4:]), "Content-Encoding: zstd"
        ),
        warc_response(URL, zstd.compress(gzip.compress(BODY)), "Content-Encoding: gzip, zstd"),
        warc_response(URL, BODY, "Content-Encoding: zstd"),
    ],
    ids=range(10),
)
def test_a_payload_is_read_as_a_browser_would(read, record):
    assert brief(read(record), "html") == [(HTML,)]


def test_only_pages_come_out(read):
    entries = read(
        warc_record("request", URL, b"GET / HTTP/1.1\r\n\r\n"),
        warc_record("revisit", URL, b"HTTP/1.1 200 OK\r\nContent-Type: text/html\r\n\r\n"),
        warc_response(URL, BODY, status=301),
        warc_response(URL, b"<svg/>", content_type="image/svg+xml"),
        warc_response(URL, b"p {}", content_type="text/css"),
        warc_response(URL, BODY, status=404),
        warc_response(URL, b"%PDF-1.4"),
        GOOD,
    )

    assert brief(entries, "html") == ["http_error", "not_html", (HTML,)]


@pytest.mark.parametrize(
    ("name", "pack"), [("gzip", gzip.compress), ("br", brotli.compress), ("zstd", zstd.compress)]
)
def test_a_payload_that_unpacks_without_end_is_refused(read, name, pack):
    record = warc_response(URL, pack(bytes(MAX_PAGE_BYTES * 2)), f"Content-Encoding: {name}")

    assert brief(read(record, GOOD), "html") == ["too_large", (HTML,)]


def test_damage_costs_only_the_damaged_records(read):
    no_length = GOOD.replace(b"Content-Length", b"Content-Lost")

    entries = read(GOOD, b"noise\r\nmore noise\r\n", GOOD, no_length, GOOD, GOOD[:-12])

    assert brief(entries, "html") == [*[(HTML,), "bad_record"] * 2, (HTML,), "damaged_source"]


def test_labels_come_from_a_list_as_people_write_urls(read):
    entries = read(
        warc_response("https://www.a.test/", BODY),
        warc_response("http://b.test/", b"", "Location: /home", status=302),
        warc_response("http://b.test/home", BODY),
        GOOD,
        labels="url,category,split\nA.test,x,test\nhttp://b.test,y,\na.test/,z,\n",
    )

    assert brief(entries, "category", "split") == [
        *("label_conflict", ("x", "test"), ("y", None), (None, None))
    ]


def test_labels_that_fit_no_page_are_reported(read):
    assert brief(read(GOOD, labels="other.test,x"), "category") == [(None,), "labels_unused"]


def test_a_wet_file_gives_texts(read, tmp_path):
    text = "Привет\n<p> is a tag"
    record = warc_record("conversion", URL, text.encode())
    record = record.replace(b"application/http; msgtype=conversion", b"text/plain")

    entries = read(gzip.compress(warc_record("warcinfo", "", b"a: b")), gzip.compress(record))

    assert brief(entries, "url", "text", "html") == [(URL, text, None)]
    assert next(read_records(tmp_path / "crawl")).whole()[1:3] == (["url", "text"], [URL, text])


def test_labels_tell_the_routes_of_an_app_apart_where_its_pages_have_them(read):
    urls = ("http://a.test/#/roses", "http://a.test/#/bread", "http://b.test/")
    labels = "a.test/#/bread,x\na.test/#/roses,y\nb.test/#/home,z"

    entries = read(*(warc_response(url, BODY) for url in urls), labels=labels)

    assert brief(entries, "category") == [("y",), ("x",), ("z",)]


def test_a_file_that_ends_anywhere_in_a_record_is_cut_short(read):
    for end in range(1, len(GOOD) - 4):
        assert brief(read(GOOD, GOOD[:end]), "html") == [(HTML,), "damaged_source"], end


def test_a_page_may_follow_an_interim_response_or_no_headers_at_all(read):
    answer = b"HTTP/1.1 200 OK\r\nContent-Type: text/html\r\n\r\n" + BODY
    hinted = warc_record(
        "response", URL, b"HTTP/1.1 103 Early Hints\r\nLink: </a>\r\n\r\n" + answer
    )
    bare = warc_record("response", URL, b"<html>\n\n" + BODY)

    assert brief(read(hinted, bare), "html") == [(HTML,), (f"<html>\n\n{HTML}",)]


def test_headers_are_read_however_they_are_spelled(tmp_path):
    answer = b"HTTP/1.0 200\ncontent-TYPE :text/html;\n\tcharset=koi8-r\nContent-Type: a/b\n\n"
    record = warc_record("response", "<http://a.test/é b>", answer + HTML.encode("koi8-r"))
    (tmp_path / "crawl").write_bytes(record.replace(b"WARC-Type", b"warc-type"))

    [found] = read_records(tmp_path / "crawl")

    assert found.whole().cells == ["http://a.test/é%20b", HTML]


def test_the_first_segment_of_a_page_is_not_the_page(read):
    first = GOOD.replace(b"WARC-Type", b"WARC-Segment-Number: 1\r\nWARC-Type")

    assert brief(read(first)) == ["bad_record"]
