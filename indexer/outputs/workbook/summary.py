"""The summary sheet: counts, a chart of them, the model, and what is known of its accuracy."""

import io
from collections import Counter
from collections.abc import Iterator, Sequence
from textwrap import wrap
from typing import Any
from zipfile import ZipFile

from openpyxl import Workbook
from openpyxl.chart import BarChart, Reference

from classificoogle.evaluation.standing import accuracy_lines
from classificoogle.indexer.outputs.workbook.cells import (
    PERCENT,
    THOUSANDS,
    Look,
    Styles,
    Value,
    add_cell,
)
from classificoogle.indexer.outputs.workbook.package import (
    MAIN,
    RELATION_ID,
    Element,
    Package,
    add,
    parse,
)
from classificoogle.indexer.outputs.workbook.wording import problem_of
from classificoogle.methods.info import ModelInfo

_Row = Sequence[tuple[Value, Look]]

_SCORE_BANDS, _MOST_BARS, _MOST_PROBLEMS = 10, 20, 30
_LINE_CHARACTERS, _LINE_POINTS = 64, 15
_TEXT, _BOLD = Look(wraps=True), Look(is_bold=True)
_EMPTY_SHEET = f"""<worksheet xmlns="{MAIN[1:-1]}"><sheetPr><pageSetUpPr fitToPage="1"/></sheetPr>
<sheetViews><sheetView showGridLines="0" workbookViewId="0"/></sheetViews>
<cols><col min="1" max="1" width="62" customWidth="1"/>
<col min="2" max="4" width="14" customWidth="1"/></cols>
<sheetData/><pageSetup orientation="landscape" fitToHeight="0"/></worksheet>"""


class Summary:
    def __init__(self, model: ModelInfo) -> None:
        self._model = model
        self._rows = self._doubtful = 0
        # By category, or by band of scores.
        self._counts, self._doubts = Counter[str](), Counter[str]()
        self._problems = Counter[str]()
        self._bands = _bands(*model.score_range) if model.score_range else {}

    def add(self, answer: dict[str, Any]) -> None:
        self._rows += 1
        if problem := problem_of(answer):
            self._problems[problem] += 1
            return
        names = [self._band(answer["score"])] if self._bands else answer["categories"]
        self._counts.update(names)
        self._doubts.update(names if answer["uncertain"] else ())
        self._doubtful += answer["uncertain"]

    def write(
        self, package: Package, styles: Styles, warnings: Sequence[str], notes: Sequence[str]
    ) -> None:
        title, sheet = package.free_title("Summary"), parse(_EMPTY_SHEET.encode())
        totals, counts = list(self._totals(warnings, notes)), list(self._table())
        rows = [*totals, (), *counts, (), *self._failures(), *self._about_model()]
        for number, cells in enumerate(rows, 1):
            row = add(sheet.find(f"{MAIN}sheetData"), "row", r=number)
            # Not every program makes room for wrapped text by itself.
            if cells and (lines := len(wrap(str(cells[0][0]), _LINE_CHARACTERS))) > 1:
                row.attrib.update({"ht": str(lines * _LINE_POINTS), "customHeight": "1"})
            for column, (value, look) in enumerate(cells, 1):
                add_cell(row, column, value, styles.number_of(look))
        part = package.add_sheet(title, sheet)
        if self._counts:
            what = "score" if self._bands else "category"
            drawing, chart = _chart(title, what, len(totals) + 2, len(counts) - 1)
            drawn, its_id = package.add_part(part, "drawing", drawing)
            package.add_part(drawn, "chart", chart)  # The first relation, as the drawing expects.
            add(sheet, "drawing").set(RELATION_ID, its_id)

    @property
    def _answered(self) -> int:
        return self._rows - self._problems.total()

    def _band(self, score: float) -> str:
        names = list(self._bands)
        return next((name for name in names if score >= self._bands[name]), names[-1])

    def _totals(self, warnings: Sequence[str], notes: Sequence[str]) -> Iterator[_Row]:
        for warning in warnings:
            yield from ([(warning, _BOLD._replace(wraps=True))], ())
        yield _headings("Summary", "Rows", "Share")
        yield _count("All rows", self._rows, self._rows)
        yield _count("Answered, and needs no check", self._answered - self._doubtful, self._rows)
        yield _count("Answered, but needs a check", self._doubtful, self._rows)
        yield _count("No answer", self._problems.total(), self._rows)
        yield from ([(note, _TEXT)] for note in notes)

    def _table(self) -> Iterator[_Row]:
        yield _headings("Score" if self._bands else "Category", "Rows", "Of answers", "To check")
        for name in self._bands or dict(self._counts.most_common()):
            doubts = (self._doubts[name], Look(THOUSANDS))
            yield [*_count(name, self._counts[name], self._answered), doubts]

    def _failures(self) -> Iterator[_Row]:
        if commonest := self._problems.most_common(_MOST_PROBLEMS):
            yield _headings("What went wrong", "Rows", "Share")
            yield from (_count(*each, self._rows) for each in commonest)
            if rest := self._problems.total() - sum(number for _, number in commonest):
                yield _count("Something else", rest, self._rows)
            yield ()

    def _about_model(self) -> Iterator[_Row]:
        model = self._model
        made = f", made on {model.created[:10]}" if model.created else ""
        lines = [f"{model.name}, version {model.version} (Classificoogle, {model.method}){made}."]
        if model.multi_label:
            lines.append("A page may have several categories, and counts for each.")
        yield _headings("Model")
        yield from ([(line, _TEXT)] for line in lines)
        yield ()
        yield _headings("Accuracy")
        yield from ([(line, _TEXT)] for line in accuracy_lines(model))


