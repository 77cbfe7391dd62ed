"""A table as CSV, a workbook or JSON Lines. Text stays text: no cell becomes a formula."""

import base64
import codecs
import datetime
import json
import math
import re
from collections.abc import Callable, Iterator, Sequence
from decimal import Decimal
from itertools import chain, islice
from typing import Any, BinaryIO, Protocol

import orjson

from classificoogle.domain.errors import ClassificoogleError
from classificoogle.domain.labels import cell_text, label_text
from classificoogle.indexer.sources.records.tables import FORMULA_SIGNS, Hyperlink

# Excel's limits.
SHEET_ROWS = 1_048_576
CELL_CHARACTERS = 32_767
_SHEET_LINKS = 65_530
_EXACT_INTEGERS = 10**15
# A column is as wide as its first cells, within these bounds.
_MEASURED_ROWS, _NARROWEST, _WIDEST = 200, 10, 45

_NUMBER = re.compile(r"[+-]?[\d.,]+(?:[eE][+-]?\d+)?%?|[+-]")
NOT_IN_XML = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


class Names(list[str | None]):
    """Categories or their ids, which a cell lists as people do."""


class Table(Protocol):
    # Its records must come out whole.
    is_whole: bool

    def header(self) -> list[str]: ...

    def rows(self) -> Iterator[list[Any]]: ...


def write_csv(stream: BinaryIO, table: Table) -> None:
    # Excel takes a file for UTF-8 only after a byte order mark; other programs prefer none.
    header = table.header()
    is_ascii = all("".join(map(str, row)).isascii() for row in chain([header], table.rows()))
    text = codecs.getwriter("utf-8" if is_ascii else "utf-8-sig")(stream, "replace")
    for row in chain([header], table.rows()):
        text.write((",".join(map(_csv_cell, row)) or '""') + "\r\n")


def _csv_cell(value: Any) -> str:
    """Quoted as by `csv.writer`, which takes longer over a page than classifying it does."""
    text = _as_text(value)
    is_formula = text.startswith(FORMULA_SIGNS) or text.lstrip().startswith("=")
    if is_formula and not _NUMBER.fullmatch(text):
        text = f"'{text}"
    if '"' in text or "," in text or "\n" in text or "\r" in text:
        return '"' + text.replace('"', '""') + '"'
    return text


def write_workbook(stream: BinaryIO, table: Table, titles: Sequence[Sequence[Any]] = ()) -> None:
    """`titles` are rows above the header."""
    from openpyxl import Workbook

    book = Workbook(write_only=True)
    header, rows = (
        (table.header(), map(_fitting, table.rows()))
        if table.is_whole
        else _with_long_cells_continued(table)
    )
    batch = list(islice(rows, 1))
    while batch or not book.worksheets:
        number = len(book.worksheets) + 1
        sheet = book.create_sheet("Labelled" if number == 1 else f"Labelled {number}")
        _fill(sheet, titles, header, chain(batch, islice(rows, SHEET_ROWS - 2 - len(titles))))
        batch, titles = list(islice(rows, 1)), ()
    book.save(stream)


def sheet_and_row(index: int, titles: int) -> tuple[int, int]:
    """Where `write_workbook` puts the row at that index: the sheet from 0, and the row from 1."""
    sheet, row = divmod(titles + index, SHEET_ROWS - 1)
    return sheet, row + 2


def _with_long_cells_continued(table: Table) -> tuple[list[str], Iterator[list[Any]]]:
    """What a cell cannot hold goes on in further columns, after all the others."""
    header, size = table.header(), CELL_CHARACTERS
    # Each further column's own column, and where in that one's text it starts.
    parts = sorted(
        {
            (at, start)
            for row in table.rows()
            for at, cell in enumerate(row)
            for start in range(size, len(_as_text(cell)), size)
        }
    )
    headings = [f"{header[at]} (part {start // size + 1})" for at, start in parts]
    rows = (
        [*row, *(_as_text(row[at])[start : start + size] or None for at, start in parts)]
        for row in table.rows()
    )
    return [*header, *headings], rows


