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
from classificoogle.engine.external.index import ExternalIndex, connect_to_source, narrowed
from classificoogle.engine.external.writing import DocumentWriter
from classificoogle.engine.models import ModelStore
from classificoogle.indexer.annotate.document import AnnotateOptions, Annotation
from classificoogle.indexer.annotate.run import (
    check_writable,
    prepare,
    preview_results,
    write_changes,
    write_results,
)
from classificoogle.indexer.annotate.summary import AnnotateSummary
from classificoogle.indexer.live.link import Link
from classificoogle.methods.model import Model

_POLL_SECONDS = 2
# Longer than any one request to the engine may take, with its retries.
_STALLED_SECONDS = 600

_log = logging.getLogger(__name__)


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
    to_review: int | None = None,
) -> AnnotateReport:
    """Write a result to each document or, with `dry_run`, only pass the results to that.

    `to_review` is how many doubtful documents may wait in the model's corpus. With None, as for a
    model file, that is not looked for.
    """
    source = ExternalIndex(connect_to_source(may_start=False), index)
    review = _Review(context, to_review)
    options = review.with_answers(source, options)
    if dry_run is None:
        summary = write_results(source, options, context.progress)
        review.send(summary)
        return AnnotateReport(summary, _failure(summary))
    summary = preview_results(source, options, dry_run, context.progress)
    try:
        check_writable(source, options)
    except ClassificoogleError as refusal:
        return AnnotateReport(summary, _failure(summary), refusal)
    return AnnotateReport(summary, _failure(summary))


class Follower:
    """Annotates, and goes on with each document that is added, edited or answered in review.

    The model changes with the active version of `name`. It waits for an engine that is down, and
    for an index that is being rebuilt. Other threads may read its public attributes.
    """

    def __init__(
        self,
        context: Context,
        index: str,
        options: AnnotateOptions,
        name: str | None = None,
        to_review: int | None = None,
    ) -> None:
        self.options, self.summary = options, AnnotateSummary()
        # The code of the error that it is waiting out, and when it last met that.
        self._trouble: str | None = None
        self._troubled_at = 0.0
        self._context, self._index, self._name = context, index, name
        self._review = _Review(context, to_review)
        self._changes: Changes | None = None
        self._prepared: tuple[object, DocumentWriter] | None = None

    @property
    def problem(self) -> str | None:
        """A code for why it is not keeping up, if so."""
        if (active_at := self.summary.active_at) < self._troubled_at:
            return self._trouble
        return "stalled" if time.monotonic() - active_at > _STALLED_SECONDS else None

    def run(self) -> NoReturn:
        engine = connect_to_source(may_start=False)
        # A mistake at the start is not waited out.
        prepare(ExternalIndex(engine, self._index), self.options)
        while True:
            try:
                self._look(ExternalIndex(engine, self._index))
                self._trouble, self.summary.active_at = None, time.monotonic()
            except ClassificoogleError as error:
                if not (awaited := _awaited(error)):
                    raise
                if error.code != self._trouble:
                    _log.warning("Waiting for %s. %s", awaited, error.message)
                self._trouble, self._troubled_at = error.code, time.monotonic()
            self._context.progress(f"Following {self._index}", self.summary.annotated)
            time.sleep(_POLL_SECONDS)

    def _look(self, index: ExternalIndex) -> None:
        before, summary = self.options, self.summary
        model = (self._name and _newer_model(self._context, self._name, before.model)) or None
        options = self._review.with_answers(index, replace(before, model=model or before.model))
        if self._changes is None:
            self.options, changes = options, Changes(index)
            write_results(index, options, self._context.progress, summary)
            self._changes, before = changes, options
        marks = read_marks(index)
        # The fields to read can be checked only once there are documents. Another model may write
        # ids or a score.
        state = index.mappings, index.settings, bool(marks), options.model.info, not options.answers
        if not self._prepared or state != self._prepared[0]:
            self._prepared = state, prepare(index, options)
        writer, everything = self._prepared[1], dict.fromkeys(marks, -1)
        if options.model.info.answers_as != before.model.info.answers_as:
            summary.recent.clear()
            summary.doubtful.clear()
            write_changes(writer, options, everything, summary)
        elif options.answers and (ids := options.answers.changed_since(before.answers)):
            answered = narrowed(options.query, {"ids": {"values": ids}})
            write_changes(writer, replace(options, query=answered), everything, summary)
        self.options = options
        with self._changes.unread(marks) as unread:
            if unread:
                write_changes(writer, options, unread, summary)
        self._review.send(summary)


class _Review:
    def __init__(self, context: Context, most: int | None) -> None:
        self._context, self._most, self._link = context, most, Link()
        self._last_failure: str | None = None

    def with_answers(self, index: ExternalIndex, options: AnnotateOptions) -> AnnotateOptions:
        if self._most is not None and (corpus := options.model.info.corpus):
            self._link.update(self._context.engine, corpus, index)
        return replace(options, answers=self._link.answers)

    def send(self, summary: AnnotateSummary) -> None:
        """A corpus that takes no pages must not stop the annotating."""
        try:
            summary.sent_to_review += self._link.send(summary.doubtful, self._most or 0)
        except ClassificoogleError as error:
            if error.code != self._last_failure:
                _log.warning("Doubtful documents are not sent to review. %s", error.message)
            self._last_failure = error.code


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
