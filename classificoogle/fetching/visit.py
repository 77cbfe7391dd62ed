"""The requests that make up one fetch. They share cookies, a deadline and a size cap."""

import asyncio
import re
import time
from collections.abc import Awaitable, Callable
from contextlib import closing
from dataclasses import dataclass
from html import escape

from aiohttp import CookieJar
from yarl import URL

from classificoogle.domain.errors import ClassificoogleError
from classificoogle.fetching.client import Client, Hold, Inspect, Limits, Reply
from classificoogle.fetching.failures import FetchError, shown, without_traceback
from classificoogle.fetching.locations import next_url
from classificoogle.fetching.markup import directions, has_own_text, join_frames
from classificoogle.reading.decoding.encoding import decode, is_packed, is_plain_text
from classificoogle.reading.document import Document
from classificoogle.reading.limits import MAX_PAGE_BYTES
from classificoogle.reading.reader import read_html
from classificoogle.runtime.spool import Spool

MAX_REQUESTS = 20  # The Fetch Standard's limit on redirects
MAX_FRAMES = 8
# A filtered port never answers. Where there is more to try, it may use this much of the deadline.
_CONNECT_SHARE = 0.4
_READ_AT_ONCE = 100_000
_NOT_PAGES = re.compile(r"\s*(?:image|audio|video|font)/|.*(?:json|javascript|/css|/pdf)", re.I)

Send = Callable[[], Awaitable[Reply]]
# Stands before each request, and may refuse it, delay it or send it more than once. Only the time
# of the last sending counts against the deadline.
Gate = Callable[[URL, Send], Awaitable[Reply]]


@dataclass(frozen=True, slots=True)
class Fetched:
    url: str  # After redirects
    html: str
    status: int
    document: Document  # It may have no text.
    # More pages of its site, if they were asked for.
    inner: tuple["Fetched", ...] = ()
    rendered: bool = False  # It is what its scripts have built in the browser.


async def read_fetched(url: URL, html: str, status: int) -> Fetched:
    # A large page must not use up the deadlines of other fetches.
    is_large = len(html) > _READ_AT_ONCE
    document = await asyncio.to_thread(read_html, html) if is_large else read_html(html)
    document.url = str(url)
    return Fetched(str(url), html, status, document)


