"""One page in the browser. Each request that it makes is ours to send, or to refuse."""

import asyncio
import base64
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from yarl import URL

from classificoogle.domain.errors import ClassificoogleError
from classificoogle.fetching.browser import Browser
from classificoogle.fetching.client import Client, Limits, Relayed, Request
from classificoogle.fetching.failures import FetchError, shown, without_traceback
from classificoogle.fetching.locations import next_url
from classificoogle.fetching.visit import Fetched, read_fetched
from classificoogle.reading.document import Document
from classificoogle.reading.junk.detection import junk_code
from classificoogle.reading.limits import MAX_PAGE_BYTES, check_size

if TYPE_CHECKING:
    from playwright.async_api import CDPSession, Page

# Raises if a URL may not be asked for, as by its robots.txt.
Permit = Callable[[URL], Awaitable[None]]
Event = dict[str, Any]

MOST_REQUESTS = 300
MOST_BYTES = 3 * MAX_PAGE_BYTES  # Of all replies together
_AT_ONCE = 6  # As browsers ask one host
# Beside the page itself. The DevTools protocol's names.
_WANTED = frozenset({"Script", "XHR", "Fetch", "Preflight"})
_METHODS = frozenset({"GET", "HEAD", "OPTIONS", "POST"})  # GraphQL reads by POST.
# Styles hold no text, but bundlers stop at one that fails to load.
_NO_STYLES = Relayed(200, [("Content-Type", "text/css"), ("Access-Control-Allow-Origin", "*")], b"")
# All that a page may do. It leaves out windows, dialogs and downloads.
_POLICY = ("Content-Security-Policy", "sandbox allow-scripts allow-same-origin allow-forms")

# Shares of the deadline: for one script or piece of data, which may be a tracker that never
# answers, and after which a page that is still busy is taken as it is.
_REQUEST_SHARE, _BUSY_SHARE = 0.4, 0.75
# A page with content is whole after so many seconds without a request.
_SETTLED = 0.5
# One without stays so after so many looks. These take longer on a busy machine, as its scripts do.
_EMPTY_LOOKS, _BETWEEN_LOOKS = 15, 0.2

# The page as it is shown: with what its web components hold, and without `noscript`.
_SNAPSHOT = f"""{{
  const inert = document.implementation.createHTMLDocument();
  const copy = (node) => {{
    const twin = inert.importNode(node, false);
    for (const child of [...(node.shadowRoot?.childNodes ?? []), ...node.childNodes])
      if (child.localName !== "noscript") twin.appendChild(copy(child));
    return twin;
  }};
  const html = copy(document.documentElement).outerHTML;
  [document.readyState, location.href, html.slice(0, {MAX_PAGE_BYTES + 1}).toWellFormed()];
}}"""


def is_shell(page: Document) -> bool:
    return junk_code(page) == "loading_shell"


async def render(
    browser: Browser, url: URL, client: Client, seconds: float, permit: Permit | None
) -> Fetched:
    """What the page's scripts build. The deadline runs once it has a tab."""
    from playwright.async_api import Error

    # If the whole browser dies, that was hardly the fault of every page that it had open.
    for _ in range(2):
        with suppress(Error):
            async with browser.tab() as tab:
                return await _Rendering(url, client, seconds, permit).run(tab)
    raise _crashed(url)


