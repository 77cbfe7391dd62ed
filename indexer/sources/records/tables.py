"""From the rows of a CSV file or a sheet to records."""

import re
from collections import deque
from collections.abc import Generator, Iterable, Iterator, Sequence
from itertools import islice
from typing import Any, NamedTuple

from classificoogle.domain.labels import MISSING_MARKS, cell_text, missing_marks
from classificoogle.domain.page import Page, Skip
from classificoogle.indexer.sources.records.header import (
    MAX_TITLE_ROWS,
    ColumnMap,
    find_columns,
    header_score,
    is_figure,
    is_new_header,
    numbered,
)
from classificoogle.indexer.sources.records.labels import Tiers
from classificoogle.indexer.sources.records.record import (
    FRACTIONS,
    REMARKS,
    ReadOptions,
    Record,
    Use,
    UsedColumns,
    looks_like_url,
    to_page,
)
from classificoogle.indexer.sources.streams import DamagedSourceError
from classificoogle.indexer.sources.text import CODE_FENCE

# What a spreadsheet takes for the start of a formula. In CSV, an apostrophe before it says "text".
FORMULA_SIGNS = ("=", "+", "-", "@", "\t", "\r")

_TOTAL = re.compile(r"\s*(?:(?:grand )?totals?|sum):?\s*", re.I)
_MOST_NEW_HEADINGS = 200
_SAMPLE_ROWS = 200
_SAMPLE_CHARACTERS = 4_000_000


class Row(NamedTuple):
    line: int
    cells: Sequence[Any]
    # Why the row cannot be trusted, as a code and a message.
    problem: tuple[str, str] | None = None


class Hyperlink(str):
    """A cell's text, with the address that a click on it opens."""

    target: str


def read_table(
    rows: Iterable[Row], name: str, options: ReadOptions, *, delimited: bool
) -> Iterator[Record]:
    """Finds the columns at once, and raises if it cannot; the records follow lazily."""
    rest = (row for row in rows if row.problem or not _is_blank(row.cells))
    return _Table(name, options, delimited, rest).records()


class _Table:
    def __init__(self, name: str, options: ReadOptions, delimited: bool, rows: Iterator[Row]):
        self._name, self._options, self._delimited = name, options, delimited
        self._rows = rows
        # Rows that were read ahead, to find the columns by.
        self._ahead: deque[Row] = deque()
        self._damage: DamagedSourceError | None = None
        self._map = ColumnMap(0, (), {})
        self._find_columns()

    def _find_columns(self) -> None:
        size = sum(map(_size, self._ahead))
        try:
            while len(self._ahead) < _SAMPLE_ROWS and size < _SAMPLE_CHARACTERS:
                if (row := next(self._rows, None)) is None:
                    break
                self._ahead.append(row)
                size += _size(row)
        except DamagedSourceError as error:
            self._damage = error
        texts = self._first_part()
        if texts:
            self._map = find_columns(texts, self._options.columns, self._options.use, self._name)
        taken = [*self._map.fields.values(), *self._map.tiers]
        data = texts[self._map.start :]
        self._missing = {
            at: self._missing_among([row[at] for row in data if at < len(row)]) for at in taken
        }

    def _missing_among(self, sample: list[str]) -> set[str]:
        """How the program that wrote a column spells a missing value."""
        if (chosen := self._options.columns.missing) is not None:
            return {chosen} - {""}
        return missing_marks({cell.strip()[:100] for cell in sample} - {""} | MISSING_MARKS)

    def _first_part(self) -> list[list[str]]:
        """The rows ahead as text, up to any second header."""
        texts = [[_address_or_text(cell) for cell in row.cells] for row in self._ahead]
        for at, row in enumerate(texts[:MAX_TITLE_ROWS]):
            if header_score(row, self._options.columns) > 1:
                later = range(at + 2, len(texts))
                is_next = (n for n in later if texts[n] != row and _is_header(texts[n], row))
                return texts[: next(is_next, None)]
        return texts

    def records(self) -> Iterator[Record]:
        while (yield from self._part()):
            self._find_columns()
        if self._damage:
            raise self._damage

    def _part(self) -> Generator[Record, None, bool]:
        """The records under one header, and whether another header follows."""
        column_map, note = self._map, self._options.note
        header = list(column_map.header)
        for left in reversed(range(column_map.start)):
            line = self._ahead.popleft().line
            if left or not header:
                note("Title rows passed over", f"{self._name}:{line}")
        names = [cell.strip() for cell in header]
        used = UsedColumns(
            {field: numbered(at) for field, at in column_map.fields.items()},
            list(map(numbered, column_map.tiers)),
            bool(header),
            list(map(numbered, column_map.unused)),
            may_be_floats=True,
        )
        has_rows = bool(header)
        while row := (self._ahead.popleft() if self._ahead else next(self._rows, None)):
            origin = f"{self._name}:{row.line}"
            # The header comes again where files were joined end to end.
            if header and list(row.cells) == header:
                note("Repeated headers passed over", origin)
            elif not row.problem and _is_remark(row.cells, column_map):
                note(REMARKS, origin)
            elif has_rows and not row.problem and _is_header(row.cells, header):
                note("Further headers, which name the columns below them", origin)
                self._ahead.appendleft(row)
                return True
            elif has_rows and self._is_closing_total(row):
                note("Closing totals passed over", origin)
            else:
                names, has_rows = _widened(names, len(row.cells), column_map), True
                yield Record(self._entry(row, origin), names, row.cells, columns=used)
        return False

    def _is_closing_total(self, row: Row) -> bool:
        """It would be a page, and its sum a category. As a link it is skipped with a reason."""
        if self._options.use is not Use.LOAD or row.problem or self._ahead:
            return False
        first, *others = [text for cell in row.cells if (text := cell_text(cell))] or [""]
        if not (_TOTAL.fullmatch(first) and all(map(is_figure, others))):
            return False
        try:
            self._ahead.extend(islice(self._rows, 1))
        except DamagedSourceError as error:
            self._damage = error
        return not (self._ahead or self._damage)

    def _entry(self, row: Row, origin: str) -> Page | Skip:
        width = len(self._map.header)
        if row.problem:
            return Skip(origin, *row.problem)
        if self._delimited and width and not _is_blank(row.cells[width:]):
            message = (
                f"The row has {len(row.cells)} cells and the header has {width}. "
                "Put quotes around a cell that holds the separator."
            )
            return Skip(origin, "bad_record", message)
        fields: dict[str, Any] = {
            field: self._value(row, at, field, origin) for field, at in self._map.fields.items()
        }
        if tiers := [self._value(row, at, "category", origin) for at in self._map.tiers]:
            fields["category"] = Tiers(tiers)
        return to_page(fields, origin, self._options.use, self._options.columns.category_separator)

    def _value(self, row: Row, at: int, field: str, origin: str) -> str:
        text = _text_at(row.cells, at, field == "url")
        if field != "url" and (mark := text.strip()) in self._missing[at]:
            hint = "" if self._options.columns.missing else " (the option `missing` '' keeps it)"
            self._options.note(f"Rows whose {field} is {mark!r}, taken for none{hint}", origin)
            return ""
        if field == "category" and "." in text and isinstance(row.cells[at], float):
            self._options.note(FRACTIONS, origin)
        return text


