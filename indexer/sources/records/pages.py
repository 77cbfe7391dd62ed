"""From the fields of a record to a page. A field is the value in a column that has a role."""

import re
from collections.abc import Callable, Mapping
from typing import Any

from classificoogle.domain.errors import ClassificoogleError
from classificoogle.domain.labels import SPLITS, Labels, cell_text, visible
from classificoogle.domain.page import Page, Skip, with_title
from classificoogle.domain.scores import read_score
from classificoogle.indexer.sources.records.cells import holds_markup, looks_like_url
from classificoogle.indexer.sources.records.columns import VERDICTS, plain_name
from classificoogle.indexer.sources.records.labels import (
    Indicators,
    Tiers,
    as_listed,
    bad_record,
    read_label,
)
from classificoogle.indexer.sources.records.record import Roles, Use
from classificoogle.indexer.sources.text import unicode_encoding
from classificoogle.reading.decoding.guessing import guess_encoding

# As Python prints bytes, which is what a CSV writer makes of them.
_ESCAPE = r"\\(?:x[\da-f]{2}|[\\'tnr])"
_PRINTED_BYTES = re.compile(
    rf"""b'(?>[ -&(-\[\]-~]++|{_ESCAPE})*+'|b"(?>[ !#-\[\]-~]++|{_ESCAPE})*+["]"""
)
PRINTED_OPENINGS = ("b'", 'b"')
_TAG = re.compile(r"<[a-zA-Z!][^<>]*+>")
_CONTENT_TYPES = (str, bytes, type(None))


REJECTED = "Records whose answer is not 'accept', read without their label"


def fields_of(roles: Roles, value: Callable[[int, str], Any]) -> dict[str, Any]:
    """`value` gives what a record has in the column at a place, which is read for a role."""
    fields = {role: value(at, role) for role, at in roles.places.items()}
    if roles.tiers:
        fields["category"] = Tiers([value(at, "category") for at in roles.tiers])
    if roles.indicators:
        marks = [(roles.names[at], value(at, "category")) for at in roles.indicators]
        fields["category"] = Indicators(marks)
    if roles.further_texts:
        texts = [fields.get("text"), *(value(at, "text") for at in roles.further_texts)]
        fields["text"] = _joined(texts)
    if roles.is_page_guessed:
        _sort_html_from_text(fields)
    if is_rejected(fields):
        fields["category"] = None
    return fields


def is_rejected(fields: Mapping[str, Any]) -> bool:
    return "verdict" in fields and not VERDICTS.get(cell_text(fields["verdict"]), True)


def _joined(values: list[Any]) -> str | None:
    """A list, such as one of keywords, gives its items."""
    items = [each for value in values for each in (value if isinstance(value, list) else [value])]
    texts = [cell_text(_cleaned("text", item, None)) for item in items if item is not None]
    return "\n\n".join(filter(None, texts)) if texts else None


def to_page(
    fields: Mapping[str, Any],
    origin: str,
    use: Use,
    separator: str | None = None,
    missing: str | None = None,
) -> Page | Skip:
    """`fields` has values of any type, by role. The options are those of `Columns`."""
    cleaned = dict(fields)
    for role, value in fields.items():
        if missing or type(value) is not str or value.startswith(PRINTED_OPENINGS):
            cleaned[role] = _cleaned(role, value, missing)
    if "category" in cleaned:
        cleaned["category"] = as_listed(cleaned["category"])
    return to_exact_page(cleaned, origin, use, separator)


def to_exact_page(
    fields: Mapping[str, Any], origin: str, use: Use, separator: str | None = None
) -> Page | Skip:
    """As `to_page`, but that no text stands for another."""
    identity = url = None
    try:
        identity = single_value(fields, "id")
        url = single_value(fields, "url")
        html, text = (None, None) if use is Use.CRAWL else _content(fields)
        if html is None and text is None:
            _check_link(url, use)
        elif isinstance(title := fields.get("title"), str) and not isinstance(html, bytes):
            html, text = with_title(visible(title), html, text)
        if use is Use.CLASSIFY:
            return Page(html, text, url, identity, origin=origin)
        category = read_label(fields.get("category"), "category", separator)
        score = read_score(single_value(fields, "score")) if "score" in fields else None
        labels = Labels(category, single_value(fields, "site"), _split(fields), score=score)
        return Page(html, text, url, identity, labels, origin)
    except ClassificoogleError as error:
        return Skip(origin, error.code, error.message, identity or url)


def _sort_html_from_text(fields: dict[str, Any]) -> None:
    """A column that is named neither may hold HTML in some records and text in others."""
    is_mostly_html = "html" in fields
    value = fields.pop("html" if is_mostly_html else "text")
    text = value[:2000].decode(errors="replace") if isinstance(value, bytes) else cell_text(value)
    is_html = holds_markup(text) or (is_mostly_html and _TAG.search(text))
    fields["html" if is_html else "text"] = value


def single_value(fields: Mapping[str, Any], role: str) -> str | None:
    value = fields.get(role)
    if value is None:
        return None
    if type(value) is not str:
        if isinstance(value, list) and len(value) <= 1:
            value = value[0] if value else None
        if isinstance(value, list | dict):
            raise bad_record(f"{role} must be one string or number, not {value!r:.60}.")
        value = cell_text(value)
    return visible(value) or None


def _cleaned(role: str, value: Any, missing: str | None) -> Any:
    if role in ("score", "category") and cell_text(value) == missing:  # Such as the number -1.
        return None
    if isinstance(value, str):
        if missing and value.strip() == missing:
            return None
        # An id is kept as it is, since a stored page is known by it.
        if role == "id" or not _PRINTED_BYTES.fullmatch(value):
            return value
        value = value[2:-1].encode().decode("unicode_escape").encode("latin-1")
    if isinstance(value, bytes):
        return value if role == "html" else _decoded(role, value)
    if isinstance(value, Tiers):
        return Tiers([_cleaned(role, cell, missing) for cell in value.cells])
    return value


def _decoded(role: str, value: bytes) -> str:
    if role != "id":
        return value.decode(unicode_encoding(value) or guess_encoding(value), "replace")
    try:
        return value.decode()
    except UnicodeDecodeError:  # A hash or a UUID, of which any byte may tell it from another.
        return value.hex()


def _content(fields: Mapping[str, Any]) -> tuple[str | bytes | None, str | None]:
    html, text = fields.get("html"), fields.get("text")
    if not isinstance(html, _CONTENT_TYPES):
        raise bad_record(f"html must be a string, not {html!r:.60}.")
    if text is None:
        return html, None
    if not isinstance(text, str):
        raise bad_record(f"text must be a string, not {text!r:.60}.")
    return (html, None) if html and not html.isspace() else (None, text)


def _check_link(url: str | None, use: Use) -> None:
    if use is Use.LOAD:
        advice = " To fetch its URL, use `classificoogle crawl`." if url else ""
        raise bad_record(f"The record has neither html nor text.{advice}")
    if url is None:
        raise ClassificoogleError("bad_url", "The record has no URL.")
    if not looks_like_url(url):
        raise ClassificoogleError("bad_url", f"{url[:200]!r} is not a web address.")


def _split(fields: Mapping[str, Any]) -> str | None:
    if (split := single_value(fields, "split")) is None:
        return None
    if known := SPLITS.get(split) or SPLITS.get(plain_name(split)):
        return known
    raise bad_record(f"split must be train, test, validation or empty, not {split[:40]!r}.")
