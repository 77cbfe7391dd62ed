"""The way in for each use of a source, whatever its format."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from classificoogle.domain.errors import ClassificoogleError
from classificoogle.domain.page import Page, Skip
from classificoogle.indexer.sources.columns import Columns
from classificoogle.indexer.sources.directories import Chooser, Naming, narrowed, read_directory
from classificoogle.indexer.sources.folders import read_folder, read_single_page
from classificoogle.indexer.sources.formats.curlie import is_curlie_folder, read_curlie
from classificoogle.indexer.sources.formats.jsonl import read_json_lines
from classificoogle.indexer.sources.formats.odp import read_odp
from classificoogle.indexer.sources.records import Record, Use, looks_like_url
from classificoogle.indexer.sources.registry import TABLE_SUFFIXES, Format, format_of
from classificoogle.indexer.sources.streams import (
    HEAD_BYTES,
    STDIN,
    DamagedSourceError,
    Source,
    open_source,
    printable,
)
from classificoogle.indexer.sources.tables.delimited import delimited_rows
from classificoogle.indexer.sources.tables.header import NoTableError
from classificoogle.indexer.sources.tables.rows import read_table

if TYPE_CHECKING:
    from classificoogle.indexer.sources.formats.warc import OnRedirect

_UNCHOSEN = Columns()

# A mistyped file name must not be looked up as a host.
_FILE_NAME = re.compile(
    r"[^/]*\.(?:[sx]?html?|php|aspx?|csv|tsv|tab|txt|md|xlsx?|ods|(?:nd)?jsonl?|warc|xml|rdf|u8"
    r"|gz|xz|bz2|zip|tar|tgz|pdf|model|list)(?:/|$)",
    re.I,
)


def read_pages(
    path: Path, columns: Columns = _UNCHOSEN, labels: Path | None = None
) -> Iterator[Page | Skip]:
    """The pages of a file, a folder, or standard input ("-").

    `labels` is a list of URLs, whose category, site and split go to the pages with those URLs.
    """
    path = Path(path)
    if labels is None:
        return (record.entry for record in _read(path, columns, Use.LOAD))
    return _labelled_pages(path, columns, Path(labels))


def read_records(path: Path, columns: Columns = _UNCHOSEN) -> Iterator[Record]:
    """The pages or links to classify, each with the user's own columns."""
    return _read(Path(path), columns, Use.CLASSIFY)


def read_links(
    path: Path,
    columns: Columns = _UNCHOSEN,
    categories: Mapping[str, Sequence[str]] | None = None,
) -> Iterator[Page | Skip]:
    """The links of a list or a directory dump. `categories` gives each name its directory paths."""
    path = Path(path)
    chooser = None if categories is None else Chooser(categories)
    if _is_folder(path):
        if not is_curlie_folder(path):
            raise _wrong_kind(printable(path), "a folder, but not Curlie's", "load")
        yield from read_directory(partial(read_curlie, path), chooser, printable(path))
        return
    with open_source(path) as source:
        kind = format_of(source)
        if kind is Format.CURLIE:
            _check_rereadable(path, "Curlie's archive")
            links = read_directory(partial(read_curlie, path), chooser, source.name)
        elif kind is Format.ODP and chooser:
            links = read_directory(partial(read_odp, source), chooser, source.name)
        elif kind is Format.ODP:
            _check_rereadable(path, "Without categories, an ODP dump")
            links = read_directory(partial(_read_odp_anew, path), None, source.name)
        elif kind in (Format.PAGE, Format.WARC):
            raise _wrong_kind(source.name, "not a list of links", "load")
        else:
            records = _until_damage(_records(source, kind, columns, Use.CRAWL), source)
            links = (record.entry for record in records)
            links = narrowed(links, chooser, source.name) if chooser else links
        yield from links


def _labelled_pages(path: Path, columns: Columns, listed: Path) -> Iterator[Page | Skip]:
    from classificoogle.indexer.sources.url_labels import Labels

    labels = Labels(printable(listed))
    yield from labels.read(read_links(listed, columns))
    # The user's choice of columns is about the list.
    yield from labels.apply(each.entry for each in _read(path, _UNCHOSEN, Use.LOAD, labels.follow))


