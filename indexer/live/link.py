"""Between an index that is annotated and its corpus: doubts go one way, and answers the other."""

import logging
import time
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

from classificoogle.domain.errors import ClassificoogleError
from classificoogle.domain.labels import DOUBTFUL
from classificoogle.domain.page import Page
from classificoogle.engine.connection.client import Engine
from classificoogle.engine.corpus.doubtful import make_room, room_for
from classificoogle.engine.corpus.store import Corpus
from classificoogle.engine.external.index import Address, ExternalIndex, narrowed
from classificoogle.indexer.live.answers import Answers, revision_of_answers
from classificoogle.indexer.live.origins import Origin, origins_of, source_cluster
from classificoogle.indexer.load import load_pages
from classificoogle.indexer.sources.index import read_documents
from classificoogle.reading.cleaning import content_digest
from classificoogle.runtime import settings

# A load into a large corpus takes a while, and must not hold up the annotating.
_PAUSE_PER_SECOND_OF_LOADING = 4

_log = logging.getLogger(__name__)


class Link:
    """It holds only for the indices that the corpus was loaded from.

    No document is copied that the query or the alias of those loads leaves out.
    """

    def __init__(self) -> None:
        # None while there is no link.
        self.answers: Answers | None = None
        self._corpus: Corpus | None = None
        self._loaded: list[tuple[Origin, ExternalIndex]] = []
        self._revision: object = None
        self._sends_at = 0.0
        self._has_warned = self._has_checked_scope = False

    def update(self, engine: Engine, corpus: str, index: ExternalIndex) -> None:
        """Look again, since the corpus and the index may each be deleted or made anew."""
        try:
            self._corpus = Corpus.open(engine, corpus)
            named = [(it, own) for it in origins_of(self._corpus) if (own := _shared(index, it))]
            self._loaded = [(it, own) for it, own in named if it.cluster == source_cluster()]
            if not self._loaded:
                self.answers = self._revision = None
                if named and not self._has_warned:
                    self._has_warned = True
                    _warn_of_cluster(corpus, named[-1][0])
            elif (revision := revision_of_answers(self._corpus)) != self._revision:
                self.answers, self._revision = Answers.of(self._corpus), revision
        except ClassificoogleError as error:
            if error.code != "corpus_not_found":
                raise
            self.answers = self._revision = None

    def send(self, doubtful: deque[Address], most: int) -> int:
        """Take as many of the latest as review has room for. Returns how many pages it added."""
        corpus, started = self._corpus, time.monotonic()
        if not corpus or self.answers is None or not doubtful or started < self._sends_at:
            return 0
        if most and not self._has_checked_scope:
            self._has_checked_scope = True
            if all(origin.leaves_out_unlabelled(index) for origin, index in self._loaded):
                _warn_of_query(self._loaded[-1][0])
        room, new = room_for(corpus, most), dict[object, Page]()
        while doubtful and len(new) < room:
            latest = [doubtful.pop() for _ in range(min(room - len(new), len(doubtful)))]
            new |= {(p.source, p.id): p for p in self._read(latest) if _is_new(corpus, p)}
        if not new:
            return 0
        pages = list(new.values())[: make_room(corpus, len(new), most)]
        added = load_pages(corpus, (replace(page, chosen_as=DOUBTFUL) for page in pages)).added
        now = time.monotonic()
        self._sends_at = now + _PAUSE_PER_SECOND_OF_LOADING * (now - started)
        return added

    def _read(self, addresses: list[Address]) -> Iterator[Page]:
        """Through the name that was loaded, since an alias may have a filter."""
        for origin, index in self._loaded:
            for name in {at.index for at in addresses} & index.mappings.keys():
                ids = {"ids": {"values": [at.id for at in addresses if at.index == name]}}
                query = narrowed(origin.scope, {"term": {"_index": name}}, ids)
                found = read_documents(index, index.scan(query, origin.fields.paths), origin.fields)
                yield from (page for page in found if isinstance(page, Page))


def _shared(index: ExternalIndex, origin: Origin) -> ExternalIndex | None:
    """What the origin's name stands for, if some concrete index is behind both."""
    with suppress(ClassificoogleError):  # It is gone, or this user may not see it.
        other = index if origin.name == index.name else ExternalIndex(index.engine, origin.name)
        return other if other.mappings.keys() & index.mappings.keys() else None
    return None


def _warn_of_cluster(corpus: str, origin: Origin) -> None:
    _log.warning(
        "No document is sent to review, and no answer is written: the corpus %s was loaded from %s "
        "with %sSOURCE_ES_URL %s. If this is the same cluster, do likewise, or load it again.",
        corpus,
        origin.name,
        settings.PREFIX,
        f"set to {origin.cluster}" if origin.cluster else "unset",
    )


def _warn_of_query(origin: Origin) -> None:
    field = origin.fields.label_path
    _log.warning(
        "No document is sent to review: the load from %s leaves out all that have no label. If "
        "its query names the labels to take, load again with one that names those to leave out, "
        "as in '%s:* AND NOT %s:Unwanted'.",
        origin,
        field,
        field,
    )


def _is_new(corpus: Corpus, page: Page) -> bool:
    """A document that has a label needs no review: training takes it up."""
    named = {"multi_match": {"query": page.id, "fields": ["id", "source_id"]}}
    own = {"bool": {"filter": [named, {"term": {"source": page.source or ""}}]}}
    same = {"bool": {"should": [own, {"term": {"digest": content_digest(page)}}]}}
    return page.labels.given is None and not corpus.count(same)
