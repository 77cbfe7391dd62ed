"""The commands that prepare a deployment."""

import os
import secrets
import time
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

import click

from classificoogle.cli.console import say, show_progress
from classificoogle.cli.options.common import open_engine
from classificoogle.domain.errors import ClassificoogleError
from classificoogle.runtime.files import atomic_write

T = TypeVar("T")


@click.command("setup")
@click.option(
    "--token-file",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Write a new API token to this file, unless it holds one.",
)
@click.option(
    "--kibana", metavar="URL", help="Import the data views and the dashboard into this Kibana."
)
@click.option(
    "--wait",
    type=click.IntRange(min=0),
    default=180,
    show_default=True,
    metavar="SECONDS",
    help="How long to wait for the engine, and for Kibana, to come up.",
)
def setup_command(token_file: Path | None, kibana: str | None, wait: int) -> None:
    """Prepare a new deployment: the starter corpus, its models, and a token.

    Running it again changes nothing that is already there.
    """
    from classificoogle.engine.kibana import import_objects
    from classificoogle.workflows.starter import CORPUS, MODELS, set_up_starter

    if token_file and not (token_file.exists() and token_file.stat().st_size):
        with atomic_write(token_file) as stream:
            os.fchmod(stream.fileno(), 0o600)
            stream.write(secrets.token_urlsafe(32).encode() + b"\n")
        say(f"Wrote a new token to {token_file}.")
    engine = open_engine()
    with show_progress() as progress:
        _when_up(lambda: set_up_starter(engine, progress), wait)
    say(f"Ready to serve: {', '.join(MODELS)}.")
    if kibana:
        # With no crawl index, the dashboard's crawl panel shows an error, not an empty chart.
        engine.ensure_index("crawl", CORPUS)
        say(f"The dashboard is at {_when_up(lambda: import_objects(kibana), wait)}")


def _when_up(step: Callable[[], T], seconds: int) -> T:
    deadline = time.monotonic() + seconds
    while True:
        try:
            return step()
        except ClassificoogleError as error:
            if not error.code.endswith("_unavailable") or time.monotonic() >= deadline:
                raise
        time.sleep(2)


@click.command("kibana")
@click.argument("url")
def kibana_command(url: str) -> None:
    """Import the data views and the dashboard into the Kibana at URL.

    Earlier copies are replaced. It signs in with the engine's credentials from the settings, and
    prints the dashboard's address.
    """
    from classificoogle.engine.kibana import import_objects

    dashboard = import_objects(url)
    say("Imported the data views and the dashboard.")
    click.echo(dashboard)
