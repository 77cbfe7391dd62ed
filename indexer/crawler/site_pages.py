"""A few pages of a site, since its first may be a splash page that says nothing."""

import re
from collections.abc import Awaitable, Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from html import unescape
from itertools import islice

from yarl import URL

from classificoogle.domain.errors import ClassificoogleError
from classificoogle.fetching.fetcher import Fetched
from classificoogle.fetching.locations import next_url

_MOST_LINKS = 500
_TRIES_A_PAGE = 2
_HREF = re.compile(
    r"""<a(?:rea)?\s[^<>]{0,1000}?\bhref\s*=\s*(?:"([^"<>]*)"|'([^'<>]*)'|([^\s"'<>]+))""", re.I
)
_FILE = re.compile(r"\.(?!(?:[sx]?html?|php\d?|aspx?|jsp|cfm|cgi)$)[a-z]\w{1,4}$", re.I)
# Pages that read alike on every site, and links that do something.
_NOT_TELLING = re.compile(
    r"(?<![a-z])(?:log-?(?:in|out)|sign-?(?:in|out|up)|register|account|cart|basket|checkout"
    r"|privacy|terms|legal|cookies?|imprint|impressum|datenschutz|contact|kontakt|careers?|jobs"
    r"|search|feed|rss|unsubscribe|cdn-cgi|wp-admin)(?![a-z])",
    re.I,
)
_ABOUT = re.compile(r"about|ueber|uber-uns|a-propos|quienes|chi-siamo|sobre|over-ons|om-oss", re.I)


async def with_site_pages(
    first: Fetched, count: int, fetch: Callable[[str], Awaitable[Fetched]]
) -> Fetched:
    """With up to `count` pages in all, found breadth first. One that fails is passed over."""
    host, pages = _host(URL(first.url)), {first.url: first}
    links, tried = _links(first), set[str]()
    while links and len(pages) < count and len(tried) < _TRIES_A_PAGE * (count - 1):
        if (link := links.pop(0)) in tried or link in pages:
            continue
        tried.add(link)
        with suppress(ClassificoogleError):
            if _host(URL((page := await fetch(link)).url)) == host:
                pages.setdefault(page.url, page)
                links += _links(page)
    return replace(first, inner=tuple(pages.values())[1:])


def _links(page: Fetched) -> list[str]:
    """To pages of the same host. One about the site comes first, then the shallow ones."""
    host = _host(URL(page.url))
    own = (url for url in _targets(page) if _host(url) == host)
    telling = (u for u in own if not (_FILE.search(u.path) or _NOT_TELLING.search(u.path_qs)))
    ranked = sorted(telling, key=lambda url: (bool(url.query), url.path.strip("/").count("/")))
    about = islice((url for url in ranked if _ABOUT.search(url.path)), 1)
    return list(dict.fromkeys(map(str, (*about, *ranked))))


def _targets(page: Fetched) -> Iterator[URL]:
    base = URL(page.url, encoded=True)
    with suppress(ClassificoogleError):
        base = next_url(base, page.document.base or "")
    for found in islice(_HREF.finditer(page.html), _MOST_LINKS):
        with suppress(ClassificoogleError):
            yield next_url(base, unescape(found[1] or found[2] or found[3] or ""))


def _host(url: URL) -> str:
    return (url.raw_host or "").removeprefix("www.")
