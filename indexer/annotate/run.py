"""A run over an index: reading its documents, and writing what each lacks."""

import asyncio
import time
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial

from classificoogle.domain.errors import ClassificoogleError
from classificoogle.domain.progress import Progress, counting, silent
from classificoogle.engine.connection.bulk import Action, BulkWriter, Outcome
from classificoogle.engine.external.changes import Marks, written_after
from classificoogle.engine.external.fields import values_at
from classificoogle.engine.external.index import Address, ExternalDocument, ExternalIndex, narrowed
from classificoogle.engine.external.writing import DocumentWriter
from classificoogle.indexer.annotate.document import AnnotateOptions, Annotation, annotation_of
from classificoogle.indexer.annotate.summary import AnnotateSummary
from classificoogle.indexer.sources.index import readable_uuids
from classificoogle.methods.training_pages import TrainingPages
from classificoogle.runtime.parallel import batched, ordered_map

# A document that is edited under us this many times in a row is left for the next run.
_TRIES = 4
# Documents are read whole and written in batches, which end at the first of these.
_BATCH_DOCUMENTS = 1000
_BATCH_BYTES = 2_500_000
_BATCH_SECONDS = 1


def check_writable(index: ExternalIndex, options: AnnotateOptions) -> DocumentWriter:
    """Refuses if writing would do harm."""
    options.target.check(index, options.fields.paths)
    return DocumentWriter(index, options.internal_versions)


def prepare(index: ExternalIndex, options: AnnotateOptions) -> DocumentWriter:
    """Make every check, and then map the result field."""
    writer = check_writable(index, options)
    index.refresh()
    _check_query(index, options)
    info = options.model.info
    options.target.add_mapping(
        index, bool(info.ids), info.gives_scores, options.answers is not None
    )
    return writer


def write_results(
    index: ExternalIndex,
    options: AnnotateOptions,
    progress: Progress = silent,
    summary: AnnotateSummary | None = None,
) -> AnnotateSummary:
    """Write the model's result into each document that lacks it, or was edited since."""
    writer, summary = prepare(index, options), summary or AnnotateSummary()
    run = _Run(index, options, summary)
    run.write(writer, run.all_documents(progress))
    index.refresh()
    # Writes that keep the version do not conflict, so a run for another result field may have
    # written over some of ours.
    done = narrowed(options.query, options.target.done_by(options.model.info.answers_as))
    if index.count(done, options.part) < summary.annotated + summary.already_done:
        run = _Run(index, replace(options, force=False, new_only=True), AnnotateSummary())
        run.write(writer, run.all_documents(progress))
        index.refresh()
    return summary


def write_changes(
    writer: DocumentWriter, options: AnnotateOptions, marks: Marks, summary: AnnotateSummary
) -> None:
    """Like `write_results`, for the documents that were written after these marks."""
    run, done = _Run(writer.index, replace(options, force=False), summary), summary.already_done
    run.paces_reading = False  # Or documents that come round again would hold up new ones.
    run.write(writer, written_after(writer.index, marks, options.query, run.paths, options.part))
    summary.already_done = done  # Our own writes come back, and are no news.


def preview_results(
    index: ExternalIndex,
    options: AnnotateOptions,
    show: Callable[[Annotation], None],
    progress: Progress = silent,
) -> AnnotateSummary:
    """Like `write_results`, but `show` gets the answers, and the index stays as it is."""
    _check_query(index, options)
    run = _Run(index, options, AnnotateSummary())
    for answer in run.classify(run.all_documents(progress)):
        time.sleep(run.pause())
        run.summary.add(answer)
        if answer.result or answer.error:
            show(answer)
    return run.summary


def _check_query(index: ExternalIndex, options: AnnotateOptions) -> None:
    index.check_query(options.query)
    if index.count(options.query):
        options.fields.check(index, options.query)


