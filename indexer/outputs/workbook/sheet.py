"""Adding columns and a filter to a sheet, a row at a time, with no change to its own cells."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from copy import deepcopy
from shutil import copyfileobj
from tempfile import TemporaryFile
from typing import IO, NamedTuple

from lxml import etree
from openpyxl.utils import absolute_coordinate, column_index_from_string, range_boundaries
from openpyxl.worksheet.cell_range import CellRange

from classificoogle.domain.errors import ClassificoogleError
from classificoogle.indexer.outputs.workbook.cells import Look, Styles, Value, add_cell
from classificoogle.indexer.outputs.workbook.package import (
    MAIN,
    Element,
    Package,
    add,
    child,
    serialised,
)
from classificoogle.indexer.sources.streams import damaged

_SHEET_COLUMNS = 16_384
# A sheet's children that come before each of these.
_BEFORE_WIDTHS = ("sheetPr", "dimension", "sheetViews", "sheetFormatPr")
_BEFORE_FILTER = ("sheetData", "sheetCalcPr", "sheetProtection", "protectedRanges", "scenarios")
_IN_A_COPY = ("sheetFormatPr", "cols", "sheetData", "hyperlinks")
_ROWS_GO_HERE = "@@rows@@"


class Column(NamedTuple):
    heading: str
    width: int
    look: Look = Look()


class Extent(NamedTuple):
    """What a sheet has from its header down."""

    columns: int
    last_row: int
    # The columns that have a heading or are in an Excel table.
    listed: Collection[int]
    tables: Sequence[Element]
    # The row of its filter's buttons, or else the header's.
    filter_row: int


class Added(NamedTuple):
    title: str
    first_column: int


def add_columns(
    package: Package,
    styles: Styles,
    title: str,
    header_row: int,
    columns: Sequence[Column],
    rows: Iterable[tuple[int, Sequence[Value]]],
) -> Added:
    """`rows` come in order, and a `header_row` of 0 is none.

    Where sorting would leave our columns behind, they go into a copy of the sheet's values.
    """
    part = package.sheets()[title]
    extent = _extent(package, part, header_row)
    is_copy = not _sorts_as_one(extent, header_row)
    first = (max(extent.listed, default=extent.columns) if is_copy else extent.columns) + 1
    if first - 1 + len(columns) > _SHEET_COLUMNS:
        raise ClassificoogleError(
            "cannot_write", f"The sheet {title!r} has no room for more columns. Write .csv."
        )
    body = [styles.number_of(column.look) for column in columns]
    pending, last = iter(rows), header_row
    due, values = next(pending, (0, ()))
    with package.open(part) as xml, TemporaryFile() as written:
        reader = _Rows(xml)
        for number, row in reader:
            if is_copy:
                _keep_values(row, first)
            if number == header_row:
                style = _heading_style(row) or styles.number_of(Look(is_bold=True))
                _extend(row, first, [(column.heading, style) for column in columns])
            elif number == due:
                _extend(row, first, list(zip(values, body, strict=True)))
                last = number
                due, values = next(pending, (0, ()))
            written.write(_without_namespaces(row))
        if due:
            raise damaged(f"The sheet {title!r}", "its rows are out of order")
        sheet = reader.root
        if is_copy:
            title = package.free_title("Results")
            part = _add_copy(package, part, title, sheet, first)
        _set_widths(sheet, first, columns)
        _set_dimension(sheet, CellRange(None, 1, 1, first + len(columns) - 1, extent.last_row))
        if extent.tables and not is_copy:
            _widen_table(extent.tables[0], columns)  # It allows no filter but its own.
        elif header_row:
            ours = CellRange(None, first, header_row, first + len(columns) - 1, last)
            _add_filter(package, title, sheet, ours)
        package.replace(part, _joined(sheet, written))
    return Added(title, first)


class _Rows:
    """Each row with its number. Afterwards `root` is the sheet, and only that is in memory."""

    def __init__(self, xml: IO[bytes]) -> None:
        self._parser = etree.iterparse(xml, tag=f"{MAIN}row", resolve_entities=False)

    def __iter__(self) -> Iterator[tuple[int, Element]]:
        number = 0
        for _, row in self._parser:
            number = int(float(row.get("r", number + 1)))
            row.set("r", str(number))
            yield number, row
            row.clear()
            while row.getprevious() is not None:
                del row.getparent()[0]

    @property
    def root(self) -> Element:
        return self._parser.root


def _cells(row: Element) -> Iterator[tuple[int, Element]]:
    column = 0
    for cell in row.findall(f"{MAIN}c"):
        letters = cell.get("r", "").rstrip("0123456789")
        column = column_index_from_string(letters) if letters else column + 1
        yield column, cell


def _extent(package: Package, part: str, header_row: int) -> Extent:
    """A cell that has only a style takes no room."""
    widest = number = 0
    listed = set[int]()
    with package.open(part) as xml:
        for number, row in (reader := _Rows(xml)):
            filled = [at for at, cell in _cells(row) if len(cell) and number >= header_row]
            widest = max([widest, *filled])
            listed.update(filled if number == header_row else ())
    tables = list(map(package.edit, package.related(part, "table")))
    tables = [table for table in tables if _range(table).max_row >= header_row]
    for cells in map(_range, tables):
        listed.update(range(cells.min_col, cells.max_col + 1))
    for cells in map(_range, reader.root.iter(f"{MAIN}mergeCell", f"{MAIN}hyperlink")):
        if cells.max_row >= header_row:
            widest = max(widest, cells.max_col)
    found = reader.root.find(f"{MAIN}autoFilter[@ref]")
    top = None if found is None else range_boundaries(found.get("ref"))[1]
    return Extent(max([widest, *listed]), number, listed, tables, top or header_row)


def _range(element: Element) -> CellRange:
    return CellRange(element.get("ref"))


def _sorts_as_one(extent: Extent, header_row: int) -> bool:
    """Whether the user's filter or Excel table, if there is one, can grow over our columns."""
    if not extent.tables:
        return extent.filter_row == header_row
    table, cells = extent.tables[0], _range(extent.tables[0])
    is_filled_by_query = table.get("tableType", "worksheet") != "worksheet"
    has_header = table.get("headerRowCount") != "0" and cells.min_row == header_row
    is_whole_width = (cells.min_col, cells.max_col) == (min(extent.listed), extent.columns)
    return len(extent.tables) == 1 and has_header and is_whole_width and not is_filled_by_query


