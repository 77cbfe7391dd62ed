"""A file that is one page."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from classificoogle.domain.labels import Labels
from classificoogle.domain.page import Page, Skip
from classificoogle.indexer.sources.formats.registry import Format, Match, wrong_kind
from classificoogle.indexer.sources.records.record import ReadOptions, Record, Use, record_of
from classificoogle.indexer.sources.streams import Source, printable
from classificoogle.indexer.sources.text import MAX_RECORD_CHARACTERS, opening
from classificoogle.reading.decoding.responses import is_mhtml
from classificoogle.reading.decoding.sniffing import is_pdf

PAGE_SUFFIXES = (".html", ".htm", ".xhtml", ".shtml", ".mhtml", ".mht")
# Mirroring tools write a URL as a file name like "http_^^example.org^docs^".
URL_NAME = re.compile(r"(https?|ftp|file)[_:](\^.+)")

_LONGEST_PATH = 500
_PORT = re.compile(r"^(//[^/_]+)_(\d+)(?=/|$)")
_BINARY = re.compile(rb"%PDF-|\x89PNG|GIF8[79]a|\xff\xd8\xff|RIFF....WEBP", re.S)
_CONTROL = re.compile(r"[\x00-\x08\x0e-\x19]")
_MARKUP = re.compile(r"<[a-zA-Z!?/]|HTTP/\d[^\n]*\n|(?:[\w-]+: [^\n]*\n)+\s*<")
# A server's warning or a stray word may stand before a page. In a table, a separator would.
_LATE_PAGE = re.compile(r'[^"\t,;|]{0,2000}?<(?:!doctype html|html|head|body)[\s>]', re.I)


class SinglePage(Format):
    name = "HTML"

    def match(self, source: Source) -> Match:
        # Reading a binary file as a page ends in `not_html`, as it does wherever one turns up.
        if _BINARY.match(source.head):
            return Match.KIND
        if source.suffix in PAGE_SUFFIXES:
            return Match.NAME
        if is_mhtml(source.head):
            return Match.CONTENT
        text = opening(source.head)
        is_binary = len(_CONTROL.findall(text)) > 3 + len(text) / 50
        is_page = _MARKUP.match(text) or _LATE_PAGE.match(text) or is_pdf(source.head)
        return Match.GUESS if is_page or is_binary else Match.NONE

    def read(self, source: Source, options: ReadOptions) -> list[Record]:
        if options.use is Use.CRAWL:
            raise wrong_kind(source.name, "not a list of links", "load")
        return [file_record(read_single_page(source), options.use)]


def is_markup(head: bytes) -> bool:
    """Whether a file opens as a page, a saved HTTP response or MHTML does."""
    return bool(_MARKUP.match(opening(head))) or is_mhtml(head)


def read_single_page(
    source: Source, category: str | None = None, folders: Sequence[str] = ()
) -> Page | Skip:
    html = source.stream.read(MAX_RECORD_CHARACTERS)
    if len(html) == MAX_RECORD_CHARACTERS:
        return Skip(source.name, "too_large", "The file is too large to be a page.")
    name = Path(source.name).name
    file = printable("/".join([*folders, name]))[-_LONGEST_PATH:]
    return Page(html, url=_url_in(name), labels=Labels(category), origin=source.name, file=file)


def file_record(entry: Page | Skip, use: Use) -> Record:
    # A result is known by its file. A stored page is not: it stays the same page when it is moved.
    named = replace(entry, id=entry.origin) if use is Use.CLASSIFY else entry
    return record_of(named, "file", entry.origin)


def _url_in(name: str) -> str | None:
    match = URL_NAME.fullmatch(name)
    if match is None or match[1] == "file":
        return None
    return match[1] + ":" + _PORT.sub(r"\1:\2", match[2].replace("^", "/"))