class Visit:
    def __init__(
        self,
        client: Client,
        timeout: float,
        gate: Gate | None,
        hold: Hold | None = None,
    ) -> None:
        self.answered = False
        self.hurried = False
        self._client = client
        self._gate = gate
        self._hold = hold
        self._connect_seconds = timeout * _CONNECT_SHARE
        self._seconds = timeout
        self._size = MAX_PAGE_BYTES
        self._frames = MAX_FRAMES
        self._cookies: CookieJar | None = None

    @property
    def seconds_left(self) -> float:
        return self._seconds

    async def page(self, url: URL, parents: tuple[URL, ...] = ()) -> Fetched:
        """What a browser would end up showing for `url`. `parents` are the framesets around it."""
        trail: list[tuple[URL, str]] = []
        while True:
            url, reply = await self.follow(url, trail, self._size, _inspect)
            self._size -= len(reply.body)
            if self._size < 0:
                raise FetchError(
                    "too_large", f"{shown(url)} is larger than {MAX_PAGE_BYTES:,} bytes."
                )
            page = await read_fetched(url, await self._html(reply), reply.status)
            onward = directions(page.document, reply.refresh)
            base = _base(url, onward.base)
            # Nothing stays in memory while the next request is waited for.
            if onward.refresh and (target := next_url(base, onward.refresh)) != url:
                url = target
                del page, reply
                continue
            if not onward.frames:
                return page
            with closing(Spool[str]()) as parts:
                parts.append(page.html)
                status = page.status
                del page, reply
                failures = await self._fetch_frames(parts, base, onward.frames, (*parents, url))
                return await self._join_frames(url, status, parts, failures)

    async def follow(
        self, url: URL, trail: list[tuple[URL, str]], size: int, inspect: Inspect | None = None
    ) -> tuple[URL, Reply]:
        """Follow HTTP redirects. `trail` holds the URLs requested so far, with their cookies."""
        while True:
            # To come back with a new cookie is no loop: that is how sites test for cookies.
            step = (url, self._cookie_header(url))
            if step in trail or len(trail) > MAX_REQUESTS:
                ending = f"back to {shown(url)}" if step in trail else f"{MAX_REQUESTS} times"
                raise FetchError("redirect_loop", f"{shown(trail[0][0])} redirects {ending}.")
            trail.append(step)
            reply = await self._request(*step, size, inspect)
            self.answered, self.hurried = True, False
            if reply.cookies:
                if self._cookies is None:
                    # "unsafe" admits cookies from hosts that are IP addresses, as browsers do.
                    self._cookies = CookieJar(unsafe=True, quote_cookie=False)
                self._cookies.update_cookies(reply.cookies, url)
            if reply.location is None:
                return url, reply
            url = next_url(url, reply.location)

    async def _request(self, url: URL, cookie: str, size: int, inspect: Inspect | None) -> Reply:
        connect_seconds = self._connect_seconds if self.hurried else None
        limits = Limits(self._seconds, connect_seconds, size, self._hold)
        if self._hold:
            await self._hold(0)

        async def send() -> Reply:
            started = time.monotonic()
            try:
                return await self._client.get(url, cookie, limits, inspect)
            finally:
                self._seconds = limits.seconds - (time.monotonic() - started)

        return await (self._gate(url, send) if self._gate else send())

    async def _html(self, reply: Reply) -> str:
        if not is_packed(reply.body):
            return _decode(reply.body, reply.content_type)
        # Unpacking may take seconds. Other fetches go on, and later frames have that much less.
        started = time.monotonic()
        try:
            return await asyncio.to_thread(decode, reply.body, reply.content_type)
        finally:
            self._seconds -= time.monotonic() - started

    async def _fetch_frames(
        self, parts: Spool[str], base: URL, sources: tuple[str, ...], parents: tuple[URL, ...]
    ) -> list[ClassificoogleError]:
        """Add the frames' HTML to `parts`. Gives the errors of those that cannot be read."""
        failures = []
        for source in sources:
            if not self._frames:
                break
            self._frames -= 1
            try:
                if (url := next_url(base, source)) not in parents:
                    parts.append((await self.page(url, parents)).html)
            except ClassificoogleError as error:
                if error.code in ("timeout", "too_large"):
                    raise
                failures.append(without_traceback(error))
        return failures

    async def _join_frames(
        self, url: URL, status: int, parts: Spool[str], failures: list[ClassificoogleError]
    ) -> Fetched:
        """If no frame could be read, the frameset must have text of its own."""
        if self._hold:
            await self._hold(MAX_PAGE_BYTES - self._size)
        frameset, *frames = [await read_fetched(url, html, status) for html in parts]
        if not frames:
            if failures and not has_own_text(frameset.document):
                raise failures[0]
            return frameset
        html = join_frames(frameset.document, [frame.document for frame in frames])
        del frameset, frames
        return await read_fetched(url, html, status)

    def _cookie_header(self, url: URL) -> str:
        if self._cookies is None:
            return ""
        cookies = self._cookies.filter_cookies(url).values()
        return "; ".join(f"{cookie.key}={cookie.coded_value}" for cookie in cookies)


def _base(url: URL, reference: str) -> URL:
    try:
        return next_url(url, reference) if reference else url
    except ClassificoogleError:
        return url


def _inspect(opening: bytes, content_type: str | None) -> None:
    if not is_packed(opening):
        _decode(opening, content_type)


def _decode(body: bytes, content_type: str | None) -> str:
    html = decode(body, content_type)
    if not content_type:
        return html
    if is_plain_text(html, content_type):
        return f"<pre>{escape(html, quote=False)}</pre>"
    if _NOT_PAGES.match(content_type) and not html.lstrip().startswith("<"):
        raise FetchError("not_html", f"This is {content_type[:80]!r}, not a web page.")
    return html
