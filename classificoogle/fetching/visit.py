"""The requests that make up one fetch. They share cookies, a deadline and a size cap."""

import asyncio
import re
import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass

from aiohttp import CookieJar
from yarl import URL

from classificoogle.domain.errors import ClassificoogleError
from classificoogle.fetching.client import Arrived, Client, Inspect, Limits, Reply
from classificoogle.fetching.failures import FetchError, shown, without_traceback
from classificoogle.fetching.locations import next_url
from classificoogle.fetching.markup import directions, has_own_text, join_frames
from classificoogle.reading.decoding.encoding import decode, is_packed
from classificoogle.reading.document import Document
from classificoogle.reading.limits import MAX_PAGE_BYTES
from classificoogle.reading.reader import read_html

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
Read = Callable[[str], Awaitable[Document]]


async def read_in_thread(html: str) -> Document:
    return await asyncio.to_thread(read_html, html)


@dataclass(frozen=True, slots=True)
class Fetched:
    url: str  # After redirects
    html: str
    status: int
    document: Document  # It may have no text.
    # More pages of its site, if they were asked for.
    inner: tuple["Fetched", ...] = ()


class Visit:
    def __init__(
        self,
        client: Client,
        timeout: float,
        gate: Gate | None,
        arrived: Arrived | None = None,
        read_large: Read = read_in_thread,
    ) -> None:
        self.answered = False
        self.hurried = False
        self._client = client
        self._gate = gate
        self._arrived = arrived
        self._read_large = read_large
        self._connect_seconds = timeout * _CONNECT_SHARE
        self._seconds = timeout
        self._size = MAX_PAGE_BYTES
        self._frames = MAX_FRAMES
        self._cookies: CookieJar | None = None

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
            html = await self._html(reply)
            document = await self._read(html, url)
            onward = directions(document, reply.refresh)
            base = _base(url, onward.base)
            if onward.refresh and (target := next_url(base, onward.refresh)) != url:
                url = target
                continue
            if frames := await self._read_frames(document, base, onward.frames, (*parents, url)):
                html = join_frames(document, frames)
                document = await self._read(html, url)
            return Fetched(str(url), html, reply.status, document)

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
        limits = Limits(self._seconds, connect_seconds, size, self._arrived)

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

    async def _read(self, html: str, url: URL) -> Document:
        # A large page must not use up the deadlines of other fetches.
        is_large = len(html) > _READ_AT_ONCE
        document = await self._read_large(html) if is_large else read_html(html)
        document.url = str(url)
        return document

    async def _read_frames(
        self, frameset: Document, base: URL, sources: tuple[str, ...], parents: tuple[URL, ...]
    ) -> list[Document]:
        """The frames that can be read. If none can, the frameset must have text of its own."""
        frames: list[Document] = []
        failures: list[ClassificoogleError] = []
        for source in sources:
            if not self._frames:
                break
            self._frames -= 1
            try:
                if (url := next_url(base, source)) not in parents:
                    frames.append((await self.page(url, parents)).document)
            except ClassificoogleError as error:
                if error.code in ("timeout", "too_large"):
                    raise
                failures.append(without_traceback(error))
        if failures and not frames and not has_own_text(frameset):
            raise failures[0]
        return frames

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
    # Servers mislabel pages, so the label decides only when there is no markup to contradict it.
    if content_type and _NOT_PAGES.match(content_type) and not html.lstrip().startswith("<"):
        raise FetchError("not_html", f"This is {content_type[:80]!r}, not a web page.")
    return html
