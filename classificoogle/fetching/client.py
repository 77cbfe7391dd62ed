"""One HTTP request and its reply. Redirects are the fetcher's business."""

import asyncio
import socket
import ssl
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable, Mapping
from contextlib import asynccontextmanager, closing, suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from http.cookies import SimpleCookie
from importlib.metadata import version

import aiohttp
import certifi
from aiohttp.http_exceptions import ContentEncodingError, ContentLengthError
from yarl import URL

from classificoogle.domain.errors import ClassificoogleError
from classificoogle.fetching.addresses import literal_address
from classificoogle.fetching.failures import PASSING_STATUSES, FetchError, shown
from classificoogle.fetching.resolver import Lookup, Resolver, public_addresses
from classificoogle.runtime import settings
from classificoogle.runtime.spool import ByteSpool

PRODUCT = "Classificoogle"
_REDIRECTS = frozenset({301, 302, 303, 307, 308})
_MAX_HEADER_BYTES = 100_000
_MAX_HEADERS = 2_000
_OPENING_BYTES = 2_048
_BUFFER_BYTES = 2**16
# These speak of one connection, so they are not passed on between a browser and a site.
_OF_CONNECTION = frozenset(
    {"accept-encoding", "connection", "content-encoding", "content-length", "transfer-encoding"}
)

# Is told how many bytes a fetch is about to hold in memory, in the place of those before, and
# returns when there is room. With one, a body waits on disk until it is whole.
Hold = Callable[[int], Awaitable[None]]


@dataclass(frozen=True, slots=True)
class Limits:
    seconds: float
    connect_seconds: float | None
    size: int  # Reading stops once the decoded body is longer than this.
    hold: Hold | None = None


@dataclass(frozen=True, slots=True)
class Reply:
    status: int
    body: bytes
    content_type: str | None
    location: str | None
    refresh: str | None
    cookies: SimpleCookie


@dataclass(frozen=True, slots=True)
class Request:
    method: str
    url: URL
    headers: Mapping[str, str]
    body: bytes = b""


@dataclass(frozen=True, slots=True)
class Relayed:
    status: int
    headers: list[tuple[str, str]]
    body: bytes


# Sees the first bytes of a long body and its content type, and raises if the rest is not wanted.
Inspect = Callable[[bytes, str | None], object]


