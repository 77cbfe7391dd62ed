"""Searching the web: a provider's links, fetched side by side and classified as they arrive."""

import asyncio
import threading
from collections.abc import Iterator, Sequence

from cachetools import TTLCache

from classificoogle.domain.errors import ClassificoogleError
from classificoogle.domain.page import as_html
from classificoogle.domain.result import ModelVersion
from classificoogle.methods.model import Model
from classificoogle.runtime import settings
from classificoogle.service.schemas.common import Fault
from classificoogle.service.search.brave import BRAVE_URL, Brave
from classificoogle.service.search.provider import LAST_PAGE, Listing, Provider, checked_address
from classificoogle.service.search.schemas import SearchResult, verdict
from classificoogle.service.search.searxng import Searxng
from classificoogle.service.serving.background import Outcome
from classificoogle.service.serving.state import Service
from classificoogle.workflows.classifying.page import Classifier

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
        with self._lock:
            known = [self._verdicts.get(_key(model, result)) for result in results]
        urls = {at: result.url or "" for at, result in enumerate(results) if known[at] is None}
        for at, fields in enumerate(known):
            if fields:
                yield at, results[at].model_copy(update=fields)

        def classified(at: int, got: Outcome) -> SearchResult:
            """It runs in the request's thread, so that it holds up no fetch."""
            return results[at].model_copy(update=self._verdict(model, results[at], got))

        background = self._state.background
        yield from background.fetch_all(
            "search", urls.items(), self._seconds, len(urls), classified
        )

    def _verdict(self, model: Model, result: SearchResult, got: Outcome) -> Fields:
        try:
            fields = verdict(self._state.classify(Classifier(model).classify, got), "page")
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
        return verdict(model.classify(page, result.url), "snippet")
    except ClassificoogleError:  # Neither holds a word.
        return {}
