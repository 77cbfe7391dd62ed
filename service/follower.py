"""Metrics and a health check for `annotate --follow`. They hold counts and codes, and no text."""

import json
import threading
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import TYPE_CHECKING

from classificoogle.domain.uncertainty import shares_by_reason
from classificoogle.service.hosting.workers import base_url, listen
from classificoogle.service.http.metrics import MEDIA_TYPE
from classificoogle.workflows.annotating import Follower

if TYPE_CHECKING:  # Only then, for the reason that `http.metrics` gives.
    from prometheus_client import Metric

_PREFIX = "classificoogle_follower"


class _Metrics:
    def __init__(self, follower: Follower) -> None:
        self._follower = follower

    def collect(self) -> Iterator["Metric"]:
        from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily

        follower = self._follower
        summary, info = follower.summary, follower.options.model.info
        recent = Counter(summary.recent.copy())
        for name, about, count in (
            ("annotated", "Documents that got a result.", summary.annotated),
            ("uncertain", "Of those, the uncertain ones.", summary.uncertain),
            ("reviewed", "Of those, the ones with a person's answer.", summary.reviewed),
            ("skipped", "Documents that got none.", sum(summary.skipped.counts.copy().values())),
            ("sent_to_review", "Doubtful documents added to the corpus.", summary.sent_to_review),
        ):
            yield CounterMetricFamily(f"{_PREFIX}_{name}", about, count)
        yield GaugeMetricFamily(f"{_PREFIX}_healthy", "As /health.", not follower.problem)
        yield GaugeMetricFamily(f"{_PREFIX}_recent_documents", "In the shares.", recent.total())
        model = GaugeMetricFamily(f"{_PREFIX}_model", "In use.", labels=["model", "version"])
        model.add_metric([info.name, info.version], 1)
        yield model
        for name, about, shares in (
            ("share", "Of the latest documents.", shares_by_reason(recent) if recent else {}),
            ("share_at_training", "Of pages held out by site.", info.uncertain_shares or {}),
        ):
            gauge = GaugeMetricFamily(f"{_PREFIX}_uncertain_{name}", about, labels=["reason"])
            for reason, share in shares.items():
                gauge.add_metric([reason], share)
            yield gauge


@contextmanager
def monitored(follower: Follower, host: str, port: int) -> Iterator[str]:
    """Answer /metrics and /health from a thread. Gives the base URL."""
    from prometheus_client import generate_latest

    class Handler(BaseHTTPRequestHandler):
        timeout = 10

        def do_GET(self) -> None:
            path, problem = self.path.partition("?")[0], follower.problem
            if path == "/metrics":
                self._answer(200, MEDIA_TYPE, generate_latest(_Metrics(follower)))
            elif path == "/health":
                body = json.dumps({"status": problem or "ok"}).encode()
                self._answer(503 if problem else 200, "application/json", body)
            else:
                self._answer(404, "text/plain", b"There are only /metrics and /health.\n")

        def _answer(self, status: int, media_type: str, body: bytes) -> None:
            self.send_response(status)
            self.send_header("Content-Type", media_type)
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *_: object) -> None:
            """A scrape is no news."""

    with listen(host, port) as listener:
        server = ThreadingHTTPServer((host, port), Handler, bind_and_activate=False)
        server.socket.close()
        server.socket = listener
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield base_url(listener)
        finally:
            server.shutdown()