def _keep_values(row: Element, end: int) -> None:
    """Without formulas, which would point at other cells, and without the notes from `end` on."""
    row.attrib.pop("hidden", None)
    etree.strip_elements(row, f"{MAIN}f")
    etree.strip_attributes(row, "cm")  # It marks a formula that spills.
    for column, cell in _cells(row):
        if column >= end:
            row.remove(cell)


def _add_copy(package: Package, part: str, title: str, sheet: Element, end: int) -> str:
    """A new sheet with the widths of `part`, and its links before the column `end`."""
    for links in sheet.findall(f"{MAIN}hyperlinks"):
        links[:] = [link for link in links if _range(link).max_col < end]
        if not len(links):  # Excel refuses an empty list.
            sheet.remove(links)
    sheet[:] = [each for each in sheet if each.tag in map(MAIN.__add__, _IN_A_COPY)]
    package.copy_links(part, copy := package.add_sheet(title, sheet))
    return copy


def _heading_style(row: Element) -> int:
    """That of the last heading, so that ours look like the user's."""
    return next((int(cell.get("s", 0)) for _, cell in reversed([*_cells(row)]) if len(cell)), 0)


def _extend(row: Element, first: int, cells: Sequence[tuple[Value, int]]) -> None:
    row.attrib.pop("spans", None)
    later = []
    for column, cell in _cells(row):
        if column >= first:
            row.remove(cell)
            later += [cell] if column >= first + len(cells) and cell.get("r") else []
    for column, (value, style) in enumerate(cells, first):
        add_cell(row, column, value, style)
    row.extend([*later, *row.findall(f"{MAIN}extLst")])


def _without_namespaces(row: Element) -> bytes:
    """lxml repeats on each row those that the sheet declares."""
    opening, _, rest = etree.tostring(row, encoding="UTF-8", with_tail=False).partition(b">")
    for prefix, name in row.getparent().nsmap.items():
        key = f"xmlns:{prefix}" if prefix else "xmlns"
        opening = opening.replace(f' {key}="{name}"'.encode(), b"")
    return b"%s>%s" % (opening, rest)


def _joined(sheet: Element, rows: IO[bytes]) -> IO[bytes]:
    data = sheet.find(f"{MAIN}sheetData")
    data.clear()
    data.text = _ROWS_GO_HERE
    head, _, tail = serialised(sheet).partition(_ROWS_GO_HERE.encode())
    whole = TemporaryFile()  # noqa: SIM115 (Saving the package closes it.)
    whole.write(head)
    rows.seek(0)
    copyfileobj(rows, whole)
    whole.write(tail)
    return whole


def _set_dimension(sheet: Element, whole: CellRange) -> None:
    for stated in sheet.findall(f"{MAIN}dimension"):
        stated.set("ref", whole.union(_range(stated)).coord)


def _set_widths(sheet: Element, first: int, columns: Sequence[Column]) -> None:
    """A range of the user's that covers our columns, and may hide them, is cut around them."""
    widths, last = child(sheet, "cols", _BEFORE_WIDTHS), first + len(columns) - 1
    for old in list(widths):
        low, high = int(old.get("min")), int(old.get("max"))
        widths.remove(old)
        for start, end in ((low, min(high, first - 1)), (max(low, last + 1), high)):
            if start <= end:
                widths.append(piece := deepcopy(old))
                piece.attrib.update({"min": str(start), "max": str(end)})
    for at, column in enumerate(columns, first):
        add(widths, "col", min=at, max=at, width=column.width, customWidth=1)
    widths[:] = sorted(widths, key=lambda each: int(each.get("min")))


def _add_filter(package: Package, title: str, sheet: Element, ours: CellRange) -> None:
    """One over the user's columns and ours, so that they sort together."""
    found = child(sheet, "autoFilter", _BEFORE_FILTER)
    # One on whole columns, such as A:B, names no rows.
    left, _, right, bottom = range_boundaries(found.get("ref", "A:A"))
    cells = ours.union(CellRange(None, left or 1, ours.min_row, right or 1, bottom or ours.max_row))
    found.set("ref", cells.coord)
    package.name_filter(title, absolute_coordinate(cells.coord))


def _widen_table(table: Element, columns: Sequence[Column]) -> None:
    for each in (table, *table.findall(f"{MAIN}autoFilter")):
        (wider := _range(each)).expand(right=len(columns))
        each.set("ref", wider.coord)
    listed = table.find(f"{MAIN}tableColumns")
    for number, column in enumerate(columns, max(int(each.get("id")) for each in listed) + 1):
        add(listed, "tableColumn", id=number, name=column.heading)
    listed.set("count", str(len(listed)))
