"""Classifying shards into a folder: one out for each one in, and none twice."""

import hashlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from importlib.metadata import version
from pathlib import Path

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
)
from classificoogle.indexer.outputs.table import Layout
from classificoogle.indexer.sources import Columns
from classificoogle.indexer.sources.formats.parquet import columns_of
from classificoogle.indexer.sources.formats.shards import partition_of
from classificoogle.indexer.sources.readers import gather_shards, read_shard
from classificoogle.indexer.sources.records import Record
from classificoogle.indexer.sources.streams import printable
from classificoogle.runtime.cores import core_count
from classificoogle.runtime.parallel import map_in_workers
from classificoogle.runtime.paths import stamp
from classificoogle.workflows.classifying.options import ClassifyOptions
from classificoogle.workflows.classifying.ranking import Quota
from classificoogle.workflows.classifying.scored_shards import ScoredShard, ShardCounts, select
from classificoogle.workflows.classifying.summary import ClassifySummary
from classificoogle.workflows.classifying.task import ClassifyTask, Emit, Records

# Fewer are classified in less time than workers take to start.
_BYTES_WORTH_WORKERS = 4_000_000
_FATAL = ("cannot_write", "extra_missing", "worker_lost", "bucket_not_found", "storage_unavailable")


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
    share = options.top_share
    facts += "" if share is None else " ranked"  # Any share is taken from the same scores.
    signature = hashlib.sha256(facts.encode()).hexdigest()
    keys = {key for target in targets for key in partition_of(target.path.relative_to(folder))}
    layout = replace(task.layout, partition=sorted(keys))
    summary = ShardsSummary(ClassifySummary(unread=shards.others))
    with locked(folder):
        finished = {target: counts for target in targets if (counts := target.finished(signature))}
        outcomes: dict[OutputShard, ShardCounts | ClassificoogleError] = {}
        quotas: dict[OutputShard, Quota] = {}

        def run(writer: _Writer, due: list[OutputShard]) -> None:
            for target in due:
                target.check()
            if due:
                mark_complete(folder, False)
            outcomes.update(_write_all(writer, due, workers or core_count(), context.progress))

        def write(due: list[OutputShard], layout: Layout) -> None:
            run(_Writer(task._replace(layout=layout), columns, signature, quotas), due)

        def sound() -> list[OutputShard]:
            return [t for t in targets if not isinstance(outcomes.get(t), ClassificoogleError)]

        if share is not None:
            unscored = [t for t in targets if not ScoredShard(t, signature).is_finished()]
            run(_Scorer(task, columns, signature), unscored)
            best = select([ScoredShard(t, signature) for t in sound()], share, context.progress)
            summary.pages.cut, summary.pages.ties_left_out = best.cut, best.ties_left_out
            quotas.update(zip(sound(), best.quotas, strict=True))
            # As long as a shard keeps as many of its pages, they are the same ones.
            finished = {
                target: counts
                for target, counts in finished.items()
                if target not in outcomes and counts["kept"] == quotas[target].kept
            }
        write([t for t in sound() if t not in finished], _shared(layout, targets, signature))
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
        # No shard of another input fits beside a share, which was taken without it.
        summary.leftovers = leftovers(folder, targets, signature if share is None else "")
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
    # For a top share: what each shard keeps of the pages that `_Scorer` has scored.
    quotas: Mapping[OutputShard, Quota] = field(default_factory=dict)

    @property
    def stage(self) -> str:
        return "Keeping the best of each shard" if self.quotas else "Classifying shards"

    def write(
        self, target: OutputShard, workers: int, progress: Progress, may_fetch: bool = True
    ) -> ShardCounts | ClassificoogleError:
        """A failure to write is raised, since the next shard would meet it too."""
        target.make_folder()
        source = Records(self._records(target, may_fetch or bool(self.quotas)))
        try:
            return self._write(target, source, workers, progress)
        except ClassificoogleError as error:
            if error.code in _FATAL:
                raise
            return error

    def _write(
        self, target: OutputShard, source: Records, workers: int, progress: Progress
    ) -> ShardCounts:
        read = stamp(target.source)
        with (
            self._journal(target) as journal,
            labelled_table([target.path], self.task.layout) as table,
        ):
            if batch := columns_of(target.source, self.columns):
                table.expect(batch)
            if self.quotas:
                scored = ScoredShard(target, self.signature)
                counts = scored.emit_best(source.records, self.quotas[target], table.add)
            else:
                pages = self.task.run(source, table.add, journal, workers, progress)
                counts = ShardCounts(pages, journal.links_to_retry)
            target.claim()
        final = None if counts.links_to_retry else vars(counts.pages)
        target.finish(self.signature, read, final, Shape(table.header(), table.row_count > 0))
        return counts

    def _journal(self, target: OutputShard) -> Journal:
        return Journal(target.journal, self.task.signature, stays_for_retries=True)

    def write_in_worker(self, target: OutputShard) -> ShardCounts | ClassificoogleError | None:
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


class _Scorer(_Writer):
    """Classifies a shard into its scores, since its output depends on all the others."""

    def _write(
        self, target: OutputShard, source: Records, workers: int, progress: Progress
    ) -> ShardCounts:
        def score(emit: Emit) -> ShardCounts:
            pages = self.task.score(source, emit, journal, workers, progress)
            return ShardCounts(pages, journal.links_to_retry)

        with self._journal(target) as journal:
            return ScoredShard(target, self.signature).write(score)


def _write_all(
    writer: _Writer, due: list[OutputShard], workers: int, progress: Progress
) -> Iterator[tuple[OutputShard, ShardCounts | ClassificoogleError]]:
    """With enough shards, each worker reads and writes whole ones, so that no process waits."""
    finished = 0

    def report(stage: str = "", done: int = 0, total: int | None = None) -> None:
        progress(writer.stage, finished, len(due))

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
