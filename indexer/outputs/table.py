"""The labelled table: the user's columns, then ours, one row for each record."""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import IO, Any

from classificoogle.domain.levels import tiers_of
from classificoogle.domain.page import Page
from classificoogle.domain.result import ID_KEYS
from classificoogle.indexer.outputs.spool import SpooledRows
from classificoogle.indexer.outputs.writers import Names
from classificoogle.indexer.sources.formats.parquet import Batch
from classificoogle.indexer.sources.records import Record
from classificoogle.indexer.sources.records.columns import plain_name
from classificoogle.methods.info import ModelInfo

RESULT_COLUMNS = ("category", "confidence", "uncertain", "final_url", "error")
_SCORE_COLUMNS = ("score", "uncertain", "final_url", "error")
# It follows the extras, since programs rely on the places of the columns before it.
_REASON = "uncertain_because"

# These give way to a column of the user's that has their name.
_ADDED = ("categories", "reliable_category")
_ABOUT_PAGE = ("page_title", "error_message")
_FINAL_CATEGORY = "final_category"
# Of a runner-up's score, which would often be written as 3.2e-07.
_DECIMALS = 4
_ADDED_NAME = re.compile("|".join([*_ADDED, *_ABOUT_PAGE, r"(?:tier|category|confidence)_\d+"]))
# The keys that any answer of a stream may have, and those for which a record's own values stand.
_RESULT_KEYS = ("category", "confidence", "uncertain", "error", _REASON, *_ADDED)
_SCORE_KEYS = ("score", "uncertain", "error", _REASON)
_SHARED_KEYS = ("id", "url")
# Those that a model of scores leaves empty.
_CATEGORY_KEYS = ("category", "confidence", "scores", *_ADDED)
# A name, and how many columns of that name come before it.
Heading = tuple[str, int]


@dataclass(frozen=True)
class Layout:
    """Which result columns a table has, and what they are called."""

    # More keys of a result.
    extras: Sequence[str] = ()
    # The model's levels. With several, each has a column.
    depth: int = 1
    # What stands where a page has no reliable category.
    other: str | None = None
    # Its records come out whole, and under their own names.
    is_whole: bool = False
    # So many of the categories after the best get a column, and one for their score.
    runners_up: int = 0
    # Its records are a corpus's, so a last column has each one's label, or else its categories.
    has_final_category: bool = False
    # So many scores stand in the extra of that name. The runners-up may need more.
    top: int | None = None
    # Columns that the folders around the file stand for. Ours give way to them.
    partition: Sequence[str] = ()
    # The user's columns in the other shards of its folder. Ours give way as they do there.
    elsewhere: Collection[str] = ()
    # The model's categories have ids. Shards are signed with the repr, beside the model itself.
    has_ids: bool = field(default=False, repr=False)
    # The model gives a score, which stands in the place of all the columns for categories.
    gives_scores: bool = field(default=False, repr=False)
    # For a workbook: the model that its summary speaks of, and whether rows are left out.
    model: ModelInfo | None = field(default=None, repr=False)
    is_filtered: bool = field(default=False, repr=False)

    @cached_property
    def result_names(self) -> list[str]:
        if self.gives_scores:
            return [*_SCORE_COLUMNS, *self.extras, _REASON, *_ABOUT_PAGE]
        return [*RESULT_COLUMNS, *self.extras, _REASON, *self.added_names]

    @property
    def added_names(self) -> list[str]:
        """Those that give way to a column of the user's in any table."""
        if self.gives_scores:
            return ["score", *_ABOUT_PAGE]
        places = range(2, self.runners_up + 2)
        pairs = (f"{name}_{place}" for place in places for name in ("category", "confidence"))
        final = [_FINAL_CATEGORY] * self.has_final_category
        return [*_ADDED, *self.id_names, *self.tiers, *pairs, *_ABOUT_PAGE, *final]

    @property
    def id_names(self) -> Sequence[str]:
        return ID_KEYS if self.has_ids else ()

    @property
    def tiers(self) -> list[str]:
        return [f"tier_{level + 1}" for level in range(self.depth)] if self.depth > 1 else []

    def result_headings(self, own: Collection[str] = ()) -> list[str]:
        """The names of our columns beside these of the user's."""
        taken = [*own, *self.elsewhere, *self.partition]
        fixed = taken if self.is_whole else self.partition
        added = self.added_names
        return [giving_way(name, taken if name in added else fixed) for name in self.result_names]

    def result_cells(self, record: Record, answer: dict[str, Any]) -> list[Any]:
        get = answer.get
        about_page = (get("title") or None, get("error", {}).get("message"))
        if self.gives_scores:
            first = [get("score"), get("uncertain"), get("url"), get("error", {}).get("code")]
            return [*first, *map(get, self.extras), get(_REASON), *about_page]
        cells = [get("category"), get("confidence"), get("uncertain"), get("url"), None]
        if "error" in answer:
            cells[-1] = answer["error"]["code"]
        else:
            for key in self.extras:
                cells.append(answer[key][: self.top] if key == "scores" else get(key))
            reliable = answer["reliable_category"] or self.other
            cells += (get(_REASON), Names(answer["categories"]), reliable)
            if self.has_ids:
                every = Names(answer["category_ids"])
                cells += (get("category_id"), every, get("reliable_category_id"))
            if self.depth > 1:
                cells += [*tiers_of(answer["category"]), *[None] * self.depth][: self.depth]
            for other in get("scores", ())[1 : self.runners_up + 1]:
                cells += (other["category"], round(other["score"], _DECIMALS))
        last: list[Any] = [*about_page]
        if self.has_final_category:
            last.append(final_categories(record, answer))
        return [*cells, *[None] * (len(self.result_names) - len(cells) - len(last)), *last]


