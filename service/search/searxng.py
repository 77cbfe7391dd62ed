"""SearXNG, the metasearch engine that anyone can host."""

from typing import Any

from yarl import URL

from classificoogle.domain.errors import ClassificoogleError
from classificoogle.service.search.provider import (
    LAST_PAGE,
    MAX_SNIPPET,
    PAGE_SIZE,
    Listing,
    Provider,
    WebLink,
    as_text,
    read_links,
)


class Searxng(Provider):
    name = "SearXNG"

    def __init__(self, url: URL) -> None:
        super().__init__(url if url.name == "search" else url / "search", {})

    async def search(self, query: str, page: int) -> Listing:
        if any(word.startswith("!!") for word in query.split()):
            raise ClassificoogleError(
                "bad_request",
                "SearXNG takes '!!' as an order to leave for another site. Remove it.",
            )
        # SearXNG takes no count, and its pages vary in length and overlap: cut ours out of them.
        end = page * PAGE_SIZE
        links: dict[str, WebLink] = {}
        notes: list[str] = []
        for number in range(1, LAST_PAGE + 1):
            known = len(links)
            listing = await self._ask(query, number)
            notes = notes or listing.notes
            for link in listing.links:
                links.setdefault(link.url, link)
            # A short first page is the only one; asking on would double the wait for it.
            exhausted = len(links) == known or len(listing.links) < PAGE_SIZE
            if exhausted or len(links) >= end:
                break
        more = page < LAST_PAGE and (len(links) > end or not exhausted)
        return Listing(list(links.values())[end - PAGE_SIZE : end], more, notes)

    def _parameters(self, query: str, page: int) -> dict[str, str]:
        return {"q": query, "format": "json", "pageno": str(page)}

    def _listing(self, status: int, answer: dict[str, Any]) -> Listing:
        if status == 429:
            raise self._rate_limited(
                "takes this service for a bot. Its limiter refuses programs, so waiting may never "
                "help: set server.limiter to false in its settings, or add this machine's address "
                "to pass_ip in its limiter.toml."
            )
        if status == 403:
            raise self._failure(
                "refuses to answer in JSON. Add json to search.formats in its settings."
            )
        if status != 200 or not isinstance(answer.get("results"), list):
            raise self._unreadable(status)
        links = read_links(answer["results"], "content")
        failed = ", ".join(_unresponsive(answer.get("unresponsive_engines")))[:MAX_SNIPPET]
        notes = [f"Some of SearXNG's engines did not answer: {failed}."] if failed else []
        return Listing(links, bool(links), notes)


def _unresponsive(engines: object) -> list[str]:
    """SearXNG lists them as pairs of name and reason."""
    pairs = engines if isinstance(engines, list) else []
    return [
        as_text(f"{pair[0]} ({pair[1]})")
        for pair in pairs
        if isinstance(pair, list) and len(pair) > 1
    ]
