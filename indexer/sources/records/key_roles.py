"""What a key holds where its name does not say. As for a table's column, most values decide."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import Any, Literal

from classificoogle.indexer.sources.records.columns import CONTENT_NAMES, is_text_name, plain_name
from classificoogle.indexer.sources.records.contents import holds_markup, is_content, may_be_page

# An "unnamed" key may hold the pages, and the user must say.
Role = Literal["html", "text", "url", "unnamed"]

_MOST_KEYS = 100_000
_JUDGED_BYTES = 2000


def leaves(value: dict[str, Any], depth: int = 3) -> Iterator[tuple[str, Any]]:
    for key, inner in value.items():
        if isinstance(inner, dict) and inner and depth:
            yield from ((f"{key}.{path}", leaf) for path, leaf in leaves(inner, depth - 1))
        else:
            yield key, inner


class KeyRoles:
    """A key keeps the role that it got in the first batch of records to give it a value."""

    def __init__(self) -> None:
        self._roles: dict[str, Role | None] = {}

    def get(self, path: str) -> Role | None:
        return self._roles.get(path)

    def learn(self, batch: Iterable[dict[str, Any]], wary: bool) -> None:
        """Where links could be fetched instead, be `wary`: a key must plainly hold their pages."""
        if len(self._roles) > _MOST_KEYS:
            self._roles.clear()
        columns: dict[str, list[str]] = {}
        for value in batch:
            for path, leaf in leaves(value):
                if path not in self._roles and (text := text_of(path, leaf)).strip():
                    columns.setdefault(path, []).append(text)
        self._roles |= {path: _role(path, cells, wary) for path, cells in columns.items()}


def text_of(path: str, leaf: Any) -> str:
    """Parquet may hold pages as bytes, and also images and vectors."""
    if isinstance(leaf, bytes):
        text = leaf[:_JUDGED_BYTES].decode(errors="replace")
        return text if holds_markup(text) or plain_name(path) in CONTENT_NAMES else ""
    return leaf if isinstance(leaf, str) else ""


def _role(path: str, cells: list[str], wary: bool) -> Role | None:
    def mostly(test: Callable[[str], bool]) -> bool:
        return 2 * sum(map(test, cells)) >= len(cells)

    if is_text_name(path) or (
        plain_name(path) in CONTENT_NAMES and mostly(partial(is_content, wary=wary))
    ):
        return "html" if mostly(holds_markup) else "text"
    if mostly(partial(may_be_page, path)):
        return "unnamed"
    return "url" if mostly(lambda cell: cell.startswith(("http://", "https://"))) else None
