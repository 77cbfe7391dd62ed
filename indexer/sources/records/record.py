"""From the fields of a row or a JSON object to a page."""

import re
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from enum import Enum, auto
from types import MappingProxyType
from typing import Any, NamedTuple

from classificoogle.domain.errors import ClassificoogleError
from classificoogle.domain.labels import (
    CHOSEN_AS,
    SPLITS,
    Labels,
    cell_text,
    visible,
)
from classificoogle.domain.page import Page, Skip
from classificoogle.indexer.sources.records.columns import Columns, plain_name
from classificoogle.indexer.sources.records.labels import Tiers, read_label
from classificoogle.indexer.sources.text import unicode_encoding
from classificoogle.reading.decoding.encoding import Utf8, decode
from classificoogle.reading.decoding.guessing import guess_encoding
from classificoogle.runtime import clock

# As Python prints bytes, which is what a CSV writer makes of them.
_ESCAPE = r"\\(?:x[\da-f]{2}|[\\'tnr])"
_PRINTED_BYTES = re.compile(
    rf"""b'(?:[ -&(-\[\]-~]++|{_ESCAPE})*+'|b"(?:[ !#-\[\]-~]++|{_ESCAPE})*+["]"""
)
# Marks that belong to a letter, as in Hindi or Thai, and that `\w` leaves out.
_MARKS = r"\u0300-\u036f\u0900-\u0eff"
_URL = re.compile(
    rf"""[a-z][a-z0-9+.-]{{0,20}}://\S[^\n]*
    | (?://)? (?: (?:[^\W_][\w{_MARKS}-]*+\.)++ (?:(?:[^\W\d_]|[{_MARKS}]){{2,}}|xn--[\w-]+) \.?
                | \d{{1,3}}(?:\.\d{{1,3}}){{3}} | \[[\da-f:]+\] | localhost )
      (?::\d+)? (?:[/?\#][^\n]*)?""",
    re.I | re.X,
)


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


def unheard(what: str, origin: str) -> None:
    pass


class ReadOptions(NamedTuple):
    columns: Columns
    use: Use
    # Told of each redirect that the source records: from which URL, and to which.
    on_redirect: Callable[[str, str], None] | None = None
    note: Note = unheard
    # The columns that a shard's folders stand for.
    partition: Mapping[str, str | None] = MappingProxyType({})


class UsedColumns(NamedTuple):
    """Where a record's fields stood: under a key, or in a table's column as in "#3"."""

    fields: Mapping[str, str]
    tiers: Sequence[str]
    # False for a table without a header.
    are_named: bool = True
    # Named as a field is, and not read.
    unused: Sequence[str] = ()
    # Whether a category "1.0" may be the number 1. In JSON, a string is no number.
    may_be_floats: bool = False


class Unread(Skip):
    """A file or folder among shards that may hold data. It is no record."""


class Record(NamedTuple):
    entry: Page | Skip
    # The user's own columns, to be written out again beside a result.
    names: Sequence[str] = ()
    cells: Sequence[Any] = ()
    # The name and value of one more, the page's HTML, which only a filter writes out.
    html: tuple[str, Any] | None = None
    columns: UsedColumns | None = None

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


def looks_like_url(text: str) -> bool:
    return len(text) < 20_000 and _URL.fullmatch(visible(text)) is not None


def to_page(
    fields: Mapping[str, Any],
    origin: str,
    use: Use,
    separator: str | None = None,
    *,
    missing: str | None = None,
    is_exported: bool = False,
) -> Page | Skip:
    """`fields` has the keys of a JSON Lines record, and values of any type."""
    identity = url = None
    if not is_exported:
        fields = {name: _as_meant(name, value, missing) for name, value in fields.items()}
    try:
        identity = _single(fields, "id")
        url = _single(fields, "url")
        html, text = (None, None) if use is Use.CRAWL else _content(fields)
        if html is None and text is None:
            _check_link(url, use)
        if use is Use.CLASSIFY:
            return Page(html, text, url, identity, origin=origin)
        category = read_label(fields.get("category"), "category", separator)
        correction = read_label(fields.get("correction"), "correction")
        labels = Labels(category, _single(fields, "site"), _split(fields), correction)
        page = Page(html, text, url, identity, labels, origin, fields.get("restored") is True)
        if fields.get("grouped") is True:
            page = replace(page, grouped=True)
        if relabelled_at := _single(fields, "relabelled_at"):
            page = replace(page, relabelled_at=relabelled_at)
        if is_exported:
            source, source_id = _single(fields, "loaded_from"), _single(fields, "id_in_source")
            page = replace(page, source=source, source_id=source_id)
        return _with_history(page, fields) if labels.correction else page
    except ClassificoogleError as error:
        return Skip(origin, error.code, error.message, identity or url)


def _as_meant(name: str, value: Any, missing: str | None) -> Any:
    if isinstance(value, Tiers):
        return Tiers([_as_meant(name, cell, missing) for cell in value.cells])
    if isinstance(value, str) and missing and value.strip() == missing:
        return None
    # An id is kept as it is, since a stored page is known by it.
    if isinstance(value, str) and name != "id" and _PRINTED_BYTES.fullmatch(value):
        value = value[2:-1].encode().decode("unicode_escape").encode("latin-1")
    if isinstance(value, bytes) and name == "id":
        try:
            return value.decode()
        except UnicodeDecodeError:  # A hash or a UUID, of which any byte may tell it from another.
            return value.hex()
    if isinstance(value, bytes) and name != "html":
        return value.decode(unicode_encoding(value) or guess_encoding(value), "replace")
    return value


def _with_history(page: Page, fields: Mapping[str, Any]) -> Page:
    """When and how an exported page was corrected."""
    chosen_as, when = fields.get("chosen_as"), ""
    with suppress(TypeError, ValueError, OverflowError):
        when = clock.written(datetime.fromisoformat(fields.get("corrected_at", "")))
    return replace(page, corrected_at=when, chosen_as=chosen_as if chosen_as in CHOSEN_AS else None)


def _content(fields: Mapping[str, Any]) -> tuple[str | bytes | None, str | None]:
    html, text = fields.get("html"), fields.get("text")
    for name, value in (("html", html), ("text", text)):
        if not isinstance(value, str | bytes | None):
            raise _bad(f"{name} must be a string, not {value!r:.60}.")
    if text is None or (html and not html.isspace()):
        return html, None
    return None, text


def _check_link(url: str | None, use: Use) -> None:
    if use is Use.LOAD:
        advice = " To fetch its URL, use `classificoogle crawl`." if url else ""
        raise _bad(f"The record has neither html nor text.{advice}")
    if url is None:
        raise ClassificoogleError("bad_url", "The record has no URL.")
    if not looks_like_url(url):
        raise ClassificoogleError("bad_url", f"{url[:200]!r} is not a web address.")


def _single(fields: Mapping[str, Any], name: str) -> str | None:
    if (value := fields.get(name)) is None:
        return None
    if isinstance(value, list) and len(value) <= 1:
        value = value[0] if value else None
    if isinstance(value, list | dict):
        raise _bad(f"{name} must be one string or number, not {value!r:.60}.")
    return visible(cell_text(value)) or None


def _split(fields: Mapping[str, Any]) -> str | None:
    split = _single(fields, "split")
    if split and plain_name(split) not in SPLITS:
        raise _bad(f"split must be train, test, validation or empty, not {split[:40]!r}.")
    return SPLITS[plain_name(split)] if split else None


def _bad(message: str) -> ClassificoogleError:
    return ClassificoogleError("bad_record", message)
