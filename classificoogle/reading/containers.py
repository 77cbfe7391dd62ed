"""Pages from what a program holds: lists, arrays, and pandas or Arrow columns and tables."""

import re
from collections.abc import Iterable, Mapping, Set
from typing import Any

from classificoogle.domain.errors import ClassificoogleError
from classificoogle.domain.labels import SPLITS, Labels, cell_text
from classificoogle.domain.page import NO_LABELS, Page, with_title
from classificoogle.reading.decoding.sniffing import address_refusal, has_markup

_TABLE_COLUMNS = ("html", "text", "title", "url", "site", "split")
# Apart, since a pattern that begins with one character is searched for far more quickly.
_FIRST_TAG = re.compile(r"[\s\ufeff]*<[a-z!?]", re.I)
_TAG = re.compile(r"<(?:/[a-z][\w:-]*\s*>|(?:br|hr|img|li|p|script)[\s/>])", re.I)


def as_list(values: Any, name: str, length: int | None = None) -> list[Any]:
    """A column's values, with None for each missing one."""
    if isinstance(values, str | bytes | Mapping | Set) or not isinstance(values, Iterable):
        raise _bad(f"{name} must be a list or a column, not {type(values).__name__}.")
    if len(shape := getattr(values, "shape", ())) > 1:
        if tuple(shape[1:]) != (1,):
            raise _bad(f"{name} must be one column, not a table of shape {tuple(shape)}.")
        table: Any = values
        values = table[names[0]] if (names := _names(table)) else table[:, 0]
    listed = values.to_pylist() if hasattr(values, "to_pylist") else values
    column = [None if _is_missing(value) else value for value in listed]
    if length not in (None, len(column)):
        raise _bad(f"There are {length:,} pages, but {len(column):,} {name}.")
    return column


def as_pages(pages: Any, urls: Any = None, sites: Any = None) -> list[Page | ClassificoogleError]:
    """A page, or why there is none, for each row of a column of pages or of a table."""
    columns = _columns(pages)
    length = len(next(iter(columns.values())))
    for name, values in (("url", urls), ("site", sites)):
        if values is not None:
            columns[name] = as_list(values, f"{name}s", length)
    rows = zip(*columns.values(), strict=True)
    return [page_of(dict(zip(columns, row, strict=True)), n) for n, row in enumerate(rows)]


def _columns(pages: Any) -> dict[str, list[Any]]:
    """The columns by role. In the column "page", each value is HTML or text as it looks."""
    shape: Any = getattr(pages, "shape", ())
    if len(shape) != 2:
        return {"page": as_list(pages, "pages")}
    names = _names(pages)
    roles = {str(name).strip().lower(): name for name in names}
    if "html" in roles or "text" in roles:
        return {role: as_list(pages[roles[role]], role) for role in _TABLE_COLUMNS if role in roles}
    if shape[1] == 1:
        return {"page": as_list(pages, "pages")}
    raise _bad(
        "A table of pages needs a column named html or text, and this has "
        f"{', '.join(map(repr, names[:20])) or 'no names'}. Rename it, or give that column alone."
    )


def _names(table: Any) -> list[Any]:
    return list(getattr(table, "column_names", getattr(table, "columns", ())))


def page_of(row: Mapping[str, Any], number: int = 0) -> Page | ClassificoogleError:
    """The page of a row, whose values are given by role."""
    html, text, url = row.get("html", row.get("page")), row.get("text"), row.get("url")
    for name, value, kinds in (("page", html, bytes | str), ("text", text, str), ("URL", url, str)):
        if value is not None and not isinstance(value, kinds):
            return _bad(f"The {name} must be a string, not {type(value).__name__}.")
    if html and (refusal := address_refusal(html)):
        return refusal
    if "page" in row and isinstance(html, str) and not _is_html(html):
        html, text = None, html
    if isinstance(title := row.get("title"), str) and not isinstance(html, bytes):
        html, text = with_title(title.strip(), html, text)
    if not html or html.isspace():
        if not text or text.isspace():
            return ClassificoogleError("no_text", "The page is missing.")
        html = None
    # As plain types, since a subclass such as numpy's may mean nothing to a worker process.
    return Page(
        html=html and (bytes(html) if isinstance(html, bytes) else str(html)),
        text=str(text) if html is None else None,
        url=str(url) if url else None,
        labels=_labels_of(row),
        origin=f"row {number}",
    )


def _is_html(page: str) -> bool:
    return bool(_FIRST_TAG.match(page) or _TAG.search(page)) or has_markup(page)


def _labels_of(row: Mapping[str, Any]) -> Labels:
    if "site" not in row and "split" not in row:
        return NO_LABELS
    split = SPLITS.get(cell_text(row.get("split")).strip().lower())
    return Labels(site=cell_text(row.get("site")) or None, split=split)


def _is_missing(value: object) -> bool:
    try:
        return value is None or bool(value != value)
    except TypeError:  # pandas.NA is neither equal to itself nor unequal.
        return True
    except ValueError:  # An array.
        return False


def _bad(message: str) -> ClassificoogleError:
    return ClassificoogleError("bad_request", message)
