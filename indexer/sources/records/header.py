"""Finding a table's header and its columns from its first rows."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache, partial

from classificoogle.domain.errors import ClassificoogleError
from classificoogle.indexer.sources.records.columns import (
    CHOOSABLE,
    CONTENT_NAMES,
    NAMES,
    Columns,
    category_names,
    find_tiers,
    is_text_name,
    plain_name,
)
from classificoogle.indexer.sources.records.contents import (
    holds_markup,
    is_content,
    is_document,
    may_be_page,
    unnamed_pages,
)
from classificoogle.indexer.sources.records.record import Use, looks_like_url

_NUMBER = re.compile(r"#?(\d{1,9})")
_FIGURE = re.compile(r"[-+$€£]?\d[\d\s.,:/-]*%?")

Rows = Sequence[Sequence[str]]

MAX_TITLE_ROWS = 30
_KNOWN = {name for ranks in NAMES.values() for rank in ranks for name in rank} | {*CONTENT_NAMES}
# Alone above a wider row, these are what the table is called.
_TITLES = ("categories", "domains", "labels", "links", "urls", "websites")


class NoTableError(ClassificoogleError):
    """Nothing in these rows looks like a column of pages or links."""


@dataclass(frozen=True, slots=True)
class ColumnMap:
    # How many rows come before the data: titles and the header.
    start: int
    # Empty for a table without a header.
    header: Sequence[str]
    # The column of each field, from 0.
    fields: dict[str, int]
    # In the place of the category's: a column for each level.
    tiers: Sequence[int] = ()
    # Named like the category's, and not read.
    unused: Sequence[int] = ()


def find_columns(rows: Rows, columns: Columns, use: Use, name: str) -> ColumnMap:
    """`rows` are the first that are not blank, as text. `name` names the table in errors."""
    start, header = find_header(rows, columns)
    table = _Table(name, header, rows[start:], use)
    table.choose(columns.chosen)
    table.tiers = [table.column(choice, "tier") for choice in columns.tiers]
    table.find_pages()
    if use is not Use.CLASSIFY:
        table.find_labels()
    fields = {key: at for key, at in table.fields.items() if at is not None}
    return ColumnMap(start, header, fields, table.tiers, table.unused)


def numbered(at: int) -> str:
    """The choice that means this column, even where headings are numbers."""
    return f"#{at + 1}"


class _Table:
    def __init__(self, name: str, header: Sequence[str], data: Rows, use: Use) -> None:
        self.name = name
        self.header = header
        self.use = use
        width = max(map(len, [header, *data]))
        self.values = [
            [cell for row in data if at < len(row) and (cell := row[at].strip())]
            for at in range(width)
        ]
        self.fields: dict[str, int | None] = {}
        self.tiers: list[int] = []
        self.unused: list[int] = []

    def choose(self, chosen: dict[str, str]) -> None:
        for field, choice in chosen.items():
            self.fields[field] = self.column(choice, field) if choice else None

    def column(self, choice: str, field: str) -> int:
        """The one that the user means by a name or a number."""
        exact = [at for at, name in enumerate(self.header) if name.strip() == choice]
        number = _NUMBER.fullmatch(choice)
        is_marked = number and choice.startswith("#")
        if named := exact or ([] if is_marked else self._named([plain_name(choice)])):
            return self._only(field, named)
        if number and 1 <= int(number[1]) <= len(self.values):
            return int(number[1]) - 1
        raise self._missing(f"no column {choice!r}", field)

    def find_pages(self) -> None:
        self._take_by_name("id")
        if self.use is not Use.CRAWL:
            self._find_content()
        self._find_url()
        if self.use is not Use.CRAWL and not self.fields.keys() & {"html", "text"}:
            self._refuse_unnamed_pages()
        if self.use is Use.LOAD and not self._has("html", "text") and self._has_links():
            raise ClassificoogleError(
                "bad_columns",
                f"{self.name} holds links, not pages. Fetch them with `classificoogle crawl`, "
                "or name the pages' column with the option `html_column` or `text_column`.",
            )
        if self.use is Use.CRAWL and not self._has("url"):
            raise self._missing("no column of URLs", "url")
        if not self._has("html", "text", "url"):
            raise self._missing("no column of pages or URLs", "url_column`, `html_column` or `text")

    def find_labels(self) -> None:
        self._take_by_name("site")
        self._take_by_name("split")
        if "category" not in self.fields and not self.tiers:
            self._find_named_category()
        if "category" in self.fields or self.tiers:
            return
        others = [at for at in self._free() if self.values[at]]
        repeating = [at for at in others if self._repeats(at) and len(set(self.values[at])) > 1]
        if not self.header:
            words = [at for at in others if not self._mostly(at, str.isdecimal)]
            self._take("category", words or repeating)
            return
        # A report's counts and rates repeat too. A lone column of numbers may be the categories.
        figures = [at for at in others if others[1:] and all(map(is_figure, self.values[at]))]
        if likely := [at for at in repeating if self._repeats_much(at) and at not in figures]:
            raise ClassificoogleError(
                "bad_columns",
                f"{self.name} has no column named category, but {self._list(likely)} may be it. "
                "Name it with the option `category_column`, or set that to '' for none.",
            )

    def _find_named_category(self) -> None:
        named = self._named([name for rank in NAMES["category"] for name in rank])
        tiers = find_tiers(self.header)
        likely = category_names([self.header[at] for at in named], has_tiers=bool(tiers))
        self._take("category", [at for at in named if self.header[at] in likely])
        self.tiers = [] if likely else tiers
        self.unused = [at for at in self._free() if at in (*named, *tiers)]

    def _refuse_unnamed_pages(self) -> None:
        """Rather than fetch every link."""
        names = [*self.header, *[""] * len(self.values)]
        found = [at for at in self._free() if self._mostly(at, partial(may_be_page, names[at]))]
        if found and self._has_links():
            raise unnamed_pages(self.name, self._list(found))

    def _find_content(self) -> None:
        self._take_by_name("html")
        self._take_by_name("text")
        # Where the links could be fetched instead, a column must plainly hold their pages.
        wary = self.use is Use.CLASSIFY and self._has_links()
        if not self._has("html", "text"):
            marked = [at for at in self._free() if self._mostly(at, holds_markup)]
            self._take("html", [at for at in marked if not wary or self._mostly(at, is_document)])
        if not self._has("html", "text"):
            named = self._named(CONTENT_NAMES)
            content = partial(is_content, wary=wary)
            found = [
                at for at in named if self._mostly(at, content) or not (wary or self.values[at])
            ]
            self._take("text", found)
        if not self._has("html", "text"):
            headed = [at for at in self._free() if at < len(self.header)]
            self._take("text", [at for at in headed if is_text_name(self.header[at])])

    def _find_url(self) -> None:
        own, *others = NAMES["url"]
        self._take("url", self._named(own))
        linking = self._linking()
        full = [at for at in linking if self._mostly(at, lambda cell: "://" in cell)]
        has_pages = self.use is Use.LOAD or self._has("html", "text")
        # A URL is a page's identity, so one that several pages share must be their site.
        shared = [at for at in linking if has_pages and self._repeats(at) and at not in full]
        for names in others:
            # A "Website" may be a company's name, with its address in the next column.
            named = [at for at in self._named(names) if self._may_link(at) and at not in shared]
            self._take("url", named)
        if has_pages:
            self._take("url", [at for at in full if not self._repeats(at)])
        else:
            self._take("url", full or linking)

    def _take_by_name(self, field: str) -> None:
        for names in NAMES[field]:
            self._take(field, self._named(names))

    def _take(self, field: str, candidates: list[int]) -> None:
        if field not in self.fields and candidates:
            self.fields[field] = self._only(field, candidates)

    def _only(self, field: str, candidates: list[int]) -> int:
        if len(candidates) > 1 and field in (*CHOOSABLE, "tier"):
            raise ClassificoogleError(
                "bad_columns",
                f"In {self.name}, {self._list(candidates)} could be the {field}. "
                f"Say which with the option `{field}_column`, by name or number.",
            )
        return candidates[0]

    def _has(self, *fields: str) -> bool:
        return any(self.fields.get(field) is not None for field in fields)

    def _has_links(self) -> bool:
        return self._has("url") or bool(self._linking())

    def _free(self) -> list[int]:
        taken = {*self.fields.values(), *self.tiers}
        return [at for at in range(len(self.values)) if at not in taken]

    def _linking(self) -> list[int]:
        return [at for at in self._free() if self._mostly(at, looks_like_url)]

    def _named(self, names: Sequence[str]) -> list[int]:
        headed = [at for at in self._free() if at < len(self.header)]
        return [at for at in headed if plain_name(self.header[at]) in names]

    def _mostly(self, at: int, test: Callable[[str], bool]) -> bool:
        return sum(map(test, self.values[at])) >= max(len(self.values[at]) / 2, 1)

    def _may_link(self, at: int) -> bool:
        return not self.values[at] or any(map(looks_like_url, self.values[at]))

    def _repeats(self, at: int) -> bool:
        return len(set(self.values[at])) < len(self.values[at])

    def _repeats_much(self, at: int) -> bool:
        return len(set(self.values[at])) <= len(self.values[at]) / 2

    def _list(self, columns: Sequence[int]) -> str:
        names = [self.header[at].strip()[:40] if at < len(self.header) else "" for at in columns]
        return " or ".join(
            f"column {at + 1}" + (f" ({name})" if name else "")
            for at, name in zip(columns[:10], names, strict=False)
        )

    def _missing(self, what: str, flag: str) -> NoTableError:
        names = ", ".join(repr(name[:40]) for name in self.header[:20] if name)
        seen = f"Its columns are {names}." if names else "It has no header."
        return NoTableError(
            "bad_columns",
            f"{self.name} has {what}. {seen} Name or number it with option `{flag}_column`.",
        )


def is_figure(cell: str) -> bool:
    return _FIGURE.fullmatch(cell) is not None


@lru_cache(maxsize=1)
def _plain_names(header: tuple[str, ...]) -> set[str]:
    return set(map(plain_name, header)) - {""}


def is_new_header(row: Sequence[str], before: Sequence[str]) -> bool:
    """Where files were joined end to end, the next may have other columns, or another order."""
    if "://" in "".join(row):
        return False
    # Two words that share no name with the header may as well be a text and its category.
    if before and _plain_names(tuple(before)).isdisjoint(map(plain_name, row)):
        return False
    names = set(map(plain_name, row)) - {""}
    is_reordered = len(names) > 1 and names == _plain_names(tuple(before))
    has_both = names & {"html", "text", "url"} and names & {"category", "label", "class"}
    return bool(is_reordered or has_both) and not _holds_page(row)


def find_header(rows: Rows, columns: Columns) -> tuple[int, Sequence[str]]:
    """How many rows come before the data, and the header, which may be empty."""
    start, header = _named_header(rows, columns) or _unnamed_header(rows)
    return (1, rows[0]) if columns.headed and rows and not header else (start, header)


def header_score(row: Sequence[str], columns: Columns) -> int:
    """How many of a row's cells name a column. A row that holds data names none."""
    choices = (*columns.chosen.values(), *columns.tiers)
    names = {plain_name(choice) for choice in choices if not _NUMBER.fullmatch(choice)}
    if any(holds_markup(cell) or "://" in cell for cell in row):
        return 0
    known = (names | _KNOWN) - {""}
    if any(looks_like_url(cell) and plain_name(cell) not in known for cell in row[:2]):
        return 0
    return len({plain_name(cell) for cell in row} & known) + len(find_tiers(row))


