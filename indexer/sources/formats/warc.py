"""Web archives, and Common Crawl's WET files of their texts."""

import logging
import zlib
from collections.abc import Iterator
from contextlib import suppress
from io import BytesIO
from typing import Any
from urllib.parse import urljoin

import brotli

from classificoogle.domain.errors import ClassificoogleError
from classificoogle.domain.page import Page, Skip
from classificoogle.indexer.sources.formats.page import is_markup
from classificoogle.indexer.sources.formats.registry import Format, Match, wrong_kind
from classificoogle.indexer.sources.records.record import ReadOptions, Record, Use, record_of
from classificoogle.indexer.sources.streams import Source
from classificoogle.reading.decoding.encoding import decode, is_packed
from classificoogle.reading.limits import MAX_PAGE_BYTES, check_size
from classificoogle.runtime.zstd import zstd

_BLOCK = 1 << 16
_MOST_HEADER_BYTES = 1 << 20
_WITH_PAGES = ("response", "resource", "conversion")
_CUT = "The file ends inside this record."

logging.getLogger("warcio").setLevel(logging.ERROR)  # It warns of each URL that it repairs.


class Warc(Format):
    name = "WARC"

    def match(self, source: Source) -> Match:
        return Match.SIGNATURE if source.head[:100].lstrip().startswith(b"WARC/") else Match.NONE

    def read(self, source: Source, options: ReadOptions) -> Iterator[Record]:
        if options.use is Use.CRAWL:
            raise wrong_kind(source.name, "not a list of links", "load")
        for entry in _entries(source, options):
            record = record_of(entry, "url", entry.url if isinstance(entry, Page) else entry.id)
            if isinstance(entry, Page) and entry.html is None:
                record = record._replace(html=("text", entry.text))
            yield record


class _Bounded:
    """A record's stream. warcio would read headers of any length, line by line."""

    def __init__(self, source: Source) -> None:
        self.read, self._readline = source.stream.read, source.stream.readline
        self._left = _MOST_HEADER_BYTES
        self.has_ended = False

    def readline(self) -> bytes:
        line = self._readline(self._left)
        self.has_ended = not line and self._left > 0
        self._left -= len(line)
        return line


def _entries(source: Source, options: ReadOptions) -> Iterator[Page | Skip]:
    """Each response with a page once. Requests, revisits, redirects and images are passed over.

    warcio's own iterator ends at the first bad record. This one looks for the next.
    """
    from warcio.recordloader import ArcWarcRecordLoader

    loader = ArcWarcRecordLoader(verify_http=False)
    openings = {version.encode() for version in loader.WARC_TYPES}
    number, lost = 0, False
    while line := source.stream.readline(_BLOCK):
        if line.strip() in openings:
            number, lost = number + 1, False
            stream = _Bounded(source)
            record = loader.parse_record_stream(stream, line, "warc", no_record_parse=True)
            origin = f"{source.name}:record {number}"
            if stream.has_ended:
                yield Skip(origin, "damaged_source", _CUT)
            elif entry := _entry(record, origin, options):
                yield entry
            elif record.length is not None:
                options.note("Records passed over, such as requests, redirects and images", origin)
        elif line.strip() and any(opening.startswith(line) for opening in openings):
            yield Skip(f"{source.name}:record {number + 1}", "damaged_source", _CUT)
        elif line.strip() and not lost:
            lost = True
            yield Skip(
                f"{source.name}:record {number}",
                "bad_record",
                "What follows this record is not WARC, and was left out up to the next one.",
            )


