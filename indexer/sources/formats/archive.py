"""Zip archives, read as the folder that was packed. Nothing is unpacked to disk."""

import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile, ZipInfo

from classificoogle.domain.errors import ClassificoogleError
from classificoogle.indexer.sources.formats.folder import (
    holds_assets,
    is_hidden,
    is_named_as_page,
    is_shard_name,
    opens_as_page,
    pages_among,
    read_saved_page,
)
from classificoogle.indexer.sources.formats.page import PAGE_SUFFIXES
from classificoogle.indexer.sources.formats.parquet import refuse_packed_table
from classificoogle.indexer.sources.formats.registry import Format, Match, format_of, wrong_kind
from classificoogle.indexer.sources.formats.shards import (
    Shard,
    Shards,
    is_beside_shards,
    no_shard,
    partition_of,
    read_shards,
)
from classificoogle.indexer.sources.records.record import ASSETS, ReadOptions, Record, Use
from classificoogle.indexer.sources.splits import Parts, split_folders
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

Member = tuple[Parts, ZipInfo]


class Archive(Format):
    name = "zip"

    def match(self, source: Source) -> Match:
        is_zip = source.head.startswith(b"PK\x03\x04")
        is_other = source.suffix in (*PAGE_SUFFIXES, ".xlsx", ".xlsm") or _OFFICE.match(
            source.head, 30
        )
        return Match.SIGNATURE if is_zip and not is_other else Match.NONE

    def read(self, source: Source, options: ReadOptions) -> Iterator[Record]:
        """A lone member is read as a source of its own."""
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
            if shards := _shards(archive, members, source.name):
                by_path = {Path(source.name, *member[0]): member for member in members}
                read = partial(_read_shard, archive, by_path, source.name)
                yield from read_shards(shards, options, read)
                return
            if options.use is Use.CRAWL:
                raise wrong_kind(source.name, "an archive of several files", "load")
            yield from _pages(archive, members, source.name, options)


def _shards(archive: ZipFile, members: list[Member], name: str) -> Shards | None:
    """By the rules for a folder: None if there is a saved page, or no shard."""
    paths = {parts for parts, _ in members}
    if any(is_named_as_page(parts[-1]) or len(parts) > _DEEPEST for parts in paths):
        return None
    data = [each for each in members if not is_beside_shards(each[0], paths.__contains__)]
    files = [parts for parts, _ in data if is_shard_name(parts[-1])]
    others = [each for each in data if not is_shard_name(each[0][-1])]
    if not files or any(_is_page(archive, member, name) for member in others):
        return None
    return Shards(
        Path(name),
        [Shard(Path(name, *parts), partition_of(Path(*parts))) for parts in files],
        [no_shard("/".join([name, *parts])) for parts, _ in others],
    )


def _is_page(archive: ZipFile, member: Member, name: str) -> bool:
    with suppress(ClassificoogleError), _opened(archive, *member, name) as source:
        return opens_as_page(source)
    return False


def _read_shard(
    archive: ZipFile, members: dict[Path, Member], name: str, path: Path, options: ReadOptions
) -> Iterator[Record]:
    with _opened(archive, *members[path], name) as source:
        if isinstance(found := format_of(source), Archive):  # It may hold itself.
            raise ClassificoogleError("bad_source", f"{source.name} is a zip in a zip. Unpack it.")
        if source.head:
            yield from found.read(source, options)


def _visible(archive: ZipFile) -> list[Member]:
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
    archive: ZipFile, members: list[Member], name: str, options: ReadOptions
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
