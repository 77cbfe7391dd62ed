"""The labelled table as a workbook."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from itertools import groupby
from operator import itemgetter
from tempfile import TemporaryFile
from typing import IO, Any, BinaryIO

from openpyxl.utils import get_column_letter

from classificoogle.domain.errors import ClassificoogleError
from classificoogle.indexer.outputs.table import LabelledTable, Layout
from classificoogle.indexer.outputs.workbook.cells import Styles, Value
from classificoogle.indexer.outputs.workbook.columns import Results
from classificoogle.indexer.outputs.workbook.package import Package
from classificoogle.indexer.outputs.workbook.sheet import add_columns
from classificoogle.indexer.outputs.workbook.summary import Summary
from classificoogle.indexer.outputs.writers import sheet_and_row, write_workbook
from classificoogle.indexer.sources.records import Record
from classificoogle.indexer.sources.records.record import Sheet, TableStart
from classificoogle.indexer.sources.streams import open_source, printable
from classificoogle.runtime.paths import stamp

# One that a spreadsheet shows again digit for digit, or an empty cell.
_WHOLE_NUMBER = re.compile(r"0?|[1-9][0-9]{0,10}")
_OF_A_CORPUS = "Answers for pages that the model was trained on say nothing of its accuracy."
_FILTERED = "Only the rows that passed the filter are here."
_IN_A_COPY = (
    "The answers are in the sheet {}, beside a copy of your values. "
    "In {} they could not join your table or filter, and sorting would have left them behind."
)

# A row's sheet, its number there, and our cells.
_Placed = tuple[str, int, Sequence[Value]]


@dataclass
class _OwnCells:
    """The user's columns alone, as a `Table`."""

    header: Callable[[], list[str]]
    rows: Callable[[], Iterator[list[Any]]]
    is_whole: bool


class WorkbookTable(LabelledTable):
    """The rows of one sheet get their results in a copy of that workbook.

    Any others are first written to a new one, which then gets them in the same way.
    """

    def __init__(self, spool: IO[bytes], layout: Layout, is_alone: bool) -> None:
        """Unless it `is_alone`, it leaves the runners-up to the file for programs."""
        super().__init__(spool, layout)
        self._results = Results(layout if is_alone else replace(layout, runners_up=0))
        self._summary = Summary(layout.model) if layout.model else None
        # The table that the rows are from, as long as they are all of its rows and no others.
        self._start: TableStart | None = None
        self._last_row = 0
        self._not_numbers: set[int] = set()

    def _also_kept(self, record: Record, answer: dict[str, Any], cells: dict[int, Any]) -> Any:
        table, row = record.table, record.row or 0
        if not self.row_count:
            self._start = None if self._layout.is_filtered else table
        elif row <= self._last_row or not _goes_on(self._start, table):
            self._start = None
        self._last_row = row
        self._not_numbers.update(at for at, cell in cells.items() if not _is_whole_number(cell))
        if self._summary:
            self._summary.add(answer)
        return row, self._results.values(record, answer)

    def write(self, stream: BinaryIO) -> None:
        titles, header_row, headings = self._top()
        columns, layout = self._results.columns(headings), self._layout
        notes = [_FILTERED] * layout.is_filtered + [_OF_A_CORPUS] * layout.has_final_category
        with ExitStack() as stack:
            sheet = self._start.sheet if self._start else None
            package = sheet and _opened(sheet, stack)
            # A bare column of links loses nothing in a new workbook, and gains a header.
            is_bare = not (header_row or titles or headings[1:])
            if sheet and package and not (is_bare and len(package.sheets()) == 1):
                rows = self._placed_on(sheet.title)
            else:
                own = _OwnCells(lambda: headings, self._own_rows, self.is_whole)
                write_workbook(new := stack.enter_context(TemporaryFile()), own, titles)
                package, header_row = Package(new), len(titles) + 1
                rows = self._placed_in(list(package.sheets()), len(titles))
            styles = Styles(package)
            no_rows = [(title, iter(())) for title in package.sheets()]
            for title, group in groupby(rows, itemgetter(0)) if self.row_count else no_rows:
                values = (row[1:] for row in group)
                added = add_columns(package, styles, title, header_row, columns, values)
                if added.title != title:
                    notes.append(_IN_A_COPY.format(added.title, title))
                if not header_row:
                    named = (
                        f"{get_column_letter(at)}: {it.heading}"
                        for at, it in enumerate(columns, added.first_column)
                    )
                    gained = "; ".join(named)
                    notes.append(f"{added.title} has no row of headings. It gained {gained}.")
                header_row = 1
            if self._summary:
                self._summary.write(package, styles, self.warnings, notes)
            package.save(stream)

    def _top(self) -> tuple[list[Sequence[Any]], int, list[str]]:
        """The rows above the header, the header's number or else 0, and the user's headings."""
        headings = [name for name, _ in self._places]
        if not self._start:
            return [], 0, headings
        titles, header_row = self._start.titles, self._start.header_row
        last = max(titles, default=0)
        if last and not header_row and len(headings) == len(titles[last]) == 1:
            header_row, headings = last, [str(titles[last][0])]  # Nothing marks it as a heading.
        return (
            [titles.get(row, ()) for row in range(1, header_row or last + 1)],
            header_row,
            headings,
        )

    def _own_rows(self) -> Iterator[list[Any]]:
        """In CSV all is text, but a column of nothing but whole numbers should sort as such."""
        places = range(len(self._places))
        is_csv = self._start and not self._start.sheet
        numbers = set(places) - self._not_numbers if is_csv else set()
        for cells, _ in self._with_blank_rows():
            filled = {at: int(it) if at in numbers else it for at, it in cells.items() if it != ""}
            yield list(map(filled.get, places))

    def _placed_on(self, sheet: str) -> Iterator[_Placed]:
        return ((sheet, number, values) for _, _, (number, values) in self._kept_rows())

    def _placed_in(self, sheets: list[str], titles: int) -> Iterator[_Placed]:
        for index, (_, values) in enumerate(self._with_blank_rows()):
            if values:
                sheet, number = sheet_and_row(index, titles)
                yield sheets[sheet], number, values

    def _with_blank_rows(self) -> Iterator[tuple[dict[int, Any], list[Value]]]:
        """So that each row below a header keeps its number."""
        last = self._top()[1]
        for cells, _, (number, values) in self._kept_rows():
            if last:
                yield from [({}, [])] * (number - last - 1)
                last = number
            yield cells, values


def _goes_on(start: TableStart | None, table: TableStart | None) -> bool:
    return bool(start and table and (start.sheet == table.sheet if start.sheet else start == table))


def _is_whole_number(cell: Any) -> bool:
    return isinstance(cell, str) and _WHOLE_NUMBER.fullmatch(cell) is not None


def _opened(sheet: Sheet, stack: ExitStack) -> Package:
    if stamp(sheet.path) != sheet.stamp:
        raise ClassificoogleError(
            "source_changed",
            f"{printable(sheet.path)} changed while it was classified, so its rows may have moved. "
            "Run the command again: it fetches no finished link twice.",
        )
    source = stack.enter_context(open_source(sheet.path))
    return Package(stack.enter_context(source.seekable()))
