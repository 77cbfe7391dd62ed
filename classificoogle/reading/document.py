"""All that one pass over a page finds. Every later step starts from this."""

import re
from collections.abc import Mapping
from copy import copy

from classificoogle.domain.weights import DEFAULT_WEIGHTS, lightest_first
from classificoogle.reading.limits import MAX_PAGE_BYTES
from classificoogle.reading.zones import OF_WEIGHTED_TAG
from classificoogle.runtime import intrinsics

# What stands before a line: white space or a block's edge, or else only an inline tag, across which
# a word goes on. Both are white space to Python, so neither is ever part of a line.
APART, JOINED = "\n", "\x1f"

_APART, _JOINED = ord(APART), ord(JOINED)
_LINE = re.compile(f"[{APART}{JOINED}][^{APART}{JOINED}]*")
_CONTROLS = re.compile(r"[\0-\x08\x0e-\x1b\x7f-\x9f]")
_SEARCHED_AS = {"h1": "h1", "h2": "h2", "h3": "h3", "a": "links"}


class Document:
    def __init__(self, text: str, zones: list[int], source: bytes = b"") -> None:
        # The visible text, a line for each run between two tags, with single spaces. Each line
        # follows APART or JOINED, and a last APART ends the text.
        self.text = text
        # The `zones` bits of each line.
        self.zones = zones
        self.title = self.description = ""
        # What the markup says, as lines of words with a zone each: meta elements, classes and such.
        self.markup: list[str] = []
        self.markup_zones: list[int] = []
        # The URL that came with it, the one that it gives as its own, and the base of its links.
        self.url: str | None = None
        self.canonical: str | None = None
        self.base: str | None = None
        # The `content` of each refresh, and the `src` of each frame.
        self.refreshes: list[str] = []
        self.frames: list[str] = []
        # The HTML in UTF-8, which is empty for plain text, and where parts of it lie.
        self.source = source
        self.body_span = slice(0, 0)
        self.noscript_spans: list[slice] = []
        self.json_spans: list[slice] = []
        # If text stands in for the main content: the document without it.
        self.without_stand_in: Document | None = None
        self._body: str | None = None

    @property
    def as_shown(self) -> "Document":
        return self.without_stand_in or self

    @property
    def body(self) -> str:
        """The visible text as one line, without the title."""
        if self._body is None:
            self._body = self.opening(len(self.text))
        return self._body

    def opening(self, length: int) -> str:
        """Of `body`, up to so many characters."""
        return printable(self.text[:length].replace(JOINED, ""))

    def with_stand_in(self, other: "Document") -> "Document":
        joined = copy(self)
        joined.text, joined.zones = self.text + other.text[1:], self.zones + other.zones
        joined.without_stand_in, joined._body = self, None  # noqa: SLF001
        return joined

    def measure_outside(self, excluded: int, enough: int = MAX_PAGE_BYTES) -> tuple[int, int]:
        """The characters of the lines in none of those zones, up to `enough`, and where that is."""
        length = start = 0
        for where in self.zones:
            limit = len(self.text) if where & excluded else start + enough - length
            end = _next_mark(self.text, start, limit)
            if end == limit:
                return enough, end
            length += 0 if where & excluded else end - start
            start = end
        return length, len(self.text)

    def text_in(self, wanted: int) -> str:
        """As one line: what stands in one of the `wanted` zones."""
        parts, start, follows = [], 0, False
        for where in self.zones:
            end = _next_mark(self.text, start, len(self.text))
            is_taken = where & wanted != 0
            if is_taken:
                is_joined = follows and ord(self.text[start]) == _JOINED
                parts.append(self.text[start + 1 : end] if is_joined else self.text[start:end])
            start, follows = end, is_taken
        return printable("".join(parts))

    def zone_texts(self, weights: Mapping[str, int] = DEFAULT_WEIGHTS) -> dict[str, str]:
        """The text in `h1`, `h2`, `h3`, `links` and `emphasis`. Nested text is in its heaviest."""
        names = {
            OF_WEIGHTED_TAG[tag]: _SEARCHED_AS.get(tag, "emphasis")
            for tag in reversed(lightest_first(weights))
        }
        parts: dict[str, list[str]] = {name: [] for name in names.values()}
        by_zones: dict[int, str | None] = {}
        before = None
        for line, zones in zip(lines_of(self.text), self.zones, strict=False):
            if zones not in by_zones:
                by_zones[zones] = next((name for bit, name in names.items() if zones & bit), None)
            if name := by_zones[zones]:
                parts[name].append(line.lstrip(JOINED) if name == before else line)
            before = name
        return {name: printable("".join(lines)) for name, lines in parts.items()}


def _next_mark(text: str, start: int, limit: int) -> int:
    """Where the line ends that begins with the mark at `start`, but at most `limit`."""
    at = intrinsics.find_control(text, start + 1, limit)
    while at < limit and (code := ord(text[at])) != _APART and code != _JOINED:
        at = intrinsics.find_control(text, at + 1, limit)
    return at


def lines_of(text: str) -> list[str]:
    """The lines of such a text, each with the character before it."""
    return _LINE.findall(text, 0, len(text) - 1)


def printable(text: str) -> str:
    """With one space for each run of white space and control characters."""
    if text.isprintable() and "  " not in text:
        return text.strip()
    return " ".join(_CONTROLS.sub(" ", text).split())
