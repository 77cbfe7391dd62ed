"""How long work tells its caller where it stands."""

from collections.abc import Iterable, Iterator
from typing import Protocol, TypeVar

T = TypeVar("T")


class Progress(Protocol):
    def __call__(self, stage: str, done: int = 0, total: int | None = None) -> None:
        """Report that `done` of `total` steps of a stage, such as "Reading pages", are over."""


def silent(stage: str, done: int = 0, total: int | None = None) -> None:
    """The `Progress` of a caller who does not watch."""


def counting(
    items: Iterable[T], progress: Progress, stage: str, total: int | None = None
) -> Iterator[T]:
    """The items, each reported as a step of a stage."""
    for done, item in enumerate(items):
        progress(stage, done, total)
        yield item
