from pathlib import Path
from typing import TYPE_CHECKING

import click

from classificoogle.cli.console import say, working
from classificoogle.cli.options.methods import method_options
from classificoogle.cli.summaries import say_model

if TYPE_CHECKING:
    from classificoogle.methods.registry import Choices


@click.command("train")
@click.argument("corpus")
@method_options(default="linear")
@click.option("--name", metavar="MODEL", help="The model's name.  [default: the corpus's]")
@click.option(
    "--output",
    type=click.Path(path_type=Path),
    metavar="FILE",
    help="Also write the model to this file.",
)
def train_command(corpus: str, choices: "Choices", name: str | None, output: Path | None) -> None:
    """Train a model on a corpus, and make it the active version of its name.

    It learns from every usable labelled page that is not marked as a test page. With --categories,
    the corpus may be new or have no labelled pages. Training a model again with the same method
    keeps its similarity, encoder and descriptions unless others are given.
    """
    from classificoogle.workflows.training import train

    with working() as context:
        info = train(context, corpus, choices, name, output)
    say_model(info)
    if output:
        say(f"Wrote {output}.")
    click.echo(info.reference)
