"""The first records of a file, with its columns as they would be understood."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from typing import Literal, NamedTuple

from classificoogle.domain.errors import ClassificoogleError
from classificoogle.domain.labels import categories_in, cell_text, label_text, list_separator
from classificoogle.domain.page import Page, Skip
from classificoogle.domain.scores import score_text
from classificoogle.indexer.sources.formats.registry import format_of
from classificoogle.indexer.sources.formats.workbook import Workbook, sheet_titles
from classificoogle.indexer.sources.records.columns import CHOOSABLE, Columns, numbered
from classificoogle.indexer.sources.records.record import ReadOptions, Record, Use, ignore_note
from classificoogle.indexer.sources.records.spellings import with_labels_as_meant
from classificoogle.indexer.sources.streams import File, open_source
from classificoogle.reading.cleaning import digest_of
from classificoogle.reading.decoding.encoding import decode, encode

_JUDGED_ROWS, _SHOWN_ROWS, _SHOWN_COLUMNS, _SHOWN_CHARACTERS = 50, 6, 200, 200
_MOST_OUTLINES = 200_000


class PreviewColumn(NamedTuple):
    # Empty in a table without a header.
    name: str
    # What names it in `Columns`. None where the format has no columns to choose from.
    choice: str | None
    # A field of `Columns`, "tier" or "indicator".
    role: str | None


class PreviewRow(NamedTuple):
    cells: list[str]
    # Or its score.
    category: str
    # Why it would be skipped.
    problem: str | None
    # Without its content.
    page: Page | None = None


class Preview(NamedTuple):
    format: str
    holds: Literal["links", "pages"]
    sheets: list[str]
    columns: list[PreviewColumn]
    rows: list[PreviewRow]
    # Why the file cannot be read so. The rows are still there, to choose columns by.
    problem: ClassificoogleError | None
    # What seems to join several categories in one cell, which was not split.
    list_separator: str | None


def preview(file: File, columns: Columns, with_labels: bool) -> Preview:
    """Raises for a file of which no row can be shown."""
    with open_source(file) as source:
        found = format_of(source)
        sheets = sheet_titles(source) if isinstance(found, Workbook) else []
    records: list[Record] = []
    holds: Literal["links", "pages"] = "links"
    problem = None
    try:
        records = _first(file, columns, Use.CLASSIFY)
        holds = _kind_of(records)
        if with_labels and records:
            records = _first(file, columns, Use.LOAD if holds == "pages" else Use.CRAWL)
    except ClassificoogleError as error:
        problem = error
        if not (records := records or _as_they_stand(file, columns, sheets)):
            raise
    if not records:
        problem = ClassificoogleError("empty_source", f"{source.name} holds no pages and no links.")
        if not sheets[1:]:
            raise problem
    shown = [record.whole() for record in records[:_SHOWN_ROWS]]
    listed = list(islice(_columns(shown), _SHOWN_COLUMNS))
    rows = [_row(record, listed) for record in shown]
    separator = None if columns.category_separator else list_separator(_categories(records))
    return Preview(found.name, holds, sheets, listed, rows, problem, separator)


def _categories(records: list[Record]) -> set[str]:
    """Those that come from cells, and not from the names of folders."""
    pages = (each.entry for each in records if each.roles and isinstance(each.entry, Page))
    return {name for page in pages for name in categories_in(page.label)}


def outlines(file: File, columns: Columns, holds: str) -> list[Page]:
    """The pages or links of the rows that a preview shows and of those below, without content."""
    use = Use.LOAD if holds == "pages" else Use.CRAWL
    records = _first(file, columns, use, _MOST_OUTLINES, _MOST_OUTLINES)
    return [record.entry for record in records if isinstance(record.entry, Page)]


def holds_pages(file: File, columns: Columns) -> bool:
    """Else it holds links to fetch."""
    return _kind_of(_first(file, columns, Use.CLASSIFY)) == "pages"


def _kind_of(records: list[Record]) -> Literal["links", "pages"]:
    has_content = [each.entry.has_content for each in records if isinstance(each.entry, Page)]
    if not has_content:
        return "links" if any(each.roles for each in records) else "pages"
    return "pages" if 2 * sum(has_content) >= len(has_content) else "links"


def _first(
    file: File, columns: Columns, use: Use, count: int = _JUDGED_ROWS, checked: int = _SHOWN_ROWS
) -> list[Record]:
    with open_source(file) as source:
        records = format_of(source).read(source, ReadOptions(columns, use))
        slim = [
            _slim(record, at < checked, at < _JUDGED_ROWS)
            for at, record in enumerate(islice(records, count))
        ]
    return list(with_labels_as_meant(iter(slim), lambda: slim, columns, ignore_note))


def _slim(record: Record, is_checked: bool, keeps_cells: bool) -> Record:
    """Without its page. A checked one says if that is no page at all, such as an image."""
    entry = record.entry
    if isinstance(entry, Page) and entry.has_content:
        html, text, entry = entry.html, entry.text, replace(entry, html=None, text="")
        if is_checked:
            try:
                content = decode(html) if isinstance(html, bytes) else html
                entry = replace(entry, digest=digest_of(encode(content or text or "")))
            except ClassificoogleError as error:
                entry = Skip(entry.origin, error.code, error.message)
    if not keeps_cells:
        return record._replace(entry=entry, html=None, cells=())
    return record._replace(entry=entry, html=record.html if record.roles else None)


def _as_they_stand(file: File, columns: Columns, sheets: list[str]) -> list[Record]:
    """Any table can be read if its first column is said to hold links. That role is dropped."""
    sheet = columns.sheet or next(iter(sheets), None)
    anyhow = Columns(numbered(0), "", "", "", "", sheet, columns.encoding, headed=columns.headed)
    with suppress(ClassificoogleError):
        return [
            record._replace(entry=Page(), roles=record.roles._replace(places={}))
            for record in _first(file, anyhow, Use.CLASSIFY)
            if record.roles
        ]
    return []


def _columns(records: list[Record]) -> Iterator[PreviewColumn]:
    """A table's column is chosen by its number, and a key by its name."""
    found = [record.roles for record in records if record.roles]
    role_of = {}
    for roles in found:
        for role, at in roles.taken():
            if role in (*CHOOSABLE, "tier", "indicator"):
                role_of[numbered(at) if roles.is_table else roles.names[at]] = role
    if found and not found[0].is_table:
        keys = dict.fromkeys(name for record in records for name in record.names)
        yield from (PreviewColumn(key, key, role_of.get(key)) for key in keys)
        return
    has_header = all(any(roles.names) for roles in found)
    widest = max((record.names for record in records), key=len, default=())
    for at, name in enumerate(widest):
        heading = name[:_SHOWN_CHARACTERS] if has_header else ""
        yield PreviewColumn(heading, numbered(at) if found else None, role_of.get(numbered(at)))


def _row(record: Record, columns: list[PreviewColumn]) -> PreviewRow:
    by_choice = dict(zip(record.names, record.cells, strict=False))
    by_choice |= {numbered(at): cell for at, cell in enumerate(record.cells)}
    cells = (by_choice.get(each.choice or numbered(at)) for at, each in enumerate(columns))
    texts = [cell_text(cell)[:_SHOWN_CHARACTERS] for cell in cells]
    if isinstance(record.entry, Page):
        page = record.entry
        return PreviewRow(texts, label_text(page.label) or score_text(page.score), None, page)
    return PreviewRow(texts, "", record.entry.message)
