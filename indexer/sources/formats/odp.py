"""The Open Directory Project's `content.rdf.u8`.

Real dumps are not well-formed XML, so a parser would stop at the first bad byte. Their records are
flat and regular, and are cut out one by one instead.
"""

import re
from collections.abc import Iterator
from functools import lru_cache, partial
from typing import NoReturn

from classificoogle.domain.labels import Labels
from classificoogle.domain.page import Page, Skip
from classificoogle.indexer.sources.formats.registry import (
    Directory,
    Format,
    Match,
    Naming,
    wrong_kind,
)
from classificoogle.indexer.sources.formats.tags import unescaped
from classificoogle.indexer.sources.records.record import ReadOptions
from classificoogle.indexer.sources.streams import (
    DamagedSourceError,
    File,
    Source,
    damaged,
    open_source,
)
from classificoogle.indexer.sources.text import opening, read_chunks

_OPENING = re.compile(r"(?><[?!][^>]*+>\s*+)*+<(?:RDF\b|Topic\s+r:id|ExternalPage\b)")
_START = "<ExternalPage"
_END = "</ExternalPage>"
_ABOUT = re.compile(r"""\s[^>]*?about\s*=\s*(?:"([^"<]*)"|'([^'<]*)')""")
_SECTION = re.compile(r"""<Topic\s+r:id\s*=\s*(?:"([^"<]*)"|'([^'<]*)')""")
_UNREADABLE = re.compile(r"[\x00-\x1f\ufffd]")
_MAX_PIECE = 4_000_000


class Odp(Format):
    name = "ODP"

    def match(self, source: Source) -> Match:
        return Match.CONTENT if _OPENING.match(opening(source.head)) else Match.NONE

    def read(self, source: Source, options: ReadOptions) -> NoReturn:
        raise wrong_kind(source.name, "a directory of links", "crawl")

    def directory(self, source: Source, once: bool) -> Directory:
        if once:
            return partial(_links, source)
        return partial(_links_anew, source.rereadable("Without categories, an ODP dump"))


def _links_anew(file: File, category_of: Naming) -> Iterator[Page | Skip]:
    with open_source(file) as reopened:
        yield from _links(reopened, category_of)


def _links(source: Source, category_of: Naming) -> Iterator[Page | Skip]:
    name_of = lru_cache(maxsize=64)(lambda path: category_of(unescaped(path).strip()))
    pieces = _pieces(source)
    after, newlines = next(pieces)
    line, section = 1 + newlines, ""
    for piece, newlines in pieces:
        if "<Topic" in after and (sections := _SECTION.findall(after)):
            section = "".join(sections[-1])
        record, ended, after = piece.partition(_END)
        # Early dumps give the path only in the section above the records.
        path = record.partition("<topic>")[2].partition("</topic>")[0] or section
        if not ended:
            after = piece
            yield Skip(f"{source.name}:{line}", "bad_record", "The record is cut short.")
        elif "\ufffd" in path and name_of(path) is None:
            yield Skip(f"{source.name}:{line}", "bad_record", "The record's path is not UTF-8.")
        elif category := name_of(path):
            yield _link(record, category, f"{source.name}:{line}")
        line += newlines
    if "</RDF>" not in after and b"<RDF" in source.head:
        raise damaged(source.name, "it has no closing </RDF>")


def _link(record: str, category: str, origin: str) -> Page | Skip:
    about = _ABOUT.match(record)
    url = unescaped(about[1] or about[2] or "").strip() if about else ""
    if not url or _UNREADABLE.search(url):
        return Skip(origin, "bad_url", f"The record has no readable URL: {url[:200]!r}.")
    return Page(url=url, labels=Labels(category), origin=origin)


def _pieces(source: Source) -> Iterator[tuple[str, int]]:
    """What comes before the first record, then each record with all up to the next one.

    Each comes with its number of lines. The middle of a very long piece is left out.
    """
    rest, dropped = "", 0
    try:
        for chunk in read_chunks(source):
            *whole, rest = (rest + chunk).split(_START)
            for piece in whole:
                yield piece, piece.count("\n") + dropped
                dropped = 0
            if len(rest) > _MAX_PIECE:
                keep = _MAX_PIECE // 4
                dropped += rest.count("\n", keep, -keep)
                rest = rest[:keep] + rest[-keep:]
    except DamagedSourceError:
        yield rest, 0
        raise
    yield rest, 0
