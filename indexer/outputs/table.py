"""The labelled table: the user's columns, then ours, one row for each record."""

import pickle
import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import IO, Any, NamedTuple

from classificoogle.domain.levels import tiers_of
from classificoogle.domain.page import Page
from classificoogle.indexer.outputs.spool import spooled
from classificoogle.indexer.outputs.writers import Names
from classificoogle.indexer.sources.columns import plain_name
from classificoogle.indexer.sources.records import Record

RESULT_COLUMNS = ("category", "confidence", "uncertain", "final_url", "error")
# After any extras, so that the other columns keep the places that they were released with.
_REASON = "uncertain_because"

# These came later still. A column of the user's keeps its name beside them, as it did before.
_ADDED = ("categories", "reliable_category")
_SETTLED = "final_category"
# Of a runner-up's score, which would often be written as 3.2e-07.
_DECIMALS = 4
_ADDED_NAME = re.compile("|".join([*_ADDED, r"(?:tier|category|confidence)_\d+"]))
# A name, and how many columns of that name come before it.
Heading = tuple[str, int]


class Layout(NamedTuple):
    # More keys of a result.
    extras: Sequence[str] = ()
    # The model's levels. With several, each has a column.
    depth: int = 1
    # What stands where a page has no reliable category.
    other: str | None = None
    # Its records come out whole, and under their own names.
    is_filter: bool = False
    # So many of the categories after the best get a column, and one for their score.
    runners_up: int = 0
    # Its records are a corpus's, so a last column has each one's label, or else its categories.
    settles: bool = False
    # So many scores stand in the extra of that name. The runners-up may need more.
    top: int | None = None

    @property
    def added_names(self) -> list[str]:
        places = range(2, self.runners_up + 2)
        pairs = (f"{name}_{place}" for place in places for name in ("category", "confidence"))
        return [*_ADDED, *self.tiers, *pairs, *[_SETTLED] * self.settles]

    @property
    def tiers(self) -> list[str]:
        return [f"tier_{level + 1}" for level in range(self.depth)] if self.depth > 1 else []

    def extra_cell(self, key: str, answer: dict[str, Any]) -> Any:
        value = answer.get(key)
        return value[: self.top] if key == "scores" and value else value

    def added_cells(self, record: Record, answer: dict[str, Any]) -> list[Any]:
        cells: list[Any] = [None] * (len(self.added_names) - self.settles)
        if "error" not in answer:
            tiers = [*tiers_of(answer["category"]), *[None] * self.depth][: len(self.tiers)]
            others = answer.get("scores", ())[1 : self.runners_up + 1]
            pairs = (c for o in others for c in (o["category"], round(o["score"], _DECIMALS)))
            reliable = answer["reliable_category"] or self.other
            known = [Names(answer["categories"]), reliable, *tiers, *pairs]
            cells[: len(known)] = known
        if self.settles:
            labelled = record.entry.categories if isinstance(record.entry, Page) else ()
            cells.append(Names(labelled or answer.get("categories", ())))
        return cells


class LabelledTable:
    """Rows wait in a file until the last is known, since a later one may bring a new column."""

    def __init__(self, spool: IO[bytes], layout: Layout) -> None:
        self._spool = spool
        self._layout = layout
        self._extras = [*layout.extras, _REASON]
        self.is_filter = layout.is_filter
        self._places: dict[Heading, int] = {}
        self._names: Sequence[str] = ()
        self._current: list[int] = []
        self._count = 0
        self.is_ascii = True

    def add(self, record: Record, answer: dict[str, Any]) -> None:
        if record.names != self._names:
            self._names, self._current = record.names, self._place(record.names)
        results = [
            *(answer.get(key) for key in ("category", "confidence", "uncertain", "url")),
            answer.get("error", {}).get("code"),
            *(self._layout.extra_cell(key, answer) for key in self._extras),
            *self._layout.added_cells(record, answer),
        ]
        cells = dict(zip(self._current, record.cells, strict=False))
        values = (*record.names, *record.cells, *results)
        self.is_ascii = self.is_ascii and all(str(value).isascii() for value in values)
        pickle.dump((cells, results), self._spool)
        self._count += 1

    def header(self) -> list[str]:
        """Ours keep their names, for programs to rely on. A column of the user's gives way.

        A filter leaves records as they were, so there ours give way.
        """
        ours = [*RESULT_COLUMNS, *self._extras]
        typed = {name for name, _ in self._places}
        # In an earlier output the later columns are ours too, and must not pass for the new answer.
        stale = filter(_ADDED_NAME.fullmatch, typed) if typed.issuperset(RESULT_COLUMNS) else ()
        reserved = set() if self.is_filter else set(map(plain_name, (*ours, *stale)))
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
        ours = [giving_way(name, names) for name in ours] if self.is_filter else ours
        return names + ours + [giving_way(name, names) for name in self._layout.added_names]

    def rows(self) -> Iterator[list[Any]]:
        self._spool.seek(0)
        for _ in range(self._count):
            cells, results = pickle.load(self._spool)
            yield [*map(cells.get, range(len(self._places))), *results]

    def _place(self, names: Sequence[str]) -> list[int]:
        seen: Counter[str] = Counter()
        places = []
        for name in names:
            places.append(self._places.setdefault((name, seen[name]), len(self._places)))
            seen[name] += 1
        return places


def filtered_record(record: Record, answer: dict[str, Any]) -> dict[str, Any]:
    """A record that a filter keeps, as one object with its result."""
    fields: dict[str, Any] = {}
    for number, (name, cell) in enumerate(zip(record.names, record.cells, strict=False), start=1):
        fields[name if name and name not in fields else f"column_{number}"] = cell
    ours = {key: value for key, value in answer.items() if key not in {"id", "url"} & {*fields}}
    return fields | {giving_way(key, fields): value for key, value in ours.items()}


def giving_way(name: str, taken: Collection[str]) -> str:
    plain = set(map(plain_name, taken))
    while plain_name(name) in plain:
        name = f"predicted_{name}"
    return name


@contextmanager
def labelled_table(paths: Sequence[Path], layout: Layout) -> Iterator[LabelledTable]:
    """Write each of the paths when the block ends without an error."""
    with spooled(paths, partial(LabelledTable, layout=layout)) as table:
        yield table
