"""The one spelling of a URL, and the site that it belongs to."""

import re
import string
from functools import cache, lru_cache
from typing import TYPE_CHECKING
from urllib.parse import quote, unquote

from yarl import URL

from classificoogle.domain.errors import ClassificoogleError

if TYPE_CHECKING:
    from tldextract import TLDExtract

MAX_URL_LENGTH = 8000  # RFC 9110, section 4.1
_LONGEST_HOST = 300  # With its port. A name in the DNS has at most 253 characters.

# "example.org:8080" opens with a host and a port, not with a scheme.
_SCHEME = re.compile(r"[a-zA-Z][a-zA-Z0-9+.-]*:(?!\d+(?:[/?#]|$))")
_HOST = re.compile(r"[a-z0-9_.-]+|[0-9a-f:.]+(%.+)?")
_AUTHORITY_END = re.compile("[/?]")
# Browsers drop these wherever they stand (WHATWG URL, "basic URL parser").
_IGNORED = str.maketrans("", "", "\t\r\n\ufeff\u200b")


def has_scheme(url: str) -> bool:
    return _SCHEME.match(url.translate(_IGNORED).strip()) is not None


def normalise_url(url: str) -> str:
    """An ASCII http(s) URL with no fragment and no default port. A missing scheme is https."""
    typed = url.translate(_IGNORED).strip()
    try:
        parsed = _parse(typed if has_scheme(typed) else "https://" + typed.removeprefix("//"))
        if parsed.scheme not in ("http", "https"):
            raise ValueError("only http and https are read")
        if not _HOST.fullmatch(parsed.raw_host or ""):
            raise ValueError("it names no valid host")
        if parsed.raw_path == "/":
            parsed = parsed.with_path("/", keep_query=True)
        normal = str(parsed.with_fragment(None))
        if len(normal) > MAX_URL_LENGTH:
            raise ValueError(f"it is longer than {MAX_URL_LENGTH} characters")
    except (ValueError, IndexError) as error:
        raise ClassificoogleError(
            "bad_url", f"{typed[:200]!r} is not a web address: {error}."
        ) from error
    return normal


def page_address(url: str) -> str:
    """Normalised, but with a fragment such as "#/bread", by which an app tells its pages apart."""
    normal, fragment = normalise_url(url), url.translate(_IGNORED).strip().partition("#")[2]
    if not (fragment.startswith(("/", "!")) and fragment.strip("/!")):
        return normal
    routed = f"{normal}#{quote(unquote(fragment), safe=string.punctuation, errors='replace')}"
    return routed if len(routed) <= MAX_URL_LENGTH else normal


def _parse(url: str) -> URL:
    """Lengths are checked first, since encoding a host takes quadratic time."""
    address = url.partition("#")[0]
    if len(address) > MAX_URL_LENGTH:
        raise ValueError(f"it is longer than {MAX_URL_LENGTH} characters")
    authority = _AUTHORITY_END.split(address.partition("//")[2])[0]
    if len(authority.rpartition("@")[2]) > _LONGEST_HOST:
        raise ValueError("its host is too long")
    return URL(url)


def site_of(url: str) -> str | None:
    """The registrable domain, or the host where there is none (an address, `localhost`)."""
    try:
        return _site_of_host(URL(normalise_url(url)).raw_host or "")
    except ClassificoogleError:
        return None


@lru_cache(maxsize=10_000)
def _site_of_host(host: str) -> str:
    parts = _suffix_list()(host)
    if parts.suffix or not parts.subdomain:
        return parts.top_domain_under_public_suffix or host
    # The list's default rule: an unknown last label, such as "example", is a public suffix.
    return ".".join(host.rstrip(".").split(".")[-2:])


@cache
def _suffix_list() -> "TLDExtract":
    from tldextract import TLDExtract

    # The bundled copy: nothing is downloaded. Private suffixes part a.github.io and b.github.io.
    return TLDExtract(suffix_list_urls=(), cache_dir=None, include_psl_private_domains=True)
