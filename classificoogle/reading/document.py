"""All that one pass over a page finds. Every later step starts from this."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property, partial

from classificoogle.domain.weights import DEFAULT_WEIGHTS, lightest_first
from classificoogle.reading.zones import OF_WEIGHTED_TAG

# What stands before a line: white space or a block's edge, or else only an inline tag, across which
# a word goes on. Both are white space to Python, so neither is ever part of a line.
APART, JOINED = "\n", "\x1f"

LINE = re.compile(f"[{APART}{JOINED}][^{APART}{JOINED}]*")
_CONTROLS = re.compile(r"[\0-\x08\x0e-\x1b\x7f-\x9f]")
_SEARCHED_AS = {"h1": "h1", "h2": "h2", "h3": "h3", "a": "links"}


@dataclass
class Document:
    # The visible text, a line for each run between two tags, with single spaces. Each line follows
    # APART or JOINED, and a last APART ends the text.
    text: str
    # The `zones` bits of each line.
    zones: list[int]
    title: str = ""
    description: str = ""
    # What the markup says, as lines of words with a zone each: meta elements, classes and the like.
    markup: list[str] = field(default_factory=list)
    markup_zones: list[int] = field(default_factory=list)
    # The URL that came with it, the one that it gives as its own, and the base of its links.
    url: str | None = None
    canonical: str | None = None
    base: str | None = None
    # The `content` of each refresh, and the `src` of each frame.
    refreshes: list[str] = field(default_factory=list)
    frames: list[str] = field(default_factory=list)
    # The HTML in UTF-8, which is empty for plain text, and where parts of it lie.
    source: bytes = field(default=b"", repr=False)
    body_span: slice = field(default_factory=partial(slice, 0, 0))
    noscript_spans: list[slice] = field(default_factory=list)
    json_spans: list[slice] = field(default_factory=list)
    # If text stands in for the main content: the document without it.
    without_stand_in: "Document | None" = field(default=None, repr=False)

    @property
    def as_shown(self) -> "Document":
        return self.without_stand_in or self

    @cached_property
    def body(self) -> str:
        """The visible text as one line, without the title."""
        return printable(self.text.replace(JOINED, ""))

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


def lines_of(text: str) -> list[str]:
    """The lines of such a text, each with the character before it."""
    return LINE.findall(text, 0, len(text) - 1)


def printable(text: str) -> str:
    """With one space for each run of white space and control characters."""
    if text.isprintable() and "  " not in text:
        return text.strip()
    return " ".join(_CONTROLS.sub(" ", text).split())