def _size(row: Row) -> int:
    return sum(len(cell) + 8 if isinstance(cell, str) else 8 for cell in row.cells)


def _is_header(cells: Sequence[Any], before: Sequence[str]) -> bool:
    if not 1 < len(cells) <= max(len(before), _MOST_NEW_HEADINGS):
        return False
    is_short = all(cell is None or (isinstance(cell, str) and len(cell) < 100) for cell in cells)
    return is_short and is_new_header([cell or "" for cell in cells], before)


def _is_remark(cells: Sequence[Any], column_map: ColumnMap) -> bool:
    first = cell_text(cells[0])
    if not first.startswith("#"):
        return CODE_FENCE.fullmatch(first) is not None
    if column_map.fields.keys() & {"html", "text"}:  # A text may well open with "#".
        return len(cells) == 1 < len(column_map.header)
    has_url = looks_like_url(_text_at(cells, column_map.fields.get("url"), is_url=True))
    return not has_url and (first.startswith("# ") or _is_blank(cells[1:]))


def _widened(names: list[str], width: int, column_map: ColumnMap) -> list[str]:
    if width <= len(names):
        return names
    fields = {at: field for field, at in column_map.fields.items()}
    return names + [fields.get(at, "") for at in range(len(names), width)]


def _text_at(cells: Sequence[Any], at: int | None, is_url: bool) -> str:
    cell = cells[at] if at is not None and at < len(cells) else None
    text = _address_or_text(cell) if is_url else cell_text(cell)
    quoted = text.startswith("'") and text[1:].startswith(FORMULA_SIGNS)
    return text[1:] if quoted else text


def _address_or_text(cell: object) -> str:
    if not isinstance(cell, Hyperlink):
        return cell_text(cell)
    # Typing a new address over a link leaves the old target behind; shortening it does not.
    shown = cell.strip()
    if "://" in shown and not shown.endswith(("..", "…")):
        is_same = shown.rstrip("/") == cell.target.rstrip("/")
    else:
        is_same = shown.rstrip(".…") in cell.target
    return str(cell) if looks_like_url(cell) and not is_same else cell.target


def _is_blank(cells: Sequence[Any]) -> bool:
    if not all(isinstance(cell, str) and cell.isspace() for cell in filter(None, cells)):
        return False
    return 0 not in cells
