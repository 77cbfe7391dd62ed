"""CSV, TSV and plain lists."""

import csv
import io
import re
from collections import Counter, deque
from collections.abc import Iterable, Iterator
from itertools import chain, islice

from classificoogle.domain.page import Page
from classificoogle.indexer.sources.formats.page import file_record
from classificoogle.indexer.sources.formats.registry import Format, Match
from classificoogle.indexer.sources.records.assignment import NoTableError
from classificoogle.indexer.sources.records.cells import looks_like_url
from classificoogle.indexer.sources.records.columns import Columns
from classificoogle.indexer.sources.records.header import MAX_TITLE_ROWS, header_score
from classificoogle.indexer.sources.records.record import ReadOptions, Record, Use
from classificoogle.indexer.sources.records.tables import TableRow, read_table
from classificoogle.indexer.sources.streams import HEAD_BYTES, Source, damaged
from classificoogle.indexer.sources.text import MAX_RECORD_CHARACTERS, head_text, read_lines
from classificoogle.reading.decoding.encoding import decode
from classificoogle.reading.decoding.sniffing import has_markup

TABLE_SUFFIXES = (".csv", ".tsv", ".tab")

_SEPARATORS = "\t,;|"
# In a list of one column, where a comma is part of its URL.
_NO_SEPARATOR = "\x1f"
_EXCEL_HINT = re.compile(r'"?sep=(.)"?[,;\t]*[\r\n]', re.I)
_ONE_COLUMN = re.compile(r'\s*"?(?:url|html|text)"?[\r\n]', re.I)
_WHOLE_URL = re.compile(r"(?:://|\.[a-z]{2,63}/)\S+")
# What follows shows that a URL goes on: "Paris,_Texas", ";jsessionid=1", "/0,15,00.html", or a
# map's "/@48.85,2.35,17z".
_INSIDE_URL = re.compile(
    r"(?<!/)[,;|](?=_|\+(?!\d)|%[\dA-F]{2}|[\w.-]{1,40}=|[\w,.-]{0,80}\.(?:s?html?|php|aspx?)\b)"
    r"|;(?=[\w.-]{1,40}=)|/@[-\d.]++,[-\d.]++(?:,[\d.]++[a-z])*"
)
_LINE_ENDS = ("\n", "\r\n", "\r")
_SAMPLE_ROWS = 100
_MAX_LINES_IN_ROW = 500_000
_MAX_LINES_READ_AGAIN = 2_000_000
_MAX_CELLS = 100_000
# Inside quotes or not. More would fill the memory before the cells could be counted.
_MAX_SEPARATORS = 4_000_000
# So much of a row is far from every limit, and its separators are not counted.
_UNCHECKED_CHARACTERS = 100_000

csv.field_size_limit(MAX_RECORD_CHARACTERS)

# With its number. None stands for one that is too long to hold.
_Line = tuple[int, str | None]


class Delimited(Format):
    name = "CSV"

    def match(self, source: Source) -> Match:
        return Match.NAME if source.suffix in TABLE_SUFFIXES else Match.FALLBACK

    def read(self, source: Source, options: ReadOptions) -> Iterable[Record]:
        """A short file that holds no table is classified as prose."""
        columns, use = options.columns, options.use
        try:
            rows = delimited_rows(source, columns)
            return read_table(rows, source.name, options, delimited=True)
        except NoTableError:
            meant_as_table = columns.chosen or source.suffix in TABLE_SUFFIXES
            if use is not Use.CLASSIFY or meant_as_table or len(source.head) == HEAD_BYTES:
                raise
        prose = decode(source.head)
        html, text = (prose, None) if has_markup(prose) else (None, prose)
        return [file_record(Page(html, text, origin=source.name), use)]


def delimited_rows(source: Source, columns: Columns) -> Iterator[TableRow]:
    head = head_text(source, columns.encoding)
    hint = _EXCEL_HINT.match(head)
    separator = hint[1] if hint and hint[1] != '"' else _find_separator(source, head, columns)
    lines = enumerate(read_lines(source, columns.encoding, newline=""), start=1)
    if not (hint or columns.chosen or source.suffix in TABLE_SUFFIXES) and _is_run_of_links(head):
        links = ((at, link) for at, line in lines for link in (_parted(line) if line else [line]))
        yield from _Reader(links, _NO_SEPARATOR, head, source.name)
        return
    rows = _Reader(islice(lines, 1 if hint else 0, None), separator, head, source.name)
    is_spaced = separator == _NO_SEPARATOR and _has_words_after_urls(head)
    for row in rows:
        yield row._replace(cells="".join(row.cells).split(maxsplit=1)) if is_spaced else row


