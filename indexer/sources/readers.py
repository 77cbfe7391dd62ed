"""The way in for each use of a source, whatever its format."""

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path

from classificoogle.domain.errors import ClassificoogleError
from classificoogle.domain.page import Page, Skip
from classificoogle.indexer.sources.directories import Chooser, narrowed, read_directory
from classificoogle.indexer.sources.formats import parquet
from classificoogle.indexer.sources.formats.block_list import is_block_list, read_block_list
from classificoogle.indexer.sources.formats.curlie import is_curlie_folder, read_curlie
from classificoogle.indexer.sources.formats.folder import read_folder
from classificoogle.indexer.sources.formats.registry import Format, format_of, wrong_kind
from classificoogle.indexer.sources.formats.shards import (
    Shard,
    Shards,
    find_shards,
    matches,
    read_shards,
)
from classificoogle.indexer.sources.records.cells import looks_like_url
from classificoogle.indexer.sources.records.columns import Columns
from classificoogle.indexer.sources.records.record import ReadOptions, Record, Use
from classificoogle.indexer.sources.records.repeats import with_labels_added_up, without_shared_urls
from classificoogle.indexer.sources.records.spellings import with_labels_as_meant
from classificoogle.indexer.sources.records.url_labels import UrlLabels
from classificoogle.indexer.sources.streams import (
    STDIN,
    DamagedSourceError,
    File,
    NamedFile,
    Source,
    name_of,
    open_source,
    printable,
)
from classificoogle.indexer.sources.summary import SourceSummary
from classificoogle.runtime.paths import (
    absolute,
    as_path,
    exists,
    is_file,
    is_folder,
    is_link,
    is_url,
)

_UNCHOSEN = Columns()

# A mistyped file name must not be looked up as a host.
_FILE_NAME = re.compile(
    r"[^/]*\.(?:[msx]?html?|mht|php|aspx?|csv|tsv|tab|txt|md|xlsx?|ods|(?:nd)?jsonl?|warc|xml"
    r"|rdf|u8|gz|xz|bz2|zst|zip|tar|tgz|pdf|model|list|parquet|wet)(?:/|$)",
    re.I,
)


def read_pages(
    path: File,
    columns: Columns = _UNCHOSEN,
    labels: Path | None = None,
    summary: SourceSummary | None = None,
) -> Iterator[Page | Skip]:
    """The pages of a file, a folder, or standard input ("-").

    `labels` is a list of URLs, whose label, site and split go to the pages with those URLs.
    """
    summary = summary or SourceSummary()
    if labels is None:
        options = ReadOptions(columns, Use.LOAD, note=summary.note)
        return _entries(path, _read(path, options), options, summary)
    return _labelled_pages(path, columns, as_path(labels), summary)


def read_records(
    path: File, columns: Columns = _UNCHOSEN, summary: SourceSummary | None = None
) -> Iterator[Record]:
    """The pages or links to classify, each with the user's own columns."""
    if summary is None:
        return _read(path, ReadOptions(columns, Use.CLASSIFY))
    records = _read(path, ReadOptions(columns, Use.CLASSIFY, note=summary.note))
    return summary.counted(name_of(path), records, needs_labels=False)


def read_links(
    path: File,
    columns: Columns = _UNCHOSEN,
    categories: Mapping[str, Sequence[str]] | None = None,
    summary: SourceSummary | None = None,
) -> Iterator[Page | Skip]:
    """The links of a list or a directory dump. `categories` gives each name its directory paths."""
    chooser = None if categories is None else Chooser(categories)
    links = _links(path, columns, chooser, summary or SourceSummary())
    return with_labels_added_up(links) if columns.multi_label else links


def _links(
    path: File, columns: Columns, chooser: Chooser | None, summary: SourceSummary
) -> Iterator[Page | Skip]:
    name, options = name_of(path), ReadOptions(columns, Use.CRAWL, note=summary.note)

    def listed(records: Iterator[Record]) -> Iterator[Page | Skip]:
        links = _entries(path, records, options, summary)
        return narrowed(links, chooser, name) if chooser else links

    if (folder := _folder(path)) and is_curlie_folder(folder):
        yield from summary.watched(read_directory(partial(read_curlie, folder), chooser, name))
    elif (records := _read_many(path, options)) is not None:
        yield from listed(records)
    else:
        with open_source(path) as source:
            found = format_of(source)
            if directory := found.directory(source, once=chooser is not None):
                yield from summary.watched(read_directory(directory, chooser, name))
            else:
                yield from listed(_until_damage(found, source, options))


def _labelled_pages(
    path: File, columns: Columns, listed: Path, summary: SourceSummary
) -> Iterator[Page | Skip]:
    labels = UrlLabels(printable(listed))
    yield from labels.read(read_links(listed, columns, summary=summary))
    # The user's choice of columns is about the list.
    options = ReadOptions(_UNCHOSEN, Use.LOAD, labels.follow, summary.note)
    yield from labels.apply(_entries(path, _read(path, options), options, summary))


