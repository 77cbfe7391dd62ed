"""From the rows of a CSV file or a sheet to records."""

import re
from collections.abc import Generator, Iterable, Iterator, Sequence
from itertools import islice, pairwise, zip_longest
from typing import Any, NamedTuple

from classificoogle.domain.labels import MISSING_MARKS, cell_text, missing_marks
from classificoogle.domain.page import Page, Skip
from classificoogle.domain.scores import has_decimal_commas
from classificoogle.indexer.sources.records.cells import is_figure, looks_like_url
from classificoogle.indexer.sources.records.column_sample import Column
from classificoogle.indexer.sources.records.header import (
    MAX_TITLE_ROWS,
    find_header,
    header_score,
    is_new_header,
)
from classificoogle.indexer.sources.records.pages import REJECTED, fields_of, is_rejected, to_page
from classificoogle.indexer.sources.records.record import (
    FRACTIONS,
    REMARKS,
    ReadOptions,
    Record,
    Roles,
    Sheet,
    TableStart,
    Use,
)
from classificoogle.indexer.sources.records.roles import find_roles
from classificoogle.indexer.sources.streams import Lookahead

# What a spreadsheet takes for the start of a formula. In CSV, an apostrophe before it says "text".
FORMULA_SIGNS = ("=", "+", "-", "@", "\t", "\r")

_TOTAL = re.compile(r"\s*(?:(?:grand )?totals?|sum):?\s*", re.I)
_MOST_NEW_HEADINGS = 200


class TableRow(NamedTuple):
    line: int
    cells: list[Any]
    # Why the row cannot be trusted, as a code and a message.
    problem: tuple[str, str] | None = None


class Hyperlink(str):
    """A cell's text, with the address that a click on it opens."""

    target: str


def read_table(
    rows: Iterable[TableRow],
    name: str,
    options: ReadOptions,
    *,
    delimited: bool,
    sheet: Sheet | None = None,
) -> Iterator[Record]:
    """Finds the columns at once, and raises if it cannot; the records follow lazily."""
    filled = Lookahead((row for row in rows if row.problem or not _is_blank(row.cells)), _size)
    if not filled.peek():
        list(filled)  # Raises if damage is why there are no rows.
        return iter(())
    return _Table(filled, name, options, delimited, sheet).records()


