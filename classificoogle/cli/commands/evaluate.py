import json
from pathlib import Path
from typing import TYPE_CHECKING

import click

from classificoogle.cli.console import print_table, say, working
from classificoogle.cli.options.methods import method_options
from classificoogle.cli.options.paths import PathOrUrl
from classificoogle.cli.options.sections import SectionedCommand, paper_option

if TYPE_CHECKING:
    from classificoogle.evaluation.experiment import Experiment
    from classificoogle.methods.registry import Choices


@click.command("evaluate", cls=SectionedCommand)
@click.argument("corpus")
@method_options(default="all installed")
@paper_option(
    "--paper",
    is_flag=True,
    help="Print the paper's Tables 2 to 5: both kinds of centroid on all six variants. "
    "A drawn split is then random, as in the paper, and not by site.",
)
@click.option(
    "--seed", type=int, default=0, show_default=True, help="Draws the split if the corpus has none."
)
@click.option(
    "--strictness",
    type=click.FloatRange(0, 1),
    default=0.5,
    show_default=True,
    help="How readily an answer is called uncertain.",
)
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object, not tables.")
@click.option(
    "--report",
    type=PathOrUrl(),
    metavar="FILE.html",
    help="Also write a self-contained report with charts, confusions and the worst mistakes.",
)
def evaluate_command(
    corpus: str,
    paper: bool,
    seed: int,
    strictness: float,
    as_json: bool,
    report: Path | None,
    choices: "Choices",
) -> None:
    """Measure how well each method classifies pages of CORPUS that it has not seen.

    It tests on the pages marked `test`, or else on a fifth of each category (at most 100 pages)
    from other sites than it trains on. It stores no model.
    """
    from classificoogle.workflows.evaluating import evaluate

    with working() as context:
        experiment = evaluate(context, corpus, choices, paper, seed, strictness, report)
    if as_json:
        click.echo(json.dumps(experiment.to_dict()))
    else:
        _print(experiment)
    for note in experiment.notes:
        say(f"Note: {note}")
    if report:
        say(f"Wrote {report}.")


def _print(experiment: "Experiment") -> None:
    from classificoogle.evaluation.report import tables

    evaluations = experiment.evaluations
    if experiment.paper:
        shown = list(tables.paper_tables(evaluations))
    elif len(evaluations) > 1:
        shown = [tables.comparison_table(evaluations), tables.methods_table(evaluations)]
    else:
        shown = [*tables.category_tables(evaluations[0].metrics), tables.methods_table(evaluations)]
    shown += [] if experiment.paper else tables.level_tables(evaluations)
    click.echo(f"{experiment.corpus}: {experiment.split.describe()}")
    for table in shown:
        click.echo()
        print_table(table.header, [*table.rows, *table.footer], table.title)