def _entries(
    path: File, records: Iterator[Record], options: ReadOptions, summary: SourceSummary
) -> Iterator[Page | Skip]:
    place = path.path if isinstance(path, NamedFile) else as_path(path)
    is_pipe = place == STDIN or (exists(place) and not (is_file(place) or _folder(path)))
    again = None if is_pipe else partial(_read, path, ReadOptions(options.columns, options.use))
    records = with_labels_as_meant(records, again, options.columns, summary.note)
    records = without_shared_urls(records)
    if options.columns.score:
        records = _from_columns(records, name_of(path))
    return summary.entries(name_of(path), records)


def _from_columns(records: Iterator[Record], name: str) -> Iterator[Record]:
    """Or else a folder's pages would get categories, though the user has asked for scores."""
    for record in records:
        if isinstance(record.entry, Page) and not record.roles:
            raise ClassificoogleError(
                "bad_columns",
                f"{name} has no columns to take scores from. Give the option `labels` a list of "
                "URLs and their scores.",
            )
        yield record


def _read(path: File, options: ReadOptions) -> Iterator[Record]:
    if (records := _read_many(path, options)) is not None:
        yield from records
    else:
        with open_source(path) as source:
            yield from _until_damage(format_of(source), source, options)


def _read_many(path: File, options: ReadOptions) -> Iterator[Record] | None:
    """The records of a folder or a glob. None for one file."""
    if shards := _shards(path):
        return read_shards(shards, options, _read_shard)
    if (folder := _folder(path)) is None:
        return None
    if is_curlie_folder(folder):
        raise wrong_kind(printable(folder), "a directory of links", "crawl")
    return (read_block_list if is_block_list(folder) else read_folder)(folder, options)


def _shards(path: File) -> Shards | None:
    if isinstance(path, NamedFile) or path == STDIN:
        return None
    folder = _folder(path)
    is_other = folder and (is_curlie_folder(folder) or is_block_list(folder))
    return None if is_other else find_shards(as_path(path))


def read_shard(path: Path, columns: Columns) -> Iterator[Record]:
    """The pages or links to classify, without the columns of its partition."""
    return _read_shard(path, ReadOptions(columns, Use.CLASSIFY))


def _read_shard(path: Path, options: ReadOptions) -> Iterator[Record]:
    if _folder(path):
        yield from _read(path, options)
        return
    with open_source(path) as source:
        # Spark writes a file for a task without rows too. In Parquet, that one is not empty.
        if source.head or source.suffix in parquet.SUFFIXES:
            yield from _until_damage(format_of(source), source, options)


def gather_shards(arguments: Sequence[str]) -> Shards:
    """Those of all the folders, globs and files, under the folder that holds them all."""
    found = []
    for argument in arguments:
        path = _path_unless_link(argument)
        if not (path and (shards := _shards(path) or _as_shard(path))):
            raise _no_shards(argument)
        found.append(shards)
    paths = dict.fromkeys(absolute(shard.path) for shards in found for shard in shards.files)
    for folder in filter(_folder, paths):
        raise _no_shards(folder)
    root = _common_folder([absolute(shards.root) for shards in found])
    others = [skip for shards in found for skip in shards.others]
    return Shards(root, [Shard(path, {}) for path in paths], others)


def _as_shard(path: Path) -> Shards | None:
    return Shards(path.parent, [Shard(path, {})], []) if path != STDIN and is_file(path) else None


def _common_folder(folders: list[Path]) -> Path:
    if shared := set.intersection(*({folder, *folder.parents} for folder in folders)):
        return max(shared, key=lambda folder: len(folder.parts))
    raise ClassificoogleError(
        "bad_source",
        "The shards for one output folder must be all on disk, or all in one bucket. "
        "Classify each place into a folder of its own.",
    )


def _no_shards(name: Path | str) -> ClassificoogleError:
    return ClassificoogleError(
        "bad_source",
        f"An output folder is for shards, and {printable(name)} is not a shard or a folder of "
        "shards alone. Pick them with a glob, such as 'crawl/*.parquet', or name an output file, "
        "such as labelled.parquet.",
    )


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
    return folder if is_folder(folder := as_path(path)) else None


def read_inputs(arguments: Sequence[str], columns: Columns) -> Iterator[Record]:
    """Refuses a missing file at once, before any work on the others."""
    inputs = [(argument, _path_unless_link(argument)) for argument in arguments]
    return (record for pair in inputs for record in _read_argument(*pair, columns))


def _read_argument(argument: str, path: Path | None, columns: Columns) -> Iterator[Record]:
    if path is None:
        url = printable(argument).strip()
        yield Record(Page(url=url, origin=url), ("url",), (url,))
    else:
        yield from read_records(path, columns)


def _path_unless_link(argument: str) -> Path | None:
    path = Path(argument) if is_link(argument) else as_path(argument)
    if argument == "-" or (argument and exists(path)) or (not is_link(argument) and matches(path)):
        return path
    is_stored = is_url(argument) and not is_link(argument)
    if not is_stored and looks_like_url(argument) and not _FILE_NAME.match(argument):
        return None
    advice = "" if is_stored else " If it is a URL, begin it with https://."
    raise ClassificoogleError(
        "source_not_found", f"There is no file or folder {printable(argument)!r}.{advice}"
    )
