"""Web archives, and Common Crawl's WET files of their texts."""

import re
import zlib
from collections.abc import Iterator
from contextlib import suppress
from io import BytesIO
from typing import IO
from urllib.parse import urljoin

import brotli

from classificoogle.domain.errors import ClassificoogleError
from classificoogle.domain.page import Page, Skip
from classificoogle.indexer.sources.formats.page import is_markup
from classificoogle.indexer.sources.formats.registry import Format, Match, wrong_kind
from classificoogle.indexer.sources.records.record import ReadOptions, Record, Use, record_of
from classificoogle.indexer.sources.streams import Source
from classificoogle.reading.decoding.encoding import Utf8, is_packed, to_utf8
from classificoogle.reading.limits import MAX_PAGE_BYTES, check_size
from classificoogle.runtime.zstd import zstd

_BLOCK = 1 << 16
_MOST_HEADER_BYTES = 1 << 20
_WITH_PAGES = ("response", "resource", "conversion")
_CUT = "The file ends inside this record."

_OPENINGS = (b"WARC/1.1", b"WARC/1.0", b"WARC/0.17", b"WARC/0.18")
# Those that are read, of a record or its response. A value may go on in indented lines.
_FIELD = re.compile(
    rb"\n(warc-(?:type|target-uri|segment-number)|content-(?:length|type|encoding)"
    rb"|transfer-encoding|location)[ \t]*:(.*(?:\n[ \t]+\S.*)*)",
    re.I,
)
_STATUS = re.compile(rb"\S* +(\S*)")
_END_OF_HEADERS = re.compile(rb"\n[ \t\r]*\n")
_INTERIM = ("100", "102", "103")

# By their names in lower case.
_Fields = dict[bytes, str]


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


def _entries(source: Source, options: ReadOptions) -> Iterator[Page | Skip]:
    """Each response with a page once. Requests, revisits, redirects and images are passed over.

    A bad record does not end the reading, which goes on at the next.
    """
    stream, number, lost = source.stream, 0, False
    while line := stream.readline(_BLOCK):
        if line.isspace():
            continue
        if line.strip() in _OPENINGS:
            number, lost = number + 1, False
            origin = f"{source.name}:record {number}"
            if (fields := _record_fields(stream)) is None:
                yield Skip(origin, "damaged_source", _CUT)
            elif b"content-length" not in fields:
                continue  # Its block is reported as what follows it.
            elif entry := _entry(fields, stream, origin, options):
                yield entry
            else:
                options.note("Records passed over, such as requests, redirects and images", origin)
        elif any(opening.startswith(line) for opening in _OPENINGS):
            yield Skip(f"{source.name}:record {number + 1}", "damaged_source", _CUT)
        elif not lost:
            lost = True
            yield Skip(
                f"{source.name}:record {number}",
                "bad_record",
                "What follows this record is not WARC, and was left out up to the next one.",
            )


def _record_fields(stream: IO[bytes]) -> _Fields | None:
    """None if the file ends among them."""
    lines, left = [b"\n"], _MOST_HEADER_BYTES
    while left and not (line := stream.readline(left)).isspace():
        if not line:
            return None
        lines.append(line)
        left -= len(line)
    return _fields(b"".join(lines))


def _fields(headers: bytes) -> _Fields:
    """Of several with one name, the first counts."""
    fields = {}
    for name, value in reversed(_FIELD.findall(headers)):
        value = b" ".join(value.split()) if b"\n" in value else value.strip()
        try:
            fields[name.lower()] = value.decode()
        except UnicodeDecodeError:
            fields[name.lower()] = value.decode("latin-1")
    return fields


def _entry(
    fields: _Fields, stream: IO[bytes], origin: str, options: ReadOptions
) -> Page | Skip | None:
    kind, digits = fields.get(b"warc-type"), fields[b"content-length"][:20]
    length = int(digits) if digits.isdecimal() else 0
    url = fields.get(b"warc-target-uri", "").replace(" ", "%20")
    url = url[1:-1] if url.startswith("<") and url.endswith(">") else url  # As wget writes it.
    is_reply = kind in _WITH_PAGES and url.startswith(("http:", "https:"))
    block = stream.read(min(length, MAX_PAGE_BYTES + _BLOCK)) if is_reply else b""
    left = length - len(block)
    while left and (passed := stream.read(min(left, _BLOCK))):
        left -= len(passed)
    if left:
        return Skip(origin, "damaged_source", _CUT, url or None)
    if not is_reply:
        return None
    if fields.get(b"warc-segment-number"):
        return Skip(
            origin, "bad_record", "The record is split into segments, which are not joined.", url
        )
    content_type = fields.get(b"content-type") or "text/plain"
    try:
        if kind == "conversion" and content_type.lower().startswith("text/plain"):
            check_size(length)
            return Page(text=block.decode(errors="replace"), url=url, origin=origin)
        # Some crawlers store a response without its HTTP headers.
        is_http = kind == "response" and not block[:99].lstrip().startswith(b"<")
        reply = _response(block) if is_http else ("200", fields, block)
        html = _html(*reply, url, length, options) if block else None
    except ClassificoogleError as error:
        return Skip(origin, error.code, error.message, url)
    if html is None:
        return None
    page = Utf8(html) if options.use is Use.CLASSIFY else html.decode(errors="replace")
    return Page(page, url=url, origin=origin)


def _response(block: bytes) -> tuple[str, _Fields, bytes]:
    """The status, fields and body of the first one that is final."""
    start = 0
    while True:
        end = blank.end() if (blank := _END_OF_HEADERS.search(block, start)) else len(block)
        status = found[1].decode("latin-1") if (found := _STATUS.match(block, start)) else ""
        if status not in _INTERIM or end >= min(_BLOCK, len(block)):
            return status, _fields(block[start:end]), block[end:]
        start = end


def _html(
    status: str, fields: _Fields, body: bytes, url: str, length: int, options: ReadOptions
) -> bytes | None:
    """As UTF-8. `length` is that of the whole record's block."""
    content_type = fields.get(b"content-type", "").lower()
    if options.on_redirect and status.startswith("3") and (location := fields.get(b"location")):
        with suppress(ValueError):
            options.on_redirect(url, urljoin(url, location))
    if status.startswith(("1", "3")) or content_type.startswith("image/"):
        return None
    if "chunked" in fields.get(b"transfer-encoding", "").lower():
        from warcio.bufferedreaders import ChunkedDataReader

        body = ChunkedDataReader(BytesIO(body)).read()
    if encodings := fields.get(b"content-encoding"):
        for encoding in reversed(encodings.split(",")[:3]):
            body = _unpacked(body, encoding.strip().lower())
    if not ("html" in content_type or _is_undeclared_page(body, content_type)):
        return None
    if not status.startswith("2"):
        raise ClassificoogleError("http_error", f"{url} answered with HTTP status {status[:10]}.")
    check_size(length - _BLOCK)
    return to_utf8(body, content_type)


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
