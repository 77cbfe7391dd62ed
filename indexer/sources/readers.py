"""The way in for each use of a source, whatever its format."""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path

from classificoogle.domain.errors import ClassificoogleError
from classificoogle.domain.page import Page, Skip
from classificoogle.indexer.sources.columns import Columns
from classificoogle.indexer.sources.directories import Chooser, narrowed, read_directory
from classificoogle.indexer.sources.formats.curlie import is_curlie_folder, read_curlie
from classificoogle.indexer.sources.formats.folder import read_folder
from classificoogle.indexer.sources.formats.page import file_record
from classificoogle.indexer.sources.records import Record, Use, looks_like_url
from classificoogle.indexer.sources.registry import Format, ReadOptions, format_of, wrong_kind
from classificoogle.indexer.sources.repeats import with_labels_added_up
from classificoogle.indexer.sources.streams import (
    STDIN,
    DamagedSourceError,
    File,
    NamedFile,
    Source,
    open_source,
    printable,
)
from classificoogle.indexer.sources.url_labels import UrlLabels

_UNCHOSEN = Columns()

# A mistyped file name must not be looked up as a host.
_FILE_NAME = re.compile(
    r"[^/]*\.(?:[msx]?html?|mht|php|aspx?|csv|tsv|tab|txt|md|xlsx?|ods|(?:nd)?jsonl?|warc|xml"
    r"|rdf|u8|gz|xz|bz2|zip|tar|tgz|pdf|model|list)(?:/|$)",
    re.I,
)


def read_pages(
    path: File, columns: Columns = _UNCHOSEN, labels: Path | None = None
) -> Iterator[Page | Skip]:
    """The pages of a file, a folder, or standard input ("-").

    `labels` is a list of URLs, whose category, site and split go to the pages with those URLs.
    """
    if labels is None:
        return (record.entry for record in _read(path, ReadOptions(columns, Use.LOAD)))
    return _labelled_pages(path, columns, Path(labels))


def read_records(path: File, columns: Columns = _UNCHOSEN) -> Iterator[Record]:
    """The pages or links to classify, each with the user's own columns."""
    return _read(path, ReadOptions(columns, Use.CLASSIFY))


def read_links(
    path: File,
    columns: Columns = _UNCHOSEN,
    categories: Mapping[str, Sequence[str]] | None = None,
) -> Iterator[Page | Skip]:
    """The links of a list or a directory dump. `categories` gives each name its directory paths."""
    links = _links(path, columns, None if categories is None else Chooser(categories))
    return with_labels_added_up(links) if columns.multi_label else links


def _links(path: File, columns: Columns, chooser: Chooser | None) -> Iterator[Page | Skip]:
    if folder := _folder(path):
        if not is_curlie_folder(folder):
            raise wrong_kind(printable(folder), "a folder, but not Curlie's", "load")
        yield from read_directory(partial(read_curlie, folder), chooser, printable(folder))
        return
    with open_source(path) as source:
        found = format_of(source)
        if directory := found.directory(source, once=chooser is not None):
            yield from read_directory(directory, chooser, source.name)
        else:
            records = _until_damage(found, source, ReadOptions(columns, Use.CRAWL))
            links = (record.entry for record in records)
            yield from narrowed(links, chooser, source.name) if chooser else links


def _labelled_pages(path: File, columns: Columns, listed: Path) -> Iterator[Page | Skip]:
    labels = UrlLabels(printable(listed))
    yield from labels.read(read_links(listed, columns))
    # The user's choice of columns is about the list.
    options = ReadOptions(_UNCHOSEN, Use.LOAD, labels.follow)
    yield from labels.apply(record.entry for record in _read(path, options))


def _read(path: File, options: ReadOptions) -> Iterator[Record]:
    if folder := _folder(path):
        if is_curlie_folder(folder):
            raise wrong_kind(printable(folder), "a directory of links", "crawl")
        entries = read_folder(folder, options.columns.nested_folders)
        yield from (file_record(entry, options.use) for entry in entries)
        return
    with open_source(path) as source:
        yield from _until_damage(format_of(source), source, options)


def _until_damage(found: Format, source: Source, options: ReadOptions) -> Iterator[Record]:
    """Damage is an error only if it leaves nothing to read."""
    delivered = False
    try:
        for record in found.read(source, options):
            delivered = True
            yield record
    except DamagedSourceError as error:
        if not delivered:
            raise
        yield Record(Skip(source.name, error.code, error.message))


def _folder(path: File) -> Path | None:
    if isinstance(path, NamedFile) or path == STDIN:
        return None
    return Path(path) if os.path.isdir(path) else None  # noqa: PTH112 (Path.is_dir can raise)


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