class _Rendering:
    """Redirects, cookies and the rules between origins are the browser's business, so each step
    of a redirect comes here as a request of its own."""

    def __init__(self, url: URL, client: Client, seconds: float, permit: Permit | None) -> None:
        self._url, self._status = url, 200
        self._client = client
        self._seconds = seconds
        self._busy_until = time.monotonic() + seconds * _BUSY_SHARE
        self._permit = permit
        self._requests, self._size = MOST_REQUESTS, MOST_BYTES
        self._connections = asyncio.Semaphore(_AT_ONCE)
        self._answering: set[asyncio.Task[None]] = set()
        self._last_answer = time.monotonic()
        self._failure: asyncio.Future[ClassificoogleError] = asyncio.Future()
        # Why the first script or piece of data that the page did not get was withheld.
        self._withheld = ""

    async def run(self, tab: "Page") -> Fetched:
        tab.on("crash", lambda _: self._fail(_crashed(self._url)))
        session = await tab.context.new_cdp_session(tab)
        work = asyncio.create_task(self._load(session))
        try:
            ends: list[asyncio.Future[Any]] = [work, self._failure]
            await asyncio.wait(ends, timeout=self._seconds, return_when=asyncio.FIRST_COMPLETED)
            if self._failure.done():
                raise self._failure.result()
            if not work.done():
                message = f"The scripts of {shown(self._url)} did not finish in time."
                raise FetchError("timeout", message)
            return work.result()
        finally:
            self._requests = 0
            for task in (work, *self._answering):
                task.cancel()
            await asyncio.gather(work, *self._answering, return_exceptions=True)

    async def _load(self, session: "CDPSession") -> Fetched:
        def on_request(event: Event) -> None:
            task = asyncio.create_task(self._answer(session, event, event["frameId"] == frame))
            self._answering.add(task)
            task.add_done_callback(self._answering.discard)

        frame = (await session.send("Page.getFrameTree"))["frameTree"]["frame"]["id"]
        session.on("Fetch.requestPaused", on_request)
        await session.send("Fetch.enable")
        if error := (await session.send("Page.navigate", {"url": str(self._url)})).get("errorText"):
            raise FetchError("render_failed", f"The browser refused {shown(self._url)}: {error}.")
        return await self._content(session, frame)

    async def _content(self, session: "CDPSession", frame: str) -> Fetched:
        empty_looks = 0
        while empty_looks < _EMPTY_LOOKS:
            await asyncio.sleep(_BETWEEN_LOOKS)
            page = await self._look(session, frame) if self._is_quiet or self._is_late else None
            # Looking waits for a running script, which may have asked for more.
            if page and not is_shell(page.document) and (self._is_quiet or self._is_late):
                return page
            empty_looks = empty_looks + 1 if page and self._is_quiet else 0
        message = f"{shown(self._url)} stays empty even in a browser. {self._withheld}"
        raise FetchError("loading_shell", message.rstrip())

    @property
    def _is_quiet(self) -> bool:
        return not self._answering and time.monotonic() - self._last_answer > _SETTLED

    @property
    def _is_late(self) -> bool:
        return time.monotonic() > self._busy_until

    async def _look(self, session: "CDPSession", frame: str) -> Fetched | None:
        """None while a document is being loaded."""
        from playwright.async_api import Error

        # A world of its own, in which no script of the page has replaced a function.
        world = await session.send("Page.createIsolatedWorld", {"frameId": frame})
        asked = {"expression": _SNAPSHOT, "contextId": world["executionContextId"]}
        try:
            reply = await session.send("Runtime.evaluate", asked | {"returnByValue": True})
        except Error:
            return None
        if "exceptionDetails" in reply:
            return None
        state, address, html = reply["result"]["value"]
        if state != "complete" and not self._is_late:
            return None
        if not address.startswith("http"):
            message = f"The scripts of {shown(self._url)} lead to something that is no web page."
            raise FetchError("render_failed", message)
        check_size(len(html))
        page = await read_fetched(next_url(self._url, address), html, self._status)
        return replace(page, rendered=True)

    async def _answer(self, session: "CDPSession", event: Event, is_top: bool) -> None:
        from playwright.async_api import Error

        kind, reply = event["resourceType"], None
        is_page = kind == "Document" and is_top
        if kind == "Stylesheet":
            reply = _NO_STYLES
        elif is_page or (kind in _WANTED and self._requests > 0):
            try:
                reply = await self._relay(event["request"], is_page)
            except ClassificoogleError as error:
                self._withheld = self._withheld or error.message
                if is_page:
                    self._fail(without_traceback(error))
            self._last_answer = time.monotonic()
        with suppress(Error):  # The page no longer waits for it.
            await session.send(*_command(event["requestId"], reply))

    async def _relay(self, asked: Event, is_page: bool) -> Relayed:
        url = next_url(self._url, asked["url"])
        self._requests -= 1
        if self._requests < 0:
            raise FetchError("redirect_loop", f"{shown(self._url)} never stops loading pages.")
        if asked["method"] not in _METHODS:
            raise FetchError("render_failed", f"A page may not send {asked['method'][:20]}.")
        parts = (base64.b64decode(it.get("bytes", "")) for it in asked.get("postDataEntries", ()))
        request = Request(asked["method"], url, asked["headers"], b"".join(parts))
        seconds = self._seconds * (1 if is_page else _REQUEST_SHARE)
        if self._permit:
            await self._ask(self._permit, url, seconds)
        async with self._connections:
            size = min(self._size, MAX_PAGE_BYTES)
            reply = await self._client.relay(request, Limits(seconds, None, size), is_page)
        self._size -= len(request.body) + len(reply.body)
        if len(reply.body) > size:
            raise FetchError("too_large", f"{shown(url)} is more than a page may load.")
        if is_page:
            self._status = reply.status
            reply.headers.append(_POLICY)
        return reply

    async def _ask(self, permit: Permit, url: URL, seconds: float) -> None:
        try:
            async with asyncio.timeout(seconds):
                # First, or a script could have the robots.txt of a barred host fetched.
                await self._client.check_host(url)
                await permit(url)
        except TimeoutError:
            raise FetchError("timeout", f"{url.host} did not answer in time.") from None

    def _fail(self, error: ClassificoogleError) -> None:
        if not self._failure.done():
            self._failure.set_result(error)


def _crashed(url: URL) -> FetchError:
    message = f"{shown(url)} crashed the browser's tab, as by using too much memory."
    return FetchError("render_failed", message)


def _command(request: str, reply: Relayed | None) -> tuple[str, Event]:
    if reply is None:
        return "Fetch.failRequest", {"requestId": request, "errorReason": "BlockedByClient"}
    return "Fetch.fulfillRequest", {
        "requestId": request,
        "responseCode": reply.status,
        "responsePhrase": "-",  # Chromium refuses a status that it knows no phrase for.
        "responseHeaders": [{"name": name, "value": value} for name, value in reply.headers],
        "body": base64.b64encode(reply.body).decode(),
    }
