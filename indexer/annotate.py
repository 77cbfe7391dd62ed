"""Classifying every document of the user's own index, and writing the results back."""

import asyncio
import hashlib
import time
from collections import Counter, deque
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from functools import partial
from typing import NamedTuple

from cachetools import LRUCache

from classificoogle.domain.errors import ClassificoogleError
from classificoogle.domain.labels import Label, agrees, categories_in
from classificoogle.domain.page import Skip, Skips
from classificoogle.domain.progress import Progress, counting, silent
from classificoogle.domain.result import Result, ResultWithIds
from classificoogle.domain.score_range import ScoreRange
from classificoogle.domain.uncertainty import REASONS
from classificoogle.engine.connection.bulk import Action, BulkWriter, Outcome
from classificoogle.engine.connection.client import Json
from classificoogle.engine.external.changes import Marks, written_after
from classificoogle.engine.external.fields import Fields, values_at
from classificoogle.engine.external.index import Address, ExternalDocument, ExternalIndex, narrowed
from classificoogle.engine.external.results import ResultField
from classificoogle.engine.external.writing import DocumentWriter
from classificoogle.indexer.live.answers import Answers
from classificoogle.indexer.sources.index import readable_uuids
from classificoogle.methods.info import ModelInfo
from classificoogle.methods.model import DEFAULT_STRICTNESS, Model, Options
from classificoogle.methods.training_pages import TrainingPages
from classificoogle.reading.decoding.encoding import encode
from classificoogle.reading.reader import read_page
from classificoogle.runtime.parallel import batched, ordered_map

# A document that is edited under us this many times in a row is left for the next run.
_TRIES = 4
_REMEMBERED = 10_000
_RECENT = 1000
# Documents are read whole and written in batches, which end at the first of these.
_BATCH_DOCUMENTS = 1000
_BATCH_BYTES = 2_500_000
_BATCH_SECONDS = 1


@dataclass(frozen=True, slots=True)
class AnnotateOptions:
    model: Model
    fields: Fields
    target: ResultField
    query: Json
    # Part K of N, counted from 1.
    part: tuple[int, int] | None = None
    force: bool = False
    strictness: float | None = None
    # Documents a second.
    rate: int | None = None
    workers: int | None = None
    # Documents with this model's result are not read, so their edits go unnoticed.
    new_only: bool = False
    # No document has an external version, so a write may raise it.
    internal_versions: bool = False
    # Training pages are seldom uncertain. Keeping them out of `recent` doubles a page's cost.
    watches_drift: bool = False
    # Those in the model's corpus, if that was loaded from this index.
    answers: Answers | None = None


@dataclass(slots=True)
class AnnotateSummary:
    annotated: int = 0
    categories: Counter[str] = field(default_factory=Counter)
    scores: ScoreRange = field(default_factory=ScoreRange)
    uncertain: int = 0
    # Of the documents that have one of the model's categories already, those where it agrees.
    labelled: int = 0
    agreed: int = 0
    # The same, for those among them that the model was trained on.
    trained_on: int = 0
    agreed_on_trained: int = 0
    already_done: int = 0
    deleted: int = 0
    skipped: Skips = field(default_factory=lambda: Skips(examples_per_reason=5))
    # Documents that have a result which could not be stored. They count as skipped too.
    unwritten: int = 0
    # Documents that got a person's answer, and doubtful ones that were sent for one.
    reviewed: int = 0
    sent_to_review: int = 0
    # The latest documents that the model has not learned from: any `uncertain_because` of each.
    recent: deque[str | None] = field(default_factory=lambda: deque(maxlen=_RECENT), repr=False)
    # Of those, the ones that are uncertain and not junk.
    doubtful: deque[Address] = field(default_factory=lambda: deque(maxlen=_RECENT), repr=False)
    # When a document was last seen to, on the monotonic clock.
    active_at: float = field(default_factory=time.monotonic, repr=False, compare=False)
    # Following an index looks at a recent document more than once.
    _failed: LRUCache[Address, bool] = field(
        default_factory=lambda: LRUCache(_REMEMBERED), repr=False
    )

    def add(self, answer: "Annotation") -> None:
        self.active_at = time.monotonic()
        if answer.error:
            if answer.at not in self._failed:
                self.skipped.add(Skip(str(answer.at), answer.error.code, answer.error.message))
            self._failed[answer.at] = True
        elif answer.result is None:
            self.already_done += 1
        else:
            self.annotated += 1
            self.categories.update(answer.result["categories"])
            self.scores.add(answer.result.get("score"))
            self.uncertain += answer.result["uncertain"]
            self.labelled += answer.agrees is not None
            self.agreed += answer.agrees is True
            self.trained_on += answer.was_learned and answer.agrees is not None
            self.agreed_on_trained += answer.was_learned and answer.agrees is True
            if answer.result.get("reviewed"):
                self.reviewed += 1
            elif not answer.was_learned:
                self.recent.append(reason := answer.result["uncertain_because"])
                if reason in REASONS and answer.result["category"]:
                    self.doubtful.append(answer.at)


class Annotation(NamedTuple):
    """With neither a result nor an error, the document has this model's result already."""

    at: Address
    result: Json | None = None
    error: ClassificoogleError | None = None
    agrees: bool | None = None
    was_learned: bool = False
    digest: str = ""
    # With an error: it has a result from earlier, which must go.
    is_stale: bool = False

    @property
    def stored(self) -> Json | None:
        return self.result and self.result | {"digest": self.digest}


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
        classify = partial(_answer, self._options, uuids, learned)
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


def _answer(
    options: AnnotateOptions,
    uuids: dict[str, str],
    learned: TrainingPages | None,
    document: ExternalDocument,
) -> Annotation:
    (at, source), model = document, options.model
    try:
        html, text = options.fields.content(source)
        url = options.fields.url_of(source)
        strictness = (
            "" if options.strictness in (None, DEFAULT_STRICTNESS) else f"{options.strictness} "
        )
        # What the corpus does not know of stays: it may have been deleted, or be out of reach.
        answers, uuid = options.answers, uuids.get(at.index, "")
        answer = answers.given_for(document, options.fields, uuid) if answers else None
        label = answer.label if answer else options.target.answer_in(document)
        content = encode(f"{label or ''}{strictness}{url}\n{html or ''}\n{text or ''}")
        digest = hashlib.blake2b(content, digest_size=8).hexdigest()
        if options.target.is_current(document, model.info.answers_as, digest) and not options.force:
            return Annotation(at)
        page = read_page(html, text, url)
    except ClassificoogleError as error:
        return Annotation(at, error=error, is_stale=options.target.has_result(document))
    found = model.classify_document(page, Options(1, False, options.strictness))
    given = tuple(name for name in options.fields.categories_of(source) if name in model.taxonomy)
    was_learned = learned is not None and (
        learned.contains(page) if given else options.watches_drift and learned.has_text_of(page)
    )
    is_right = agrees(found.category, given) if given else None
    result = options.target.cleared(document) | found.summary() | found.ids()
    result |= (_by_a_person(label, model.info) if label else {}) | {"model": model.info.answers_as}
    return Annotation(at, result, None, is_right, was_learned, digest)


def _by_a_person(label: Label, info: ModelInfo) -> Json:
    first, *_ = names = list(categories_in(label))
    result = Result(first, 1.0, False, [], None, None, None, info.reference, None, names, first)
    result = ResultWithIds.of(result, info.ids) if info.ids else result
    return result.summary() | result.ids() | {"reviewed": True}
