"""What a column holds, as its first values show."""

import re
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from typing import Any

from classificoogle.domain.labels import cell_text
from classificoogle.indexer.sources.records.cells import (
    holds_markup,
    is_document,
    looks_like_url,
)
from classificoogle.indexer.sources.records.columns import (
    CONTENT_NAMES,
    is_text_name,
    plain_name,
)
from classificoogle.indexer.sources.records.labels import is_choices

_PAGE_HINT = re.compile("content|text|body|html|article|markdown")
_PAGE_NAME = re.compile(r"(?:raw|page|main|full|clean(?:ed)?|article)(?:content|body)|markdown")
_IMAGE = re.compile(r"\.(?:avif|gif|ico|jpe?g|png|svg|webp)(?:\?|$)", re.I)
# A shorter "Content" beside a URL is a note about the page, not the page.
SHORTEST_CONTENT = 100
_LONGEST_NOTE = 1000
_JUDGED_CHARACTERS = 4000


class Column:
    """A column of a table or a key of objects, judged by its first values.

    `name` is empty in a table without a header. `inner` are the keys of the objects in it.
    """

    def __init__(self, name: str, values: Iterable[Any], inner: Sequence["Column"] = ()) -> None:
        self.name, self.plain_name, self.inner = name, plain_name(name), inner
        given = [value for value in values if value is not None]
        self.is_empty = not any(value or value == 0 for value in given)
        self._is_nested = bool(given) and all(isinstance(value, list | dict) for value in given)
        self._lists_names = all(map(_is_list_of_names, given))
        texts = [text for value in given if (text := self._text_of(value).strip())]
        self.distinct = len(set(texts))
        self.repeats = len(texts) - self.distinct
        self.cells = [text[:_JUDGED_CHARACTERS] for text in texts]

    def _text_of(self, value: Any) -> str:
        if isinstance(value, bytes):  # Parquet may hold pages as bytes, and also images.
            text = value[:_JUDGED_CHARACTERS].decode(errors="replace")
            return text if holds_markup(text) or self.plain_name in CONTENT_NAMES else ""
        return "" if isinstance(value, list | dict) else cell_text(value)

    def mostly(self, test: Callable[[str], bool]) -> bool:
        return 2 * sum(map(test, self.cells)) >= max(len(self.cells), 1)

    def fits(self, role: str) -> bool:
        """Under another name, lists and objects are mostly something else: "links", "_id"."""
        is_label_list = role == "category" and self._lists_names
        return self.name == role or not self._is_nested or is_label_list

    @cached_property
    def holds_markup(self) -> bool:
        return self.mostly(holds_markup)

    @cached_property
    def holds_documents(self) -> bool:
        return self.mostly(is_document)

    @cached_property
    def holds_links(self) -> bool:
        return self.mostly(lambda cell: looks_like_url(cell) and not _IMAGE.search(cell))

    @cached_property
    def holds_whole_urls(self) -> bool:
        return self.mostly(lambda cell: "://" in cell) and self.holds_links

    @cached_property
    def may_hold_pages(self) -> bool:
        """Whether fetching the links beside this column is likely not what the user wants."""
        name = plain_name(self.name.rpartition(".")[2])
        if _PAGE_NAME.fullmatch(name) or name in ("html", "text") or is_text_name(name):
            return bool(self.cells)
        shortest = 2 * SHORTEST_CONTENT if _PAGE_HINT.search(name) else _LONGEST_NOTE
        return self.holds_documents or self.mostly(
            # Not a long address, nor an encoded image.
            lambda cell: len(cell) >= shortest and (" " in cell or not cell.isascii())
        )


def _is_list_of_names(value: Any) -> bool:
    if is_choices(value):
        return True
    return isinstance(value, list) and not any(isinstance(each, list | dict) for each in value)
