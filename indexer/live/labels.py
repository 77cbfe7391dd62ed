"""Taking up the labels that were given, changed or removed in a corpus's indices."""

import logging
from collections import Counter
from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace
from itertools import chain

from classificoogle.domain.errors import ClassificoogleError
from classificoogle.domain.labels import Label, Labels
from classificoogle.domain.page import Page, Skip, by_reason
from classificoogle.domain.progress import Progress, counting
from classificoogle.engine.corpus.predictions import update_disagreements
from classificoogle.engine.corpus.relabelling import relabeller_of
from classificoogle.engine.corpus.store import Corpus
from classificoogle.engine.corpus.updates import update_pages
from classificoogle.engine.external.index import parse_query
from classificoogle.indexer.live.origins import Origin, origins_of
from classificoogle.indexer.load import load_pages
from classificoogle.indexer.sources.index import read_documents, read_index
from classificoogle.indexer.sources.last_read import LastRead, key_of
from classificoogle.indexer.sources.summary import SourceSummary
from classificoogle.runtime.parallel import batched
from classificoogle.runtime.spool import Spool

_FIELDS = ("id", "source", "source_id", "digest", "last_read")

_log = logging.getLogger(__name__)


def take_up_labels(corpus: Corpus, progress: Progress) -> tuple[list[str], list[str]]:
    """Returns a model's notes and warnings. Model files are shared, so they name only the index.

    Corrections stay, and so does the page of a deleted document.
    """
    if not (origins := origins_of(corpus)):
        return [], []
    before, changes, read, warnings = _given_labels(corpus), Counter[str](), set(), set()
    for origin in reversed(origins):
        try:
            changes["skipped"] += _Reading(corpus, origin).run(progress)
            read.add(origin.name)
        except ClassificoogleError as error:
            _log.warning("The index %s could not be read. %s", origin, error.message)
            warnings.add(
                f"It may lack the latest labels, as the index {origin.name} could not be read "
                f"({error.code}). If it is gone for good, run `classificoogle configure "
                f"{corpus.name}` with the option `forget_indices`."
            )
    after = _given_labels(corpus)
    changes.update(
        "new" if key not in before else "changed" if key in after else "removed"
        for key in before | after
        if before.get(key) != after.get(key)
    )
    names, news = ", ".join(sorted(read)), by_reason(+changes) or "no change"
    return [f"Labels in {names} since the last read: {news}."] if read else [], sorted(warnings)


class _Reading:
    """Of one origin. A page follows the fields that its label was last read by, and no others."""

    def __init__(self, corpus: Corpus, origin: Origin) -> None:
        self._corpus, self._origin, self._index = corpus, origin, origin.open(corpus.engine)
        self._meanings = relabeller_of(corpus).meanings
        self._own = key_of(origin.fields)
        self._others = {key_of(each.fields) for each in origins_of(corpus)} - {self._own}
        # By key.
        self._unseen = {
            page.key: page for page in corpus.metadata(_FIELDS, {"exists": {"field": "last_read"}})
        }
        # Unchanged pages, one for each label. They tell a load what a reused name means.
        self._examples: dict[object, Page] = {}

    def run(self, progress: Progress) -> int:
        """Returns how many documents were skipped."""
        skipped = 0
        with closing(Spool[Page]()) as changed:
            for page in self._changed(progress):
                changed.append(page)
            if changed:
                pages = chain(changed, self._examples.values())
                skipped = load_pages(self._corpus, pages, progress).skipped.counts.total()
        self._remove_labels()
        return skipped

    def _changed(self, progress: Progress) -> Iterator[Page]:
        origin, stored = self._origin, self._unseen.values()
        by_source = {(page.source, page.id_in_source): page for page in stored}
        # For an index that has been made anew, or whose UUID we may not read.
        by_text = {(LastRead.of(page).digest, page.id_in_source): page for page in stored}
        pages = read_index(self._index, parse_query(origin.query), origin.fields, SourceSummary())
        for page in counting(pages, progress, f"Reading {origin.name} again"):
            if isinstance(page, Skip) or not page.last_read:
                continue
            now, name = LastRead.of(page), page.id_in_source
            if not (old := by_source.get((page.source, name)) or by_text.get((now.digest, name))):
                yield page
                continue
            self._unseen.pop(old.key, None)
            if (last := LastRead.of(old)).fields in self._others:
                continue
            if now.given != last.given:
                yield page
            elif now != last or page.source not in (None, old.source):
                yield replace(page, labels=Labels())  # The page keeps the label that it has.
            elif self._corpus.relabellings and old.digest == now.digest and self._is_as_read(old):
                self._examples[page.source, now.category] = page

    def _is_as_read(self, page: Page) -> bool:
        """Whether nothing but relabelling has changed its label in the corpus."""
        last, labels = LastRead.of(page), page.labels
        return labels.score == last.score and labels.category in self._meanings(last.category)

    def _remove_labels(self) -> None:
        """From the pages whose document has none now, or one that the query leaves out."""
        index, fields, emptied = self._index, self._origin.fields, list[Page]()
        own = (page for page in self._unseen.values() if LastRead.of(page).fields == self._own)
        for batch in batched(own, 1000):
            query = {"ids": {"values": [page.id_in_source for page in batch]}}
            found = read_documents(index, index.scan(query, fields.paths), fields)
            now = {(it.source, it.id): it.labels.given for it in found if isinstance(it, Page)}
            for page in batch:
                last = LastRead.of(page).given
                if now.get((page.source, page.id_in_source), last) != last:
                    emptied.append(page)
        if emptied:
            unread, nothing = {"last_read": None}, dict.fromkeys(("last_read", "category", "score"))
            changes = ((p.key, nothing if self._is_as_read(p) else unread) for p in emptied)
            update_pages(self._corpus, changes)
            update_disagreements(self._corpus)


def _given_labels(corpus: Corpus) -> dict[str, Label | float]:
    return {p.key: p.labels.given for p in corpus.metadata(()) if p.labels.given is not None}
