"""Between an index that is annotated and its corpus: doubts go one way, and answers the other."""

import time
from collections import deque
from contextlib import suppress
from dataclasses import replace

from classificoogle.domain.errors import ClassificoogleError
from classificoogle.domain.labels import DOUBTFUL
from classificoogle.domain.page import Page
from classificoogle.engine.connection.client import Engine
from classificoogle.engine.corpus.doubtful import make_room
from classificoogle.engine.corpus.store import Corpus
from classificoogle.engine.external.fields import Fields
from classificoogle.engine.external.index import Address, ExternalIndex
from classificoogle.indexer.live.answers import Answers, revision_of_answers
from classificoogle.indexer.live.origins import origins_of, source_cluster
from classificoogle.indexer.load import load_pages
from classificoogle.indexer.sources.index import read_documents
from classificoogle.reading.cleaning import content_digest

# A load into a large corpus takes a while, and must not hold up the annotating.
_PAUSE_PER_SECOND_OF_LOADING = 4


class Link:
    """It holds only for the indices that the corpus was loaded from. No other's text is copied."""

    def __init__(self) -> None:
        # None while there is no link.
        self.answers: Answers | None = None
        self._corpus: Corpus | None = None
        # By concrete index, as the corpus reads it.
        self._fields: dict[str, Fields] = {}
        self._revision: object = None
        self._sends_at = 0.0

    def update(self, engine: Engine, corpus: str, index: ExternalIndex) -> None:
        """Look again, since the corpus and the index may each be deleted or made anew."""
        fields: dict[str, Fields] = {}
        try:
            self._corpus = Corpus.open(engine, corpus)
            for origin in origins_of(self._corpus):
                if origin.cluster == source_cluster():
                    fields |= dict.fromkeys(_shared(index, origin.name), origin.fields)
            if not fields:
                self.answers = self._revision = None
            elif (revision := revision_of_answers(self._corpus)) != self._revision:
                self.answers, self._revision = Answers.of(self._corpus), revision
        except ClassificoogleError as error:
            if error.code != "corpus_not_found":
                raise
            self.answers = self._revision = None
        self._fields = fields

    def send(self, index: ExternalIndex, doubtful: deque[Address], most: int) -> int:
        """Take as many of the latest as review has room for. Returns how many pages it added."""
        corpus, started = self._corpus, time.monotonic()
        if not corpus or self.answers is None or started < self._sends_at:
            return 0
        pages: list[Page] = []
        for _ in range(make_room(corpus, min(len(doubtful), most), most) if doubtful else 0):
            if fields := self._fields.get((at := doubtful.pop()).index):
                found = read_documents(index, index.read_again([at], fields.paths), fields)
                pages += (
                    page for page in found if isinstance(page, Page) and _is_new(corpus, page)
                )
        if not pages:
            return 0
        added = load_pages(corpus, (replace(page, chosen_as=DOUBTFUL) for page in pages)).added
        now = time.monotonic()
        self._sends_at = now + _PAUSE_PER_SECOND_OF_LOADING * (now - started)
        return added


def _shared(index: ExternalIndex, name: str) -> set[str]:
    """The concrete indices that are also behind that name."""
    if name == index.name:
        return set(index.mappings)
    with suppress(ClassificoogleError):  # It is gone, or this user may not see it.
        return ExternalIndex(index.engine, name).mappings.keys() & index.mappings.keys()
    return set()


def _is_new(corpus: Corpus, page: Page) -> bool:
    """A document that has a label needs no review: training takes it up."""
    named = {"multi_match": {"query": page.id, "fields": ["id", "source_id"]}}
    own = {"bool": {"filter": [named, {"term": {"source": page.source or ""}}]}}
    same = {"bool": {"should": [own, {"term": {"digest": content_digest(page)}}]}}
    return page.labels.given is None and not corpus.count(same)
