"""What a file format must provide, and telling which of those in `formats` a source has."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from enum import IntEnum, auto
from functools import cache

from classificoogle.domain.errors import ClassificoogleError
from classificoogle.domain.page import Page, Skip
from classificoogle.indexer.sources.records.record import ReadOptions, Record
from classificoogle.indexer.sources.streams import Source
from classificoogle.runtime.plugins import discover

# Gives a path in a web directory its category, or None if its links are not wanted.
Naming = Callable[[str], str | None]
# Reads a dump from its start, and gives the links whose paths have a name.
Directory = Callable[[Naming], Iterator[Page | Skip]]


class Match(IntEnum):
    """How sure a format is of a source. Content decides; the name only breaks a tie."""

    NONE = auto()
    FALLBACK = auto()
    GUESS = auto()
    NAME = auto()
    CONTENT = auto()  # The text opens in this format's syntax.
    KIND = auto()  # The magic number of a container such as zip, or of what cannot be read.
    SIGNATURE = auto()  # The magic number of this very format.


class Format(ABC):
    """All modules of `formats` are imported for any source, so they import slow libraries late."""

    name: str

    @abstractmethod
    def match(self, source: Source) -> Match:
        """Looks at the source's name and head, and leaves its stream alone."""

    @abstractmethod
    def read(self, source: Source, options: ReadOptions) -> Iterable[Record]:
        """A record that cannot be used is a `Skip`. A source that cannot be used raises."""

    def directory(self, source: Source, once: bool) -> Directory | None:
        """The reader of a web directory's dump. It is called several times, unless `once`."""
        return None


@cache
def formats() -> list[Format]:
    return discover("classificoogle.indexer.sources.formats", Format)


def format_of(source: Source) -> Format:
    """The surest, and of several as sure, the first by its module's name."""
    return max(formats(), key=lambda each: each.match(source))


def wrong_kind(name: str, what: str, command: str) -> ClassificoogleError:
    thing = "links" if command == "crawl" else "pages"
    return ClassificoogleError(
        "bad_source", f"{name} is {what}. For {thing}, use `classificoogle {command}`."
    )