def _bands(least: float, most: float) -> dict[str, float]:
    """Where each begins, from the highest. The outer two also take what lies beyond them."""
    step = (most - least) / _SCORE_BANDS
    starts = [round(least + step * number, 12) for number in reversed(range(_SCORE_BANDS))]
    bands = {f"{start:.4g} to {start + step:.4g}": start for start in starts[1:-1]}
    return {f"{starts[0]:.4g} and above": starts[0], **bands, f"Below {starts[-2]:.4g}": least}


def _headings(first: str, *others: str) -> _Row:
    return [(first, _BOLD), *((each, _BOLD._replace(horizontal="right")) for each in others)]


def _count(name: str, number: int, whole: int) -> _Row:
    return [(name, _TEXT), (number, Look(THOUSANDS)), (number / (whole or 1), Look(PERCENT))]


def _chart(title: str, what: str, header_row: int, rows: int) -> tuple[Element, Element]:
    """The drawing and the chart in it, taken from a workbook that has nothing else."""
    book, chart, bars = Workbook(), BarChart(), min(rows, _MOST_BARS)
    sheet = book.worksheets[0]
    sheet.title = title
    chart.add_data(Reference(sheet, 2, header_row, 2, header_row + bars), titles_from_data=True)
    chart.set_categories(Reference(sheet, 1, header_row + 1, 1, header_row + bars))
    chart.title = f"Rows by {what}" + (f": the {bars} largest" if bars < rows else "")
    chart.title.overlay = False  # type: ignore[union-attr]
    chart.type, chart.legend, chart.varyColors, chart.gapWidth = "bar", None, False, 50
    chart.x_axis.scaling.orientation = "maxMin"
    chart.x_axis.delete = chart.y_axis.delete = False
    chart.series[0].graphicalProperties.solidFill = "4472C4"
    chart.width, chart.height = 16, 5 + bars * 0.6
    sheet.add_chart(chart, "F1")
    book.save(saved := io.BytesIO())
    parts = ZipFile(saved)
    return parse(parts.read("xl/drawings/drawing1.xml")), parse(parts.read("xl/charts/chart1.xml"))
