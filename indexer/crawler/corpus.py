"""From a list of links to a corpus. A run does what earlier ones have left undone."""

import asyncio
from collections.abc import Iterable, Iterator
from contextlib import aclosing
from dataclasses import dataclass, field
from functools import partial, reduce

from classificoogle.domain.errors import ClassificoogleError
from classificoogle.domain.labels import Labels
from classificoogle.domain.page import Page, Skips, label_conflict
from classificoogle.domain.progress import Progress, silent
from classificoogle.domain.urls import has_scheme, normalise_url
from classificoogle.engine.corpus.crawl_log import STORED, CrawlLog, CrawlLogWriter, LinkOutcome
from classificoogle.engine.corpus.label_kind import LabelKind
from classificoogle.engine.corpus.relabelling import relabeller_of
from classificoogle.engine.corpus.store import Corpus
from classificoogle.fetching.failures import FetchError, shown
from classificoogle.fetching.fetcher import Fetched
from classificoogle.fetching.options import CrawlOptions
from classificoogle.fetching.rendering import is_shell
from classificoogle.indexer.crawler.frontier import crawl_urls
from classificoogle.indexer.crawler.links import Links
from classificoogle.indexer.load import finish_load
from classificoogle.indexer.loader import Loader, LoadSummary, Stored
from classificoogle.reading.cleaning import page_key, spare_id
from classificoogle.reading.junk.detection import DESCRIPTIONS
from classificoogle.runtime.parallel import batched


@dataclass(slots=True)
class CrawlSummary:
    links: int
    fetched: int  # In this run; the other links were finished before.
    rendered: int = 0  # Of those
    relabelled: int = 0
    # Links whose category the corpus has given another name.
    renamed: int = 0
    # For each outcome, its number of links and the message of the first.
    outcomes: dict[str, tuple[int, str]] = field(default_factory=dict)
    # Links that turned out to lead to the page of an earlier link, with another category.
    conflicts: Skips = field(default_factory=Skips)


def crawl_corpus(
    corpus: Corpus,
    links: Links,
    options: CrawlOptions,
    retry: bool = False,
    progress: Progress = silent,
) -> CrawlSummary:
    """Fetch the links that are not finished. With `retry`, all that failed before as well."""
    LabelKind(corpus).check(links.first_labelled())
    outcomes = CrawlLog(corpus)
    outcomes.ensure_index()
    links.note(outcomes.all(), corpus.metadata(["id"]))
    if links.has_ids():
        links.give_up_taken_ids(corpus.metadata(["id", "url"]))
    links.keep_sites()
    unfinished = partial(links.unfinished, retry, options.render)
    summary = CrawlSummary(links.count(), sum(1 for _ in unfinished()))
    if corpus.relabellings:
        summary.renamed = links.rename(relabeller_of(corpus))

    async def fetch() -> None:
        taken = _taken_urls(corpus)
        # The loader ends first, since the last outcomes are added as it finishes.
        async with (
            CrawlLogWriter(outcomes) as writer,
            Loader(corpus) as loader,
            aclosing(crawl_urls(unfinished(), options)) as results,
        ):
            recorder, done = Recorder(loader, writer, taken), summary.links - summary.fetched
            progress("Crawling", done, summary.links)
            async for position, result in results:
                await recorder.record(links.get(position), result)
                summary.rendered += isinstance(result, Fetched) and result.rendered
                done += 1
                progress("Crawling", done, summary.links)

    if summary.fetched:
        asyncio.run(fetch())
        links.note(outcomes.all(), corpus.metadata(["id"]))
    summary.relabelled = asyncio.run(_relabel(corpus, _wanted_labels(links, summary))).updated
    outcomes.relabel(links.relabelled())
    finish_load(corpus, summary.conflicts, progress)
    for outcome, count, url in links.outcome_counts():
        summary.outcomes[outcome] = count, "" if outcome == STORED else outcomes.message(url)
    return summary


def _taken_urls(corpus: Corpus) -> set[str]:
    """Those that are the id of a page at another URL, which a fetched page must not replace."""
    pages = corpus.metadata(["id", "url"])
    return {it.id for it in pages if it.id and it.url not in (None, it.id) and has_scheme(it.id)}


def _wanted_labels(links: Links, summary: CrawlSummary) -> Iterator[tuple[str, Labels]]:
    """The pages whose labels are not the list's: it was edited, or a later link came in first.

    Deciding this at the end makes the corpus independent of the order of replies, and of kills.
    """
    for page_id, stored, group in links.by_page():
        first = next((link for link in group if link.labels.given is not None), group[0])
        for link in group:
            if conflict := label_conflict(first.origin, first.labels.given, link):
                summary.conflicts.add(conflict)
        wanted = reduce(Labels.over, [*(link.labels for link in group), stored])
        if wanted != stored:
            yield page_id, wanted


async def _relabel(corpus: Corpus, changes: Iterable[tuple[str, Labels]]) -> LoadSummary:
    """Load stored pages again under new labels, so that every index hears of them."""
    async with Loader(corpus) as loader:
        for batch in map(dict, batched(changes, 100)):
            for page in corpus.pages(map(page_key, batch)):
                labels = batch[page.id or ""]
                await loader.add(Page(page.html, page.text, page.url, page.id, labels))
    return loader.summary


class Recorder:
    """A link counts as finished once it has an outcome, so that is written only after the engine
    has acknowledged the page. All the links that lead to one page share its fate."""

    def __init__(self, loader: Loader, writer: CrawlLogWriter, taken_urls: set[str]) -> None:
        self._taken_urls = taken_urls
        self._loader = loader
        self._writer = writer
        self._waiting: dict[str, list[LinkOutcome]] = {}
        self._stored: dict[str, Stored] = {}

    async def record(self, link: Page, result: Fetched | ClassificoogleError) -> None:
        outcome = LinkOutcome(link.url or "", link.labels.category)
        if isinstance(result, Fetched):
            await self._store(link, result, outcome)
        else:
            status = result.status if isinstance(result, FetchError) else None
            self._writer.add(
                outcome._replace(outcome=result.code, status=status, message=result.message)
            )
        await self._writer.drain()

    async def _store(self, link: Page, fetched: Fetched, outcome: LinkOutcome) -> None:
        url = normalise_url(fetched.url)
        page_id = link.id or (spare_id(url) if url in self._taken_urls else url)
        outcome = outcome._replace(status=fetched.status, final_url=fetched.url)
        if is_shell(fetched.document):
            outcome = outcome._replace(outcome="loading_shell")
        if stored := self._stored.get(page_id):
            self._writer.add(_ended(outcome, stored))
        elif page_id in self._waiting:
            self._waiting[page_id].append(outcome)
        else:
            self._waiting[page_id] = [outcome]
            page = Page(fetched.html, url=fetched.url, id=page_id, labels=link.labels)
            await self._loader.add(page, partial(self._acknowledged, page_id), fetched.document)

    def _acknowledged(self, page_id: str, stored: Stored) -> None:
        self._stored[page_id] = stored
        for outcome in self._waiting.pop(page_id):
            self._writer.add(_ended(outcome, stored))


def _ended(outcome: LinkOutcome, stored: Stored) -> LinkOutcome:
    # The corpus knows a shell without a title only as a page without text.
    code = outcome.outcome if outcome.outcome == "loading_shell" else stored.code
    message = stored.message or None
    if stored.kept and code:
        what = DESCRIPTIONS.get(code, "a page without text")
        message = f"{shown(outcome.final_url)} is {what}, and is set aside."
    page_id = stored.id if stored.kept else None
    return outcome._replace(outcome=code or STORED, page_id=page_id, message=message)
