import sys
from pathlib import Path
from typing import TYPE_CHECKING

import click

from classificoogle.cli.console import say, working
from classificoogle.cli.options.methods import method_options
from classificoogle.cli.options.paths import PathOrUrl
from classificoogle.cli.options.sections import SectionedCommand
from classificoogle.cli.summaries import say_model

if TYPE_CHECKING:
    from classificoogle.methods.registry import Choices
    from classificoogle.workflows.training import Trained


@click.command("train", cls=SectionedCommand)
@click.argument("corpus")
@method_options(default="the one named before, else semantic for few pages, else linear")
@click.option("--name", metavar="MODEL", help="The model's name.  [default: the corpus's]")
@click.option(
    "--output",
    type=PathOrUrl(),
    metavar="FILE",
    help="Also write the model to this file.",
)
@click.option("--no-activate", is_flag=True, help="Store the version, and leave the active one be.")
@click.option("--force", is_flag=True, help="Activate the new version even if it is worse.")
def train_command(
    corpus: str,
    choices: "Choices",
    name: str | None,
    output: Path | None,
    no_activate: bool,
    force: bool,
) -> None:
    """Train a model on a corpus, and make it the active version of its name.

    It learns from every usable labelled page that is not marked as a test page. With --categories,
    the corpus may be new or have no labelled pages. Training a model again keeps the method and
    the options that were named for it, unless others are given.

    A version that is clearly worse is stored but not activated, and the exit status is then 1.
    One for which you name another method is activated in any case.
    """
    from classificoogle.workflows.training import plan_training, train

    if force and no_activate:
        raise click.UsageError("Give --force or --no-activate, not both.")
    with working() as context:
        training = plan_training(context, corpus, choices, name, output)
        trained = train(context, training, False if no_activate else force or None)
    _finish(trained, output)


@click.command("retrain")
@click.argument("name", metavar="MODEL")
@click.option("--force", is_flag=True, help="Activate the new version even if it is worse.")
def retrain_command(name: str, force: bool) -> None:
    """Train a model again as its active version was made, from its own corpus.

    Like `train`, it first takes up the labels of any index that the corpus was loaded from.

    A version that is clearly worse is stored but not activated, and the exit status is then 1.
    """
    from classificoogle.workflows.training import plan_retraining, train

    with working() as context:
        trained = train(context, plan_retraining(context, name), force or None)
    _finish(trained)


def _finish(trained: "Trained", output: Path | None = None) -> None:
    info = trained.info
    say_model(info)
    for comparison in trained.comparisons:
        if not any(comparison in warning for warning in info.warnings):
            say(f"Against the version before: {comparison}")
    if info.same_as:
        say(f"It has learned nothing new, and answers as {info.answers_as} does.")
    if output:
        say(f"Did not write {output}." if trained.held_back else f"Wrote {output}.")
    if not trained.is_active:
        state = "held back: it is stored" if trained.held_back else "stored"
        say(f"The version is {state}, but not active. To serve it:")
        say(f"  classificoogle activate {info.reference}")
    click.echo(info.reference)
    sys.exit(1 if trained.held_back else 0)
