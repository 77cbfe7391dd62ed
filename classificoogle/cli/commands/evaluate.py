import json
from pathlib import Path
from typing import TYPE_CHECKING

import click

from classificoogle.cli.console import print_table, say, working
from classificoogle.cli.options.methods import method_options
from classificoogle.cli.options.sections import SectionedCommand, paper_option

if TYPE_CHECKING:
    from classificoogle.evaluation.findings import Findings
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
    type=click.Path(path_type=Path),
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
        findings = evaluate(context, corpus, choices, paper, seed, strictness, report)
    if as_json:
        click.echo(json.dumps(findings.to_dict()))
    else:
        _print(findings)
    for note in findings.notes:
        say(f"Note: {note}")
    if report:
        say(f"Wrote {report}.")


def _print(findings: "Findings") -> None:
    from classificoogle.evaluation.report import tables

    assessments = findings.assessments
    if findings.paper:
        shown = list(tables.paper_tables(assessments))
    elif len(assessments) > 1:
        shown = [tables.comparison_table(assessments), tables.methods_table(assessments)]
    else:
        shown = [*tables.category_tables(assessments[0].metrics), tables.methods_table(assessments)]
    shown += [] if findings.paper else tables.level_tables(assessments)
    click.echo(f"{findings.corpus}: {findings.split.describe()}")
    for table in shown:
        click.echo()
        print_table(table.header, [*table.rows, *table.footer], table.title)
