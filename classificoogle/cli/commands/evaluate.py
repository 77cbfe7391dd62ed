import json
from pathlib import Path
from typing import TYPE_CHECKING

import click

from classificoogle.cli.console import print_table, say, show_progress
from classificoogle.cli.options import common as options
from classificoogle.domain.errors import ClassificoogleError
from classificoogle.domain.names import METHODS
from classificoogle.runtime.files import atomic_write, check_writable

if TYPE_CHECKING:
    from classificoogle.evaluation.findings import Findings
    from classificoogle.methods.contract import Recipe


@click.command("evaluate")
@click.argument("corpus")
@click.option(
    "--method", type=click.Choice(METHODS), help="The method to test.  [default: all installed]"
)
@options.index_option
@options.similarity_option
@options.encoder_option
@options.categories_option
@click.option(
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
    categories: Path | None,
    **choices: str | None,
) -> None:
    """Measure how well each method classifies pages of CORPUS that it has not seen.

    It tests on the pages marked `test`, or else on a fifth of each category (at most 100 pages)
    from other sites than it trains on. It stores no model.
    """
    from classificoogle.evaluation.experiment import evaluate
    from classificoogle.evaluation.report.html import render_report

    recipes = _recipes(paper, categories, **choices)
    if report:
        check_writable(report)
    opened = options.open_corpus(corpus)
    with show_progress() as progress:
        findings = evaluate(
            opened, recipes, paper=paper, seed=seed, strictness=strictness, progress=progress
        )
    if as_json:
        click.echo(json.dumps(findings.to_dict()))
    else:
        _print(findings)
    for note in findings.notes:
        say(f"Note: {note}")
    if report:
        with atomic_write(report) as stream:
            stream.write(render_report(findings).encode(errors="replace"))
        say(f"Wrote {report}.")


def _recipes(
    paper: bool,
    categories: Path | None,
    method: str | None,
    index: str | None,
    similarity: str | None,
    encoder: str | None,
) -> list["Recipe"]:
    from classificoogle.evaluation.experiment import paper_recipes
    from classificoogle.indexer.sources.definitions import read_descriptions
    from classificoogle.methods.contract import Recipe
    from classificoogle.workflows.training import installed_methods

    if paper and (method or index or encoder or categories):
        raise ClassificoogleError(
            "bad_request",
            "--paper tries centroid and kmeans on every variant: leave out --method, --index, "
            "--encoder and --categories.",
        )
    if paper:
        return paper_recipes(similarity)
    if method or index or similarity or encoder or categories:
        descriptions = read_descriptions(categories) if categories else None
        return [Recipe.choose(method, index, similarity, encoder, descriptions)]
    return [Recipe.choose(installed) for installed in installed_methods()]


def _print(findings: "Findings") -> None:
    from classificoogle.evaluation.report import tables

    assessments = findings.assessments
    if findings.paper:
        shown = list(tables.paper_tables(assessments))
    elif len(assessments) > 1:
        shown = [tables.comparison_table(assessments), tables.methods_table(assessments)]
    else:
        shown = [tables.categories_table(assessments[0]), tables.methods_table(assessments)]
    click.echo(f"{findings.corpus}: {findings.split.describe()}")
    for table in shown:
        click.echo()
        print_table(table.header, [*table.rows, *table.footer], table.title)
