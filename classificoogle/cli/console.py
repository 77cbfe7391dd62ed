"""What commands print. Remarks and progress go to stderr, so that stdout holds only results."""

import re
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING

import click

from classificoogle.context import Context
from classificoogle.runtime.display import show_progress

if TYPE_CHECKING:
    from classificoogle.engine.connection.client import Engine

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
def working(quiet: bool = False, may_start_engine: bool = True) -> Iterator[Context]:
    """The context of a command's workflow. Even a `quiet` one shows an engine starting."""

    def connect() -> "Engine":
        from classificoogle.engine.connection import client

        with show_progress(tell=None) as starting:
            return client.connect(starting, may_start_engine)

    with show_progress(not quiet, say) as progress:
        yield Context(progress, connect if quiet or not may_start_engine else None)
