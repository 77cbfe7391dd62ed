import json
import re
import signal
import sys
from contextlib import ExitStack, suppress
from typing import TYPE_CHECKING

import click

from classificoogle.cli.console import say, with_flags, working
from classificoogle.cli.options.common import strictness_option, workers_option
from classificoogle.cli.options.sections import SectionedCommand
from classificoogle.cli.options.sources import field_options, query_option
from classificoogle.cli.summaries import reasons, say_examples
from classificoogle.context import is_model_file
from classificoogle.domain.page import by_reason
from classificoogle.domain.scores import score_text

if TYPE_CHECKING:
    from classificoogle.engine.external.fields import Fields
    from classificoogle.indexer.annotate.document import Annotation
    from classificoogle.indexer.annotate.summary import AnnotateSummary
    from classificoogle.methods.model import Model
    from classificoogle.workflows.annotating import Follower

_CATEGORIES_SHOWN = 10


def _parse_slice(
    ctx: click.Context, param: click.Parameter, value: str | None
) -> tuple[int, int] | None:
    if value is None:
        return None
    match = re.fullmatch(r"(\d{1,6})/(\d{1,6})", value)
    if not match or not 1 <= int(match[1]) <= int(match[2]):
        raise click.BadParameter(
            f"{value!r} is not K/N with K from 1 to N. Three machines take 1/3, 2/3 and 3/3."
        )
    return int(match[1]), int(match[2])


@click.command("annotate", cls=SectionedCommand)
@click.argument("model")
@click.argument("index")
@click.option(
    "--slice",
    "part",
    metavar="K/N",
    callback=_parse_slice,
    help="Do only part K of N, so that N machines share the work. K counts from 1.",
)
@click.option(
    "--result-field",
    metavar="PATH",
    default="classificoogle",
    show_default=True,
    help="The one field that is written.",
)
@click.option("--dry-run", is_flag=True, help="Change nothing; print each result as JSON.")
@click.option("--rate", type=click.IntRange(1), metavar="N", help="At most N documents a second.")
@click.option("--force", is_flag=True, help="Also redo the documents done by this model version.")
@click.option(
    "--new-only",
    is_flag=True,
    help="Do not read the documents done by this model version. Quicker, but misses their edits.",
)
@click.option(
    "--follow",
    is_flag=True,
    help="Go on until stopped: classify each document that arrives or is edited.",
)
@click.option(
    "--review",
    type=click.IntRange(0, 1000),
    metavar="N",
    default=200,
    show_default=True,
    help="At most N doubtful documents wait for review, if the model's corpus came from INDEX.",
)
@click.option(
    "--metrics-port",
    type=click.IntRange(0, 65535),
    metavar="PORT",
    help="With --follow: answer /metrics and /health on this port.",
)
@click.option(
    "--metrics-host",
    metavar="HOST",
    default="127.0.0.1",
    show_default=True,
    help="The address for that. It asks for no token.",
)
@click.option(
    "--internal-versions",
    is_flag=True,
    help="Nothing gives the documents external versions, so a write may raise their version. "
    "Needed for an index with a final pipeline or vectors.",
)
@strictness_option
@workers_option
@query_option
@field_options
def annotate_command(
    model: str,
    index: str,
    part: tuple[int, int] | None,
    result_field: str,
    dry_run: bool,
    rate: int | None,
    force: bool,
    new_only: bool,
    follow: bool,
    review: int,
    metrics_port: int | None,
    metrics_host: str,
    internal_versions: bool,
    strictness: float | None,
    workers: int | None,
    query: str | None,
    fields: "Fields",
) -> None:
    """Classify the documents of your own index, and write each result back.

    MODEL is a name, NAME@VERSION or a model file. INDEX is an index, an alias, a data stream or a
    pattern, on the cluster in CLASSIFICOOGLE_SOURCE_ES_URL or else on Classificoogle's own.

    Documents done by this model version and not edited since are skipped, so running it again
    finishes an interrupted run. The exit status is 1 if a result could not be written, or no
    document could be classified.
    """
    from classificoogle.engine.external.index import parse_query
    from classificoogle.engine.external.results import ResultField
    from classificoogle.indexer.annotate.document import AnnotateOptions
    from classificoogle.workflows.annotating import Follower, annotate

    if follow and dry_run:
        raise click.UsageError("Give --follow or --dry-run, not both.")
    if metrics_port is not None and not follow:
        raise click.UsageError("--metrics-port needs --follow.")
    to_review = None if is_model_file(model) else review
    target, wanted = ResultField(result_field), parse_query(query)
    with working(quiet=dry_run and sys.stdout.isatty()) as context:
        opened = context.model(model)
        options = AnnotateOptions(
            opened,
            fields,
            target,
            wanted,
            part,
            force,
            strictness,
            rate,
            workers,
            new_only,
            internal_versions,
            watches_drift=metrics_port is not None,
        )
        if follow:
            name = None if "@" in model or is_model_file(model) else model
            follower = Follower(context, index, options, name, to_review)
            summary, error, refusal = _follow(follower, metrics_host, metrics_port), None, None
        else:
            show = _print_answer if dry_run else None
            summary, error, refusal = annotate(context, index, options, show, to_review)
    _say_summary(summary, "would be annotated" if dry_run else "annotated")
    _say_agreement(summary, opened)
    if refusal:
        say(f"Without --dry-run this is refused ({refusal.code}): {refusal.message}")
    if error:
        raise error


def _follow(follower: "Follower", host: str, port: int | None) -> "AnnotateSummary":
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt), ExitStack() as stack:
        if port is not None:
            from classificoogle.service.follower import monitored

            say(f"Metrics are at {stack.enter_context(monitored(follower, host, port))}/metrics")
        follower.run()
    return follower.summary


def _print_answer(answer: "Annotation") -> None:
    outcome = {"error": answer.error.to_dict()} if answer.error else answer.result or {}
    click.echo(with_flags(json.dumps({"index": answer.at.index, "id": answer.at.id, **outcome})))


def _say_summary(summary: "AnnotateSummary", verb: str) -> None:
    deleted = f", {summary.deleted:,} deleted meanwhile" if summary.deleted else ""
    say(
        f"{summary.annotated:,} {verb} ({summary.uncertain:,} uncertain), "
        f"{summary.already_done:,} already done{deleted}, {reasons(summary.skipped)}."
    )
    say_examples(summary.skipped)
    if summary.reviewed or summary.sent_to_review:
        say(f"Review: {summary.sent_to_review:,} sent, {summary.reviewed:,} answers written.")
    if summary.categories:
        more = ", ..." if len(summary.categories) > _CATEGORIES_SHOWN else "."
        commonest = dict(summary.categories.most_common(_CATEGORIES_SHOWN))
        say(f"Categories: {by_reason(commonest)}{more}")
    if scores := summary.scores.to_dict():
        least, mean, most = map(score_text, scores.values())
        say(f"Scores: from {least} to {most}, with a mean of {mean}.")


def _say_agreement(summary: "AnnotateSummary", model: "Model") -> None:
    from classificoogle.methods.training_pages import TrainingPages

    if not summary.labelled:
        return
    say(f"The model agrees with {summary.agreed:,} of {summary.labelled:,} known categories.")
    if not TrainingPages.in_model(model):
        say("Its own training pages may be among them, so that is no estimate of accuracy.")
    elif summary.trained_on:
        say(f"{summary.trained_on:,} are its own training pages, which say nothing about accuracy.")
        if others := summary.labelled - summary.trained_on:
            agreed = summary.agreed - summary.agreed_on_trained
            say(f"Of the other {others:,}, it agrees with {agreed:,}.")
