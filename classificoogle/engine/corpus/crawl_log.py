"""What became of each link that was crawled into a corpus (mappings/crawl.json)."""

import asyncio
from collections.abc import Iterable, Iterator
from typing import NamedTuple, Self

from classificoogle.domain.labels import Label
from classificoogle.engine.connection.bulk import Action, BulkWriter, write_all
from classificoogle.engine.corpus.store import Corpus
from classificoogle.reading.cleaning import page_key
from classificoogle.runtime import clock

STORED = "stored"
# Whatever is not yet written when a crawl is killed has to be fetched again.
_WRITE_EVERY_SECONDS = 0.25
_MOST_UNWRITTEN = 5_000


class LinkOutcome(NamedTuple):
    url: str
    category: Label | None = None
    outcome: str = STORED  # Or the code of the failure, or of the reason to set the page aside
    status: int | None = None
    page_id: str | None = None
    final_url: str | None = None
    message: str | None = None


class CrawlLog:
    def __init__(self, corpus: Corpus) -> None:
        self.engine = corpus.engine
        self.index = self.engine.index_name("crawl", corpus.name)
        self._corpus = corpus

    def ensure_index(self) -> None:
        self._corpus.ensure_index("crawl")

    def all(self) -> Iterator[LinkOutcome]:
        """Every outcome, without its final URL and message."""
        self.engine.refresh(self.index)
        fields = ("url", "category", "outcome", "status", "page_id")
        return (LinkOutcome(**found) for _, found in self.engine.scan_values(self.index, fields))

    def failures(self) -> Iterator[LinkOutcome]:
        """The links that gave no usable page. A corpus that was never crawled has none."""
        if self.engine.index_meta(self.index) is None:
            return
        self.engine.refresh(self.index)
        query = {"bool": {"must_not": {"term": {"outcome": STORED}}}}
        for hit in self.engine.scan(self.index, query, LinkOutcome._fields, size=2000):
            yield LinkOutcome(**hit["_source"])

    def message(self, url: str) -> str:
        hit = self.engine.get(self.index, page_key(url))
        return (hit and hit["_source"]["message"]) or ""

    def relabel(self, categories: Iterable[tuple[str, Label | None]]) -> None:
        """Note the category that each URL has now."""
        changes = ((page_key(url), {"doc": {"category": name}}) for url, name in categories)
        actions = (Action("update", self.index, *change, by_alias=True) for change in changes)
        write_all(self.engine, actions)


class CrawlLogWriter:
    """Writes outcomes in the background, soon after they are added."""

    def __init__(self, outcomes: CrawlLog) -> None:
        self._index = outcomes.index
        self._writer = BulkWriter(outcomes.engine)
        self._unwritten: list[LinkOutcome] = []
        self._closing = False

    async def __aenter__(self) -> Self:
        await self._writer.__aenter__()
        self._task = asyncio.create_task(self._write())
        return self

    async def __aexit__(self, kind: type[BaseException] | None, *details: object) -> None:
        self._closing = True
        try:
            if kind is None:
                await self._task
        finally:
            self._task.cancel()
            await asyncio.gather(self._task, return_exceptions=True)
            await self._writer.__aexit__(kind or asyncio.CancelledError, *details)

    def add(self, outcome: LinkOutcome) -> None:
        self._unwritten.append(outcome)

    async def drain(self) -> None:
        """Wait while the engine is behind, and raise if it has failed."""
        while len(self._unwritten) > _MOST_UNWRITTEN and not self._task.done():
            await asyncio.wait([self._task], timeout=_WRITE_EVERY_SECONDS)
        if self._task.done():
            self._task.result()

    async def _write(self) -> None:
        while self._unwritten or not self._closing:
            await asyncio.sleep(_WRITE_EVERY_SECONDS)
            batch, self._unwritten = self._unwritten, []
            now = clock.now()
            for outcome in batch:
                body = {**outcome._asdict(), "crawled_at": now}
                key = page_key(outcome.url)
                await self._writer.add(Action("index", self._index, key, body, by_alias=True))
            await self._writer.flush()
