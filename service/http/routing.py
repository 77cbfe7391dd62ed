"""Groups of routes, and the request that a view is answering."""

from collections.abc import Callable, Iterator
from contextvars import ContextVar
from typing import Any, cast
from wsgiref.types import WSGIEnvironment

from werkzeug import Request
from werkzeug.local import LocalProxy
from werkzeug.routing import Map, Rule, RuleFactory

View = Callable[..., Any]


class Blueprint(RuleFactory):
    """Routes that belong together. The endpoint of each is its view."""

    def __init__(self, name: str) -> None:
        self.name = name
        self._routes: list[tuple[str, str, View]] = []

    def add(self, method: str, path: str, view: View) -> None:
        self._routes.append((method, path, view))

    def get_rules(self, map: Map) -> Iterator[Rule]:  # noqa: A002
        for method, path, view in self._routes:
            yield Rule(path, endpoint=view, methods=[method, "OPTIONS"])


current_environ: ContextVar[WSGIEnvironment] = ContextVar("environ")
# Made at each use, and slow to make: what every request runs through reads the environ instead.
request = cast(Request, LocalProxy(lambda: Request(current_environ.get(), populate_request=False)))
