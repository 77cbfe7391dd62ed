"""The scores of each shard, kept so that a share of all shards never classifies one twice.

They are in the hidden file `.NAME.scores` beside the output shard NAME. They stay when the run is
over, since a new shard or another share moves the cut in all of them.
"""

import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple
from zipfile import BadZipFile

from classificoogle.domain.errors import ClassificoogleError
from classificoogle.domain.progress import Progress, counting
from classificoogle.indexer.outputs.shard_folder import OutputShard
from classificoogle.indexer.sources.records import Record
from classificoogle.indexer.sources.streams import printable
from classificoogle.runtime.files import atomic_write
from classificoogle.runtime.paths import stamp
from classificoogle.workflows.classifying.ranking import Quota, Ranking, Selection
from classificoogle.workflows.classifying.rereading import scratch_file
from classificoogle.workflows.classifying.scored import Scored, changed_meanwhile, writing_scored
from classificoogle.workflows.classifying.summary import ClassifySummary
from classificoogle.workflows.classifying.task import Emit


class ShardCounts(NamedTuple):
    pages: ClassifySummary
    links_to_retry: int


class ScoredShard(NamedTuple):
    target: OutputShard
    signature: str

    @property
    def path(self) -> Path:
        return self.target.path.with_name(f".{self.target.path.name}.scores")

    def is_finished(self) -> bool:
        """Whether scoring it again would give the same."""
        with suppress(ClassificoogleError), self._opened() as scored:
            return not self._counts(scored).links_to_retry
        return False

    def write(self, score: Callable[[Emit], ShardCounts]) -> ShardCounts:
        origin = self._origin()
        with atomic_write(self.path) as stream, writing_scored(stream) as writer:
            pages, links = counts = score(writer.add)
            writer.about |= {"origin": origin, "pages": vars(pages), "links_to_retry": links}
        return counts

    def add_to(self, ranking: Ranking) -> ClassifySummary:
        with self._opened() as scored:
            ranking.add_part(scored.scores())
            return self._counts(scored).pages

    def emit_best(self, records: Iterable[Record], quota: Quota, emit: Emit) -> ShardCounts:
        with self._opened() as scored:
            for record, answer in scored.best(records, quota):
                emit(record, answer)
            counts = self._counts(scored)
        counts.pages.kept = quota.kept
        return counts

    def _origin(self) -> list[object]:
        return [self.signature, stamp(self.target.source)]

    def _counts(self, scored: Scored) -> ShardCounts:
        about = scored.about()
        if about.get("origin") != self._origin():
            raise changed_meanwhile()
        return ShardCounts(ClassifySummary(**about["pages"]), about["links_to_retry"])

    @contextmanager
    def _opened(self) -> Iterator[Scored]:
        try:
            file = self.path.open("rb")
        except OSError as error:
            raise self._unusable(error.strerror) from error
        try:
            with file:
                yield Scored(file)
        except (BadZipFile, EOFError, KeyError, zlib.error) as error:
            raise self._unusable("it is damaged") from error

    def _unusable(self, reason: object) -> ClassificoogleError:
        return ClassificoogleError(
            "bad_journal",
            f"Cannot use the scores in {printable(self.path)}: {reason}. Delete it and run again.",
        )


def select(shards: Sequence[ScoredShard], share: float, progress: Progress) -> Selection:
    """The best share of their pages together."""
    pages = ClassifySummary()
    with scratch_file() as scratch:
        ranking = Ranking(scratch)
        for shard in counting(shards, progress, "Finding the cut", len(shards)):
            pages.include(shard.add_to(ranking))
        return pages.select(ranking, share)
