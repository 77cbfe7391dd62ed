"""Curlie's download: for each part of the directory, a table of categories and one of links."""

import tarfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import IO, NoReturn

from classificoogle.domain.errors import ClassificoogleError
from classificoogle.domain.labels import Labels
from classificoogle.domain.page import Page, Skip
from classificoogle.indexer.sources.formats.page import PAGE_SUFFIXES
from classificoogle.indexer.sources.formats.registry import (
    Directory,
    Format,
    Match,
    Naming,
    wrong_kind,
)
from classificoogle.indexer.sources.records.record import ReadOptions
from classificoogle.indexer.sources.streams import Source, damaged, open_source, printable

_CATEGORIES = "-s.tsv"
_LINKS = "-c.tsv"
_MAX_LINE_BYTES = 1_000_000


class Curlie(Format):
    name = "Curlie"

    def match(self, source: Source) -> Match:
        is_tar = source.head[257:263] in (b"ustar\0", b"ustar ")
        return Match.KIND if is_tar and source.suffix not in PAGE_SUFFIXES else Match.NONE

    def read(self, source: Source, options: ReadOptions) -> NoReturn:
        raise wrong_kind(source.name, "an archive. Unpack it if it holds pages", "crawl")

    def directory(self, source: Source, once: bool) -> Directory:
        return partial(read_curlie, source.rereadable("Curlie's archive").path)


def is_curlie_folder(folder: Path) -> bool:
    return bool(_files(folder, _LINKS))


def read_curlie(path: Path, category_of: Naming) -> Iterator[Page | Skip]:
    """The links whose directory path `category_of` has a name for."""
    # Links may come before their categories, so the archive is read twice.
    names: dict[int, str | None] = {}
    shared: dict[str | None, str | None] = {}
    damage = None
    try:
        for _, cells in _rows(path, _CATEGORIES):
            if len(cells) > 1 and (number := _number(cells[0])) is not None:
                name = category_of(cells[1].decode(errors="replace"))
                names[number] = shared.setdefault(name, name)
    except ClassificoogleError as error:
        damage = error  # It is met again below, after the links that can still be read.
    if not names:
        raise damage or ClassificoogleError(
            "bad_source",
            f"{printable(path)} has no rdf-*{_CATEGORIES} file with Curlie's categories. "
            "If it is an archive of something else, unpack it.",
        )
    for origin, cells in _rows(path, _LINKS):
        # A tab inside a description moves the id; it stays last.
        number = _number(cells[-1]) if len(cells) > 1 else None
        if number is None or number not in names:
            yield Skip(origin, "bad_record", "The row does not end in the id of a category.")
        elif category := names[number]:
            yield _link(cells[0], category, origin)


def _link(url: bytes, category: str, origin: str) -> Page | Skip:
    try:
        return Page(url=url.decode("utf-8-sig").strip(), labels=Labels(category), origin=origin)
    except UnicodeDecodeError:
        return Skip(origin, "bad_url", "The URL is not UTF-8.")


def _number(cell: bytes) -> int | None:
    digits = cell.removeprefix(b"\xef\xbb\xbf").strip()
    return int(digits) if digits.isdigit() and len(digits) < 19 else None


def _rows(path: Path, ending: str) -> Iterator[tuple[str, list[bytes]]]:
    try:
        for name, stream in _parts(path, ending):
            number = 0
            while line := stream.readline(_MAX_LINE_BYTES):
                number += 1
                if line := line.rstrip():
                    # Quotes mean nothing here: titles have them unbalanced.
                    yield f"{name}:{number}", line.split(b"\t")
    except tarfile.TarError as error:
        raise damaged(printable(path), str(error)) from error


def _parts(path: Path, ending: str) -> Iterator[tuple[str, IO[bytes]]]:
    if path.is_dir():
        for file in _files(path, ending):
            with open_source(file) as source:
                yield source.name, source.stream
        return
    with open_source(path) as source, tarfile.open(fileobj=source.stream, mode="r|") as archive:
        for member in archive:
            if _is_part(Path(member.name), ending) and member.isfile():
                stream = archive.extractfile(member)
                assert stream is not None
                yield printable(member.name), stream


def _files(folder: Path, ending: str) -> list[Path]:
    found = [*folder.glob(f"*{ending}"), *folder.glob(f"*/*{ending}")]
    return sorted(file for file in found if _is_part(file, ending))


def _is_part(file: Path, ending: str) -> bool:
    return file.name.startswith("rdf-") and file.name.endswith(ending)
