"""Excel workbooks."""

import re
import warnings
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager
from itertools import chain, compress, groupby, islice, repeat
from operator import is_not, itemgetter
from typing import Any
from zipfile import BadZipFile, ZipFile

from classificoogle.domain.errors import ClassificoogleError
from classificoogle.domain.labels import cell_text
from classificoogle.indexer.sources.formats.archive import check_member
from classificoogle.indexer.sources.formats.page import PAGE_SUFFIXES
from classificoogle.indexer.sources.formats.registry import Format, Match
from classificoogle.indexer.sources.records.assignment import NoTableError
from classificoogle.indexer.sources.records.record import (
    Note,
    ReadOptions,
    Record,
    Sheet,
    ignore_note,
)
from classificoogle.indexer.sources.records.tables import Hyperlink, TableRow, read_table
from classificoogle.indexer.sources.streams import Source, damaged, printable
from classificoogle.indexer.sources.text import storable
from classificoogle.runtime.paths import stamp

_MAIN = "{http://schemas.openxmlformats.org/spreadsheetml/2006/main}"
_RELATION = "{http://schemas.openxmlformats.org/officeDocument/2006/relationships}id"
_LINK_FORMULA = re.compile(r'\s*HYPERLINK\(\s*"([^"]+)"\s*[,;)]', re.I)
# openpyxl has no exception of its own for a damaged file.
_DAMAGE = (
    *(BadZipFile, zlib.error, SyntaxError, EOFError, OSError),
    *(AttributeError, LookupError, RuntimeError, TypeError, ValueError),
)
_SHEET_ROWS = 1_048_576
_NO_VALUE = (b"</f><v/>", b"</f><v />", b"</f><v></v>", b"</f></c>")
_UNSAVED = "Formulas without a saved value, taken for empty (open the workbook and save it)"

Cell = tuple[int, int]  # Row and column, from 1.
_ROW = itemgetter(0)

warnings.filterwarnings("ignore", module="openpyxl")  # About styles and such, which are not read.


class Workbook(Format):
    name = "Excel"

    def match(self, source: Source) -> Match:
        is_zip = source.head.startswith(b"PK\x03\x04")
        return Match.KIND if is_zip and source.suffix not in PAGE_SUFFIXES else Match.NONE

    def read(self, source: Source, options: ReadOptions) -> Iterator[Record]:
        """The records of the one sheet that holds a table."""
        tables, failures, path = {}, [], source.path
        read = stamp(path) if path and path.is_file() else None
        with _sheets(source, options.columns.sheet, options.note) as sheets:
            for title, rows in sheets:
                sheet = Sheet(path, title, read) if path and read else None
                try:
                    records = read_table(rows, source.name, options, delimited=False, sheet=sheet)
                except NoTableError as error:
                    failures.append(error)
                    options.note("Sheets passed over, with no pages or links", repr(title))
                    continue
                if first := next(records, None):
                    tables[title] = chain([first], records)
            if len(tables) > 1:
                raise ClassificoogleError(
                    "bad_columns",
                    f"{source.name} has a table on each of the sheets {list(tables)}. "
                    "Say which to read with the option `sheet`.",
                )
            if failures and not tables:
                raise failures[0]
            yield from chain(*tables.values())


def sheet_titles(source: Source) -> list[str]:
    """Of the visible ones."""
    with _sheets(source, None) as sheets:
        return [title for title, _ in sheets]


def first_sheet(source: Source) -> Iterator[TableRow]:
    with _sheets(source, None) as sheets:
        for _, rows in sheets[:1]:
            yield from rows


@contextmanager
def _sheets(
    source: Source, choice: str | None, note: Note = ignore_note
) -> Iterator[list[tuple[str, Iterator[TableRow]]]]:
    """The title and rows of the chosen sheet, or of each visible one."""
    from openpyxl.reader.excel import ExcelReader

    with source.seekable() as file:
        try:
            reader = ExcelReader(file, read_only=True, data_only=True)
            if not any(name.startswith("xl/") for name in reader.valid_files):
                raise ClassificoogleError(
                    "bad_source",
                    f"{source.name} is not an Excel workbook. Save a spreadsheet as .xlsx or .csv.",
                )
            for info in reader.archive.infolist():
                check_member(info, f"{source.name}/{printable(info.filename)[:200]}")
            reader.read()
        except _DAMAGE as error:
            raise damaged(source.name, str(error)) from error
        with closing(reader.wb):
            chosen = _chosen(reader.wb, source.name, choice)
            yield [(sheet.title, _rows(sheet, reader, source.name, note)) for sheet in chosen]


