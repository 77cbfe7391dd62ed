"""Folders and globs of files that each hold many records, as Spark and its kin write them."""

import glob
import os
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

from classificoogle.domain.errors import ClassificoogleError
from classificoogle.domain.page import Page, Skip
from classificoogle.indexer.sources.columns import NAMES, Columns, plain_name
from classificoogle.indexer.sources.formats import parquet
from classificoogle.indexer.sources.formats.folder import is_saved_page, walk
from classificoogle.indexer.sources.records import Record, Use, to_page
from classificoogle.indexer.sources.streams import printable, suffix_of

_SUFFIXES = (*parquet.SUFFIXES, ".jsonl", ".ndjson", ".json", ".warc", ".wet", ".csv", ".tsv")
# What Hugging Face and datatrove keep beside the data.
_ABOUT_THE_DATA = re.compile(
    r"(?:readme|licen[cs]e|citation|notice)(?:\.(?:txt|rst|cff|bib))?"
    r"|.*\.(?:md|py|log|ya?ml|crc|md5|sha\d+)"
    r"|(?:dataset_infos?|dataset_dict|state|executor|ranks_to_run|stats)\.json",
    re.I,
)
_DATATROVE_LOGS = ("logs", "completions", "stats")
_PARTITION = re.compile(r"([^=]+)=(.*)")
_NO_VALUE = "__HIVE_DEFAULT_PARTITION__"
_HUB_SPLIT = re.compile(r"(train|test)-\d+-of-\d+\b")
_WILDCARD = re.compile(r"[*?]|\[.+\]")


class Shard(NamedTuple):
    path: Path
    # The columns that its place stands for, as in lang=en/part-0.parquet.
    partition: Mapping[str, str | None]


class Shards(NamedTuple):
    root: Path
    files: list[Shard]
    # Files that may hold data, and are not read.
    others: list[Skip]


def find_shards(path: Path) -> Shards | None:
    """None for a file, and for a folder that has a saved page or no shard."""
    if os.path.isdir(path):  # noqa: PTH112 (Path.is_dir can raise)
        return _in_folder(path)
    if not (found := matches(str(path))):
        return None
    root = Path(*path.parts[: next(n for n, p in enumerate(path.parts) if _WILDCARD.search(p))])
    files: dict[Path, Shard] = {}
    others: list[Skip] = []
    for match in found:
        if match.is_file() and _is_about_the_data(root, match.relative_to(root)):
            continue
        inner = _in_folder(match) if match.is_dir() and path.name != "**" else None
        others += inner.others if inner else ()
        if inner or not (match.is_dir() and path.name == "**"):
            paths = [shard.path for shard in inner.files] if inner else [match]
            files |= {each: Shard(each, partition_of(each.relative_to(root))) for each in paths}
    return Shards(root, list(files.values()), others)


def matches(pattern: str) -> list[Path]:
    """In order of name. What is the name of a file is no pattern."""
    if not _WILDCARD.search(pattern) or "://" in pattern or os.path.lexists(pattern):
        return []
    # A wildcard passes over Spark's _SUCCESS and _temporary, as it does over hidden files.
    named = Path(pattern).parts
    found = map(Path, sorted(glob.glob(pattern, recursive=True)))  # noqa: PTH207 (absolute too)
    return [
        path for path in found if not any(_is_private(p) and p not in named for p in path.parts)
    ]


def partition_of(relative: Path) -> dict[str, str | None]:
    pairs = filter(None, (_PARTITION.fullmatch(printable(part)) for part in relative.parent.parts))
    return {unquote(pair[1]): None if pair[2] == _NO_VALUE else unquote(pair[2]) for pair in pairs}


def _in_folder(root: Path) -> Shards | None:
    files, others = [], []
    for found in walk(root):
        if isinstance(found, Skip):
            others.append(found)
            continue
        relative = found.relative_to(root)
        is_shard = suffix_of(found.name) in _SUFFIXES
        if is_saved_page(found, by_name_alone=is_shard):
            return None
        if any(map(_is_private, relative.parts)) or _is_about_the_data(root, relative):
            continue
        if is_shard:
            files.append(Shard(found, partition_of(relative)))
        else:
            message = "Its name is not a shard's. To read it, name it as a source of its own."
            others.append(Skip(printable(found), "bad_source", message))
    if files and (root / "_delta_log").is_dir():
        raise ClassificoogleError(
            "bad_source",
            f"{printable(root)} is a Delta table, whose files hold deleted and replaced rows too. "
            "Write it out as Parquet.",
        )
    return Shards(root, _with_hub_splits(files), others) if files else None


def _is_private(name: str) -> bool:
    return name.startswith("_") and "=" not in name


def _is_about_the_data(root: Path, relative: Path) -> bool:
    if _ABOUT_THE_DATA.fullmatch(relative.name):
        return True
    return any(
        folder.name in _DATATROVE_LOGS and (root / folder.parent / "executor.json").exists()
        for folder in relative.parents
    )


def _with_hub_splits(files: list[Shard]) -> list[Shard]:
    """Hugging Face tells the split by a file's name. It counts where both are there."""
    splits = [match and match[1] for match in (_HUB_SPLIT.match(each.path.name) for each in files)]
    if not {"train", "test"} <= set(splits):
        return files
    return [
        Shard(each.path, {"split": split, **each.partition})
        for each, split in zip(files, splits, strict=True)
    ]


def columns_within(shard: Shard, columns: Columns) -> Columns:
    """The choices that are left for the file itself."""
    is_outside = _key_for("category", shard.partition, columns) is not None
    return replace(columns, category="") if is_outside and columns.category else columns


def with_partition(
    records: Iterator[Record], shard: Shard, columns: Columns, use: Use
) -> Iterator[Record]:
    """The records with the partition's columns, and with its labels where they have none."""
    if use is Use.CLASSIFY:
        return (_with_columns(record, shard.partition) for record in records)
    keys = {
        role: _key_for(role, shard.partition, columns) for role in ("category", "site", "split")
    }
    fields = {role: shard.partition[key] for role, key in keys.items() if key}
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
    own = {name: value for name, value in entry.labels._asdict().items() if value is not None}
    return replace(entry, labels=given.labels._replace(**own))


def _key_for(role: str, partition: Mapping[str, str | None], columns: Columns) -> str | None:
    choice = columns.chosen.get(role)
    names: Sequence[str] = [n for rank in NAMES[role] for n in rank] if choice is None else [choice]
    plain = {plain_name(key): key for key in partition}
    return next((plain[name] for name in map(plain_name, names) if name in plain), None)
