"""A sample of a list's pages, for a model to learn from before it classifies the list."""

import base64
import random
import zlib
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from classificoogle.domain.errors import ClassificoogleError
from classificoogle.domain.labels import Labels
from classificoogle.domain.page import Page, content_size
from classificoogle.domain.progress import Progress, counting
from classificoogle.fetching.failures import FetchError
from classificoogle.fetching.fetcher import Fetched
from classificoogle.indexer.crawler import CrawlOptions
from classificoogle.indexer.outputs.journal import Journal
from classificoogle.indexer.sources.records import Record
from classificoogle.reading.decoding.encoding import encode
from classificoogle.reading.reader import read_html
from classificoogle.runtime.spool import Spool
from classificoogle.workflows.classifying.links import fetch_open_links
from classificoogle.workflows.classifying.task import Records

MOST_PAGES = 3000
# Of their content together, which a training holds in memory, compressed.
_MOST_CHARACTERS = 2**29
# It signs the journal, whose answers here are the fetched pages themselves.
_FORMAT = "fetched pages 1"
_FETCHING = "Fetching pages to learn from"


class Sample:
    """What its links lead to is kept on disk, so that none has to be fetched again."""

    def __init__(self, journal: Journal) -> None:
        self._journal = journal

    def draw(self, source: Records, crawling: CrawlOptions, progress: Progress) -> Iterator[Page]:
        """Pages from all over the list, without their labels. A second run draws the same."""
        records = counting(source.records, progress, "Drawing pages to learn from", source.total)
        with closing(Spool[Page]()) as spool:
            places = _reservoir((r.entry for r in records if isinstance(r.entry, Page)), spool)
            for page in map(spool.__getitem__, places):
                if not page.has_content:
                    self._journal.add(Record(page), link=page.url)
            if self._journal.is_open:
                self._fetch(source, crawling, progress)
            yield from _within_memory(self._with_content(map(spool.__getitem__, places)))

    def fetched(self) -> Iterator[tuple[str, Fetched | ClassificoogleError]]:
        """Each link that has been fetched, in this run or an earlier one, and how that ended."""
        for link, kept in self._journal.answered_links():
            yield link, _outcome(kept)

    def keep(self) -> None:
        """For a later run."""
        self._journal.stays = True

    def _fetch(self, source: Records, crawling: CrawlOptions, progress: Progress) -> None:
        done, total = self._journal.count_links()

        def settle(link: str, outcome: Fetched | ClassificoogleError) -> None:
            nonlocal done
            self._journal.answer_link(link, _as_kept(outcome), getattr(outcome, "status", None))
            progress(_FETCHING, done := done + 1, total)

        progress(_FETCHING, done, total)
        fetch_open_links(self._journal, crawling, settle, source.should_stop)
        progress(_FETCHING, done, total)  # Which ends a job that has been told to stop.

    def _with_content(self, pages: Iterable[Page]) -> Iterator[Page]:
        fetched = self._journal.take_ready()
        for page in pages:
            if page.has_content:
                yield replace(page, labels=Labels(site=page.labels.site))
            elif found := next(fetched)[1].get("pages"):
                yield Page(_unpacked(found[0]["html"]), url=found[0]["url"])


@contextmanager
def open_sample(path: Path) -> Iterator[Sample]:
    """The file goes once the block has ended without an error, unless it is kept."""
    with Journal(path, _FORMAT) as journal:
        yield Sample(journal)


def _reservoir(pages: Iterable[Page], spool: Spool[Page]) -> list[int]:
    """The places in the spool of a uniform sample, drawn in one pass, in random order."""
    rng, places = random.Random(0), list[int]()
    for seen, page in enumerate(pages):
        if (slot := seen if seen < MOST_PAGES else rng.randrange(seen + 1)) < MOST_PAGES:
            places[slot : slot + 1] = [len(spool)]
            spool.append(page)
    rng.shuffle(places)
    return places


def _within_memory(pages: Iterable[Page]) -> Iterator[Page]:
    characters = 0
    for page in pages:
        if (characters := characters + content_size(page)) > _MOST_CHARACTERS:
            return
        yield page


def _as_kept(outcome: Fetched | ClassificoogleError) -> dict[str, Any]:
    if isinstance(outcome, ClassificoogleError):
        return {"error": outcome.to_dict(), "status": getattr(outcome, "status", None)}
    pages = (outcome, *outcome.inner)
    return {
        "pages": [
            {"url": p.url, "status": p.status, "html": _packed(p.html), "rendered": p.rendered}
            for p in pages
        ]
    }


def _outcome(kept: dict[str, Any]) -> Fetched | ClassificoogleError:
    if "error" in kept:
        return FetchError(**kept["error"], status=kept["status"])
    pages = []
    for page in kept["pages"]:
        document = read_html(html := _unpacked(page["html"]))
        document.url = page["url"]
        rendered = page.get("rendered", False)
        pages.append(Fetched(page["url"], html, page["status"], document, rendered=rendered))
    return replace(pages[0], inner=tuple(pages[1:]))


def _packed(html: str) -> str:
    return base64.b64encode(zlib.compress(encode(html), 1)).decode()


def _unpacked(packed: str) -> str:
    return zlib.decompress(base64.b64decode(packed)).decode()
