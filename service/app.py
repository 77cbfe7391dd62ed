"""The WSGI app of one worker: it finds a request's route, checks access and calls the view."""

from collections.abc import Iterable, Mapping
from functools import lru_cache
from typing import Any
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from werkzeug import Response
from werkzeug.exceptions import NotFound
from werkzeug.routing import Map, Rule
from werkzeug.wsgi import get_path_info

from classificoogle.runtime.sharing import needs_own_thread
from classificoogle.service import search
from classificoogle.service.http.middleware import Middleware
from classificoogle.service.http.problems import answer_error
from classificoogle.service.http.routing import current_environ, request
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
from classificoogle.service.routes.operations import Operation, operation_of
from classificoogle.service.serving.state import Service, current_service
from classificoogle.service.web import pages

_API = (classify, uploads, groups, teacher, jobs, models, versions, corpora, review, search, health)
# A doubled slash gets a problem document, not a redirect in HTML.
_ROUTES = Map([routes.blueprint for routes in (*_API, pages)], merge_slashes=False)
# No route depends on the host.
_MATCHER = _ROUTES.bind("localhost")


def create_app(state: Service) -> WSGIApplication:
    search.web_search_of(state)  # Two requests that come at once must not each make one.

    def app(environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        environ["classificoogle.routes"] = _ROUTES
        current_service.set(state)
        before = current_environ.set(environ)
        try:
            response = _dispatch(state, environ)
        except NotFound as error:
            response = pages.not_found() or answer_error(error)
        except Exception as error:
            response = answer_error(error)
        finally:
            current_environ.reset(before)
        return response(environ, start_response)

    return Middleware(app, state.metrics)


def _dispatch(state: Service, environ: WSGIEnvironment) -> WSGIApplication:
    method = environ["REQUEST_METHOD"]
    rule, arguments, operation = _match(method, environ["PATH_INFO"])
    environ["classificoogle.record"]["route"] = rule.rule
    # Without one it is a web page. Those hold no data, and must open to ask for the token.
    if not (operation and operation.quick):
        needs_own_thread()
    if operation and not operation.public:
        state.access.check(environ, operation.changes, operation.any_local_user)
    if method == "OPTIONS":
        methods = _MATCHER.allowed_methods(request.path)
        return Response(headers={"Allow": ", ".join(sorted(methods))})
    response: WSGIApplication = rule.endpoint(**arguments)
    return response


@lru_cache(maxsize=64)
def _match(method: str, path_info: str) -> tuple[Rule, Mapping[str, Any], Operation | None]:
    path = get_path_info({"PATH_INFO": path_info}) or "/"
    rule, arguments = _MATCHER.match(path, method, return_rule=True)
    return rule, arguments, operation_of(rule.endpoint)
