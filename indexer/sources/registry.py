"""Telling what a source holds. Content decides; the name only settles a doubt."""

import re
from enum import Enum, auto

from classificoogle.domain.errors import ClassificoogleError
from classificoogle.indexer.sources.streams import Source
from classificoogle.indexer.sources.text import unicode_encoding

PAGE_SUFFIXES = (".html", ".htm", ".xhtml", ".shtml")
TABLE_SUFFIXES = (".csv", ".tsv", ".tab")

_ZIP = b"PK\x03\x04"
_REFUSED = {
    b"\xd0\xcf\x11\xe0": "an old or password-protected Office file. Save it as .xlsx or .csv",
    b"\x28\xb5\x2f\xfd": "packed with Zstandard. Unpack it first",
    b"PAR1": "a Parquet file. Save it as JSON Lines or CSV",
}
_BINARY = re.compile(rb"%PDF-|\x89PNG|GIF8[79]a|\xff\xd8\xff|RIFF....WEBP|PK\x03\x04", re.S)
_CONTROL = re.compile(r"[\x00-\x08\x0e-\x19]")
_MARKUP = re.compile(r"<[a-zA-Z!?/]")
_SAVED_RESPONSE = re.compile(r"(?:HTTP/\d[^\n]*\n|(?:[\w-]+: [^\n]*\n)+\s*<)")
_DIRECTORY = re.compile(
    r"(?:<[?!][^>]*+>\s*+)*+<(?:RDF\b|Topic\s+r:id|ExternalPage\b)",
)
# A server's warning or a stray word may stand before a page. In a table, a separator would.
_LATE_PAGE = re.compile(r'[^"\t,;|]{0,2000}?<(?:!doctype html|html|head|body)[\s>]', re.I)
_JSON = re.compile(r'(?:\[\s*)?\{\s*["}]')
_JSON_LINE = re.compile(r'^\{\s*"', re.M)


class Format(Enum):
    CURLIE = auto()
    JSON_LINES = auto()
    ODP = auto()
    PAGE = auto()
    TEXT = auto()  # Delimited, a plain list, or prose.
    WARC = auto()
    WORKBOOK = auto()


def format_of(source: Source) -> Format:
    return _binary_format(source) or _text_format(source.suffix, _opening(source.head))


def is_markup(head: bytes) -> bool:
    """Whether a file opens as a page or a saved HTTP response does."""
    return _opens_as_page(_opening(head))


def _opens_as_page(text: str) -> bool:
    return bool(_MARKUP.match(text) or _SAVED_RESPONSE.match(text))


def _binary_format(source: Source) -> Format | None:
    head = source.head
    if head[:100].lstrip().startswith(b"WARC/"):
        return Format.WARC
    if head[257:263] in (b"ustar\0", b"ustar "):
        return Format.PAGE if source.suffix in PAGE_SUFFIXES else Format.CURLIE
    if source.suffix not in PAGE_SUFFIXES:
        if head.startswith(_ZIP):
            return Format.WORKBOOK
        for magic, remedy in _REFUSED.items():
            if head.startswith(magic):
                raise ClassificoogleError("bad_source", f"{source.name} is {remedy}.")
    # Reading it as a page ends in `not_html`, as it does wherever such a file turns up.
    return Format.PAGE if _BINARY.match(head) or head.startswith(tuple(_REFUSED)) else None


def _text_format(suffix: str, text: str) -> Format:
    if _DIRECTORY.match(text):
        return Format.ODP
    if _JSON.match(text):
        return Format.JSON_LINES
    if suffix in (".jsonl", ".ndjson", ".json") and (not text or _JSON_LINE.search(text)):
        return Format.JSON_LINES
    if suffix in TABLE_SUFFIXES:
        return Format.TEXT
    if suffix in PAGE_SUFFIXES or _opens_as_page(text) or _LATE_PAGE.match(text):
        return Format.PAGE
    return Format.PAGE if len(_CONTROL.findall(text)) > 3 + len(text) / 50 else Format.TEXT


def _opening(head: bytes) -> str:
    return head.decode(unicode_encoding(head) or "utf-8", "replace").lstrip("\ufeff \t\r\n")
