"""Classifying shards into a folder: one out for each one in, and none twice."""

import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from importlib.metadata import version
from pathlib import Path
from typing import NamedTuple

from classificoogle.context import Context
from classificoogle.domain.errors import ClassificoogleError
from classificoogle.domain.page import Page, Skip
from classificoogle.domain.progress import Progress, silent
from classificoogle.fetching.options import CrawlOptions
from classificoogle.indexer.outputs.files import labelled_table
from classificoogle.indexer.outputs.journal import Journal
from classificoogle.indexer.outputs.overlap import check_no_overlap
from classificoogle.indexer.outputs.shard_folder import (
    OutputShard,
    Shape,
    fill_in_columns,
    leftovers,
    locked,
    mark_complete,
    output_shards,
    stamp,
)
from classificoogle.indexer.outputs.table import Layout
from classificoogle.indexer.sources import Columns
from classificoogle.indexer.sources.formats.parquet import columns_of
from classificoogle.indexer.sources.readers import gather_shards, read_shard
from classificoogle.indexer.sources.records import Record
from classificoogle.indexer.sources.shards import partition_of
from classificoogle.indexer.sources.streams import printable
from classificoogle.runtime.cores import core_count
from classificoogle.runtime.parallel import map_in_workers
from classificoogle.workflows.classifying.lists import (
    ClassifyOptions,
    ClassifySummary,
    ClassifyTask,
    Records,
)

# Fewer are classified in less time than workers take to start.
_BYTES_WORTH_WORKERS = 4_000_000


@dataclass
class ShardsSummary:
    # Of all finished shards, whichever run wrote them.
    pages: ClassifySummary = field(default_factory=ClassifySummary)
    written: int = 0
    skipped: int = 0
    # Links that the next run tries again.
    links_to_retry: int = 0
    failed: list[Skip] = field(default_factory=list)
    # Shards in the output folder that do not belong with these.
    leftovers: list[Path] = field(default_factory=list)

    @property
    def is_complete(self) -> bool:
        return self.pages.is_complete and not (self.failed or self.leftovers)


class _Written(NamedTuple):
    pages: ClassifySummary
    links_to_retry: int


class _HasLinksError(Exception):
    """Only the main process fetches, or a host's limits would hold for each worker apart."""


def classify_shards(
    context: Context,
    model: str,
    inputs: Sequence[str],
    folder: Path,
    columns: Columns,
    crawling: CrawlOptions,
    options: ClassifyOptions,
    form: str | None = None,
    workers: int | None = None,
) -> ShardsSummary:
    """A shard that cannot be read to its end is not written, and holds up no other."""
    shards = gather_shards(inputs)
    targets = output_shards(folder, shards.root, [shard.path for shard in shards.files], form)
    check_no_overlap(inputs, folder, [target.path for target in targets])
    task = ClassifyTask.of(context.model(model), options, crawling, is_table=True)
    facts = repr((task.signature, task.layout, columns, version("classificoogle")))
    signature = hashlib.sha256(facts.encode()).hexdigest()
    keys = {key for target in targets for key in partition_of(target.path.relative_to(folder))}
    layout = replace(task.layout, partition=sorted(keys))
    summary = ShardsSummary(ClassifySummary(unread=shards.others))
    with locked(folder):
        finished = {target: counts for target in targets if (counts := target.finished(signature))}
        outcomes: dict[OutputShard, _Written | ClassificoogleError] = {}

        def write(due: list[OutputShard], layout: Layout) -> None:
            for target in due:
                target.check()
            if due:
                mark_complete(folder, False)
            writer = _Writer(task._replace(layout=layout), columns, signature)
            outcomes.update(_write_all(writer, due, workers or core_count(), context.progress))

        def sound() -> list[OutputShard]:
            return [t for t in targets if not isinstance(outcomes.get(t), ClassificoogleError)]

        write([t for t in targets if t not in finished], _shared(layout, targets, signature))
        # Only now are the columns of all shards known.
        layout = _shared(layout, sound(), signature)
        write(_named_otherwise(layout, sound(), signature), layout)
        fill_in_columns(sound(), signature)
        for target in targets:
            outcome = outcomes.get(target)
            if outcome is None:
                summary.pages.include(ClassifySummary(**finished[target]))
                summary.skipped += 1
            elif isinstance(outcome, ClassificoogleError):
                summary.failed.append(Skip(printable(target.source), outcome.code, outcome.message))
            else:
                summary.pages.include(outcome.pages)
                summary.written += 1
                summary.links_to_retry += outcome.links_to_retry
        summary.leftovers = leftovers(folder, targets, signature)
        mark_complete(folder, summary.is_complete and not summary.links_to_retry)
    return summary


def _shared(layout: Layout, targets: list[OutputShard], signature: str) -> Layout:
    """The layout that gives a result one name in all the shards written so far."""
    shapes = filter(None, (target.shape(signature) for target in targets))
    ours = len(layout.result_names)
    # A shard without rows may only have borrowed its columns.
    own = {name for shape in shapes if shape.has_rows for name in shape.header[:-ours]}
    return replace(layout, elsewhere=own)


def _named_otherwise(
    layout: Layout, targets: list[OutputShard], signature: str
) -> list[OutputShard]:
    ours = layout.result_headings()
    shapes = ((target, target.shape(signature)) for target in targets)
    return [
        t for t, shape in shapes if shape and shape.has_rows and shape.header[-len(ours) :] != ours
    ]


@dataclass(frozen=True, slots=True)
class _Writer:
    """Classifies a shard into its output. It is sent to worker processes."""

    task: ClassifyTask
    columns: Columns
    signature: str

    def write(
        self, target: OutputShard, workers: int, progress: Progress, may_fetch: bool = True
    ) -> _Written | ClassificoogleError:
        """A failure to write is raised, since the next shard would meet it too."""
        target.make_folder()
        read = stamp(target.source)
        source = Records(self._records(target, may_fetch))
        try:
            with (
                Journal(target.journal, self.task.signature, stays_for_retries=True) as journal,
                labelled_table([target.path], self.task.layout) as table,
            ):
                if batch := columns_of(target.source, self.columns):
                    table.expect(batch)
                pages = self.task.run(source, table.add, journal, workers, progress)
                target.claim()
        except ClassificoogleError as error:
            if error.code in ("cannot_write", "extra_missing", "worker_lost"):
                raise
            return error
        counts = None if journal.links_to_retry else vars(pages)
        target.finish(self.signature, read, counts, Shape(table.header(), table.row_count > 0))
        return _Written(pages, journal.links_to_retry)

    def write_in_worker(self, target: OutputShard) -> _Written | ClassificoogleError | None:
        try:
            return self.write(target, 1, silent, may_fetch=False)
        except _HasLinksError:
            return None

    def _records(self, target: OutputShard, may_fetch: bool) -> Iterator[Record]:
        for record in read_shard(target.source, self.columns):
            entry = record.entry
            if isinstance(entry, Page):
                if not (may_fetch or entry.has_content):
                    raise _HasLinksError
            elif entry.code == "damaged_source":
                raise ClassificoogleError(entry.code, entry.message)
            yield record


def _write_all(
    writer: _Writer, due: list[OutputShard], workers: int, progress: Progress
) -> Iterator[tuple[OutputShard, _Written | ClassificoogleError]]:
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
            map_in_workers(writer.write_in_worker, due, workers), due, strict=True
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