class _Run:
    def __init__(
        self, index: ExternalIndex, options: AnnotateOptions, summary: AnnotateSummary
    ) -> None:
        self.summary = summary
        self.paths = [*options.fields.paths, options.target.root]
        self._index = index
        self._options = options
        self._edited: list[Address] = []
        self._next_turn = 0.0
        self.paces_reading = True

    def all_documents(self, progress: Progress) -> Iterable[ExternalDocument]:
        """Those that have a result too, as only their content tells whether it is current."""
        index, options, query = self._index, self._options, self._options.query
        if options.new_only and not options.force:
            done = options.target.done_by(options.model.info.answers_as)
            if options.answers:  # They may have been given since.
                answered = {"ids": {"values": list(options.answers.by_id)}}
                done = {"bool": {"filter": done, "must_not": answered}}
            self.summary.already_done += index.count(narrowed(query, done), options.part)
            query = narrowed(query, {"bool": {"must_not": done}})
        documents, total = (
            index.scan(query, self.paths, options.part),
            index.count(query, options.part),
        )
        return counting(documents, progress, f"Classifying {index.name}", total)

    def pause(self) -> float:
        """Seconds to wait before the next document. Time lost earns no burst later."""
        if not self._options.rate:
            return 0
        now = time.monotonic()
        self._next_turn = max(self._next_turn, now - 0.1) + 1 / self._options.rate
        return max(self._next_turn - now, 0)

    def write(self, writer: DocumentWriter, documents: Iterable[ExternalDocument]) -> None:
        async def write() -> None:
            async with BulkWriter(self._index.engine) as bulk:
                await self._send(writer, bulk, self.classify(documents))
                for _ in range(_TRIES - 1):
                    edited, self._edited = self._edited, []
                    await self._send(writer, bulk, self.classify(self._read_again(edited)))

        with self._index.needing("index"):
            asyncio.run(write())
        error = ClassificoogleError("edit_conflict", "It was edited again and again meanwhile.")
        for at in self._edited:
            self._unwritten(at, error)

    def classify(self, documents: Iterable[ExternalDocument]) -> Iterable[Annotation]:
        def size(document: ExternalDocument) -> int:
            values = (value for path in self.paths for value in values_at(document.source, path))
            return sum(len(value) for value in values if isinstance(value, str))

        uuids = readable_uuids(self._index) if self._options.answers else {}
        learned = TrainingPages.in_model(self._options.model)
        classify = partial(annotation_of, self._options, uuids, learned)
        return ordered_map(classify, documents, workers=self._options.workers, size=size)

    def _read_again(self, addresses: list[Address]) -> Iterable[ExternalDocument]:
        for batch in batched(addresses, 100):
            found = self._index.read_again(batch, self.paths)
            self.summary.deleted += len(batch) - len(found)
            yield from found

    async def _send(
        self, writer: DocumentWriter, bulk: BulkWriter, answers: Iterable[Annotation]
    ) -> None:
        batch: list[Annotation] = []
        size, due = 0, time.monotonic() + _BATCH_SECONDS
        for answer in answers:
            await asyncio.sleep(self.pause() if answer.result or self.paces_reading else 0)
            if answer.result is None and not answer.is_stale:
                self.summary.add(answer)
            else:
                batch.append(answer)
                size += writer.size(answer.at)
            if len(batch) >= _BATCH_DOCUMENTS or size >= _BATCH_BYTES or time.monotonic() >= due:
                await self._send_batch(writer, bulk, batch)
                batch, size, due = [], 0, time.monotonic() + _BATCH_SECONDS
        await self._send_batch(writer, bulk, batch)
        await bulk.flush()

    async def _send_batch(
        self, writer: DocumentWriter, bulk: BulkWriter, batch: list[Annotation]
    ) -> None:
        if not batch:
            return
        keys, values = self._options.target.keys, [(each.at, each.stored) for each in batch]
        for answer, action in zip(batch, writer.actions(keys, values), strict=True):
            if isinstance(action, Action):
                bulk.add_nowait(action, partial(self._written, writer, answer))
            elif action is None:
                self._edited.append(answer.at)
            else:
                self._unwritten(answer.at, action)
        await bulk.send()

    def _written(self, writer: DocumentWriter, answer: Annotation, outcome: Outcome) -> None:
        if outcome.item.get("result") == "created":
            writer.delete_again(answer.at, outcome.item)
            self.summary.deleted += 1
        elif outcome.error is None:
            self.summary.add(answer)
        elif outcome.error.status in (404, 409):
            self._edited.append(answer.at)
        else:
            self._unwritten(answer.at, outcome.error)

    def _unwritten(self, at: Address, error: ClassificoogleError) -> None:
        self.summary.add(Annotation(at, error=error))
        self.summary.unwritten += 1
