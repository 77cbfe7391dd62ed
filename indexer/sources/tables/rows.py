"""From the rows of a CSV file or a sheet to records."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import Any, NamedTuple

from classificoogle.domain.labels import cell_text
from classificoogle.domain.page import Skip
from classificoogle.indexer.sources.columns import Columns
from classificoogle.indexer.sources.label_cells import Tiers
from classificoogle.indexer.sources.records import Record, Use, UsedColumns, looks_like_url, to_page
from classificoogle.indexer.sources.streams import DamagedSourceError
from classificoogle.indexer.sources.tables.header import ColumnMap, find_columns, numbered
from classificoogle.indexer.sources.text import CODE_FENCE

# What a spreadsheet takes for the start of a formula. In CSV, an apostrophe before it says "text".
FORMULA_SIGNS = ("=", "+", "-", "@", "\t", "\r")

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
    rows: Iterable[Row], name: str, columns: Columns, use: Use, *, delimited: bool
) -> Iterator[Record]:
    """Finds the columns at once, and raises if it cannot; the records follow lazily."""
    sample, rest = _sample(row for row in rows if row.problem or not _is_blank(row.cells))
    if not sample:
        return _records(rest, name, ColumnMap(0, (), {}), use, delimited, None)
    texts = [[_address_or_text(cell) for cell in row.cells] for row in sample]
    column_map = find_columns(texts, columns, use, name)
    data = chain(sample[column_map.start :], rest)
    return _records(data, name, column_map, use, delimited, columns.category_separator)


def _sample(rows: Iterator[Row]) -> tuple[list[Row], Iterator[Row]]:
    sample: list[Row] = []
    size = 0
    try:
        for row in rows:
            sample.append(row)
            size += sum(len(cell) for cell in row.cells if isinstance(cell, str))
            if len(sample) >= _SAMPLE_ROWS or size >= _SAMPLE_CHARACTERS:
                break
    except DamagedSourceError as error:
        return sample, _failing(error)
    return sample, rows


def _failing(error: Exception) -> Iterator[Row]:
    yield from ()
    raise error


def _records(
    rows: Iterable[Row],
    name: str,
    column_map: ColumnMap,
    use: Use,
    delimited: bool,
    separator: str | None,
) -> Iterator[Record]:
    header = list(column_map.header)
    names = [cell.strip() for cell in header]
    fields = {field: numbered(at) for field, at in column_map.fields.items()}
    used = UsedColumns(fields, list(map(numbered, column_map.tiers)), bool(header))
    for line, cells, problem in rows:
        # The header comes again where files were joined end to end.
        if list(cells) == header or (not problem and _is_remark(cells, column_map)):
            continue
        origin = f"{name}:{line}"
        if delimited and header and not problem and not _is_blank(cells[len(header) :]):
            problem = (
                "bad_record",
                f"The row has {len(cells)} cells and the header has {len(header)}. "
                "Put quotes around a cell that holds the separator.",
            )
        names = _widened(names, len(cells), column_map)
        entry = (
            Skip(origin, *problem)
            if problem
            else to_page(_fields(cells, column_map), origin, use, separator)
        )
        yield Record(entry, names, cells, columns=used)


def _is_remark(cells: Sequence[Any], column_map: ColumnMap) -> bool:
    first = cell_text(cells[0])
    if not first.startswith("#"):
        return CODE_FENCE.fullmatch(first) is not None
    if column_map.fields.keys() & {"html", "text"}:  # A text may well open with "#".
        return len(cells) == 1 < len(column_map.header)
    has_url = looks_like_url(_fields(cells, column_map).get("url", ""))
    return not has_url and (first.startswith("# ") or _is_blank(cells[1:]))


def _widened(names: list[str], width: int, column_map: ColumnMap) -> list[str]:
    if width <= len(names):
        return names
    fields = {at: field for field, at in column_map.fields.items()}
    return names + [fields.get(at, "") for at in range(len(names), width)]


def _fields(cells: Sequence[Any], column_map: ColumnMap) -> dict[str, Any]:
    def text_at(at: int, is_url: bool = False) -> str:
        cell = cells[at] if at < len(cells) else None
        text = _address_or_text(cell) if is_url else cell_text(cell)
        quoted = text.startswith("'") and text[1:].startswith(FORMULA_SIGNS)
        return text[1:] if quoted else text

    fields = {field: text_at(at, field == "url") for field, at in column_map.fields.items()}
    tiers = Tiers(list(map(text_at, column_map.tiers)))
    return {**fields, "category": tiers} if tiers.cells else fields


def _address_or_text(cell: object) -> str:
    if not isinstance(cell, Hyperlink):
        return cell_text(cell)
    # Typing a new address over a link leaves the old target behind; shortening it does not.
    retyped = looks_like_url(cell) and cell.strip().rstrip(".…") not in cell.target
    return str(cell) if retyped else cell.target


def _is_blank(cells: Sequence[Any]) -> bool:
    return all(cell is None or (isinstance(cell, str) and not cell.strip()) for cell in cells)
