"""The one fetcher, for the crawler and the service."""

from contextlib import AsyncExitStack
from typing import Self

from yarl import URL

from classificoogle.domain.errors import ClassificoogleError
from classificoogle.fetching.browser import Browser
from classificoogle.fetching.client import Client, Hold
from classificoogle.fetching.failures import FetchError, shown
from classificoogle.fetching.locations import first_urls
from classificoogle.fetching.options import DEFAULT_TIMEOUT
from classificoogle.fetching.rendering import Permit, is_shell, render
from classificoogle.fetching.resolver import Lookup, system_lookup
from classificoogle.fetching.visit import Fetched, Gate, Visit
from classificoogle.reading.junk.detection import DESCRIPTIONS, junk_code
from classificoogle.reading.reader import with_text

__all__ = ["DEFAULT_TIMEOUT", "Fetched", "Fetcher", "reject_junk"]


class Fetcher:
    """Use it as `async with Fetcher() as fetcher`. Any number of fetches may run at once.

    With `renders`, a shell that scripts would fill in is opened in a browser.
    """

    def __init__(
        self,
        allow_private: bool = False,
        timeout: float = DEFAULT_TIMEOUT,
        lookup: Lookup = system_lookup,
        renders: bool = False,
    ) -> None:
        self._browser = Browser() if renders else None
        self._resources = AsyncExitStack()
        self._allow_private = allow_private
        self._timeout = timeout
        self._lookup = lookup

    async def __aenter__(self) -> Self:
        self._client = self._public_client = self._open_client(self._allow_private)
        if self._browser:
            self._public_client = self._open_client(False)
            self._resources.push_async_callback(self._browser.close)
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._resources.aclose()

    def _open_client(self, allow_private: bool) -> Client:
        client = Client(allow_private, self._lookup)
        self._resources.push_async_callback(client.close)
        return client

    async def fetch(
        self,
        url: str,
        gate: Gate | None = None,
        hold: Hold | None = None,
        permit: Permit | None = None,
    ) -> Fetched:
        """The page that a browser would show for a link, within `timeout` seconds in all.

        What the browser asks for needs `permit`, and does not wait at the `gate`.
        """
        visit = Visit(self._client, self._timeout, gate, hold)
        page = await self._first_page(url, visit)
        if not (self._browser and is_shell(page.document)):
            return page
        # Many may wait for a tab, so the browser gets the shell anew.
        address = URL(page.url, encoded=True)
        del page
        if hold:
            await hold(0)
        client = await self._client_for_scripts(address)
        page = await render(self._browser, address, client, visit.seconds_left, permit)
        if hold:
            await hold(len(page.document.source))
        return page

    async def _client_for_scripts(self, page: URL) -> Client:
        """Even where the user may ask for private addresses, a public page's scripts may not."""
        try:
            await self._public_client.check_host(page)
        except FetchError:
            return self._client
        return self._public_client

    async def _first_page(self, url: str, visit: Visit) -> Fetched:
        candidates = first_urls(url)
        failures: dict[URL, FetchError] = {}
        for candidate in candidates:
            if any(
                failure.code == "dns_error" and tried.raw_host == candidate.raw_host
                for tried, failure in failures.items()
            ):
                continue
            visit.hurried = candidate != candidates[-1]
            try:
                return await visit.page(candidate)
            except FetchError as error:
                if visit.answered or not error.unreached:
                    raise
                failures[candidate] = error
        # A host that exists says more about what is wrong than a spelling that does not.
        raise min(failures.values(), key=lambda failure: failure.code == "dns_error")

    async def fetch_file(self, url: URL, size: int, gate: Gate | None = None) -> bytes:
        """A file such as robots.txt. Reading stops once it is longer than `size` bytes."""
        visit = Visit(self._client, self._timeout, gate)
        visit.hurried = True
        try:
            _, reply = await visit.follow(url, [], size)
        except FetchError as error:
            error.redirected = visit.answered
            raise
        return reply.body


def reject_junk(fetched: Fetched) -> None:
    """Raise the code of a page that only stands in for the one that was asked for."""
    if code := junk_code(fetched.document):
        raise ClassificoogleError(
            code, f"{shown(fetched.url)} is {DESCRIPTIONS[code]}, so it has no category."
        )
    with_text(fetched.document)