def _is_run_of_links(head: str) -> bool:
    """Nothing but URLs, and several on a line, as they are pasted from a message."""
    lines = [_parted(line) for line in head.splitlines()[:_SAMPLE_ROWS]]
    links = [link for line in lines for link in line]
    # Two bare names may be a domain and its category, such as Node.js.
    fewest = 2 if all("://" in link for link in links) else 3
    is_run = any(len(line) >= fewest for line in lines)
    return is_run and "\t" not in head and all(map(looks_like_url, links))


def _parted(line: str) -> list[str]:
    return [link for word in line.split() if (link := word.rstrip(",;"))]


def _has_words_after_urls(head: str) -> bool:
    """A typed list: a URL, a space, a category."""
    lines = [line.split(maxsplit=1) for line in head.splitlines()[:_SAMPLE_ROWS] if line.strip()]
    return sum(len(line) == 2 and looks_like_url(line[0]) for line in lines) > max(
        len(lines) / 2, 1
    )


def _find_separator(source: Source, head: str, columns: Columns) -> str:
    """The one that shows a header, else the one that cuts most rows into as many cells."""
    if _ONE_COLUMN.match(head):
        return _NO_SEPARATOR
    head = _WHOLE_URL.sub(lambda url: _INSIDE_URL.sub("", url[0]), head)
    best, best_score = _NO_SEPARATOR, (0, 0.0)
    for separator in (_NO_SEPARATOR, *_SEPARATORS):
        reader = csv.reader(io.StringIO(head, newline=""), delimiter=separator)
        rows = list(islice(filter(None, reader), _SAMPLE_ROWS))
        if len(rows) == 1 and len(source.head) == HEAD_BYTES and rows[0][0].startswith("<"):
            return "\t" if source.suffix == ".tsv" else ","  # The head ends in the first cell.
        named = max((header_score(row, columns) for row in rows[:MAX_TITLE_ROWS]), default=0)
        score = (named, _evenness(rows, separator))
        if score > best_score:
            best, best_score = separator, score
    return best


def _evenness(rows: list[list[str]], separator: str) -> float:
    """From 0 to about 1. One half is the mark to beat: no separator at all."""
    if separator == _NO_SEPARATOR:
        return 0.5
    linked = [row for row in rows if any(map(looks_like_url, row))]
    widths = Counter(len(row) for row in linked or rows if len(row) > 1)
    if not widths:
        return 0
    evenness = (widths.total() + max(widths.values())) / 2 / len(linked or rows)
    if evenness <= 0.5:
        # A tab is never part of a URL, so it separates even if few rows have one.
        return 0.6 if separator == "\t" else evenness
    # Of two even cuts, the one that sets URLs free of other words is the better.
    clean = sum(not any(" " in cell.strip() and "://" in cell for cell in row) for row in linked)
    return evenness + clean / len(rows) / 100


