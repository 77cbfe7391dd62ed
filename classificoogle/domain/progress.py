"""How long work tells its caller where it stands."""

from typing import Protocol


class Progress(Protocol):
    def __call__(self, stage: str, done: int = 0, total: int | None = None) -> None:
        """Report that `done` of `total` steps of a stage, such as "Reading pages", are over."""


def silent(stage: str, done: int = 0, total: int | None = None) -> None:
    """The `Progress` of a caller who does not watch."""
