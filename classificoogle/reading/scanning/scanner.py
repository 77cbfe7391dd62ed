"""The one pass: from HTML in UTF-8 to a `Document`."""

import sys

from classificoogle.reading.decoding.sniffing import is_xhtml
from classificoogle.reading.document import Document, printable
from classificoogle.reading.scanning.elements import OpenElements, Tag
from classificoogle.reading.scanning.kinds import (
    BLOCK_EDGE,
    CDATA,
    END,
    END_TAG,
    IGNORED,
    IN_TEXT,
    INERT,
    NO_REFERENCES,
    ROLE,
    SHADOW_ROOT,
    SHOWN,
    START_TAG,
    TEXT,
    TYPE,
)
from classificoogle.reading.scanning.markup import Markup
from classificoogle.reading.scanning.tags import (
    CLOSES_ITSELF,
    FLAGS,
    HIDDEN,
    IN_HEAD,
    RAW,
    ROLE_ZONES,
    TABLE_PART,
    UNSTACKED,
)
from classificoogle.reading.scanning.text import Text
from classificoogle.reading.scanning.tokenizer import Tokenizer, name_hash
from classificoogle.reading.unicode import composed
from classificoogle.runtime import intrinsics
from classificoogle.runtime.memory import zeros

_COMMON_TAGS = {*FLAGS, "label", "math", "optgroup", "option", "path", "picture"}
_TAG_SLOTS = 1024
# Further names on one page all count as one.
_MOST_OTHER_TAGS = 2000
_LONGEST_TAG_NAME = 100
# A scanner that has grown for a larger page is let go.
_LARGEST_REUSED = 2**21

_idle: list["Scanner"] = []


def scan(html: bytes) -> Document:
    """Any number of threads may scan at once."""
    try:
        scanner = _idle.pop()
    except IndexError:
        scanner = Scanner()
    document = scanner.scan(html)
    if len(html) <= _LARGEST_REUSED:
        _idle.append(scanner)
    return document


