"""What the routes of one worker process share."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import cast

from flask import current_app

from classificoogle.context import Context
from classificoogle.domain.errors import ClassificoogleError
from classificoogle.domain.page import Page, content_size
from classificoogle.engine.connection.client import Engine
from classificoogle.engine.corpus.store import Corpus, list_corpora
from classificoogle.fetching.fetcher import Fetched
from classificoogle.service.http.access import Access
from classificoogle.service.http.bodies import body_bytes
from classificoogle.service.http.lanes import LANES, Lane, lane_of
from classificoogle.service.http.metrics import ServiceMetrics
from classificoogle.service.serving.background import Background
from classificoogle.service.serving.page_memory import turn_of
from classificoogle.service.serving.registry import Registry

# More would only share the same core, and a large page takes many times its size in memory.
MOST_READING = 2


@dataclass
class Service:
    registry: Registry
    background: Background
    access: Access
    metrics: ServiceMetrics
    # Whether private addresses may be fetched.
    allow_private: bool = False
    # Held while a page is parsed.
    reading: threading.Semaphore = field(default_factory=lambda: threading.Semaphore(MOST_READING))
    # Held while models are tested on many pages.
    testing: threading.Lock = field(default_factory=threading.Lock)
    # Held while an upload is looked at, which takes a process.
    previewing: threading.Semaphore = field(default_factory=lambda: threading.Semaphore(2))
    # Held while a model's file is put together, to be downloaded.
    packing: threading.Lock = field(default_factory=threading.Lock)
    _waiting: dict[Lane, threading.Semaphore] = field(
        default_factory=lambda: {lane: threading.Semaphore(lane.waiting) for lane in LANES}
    )

    @property
    def engine(self) -> Engine:
        """Raises `no_engine` in a service of model files alone."""
        return self.registry.engine

    @property
    def context(self) -> Context:
        return Context(connect=lambda: self.engine, reading=self.reading)

    def corpus(self, name: str | None = None) -> Corpus:
        """The corpus of that name, else the default model's, else the only one."""
        engine = self.engine
        if name is not None:
            return Corpus.open(engine, name)
        names = list_corpora(engine)
        if default := self.default_corpus(names):
            return Corpus.open(engine, default)
        if not names:
            raise ClassificoogleError(
                "corpus_not_found", "There is no corpus yet. Make one with `classificoogle load`."
            )
        raise ClassificoogleError("bad_request", f"Name a corpus: {', '.join(names)}.")

    def default_corpus(self, names: list[str]) -> str | None:
        """Which of these corpora is meant when a request names none."""
        own = {model.info.corpus for model in self.registry.served()}
        if model := self.registry.at_hand(self.registry.default or ""):
            own = {model.info.corpus}
        candidates = [name for name in names if name in own] or names
        # A model that was made from category names has an empty corpus.
        if len(names) > 1 and not all(self.corpus(name).has_pages for name in candidates):
            filled = [name for name in names if self.corpus(name).has_pages]
            candidates = [name for name in candidates if name in filled] or filled or candidates
        return candidates[0] if len(candidates) == 1 else None

    @contextmanager
    def reading_of(self, page: Page | Fetched | ClassificoogleError) -> Iterator[None]:
        """Hold this while a page is read. A large one waits first, which leaves others a place."""
        with turn_of(_size_of(page)), self.reading:
            yield

    @contextmanager
    def waiting(self) -> Iterator[None]:
        """Hold this while waiting for another host, so that waiting cannot take every thread."""
        places = self._waiting[lane_of(body_bytes())]
        if not places.acquire(blocking=False):
            raise ClassificoogleError(
                "busy", "Too many requests are waiting for other hosts. Try again in a moment."
            )
        try:
            with self.metrics.waiting.track_inprogress():
                yield
        finally:
            places.release()


def _size_of(page: Page | Fetched | ClassificoogleError) -> int:
    if isinstance(page, Page):
        return content_size(page) + len(page.url or "")
    return len(page.html) if isinstance(page, Fetched) else 0


def service() -> Service:
    """The state of the app that handles this request."""
    return cast(Service, current_app.extensions["classificoogle"])
