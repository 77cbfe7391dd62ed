"""Block lists as squidGuard reads them: a folder for each category, with `domains` and `urls`."""

from collections.abc import Iterator
from pathlib import Path

from classificoogle.indexer.sources.formats.folder import category_of, is_hidden
from classificoogle.indexer.sources.formats.page import PAGE_SUFFIXES
from classificoogle.indexer.sources.formats.registry import wrong_kind
from classificoogle.indexer.sources.records.pages import to_page
from classificoogle.indexer.sources.records.record import REMARKS, ReadOptions, Record, Use
from classificoogle.indexer.sources.streams import open_source, printable
from classificoogle.indexer.sources.text import read_lines
from classificoogle.runtime.paths import is_file, is_folder

_LISTS = ("domains", "urls")
_DEEPEST = 3


def is_block_list(folder: Path) -> bool:
    """Among saved pages, a list of their URLs does not make one."""
    has_list = next(_folders(folder), None) is not None
    return has_list and not any(file.suffix.lower() in PAGE_SUFFIXES for file in folder.rglob("*"))


def read_block_list(root: Path, options: ReadOptions) -> Iterator[Record]:
    if options.use is Use.LOAD:
        raise wrong_kind(printable(root), "a block list", "crawl")
    folders = list(_folders(root))
    paths = [folder.relative_to(root).parts for folder in folders]
    # A folder around all else is the one that was unpacked, and no category.
    top = int(len({path[0] for path in paths}) == 1 and all(path[1:] for path in paths))
    for folder, path in zip(folders, paths, strict=True):
        if folder.is_symlink():
            options.note("Folders passed over, which link to another", printable(folder))
            continue
        category = category_of(path[top:], options.columns.nested_folders)
        for file in filter(is_file, (folder / name for name in _LISTS)):
            yield from _records(file, category, options)


def _records(file: Path, category: str | None, options: ReadOptions) -> Iterator[Record]:
    with open_source(file) as source:
        for number, line in enumerate(read_lines(source, options.columns.encoding, ""), start=1):
            origin = f"{source.name}:{number}"
            if line and line.lstrip().startswith("#"):
                options.note(REMARKS, origin)
            elif line is None or line.strip():
                # A leading dot takes in the subdomains.
                url = (line or "").partition(" #")[0].strip().lstrip("*.")
                entry = to_page({"url": url, "category": category}, origin, options.use)
                yield Record(entry, ("url", "folder"), (url, category))


def _folders(folder: Path, depth: int = _DEEPEST) -> Iterator[Path]:
    """Those below that hold a list, in order of name."""
    try:
        inner = [each for each in folder.iterdir() if not is_hidden(each.name) and is_folder(each)]
    except OSError:
        return
    for below in sorted(inner):
        if any(_is_list(below / name) for name in _LISTS):
            yield below
        if depth > 1 and not below.is_symlink():
            yield from _folders(below, depth - 1)


def _is_list(file: Path) -> bool:
    """A mirrored site may have a page of that name."""
    if not is_file(file):
        return False
    try:
        with file.open("rb") as stream:
            return b"<" not in stream.read(1000)
    except OSError:
        return False
