"""A page as `linear` and `semantic` read it: lines from its markup, its text and its URL."""

import re
from typing import NamedTuple
from urllib.parse import unquote

from classificoogle.reading import zones as zone
from classificoogle.reading.document import APART, JOINED, Document
from classificoogle.reading.unicode import composed

# What lies beyond says little more about a page's category, and would cost time and memory.
MAX_CHARACTERS = 100_000
_MAX_FIELD = 1_000
_URL_ZONES = zone.HOST, zone.PATH, zone.SHAPE
_URL = re.compile(r"\s*(?:[a-zA-Z][\w+.-]*://|//)?(?:[^/?#@]*@)?([^/?#]*)([^?#]*)([^#]*)")
_BIT_LENGTHS = [str(number.bit_length()) for number in range(_MAX_FIELD + 1)]


class Structure(NamedTuple):
    """Lines as in a `Document`. HTML begins with its title, and a URL's shape comes last."""

    text: str
    zones: list[int]


def structure_of(document: Document) -> Structure:
    text, zones = document.text, document.zones
    if len(text) > MAX_CHARACTERS:
        text = text[: MAX_CHARACTERS + 1].rstrip(APART + JOINED) + APART
        zones = zones[: text.count(APART) + text.count(JOINED) - 1]
    if document.markup:
        text = APART.join(["", document.title[:_MAX_FIELD], *document.markup]) + text
        zones = [zone.TITLE, *document.markup_zones, *zones]
    if url := document.url or document.canonical:
        text += _url_lines(url)
        zones = [*zones, *_URL_ZONES]
    return tuple.__new__(Structure, (text, zones))  # Its own `__new__` is not compiled.


def _url_lines(url: str) -> str:
    """The host, the path with its query, and words for the URL's shape."""
    host, path, query = _URL.match(url[:_MAX_FIELD]).groups()  # type: ignore[union-attr]
    if "%" in url:
        path, query = unquote(path), unquote(query)
    # Of the path without its closing slashes: how many it has, and what its last step holds.
    end = len(path)
    while end and path[end - 1] == "/":
        end -= 1
    depth = dashes = 0
    has_digits = False
    for at in range(end):
        character = path[at]
        if character == "/":
            depth, dashes, has_digits = depth + 1, 0, False
        dashes += character == "-"
        has_digits = has_digits or "0" <= character <= "9"
    shape = f"depth{min(depth, 6)} dashes{_BIT_LENGTHS[dashes]}"
    if query:
        shape += " query"
    if "~" in path:
        shape += " tilde"
    if end < len(path) or not path:
        shape += " slash"
    if has_digits:
        shape += " digits"
    return composed(f"{_line(host)}{APART}{_line(path + query)}{APART}{shape}{APART}")


def _line(text: str) -> str:
    return text if text.isprintable() else " ".join(text.replace("\xad", "").split())
