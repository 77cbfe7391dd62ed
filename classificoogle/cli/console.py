"""Progress and remarks, which go to stderr so that stdout holds only results."""

import re
import sys
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import TYPE_CHECKING

import click

from classificoogle.domain.progress import Progress, silent
from classificoogle.workflows.context import Context

if TYPE_CHECKING:
    from classificoogle.engine.connection.client import Engine

_SECONDS_BETWEEN_LINES = 10
_OPTIONS = re.compile(r"options? `\w+`(?:(?:,| or| and) `\w+`)*")


def say(message: str) -> None:
    click.echo(with_flags(message), err=True)


def with_flags(message: str) -> str:
    """The message with "option `url_column`" as "option --url-column"."""
    return _OPTIONS.sub(
        lambda named: re.sub(r"`(\w+)`", r"--\1", named[0]).replace("_", "-"), message
    )


def counted(count: int, noun: str, plural: str = "") -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]], title: str = "") -> None:
    """Print a table to stdout. Cells are text, never markup, and are not cut to fit a pipe."""
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for name in header:
        table.add_column(Text(name), overflow="fold")
    for row in rows:
        table.add_row(*(Text("" if cell is None else str(cell)) for cell in row))
    if title:
        click.echo(title)
    Console(width=None if sys.stdout.isatty() else 100_000).print(table)


@contextmanager
def show_progress() -> Iterator[Progress]:
    """A bar on a terminal; elsewhere a line for each stage, and one more every few seconds."""
    with ExitStack() as stack:
        shown: list[Progress] = []

        # The bar starts with the first report, which quick work never makes or waits for.
        def report(stage: str, done: int = 0, total: int | None = None) -> None:
            if not shown:
                shown.append(stack.enter_context(_bar()) if sys.stderr.isatty() else _Lines())
            shown[0](stage, done, total)

        yield report


@contextmanager
def working(quiet: bool = False) -> Iterator[Context]:
    """The context of a command's workflow. Even a `quiet` one shows an engine starting."""

    def connect() -> "Engine":
        from classificoogle.engine.connection import client

        with show_progress() as starting:
            return client.connect(starting)

    with show_progress() as progress:
        yield Context(silent, connect) if quiet else Context(progress)


@contextmanager
def _bar() -> Iterator[Progress]:
    from rich import progress as bars
    from rich.console import Console

    with bars.Progress(
        bars.SpinnerColumn(),
        bars.TextColumn("{task.description}", markup=False),
        bars.BarColumn(),
        bars.TextColumn("{task.fields[count]}"),
        bars.TimeElapsedColumn(),
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=sys.stdout.isatty(),
    ) as display:

        def report(stage: str, done: int = 0, total: int | None = None) -> None:
            if not display.tasks or display.tasks[0].description != stage:
                for task in display.task_ids:
                    display.remove_task(task)
                display.add_task(stage, total=total, count="")
            display.update(
                display.task_ids[0], completed=done, total=total, count=_count(done, total)
            )

        yield report


class _Lines:
    def __init__(self) -> None:
        self._stage = ""
        self._printed_at = 0.0

    def __call__(self, stage: str, done: int = 0, total: int | None = None) -> None:
        now = time.monotonic()
        if stage != self._stage:
            say(f"{stage}...")
        elif done and now - self._printed_at >= _SECONDS_BETWEEN_LINES:
            say(f"{stage}: {_count(done, total)}")
        else:
            return
        self._stage, self._printed_at = stage, now


def _count(done: int, total: int | None) -> str:
    if total:
        return f"{done:,} of {total:,}"
    return f"{done:,}" if done else ""