def _read(
    path: Path, columns: Columns, use: Use, on_redirect: "OnRedirect | None" = None
) -> Iterator[Record]:
    if _is_folder(path):
        if is_curlie_folder(path):
            raise _wrong_kind(printable(path), "a directory of links", "crawl")
        yield from (_file_record(entry, use) for entry in read_folder(path))
        return
    with open_source(path) as source:
        if (kind := format_of(source)) is Format.WARC:
            yield from _until_damage(_archived(source, on_redirect), source)
        else:
            yield from _until_damage(_records(source, kind, columns, use), source)


def _until_damage(records: Iterable[Record], source: Source) -> Iterator[Record]:
    """Damage is an error only if it leaves nothing to read."""
    delivered = False
    try:
        for record in records:
            delivered = True
            yield record
    except DamagedSourceError as error:
        if not delivered:
            raise
        yield Record(Skip(source.name, error.code, error.message))


def _archived(source: Source, on_redirect: "OnRedirect | None") -> Iterator[Record]:
    from classificoogle.indexer.sources.formats.warc import read_warc

    for entry in read_warc(source, on_redirect):
        yield Record(entry, ("url",), (entry.url if isinstance(entry, Page) else entry.id,))


def _records(source: Source, kind: Format, columns: Columns, use: Use) -> Iterable[Record]:
    match kind:
        case Format.PAGE:
            return [_file_record(read_single_page(source), use)]
        case Format.JSON_LINES:
            return read_json_lines(source, columns, use)
        case Format.TEXT:
            return _table_or_prose(source, columns, use)
        case Format.WORKBOOK:
            from classificoogle.indexer.sources.tables.workbook import read_workbook

            return read_workbook(source, columns, use)
        case Format.ODP:
            raise _wrong_kind(source.name, "a directory of links", "crawl")
        case _:
            raise _wrong_kind(source.name, "an archive. Unpack it if it holds pages", "crawl")


def _table_or_prose(source: Source, columns: Columns, use: Use) -> Iterable[Record]:
    try:
        rows = delimited_rows(source, columns)
        return read_table(rows, source.name, columns, use, delimited=True)
    except NoTableError:
        meant_as_table = columns.chosen or source.suffix in TABLE_SUFFIXES
        if use is not Use.CLASSIFY or meant_as_table or len(source.head) == HEAD_BYTES:
            raise
    return [_file_record(Page(source.head, origin=source.name), use)]


def _file_record(entry: Page | Skip, use: Use) -> Record:
    # A result is known by its file. A stored page is not: it stays the same page when it is moved.
    named = replace(entry, id=entry.origin) if use is Use.CLASSIFY else entry
    return Record(named, ("file",), (entry.origin,))


def _read_odp_anew(path: Path, category_of: Naming) -> Iterator[Page | Skip]:
    with open_source(path) as source:
        yield from read_odp(source, category_of)


def _is_folder(path: Path) -> bool:
    return path != STDIN and os.path.isdir(path)  # noqa: PTH112 (Path.is_dir can raise)


def _check_rereadable(path: Path, what: str) -> None:
    if path == STDIN or not path.is_file():
        raise ClassificoogleError("bad_source", f"{what} is read twice: name a file, not a pipe.")


def _wrong_kind(name: str, what: str, command: str) -> ClassificoogleError:
    thing = "links" if command == "crawl" else "pages"
    return ClassificoogleError(
        "bad_source", f"{name} is {what}. For {thing}, use `classificoogle {command}`."
    )


def read_inputs(arguments: Sequence[str], columns: Columns) -> Iterator[Record]:
    """Refuses a missing file at once, before any work on the others."""
    inputs = [(argument, _is_url(argument)) for argument in arguments]
    return (record for pair in inputs for record in _read_argument(*pair, columns))


def _read_argument(argument: str, is_url: bool, columns: Columns) -> Iterator[Record]:
    if is_url:
        url = printable(argument).strip()
        yield Record(Page(url=url, origin=url), ("url",), (url,))
    else:
        yield from read_records(Path(argument), columns)


def _is_url(argument: str) -> bool:
    if argument == "-" or os.path.lexists(argument):
        return False
    if looks_like_url(argument) and not _FILE_NAME.match(argument):
        return True
    raise ClassificoogleError(
        "source_not_found",
        f"There is no file or folder {printable(argument)!r}. If it is a URL, begin it with https://.",
    )
