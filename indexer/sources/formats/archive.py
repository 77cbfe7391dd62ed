"""Zip archives, read as the folder that was packed. Nothing is unpacked to disk."""

import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile, ZipInfo

from classificoogle.domain.errors import ClassificoogleError
from classificoogle.indexer.sources.formats.folder import (
    holds_assets,
    is_hidden,
    is_notice,
    is_shard_name,
    pages_among,
    read_saved_page,
)
from classificoogle.indexer.sources.formats.page import PAGE_SUFFIXES
from classificoogle.indexer.sources.formats.parquet import refuse_packed_table
from classificoogle.indexer.sources.formats.registry import Format, Match, format_of, wrong_kind
from classificoogle.indexer.sources.records.record import ASSETS, ReadOptions, Record, Use
from classificoogle.indexer.sources.splits import (
    Parts,
    named_splits,
    records_in_split,
    split_at,
    split_folders,
)
from classificoogle.indexer.sources.streams import Source, damaged, unpacked

# The name of a zip's first member stands at byte 30. These tell an office document.
_OFFICE = re.compile(
    rb"\[Content_Types\]|\[trash\]|_rels/|docProps/|xl/|word/|ppt/|mimetype|custom(?:Xml|UI)/"
)
_DAMAGE = (BadZipFile, EOFError, OSError, ValueError, NotImplementedError)
_IS_UTF8 = 0x800
_IS_ENCRYPTED = 0x1
# Real text shrinks by 5 to 30 times, and Deflate by up to 1,000.
_SMALL_BYTES, _MOST_SHRINKING = 16 << 20, 200
# Of a shard. Finding splits costs the square of this, and a member's name may have 32,000 levels.
_DEEPEST = 10


class Archive(Format):
    name = "zip"

    def match(self, source: Source) -> Match:
        is_zip = source.head.startswith(b"PK\x03\x04")
        is_other = source.suffix in (*PAGE_SUFFIXES, ".xlsx", ".xlsm") or _OFFICE.match(
            source.head, 30
        )
        return Match.SIGNATURE if is_zip and not is_other else Match.NONE

    def read(self, source: Source, options: ReadOptions) -> Iterator[Record]:
        """A lone member is read as a source of its own, and so are train.csv and test.csv."""
        with source.seekable() as file:
            try:
                archive = ZipFile(file)
            except _DAMAGE as error:
                raise damaged(source.name, str(error)) from error
            refuse_packed_table(source.name, archive.namelist())
            members = _visible(archive)
            if len(members) == 1:
                with _opened(archive, *members[0], source.name) as inner:
                    if not isinstance(found := format_of(inner), Archive):
                        yield from found.read(inner, options)
                        return
            data = [member for member in members if not is_notice(member[0][-1])]
            splits = named_splits(parts for parts, _ in data if _is_plain_shard(parts))
            if splits and all(_is_plain_shard(p) and split_at(p, splits) for p, _ in data):
                for parts, info in data:
                    with _opened(archive, parts, info, source.name) as inner:
                        records = iter(format_of(inner).read(inner, options))
                        yield from records_in_split(records, split_at(parts, splits), options.note)
                return
            if options.use is Use.CRAWL:
                raise wrong_kind(source.name, "an archive of several files", "load")
            yield from _pages(archive, members, source.name, options)


def _is_plain_shard(parts: Parts) -> bool:
    """In no partition, whose columns would be lost."""
    return is_shard_name(parts[-1]) and len(parts) <= _DEEPEST and "=" not in "".join(parts[:-1])


def _visible(archive: ZipFile) -> list[tuple[Parts, ZipInfo]]:
    """The files in order of name, but for hidden ones."""
    members = [(_parts_of(info), info) for info in archive.infolist()]
    files = (each for each in members if each[0] and not each[1].filename.endswith(("/", "\\")))
    return sorted((each for each in files if not any(map(is_hidden, each[0]))), key=lambda m: m[0])


def _parts_of(info: ZipInfo) -> Parts:
    name = info.filename
    if not info.flag_bits & _IS_UTF8:
        with suppress(UnicodeError):  # macOS writes UTF-8 without saying so.
            name = name.encode("cp437").decode()
    return tuple(part for part in re.split(r"[/\\]", name) if part not in ("", ".", ".."))


def _pages(
    archive: ZipFile, members: list[tuple[Parts, ZipInfo]], name: str, options: ReadOptions
) -> Iterator[Record]:
    siblings = defaultdict(set)
    for parts, _ in members:
        siblings[parts[:-1]].add(parts[-1])
    # A folder around all else is the one that was packed, and no category.
    top = int(() not in siblings and len({folders[0] for folders in siblings}) == 1)
    splits = split_folders(pages_among([parts[top:] for parts, _ in members]))
    passed: Parts = ()
    for parts, info in members:
        levels = range(top, len(parts) - 1)
        if inside := [
            parts[: n + 1] for n in levels if holds_assets(parts[n], siblings[parts[:n]])
        ]:
            if inside[0] != passed:
                options.note(ASSETS, "/".join([name, *(passed := inside[0])]))
            continue
        file = _opened(archive, parts, info, name)
        yield read_saved_page("/".join([name, *parts]), file, parts[top:-1], splits, options)


@contextmanager
def _opened(archive: ZipFile, parts: Parts, info: ZipInfo, outer: str) -> Iterator[Source]:
    name = "/".join([outer, *parts])
    check_member(info, name)
    try:
        stream = archive.open(info)
    except _DAMAGE as error:
        raise damaged(name, str(error)) from error
    with stream, unpacked(stream, name) as source:
        yield source


def check_member(info: ZipInfo, name: str) -> None:
    """`zipfile` gives no more than a member's stated size, but unpacks bzip2 and LZMA at once."""
    if info.flag_bits & _IS_ENCRYPTED:
        raise ClassificoogleError("cannot_read", f"{name} has a password. Pack it without one.")
    if info.compress_type not in (ZIP_STORED, ZIP_DEFLATED):
        raise ClassificoogleError(
            "cannot_read", f"{name} is packed in an unusual way. Pack it again, with Deflate."
        )
    if info.file_size > max(_SMALL_BYTES, _MOST_SHRINKING * info.compress_size):
        raise ClassificoogleError(
            "too_large",
            f"{name} would unpack to {info.file_size >> 20:,} MB, over {_MOST_SHRINKING} times its "
            "size. If it is what you meant, give its content uncompressed.",
        )
