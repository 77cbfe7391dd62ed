"""A sample of a source that may have millions of pages."""

import heapq
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import closing
from hashlib import blake2b

from classificoogle.domain.page import Page, Skip
from classificoogle.domain.progress import Progress, counting
from classificoogle.reading.decoding.encoding import encode
from classificoogle.runtime.spool import Spool

MOST_LABELLED = 20_000


class Sample:
    """The pages whose content has the lowest hashes.

    So it is uniform, the same in whatever order pages come, and a part of any larger sample.
    Labelled and test pages are drawn apart, as they may be few among very many.
    """

    def __init__(self, most_unlabelled: int) -> None:
        self._most = {"unlabelled": most_unlabelled, "labelled or test": MOST_LABELLED}
        self._seen: Counter[str] = Counter()

    def draw(self, records: Iterable[Page | Skip], progress: Progress) -> Iterator[Page | Skip]:
        """Skips come at once, and pages in their own order once all have been read."""
        heaps: dict[str, list[tuple[int, int]]] = {kind: [] for kind in self._most}
        taken: set[int] = set()
        with closing(Spool[Page]()) as spool:
            for record in counting(records, progress, "Drawing a sample"):
                if isinstance(record, Skip):
                    yield record
                    continue
                is_bare = not (record.is_labelled or record.is_test)
                kind, rank = "unlabelled" if is_bare else "labelled or test", _rank(record)
                heap = heaps[kind]
                self._seen[kind] += 1
                is_full = len(heap) == self._most[kind]
                if (is_full and rank <= heap[0][0]) or (is_bare and rank in taken):
                    continue
                (heapq.heapreplace if is_full else heapq.heappush)(heap, (rank, len(spool)))
                taken.add(rank)
                spool.append(record)
            places = sorted(place for heap in heaps.values() for _, place in heap)
            yield from map(spool.__getitem__, places)

    def notes(self) -> list[str]:
        return [
            f"Of {seen:,} {kind} pages, a random sample of at most {self._most[kind]:,} was used."
            for kind, seen in self._seen.items()
            if seen > self._most[kind]
        ]


def _rank(page: Page) -> int:
    """It is unrelated to a page's digest, by which the random share is drawn."""
    content = page.html or page.text or page.url or ""
    raw = content if isinstance(content, bytes) else encode(content)
    return -int.from_bytes(blake2b(raw, digest_size=8, person=b"sample").digest())