def _fitting(row: list[Any]) -> list[Any]:
    if any(len(_as_text(cell)) > CELL_CHARACTERS for cell in row):
        raise ClassificoogleError(
            "cannot_write",
            f"A workbook's cell holds {CELL_CHARACTERS:,} characters, and a record has more. "
            "Write .jsonl or .csv.",
        )
    return row


def _fill(
    sheet: Any, titles: Sequence[Sequence[Any]], header: list[str], rows: Iterator[list[Any]]
) -> None:
    from openpyxl.cell import WriteOnlyCell
    from openpyxl.styles import Font
    from openpyxl.utils import get_column_letter

    links = 0

    def text_cell(value: Any) -> Any:
        nonlocal links
        cell = WriteOnlyCell(sheet, NOT_IN_XML.sub("\ufffd", _as_text(value)))
        cell.data_type = "s"
        is_web_link = isinstance(value, Hyperlink) and value.target.startswith("http")
        if is_web_link and links < _SHEET_LINKS:
            cell.hyperlink = value.target
            links += 1
        return cell

    first = list(islice(rows, _MEASURED_ROWS))
    sheet.freeze_panes = f"A{len(titles) + 2}"
    headings = list(map(text_cell, header))
    for at, heading in enumerate(headings):
        heading.font = Font("Calibri", 11, bold=True)
        width = max(_NARROWEST, len(header[at]) + 5, *(len(_as_text(row[at])) + 2 for row in first))
        sheet.column_dimensions[get_column_letter(at + 1)].width = min(width, _WIDEST)

    def append(row: Sequence[Any]) -> None:
        sheet.append([value if _keeps_its_type(value) else text_cell(value) for value in row])

    for title in titles:
        append([None if cell == "" else cell for cell in title])
    sheet.append(headings)
    for row in chain(first, rows):
        append(row)


def _keeps_its_type(value: Any) -> bool:
    if isinstance(value, int):
        return abs(value) < _EXACT_INTEGERS
    if isinstance(value, float):
        return math.isfinite(value)
    if isinstance(value, datetime.datetime | datetime.time):
        return value.tzinfo is None
    return isinstance(value, datetime.date | datetime.timedelta | None)


def write_json_lines(stream: BinaryIO, table: Table) -> None:
    header = table.header()
    for row in table.rows():
        stream.write(to_json(dict(zip(header, row, strict=True))) + b"\n")


def _as_text(value: Any) -> str:
    if isinstance(value, str):
        return value
    if isinstance(value, Names):
        return label_text(tuple(name or "" for name in value))
    if isinstance(value, bytes):
        return base64.b64encode(value).decode()
    return to_json(value).decode() if isinstance(value, (list, dict)) else cell_text(value)


def to_json(value: Any) -> bytes:
    try:
        return orjson.dumps(value, _as_json)
    except TypeError:
        try:
            return orjson.dumps(_for_orjson(value), _as_json)
        except (TypeError, RecursionError):  # Very deep nesting.
            return json.dumps(value, default=_as_text).encode()


def _as_json(value: Any) -> Any:
    is_number = isinstance(value, Decimal) and value.is_finite()
    return orjson.Fragment(str(value)) if is_number else _as_text(value)


def _for_orjson(value: Any) -> Any:
    """orjson takes no integer beyond 64 bits, and only text for a key."""
    if isinstance(value, dict):
        return {_as_text(key): _for_orjson(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return list(map(_for_orjson, value))
    return orjson.Fragment(str(value)) if type(value) is int else value


WRITERS: dict[str, Callable[[BinaryIO, Table], None]] = {
    ".csv": write_csv,
    ".xlsx": write_workbook,
    ".jsonl": write_json_lines,
}
