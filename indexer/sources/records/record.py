"""What every reader is given, and what it yields."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from enum import Enum, auto
from pathlib import Path
from types import MappingProxyType
from typing import Any, NamedTuple

from classificoogle.domain.errors import ClassificoogleError
from classificoogle.domain.page import Page, Skip
from classificoogle.indexer.sources.records.columns import Columns
from classificoogle.reading.decoding.encoding import Utf8, decode


class Use(Enum):
    """What the records are read for, which decides the fields that they need."""

    LOAD = auto()  # Content, with any labels.
    CRAWL = auto()  # A URL, with any labels.
    CLASSIFY = auto()  # Content or else a URL. Labels do not matter.


REMARKS = "Remarks passed over"
FRACTIONS = (
    "Categories stored as fractions, of which 1.1 and 1.10 are the same unless they are text"
)
ASSETS = "Folders passed over, which hold the images and frames of a saved page"

# Is told what gives no record, or is not read as typed, and where that stands.
Note = Callable[[str, str], None]


def ignore_note(what: str, origin: str) -> None:
    pass


class ReadOptions(NamedTuple):
    columns: Columns
    use: Use
    # Told of each redirect that the source records: from which URL, and to which.
    on_redirect: Callable[[str, str], None] | None = None
    note: Note = ignore_note
    # The columns that a shard's folders stand for.
    partition: Mapping[str, str | None] = MappingProxyType({})


class Roles(NamedTuple):
    """What a record's columns were taken for. A column is known by its place, from 0."""

    # Of all columns, and empty in a table without a header.
    names: Sequence[str]
    # The column of each role: html, text, title, url, category, verdict, score, id, site or split.
    places: Mapping[str, int]
    # In the place of the category's: a column for each level.
    tiers: Sequence[int]
    # Named like a label, and not read.
    unused: Sequence[int]
    # Else the columns are the keys of objects, whose values have types.
    is_table: bool
    # Whether the values led to the column, as its name did not.
    is_page_guessed: bool
    is_url_guessed: bool
    # In the place of the category's: a column for each category.
    indicators: Sequence[int] = ()
    # Joined to the text.
    further_texts: Sequence[int] = ()
    # Of a corpus that we exported.
    is_exported: bool = False

    def taken(self) -> list[tuple[str, int]]:
        """Each column that is read, after its role."""
        several = {"text": self.further_texts, "tier": self.tiers, "indicator": self.indicators}
        return [*self.places.items(), *((role, at) for role in several for at in several[role])]

    @property
    def page_place(self) -> int:
        return self.places["html" if "html" in self.places else "text"]


class Unread(Skip):
    """A file or folder among shards that may hold data. It is no record."""


class Sheet(NamedTuple):
    """A sheet of a workbook that can be opened again."""

    path: Path
    title: str
    # The file's `stamp` when it was read.
    stamp: list[Any]


class TableStart(NamedTuple):
    """What stands above a table's records. Rows are numbered as a spreadsheet shows them."""

    source: str
    sheet: Sheet | None
    # 0 if it has no header.
    header_row: int
    titles: Mapping[int, Sequence[Any]]


class Record(NamedTuple):
    entry: Page | Skip
    # The user's own columns, to be written out again beside a result.
    names: Sequence[str] = ()
    cells: Sequence[Any] = ()
    # The name and value of one more, the page's HTML, which only a filter writes out.
    html: tuple[str, Any] | None = None
    roles: Roles | None = None
    # Of a row to classify: its table, and its number there.
    table: TableStart | None = None
    row: int | None = None

    def whole(self) -> "Record":
        if self.html is None:
            return self
        name, content = self.html
        if isinstance(content, Utf8):
            content = content.decode(errors="replace")
        elif isinstance(content, bytes):
            with suppress(ClassificoogleError):  # An image stays bytes.
                content = decode(content)
        return self._replace(names=[*self.names, name], cells=[*self.cells, content], html=None)


def record_of(entry: Page | Skip, name: str, cell: str | None) -> Record:
    """For a source that has no columns, but one thing that tells its pages apart."""
    return Record(
        entry, (name,), (cell,), ("html", entry.html) if isinstance(entry, Page) else None
    )