class _Table:
    def __init__(
        self,
        rows: Lookahead[TableRow],
        name: str,
        options: ReadOptions,
        delimited: bool,
        sheet: Sheet | None,
    ) -> None:
        self._rows, self._name, self._options, self._delimited = rows, name, options, delimited
        self._sheet = sheet
        self._breaks_in_cells = 0
        self._find_columns()

    def _find_columns(self) -> None:
        """Those of the rows that come next, which may open with titles and a header."""
        options, texts = self._options, self._sample()
        self._start, header = find_header(texts, self._gaps(), options.columns)
        self._header, data = list(header), texts[self._start :]
        columns = [
            Column(name.strip(), map(str.strip, filter(None, cells)))
            for name, *cells in zip_longest(header, *data, fillvalue="")
        ]
        self._roles = find_roles(columns, options.columns, options.use, self._name, is_table=True)
        self._missing = {at: self._missing_in(columns[at]) for _, at in self._roles.taken()}
        scores = self._roles.places.get("score")
        self._has_decimal_commas = scores is not None and has_decimal_commas(columns[scores].cells)

    def _sample(self) -> list[list[str]]:
        """The rows ahead as text, up to any second header."""
        texts = [list(map(_address_or_text, row.cells)) for row in self._rows.peek()]
        for at, row in enumerate(texts[:MAX_TITLE_ROWS]):
            if header_score(row, self._options.columns) > 1:
                later = range(at + 2, len(texts))
                is_next = (n for n in later if texts[n] != row and _is_header(texts[n], row))
                return texts[: next(is_next, None)]
        return texts

    def _gaps(self) -> list[int]:
        """Which of the first rows ahead follow a blank one, beyond a file's double spacing."""
        pairs = pairwise(islice(self._rows.peek(), MAX_TITLE_ROWS))
        steps = [below.line - row.line - self._breaks(row) for row, below in pairs]
        spacing = min(steps) if len(steps) > 2 else 1
        return [at for at, step in enumerate(steps, 1) if step > spacing]

    def _breaks(self, row: TableRow) -> int:
        return sum(cell.count("\n") for cell in row.cells) if self._delimited else 0

    def _missing_in(self, column: Column) -> set[str]:
        """How the program that wrote a column spells a missing value."""
        if (chosen := self._options.columns.missing) is not None:
            return {chosen} - {""}
        return missing_marks({cell[:100] for cell in column.cells} | MISSING_MARKS)

    def records(self) -> Iterator[Record]:
        while (yield from self._part()):
            self._find_columns()

    def _part(self) -> Generator[Record, None, bool]:
        """The records under one header, and whether another header follows."""
        header, roles, note, rows = self._header, self._roles, self._options.note, iter(self._rows)
        above = list(islice(rows, self._start))
        titles = {}
        for title in above[:-1] if header else above:
            note("Title rows passed over", f"{self._name}:{title.line}")
            titles[self._number(title)] = title.cells
        table = TableStart(
            self._name, self._sheet, self._number(above[-1]) if header else 0, titles
        )
        names, has_rows = [cell.strip() for cell in header], bool(header)
        for row in rows:
            origin = f"{self._name}:{row.line}"
            # The header comes again where files were joined end to end.
            if header and row.cells == header:
                note("Repeated headers passed over", origin)
            elif not row.problem and self._is_remark(row.cells):
                note(REMARKS, origin)
            elif has_rows and not row.problem and _is_header(row.cells, header):
                note("Further headers, which name the columns below them", origin)
                self._rows.put_back([row])
                return True
            elif has_rows and not row.problem and self._is_closing_total(row.cells):
                note("Closing totals passed over", origin)
            else:
                names, has_rows = _widened(names, len(row.cells), roles), True
                place = (table, self._number(row)) if self._options.use is Use.CLASSIFY else ()
                yield Record(self._entry(row, origin), names, row.cells, None, roles, *place)
        return False

    def _number(self, row: TableRow) -> int:
        """As a spreadsheet shows it, where a cell of several lines is in one row. Ask in order."""
        number = row.line - self._breaks_in_cells
        self._breaks_in_cells += self._breaks(row)
        return number

    def _is_remark(self, cells: list[Any]) -> bool:
        first, places = cells[0], self._roles.places
        if not (isinstance(first, str) and first.startswith("#")):
            return False
        # Such as "# 1 Plumbing", which has no link yet and must come back with the other rows.
        if self._options.use is Use.CLASSIFY and len(self._header) > 1:
            return False
        if "html" in places or "text" in places:  # A text may well open with "#".
            return len(cells) == 1 < len(self._header)
        has_url = looks_like_url(_text_at(cells, places["url"], is_url=True))
        return not has_url and (first.startswith("# ") or _is_blank(cells[1:]))

    def _is_closing_total(self, cells: list[Any]) -> bool:
        """It would be a page, and its sum a category. As a link it is skipped with a reason."""
        if self._options.use is not Use.LOAD:
            return False
        texts = filter(None, map(cell_text, cells))
        is_total = _TOTAL.fullmatch(next(texts, "")) and all(map(is_figure, texts))
        return bool(is_total) and not self._rows.peek(1) and self._rows.has_ended

    def _entry(self, row: TableRow, origin: str) -> Page | Skip:
        roles, width = self._roles, len(self._header)
        if row.problem:
            return Skip(origin, *row.problem)
        if self._delimited and 0 < width < len(row.cells) and not _is_blank(row.cells[width:]):
            message = (
                f"The row has {len(row.cells)} cells and the header has {width}. "
                "Put quotes around a cell that holds the separator."
            )
            return Skip(origin, "bad_record", message)
        fields = fields_of(roles, lambda at, role: self._value(row, at, role, origin))
        if is_rejected(fields):
            self._options.note(REJECTED, origin)
        return to_page(fields, origin, self._options.use, self._options.columns.category_separator)

    def _value(self, row: TableRow, at: int, role: str, origin: str) -> str:
        text = _text_at(row.cells, at, role == "url")
        if role != "url" and (mark := text.strip()) in self._missing[at]:
            may_be_meant = role != "score" and not self._options.columns.missing
            hint = " (the option `missing` '' keeps it)" * may_be_meant
            self._options.note(f"Rows whose {role} is {mark!r}, taken for none{hint}", origin)
            return ""
        if role == "category" and "." in text and isinstance(row.cells[at], float):
            self._options.note(FRACTIONS, origin)
        if role == "score" and self._has_decimal_commas and is_figure(text.strip()):
            return text.replace(",", ".")
        return text


def _size(row: TableRow) -> int:
    return sum(len(cell) + 8 if isinstance(cell, str) else 8 for cell in row.cells)


def _is_header(cells: Sequence[Any], before: Sequence[str]) -> bool:
    if not 1 < len(cells) <= max(len(before), _MOST_NEW_HEADINGS):
        return False
    is_short = all(cell is None or (isinstance(cell, str) and len(cell) < 100) for cell in cells)
    return is_short and is_new_header([cell or "" for cell in cells], before)


def _widened(names: list[str], width: int, roles: Roles) -> list[str]:
    """A column without a heading is called after its role."""
    if width <= len(names):
        return names
    role_at = {at: role for role, at in roles.places.items()}
    return names + [role_at.get(at, "") for at in range(len(names), width)]


def _text_at(cells: Sequence[Any], at: int, is_url: bool) -> str:
    cell = cells[at] if at < len(cells) else None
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
