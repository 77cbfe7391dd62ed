"""Folders and globs of files that each hold many records, as Spark and its kin write them."""

import glob
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from fnmatch import fnmatchcase
from functools import partial
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

from classificoogle.domain.page import Page, Skip
from classificoogle.indexer.sources.formats import parquet
from classificoogle.indexer.sources.formats.folder import (
    is_notice,
    is_saved_page,
    is_shard_name,
    walk,
)
from classificoogle.indexer.sources.records.column_sample import Column
from classificoogle.indexer.sources.records.columns import Columns, places_named
from classificoogle.indexer.sources.records.pages import to_page
from classificoogle.indexer.sources.records.record import ReadOptions, Record, Unread, Use
from classificoogle.indexer.sources.records.roles import find_roles
from classificoogle.indexer.sources.splits import Parts, named_splits, records_in_split, split_at
from classificoogle.indexer.sources.streams import DamagedSourceError, printable, suffix_of
from classificoogle.runtime.paths import exists, is_folder
from classificoogle.runtime.remote import RemotePath

_SPARKS_OWN = re.compile(
    r"_(?:SUCCESS|temporary|delta_log|(?:common_|spark_)?metadata|(?:started|committed)_\w+)"
)
# A file that tells of Hugging Face or datatrove, and what else beside it is that tool's own.
_MARKERS = {
    "dataset_info.json": ("state.json",),
    "dataset_infos.json": (),
    "dataset_dict.json": (),
    "executor.json": ("ranks_to_run.json", "stats.json", "logs", "completions", "stats"),
}
_PARTITION = re.compile(r"([^=]+)=(.*)")
_NO_VALUE = "__HIVE_DEFAULT_PARTITION__"
_WILDCARD = re.compile(r"[*?]|\[.+\]")


class Shard(NamedTuple):
    path: Path
    # The columns that its place stands for, as in lang=en/part-0.parquet.
    partition: Mapping[str, str | None]


class Shards(NamedTuple):
    root: Path
    files: list[Shard]
    others: list[Skip]


def find_shards(path: Path) -> Shards | None:
    """None for a file, and for a folder that has a saved page or no shard."""
    shards = _in_folder(path) if is_folder(path) else _in_glob(path)
    if shards:
        paths = (shard.path for shard in shards.files)
        parquet.refuse_table_files(
            each for each in paths if suffix_of(each.name) in parquet.SUFFIXES
        )
    return shards


def _in_glob(path: Path) -> Shards | None:
    if not (found := matches(path)):
        return None
    root = _root_of(path)

    def is_data(match: Path) -> bool:
        # A pattern that gives an ending, such as *.log, means those files.
        is_left = path.name.endswith("*") and is_notice(match.name)
        is_a_tools = _is_a_tools(match.relative_to(root).parts, partial(_has, root))
        return not (is_left and match.is_file()) and not is_a_tools

    files: dict[Path, Shard] = {}
    others: list[Skip] = []
    # A pattern that matches nothing else means them too.
    for match in list(filter(is_data, found)) or found:
        inner = _in_folder(match) if match.is_dir() and path.name != "**" else None
        others += inner.others if inner else ()
        if inner or not (match.is_dir() and path.name == "**"):
            paths = [shard.path for shard in inner.files] if inner else [match]
            files |= {each: Shard(each, partition_of(each.relative_to(root))) for each in paths}
    return Shards(root, list(files.values()), others)


def matches(pattern: Path) -> list[Path]:
    """In order of name. What is the name of a file is no pattern."""
    if not _WILDCARD.search(str(pattern)) or exists(pattern):
        return []
    found: Iterable[Path]
    if isinstance(pattern, RemotePath):
        found = pattern.bucket.glob(str(pattern.relative_to(pattern.bucket)), hidden=False)
    else:
        found = map(Path, glob.glob(str(pattern), recursive=True))  # noqa: PTH207 (absolute too)
    # A wildcard passes over Spark's _SUCCESS and _temporary, as it does over hidden files.
    return [
        path
        for path in sorted(found, key=str)
        if not any(_SPARKS_OWN.fullmatch(p) and p not in pattern.parts for p in path.parts)
    ]


def would_read(source: Path, file: Path) -> bool:
    """Whether a folder or a glob would take in this file, which need not exist yet."""
    root = source if source.is_dir() else _root_of(source)
    inside, place = root.resolve(), file.resolve()
    steps = source.relative_to(root).parts
    is_asked_for = steps and not steps[-1].endswith("*") and fnmatchcase(file.name, steps[-1])
    if is_notice(file.name) and not is_asked_for:
        return False
    return place.is_relative_to(inside) and _leads_to(steps, place.relative_to(inside).parts)


def _leads_to(steps: Sequence[str], parts: Sequence[str]) -> bool:
    """A folder that matches is read whole."""
    if not (steps and parts):
        return not steps
    if parts[0].startswith(".") and not steps[0].startswith("."):
        return False
    if steps[0] == "**":
        return _leads_to(steps[1:], parts) or _leads_to(steps, parts[1:])
    return fnmatchcase(parts[0], steps[0]) and _leads_to(steps[1:], parts[1:])


