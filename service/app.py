"""The Flask app of one worker."""

from collections.abc import Iterable
from functools import lru_cache
from typing import cast
from wsgiref.types import StartResponse, WSGIEnvironment

from flask import Flask, Request, Response
from werkzeug.exceptions import NotFound
from werkzeug.routing import Map, MapAdapter

from classificoogle.runtime.sharing import needs_own_thread
from classificoogle.service import search
from classificoogle.service.http.middleware import Middleware
from classificoogle.service.http.problems import answer_error
from classificoogle.service.routes import (
    classify,
    corpora,
    groups,
    health,
    jobs,
    models,
    review,
    teacher,
    uploads,
    versions,
)
from classificoogle.service.routes.operations import operation_of
from classificoogle.service.serving.state import Service
from classificoogle.service.web import pages


class App(Flask):
    """Calls its views itself: Flask's hooks, which it does not use, are slow even when empty."""

    def __init__(self, state: Service) -> None:
        super().__init__(__name__, static_folder=None)
        self.url_map.merge_slashes = False  # A problem document, not a redirect in HTML.
        self.extensions["classificoogle"] = self._state = state
        api = (classify, uploads, groups, teacher, jobs, models, versions, corpora, review)
        for routes in (*api, search, health, pages):
            self.register_blueprint(routes.blueprint)

    def create_url_adapter(self, request: Request | None) -> MapAdapter | None:
        return _adapter(self.url_map, request.method, request.path) if request else None

    def wsgi_app(self, environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        with self.request_context(environ) as context:
            try:
                response = self._dispatch(context.request)
            except NotFound as error:
                response = pages.not_found() or answer_error(error)
            except Exception as error:
                response = answer_error(error)
            return response(environ, start_response)

    def _dispatch(self, request: Request) -> Response:
        environ, rule = request.environ, request.url_rule
        if rule is None:
            needs_own_thread()
            raise request.routing_exception or NotFound
        environ["classificoogle.record"]["route"] = rule.rule
        view = self.view_functions[rule.endpoint]
        operation = operation_of(view)
        if not (operation and operation.quick):
            needs_own_thread()
        if operation:
            if not operation.public:
                self._state.access.check(environ, operation.changes, operation.any_local_user)
        # The web pages hold no data, and must open under any name to ask for the token.
        elif request.blueprint != pages.blueprint.name:
            self._state.access.check(environ)
        if request.method == "OPTIONS":
            methods = _adapter(self.url_map, request.method, request.path).allowed_methods()
            return Response(headers={"Allow": ", ".join(sorted(methods))})
        return cast(Response, view(**request.view_args or {}))


def create_app(state: Service) -> Middleware:
    return Middleware(App(state).wsgi_app, state.metrics)


@lru_cache(maxsize=64)
def _adapter(routes: Map, method: str, path: str) -> MapAdapter:
    """No route depends on the host or the query."""
    return routes.bind("localhost", default_method=method, path_info=path)
