"""Classifying every document of the user's own index, and writing the results back."""

import asyncio
import time
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple

from classificoogle.domain.errors import ClassificoogleError
from classificoogle.domain.page import Page, Skip, Skips
from classificoogle.domain.progress import Progress, counting, silent
from classificoogle.engine.connection.bulk import BulkWriter, Outcome
from classificoogle.engine.connection.client import Json
from classificoogle.engine.external.fields import Fields, values_at
from classificoogle.engine.external.index import Address, ExternalDocument, ExternalIndex, narrowed
from classificoogle.engine.external.results import ResultField
from classificoogle.methods.model import Model, Options
from classificoogle.runtime.parallel import batched, ordered_map

# A document that is edited under us this many times in a row is left for the next run.
_TRIES = 4


@dataclass(frozen=True, slots=True)
class Plan:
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


@dataclass(slots=True)
class AnnotateSummary:
    categories: Counter[str] = field(default_factory=Counter)
    uncertain: int = 0
    # Of the documents that have one of the model's categories already, those where it agrees.
    labelled: int = 0
    agreed: int = 0
    already_done: int = 0
    deleted: int = 0
    skipped: Skips = field(default_factory=lambda: Skips(examples_per_reason=5))
    # Documents that have a result which could not be stored. They count as skipped too.
    unwritten: int = 0

    def add(self, answer: "Annotation") -> None:
        if answer.error:
            self.skipped.add(Skip(str(answer.at), answer.error.code, answer.error.message))
        elif answer.result is None:
            self.already_done += 1
        else:
            self.categories[answer.result["category"]] += 1
            self.uncertain += answer.result["uncertain"]
            self.labelled += answer.agrees is not None
            self.agreed += answer.agrees is True


class Annotation(NamedTuple):
    """With neither a result nor an error, the document has this model's result already."""

    at: Address
    result: Json | None = None
    error: ClassificoogleError | None = None
    agrees: bool | None = None


def write_results(index: ExternalIndex, plan: Plan, progress: Progress = silent) -> AnnotateSummary:
    """Write the model's result into each document that lacks it."""
    plan.target.check(index, plan.fields.paths)
    index.refresh()
    run = _Run(index, plan)
    plan.target.add_mapping(index)
    with index.needing("index"):
        asyncio.run(run.write(progress))
    index.refresh()
    return run.summary


def rehearse(
    index: ExternalIndex,
    plan: Plan,
    show: Callable[[Annotation], None],
    progress: Progress = silent,
) -> AnnotateSummary:
    """Like `write_results`, but `show` gets the answers, and the index stays as it is."""
    run = _Run(index, plan)
    for answer in run.answers(progress):
        time.sleep(run.pause())
        run.summary.add(answer)
        if answer.result or answer.error:
            show(answer)
    return run.summary


class _Run:
    def __init__(self, index: ExternalIndex, plan: Plan) -> None:
        index.check_query(plan.query)
        if index.count(plan.query):
            plan.fields.check(index, plan.query)
        self.summary = AnnotateSummary()
        self._index = index
        self._plan = plan
        self._paths = [*plan.fields.paths, plan.target.root]
        self._edited: list[Address] = []
        self._next_turn = 0.0

    def answers(self, progress: Progress) -> Iterable[Annotation]:
        index, plan, query = self._index, self._plan, self._plan.query
        if not plan.force:
            done = plan.target.done_by(str(plan.model.info.reference))
            self.summary.already_done = index.count(narrowed(query, done), plan.part)
            query = narrowed(query, {"bool": {"must_not": done}})
        total = index.count(query, plan.part)
        documents = index.scan(query, self._paths, plan.part)
        yield from counting(self._classify(documents), progress, f"Classifying {index.name}", total)

    def pause(self) -> float:
        """Seconds to wait before the next document. Time lost earns no burst later."""
        if not self._plan.rate:
            return 0
        now = time.monotonic()
        self._next_turn = max(self._next_turn, now - 0.1) + 1 / self._plan.rate
        return max(self._next_turn - now, 0)

    async def write(self, progress: Progress) -> None:
        async with BulkWriter(self._index.engine) as writer:
            await self._send(writer, self.answers(progress))
            for _ in range(_TRIES - 1):
                edited, self._edited = self._edited, []
                await self._send(writer, self._classify(self._read_again(edited)))
        error = ClassificoogleError("edit_conflict", "It was edited again and again meanwhile.")
        for at in self._edited:
            self._unwritten(at, error)

    def _classify(self, documents: Iterable[ExternalDocument]) -> Iterable[Annotation]:
        def size(document: ExternalDocument) -> int:
            values = (value for path in self._paths for value in values_at(document.source, path))
            return sum(len(value) for value in values if isinstance(value, str))

        classify = partial(_answer, self._plan)
        return ordered_map(classify, documents, workers=self._plan.workers, size=size)

    def _read_again(self, addresses: list[Address]) -> Iterable[ExternalDocument]:
        for batch in batched(addresses, 100):
            found = self._index.read_again(batch, self._paths)
            self.summary.deleted += len(batch) - len(found)
            yield from found

    async def _send(self, writer: BulkWriter, answers: Iterable[Annotation]) -> None:
        for answer in answers:
            await asyncio.sleep(self.pause())
            if answer.result is None:
                self.summary.add(answer)
            else:
                action = self._plan.target.update(answer.at, answer.result)
                await writer.add(action, partial(self._written, answer))
        await writer.flush()

    def _written(self, answer: Annotation, outcome: Outcome) -> None:
        if outcome.error is None:
            self.summary.add(answer)
        elif outcome.error.status in (404, 409):
            self._edited.append(answer.at)
        else:
            self._unwritten(answer.at, outcome.error)

    def _unwritten(self, at: Address, error: ClassificoogleError) -> None:
        self.summary.add(Annotation(at, error=error))
        self.summary.unwritten += 1


def _answer(plan: Plan, document: ExternalDocument) -> Annotation:
    (at, source), model = document, str(plan.model.info.reference)
    try:
        # The query has left these out already, unless the index cannot search the field.
        if plan.target.model_of(source) == model and not plan.force:
            return Annotation(at)
        html, text = plan.fields.content(source)
        url = plan.fields.url_of(source)
        found = plan.model.classify_page(Page(html, text, url), Options(1, False, plan.strictness))
    except ClassificoogleError as error:
        return Annotation(at, error=error)
    given = [c for c in plan.fields.categories_of(source) if c in plan.model.info.categories]
    return Annotation(at, found.summary(), agrees=found.category in given if given else None)
