"""What a page's markup and URL say about it, as lines of words."""

import re
from collections.abc import Iterable
from urllib.parse import unquote

from selectolax.lexbor import LexborNode

from classificoogle.reading.structure import zones as zone

Attributes = dict[str, str | None]

_MAX_LINE = 12_000
_MAX_FIELD = 1_000
_MAX_FIELDS = 30
_META_ZONES = {
    **dict.fromkeys(("description", "og:description", "og:title"), zone.DESCRIPTION),
    **dict.fromkeys(("keywords", "news_keywords", "article:section", "article:tag"), zone.KEYWORDS),
    **dict.fromkeys(("og:type", "generator"), zone.SCHEMA),
}
_JSON_TYPE = re.compile(r'"@type"\s{0,9}:[\s\[]{0,40}"([^"]{1,80})"')
_URL = re.compile(r"\s*(?:[a-zA-Z][\w+.-]*://|//)?(?:[^/?#@]*@)?([^/?#]*)([^?#]*)([^#]*)")
_DIGIT = re.compile(r"\d")


class Markup:
    """What one walk over the elements gathers. Most dictionaries are sets that keep their order."""

    def __init__(self) -> None:
        self.tags: dict[int, str | None] = {}  # names by number
        self.classes: dict[str | None, None] = {}
        self.targets: dict[str | None, None] = {}
        # The URL that the page gives as its own.
        self.canonical: str | None = None
        self._images: dict[str | None, None] = {}
        self._schema: list[str | None] = []
        self._title: str | None = None
        self._fields: list[str] = []
        self._zones: list[int] = []

    def add_element(self, tag: str, node: LexborNode, attributes: Attributes) -> None:
        if tag == "img":
            self._images[attributes.get("alt")] = None
        elif tag == "meta":
            self._add_meta(attributes)
        elif tag == "link":
            if attributes.get("rel") == "canonical":
                self.canonical = attributes.get("href") or self.canonical
        elif tag == "script":
            if attributes.get("type") == "application/ld+json":
                self._schema += _JSON_TYPE.findall(node.text_lexbor())
        # An icon's title is not the page's.
        elif tag == "title" and self._title is None and (node.parent or node).tag != "svg":
            self._title = " ".join(node.text_lexbor().split())[:_MAX_FIELD]

    def _add_meta(self, attributes: Attributes) -> None:
        name = (attributes.get("name") or attributes.get("property") or "").lower()
        if name in _META_ZONES and len(self._fields) < _MAX_FIELDS:
            self._fields.append((attributes.get("content") or "")[:_MAX_FIELD])
            self._zones.append(_META_ZONES[name])
        elif name == "og:url":
            self.canonical = self.canonical or attributes.get("content")

    def add_item(self, attributes: Attributes) -> None:
        """Note an element's microdata."""
        kind = (attributes.get("itemtype") or "").rpartition("/")[2]
        self._schema += kind, attributes.get("itemprop")

    def lines(self) -> tuple[list[str], list[int]]:
        """Lines and their zones, the title first."""
        lists = self._schema, self._images, self.targets, self.classes, self.tags.values()
        zones = zone.SCHEMA, zone.IMAGE, zone.TARGET, zone.CLASS, zone.TAG
        return (
            [self._title or "", *self._fields, *map(_line, lists)],
            [zone.TITLE, *self._zones, *zones],
        )


def _line(items: Iterable[str | None]) -> str:
    return " ".join(filter(None, items))[:_MAX_LINE]


def url_lines(url: str) -> tuple[str, str, str]:
    """The host, the path with its query, and words for the URL's shape."""
    host, path, query = _URL.match(url[:_MAX_FIELD]).groups()  # type: ignore[union-attr]
    path = unquote(path)
    steps = path.rstrip("/")
    last = steps.rpartition("/")[2]
    shape = (
        f"depth{min(steps.count('/'), 6)} dashes{last.count('-').bit_length()}"
        + " query" * bool(query)
        + " tilde" * ("~" in path)
        + " slash" * (path != steps or not path)
        + " digits" * bool(_DIGIT.search(last))
    )
    return host, path + unquote(query), shape
