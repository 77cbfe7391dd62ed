"""Classifying the documents of the user's own index."""

import logging
import time
from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple, NoReturn

from classificoogle.context import Context
from classificoogle.domain.errors import ClassificoogleError
from classificoogle.engine.connection.failures import EngineError
from classificoogle.engine.external.changes import Changes, read_marks
from classificoogle.engine.external.index import ExternalIndex, connect_to_source
from classificoogle.engine.models import ModelStore
from classificoogle.indexer.annotate import (
    AnnotateOptions,
    AnnotateSummary,
    Annotation,
    check_writable,
    prepare,
    preview_results,
    write_changes,
    write_results,
)
from classificoogle.methods.model import Model

_POLL_SECONDS = 2


class AnnotateReport(NamedTuple):
    documents: AnnotateSummary
    # Why the run counts as failed, though it ran to its end.
    error: ClassificoogleError | None
    # Of a dry run: why a real one would be refused.
    refusal: ClassificoogleError | None = None


def annotate(
    context: Context,
    index: str,
    options: AnnotateOptions,
    dry_run: Callable[[Annotation], None] | None = None,
) -> AnnotateReport:
    """Write a result to each document or, with `dry_run`, only pass the results to that."""
    source = ExternalIndex(connect_to_source(may_start=False), index)
    if dry_run is None:
        summary = write_results(source, options, context.progress)
        return AnnotateReport(summary, _failure(summary))
    summary = preview_results(source, options, dry_run, context.progress)
    try:
        check_writable(source, options)
    except ClassificoogleError as refusal:
        return AnnotateReport(summary, _failure(summary), refusal)
    return AnnotateReport(summary, _failure(summary))


def follow(
    context: Context,
    index: str,
    options: AnnotateOptions,
    summary: AnnotateSummary,
    name: str | None = None,
) -> NoReturn:
    """Annotate, and then go on with each document that is added or edited, until interrupted.

    The model changes with the active version of `name`. It waits for an engine that is down, and
    for an index that is being rebuilt.
    """
    engine = connect_to_source(may_start=False)
    # A mistake at the start is not waited out.
    writer = prepare(ExternalIndex(engine, index), options)
    changes = prepared = trouble = None
    while True:
        try:
            current = ExternalIndex(engine, index)
            if changes is None:
                before = Changes(current)
                write_results(current, options, context.progress, summary)
                changes = before
            marks = read_marks(current)
            # The fields to read can be checked only once there are documents.
            if (state := (current.mappings, current.settings, bool(marks))) != prepared:
                writer, prepared = prepare(current, options), state
            if newer := name and _newer_model(context, name, options.model):
                renewed = replace(options, model=newer)
                writer = prepare(current, renewed)  # It may write ids or a score, unlike the last.
                write_changes(writer, renewed, dict.fromkeys(marks, -1), summary)
                options = renewed
            with changes.unread(marks) as unread:
                if unread:
                    write_changes(writer, options, unread, summary)
            trouble = None
        except ClassificoogleError as error:
            if not (awaited := _awaited(error)):
                raise
            if error.code != trouble:
                logging.getLogger(__name__).warning("Waiting for %s. %s", awaited, error.message)
            trouble = error.code
        context.progress(f"Following {index}", summary.annotated)
        time.sleep(_POLL_SECONDS)


def _awaited(error: ClassificoogleError) -> str | None:
    """What `follow` waits for after this error, or None if the error will not pass."""
    if isinstance(error, EngineError):
        return (
            "the engine" if error.is_transient else "the index" if error.is_missing_index else None
        )
    return {"index_not_found": "the index", "field_not_found": "documents"}.get(error.code)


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
    if summary.skipped.counts and not summary.annotated and not summary.already_done:
        return ClassificoogleError(
            "no_pages", "No document could be classified. Check which fields are read."
        )
    return None
