"""The commands that prepare a deployment."""

from pathlib import Path

import click

from classificoogle.cli.console import say, working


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
    from classificoogle.workflows.setup import MODELS, set_up_dashboard, set_up_starter, write_token

    if token_file and write_token(token_file):
        say(f"Wrote a new token to {token_file}.")
    with working() as context:
        set_up_starter(context, wait)
    say(f"Ready to serve: {', '.join(MODELS)}.")
    if kibana:
        say(f"The dashboard is at {set_up_dashboard(context, kibana, wait)}")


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