def _entry(record: Any, origin: str, options: ReadOptions) -> Page | Skip | None:
    if record.length is None:
        return None  # Its block is reported as what follows it.
    url = record.rec_headers.get_header("WARC-Target-URI") or ""
    is_reply = record.rec_type in _WITH_PAGES and url.startswith(("http:", "https:"))
    block = BytesIO(record.raw_stream.read(MAX_PAGE_BYTES + _BLOCK) if is_reply else b"")
    while record.raw_stream.read(_BLOCK):
        pass
    if record.raw_stream.limit:
        return Skip(origin, "damaged_source", _CUT, url or None)
    if is_reply and record.rec_headers.get_header("WARC-Segment-Number"):
        return Skip(
            origin, "bad_record", "The record is split into segments, which are not joined.", url
        )
    content_type = (record.rec_headers.get_header("Content-Type") or "text/plain").lower()
    try:
        if is_reply and record.rec_type == "conversion" and content_type.startswith("text/plain"):
            check_size(record.length)
            return Page(text=block.getvalue().decode(errors="replace"), url=url, origin=origin)
        html = _html(record, url, block, options) if block.getbuffer().nbytes else None
    except ClassificoogleError as error:
        return Skip(origin, error.code, error.message, url)
    return None if html is None else Page(html, url=url, origin=origin)


def _html(record: Any, url: str, block: BytesIO, options: ReadOptions) -> str | None:
    from warcio.bufferedreaders import ChunkedDataReader
    from warcio.statusandheaders import StatusAndHeadersParser

    # Some crawlers store a response without its HTTP headers.
    is_http = record.rec_type == "response" and not block.getvalue()[:99].lstrip().startswith(b"<")
    parser = StatusAndHeadersParser([], verify=False)
    headers = parser.parse(block) if is_http else record.rec_headers
    while (
        is_http
        and headers.get_statuscode() in ("100", "102", "103")
        and block.tell() < min(_BLOCK, record.length)
    ):
        headers = parser.parse(block)
    status = headers.get_statuscode() if is_http else "200"
    content_type = (headers.get_header("Content-Type") or "").lower()
    location = headers.get_header("Location")
    if status.startswith("3") and location and options.on_redirect:
        with suppress(ValueError):
            options.on_redirect(url, urljoin(url, location))
    if status.startswith(("1", "3")) or content_type.startswith("image/"):
        return None
    is_chunked = "chunked" in (headers.get_header("Transfer-Encoding") or "").lower()
    body = (ChunkedDataReader(block) if is_chunked else block).read()
    for encoding in reversed((headers.get_header("Content-Encoding") or "").split(",")[:3]):
        body = _unpacked(body, encoding.strip().lower())
    if not ("html" in content_type or _is_undeclared_page(body, content_type)):
        return None
    if not status.startswith("2"):
        raise ClassificoogleError("http_error", f"{url} answered with HTTP status {status[:10]}.")
    check_size(record.length - _BLOCK)
    return decode(body, content_type)


def _unpacked(body: bytes, encoding: str) -> bytes:
    """At most just over a page's limit. Some crawlers unpack a body and keep the header."""
    if encoding == "br":
        with suppress(brotli.error):
            return bytes(
                brotli.Decompressor().process(body, output_buffer_limit=MAX_PAGE_BYTES + 1)
            )
    elif encoding == "zstd":
        with suppress(zstd.ZstdError, EOFError), zstd.ZstdFile(BytesIO(body)) as frames:
            return bytes(frames.read(MAX_PAGE_BYTES + 1))
    elif encoding in ("gzip", "x-gzip", "deflate"):
        # With a gzip or zlib header, then as the bare stream that some servers call deflate.
        for window in (32 + zlib.MAX_WBITS, -zlib.MAX_WBITS)[: 2 if encoding == "deflate" else 1]:
            with suppress(zlib.error):
                return zlib.decompressobj(window).decompress(body, MAX_PAGE_BYTES + 1)
    return body


def _is_undeclared_page(body: bytes, content_type: str) -> bool:
    if is_packed(body):
        return True
    opening = body[:2000]
    has_root = b"<html" in opening.lower() or b"<!doctype html" in opening.lower()
    return is_markup(opening) and (has_root or not content_type)