def _named_header(rows: Rows, columns: Columns) -> tuple[int, Sequence[str]] | None:
    best, found = 0, None
    for index, row in enumerate(rows[:MAX_TITLE_ROWS]):
        score = header_score(row, columns)
        is_title = _filled(row) == 1 and any(_filled(below) > 1 for below in rows[index + 1 :][:1])
        if score > best and not (is_title and plain_name("".join(row)) in _TITLES):
            best, found = score, (index + 1, row)
    # A lone known word below the first pages is data.
    if found and best == 1 and sum(map(_holds_page, rows[: found[0]])) > 1:
        return None
    return found


def _unnamed_header(rows: Rows) -> tuple[int, Sequence[str]]:
    """Data starts at the first page. A row as wide above it is a header, or else a bad row."""
    first = next((at for at, row in enumerate(rows[:MAX_TITLE_ROWS]) if _holds_page(row)), 0)
    start = first
    while start and _is_bad_data(rows[start - 1], rows[first:]):
        start -= 1
    if start and _filled(rows[start - 1]) >= max(_filled(rows[first]), 2):
        return start, rows[start - 1]
    return start, ()


def _is_bad_data(row: Sequence[str], data: Rows) -> bool:
    if _filled(row) == 1:
        return _filled(data[0]) == 1 and any(":/" in cell and " " not in cell for cell in row)
    return any(
        cell and cell == other for below in data for cell, other in zip(row, below, strict=False)
    )


def _filled(row: Sequence[str]) -> int:
    return sum(bool(cell.strip()) for cell in row)


def _holds_page(row: Sequence[str]) -> bool:
    return any(looks_like_url(cell) or holds_markup(cell) for cell in row)
