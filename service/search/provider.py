"""What every web search provider does: a query in, ten links out."""

import json
from abc import ABC, abstractmethod
from collections.abc import Iterable
from typing import Any, NamedTuple

import aiohttp
from cachetools import TTLCache
from yarl import URL

from classificoogle.domain.errors import ClassificoogleError
from classificoogle.runtime import settings

PAGE_SIZE = 10
LAST_PAGE = 10  # Brave goes no further, and SearXNG's engines block those who do.
MAX_ANSWER_BYTES = 4_000_000
MAX_TITLE, MAX_SNIPPET, MAX_URL = 300, 600, 4000
CACHED_ANSWERS, CACHE_SECONDS = 256, 600


class WebLink(NamedTuple):
    url: str
    title: str
    snippet: str


class Listing(NamedTuple):
    links: list[WebLink]
    more: bool
    # What the user should know about results that may be incomplete.
    notes: list[str]


class Provider(ABC):
    """Not for several threads: use it on one event loop."""

    name: str

    def __init__(self, url: URL, headers: dict[str, str], proxy: URL | None = None) -> None:
        self._url = url
        self._proxy = proxy
        self._headers = {"Accept": "application/json", "User-Agent": "Classificoogle", **headers}
        self._answers: TTLCache[tuple[str, int], Listing] = TTLCache(CACHED_ANSWERS, CACHE_SECONDS)

    @abstractmethod
    async def search(self, query: str, page: int) -> Listing:
        """One page of results, counted from 1."""

    @abstractmethod
    def _parameters(self, query: str, page: int) -> dict[str, str]: ...

    @abstractmethod
    def _listing(self, status: int, answer: dict[str, Any]) -> Listing:
        """Read an answer, or raise what it complains of. One that is not JSON comes as {}."""

    async def _ask(self, query: str, page: int) -> Listing:
        """One of the provider's own pages."""
        listing = self._answers.get((query, page))
        if listing is None:
            listing = self._listing(*await self._get(self._parameters(query, page)))
            if listing.links:  # None at all is often a passing failure of SearXNG's engines.
                self._answers[query, page] = listing
        return listing

    async def _get(self, parameters: dict[str, str]) -> tuple[int, dict[str, Any]]:
        # Not the page fetcher: the operator chose this address, so it may be a private one.
        # Redirects are not followed: a query can choose their target, and the key would go along.
        url = self._url.update_query(parameters)
        body = bytearray()
        try:
            async with (
                aiohttp.ClientSession(headers=self._headers) as session,
                session.get(url, allow_redirects=False, proxy=self._proxy) as response,
            ):
                async for chunk in response.content.iter_any():
                    body += chunk
                    if len(body) > MAX_ANSWER_BYTES:
                        raise self._failure("sent an answer too large to be search results.")
        except aiohttp.ClientError as error:
            raise self._failure(
                f"cannot be reached ({type(error).__name__}). Check its address and that it runs."
            ) from error
        try:
            answer = json.loads(body)  # orjson would refuse a snippet cut within an emoji.
        except (ValueError, RecursionError):
            answer = None
        return response.status, answer if isinstance(answer, dict) else {}

    def _failure(self, what: str) -> ClassificoogleError:
        return ClassificoogleError("provider_error", f"{self.name} {what}")

    def _rate_limited(self, what: str) -> ClassificoogleError:
        return ClassificoogleError("provider_rate_limited", f"{self.name} {what}")

    def _unreadable(self, status: int) -> ClassificoogleError:
        return self._failure(
            f"answered {status} without search results. Check its address, or try again later."
        )


def checked_address(name: str, value: str) -> URL:
    try:
        url = URL(value.rstrip("/"))
    except ValueError:
        url = URL()
    if url.scheme not in ("http", "https") or not url.host:
        # The value may hold a password, so it is not shown.
        raise ClassificoogleError(
            "bad_setting", f"{settings.PREFIX}{name} must be an http:// or https:// address."
        )
    return url


def read_links(results: Iterable[object], snippet_field: str) -> list[WebLink]:
    links = (
        WebLink(
            as_text(member(result, "url")),
            as_text(member(result, "title"))[:MAX_TITLE],
            as_text(member(result, snippet_field))[:MAX_SNIPPET],
        )
        for result in results
    )
    return [link for link in links if 0 < len(link.url) <= MAX_URL]


def member(value: object, *path: str) -> object:
    for name in path:
        value = value.get(name) if isinstance(value, dict) else None
    return value


def as_text(value: object) -> str:
    return value.encode(errors="ignore").decode().strip() if isinstance(value, str) else ""
