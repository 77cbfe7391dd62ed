"""Telling a page from a note about one, in a column whose name does not settle it."""

import re

from classificoogle.domain.errors import ClassificoogleError
from classificoogle.indexer.sources.records.columns import plain_name

_DOCUMENT = re.compile(r"<(?:!doctype|html|head|body|title)\b", re.I)
# Markup, or a saved HTTP response that holds some.
_OPENING = re.compile(r"[\s\ufeff]*(?:<|HTTP/[\d.]+ \d{3}\b[^\n]*\n(?:\S[^\n]*\n)*\s*<)")
_MEDIA_TYPE = re.compile(r"(?:application|audio|font|image|text|video)/[\w.+-]+ *(?:;.*)?", re.I)
_PAGE_NAME = re.compile(r"(?:raw|page|main|full|clean(?:ed)?|article)(?:content|body)|markdown")
_HINT = re.compile("content|text|body|html|article|markdown")
# A shorter "Content" beside a URL is a note about the page, not the page.
_SHORTEST_CONTENT = 100
_LONGEST_NOTE = 1000


def holds_markup(cell: str) -> bool:
    return _OPENING.match(cell) is not None and ">" in cell


def is_document(cell: str) -> bool:
    return _DOCUMENT.search(cell, 0, 2000) is not None


def is_content(cell: str, wary: bool) -> bool:
    """Of a cell under "Content", where site crawlers put the media type."""
    if len(cell) < _SHORTEST_CONTENT:
        return not wary and not _MEDIA_TYPE.fullmatch(cell)
    return True


def may_be_page(name: str, cell: str) -> bool:
    """Whether fetching the link beside this cell is likely not what the user wants."""
    plain = plain_name(name.rpartition(".")[2])
    if _PAGE_NAME.fullmatch(plain) or plain in ("html", "text"):
        return bool(cell.strip())
    if len(cell) < (2 * _SHORTEST_CONTENT if _HINT.search(plain) else _LONGEST_NOTE):
        return holds_markup(cell) and is_document(cell)
    return " " in cell or not cell.isascii()  # Not a long address, nor an encoded image.


def unnamed_pages(where: str, columns: str) -> ClassificoogleError:
    return ClassificoogleError(
        "bad_columns",
        f"In {where}, {columns} may hold the pages. Name it with the option `text_column` or "
        "`html_column`. To take the links instead, set the option `text_column` to ''.",
    )