class Scanner:
    def __init__(self) -> None:
        self._tokens, self._body, self._scratch = Tokenizer(), Text(), Text()
        self._markup = Markup(self._tokens)
        self._common = {name: Tag(sys.intern(name)) for name in sorted(_COMMON_TAGS)}
        self._elements = OpenElements(self._common)
        self._hashes = zeros("Q", _TAG_SLOTS)
        self._tags: list[Tag | None] = [None] * _TAG_SLOTS
        for name, tag in self._common.items():
            hashed = name_hash(name.encode())
            slot = self._slot_of(hashed)
            self._hashes[slot], self._tags[slot] = hashed, tag

    def scan(self, html: bytes) -> Document:
        document = self._reset(html)
        tokens, elements = self._tokens, self._elements
        while (kind := tokens.advance(elements.top.is_foreign, len(self._zones) > 0)) != END:
            if kind == TEXT:
                self._add_text(tokens.start, tokens.at, IN_TEXT)
            elif kind == START_TAG:
                self._start_tag(self._tag(tokens.start + 1))
            elif kind == END_TAG:
                self._end_tag(self._tag(tokens.start + 2))
            elif kind == CDATA:
                self._add_text(tokens.start + 9, tokens.at - 3, NO_REFERENCES)
            elif elements.top.visibility == SHOWN:
                self._body.end_line(False)
        self._body.end_line(True)
        document.text = composed(self._body.decoded(0, self._body.size))
        document.body_span = slice(min(self._body_start, tokens.unclosed_at), tokens.unclosed_at)
        names, path = [], self._common["path"]  # Icons have many paths.
        for tag in self._met:
            tag.is_met = False
            if tag is not path:
                names.append(tag.name)
        self._markup.finish(names)
        elements.clear()
        return document

    def _reset(self, html: bytes) -> Document:
        self._zones: list[int] = []
        self._document = Document("", self._zones, html)
        self._tokens.reset(html)
        self._markup.reset(self._document)
        self._body.clear()
        self._others: dict[int, Tag] = {}
        self._met: list[Tag] = []
        # Those of which it is known that no end tag will follow.
        self._endless: list[Tag] = []
        for name in ("html", "head", "body"):
            self._meet(self._common[name])
        self._has_title = self._in_frameset = False
        self._body_start = len(html)
        return self._document

    def _add_text(self, start: int, end: int, references: int) -> None:
        if self._elements.top.visibility != SHOWN:
            return
        body = self._body
        size, starts_line = body.size, body.starts_line()
        body.add(self._tokens.html, start, end, references)
        if starts_line and body.size > size:
            self._zones.append(self._elements.zones())
            self._body_start = min(self._body_start, start)

    def _start_tag(self, tag: Tag) -> None:
        tokens, elements, flags = self._tokens, self._elements, tag.flags
        elements.leave_foreign(tag)
        is_foreign, visibility = elements.top.is_foreign, elements.top.visibility
        role = ROLE_ZONES.get(tokens.raw_value(ROLE), 0) if tokens.has(ROLE) else 0
        edge = elements.start(tag, role, tokens.closes_itself, tokens.has(SHADOW_ROOT))
        # The tag may have ended what hid it, as a block ends a ruby reading.
        visibility = min(visibility, elements.top.visibility)
        if visibility != INERT:
            self._note_element(tag, edge)
        if edge != IGNORED and visibility == SHOWN:
            self._body.end_line(edge == BLOCK_EDGE)
        if is_foreign:
            return
        if tokens.closes_itself and flags & CLOSES_ITSELF and is_xhtml(tokens.html):
            self._end_tag(tag)
        # A frameset's own text is what it offers to browsers without frames.
        elif flags & RAW and not (self._in_frameset and tag.name == "noframes"):
            self._raw_text(tag, visibility)

    def _end_tag(self, tag: Tag) -> None:
        edge = self._elements.end(tag)
        if edge != IGNORED and self._elements.top.visibility == SHOWN:
            self._body.end_line(edge == BLOCK_EDGE)

    def _note_element(self, tag: Tag, edge: int) -> None:
        if not tag.flags & IN_HEAD:
            self._body_start = min(self._body_start, self._tokens.start)
        if tag.flags & TABLE_PART:
            if edge == IGNORED:
                return
            if tag.name == "td" or tag.name == "tr":
                self._meet(self._common["tbody"])
                self._meet(self._common["tr"])
        elif tag.flags & UNSTACKED and tag.name == "frameset":
            self._in_frameset = self._in_frameset or not self._zones
            return
        self._meet(tag)
        if self._tokens.attributes:
            self._markup.add_element(tag, self._in_frameset)

    def _raw_text(self, tag: Tag, visibility: int) -> None:
        """Take in the content of an element such as `script`, and move to its end tag."""
        tokens, name = self._tokens, tag.name
        start, end = tokens.at, self._raw_end(tag)
        if visibility == INERT:
            pass
        elif not tag.flags & HIDDEN:
            self._add_text(start, end, IN_TEXT if name == "textarea" else NO_REFERENCES)
            if visibility == SHOWN:
                self._body.end_line(True)
        elif name == "title" and not self._has_title and visibility == SHOWN:
            self._has_title = True
            self._scratch.clear()
            self._scratch.add(tokens.html, start, end, IN_TEXT)
            self._document.title = printable(composed(self._scratch.line()))
        elif name == "noscript":
            self._document.noscript_spans.append(slice(start, end))
        elif name == "script" and (kind := tokens.raw_value(TYPE)).endswith(b"json"):
            self._document.json_spans.append(slice(start, end))
            if kind == b"application/ld+json":
                self._markup.add_linked_data(start, end)
        tokens.at = end

    def _raw_end(self, tag: Tag) -> int:
        tokens, size = self._tokens, len(self._tokens.html)
        if tag.name == "plaintext":
            return size
        was_endless = tag in self._endless
        if not was_endless:
            end = tokens.script_end() if tag.name == "script" else tokens.raw_text_end(tag.encoded)
            if end < size:
                return end
            self._endless.append(tag)
        # Where a missing end tag would hide the whole page, read it as its author meant it.
        if was_endless or not self._zones:
            if tokens.closes_itself and tag.flags & CLOSES_ITSELF:
                return tokens.at
            if tag.name == "title":
                return intrinsics.find_byte(tokens.html, ord("<"), tokens.at)
        tokens.unclosed_at = tokens.start
        return size

    def _tag(self, name_start: int) -> Tag:
        tokens = self._tokens
        tag = self._tags[self._slot_of(tokens.name)]
        if tag is None:
            key = tokens.name if len(self._others) < _MOST_OTHER_TAGS else 0
            tag = self._others.get(tokens.name) or self._others.get(key)
            if tag is None:
                name = tokens.html[
                    name_start : min(tokens.name_end, name_start + _LONGEST_TAG_NAME)
                ]
                shown = printable(name.lower().decode(errors="replace"))
                # A control character after "script" does not leave it a script.
                tag = self._others[key] = Tag(shown + "\ufffd" * (shown in self._common))
        return tag

    def _slot_of(self, hashed: int) -> int:
        """The slot of a common tag's name, or else an empty one."""
        slot = hashed & (_TAG_SLOTS - 1)
        while (found := self._hashes[slot]) and found != hashed:
            slot = (slot + 1) & (_TAG_SLOTS - 1)
        return slot

    def _meet(self, tag: Tag) -> None:
        if not tag.is_met:
            tag.is_met = True
            self._met.append(tag)