def _chosen(book: Any, name: str, choice: str | None) -> list[Any]:
    if choice is None:
        return [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
    sheets = {str(number): sheet for number, sheet in enumerate(book.worksheets, start=1)}
    sheets |= {sheet.title.casefold(): sheet for sheet in book.worksheets}
    if choice.casefold() in sheets:
        return [sheets[choice.casefold()]]
    raise ClassificoogleError(
        "bad_columns", f"{name} has no sheet {choice!r}. It has {book.sheetnames}."
    )


def _rows(sheet: Any, reader: Any, name: str, note: Note) -> Iterator[TableRow]:
    from openpyxl.utils.escape import unescape

    sheet.reset_dimensions()  # Many programs write a wrong size.
    try:
        paths = {each.name: relation.target for each, relation in reader.parser.find_sheets()}
        links, merges = _links_and_merges(
            reader.archive,
            paths[sheet.title],
            lambda cell: note(_UNSAVED, f"{name}:{sheet.title}!{cell}"),
        )
        merged: dict[int, tuple[int, Any]] = {}
        linked = {line: [at for _, at in group] for line, group in groupby(sorted(links), _ROW)}
        starts = {line: [at for _, at in group] for line, group in groupby(sorted(merges), _ROW)}
        for line, values in _filled_rows(sheet):
            filled = {at: storable(unescape(v)) if isinstance(v, str) else v for at, v in values}
            for at in linked.get(line, ()):
                filled[at] = _linked(filled.get(at), links[line, at])
            merged |= {at: (merges[line, at], filled.get(at)) for at in starts.get(line, ())}
            cells: list[Any] = [None] * max(filled, default=0)
            for at, cell in filled.items():
                cells[at - 1] = cell
            # A category in a cell merged downwards belongs to every row beside it.
            for at, (last, cell) in merged.items():
                if line <= last and cells:
                    cells += [None] * (at - len(cells))
                    cells[at - 1] = cell
            yield TableRow(line, cells)
    except _DAMAGE as error:
        raise damaged(name, str(error)) from error


def _filled_rows(sheet: Any) -> Iterator[tuple[int, Iterable[tuple[int, Any]]]]:
    """Rows and values by number. openpyxl gives all up to the last that has as much as a style."""
    last = 0
    for line, values in enumerate(sheet.iter_rows(values_only=True), start=1):
        if values:
            filled = compress(enumerate(values, start=1), map(is_not, values, repeat(None)))
            last = line
            yield line, islice(filled, len(values) - values.count(None))
        elif line - last > _SHEET_ROWS:
            raise ValueError("a row beyond the end of a sheet")


def _linked(value: Any, target: str) -> Hyperlink:
    link = Hyperlink(cell_text(value) or target)
    link.target = target
    return link


def _links_and_merges(
    archive: ZipFile, path: str, on_unsaved: Callable[[str], None]
) -> tuple[dict[Cell, str], dict[Cell, int]]:
    """What openpyxl leaves out when it streams: links' targets, and where merged cells end."""
    from openpyxl.packaging.relationship import get_dependents, get_rels_path
    from openpyxl.xml.functions import iterparse

    links: dict[Cell, str] = {}
    merges: dict[Cell, int] = {}
    if not _mentions(archive, path, (b"hyperlink", b"mergecell ", *_NO_VALUE)):
        return links, merges
    relations = get_rels_path(path)  # type: ignore[no-untyped-call]
    found = get_dependents(archive, relations) if relations in archive.namelist() else []
    targets = {relation.Id: relation.Target for relation in found}
    with archive.open(path) as xml:
        for _, element in iterparse(xml):
            tag = element.tag.removeprefix(_MAIN)
            if tag == "c" and (formula := _LINK_FORMULA.match(element.findtext(f"{_MAIN}f", ""))):
                links[_corner(element.get("r"))[0]] = formula[1]
            elif tag == "c" and _is_unsaved(element):
                on_unsaved(element.get("r"))
            elif tag == "hyperlink" and "://" in targets.get(element.get(_RELATION), ""):
                # Excel keeps what follows "#" apart.
                place = element.get("location")
                target = targets[element.get(_RELATION)] + (f"#{place}" if place else "")
                links[_corner(element.get("ref"))[0]] = target
            elif tag == "mergeCell":
                cell, last_row = _corner(element.get("ref"))
                merges[cell] = last_row
            elif tag == "row":
                element.clear()
    return links, merges


def _is_unsaved(cell: Any) -> bool:
    """Programs write a formula without working it out. One that gave "" is marked as a string."""
    has_formula = cell.find(f"{_MAIN}f") is not None
    return has_formula and not cell.findtext(f"{_MAIN}v") and cell.get("t") != "str"


def _corner(reference: str) -> tuple[Cell, int]:
    """The first cell and the last row of a range such as "B2:B9"."""
    from openpyxl.utils.cell import range_boundaries

    column, row, _, last_row = range_boundaries(reference)
    return (row or 1, column or 1), last_row or 1


def _mentions(archive: ZipFile, path: str, words: tuple[bytes, ...]) -> bool:
    with archive.open(path) as xml:
        window = b""
        while chunk := xml.read(1 << 20):
            window = window[-20:] + chunk.lower()
            if any(word in window for word in words):
                return True
    return False
