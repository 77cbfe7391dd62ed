"""Prometheus metrics. Each worker counts into files of its own, and a scrape adds them all up."""

import os
from functools import cache
from pathlib import Path

from prometheus_client import (
    CollectorRegistry,
    Counter,
    Gauge,
    Histogram,
    generate_latest,
    multiprocess,
    values,
)

MEDIA_TYPE = "text/plain; version=0.0.4; charset=utf-8"

_SECONDS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60)


class ServiceMetrics:
    """One for each worker. All workers of a service name the same `folder`."""

    def __init__(self, folder: Path) -> None:
        self._folder = str(folder)
        # The client has no argument for this: it looks at the environment when it is imported.
        os.environ["PROMETHEUS_MULTIPROC_DIR"] = self._folder
        values.ValueClass = values.MultiProcessValue()  # type: ignore[no-untyped-call]
        # `labels` takes a lock and builds a key each time; all label values are from small sets.
        self._requests = cache(
            _counter("requests", "Requests answered.", "method", "route", "status").labels
        )
        self._errors = cache(_counter("errors", "Failed requests and batch pages.", "code").labels)
        self._pages = cache(_counter("pages", "Pages classified.", "model", "uncertain").labels)
        self._seconds = cache(
            Histogram(
                "classificoogle_request_seconds",
                "Time until the answer begins.",
                ["route"],
                registry=None,
                buckets=_SECONDS,
            ).labels
        )
        self.waiting = _gauge("waiting_requests", "Requests that wait for another host.")
        _gauge("workers", "Worker processes that are running.").set(1)

    def count_request(self, method: str, route: str, status: str, seconds: float) -> None:
        self._requests(method, route, status).inc()
        self._seconds(route).observe(seconds)

    def count_error(self, code: str) -> None:
        self._errors(code).inc()

    def count_page(self, model: str, uncertain: bool) -> None:
        self._pages(model, "true" if uncertain else "false").inc()

    def of_all_workers(self) -> bytes:
        registry = CollectorRegistry()
        multiprocess.MultiProcessCollector(registry, self._folder)  # type: ignore[no-untyped-call]
        return generate_latest(registry)


def forget_worker(folder: Path, pid: int) -> None:
    """Drop the gauges of a worker that has ended. Its counts stay in the totals."""
    multiprocess.mark_process_dead(pid, str(folder))  # type: ignore[no-untyped-call]


def _counter(name: str, about: str, *labels: str) -> Counter:
    return Counter(f"classificoogle_{name}", about, labels, registry=None)


def _gauge(name: str, about: str) -> Gauge:
    return Gauge(f"classificoogle_{name}", about, registry=None, multiprocess_mode="livesum")
