import json
import os
from typing import TYPE_CHECKING

import click

from classificoogle.cli.console import print_table, say, working
from classificoogle.cli.options.common import strictness_option
from classificoogle.cli.options.sections import SectionedCommand
from classificoogle.cli.options.sources import labelled_column_options
from classificoogle.cli.summaries import say_examples, say_source_summary
from classificoogle.domain.labels import category_name
from classificoogle.domain.names import is_name
from classificoogle.runtime.paths import as_path

if TYPE_CHECKING:
    from classificoogle.evaluation.holdout import HoldoutReport
    from classificoogle.evaluation.precision import PrecisionTarget
    from classificoogle.evaluation.score_holdout import ScoreReport
    from classificoogle.indexer.sources import Columns


def _parse_target(
    ctx: click.Context, param: click.Parameter, value: str | None
) -> "PrecisionTarget | None":
    from classificoogle.evaluation.precision import PrecisionTarget

    if value is None:
        return None
    category, _, number = value.rpartition("=")
    try:
        if category and 0 < float(number) <= 1:
            return PrecisionTarget(category_name(category), float(number))
    except ValueError:
        pass
    raise click.BadParameter("write it as CATEGORY=P with P above 0 and at most 1, as in Shop=0.95")


@click.command("test", cls=SectionedCommand)
@click.argument("models", metavar="MODEL [MODEL]", nargs=-1, required=True)
@click.option(
    "--on",
    "sources",
    metavar="SOURCE",
    multiple=True,
    required=True,
    help="Labelled pages: a corpus's name, or anything that `load` reads. May be repeated.",
)
@click.option(
    "--precision",
    "target",
    metavar="CATEGORY=P",
    callback=_parse_target,
    help="Find the least score at which this category has that precision, for `classify --keep`.",
)
@click.option(
    "--min-score",
    "cut",
    type=float,
    metavar="X",
    help="For a model of scores: the cut at which to measure precision and recall.  "
    "[default: those of the best half, quarter and tenth]",
)
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object, not tables.")
@strictness_option
@labelled_column_options
def test_command(
    models: tuple[str, ...],
    sources: tuple[str, ...],
    target: "PrecisionTarget | None",
    cut: float | None,
    as_json: bool,
    strictness: float | None,
    columns: "Columns",
) -> None:
    """Score a model on labelled pages, or compare two.

    MODEL is a name, NAME@VERSION or a model file. If some pages are marked `test`, those are used,
    and otherwise all. A model's training pages and their near copies are left out. A page that
    fails counts as wrong.
    """
    from classificoogle.context import is_model_file
    from classificoogle.indexer.sources.summary import SourceSummary
    from classificoogle.workflows.sources import Files
    from classificoogle.workflows.testing import run_holdout_test

    first, *others = sources
    is_corpus = is_name(first) and not others and not os.path.lexists(first)
    source = first if is_corpus else Files(list(map(as_path, sources)), columns)
    summary = SourceSummary()
    has_engine = not all(map(is_model_file, models))
    with working(may_start_engine=has_engine) as context:
        opened = list(map(context.model, models))
        report = run_holdout_test(
            context, opened, source, target, strictness, None, summary, has_engine, cut=cut
        )
    say_source_summary(summary.lines)
    say_examples(summary.skipped)
    if as_json:
        click.echo(json.dumps(report.to_dict()))
    else:
        _print(report)
    for note in report.notes:
        say(f"Note: {note}")
    if error := summary.failure:
        raise error


def _print(report: "HoldoutReport | ScoreReport") -> None:
    from classificoogle.evaluation.report.holdout import holdout_tables, verdicts

    for table in holdout_tables(report):
        print_table(table.header, [*table.rows, *table.footer], table.title)
        click.echo()
    for verdict in verdicts(report):
        click.echo(verdict)
