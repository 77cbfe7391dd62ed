"""What the routes of one worker process share."""

import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import TypeVar

from classificoogle.context import Context
from classificoogle.domain.errors import ClassificoogleError
from classificoogle.engine.connection.client import Engine
from classificoogle.engine.corpus.store import Corpus, list_corpora
from classificoogle.runtime.sharing import is_shared
from classificoogle.service.http.access import Access
from classificoogle.service.http.metrics import ServiceMetrics
from classificoogle.service.serving.background import Background
from classificoogle.service.serving.registry import Registry

T = TypeVar("T")

# Requests that wait for another host. The server's other threads stay free for posted pages.
MOST_WAITING = 128


@dataclass(eq=False)
class Service:
    registry: Registry
    background: Background
    access: Access
    metrics: ServiceMetrics
    # Whether private addresses may be fetched.
    allow_private: bool = False
    # A thread that has classified keeps tables of up to 17 MB, so requests hand that work to these.
    classifying: ThreadPoolExecutor = field(default_factory=lambda: ThreadPoolExecutor(2))
    testing: ThreadPoolExecutor = field(default_factory=lambda: ThreadPoolExecutor(1))
    # Held while an upload is looked at, which takes a process.
    previewing: threading.Semaphore = field(default_factory=lambda: threading.Semaphore(2))
    _waiting: threading.Semaphore = field(default_factory=lambda: threading.Semaphore(MOST_WAITING))

    @property
    def engine(self) -> Engine:
        """Raises `no_engine` in a service of model files alone."""
        return self.registry.engine

    @property
    def context(self) -> Context:
        return Context(connect=lambda: self.engine)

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

    def classify(self, classify: Callable[..., T], *arguments: object) -> T:
        """Call a function that classifies one page, on the loop or on a thread kept for that."""
        if is_shared.get():
            return classify(*arguments)
        return self.classifying.submit(classify, *arguments).result()

    @contextmanager
    def waiting(self) -> Iterator[None]:
        """Hold this while waiting for another host, so that waiting cannot take every thread."""
        if not self._waiting.acquire(blocking=False):
            raise ClassificoogleError(
                "busy", "Too many requests are waiting for other hosts. Try again in a moment."
            )
        try:
            with self.metrics.waiting.track_inprogress():
                yield
        finally:
            self._waiting.release()


current_service: ContextVar[Service] = ContextVar("service")


def service() -> Service:
    """The state of the app that handles this request."""
    return current_service.get()
