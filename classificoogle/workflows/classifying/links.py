"""Fetching the links that wait in a journal."""

import asyncio
from collections.abc import Callable
from contextlib import aclosing

from classificoogle.domain.errors import ClassificoogleError
from classificoogle.fetching.fetcher import Fetched
from classificoogle.indexer.crawler import CrawlOptions, crawl_urls
from classificoogle.indexer.outputs.journal import Journal

_SECONDS_BETWEEN_LOOKS = 0.2


def fetch_open_links(
    journal: Journal,
    crawling: CrawlOptions,
    settle: Callable[[str, Fetched | ClassificoogleError], None],
    should_stop: Callable[[], bool],
) -> None:
    """Call `settle` as each ends. `should_stop` is heard even while every host is stalling."""

    async def fetch() -> None:
        links = ((link, link) for link in journal.open_links())
        async with aclosing(crawl_urls(links, crawling)) as outcomes:
            async for link, outcome in outcomes:
                # Off the loop: a large page or a full pipe must not use up other pages' deadlines.
                await asyncio.to_thread(settle, link, outcome)

    async def fetch_until_stopped() -> None:
        fetching = asyncio.create_task(fetch())
        while not (fetching.done() or should_stop()):
            await asyncio.wait([fetching], timeout=_SECONDS_BETWEEN_LOOKS)
        fetching.cancel()
        await asyncio.wait([fetching])
        if not fetching.cancelled():
            fetching.result()

    asyncio.run(fetch_until_stopped())
