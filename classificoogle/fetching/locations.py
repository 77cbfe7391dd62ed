"""From what users type and servers send to the URLs that are requested. No I/O."""

import re
from urllib.parse import quote, urljoin, urlsplit

from yarl import URL

from classificoogle.domain.urls import has_scheme, normalise_url
from classificoogle.fetching.addresses import literal_address
from classificoogle.fetching.failures import FetchError, shown

_SCHEME = re.compile(r"https?:", re.IGNORECASE)
_AROUND = "".join(map(chr, range(0x21))) + "\xa0\u200b\ufeff"
# Escapes and delimiters go out as they came: signed URLs break if they are spelt differently.
_SENT_AS_IS = "%/?:@!$&'()*+,;=[]|^"


def first_urls(link: str) -> list[URL]:
    """The URLs to try for a link, in order: one, unless it has no scheme."""
    link = link.strip(_AROUND)
    if has_scheme(link):
        return [_request_url(link)]
    url = _request_url(f"https://{link.removeprefix('//')}")
    if url.raw_user:
        raise FetchError("bad_url", f"{shown(link)!r} is an email address, not a web address.")
    host = url.raw_host or ""
    urls = [url, url.with_scheme("http")]
    if "." in host and not host.startswith("www.") and literal_address(host) is None:
        urls += [each.with_host(f"www.{host}") for each in urls]
    return urls


def next_url(base: URL, reference: str) -> URL:
    """Where a `Location` header, a refresh or a frame on the page at `base` leads."""
    # Bytes that were not UTF-8 arrive as lone surrogates; browsers send them back escaped.
    reference = re.sub(
        "[\udc80-\udcff]", lambda byte: f"%{ord(byte[0]) - 0xDC00:02X}", reference.strip(_AROUND)
    )
    path, mark, query = reference.partition("?")
    try:
        target = urljoin(str(base), path.replace("\\", "/") + mark + query)
    except ValueError:
        target = ""
    if not _SCHEME.match(target):
        raise FetchError(
            "bad_url",
            f"{shown(base)} leads to {shown(reference)!r}, which is not an http or https URL.",
        )
    return _request_url(target)


def _request_url(text: str) -> URL:
    try:
        origin = URL(normalise_url(text))
        host = origin.raw_host or ""
        if address := literal_address(host):
            origin = origin.with_host(str(address))
        elif not all(0 < len(label) < 64 for label in host.removesuffix(".").split(".")):
            raise ValueError("it names no valid host")
        parts = urlsplit(text)
        path = quote(parts.path or "/", _SENT_AS_IS)
        if "/." in path:
            path = urlsplit(urljoin("http://host/", f"/.{path}")).path
        query = f"?{quote(parts.query, _SENT_AS_IS)}" if parts.query else ""
        return URL(f"{origin.scheme}://{origin.raw_authority}{path}{query}", encoded=True)
    except ValueError as error:
        raise FetchError("bad_url", f"{shown(text)!r} is not a web address: {error}.") from error
