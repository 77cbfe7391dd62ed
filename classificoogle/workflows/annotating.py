"""Classifying the documents of the user's own index."""

import logging
import time
from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple, NoReturn

from classificoogle.domain.errors import ClassificoogleError
from classificoogle.engine.connection.failures import EngineError
from classificoogle.engine.external.changes import Changes, read_marks
from classificoogle.engine.external.index import ExternalIndex, connect_to_source
from classificoogle.engine.models import ModelStore
from classificoogle.indexer.annotate import (
    AnnotateSummary,
    Annotation,
    Plan,
    rehearse,
    write_changes,
    write_results,
)
from classificoogle.methods.model import Model
from classificoogle.workflows.context import Context

_POLL_SECONDS = 2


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


def follow(
    context: Context, index: str, plan: Plan, summary: AnnotateSummary, name: str | None = None
) -> NoReturn:
    """Annotate, and then go on with each document that is added or edited, until interrupted.

    The model changes with the active version of `name`. An engine that is down is waited for.
    """
    engine = connect_to_source(may_start=False)
    source = ExternalIndex(engine, index)
    changes = Changes(source)
    write_results(source, plan, context.progress, summary)
    trouble = None
    while True:
        context.progress(f"Following {index}", summary.annotated)
        time.sleep(_POLL_SECONDS)
        try:
            current = ExternalIndex(engine, index)
            if current.mappings != source.mappings:
                plan.target.check(current, plan.fields.paths)
                plan.target.add_mapping(current)
            marks = read_marks(current)
            if newer := name and _newer_model(context, name, plan.model):
                write_changes(
                    current, replace(plan, model=newer), dict.fromkeys(marks, -1), summary
                )
                plan = replace(plan, model=newer)
            with changes.unread(marks) as unread:
                if unread:
                    write_changes(current, plan, unread, summary)
            source, trouble = current, None
        except EngineError as error:
            if not error.may_pass:
                raise
            if error.code != trouble:
                logging.getLogger(__name__).warning("Waiting for the engine. %s", error.message)
            trouble = error.code


def _newer_model(context: Context, name: str, model: Model) -> Model | None:
    version = ModelStore(context.engine).active().get(name, model.info.version)
    return None if version == model.info.version else context.model(f"{name}@{version}")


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