def _root_of(pattern: Path) -> Path:
    return type(pattern)(*takewhile(lambda part: not _WILDCARD.search(part), pattern.parts))


def partition_of(relative: Path) -> dict[str, str | None]:
    pairs = filter(None, (_PARTITION.fullmatch(printable(part)) for part in relative.parent.parts))
    return {unquote(pair[1]): None if pair[2] == _NO_VALUE else unquote(pair[2]) for pair in pairs}


def _in_folder(root: Path) -> Shards | None:
    files: list[Shard] = []
    others: list[Skip] = []
    for found in walk(root):
        if isinstance(found, Skip):
            others.append(Unread(found.origin, found.code, found.message))
            continue
        relative = found.relative_to(root)
        is_shard = is_shard_name(found.name)
        if is_saved_page(found, by_name_alone=is_shard):
            return None
        if is_beside_shards(relative.parts, partial(_has, root)):
            continue
        if is_shard:
            files.append(Shard(found, partition_of(relative)))
        else:
            others.append(no_shard(printable(found)))
    return Shards(root, files, others) if files else None


def no_shard(name: str) -> Unread:
    message = "Its name is not a shard's. To read it, move it out and name it as a source."
    return Unread(name, "bad_source", message)


def is_beside_shards(parts: Parts, has: Callable[[Parts], bool]) -> bool:
    """Whether a file is a notice or a tool's own. `has` tells if the folder or zip has a path."""
    is_sparks = any(map(_SPARKS_OWN.fullmatch, parts))
    return is_sparks or is_notice(parts[-1]) or _is_a_tools(parts, has)


def _is_a_tools(parts: Parts, has: Callable[[Parts], bool]) -> bool:
    """Whether Hugging Face or datatrove keeps this, or a folder around it, for itself."""
    for depth, name in enumerate(parts):
        markers = (marker for marker, own in _MARKERS.items() if name in own)
        if name in _MARKERS or any(has((*parts[:depth], marker)) for marker in markers):
            return True
    return False


def _has(root: Path, parts: Parts) -> bool:
    return root.joinpath(*parts).exists()


def read_shards(
    shards: Shards, options: ReadOptions, read: Callable[[Path, ReadOptions], Iterator[Record]]
) -> Iterator[Record]:
    """A damaged shard holds up no other."""
    for skip in shards.others:
        yield Record(skip)
    splits = named_splits(shard.path.parts for shard in shards.files)
    for shard in shards.files:
        columns = columns_within(shard, options.columns)
        records = read(shard.path, options._replace(columns=columns, partition=shard.partition))
        if shard.partition:
            records = with_partition(records, shard, options.columns, options.use)
        try:
            yield from records_in_split(records, split_at(shard.path.parts, splits), options.note)
        except DamagedSourceError as error:
            yield Record(Skip(printable(shard.path), "damaged_source", error.message))


def columns_within(shard: Shard, columns: Columns) -> Columns:
    """The choices that are left for the file itself."""
    if _is_key(columns.score, shard):
        return replace(columns, category="", score="")
    return replace(columns, category="") if _is_key(columns.category, shard) else columns


def _is_key(choice: str | None, shard: Shard) -> bool:
    return bool(choice and places_named(choice, [*shard.partition]))


def with_partition(
    records: Iterator[Record], shard: Shard, columns: Columns, use: Use
) -> Iterator[Record]:
    """The records with the partition's columns, and with its labels where they have none."""
    if use is Use.CLASSIFY:
        return (_with_columns(record, shard.partition) for record in records)
    is_open = (columns.category is None and not columns.score) or _is_key(columns.category, shard)
    category = columns.category if is_open else ""
    score = columns.score if _is_key(columns.score, shard) else ""
    choices = Columns(url="", id="", category=category, score=score)
    keys = [Column(key, [value]) for key, value in shard.partition.items()]
    roles = find_roles(keys, choices, Use.CRAWL, printable(shard.path.parent), is_table=False)
    fields = {role: shard.partition[roles.names[at]] for role, at in roles.places.items()}
    given = to_page({"text": "", **fields}, "", Use.LOAD, columns.category_separator)
    return (record._replace(entry=_labelled(record.entry, given)) for record in records)


def _with_columns(record: Record, partition: Mapping[str, str | None]) -> Record:
    """Parquet's reader has added them already."""
    if not (keys := [key for key in partition if key not in record.names]):
        return record
    cells = [*record.cells, *[None] * len(record.names)][: len(record.names)]
    return record._replace(names=[*record.names, *keys], cells=[*cells, *map(partition.get, keys)])


def _labelled(entry: Page | Skip, given: Page | Skip) -> Page | Skip:
    if isinstance(entry, Skip):
        return entry
    if isinstance(given, Skip):
        return replace(given, origin=entry.origin, id=entry.id)
    return replace(entry, labels=entry.labels.over(given.labels))
