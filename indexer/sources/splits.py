"""Training and test pages that are told apart by the names of their files or folders."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from classificoogle.domain.labels import SPLITS
from classificoogle.domain.page import Page, Skip
from classificoogle.indexer.sources.records.record import Note, Record
from classificoogle.indexer.sources.streams import File
from classificoogle.runtime.paths import absolute
from classificoogle.runtime.remote import StorageDeniedError

HELD_OUT = "Records held out as test pages, by the name of their file or folder"

# As a word of a name: reviews_train, train-00000-of-00002, testset, TrainData, reviewsTest.
_WORD = re.compile(
    rf"(?:(?<![A-Za-z])|(?<=[a-z])(?=[A-Z]))(?i:({'|'.join(SPLITS)})(?:set|data)?)(?![a-z])"
)
# Up to two, as in .jsonl.gz. That of reviews.train is none.
_SUFFIXES = re.compile(rf"(?:\.(?!(?:{'|'.join(SPLITS)})\b)\w+){{1,2}}$")
_BETWEEN_WORDS = re.compile(r"[\W_]+")

# A path's folders and name.
Parts = tuple[str, ...]


class Split(NamedTuple):
    name: str
    # In Bus/, Test/ and Train/, the records of this category are where they belong, in no split.
    unless_category: str | None = None


def named_splits(paths: Iterable[Parts]) -> dict[Parts, Split]:
    """The files and folders among these that are splits, for `split_at`.

    A name counts beside one that differs only in its split and its numbers, and one of the two
    must be for training: `test_prep.csv` is no split, not even beside `train_travel.csv`.
    """
    children: dict[Parts, set[str]] = defaultdict(set)
    for parts in paths:
        for depth, name in enumerate(parts):
            children[parts[:depth]].add(name)
    return {
        (*folder, name): split
        for folder, names in children.items()
        for name, split in _among(names).items()
    }


def _among(names: set[str]) -> dict[str, Split]:
    families: dict[tuple[str, ...], dict[str, str]] = defaultdict(dict)
    for name in names:
        if "=" in name:  # A partition says itself what it stands for.
            continue
        for word in _WORD.finditer(stem := _stem(name)):
            rest = _BETWEEN_WORDS.split(f"{stem[: word.start()]} {stem[word.end() :]}".lower())
            family = tuple(each for each in rest if each.isalpha())
            families[family][name] = SPLITS[word[1].lower()]
    found = {
        n: s for each in families.values() if len({*each.values()}) > 1 for n, s in each.items()
    }
    return {n: Split(s, _stem(n) if len(found) < len(names) else None) for n, s in found.items()}


def _stem(name: str) -> str:
    return _SUFFIXES.sub("", name)


def split_at(parts: Parts, splits: dict[Parts, Split]) -> Split | None:
    """The innermost name decides."""
    found = (splits.get(parts[:depth]) for depth in range(len(parts), 0, -1))
    return next(filter(None, found), None)


def splits_of_sources(paths: Sequence[File], with_neighbours: bool) -> list[Split | None]:
    """A corpus may get its files in several runs, so there a source's neighbours count too."""
    places = [absolute(path) for path in paths if isinstance(path, Path)]
    if len(places) < len(paths):  # An upload comes alone.
        return [None] * len(paths)
    known = {place.parts for place in places}
    for folder, suffix in {(p.parent, p.suffix) for p in places} if with_neighbours else ():
        # Only those of its kind: train.py makes no split of test.csv.
        with suppress(OSError, StorageDeniedError):
            known.update(each.parts for each in folder.iterdir() if each.suffix == suffix)
    splits = named_splits(known)
    # Sources in several folders, such as a/train.csv and b/test.csv.
    by_name = _among({place.name for place in places})
    return [split_at(place.parts, splits) or by_name.get(place.name) for place in places]


def split_folders(pages: Iterable[Parts]) -> dict[Parts, Split]:
    """The top folders of saved pages, if they are splits that hold the category folders.

    Else they are categories, as Train and Test are beside Bus, or with their pages right in them.
    """
    inner: dict[str, set[str]] = defaultdict(set)
    for top, *rest in pages:
        if rest:
            inner[top].update(rest[:-1][:1])
    splits = _among(set(inner))
    categories = {c for top, split in splits.items() if split.name == "train" for c in inner[top]}
    is_alike = all(categories & names for names in inner.values() if names)
    are_splits = categories and is_alike and len(splits) == len(inner)
    return {(top,): split for top, split in splits.items()} if are_splits else {}


def in_split(entry: Page | Skip, split: Split | None, note: Note) -> Page | Skip:
    """A record's own split wins."""
    if split is None or isinstance(entry, Skip) or entry.labels.split:
        return entry
    if entry.label and entry.label == split.unless_category:
        return entry
    if split.name == "test":
        note(HELD_OUT, entry.origin)
    return replace(entry, labels=entry.labels._replace(split=split.name))


def records_in_split(
    records: Iterator[Record], split: Split | None, note: Note
) -> Iterator[Record]:
    if split is None:
        return records
    return (record._replace(entry=in_split(record.entry, split, note)) for record in records)