class Client:
    def __init__(self, allow_private: bool, lookup: Lookup) -> None:
        self._allow_private = allow_private
        self._proxy = configured_proxy()
        self._targets = Resolver(lookup, allow_private)
        self._session = aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(
                # With a proxy, the only host that aiohttp looks up is the proxy, which is exempt.
                resolver=Resolver(lookup, True) if self._proxy else self._targets,
                ssl=_tls_context(),
                ttl_dns_cache=60,
                limit=0,
                # aiohttp does not bound idle connections, and a crawl leaves one at every host.
                force_close=True,
            ),
            cookie_jar=aiohttp.DummyCookieJar(),
            headers={
                "User-Agent": user_agent(),
                "Accept": "text/html,application/xhtml+xml,*/*;q=0.8",
                "Accept-Encoding": "gzip, deflate, br",
            },
            read_bufsize=_BUFFER_BYTES,
            max_line_size=_MAX_HEADER_BYTES,
            max_field_size=_MAX_HEADER_BYTES,
            max_headers=_MAX_HEADERS,
        )

    async def close(self) -> None:
        await self._session.close()

    async def get(self, url: URL, cookie: str, limits: Limits, inspect: Inspect | None) -> Reply:
        """A successful reply or a redirect. Any other status is an `http_error`."""
        request = Request("GET", url, {"Cookie": cookie} if cookie else {})
        started = time.monotonic()
        async with self._send(request, limits) as response:
            try:
                return await _read(url, response, limits, inspect)
            except (aiohttp.ClientPayloadError, ContentEncodingError):
                if "Content-Encoding" not in response.headers:
                    raise
        # Browsers forgive a remark after a compressed body, or the length of the plain one.
        limits = replace(limits, seconds=limits.seconds - (time.monotonic() - started))
        async with self._send(request, limits, {"Accept-Encoding": "identity"}) as response:
            return await _read(url, response, limits, inspect)

    async def relay(self, request: Request, limits: Limits, is_page: bool) -> Relayed:
        """The reply to a browser's request. A script gets any status, and a page as in `get`."""
        async with self._send(request, limits) as response:
            if is_page:
                body = (await _read(request.url, response, limits, None)).body
            else:
                body = await _read_body(response.content, None, limits, None)
            headers = [
                (name.decode("latin-1"), value.decode(errors="replace"))
                for name, value in response.raw_headers
            ]
            return Relayed(response.status, _passed_on(headers), body)

    async def check_host(self, url: URL) -> None:
        """Raises `private_address` as a request would, but sends none."""
        with suppress(OSError):
            await self._check_address(url, with_names=True)

    @asynccontextmanager
    async def _send(
        self, request: Request, limits: Limits, own_headers: Mapping[str, str] | None = None
    ) -> AsyncIterator[aiohttp.ClientResponse]:
        url = request.url
        try:
            async with asyncio.timeout(limits.seconds):
                await self._check_address(url, with_names=self._proxy is not None)
                async with self._session.request(
                    request.method,
                    url,
                    headers=[*_passed_on(request.headers.items()), *(own_headers or {}).items()],
                    data=request.body or None,
                    allow_redirects=False,
                    proxy=self._proxy,
                    timeout=aiohttp.ClientTimeout(connect=limits.connect_seconds),
                ) as response:
                    yield response
        except (aiohttp.ClientError, OSError, ValueError, ContentEncodingError) as error:
            raise _failure(url, error, self._proxy is not None) from error

    async def _check_address(self, url: URL, with_names: bool) -> None:
        """Judge what the connector's resolver never sees: literals, and names behind a proxy."""
        if self._allow_private:
            return
        host = url.raw_host or ""
        if address := literal_address(host):
            public_addresses(host, [address])
        elif with_names:
            await self._targets.resolve(host)


def user_agent() -> str:
    contact = " ".join((settings.setting("CONTACT") or "").split())
    about = f"web page classifier; +{contact}" if contact else "web page classifier"
    return f"{PRODUCT}/{version('classificoogle')} ({about})"


def retry_after(header: str | None) -> float | None:
    """The seconds that a `Retry-After` header asks for, as a number or as a date."""
    header = (header or "").strip()
    if header.isascii() and header.isdecimal():
        return float(header)
    try:
        moment = parsedate_to_datetime(header)
    except (ValueError, OverflowError):
        return None
    moment = moment.replace(tzinfo=moment.tzinfo or UTC)
    return max(0.0, (moment - datetime.now(UTC)).total_seconds())


def _passed_on(headers: Iterable[tuple[str, str]]) -> list[tuple[str, str]]:
    return [(name, value) for name, value in headers if name.lower() not in _OF_CONNECTION]


def _tls_context() -> ssl.SSLContext:
    """Trusts the system's authorities, or those that `SSL_CERT_FILE` names."""
    context = ssl.create_default_context()
    if not context.get_ca_certs():  # As with python.org's build for macOS
        context.load_verify_locations(certifi.where())
    context.set_alpn_protocols(["http/1.1"])
    return context


def configured_proxy() -> URL | None:
    value = settings.secret("PROXY")
    if value is None:
        return None
    try:
        proxy = URL(value if "://" in value else f"http://{value}")
    except ValueError:
        proxy = URL()
    if proxy.scheme not in ("http", "https") or not proxy.host:
        # The value is not shown: it may hold a password.
        raise ClassificoogleError(
            "bad_setting",
            f"{settings.PREFIX}PROXY must look like http://[USER:PASSWORD@]HOST:PORT.",
        )
    return proxy


