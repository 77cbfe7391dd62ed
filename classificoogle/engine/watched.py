"""The engine as a worker uses it: a request does not wait for one that has stalled."""

import math
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, wait
from contextlib import suppress
from functools import partial
from typing import Any, TypeVar

from elasticsearch import Elasticsearch

from classificoogle.domain.errors import ClassificoogleError
from classificoogle.engine.connection.client import Engine
from classificoogle.engine.connection.cluster import Cluster
from classificoogle.engine.connection.failures import unavailable
from classificoogle.engine.models import ModelStore

T = TypeVar("T")

# An engine that has not answered for this long counts as down, though no request has failed yet.
SILENCE_SECONDS = 10

_LOOK_SECONDS = 0.5


class WatchedEngine(Engine):
    """A call may take long, as on a large corpus, while the engine answers a trivial search."""

    def __init__(self, cluster: Cluster) -> None:
        super().__init__(cluster, waits_for_shards=False)
        # With connections of their own, which slow calls cannot use up.
        self._probes = ModelStore(Engine(cluster, waits_for_shards=False))
        self._watched: Elasticsearch | None = None
        self._silent_since = math.inf
        self._probed_at = -math.inf
        self._lock = threading.Lock()

    @property
    def client(self) -> Elasticsearch:
        if self._watched is None:
            client = self._await(lambda: super(WatchedEngine, self).client)
            with self._lock:
                if self._watched is None:
                    # Every copy that `options` makes shares the transport.
                    send = partial(self._await, client.transport.perform_request)
                    client.transport.perform_request = send  # type: ignore[method-assign]
                    self._watched = client
        return self._watched

    def _await(self, function: Callable[..., T], *arguments: Any, **options: Any) -> T:
        """A call that is given up on goes on in its thread, until its own time-out."""
        if self._silent_since < math.inf:
            self._check()
        outcome: Future[T] = Future()

        def call() -> None:
            try:
                outcome.set_result(function(*arguments, **options))
            except BaseException as error:
                outcome.set_exception(error)

        threading.Thread(target=call, name="engine", daemon=True).start()
        while not wait([outcome], _LOOK_SECONDS).done:
            self._check()
        return outcome.result()

    def _check(self) -> None:
        with self._lock:
            now = time.monotonic()
            pause = SILENCE_SECONDS if self._silent_since < math.inf else _LOOK_SECONDS
            if now - self._probed_at > pause:
                self._probed_at, self._silent_since = now, min(self._silent_since, now)
                threading.Thread(target=self._probe, name="probe", daemon=True).start()
            if now - self._silent_since > SILENCE_SECONDS:
                raise unavailable(f"{self.cluster} has not answered for {SILENCE_SECONDS} s.")

    def _probe(self) -> None:
        with suppress(ClassificoogleError):  # The calls themselves will report it.
            self._probes.active()
        with self._lock:
            self._silent_since = math.inf
