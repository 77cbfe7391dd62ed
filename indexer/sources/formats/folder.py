"""Folders of saved pages, where the first level is the category."""

import re
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path

from classificoogle.domain.errors import ClassificoogleError, StoreError
from classificoogle.domain.labels import category_name
from classificoogle.domain.levels import path_of
from classificoogle.domain.page import Skip
from classificoogle.indexer.sources.formats import parquet
from classificoogle.indexer.sources.formats.page import (
    PAGE_SUFFIXES,
    URL_NAME,
    file_record,
    is_markup,
    read_single_page,
)
from classificoogle.indexer.sources.formats.registry import wrong_kind
from classificoogle.indexer.sources.records.record import (
    ASSETS,
    Note,
    ReadOptions,
    Record,
    Use,
    ignore_note,
)
from classificoogle.indexer.sources.splits import (
    Parts,
    Split,
    in_split,
    named_splits,
    split_folders,
)
from classificoogle.indexer.sources.streams import (
    Source,
    cannot_open,
    open_source,
    printable,
    suffix_of,
)
from classificoogle.reading.decoding.sniffing import is_pdf
from classificoogle.runtime.paths import exists, is_file, is_folder, real_path

# Browsers save a page's images and frames in a folder named after it, in the user's language.
_ASSETS = re.compile(r"(.+)[_.-](?:files|fichiers|dateien|archivos|arquivos|bestanden|pliki)", re.I)
_SYSTEM_NAMES = ("__MACOSX", "Thumbs.db", "desktop.ini")
# Files that may open with a tag and still are no pages.
_OTHER_SUFFIXES = (".md", ".markdown", ".svg", ".xml", ".rss", ".js", ".css", ".json", ".vue")
_SHARD_SUFFIXES = (*parquet.SUFFIXES, ".jsonl", ".ndjson", ".json", ".warc", ".wet", ".csv", ".tsv")
_NOT_A_PAGE = (
    "The file is not an HTML page. If it holds many pages, name it as a source of its own."
)
_ABOUT_THE_DATA = re.compile(
    r"(?:readme|licen[cs]e|citation|notice|changelog)(?:\.(?:md|txt|rst|cff|bib))?"
    r"|.*\.(?:py|log|ya?ml|crc|md5|model|sha\d+)",
    re.I,
)


def read_folder(root: Path, options: ReadOptions) -> Iterator[Record]:
    if options.use is Use.CRAWL:
        what = "a folder, but not of shards, Curlie's or a block list"
        raise wrong_kind(printable(root), what, "load")
    splits = _split_folders(root)
    for found in walk(root, options.note):
        if isinstance(found, Skip):
            yield file_record(found, options.use)
        else:
            folders = found.relative_to(root).parent.parts
            yield read_saved_page(printable(found), _opened(found), folders, splits, options)


def read_saved_page(
    name: str,
    file: AbstractContextManager[Source],
    folders: Parts,
    splits: dict[Parts, Split],
    options: ReadOptions,
) -> Record:
    """Of a folder or a zip. The `folders` around it give its category, and the first its split."""
    split = splits.get(folders[:1])
    category = category_of(folders[1:] if split else folders, options.columns.nested_folders)
    try:
        with file as source:
            if not (is_named_as_page(source.name) or opens_as_page(source)):
                raise ClassificoogleError("not_html", _NOT_A_PAGE)
            entry = in_split(read_single_page(source, category, folders), split, options.note)
    except StoreError:
        raise
    except ClassificoogleError as error:
        entry = Skip(name, error.code, error.message)
    return file_record(entry, options.use)


def _split_folders(root: Path) -> dict[Parts, Split]:
    """The tree is walked for them only where the names at its top suggest any."""
    if not named_splits((each.name,) for each in root.glob("*")):
        return {}
    files = (each for each in walk(root) if isinstance(each, Path))
    return split_folders(pages_among([each.relative_to(root).parts for each in files]))


def pages_among(files: list[Parts]) -> list[Parts]:
    """By their names. All, if none is named as a page."""
    return [parts for parts in files if is_named_as_page(parts[-1])] or files


def category_of(folders: Sequence[str], nested: bool) -> str | None:
    """If they are `nested`, the folders below the first are levels of the category."""
    levels = folders[: None if nested else 1]
    return path_of(category_name(printable(name)) for name in levels) or None


def is_shard_name(name: str) -> bool:
    return suffix_of(name) in _SHARD_SUFFIXES


def is_notice(name: str) -> bool:
    return _ABOUT_THE_DATA.fullmatch(name) is not None


def is_hidden(name: str) -> bool:
    return name.startswith(".") or name in _SYSTEM_NAMES


def walk(root: Path, note: Note = ignore_note) -> Iterator[Path | Skip]:
    """The files under `root` in order of name, but for hidden ones and saved pages' assets."""
    pending: list[tuple[Path, tuple[Path, ...]]] = [(root, ())]
    while pending:
        folder, parents = pending.pop()
        real = real_path(folder)
        if real in parents:  # A link that leads back up.
            continue
        try:
            entries = sorted(folder.iterdir(), key=lambda entry: entry.name)
        except OSError as error:
            failure = cannot_open(folder, error)
            yield Skip(printable(folder), failure.code, failure.message)
            continue
        names = {entry.name for entry in entries}
        below = []
        for entry in entries:
            if is_hidden(entry.name):
                continue
            if not is_folder(entry):
                yield entry
            elif holds_assets(entry.name, names):
                note(ASSETS, printable(entry))
            else:
                below.append((entry, (*parents, real)))
        pending += reversed(below)


@contextmanager
def _opened(path: Path) -> Iterator[Source]:
    if not is_file(path) and exists(real_path(path)):
        raise ClassificoogleError("not_html", "This is not a regular file.")
    with open_source(path) as source:
        yield source


def is_saved_page(path: Path, by_name_alone: bool) -> bool:
    if is_named_as_page(path.name):
        return True
    if by_name_alone or not is_file(path):
        return False
    with suppress(ClassificoogleError), open_source(path) as source:
        return opens_as_page(source)
    return False


def is_named_as_page(name: str) -> bool:
    return suffix_of(name) in PAGE_SUFFIXES or bool(URL_NAME.fullmatch(Path(name).name))


def opens_as_page(source: Source) -> bool:
    return source.suffix not in _OTHER_SUFFIXES and (is_markup(source.head) or is_pdf(source.head))


def holds_assets(name: str, siblings: set[str]) -> bool:
    match = _ASSETS.fullmatch(name)
    return match is not None and any(match[1] + suffix in siblings for suffix in PAGE_SUFFIXES)