def final_categories(record: Record, answer: dict[str, Any]) -> Names:
    page = record.entry if isinstance(record.entry, Page) else Page()
    # A group's name is a guess too, and the model's is the better one.
    labelled = () if page.grouped and not page.labels.correction else page.categories
    return Names(labelled or answer.get("categories", ()))


class LabelledTable:
    """Rows wait in a file until the last is known, since a later one may bring a new column."""

    def __init__(self, spool: IO[bytes], layout: Layout) -> None:
        self._rows = SpooledRows(spool)
        self._layout = layout
        self.is_whole = layout.is_whole
        self._places: dict[Heading, int] = {}
        self._names: Sequence[str] = ()
        self._current: list[int] = []
        self.row_count = 0
        # For a file that has room for them.
        self.warnings: Sequence[str] = ()

    def add(self, record: Record, answer: dict[str, Any]) -> None:
        record = record.whole() if self.is_whole else record
        results = self._layout.result_cells(record, answer)
        cells = dict(zip(self._places_of(record.names), record.cells, strict=False))
        self._rows.append((cells, results, self._also_kept(record, answer, cells)), cells.values())
        self.row_count += 1

    def _also_kept(self, record: Record, answer: dict[str, Any], cells: dict[int, Any]) -> Any:
        """What a subclass needs of each row."""

    def expect(self, batch: Batch) -> None:
        """Have the columns of a batch, even if no row comes."""
        self._places_of(batch.without_html.schema.names)

    def header(self) -> list[str]:
        """Ours keep their names, for programs to rely on. A column of the user's gives way.

        Whole records are left as they were, so there ours give way.
        """
        layout = self._layout
        ours = set(layout.result_names).difference(layout.added_names)
        typed = {name for name, _ in self._places}
        # In an earlier output the later columns are ours too, and must not pass for the new answer.
        stale: list[str] = []
        if typed.issuperset(RESULT_COLUMNS) and not layout.gives_scores:
            stale += filter(_ADDED_NAME.fullmatch, typed)
            ids = [f"predicted_{key}" if f"predicted_{key}" in typed else key for key in ID_KEYS]
            stale += ids if typed.issuperset(ids) else ()
        reserved = set() if self.is_whole else set(map(plain_name, (*ours, *stale)))
        names: list[str] = []
        for number, (name, repeat) in enumerate(self._places, start=1):
            heading = name or f"column_{number}"
            if plain_name(name) in reserved:
                heading = f"input_{name}"
            elif name and repeat:
                heading = f"{name}_{repeat + 1}"
            while heading != name and (heading in typed or heading in names):
                heading += "_"
            names.append(heading)
        return names + layout.result_headings(names)

    def rows(self) -> Iterator[list[Any]]:
        for cells, results, _ in self._kept_rows():
            yield [*map(cells.get, range(len(self._places))), *results]

    def _kept_rows(self) -> Iterator[tuple[dict[int, Any], list[Any], Any]]:
        return iter(self._rows)

    def _places_of(self, names: Sequence[str]) -> list[int]:
        if names != self._names:
            seen: Counter[str] = Counter()
            self._names, self._current = names, []
            for name in names:
                self._current.append(self._places.setdefault((name, seen[name]), len(self._places)))
                seen[name] += 1
        return self._current


class WholeRecords:
    """Records with all their columns, each as one object with its result.

    They cannot wait for the last, so the first decides which of our names give way. In a later
    one, a column of the user's gives way to those.
    """

    def __init__(self, layout: Layout) -> None:
        self._keys = _SCORE_KEYS if layout.gives_scores else (*_RESULT_KEYS, *layout.id_names)
        self._gives_scores = layout.gives_scores
        self._first: list[str] = []
        self._ours: dict[str, str] = {}
        self._reserved: set[str] = set()

    def join(self, record: Record, answer: dict[str, Any]) -> dict[str, Any]:
        record = record.whole()
        if self._gives_scores:
            answer = {key: value for key, value in answer.items() if key not in _CATEGORY_KEYS}
        if not self._first:  # A line that cannot be read has no names, and decides nothing.
            self._first, self._ours, self._reserved = list(record.names), {}, set()
        for key in {*answer, *self._keys}.difference(self._ours, _SHARED_KEYS):
            self._ours[key] = giving_way(key, self._first)
            self._reserved.add(plain_name(self._ours[key]))
        fields: dict[str, Any] = {}
        for number, (name, cell) in enumerate(zip(record.names, record.cells, strict=False), 1):
            heading = name
            if plain_name(name) in self._reserved:
                heading = f"input_{name}"
                while heading in record.names:
                    heading += "_"
            fields[heading if name and heading not in fields else f"column_{number}"] = cell
        for key, value in answer.items():
            if key not in _SHARED_KEYS or key not in fields:
                fields[self._ours.get(key) or giving_way(key, fields)] = value
        return fields


def giving_way(name: str, taken: Collection[str]) -> str:
    plain = set(map(plain_name, taken))
    while plain_name(name) in plain:
        name = f"predicted_{name}"
    return name
