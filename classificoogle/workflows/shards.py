"""Classifying shards into a folder: one out for each one in, and none twice."""

import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from importlib.metadata import version
from pathlib import Path
from typing import NamedTuple

from classificoogle.domain.errors import ClassificoogleError
from classificoogle.domain.page import Page, Skip
from classificoogle.domain.progress import Progress, silent
from classificoogle.fetching.options import CrawlOptions
from classificoogle.indexer.outputs.files import labelled_table
from classificoogle.indexer.outputs.journal import Journal
from classificoogle.indexer.outputs.shard_folder import (
    Target,
    holding,
    leftovers,
    mark_complete,
    stamp,
    targets_in,
)
from classificoogle.indexer.sources import Columns
from classificoogle.indexer.sources.formats.parquet import columns_of
from classificoogle.indexer.sources.readers import gather_shards, read_shard
from classificoogle.indexer.sources.records import Record
from classificoogle.indexer.sources.shards import partition_of
from classificoogle.indexer.sources.streams import printable
from classificoogle.runtime.cores import core_count
from classificoogle.runtime.parallel import map_apart
from classificoogle.workflows.classifying import (
    Asked,
    ClassifySummary,
    Plan,
    Records,
    check_apart,
)
from classificoogle.workflows.context import Context

# Fewer are classified in less time than workers take to start.
_BYTES_WORTH_WORKERS = 4_000_000


@dataclass
class ShardsSummary:
    # Of all finished shards, whichever run wrote them.
    pages: ClassifySummary = field(default_factory=ClassifySummary)
    written: int = 0
    skipped: int = 0
    # Links that the next run tries again.
    unsettled: int = 0
    failed: list[Skip] = field(default_factory=list)
    # Files of the input that are no shards.
    unread: list[Skip] = field(default_factory=list)
    # Shards in the output folder that do not belong with these.
    leftovers: list[Path] = field(default_factory=list)

    @property
    def is_complete(self) -> bool:
        return not (self.failed or self.unread or self.leftovers)


class _Written(NamedTuple):
    pages: ClassifySummary
    unsettled: int


class _HasLinksError(Exception):
    """Only the main process fetches, or a host's limits would hold for each worker apart."""


def classify_shards(
    context: Context,
    model: str,
    inputs: Sequence[str],
    folder: Path,
    columns: Columns,
    crawling: CrawlOptions,
    asked: Asked,
    form: str | None = None,
    workers: int | None = None,
) -> ShardsSummary:
    """A shard that cannot be read to its end is not written, and holds up no other."""
    shards = gather_shards(inputs)
    check_apart(inputs, folder)
    targets = targets_in(folder, shards.root, [shard.path for shard in shards.files], form)
    plan = Plan.of(context.model(model), asked, crawling, is_table=True)
    facts = repr((plan.signature, plan.layout, columns, version("classificoogle")))
    signature = hashlib.sha256(facts.encode()).hexdigest()
    summary = ShardsSummary(unread=shards.others)
    with holding(folder):
        due = []
        for target in targets:
            if counts := target.finished(signature):
                summary.pages.include(ClassifySummary(**counts))
                summary.skipped += 1
            else:
                target.check()
                due.append(target)
        if due:
            mark_complete(folder, False)
        writer = _Writer(plan, columns, signature, folder)
        for target, outcome in _write_all(writer, due, workers or core_count(), context.progress):
            if isinstance(outcome, ClassificoogleError):
                summary.failed.append(Skip(printable(target.source), outcome.code, outcome.message))
            else:
                summary.pages.include(outcome.pages)
                summary.written += 1
                summary.unsettled += outcome.unsettled
        summary.leftovers = leftovers(folder, targets, signature)
        is_final = summary.is_complete and not summary.unsettled
        mark_complete(folder, is_final and summary.pages.classified > 0)
    return summary


@dataclass(frozen=True, slots=True)
class _Writer:
    """It travels to worker processes."""

    plan: Plan
    columns: Columns
    signature: str
    folder: Path

    def write(
        self, target: Target, workers: int, progress: Progress, may_fetch: bool = True
    ) -> _Written | ClassificoogleError:
        """A failure to write is raised, since the next shard would meet it too."""
        target.claim()
        read = stamp(target.source)
        partition = list(partition_of(target.path.relative_to(self.folder)))
        layout = replace(self.plan.layout, partition=partition)
        source = Records(self._records(target, may_fetch))
        try:
            with (
                Journal(target.journal, self.plan.signature, stays_for_retries=True) as journal,
                labelled_table([target.path], layout) as table,
            ):
                if batch := columns_of(target.source, self.columns):
                    table.expect(batch)
                pages = self.plan.run(source, table.add, journal, workers, progress)
        except ClassificoogleError as error:
            if error.code in ("cannot_write", "extra_missing", "worker_lost"):
                raise
            return error
        target.finish(self.signature, read, None if journal.unsettled else vars(pages))
        return _Written(pages, journal.unsettled)

    def write_in_worker(self, target: Target) -> _Written | ClassificoogleError | None:
        try:
            return self.write(target, 1, silent, may_fetch=False)
        except _HasLinksError:
            return None

    def _records(self, target: Target, may_fetch: bool) -> Iterator[Record]:
        for record in read_shard(target.source, self.columns):
            entry = record.entry
            if isinstance(entry, Page):
                if not (may_fetch or entry.has_content):
                    raise _HasLinksError
            elif entry.code == "damaged_source":
                raise ClassificoogleError(entry.code, entry.message)
            yield record


def _write_all(
    writer: _Writer, due: list[Target], workers: int, progress: Progress
) -> Iterator[tuple[Target, _Written | ClassificoogleError]]:
    """With enough shards, each worker reads and writes whole ones, so that no process waits."""
    finished = 0

    def report(stage: str = "", done: int = 0, total: int | None = None) -> None:
        progress("Classifying shards", finished, len(due))

    sizes = ((stamp(target.source) or [0])[0] for target in due)
    left = due
    if 1 < workers <= len(due) and sum(sizes) >= _BYTES_WORTH_WORKERS:
        report()
        left = []
        for outcome, target in zip(
            map_apart(writer.write_in_worker, due, workers), due, strict=True
        ):
            if outcome is None:
                left.append(target)
            else:
                finished += 1
                report()
                yield target, outcome
    for target in left:
        report()
        yield target, writer.write(target, workers, report if due[1:] else progress)
        finished += 1
