"""What every request gets, whatever its route: an id, security headers, a count and a log line."""

import random
import re
from collections.abc import Iterable
from time import perf_counter
from typing import Any
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from classificoogle.service.http.logs import log_level, write_line
from classificoogle.service.http.metrics import ServiceMetrics

# A response that sets one of these itself, as the web pages do, keeps its own.
HEADERS = {
    "Content-Security-Policy": "default-src 'none'; frame-ancestors 'none'",
    "Cache-Control": "no-store",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "X-Frame-Options": "DENY",
}

_REQUEST_ID = re.compile(r"[A-Za-z0-9._=-]{1,128}")
_METHODS = frozenset({"GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS"})


def new_request_id() -> str:
    return random.getrandbits(64).to_bytes(8).hex()


class Middleware:
    """WSGI middleware. The app adds to the record in `environ["classificoogle.record"]`."""

    def __init__(self, app: WSGIApplication, metrics: ServiceMetrics) -> None:
        self._app = app
        self._metrics = metrics
        self._logs_requests = log_level() == "info"

    def __call__(self, environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        started = perf_counter()
        given, method = environ.get("HTTP_X_REQUEST_ID"), environ["REQUEST_METHOD"]
        # The route's pattern stands for the path, and no query is kept: either may hold a secret.
        record = environ["classificoogle.record"] = {
            "request_id": given if given and _REQUEST_ID.fullmatch(given) else new_request_id(),
            "client": environ.get("REMOTE_ADDR"),
            "method": method if method in _METHODS else "other",
            "route": "unknown",
        }

        def start(status: str, headers: list[tuple[str, str]], exc_info: Any = None) -> Any:
            own = dict(headers)
            headers += [header for header in HEADERS.items() if header[0] not in own]
            headers.append(("X-Request-Id", record["request_id"]))
            self._finish(record, status[:3], perf_counter() - started)
            return start_response(status, headers, exc_info)

        return self._app(environ, start)

    def _finish(self, record: dict[str, Any], status: str, seconds: float) -> None:
        self._metrics.count_request(record["method"], record["route"], status, seconds)
        if "code" in record:
            self._metrics.count_error(record["code"])
        if self._logs_requests or status >= "500":
            record["status"], record["ms"] = int(status), int(seconds * 100_000) / 100
            write_line("error" if status >= "500" else "info", "request", record)
