"""Prometheus metrics. Each worker counts into files of its own, and a scrape adds them all up.

prometheus_client decides whether to count into files when it is first imported, by looking at the
environment. So nothing imports it before `count_into` is called.
"""

import collections
import os
from functools import cache, partial
from pathlib import Path

from classificoogle.domain.result import ModelVersion

MEDIA_TYPE = "text/plain; version=0.0.4; charset=utf-8"

_PREFIX = "classificoogle"
_CERTAIN = "none"
_SECONDS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60)


def count_into(folder: Path) -> None:
    """For the master process, before it forks any worker."""
    os.environ["PROMETHEUS_MULTIPROC_DIR"] = str(folder)


class ServiceMetrics:
    """One for each worker."""

    def __init__(self) -> None:
        from prometheus_client import Counter, Gauge, Histogram

        counter = partial(Counter, namespace=_PREFIX, registry=None)
        gauge = partial(Gauge, namespace=_PREFIX, registry=None, multiprocess_mode="livesum")
        histogram = partial(Histogram, namespace=_PREFIX, registry=None, buckets=_SECONDS)
        requests = counter("requests", "Requests answered.", ["method", "route", "status"])
        errors = counter("errors", "Failed requests and batch pages.", ["code"])
        pages = counter("pages", "Pages classified.", ["model", "uncertain"])
        answers = counter("answers", "The same, in detail.", ["model", "version", "reason"])
        seconds = histogram("request_seconds", "Time until the answer begins.", ["route"])
        # `labels` takes a lock and builds a key each time; all label values are from small sets.
        self._requests, self._errors = cache(requests.labels), cache(errors.labels)
        self._pages, self._seconds = cache(pages.labels), cache(seconds.labels)
        self._answers = cache(answers.labels)
        self.waiting = gauge("waiting_requests", "Requests that wait for another host.")
        gauge("workers", "Worker processes that are running.").set(1)

    def count_request(self, method: str, route: str, status: str, seconds: float) -> None:
        self._requests(method, route, status).inc()
        self._seconds(route).observe(seconds)

    def count_error(self, code: str) -> None:
        self._errors(code).inc()

    def count_page(self, model: ModelVersion, uncertain_because: str | None) -> None:
        self._pages(model.name, "true" if uncertain_because else "false").inc()
        self._answers(model.name, model.version, uncertain_because or _CERTAIN).inc()

    def answers_of(self, model: ModelVersion) -> collections.Counter[str | None]:
        """By `uncertain_because`, over all workers."""
        from prometheus_client import multiprocess

        counts: collections.Counter[str | None] = collections.Counter()
        for metric in multiprocess.MultiProcessCollector(None).collect():  # type: ignore[no-untyped-call]
            for _, labels, value, *_ in metric.samples:
                if (labels.get("model"), labels.get("version")) == (model.name, model.version):
                    counts[None if labels["reason"] == _CERTAIN else labels["reason"]] += int(value)
        return counts

    def of_all_workers(self) -> bytes:
        from prometheus_client import CollectorRegistry, generate_latest, multiprocess

        registry = CollectorRegistry()
        multiprocess.MultiProcessCollector(registry)  # type: ignore[no-untyped-call]
        return generate_latest(registry)


def forget_worker(pid: int) -> None:
    """Drop the gauges of a worker that has ended. Its counts stay in the totals."""
    from prometheus_client import multiprocess

    multiprocess.mark_process_dead(pid)  # type: ignore[no-untyped-call]
