"""The documents of the user's index that were written lately, by their sequence numbers."""

import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

from classificoogle.engine.connection.client import Json
from classificoogle.engine.external.index import ExternalDocument, ExternalIndex, narrowed

# Writes become visible out of order, and later on some replicas. What took longer than one look
# is found by a second, which is made this often and reaches back at least as far.
SETTLING_SECONDS = 60
_MOST_INDICES = 10_000


class Shard(NamedTuple):
    index: str  # type: ignore[assignment]
    # An index that is made anew under its name has another, and counts from 0 again.
    uuid: str
    number: int


# For each shard, a sequence number.
Marks = dict[Shard, int]


class Changes:
    """Remembers how far each shard has been read."""

    def __init__(self, index: ExternalIndex) -> None:
        self._read = self._settling = self._settled = read_marks(index)
        self._settles_at = time.monotonic() + SETTLING_SECONDS

    @contextmanager
    def unread(self, now: Marks) -> Iterator[Marks]:
        """The shards to look at, and after which number. They are read if the block ends well."""
        if time.monotonic() < self._settles_at:
            read = {shard: self._read.get(shard, -1) for shard in now}
            yield {shard: mark for shard, mark in read.items() if mark < now[shard]}
            self._read = {shard: max(mark, now[shard]) for shard, mark in read.items()}
            return
        settled = {shard: self._settled.get(shard, -1) for shard in now}
        # A mark falls when its document is deleted, or a snapshot is restored over it.
        yield {
            shard: mark if mark < now[shard] else -1
            for shard, mark in settled.items()
            if mark != now[shard]
        }
        self._read, self._settling, self._settled = now, now, self._settling
        self._settles_at = time.monotonic() + SETTLING_SECONDS


def read_marks(index: ExternalIndex) -> Marks:
    """The highest that a search sees."""
    highest = {"highest": {"max": {"field": "_seq_no"}}}
    by_index = {"by": {"terms": {"field": "_index", "size": _MOST_INDICES}, "aggs": highest}}
    # Read first: if the index is replaced meanwhile, the next look sees another UUID.
    uuids = index.uuids
    marks: Marks = {}
    with index.needing("read"):
        left, number = index.engine.search(index.name, size=0)["_shards"]["total"], 0
        while left > 0:
            reply = index.engine.client.search(
                index=index.name,
                body={"size": 0, "aggs": by_index},
                preference=f"_shards:{number}",
                allow_partial_search_results=False,
            )
            for bucket in reply.get("aggregations", {}).get("by", {}).get("buckets", []):
                if (name := bucket["key"]) in uuids and name in index.mappings:
                    marks[Shard(name, uuids[name], number)] = int(bucket["highest"]["value"])
            left, number = left - (reply["_shards"]["total"] or left), number + 1
    return marks


def written_after(
    index: ExternalIndex,
    marks: Marks,
    query: Json,
    fields: Sequence[str],
    part: tuple[int, int] | None,
) -> Iterator[ExternalDocument]:
    for (name, _, number), mark in marks.items():
        recent = narrowed(query, {"term": {"_index": name}}, {"range": {"_seq_no": {"gt": mark}}})
        yield from index.scan(recent, fields, part, f"_shards:{number}")
