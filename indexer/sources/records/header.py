"""Finding a table's header among its first rows."""

import re
from collections.abc import Sequence
from functools import lru_cache

from classificoogle.indexer.sources.records.cells import holds_markup, is_figure, looks_like_url
from classificoogle.indexer.sources.records.columns import (
    CONTENT_NAMES,
    NAMES,
    NUMBER,
    Columns,
    find_tiers,
    is_text_name,
    plain_name,
)

Rows = Sequence[Sequence[str]]

MAX_TITLE_ROWS = 30
_KNOWN = {name for ranks in NAMES.values() for rank in ranks for name in rank} | {*CONTENT_NAMES}
# Alone above a wider row, these are what the table is called.
_TITLES = ("categories", "domains", "labels", "links", "urls", "websites")
# Such as "Landing page", and not "no website".
_LINK_HEADING = re.compile(r"(?!no\b).*(?:url|link|site|domain|web|page|ad+res)", re.I)
# What people write where they have no link.
_NO_LINK = re.compile(
    r"\W*$|(?:no|none|not|n/?a|null|nan|tb[acd]|unknown|pending|closed|coming soon)\b", re.I
)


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


def find_header(rows: Rows, gaps: Sequence[int], columns: Columns) -> tuple[int, Sequence[str]]:
    """How many rows come before the data, and the header, which may be empty.

    `gaps` are the places of the rows that follow a blank one.
    """
    start, header = _named_header(rows, columns) or _unnamed_header(rows, gaps)
    return (1, rows[0]) if columns.headed and rows and not header else (start, header)


def header_score(row: Sequence[str], columns: Columns) -> int:
    """How many of a row's cells name a column. A row that holds data names none."""
    names = {plain_name(choice) for choice in columns.named if not NUMBER.fullmatch(choice)}
    if any(holds_markup(cell) or "://" in cell for cell in row):
        return 0
    known = (names | _KNOWN) - {""}
    if any(looks_like_url(cell) and plain_name(cell) not in known for cell in row[:2]):
        return 0
    found = {plain for plain in map(plain_name, row) if plain in known or is_text_name(plain)}
    return len(found) + len(find_tiers(row))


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


def _unnamed_header(rows: Rows, gaps: Sequence[int]) -> tuple[int, Sequence[str]]:
    """The header is above the first page, and rows without a page may stand between the two."""
    first = next((at for at, row in enumerate(rows[:MAX_TITLE_ROWS]) if _holds_page(row)), 0)
    start = first
    while start and _is_bad_data(rows[start - 1], rows[first:]):
        start -= 1
    above = [at for at in range(start) if _filled(rows[at]) > 1]
    wide = [at for at in above if _filled(rows[at]) >= _filled(rows[first])]
    naming = [at for at in above if _names_links(rows[at], rows[first])]
    headers = (
        sorted(naming, key=lambda at: -_filled(rows[at]))
        or [at for at in wide if not any(map(is_figure, rows[at]))]
        or wide
    )
    if not headers:
        return start, ()
    # A blank row sets notes apart from the table, unless a row of data follows it.
    tops = (at for at in gaps if at <= max(headers) and not _lacks_link(rows[at], rows[first]))
    top = max(tops, default=0)
    header = next(at for at in headers if at >= top)
    return header + 1, rows[header]


def _names_links(row: Sequence[str], below: Sequence[str]) -> bool:
    pairs = zip(row, below, strict=False)
    return any(looks_like_url(cell) and _LINK_HEADING.match(name) for name, cell in pairs)


def _lacks_link(row: Sequence[str], below: Sequence[str]) -> bool:
    """Headings are written alike, so "Alpha" beside "ask Ann" is a name and a remark."""
    return any(
        cell and (_NO_LINK.match(cell) or (cell[0].islower() and row[0][:1].isupper()))
        for cell, link in zip(map(str.strip, row), below, strict=False)
        if looks_like_url(link)
    )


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
