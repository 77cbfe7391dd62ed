"""The Brave Search API."""

import html
import re
from typing import Any

from yarl import URL

from classificoogle.domain.errors import ClassificoogleError
from classificoogle.fetching.client import configured_proxy
from classificoogle.runtime import settings
from classificoogle.service.search.provider import (
    LAST_PAGE,
    PAGE_SIZE,
    Listing,
    Provider,
    WebLink,
    member,
    read_links,
)

BRAVE_URL = "https://api.search.brave.com/res/v1/web/search"
BRAVE_QUERY_CHARACTERS, BRAVE_QUERY_WORDS = 400, 50


class Brave(Provider):
    name = "Brave"

    def __init__(self, url: URL, key: str) -> None:
        if not (key.isascii() and key.isprintable()):
            raise ClassificoogleError(
                "bad_setting", f"{settings.PREFIX}BRAVE_API_KEY must be one line of ASCII."
            )
        super().__init__(url, {"X-Subscription-Token": key}, configured_proxy())

    async def search(self, query: str, page: int) -> Listing:
        if len(query) > BRAVE_QUERY_CHARACTERS or len(query.split()) > BRAVE_QUERY_WORDS:
            raise ClassificoogleError(
                "bad_request",
                f"Brave takes up to {BRAVE_QUERY_CHARACTERS} characters and "
                f"{BRAVE_QUERY_WORDS} words. Shorten the query.",
            )
        links, more, notes = await self._ask(query, page)
        return Listing(links[:PAGE_SIZE], more and page < LAST_PAGE, notes)

    def _parameters(self, query: str, page: int) -> dict[str, str]:
        # Brave's offset counts pages, not results.
        return {"q": query, "count": str(PAGE_SIZE), "offset": str(page - 1)}

    def _listing(self, status: int, answer: dict[str, Any]) -> Listing:
        code = member(answer, "error", "code")
        if status == 402 or code == "QUOTA_LIMITED":
            raise self._failure(
                "says that the key's budget is spent. Raise its limit in Brave's dashboard, or "
                "wait for the next billing period."
            )
        if status == 429 or code == "RATE_LIMITED":
            raise self._rate_limited("has had too many searches. Try again later.")
        if status in (401, 403, 422) and code != "VALIDATION":
            raise self._failure(f"refused the key. Check {settings.PREFIX}BRAVE_API_KEY.")
        results = member(answer, "web", "results") or []
        if status != 200 or not answer or not isinstance(results, list):
            raise self._unreadable(status)
        links = [
            WebLink(url, _undecorated(title), _undecorated(snippet))
            for url, title, snippet in read_links(results, "description")
        ]
        more = member(answer, "query", "more_results_available")
        return Listing(links, more if isinstance(more, bool) else len(links) >= PAGE_SIZE, [])


def _undecorated(text: str) -> str:
    """Brave sends escaped HTML, with the query's words in <strong>."""
    return html.unescape(re.sub("</?strong>", "", text))
