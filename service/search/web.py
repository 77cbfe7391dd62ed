"""Searching the web: a provider's links, fetched side by side and classified as they arrive."""

import asyncio
import threading
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, as_completed

from cachetools import TTLCache

from classificoogle.domain.errors import ClassificoogleError
from classificoogle.domain.page import as_html
from classificoogle.domain.result import ModelVersion
from classificoogle.fetching.fetcher import Fetched, reject_junk
from classificoogle.methods.model import Model
from classificoogle.runtime import settings
from classificoogle.service.schemas.common import Fault
from classificoogle.service.search.brave import BRAVE_URL, Brave
from classificoogle.service.search.provider import LAST_PAGE, Listing, Provider, checked_address
from classificoogle.service.search.schemas import SearchResult, verdict
from classificoogle.service.search.searxng import Searxng
from classificoogle.service.serving.state import Service

DEFAULT_SECONDS = 8
PROVIDER_SECONDS = 15
CACHED_PAGES, CACHE_SECONDS = 2048, 3600

Fields = dict[str, object]


def configured_provider() -> Provider | None:
    """The provider that the settings name; SearXNG, which costs nothing, if they name both."""
    if address := settings.setting("SEARXNG_URL"):
        return Searxng(checked_address("SEARXNG_URL", address))
    if key := settings.secret("BRAVE_API_KEY"):
        return Brave(checked_address("BRAVE_URL", settings.setting("BRAVE_URL") or BRAVE_URL), key)
    return None


def check_settings() -> None:
    """Raise `bad_setting` now, rather than in each worker."""
    configured_provider()
    _fetch_seconds()


def _fetch_seconds() -> int:
    return settings.number("SEARCH_TIMEOUT", DEFAULT_SECONDS, minimum=1)


class WebSearch:
    """One for each worker process, shared by its threads."""

    def __init__(self, state: Service) -> None:
        self.provider = configured_provider()
        self._state = state
        self._seconds = _fetch_seconds()
        # Verdicts, not pages: a few hundred bytes each. Failures are not kept; they may pass.
        self._verdicts: TTLCache[tuple[ModelVersion, str], Fields] = TTLCache(
            CACHED_PAGES, CACHE_SECONDS
        )
        self._lock = threading.Lock()

    def find(self, query: str, page: int) -> Listing:
        if self.provider is None:
            raise ClassificoogleError(
                "no_provider",
                f"Web search is not set up. Set {settings.PREFIX}SEARXNG_URL or "
                f"{settings.PREFIX}BRAVE_API_KEY and start the service again.",
            )
        if not query.strip():
            return Listing([], False, [])
        if page > LAST_PAGE:
            raise ClassificoogleError("bad_request", f"Web results end at page {LAST_PAGE}.")
        search = asyncio.wait_for(self.provider.search(query.strip(), page), PROVIDER_SECONDS)
        try:
            return self._state.background.submit(search).result()
        except TimeoutError:
            raise ClassificoogleError(
                "provider_error",
                f"{self.provider.name} did not answer in {PROVIDER_SECONDS} seconds. Try again.",
            ) from None

    def classify(
        self, model: Model, results: Sequence[SearchResult]
    ) -> Iterator[tuple[int, SearchResult]]:
        """Each result's position and its classified form, as soon as it has one."""
        for position, fields in self._verdicts_for(model, results):
            yield position, results[position].model_copy(update=fields)

    def _verdicts_for(
        self, model: Model, results: Sequence[SearchResult]
    ) -> Iterator[tuple[int, Fields]]:
        deadline = time.monotonic() + self._seconds
        background = self._state.background
        with self._lock:
            known = [self._verdicts.get(_key(model, result)) for result in results]
        fetches = {
            background.submit(self._fetch(result.url or "", deadline)): position
            for position, result in enumerate(results)
            if known[position] is None
        }
        try:
            yield from ((position, fields) for position, fields in enumerate(known) if fields)
            # Parsing happens here, in the request's thread, so that it holds up no fetch.
            for fetch in as_completed(fetches):
                yield fetches[fetch], self._judge(model, results[fetches[fetch]], fetch)
        finally:
            for fetch in fetches:  # Still running only if the client has left.
                fetch.cancel()

    async def _fetch(self, url: str, deadline: float) -> Fetched:
        try:
            async with asyncio.timeout(deadline - time.monotonic()):
                return await self._state.background.fetcher.fetch(url)
        except TimeoutError:
            raise ClassificoogleError(
                "timeout", f"The page did not arrive within the search's {self._seconds} s."
            ) from None

    def _judge(self, model: Model, result: SearchResult, fetch: Future[Fetched]) -> Fields:
        try:
            fetched = fetch.result()
            with self._state.reading:
                reject_junk(fetched)
                fields = verdict(model.classify(fetched.html, fetched.url, top=1), "page")
        except ClassificoogleError as error:
            return {**_from_snippet(model, result), "error": Fault(**error.to_dict())}
        with self._lock:
            self._verdicts[_key(model, result)] = fields
        return fields


def _key(model: Model, result: SearchResult) -> tuple[ModelVersion, str]:
    return model.info.reference, result.url or ""


def _from_snippet(model: Model, result: SearchResult) -> Fields:
    try:
        page = as_html(result.title, result.snippet)
        return verdict(model.classify(page, result.url, top=1), "snippet")
    except ClassificoogleError:  # Neither holds a word.
        return {}