class _Reader:
    """`csv.reader`, except for quotes as other writers use them.

    One that never closes costs its own row and no other. Spark escapes one with a backslash, and
    many programs write tab-separated text with no quoting at all.
    """

    def __init__(self, lines: Iterable[_Line], separator: str, head: str, name: str) -> None:
        self._lines = iter(lines)
        self._separator = separator
        self._name = name
        # The lines that a quote which never closes has swallowed, to be read as rows.
        self._again: deque[_Line] = deque()
        self._read_again = 0
        # The lines of the row under way.
        self._record: list[_Line] = []
        self._size = self._separators = 0
        self._width = 1
        apart = re.escape(separator)
        # Each of these can only be a quote inside a cell: not an empty cell, nor a cell's end.
        self._doubled = re.compile(rf'""(?:(?<=[^{apart}\\"\r\n ]"")|[^{apart}"\r\n])')
        self._escaped = re.compile(rf'\\"(?:[^{apart}"\r\n]|"[{apart}\r\n])')
        self._has_backslashes = self._shows_backslashes(head)

    def _shows_backslashes(self, text: str) -> bool | None:
        """A file escapes quotes in one way: as its head shows, or else the first line that does."""
        if self._doubled.search(text):
            return False
        return True if self._escaped.search(text) else None

    def __iter__(self) -> Iterator[TableRow]:
        reader = self._reader(self._feed(), strict=True)
        while True:
            self._record, self._size, self._separators = [], 0, 0
            try:
                cells = next(reader, None)
            except csv.Error:
                yield self._broken_row()
                reader = self._reader(self._feed(), strict=True)
                continue
            if cells is None:
                return
            if len(self._record) > 1 and self._are_unquoted(self._record, len(cells)):
                yield from (self._row(at, self._split(line)) for at, line in self._record)
            else:
                yield self._row(self._record[0][0], cells)

    def _row(self, line: int, cells: list[str]) -> TableRow:
        if len(cells) > _MAX_CELLS:
            return TableRow(line, [], ("too_large", "The row has too many cells."))
        self._width = len(cells) or self._width
        return TableRow(line, cells)

    def _split(self, line: str | None) -> list[str]:
        return (line or "").rstrip("\r\n").split(self._separator)

    def _are_unquoted(self, lines: Iterable[_Line], width: int) -> bool:
        """Whether each line is a whole row as it stands. Prose has commas, but seldom tabs."""
        if self._separator != "\t" or width < 2:
            return False
        links = set()
        for cells in (self._split(line) for _, line in lines if (line or "").strip("\r\n")):
            if len(cells) != width or not cells[0]:  # Else a line is only indented.
                return False
            links.add(any(map(looks_like_url, cells)))
        return len(links) == 1

    def _reader(self, lines: Iterable[str], strict: bool = False) -> Iterator[list[str]]:
        return csv.reader(lines, delimiter=self._separator, strict=strict, skipinitialspace=True)

    def _feed(self) -> Iterator[str]:
        """Only a broken row adds to `_again`, and a new feed follows that."""
        again = (self._again.popleft() for _ in range(len(self._again)))
        for item in chain(again, self._lines):
            line = item[1]
            if not self._record and line in _LINE_ENDS:
                continue
            self._record.append(item)
            if line is None:
                raise csv.Error
            self._size += len(line)
            if self._size > _UNCHECKED_CHARACTERS and self._is_too_much(line):
                raise csv.Error
            if self._has_backslashes is None and '"' in line:
                self._has_backslashes = self._shows_backslashes(line)
            yield self._requoted(line, len(self._record) > 1) if self._has_backslashes else line

    def _is_too_much(self, line: str) -> bool:
        self._separators += line.count(self._separator)
        too_many = self._separators > _MAX_SEPARATORS or len(self._record) > _MAX_LINES_IN_ROW
        return too_many or self._size >= MAX_RECORD_CHARACTERS

    def _requoted(self, line: str, is_inside: bool) -> str:
        """With the quotes of RFC 4180. A record goes on to another line only inside a quote."""
        if "\\" not in line:
            return line
        opening = '"' if is_inside else ""
        cell = rf'(?:^|(?<={re.escape(self._separator)})) *+"(?>[^"\\]++|\\.|"")*+'
        return re.sub(cell, _unescaped, opening + line, flags=re.S).removeprefix(opening)

    def _broken_row(self) -> TableRow:
        (first, line), *rest = self._record
        if line is None or line.count(self._separator) > _MAX_SEPARATORS:
            return TableRow(first, [], ("too_large", "The row is too long to hold a page."))
        cells = self._split(line)
        if self._width in (1, len(cells)) and self._are_unquoted(self._record[:2], len(cells)):
            self._read_anew(rest, 0, first)
            return self._row(first, cells)
        if not rest and not self._has_backslashes and self._escaped.search(line):
            message = "A backslash escapes a quote in this row, unlike in the rest of the file."
            return TableRow(first, cells[:_MAX_CELLS], ("bad_record", message))
        line = self._requoted(line, False) if self._has_backslashes else line
        if not rest and line.count('"') % 2 == 0:
            # Text after a closing quote, which spreadsheets read without complaint.
            return self._row(first, next(self._reader([line])))
        # The lines inside a broken cell are no rows. One as wide as the last good row may be.
        resume = next((at for at, (_, text) in enumerate(rest) if self._fits(text)), len(rest))
        self._read_anew(rest, resume, first)
        lost = f" Lines {first} to {first + resume} were left out." if resume else ""
        problem = ("bad_record", f"A quote in this row never closes.{lost}")
        return TableRow(first, cells[:_MAX_CELLS], problem)

    def _read_anew(self, lines: list[_Line], start: int, after: int) -> None:
        self._again.extendleft(reversed(lines[start:]))
        self._read_again += len(lines)
        if self._read_again > _MAX_LINES_READ_AGAIN:
            raise damaged(self._name, f"quotes that never close, up to line {after}")

    def _fits(self, line: str | None) -> bool:
        if line is None or line.count(self._separator) > _MAX_SEPARATORS:
            return True
        return len(next(self._reader([line]), [])) == self._width


def _unescaped(cell: re.Match[str]) -> str:
    return re.sub(r'\\([\\"])', lambda escape: '""' if escape[1] == '"' else "\\", cell[0])
