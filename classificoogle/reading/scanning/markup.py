"""What a page's attributes say about it: its meta elements, classes, links, images and frames."""

import re

from classificoogle.reading import zones as zone
from classificoogle.reading.document import Document, printable
from classificoogle.reading.scanning.elements import Tag
from classificoogle.reading.scanning.kinds import (
    ALT,
    CLASS,
    CONTENT,
    HREF,
    HTTP_EQUIV,
    IN_ATTRIBUTE,
    ITEMPROP,
    ITEMTYPE,
    NAME,
    PROPERTY,
    REL,
    SRC,
)
from classificoogle.reading.scanning.tags import DESCRIBING
from classificoogle.reading.scanning.text import Text
from classificoogle.reading.scanning.tokenizer import Tokenizer
from classificoogle.reading.unicode import composed
from classificoogle.runtime import intrinsics
from classificoogle.runtime.memory import zeros

# In characters. What lies beyond says little more about a page's category.
_MAX_LINE = 12_000
_MAX_FIELD = 1_000
_MAX_FIELDS = 30
_META_ZONES = {
    **dict.fromkeys((b"description", b"og:description", b"og:title"), zone.DESCRIPTION),
    **dict.fromkeys((b"keywords", b"news_keywords"), zone.KEYWORDS),
    **dict.fromkeys((b"article:section", b"article:tag"), zone.KEYWORDS),
    **dict.fromkeys((b"og:type", b"generator"), zone.SCHEMA),
}
_LIST_ZONES = [zone.SCHEMA, zone.IMAGE, zone.TARGET, zone.CLASS, zone.TAG]
_JSON_TYPE = re.compile(rb'"@type"\s{0,9}:[\s\[]{0,40}"([^"]{1,80})"')

_SCATTER = 0x9E3779B97F4A7C15
_SLOTS = 2**13
_MOST_PROBES = 8


class Values:
    """The different values of an attribute, as one line."""

    def __init__(self) -> None:
        self.text = Text()
        self._hashes = zeros("Q", _SLOTS)
        # A slot is in use if it has the number of the present page.
        self._pages = zeros("Q", _SLOTS)
        self._page = 0

    def clear(self) -> None:
        self.text.clear()
        self._page += 1
        self._room = _MAX_LINE + 1

    def add(self, tokens: Tokenizer, attribute: int) -> None:
        if not tokens.has(attribute) or self.text.size > self._room:
            return
        html, start = tokens.html, tokens.value_start(attribute)
        end = min(tokens.value_end(attribute), start + 3 * _MAX_LINE)
        hashed, at = 1, start
        while at + 8 <= end:
            hashed = ((hashed ^ intrinsics.eight_bytes(html, at)) * _SCATTER) & intrinsics.LOW_64
            hashed, at = hashed ^ hashed >> 29, at + 8
        while at < end:
            hashed, at = (hashed * 257 + html[at]) & intrinsics.LOW_64, at + 1
        hashed = (hashed * _SCATTER) & intrinsics.LOW_64
        for probe in range(_MOST_PROBES):
            slot = ((hashed >> 48) + probe) & (_SLOTS - 1)
            if self._pages[slot] != self._page:
                self._pages[slot], self._hashes[slot] = self._page, hashed
                break
            if self._hashes[slot] == hashed:
                return
        self.text.add(html, start, end, IN_ATTRIBUTE)
        self.text.add_space()
        # A line is cut by characters, which take up to three bytes in most scripts.
        if self.text.size > self._room == _MAX_LINE + 1 and len(self.text.line()) < _MAX_LINE:
            self._room = 3 * _MAX_LINE


class Markup:
    def __init__(self, tokens: Tokenizer) -> None:
        self._tokens = tokens
        self._classes, self._targets, self._images = Values(), Values(), Values()
        self._scratch = Text()

    def reset(self, document: Document) -> None:
        self._document = document
        self._classes.clear()
        self._targets.clear()
        self._images.clear()
        self._schema: list[str] = []
        self._open_graph_description = ""

    def add_element(self, tag: Tag, in_frameset: bool) -> None:
        """Take in the start tag that the tokenizer stands at."""
        tokens, document, name = self._tokens, self._document, tag.name
        self._classes.add(tokens, CLASS)
        if tokens.has(ITEMTYPE) or tokens.has(ITEMPROP):
            self._schema += self._value(ITEMTYPE).rpartition("/")[2], self._value(ITEMPROP)
        if not tag.flags & DESCRIBING:
            return
        if name == "a":
            self._targets.add(tokens, HREF)
        elif name == "img":
            self._images.add(tokens, ALT)
        elif name == "meta":
            self._add_meta()
        elif name == "link" and tokens.raw_value(REL) == b"canonical":
            document.canonical = self._value(HREF) or document.canonical
        elif name == "base" and tokens.has(HREF) and document.base is None:
            document.base = self._address(HREF)
        elif name == "frame" and in_frameset:
            document.frames.append(self._address(SRC))

    def add_linked_data(self, start: int, end: int) -> None:
        for kind in _JSON_TYPE.findall(self._tokens.html, start, end):
            self._schema.append(" ".join(kind.decode(errors="replace").split()))

    def finish(self, tags: list[str]) -> None:
        document = self._document
        if description := document.description or self._open_graph_description:
            document.description = printable(description)
        schema = " ".join(filter(None, self._schema)) if self._schema else ""
        images, targets, classes = self._images.text, self._targets.text, self._classes.text
        # Names of classes and tags are code, in which nothing is composed.
        lines = [composed(schema), composed(images.line()), composed(targets.line())]
        lines += classes.line(), " ".join(tags)
        document.markup += [line[:_MAX_LINE] for line in lines]
        document.markup_zones += _LIST_ZONES

    def _add_meta(self) -> None:
        tokens, document = self._tokens, self._document
        name = (tokens.raw_value(NAME) or tokens.raw_value(PROPERTY)).lower()
        if name in _META_ZONES:
            content = composed(self._value(CONTENT))
            if len(document.markup) < _MAX_FIELDS:
                document.markup.append(content[:_MAX_FIELD])
                document.markup_zones.append(_META_ZONES[name])
            if name == b"description":
                document.description = document.description or content
            elif name == b"og:description":
                self._open_graph_description = self._open_graph_description or content
        elif name == b"og:url":
            document.canonical = document.canonical or self._value(CONTENT)
        if tokens.raw_value(HTTP_EQUIV).lower() == b"refresh":
            document.refreshes.append(self._address(CONTENT))

    def _value(self, attribute: int) -> str:
        tokens, text = self._tokens, self._scratch
        if not tokens.has(attribute):
            return ""
        text.clear()
        text.add(
            tokens.html, tokens.value_start(attribute), tokens.value_end(attribute), IN_ATTRIBUTE
        )
        return text.line()

    def _address(self, attribute: int) -> str:
        """Like `_value`, but as in a URL: line breaks are dropped, and every space stays."""
        text, parts = self._scratch, []
        for part in self._tokens.raw_value(attribute).translate(None, b"\t\r\n").split(b" "):
            text.clear()
            text.add(part, 0, len(part), IN_ATTRIBUTE)
            parts.append(text.line())
        return " ".join(parts).strip()
