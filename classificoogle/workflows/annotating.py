"""Classifying the documents of the user's own index."""

from collections.abc import Callable
from typing import NamedTuple

from classificoogle.domain.errors import ClassificoogleError
from classificoogle.engine.external.index import ExternalIndex, connect_to_source
from classificoogle.indexer.annotate import (
    AnnotateSummary,
    Annotation,
    Plan,
    rehearse,
    write_results,
)
from classificoogle.workflows.context import Context


class AnnotateReport(NamedTuple):
    documents: AnnotateSummary
    # Why the run counts as failed, though it ran to its end.
    error: ClassificoogleError | None
    # Of a dry run: why a real one would be refused.
    refusal: ClassificoogleError | None = None


def annotate(
    context: Context, index: str, plan: Plan, dry_run: Callable[[Annotation], None] | None = None
) -> AnnotateReport:
    """With `dry_run`, that gets the results, and the index stays as it is."""
    source = ExternalIndex(connect_to_source(may_start=False), index)
    if dry_run is None:
        summary = write_results(source, plan, context.progress)
        return AnnotateReport(summary, _failure(summary))
    summary = rehearse(source, plan, dry_run, context.progress)
    try:
        plan.target.check(source, plan.fields.paths)
    except ClassificoogleError as refusal:
        return AnnotateReport(summary, _failure(summary), refusal)
    return AnnotateReport(summary, _failure(summary))


def _failure(summary: AnnotateSummary) -> ClassificoogleError | None:
    if summary.unwritten:
        return ClassificoogleError(
            "not_written",
            f"{summary.unwritten:,} results could not be written, for the reasons above. "
            "Running it again tries those documents again.",
        )
    if summary.skipped.counts and not summary.categories and not summary.already_done:
        return ClassificoogleError(
            "no_pages", "No document could be classified. Check which fields are read."
        )
    return None
