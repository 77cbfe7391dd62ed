"""Labels from a list of URLs, for pages that came without any, as in a web archive."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from classificoogle.domain.errors import ClassificoogleError
from classificoogle.domain.page import Page, Skip, label_conflict
from classificoogle.domain.urls import page_address


class UrlLabels:
    def __init__(self, name: str) -> None:
        self._name = name
        self._links: dict[str, Page] = {}
        self._unrouted: dict[str, Page] = {}

    def read(self, links: Iterable[Page | Skip]) -> Iterator[Skip]:
        """Take in the list, and report the rows that cannot be used."""
        for link in links:
            if isinstance(link, Skip):
                yield link
            elif link.labels.given is not None:
                first = self._links.setdefault(_key(link.url or ""), link)
                if "#" in (link.url or ""):  # An archive has no fragments.
                    self._unrouted.setdefault(_key((link.url or "").partition("#")[0]), link)
                if conflict := label_conflict(first.origin, first.labels.given, link):
                    yield conflict
        if not self._links:
            raise ClassificoogleError(
                "bad_columns",
                f"{self._name} gives no URL a label. Give the option `category_column` or "
                "`score_column`.",
            )

    def follow(self, url: str, target: str) -> None:
        """The page that a listed URL redirects to is the one that was meant."""
        if link := self._link_to(url):
            self._links.setdefault(_key(target), link)

    def _link_to(self, url: str) -> Page | None:
        link = self._links.get(_key(url)) or self._links.get(_key(url.partition("#")[0]))
        return link or self._unrouted.get(_key(url))

    def apply(self, pages: Iterable[Page | Skip]) -> Iterator[Page | Skip]:
        """A page that the list does not name stays as it is."""
        used = False
        for page in pages:
            if isinstance(page, Page) and (link := self._link_to(page.url or "")):
                used = True
                yield replace(page, labels=link.labels.over(page.labels))
            else:
                yield page
        if not used:
            yield Skip(self._name, "labels_unused", "None of its URLs is that of a page here.")


def _key(url: str) -> str:
    """People list "example.org"; the crawler saved "https://www.example.org/"."""
    try:
        url = page_address(url)
    except ClassificoogleError:
        return url
    return url.partition("://")[2].removeprefix("www.").rstrip("/")