async def _read(
    url: URL, response: aiohttp.ClientResponse, limits: Limits, inspect: Inspect | None
) -> Reply:
    status, headers = response.status, response.headers
    location = (headers.get("Location") or None) if status in _REDIRECTS else None
    if status == 407:
        raise FetchError("proxy_error", f"The proxy wants a password: see {settings.PREFIX}PROXY.")
    if location is None and not 200 <= status < 300:
        raise FetchError(
            "http_error",
            f"{shown(url)} answered with HTTP status {status}.",
            status=status,
            passing=status in PASSING_STATUSES,
            retry_after=retry_after(headers.get("Retry-After")),
        )
    content_type = headers.get("Content-Type")
    body = b"" if location else await _read_body(response.content, content_type, limits, inspect)
    return Reply(status, body, content_type, location, headers.get("Refresh"), response.cookies)


async def _read_body(
    content: aiohttp.StreamReader, content_type: str | None, limits: Limits, inspect: Inspect | None
) -> bytes:
    # The stream keeps its error, whose traceback keeps this frame: so the spool must be closed.
    with closing(ByteSpool(uses_disk=bool(limits.hold))) as body:
        while body.size <= limits.size and (chunk := await content.readany()):
            body.write(chunk)
            if inspect and body.size >= _OPENING_BYTES and not content.at_eof():
                inspect(body.read(0, _OPENING_BYTES), content_type)
                inspect = None
        if limits.hold:
            await limits.hold(body.size)
        return body.read()


def _failure(url: URL, error: Exception, by_proxy: bool) -> FetchError:
    host = url.host_port_subcomponent
    if isinstance(error, TimeoutError):
        if isinstance(error, aiohttp.ConnectionTimeoutError):
            return FetchError("timeout", f"{host} took no connection in time.", unreached=True)
        return FetchError("timeout", f"{shown(url)} did not arrive in time.", passing=True)
    if isinstance(error, aiohttp.ClientHttpProxyError):
        message = f"The proxy answered with HTTP status {error.status} when asked for {host}."
        return FetchError("proxy_error", message, unreached=True)
    if isinstance(error, aiohttp.ClientProxyConnectionError) or (
        by_proxy and isinstance(error, aiohttp.ClientConnectorDNSError)
    ):
        return FetchError("proxy_error", f"Cannot reach the proxy in {settings.PREFIX}PROXY.")
    if isinstance(error, aiohttp.ClientConnectorDNSError | socket.gaierror):
        message = f"The host name {url.host} was not found. Check its spelling."
        passing = error.errno == socket.EAI_AGAIN
        return FetchError("dns_error", message, passing=passing, unreached=True)
    if isinstance(error, aiohttp.ClientSSLError | ssl.SSLError):
        cause = error.__cause__ or error
        reason = getattr(cause, "verify_message", None) or getattr(cause, "reason", None)
        message = f"No secure connection to {host}: {reason or 'the handshake failed'}"
        return FetchError("tls_error", f"{message.rstrip('.')}.", unreached=True)
    if isinstance(error, aiohttp.ClientConnectorError):
        return FetchError("connection_error", f"Cannot connect to {host}.", unreached=True)
    if isinstance(error, ValueError):
        return FetchError("bad_url", f"{shown(url)!r} is not a valid URL.")
    return _broken_reply(url, error)


def _broken_reply(url: URL, error: Exception) -> FetchError:
    reply, cause = f"The reply for {shown(url)}", error.__cause__ or error
    if isinstance(error, aiohttp.ClientResponseError):
        # After the colon, the parser quotes the server's bytes.
        fault = error.message.partition(":")[0]
        return FetchError("bad_response", f"{reply} is not valid HTTP ({fault}).")
    if any(isinstance(each, ContentEncodingError) for each in (error, cause)):
        message = f"{reply} is not compressed as its Content-Encoding says, or has bytes added."
        return FetchError("bad_response", message)
    message = f"{url.host_port_subcomponent} closed the connection before {shown(url)} had arrived."
    if isinstance(cause, ContentLengthError):
        message += " It is shorter than its Content-Length says."
    return FetchError("connection_error", message, passing=True)
