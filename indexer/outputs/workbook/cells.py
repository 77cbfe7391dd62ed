"""Our cells in someone else's workbook. Their looks are added after those that it has."""

from copy import deepcopy
from typing import NamedTuple

from openpyxl.utils import get_column_letter

from classificoogle.indexer.outputs.workbook.package import MAIN, Element, Package, add, parse
from classificoogle.indexer.outputs.writers import CELL_CHARACTERS, NOT_IN_XML

Value = str | float | None

# Number formats that every workbook has.
GENERAL, TWO_DECIMALS, THOUSANDS, PERCENT = 0, 2, 3, 9

_FEWEST_STYLES = f"""<styleSheet xmlns="{MAIN[1:-1]}"><fonts><font/></fonts>
<fills><fill><patternFill patternType="none"/></fill></fills><borders><border/></borders>
<cellXfs><xf numFmtId="0" fontId="0" fillId="0" borderId="0"/></cellXfs></styleSheet>"""


class Look(NamedTuple):
    number_format: int = GENERAL
    is_bold: bool = False
    wraps: bool = False
    horizontal: str = "general"


class Styles:
    def __init__(self, package: Package) -> None:
        if not package.related(package.book, "styles"):
            package.add_part(package.book, "styles", parse(_FEWEST_STYLES.encode()))
        self._root = package.edit(package.related(package.book, "styles")[0])
        self._numbers: dict[Look, int] = {}

    def number_of(self, look: Look) -> int:
        if look not in self._numbers:
            style = self._append("cellXfs")
            style.attrib.update({"numFmtId": str(look.number_format), "applyNumberFormat": "1"})
            style.set("applyAlignment", "1")
            style[:] = []
            add(style, "alignment", horizontal=look.horizontal, wrapText=int(look.wraps))
            if look.is_bold:
                font = self._append("fonts")
                if font.find(f"{MAIN}b") is None:
                    font.insert(0, add(font, "b"))
                style.attrib.update({"fontId": str(_place(font)), "applyFont": "1"})
            self._numbers[look] = _place(style)
        return self._numbers[look]

    def _append(self, tag: str) -> Element:
        """A copy of the first, which is the workbook's default."""
        listed = self._root.find(MAIN + tag)
        listed.append(deepcopy(listed[0]))
        listed.set("count", str(len(listed)))
        return listed[-1]


def _place(element: Element) -> int:
    return int(element.getparent().index(element))


def add_cell(row: Element, column: int, value: Value, style: int) -> Element:
    """Text is written as a string, which no program takes for a formula."""
    cell = add(row, "c", r=f"{get_column_letter(column)}{row.get('r')}", s=style)
    if isinstance(value, str):
        cell.set("t", "inlineStr")
        add(add(cell, "is"), "t").text = NOT_IN_XML.sub("\ufffd", value[:CELL_CHARACTERS])
    elif value is not None:
        add(cell, "v").text = str(value)
    return cell
