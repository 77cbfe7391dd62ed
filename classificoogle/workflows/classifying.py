"""Classifying a stream of records, in order: pages on all cores, links through the crawler."""

import hashlib
import json
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import aclosing
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from classificoogle.domain.errors import ClassificoogleError
from classificoogle.domain.page import Page, Skip, content_size
from classificoogle.domain.progress import Progress, silent
from classificoogle.indexer.outputs.journal import Journal
from classificoogle.indexer.sources.records import Record
from classificoogle.methods.model import Model
from classificoogle.runtime.parallel import ordered_map

if TYPE_CHECKING:
    from classificoogle.fetching.fetcher import Fetched

Answer = dict[str, Any]

if TYPE_CHECKING:
    from classificoogle.domain.errors import ClassificoogleError
    from classificoogle.fetching.fetcher import Fetched
    from classificoogle.indexer.crawler import CrawlOptions

Emit = Callable[[Record, Answer], None]

_PAGES_BETWEEN_REPORTS = 100


@dataclass(frozen=True, slots=True)
class Classifier:
    """A model with the user's options. It travels to worker processes."""

    model: Model
    top: int | None = None
    explain: bool = False
    strictness: float | None = None

    def __call__(self, entry: Page | Skip) -> Answer:
        if isinstance(entry, Skip):
            where = f"{entry.origin}: " if entry.id and entry.id != entry.origin else ""
            return _failure(ClassificoogleError(entry.code, where + entry.message))
        try:
            return self.model.classify(
                entry.html,
                entry.url,
                text=entry.text,
                top=self.top,
                explain=self.explain,
                strictness=self.strictness,
            ).to_dict()
        except ClassificoogleError as error:
            return _failure(error)

    def fetched(self, outcome: "Fetched | ClassificoogleError") -> Answer:
        from classificoogle.fetching.fetcher import reject_junk

        if isinstance(outcome, ClassificoogleError):
            return _failure(outcome)
        try:
            reject_junk(outcome)
        except ClassificoogleError as error:
            return _failure(error) | {"url": outcome.url}
        return self(Page(outcome.html, url=outcome.url)) | {"url": outcome.url}

    @property
    def signature(self) -> str:
        """The same for two judges only if they give the same answers."""
        facts = [self.model.info.to_dict(), self.top, self.explain, self.strictness]
        return hashlib.sha256(json.dumps(facts, sort_keys=True).encode()).hexdigest()


def identity(entry: Page | Skip) -> str:
    return entry.id or (entry.url if isinstance(entry, Page) else None) or entry.origin


def _failure(error: ClassificoogleError) -> Answer:
    return {"id": None, "error": error.to_dict()}


def label_records(
    records: Iterable[Record],
    judge: Classifier,
    emit: Emit,
    journal: Journal,
    crawling: "CrawlOptions",
    workers: int | None = None,
    progress: Progress = silent,
) -> None:
    """Call `emit` once for each record, in their order, as soon as that order allows.

    Pages stream. From the first link on, records wait on disk, so that a slow host delays only the
    output and never the other hosts.
    """

    def deliver(record: Record, answer: Answer) -> None:
        emit(record, answer | {"id": identity(record.entry)})

    # For each page on its way through the workers: its record, or its place among those waiting.
    under_way: deque[Record | int] = deque()

    def pages() -> Iterator[Page | Skip]:
        for count, record in enumerate(records, start=1):
            entry = record.entry
            if isinstance(entry, Page) and entry.html is None and entry.text is None:
                journal.add(_without_content(record), link=entry.url)
            else:
                under_way.append(
                    journal.add(_without_content(record)) if journal.is_open else record
                )
                yield entry
            if count % _PAGES_BETWEEN_REPORTS == 0:
                progress("Reading links" if journal.is_open else "Classifying pages", count)

    for answer in ordered_map(judge, pages(), workers=workers, size=content_size):
        place = under_way.popleft()
        if isinstance(place, int):
            journal.answer_page(place, answer)
        else:
            deliver(place, answer)
    if journal.is_open:
        import asyncio

        asyncio.run(_fetch_links(journal, judge, deliver, crawling, progress))


async def _fetch_links(
    journal: Journal, judge: Classifier, deliver: Emit, crawling: "CrawlOptions", progress: Progress
) -> None:
    import asyncio

    from classificoogle.indexer.crawler import crawl_urls

    def deliver_ready() -> None:
        for record, answer in journal.take_ready():
            deliver(record, answer)

    def settle(link: str, outcome: "Fetched | ClassificoogleError") -> None:
        journal.answer_link(link, judge.fetched(outcome))
        deliver_ready()

    done, total = journal.count_links()
    deliver_ready()
    links = ((link, link) for link in journal.open_links())
    async with aclosing(crawl_urls(links, crawling)) as outcomes:
        if total > 1:
            progress("Fetching pages", done, total)
        async for link, outcome in outcomes:
            # Off the loop: a large page or a full pipe must not use up other pages' deadlines.
            await asyncio.to_thread(settle, link, outcome)
            done += 1
            if total > 1:
                progress("Fetching pages", done, total)


def _without_content(record: Record) -> Record:
    entry = record.entry
    return record._replace(entry=Page(id=identity(entry), origin=entry.origin))
