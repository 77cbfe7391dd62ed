"""How a route declares itself: one decorator validates its input and describes it for OpenAPI."""

import re
from collections.abc import Iterable, Mapping
from contextlib import ExitStack
from dataclasses import dataclass, field
from functools import wraps
from typing import Any, TypeVar, cast
from wsgiref.types import StartResponse, WSGIEnvironment

import orjson
from pydantic import BaseModel, ValidationError
from werkzeug import Response

from classificoogle.runtime.spool import SHORT_BYTES
from classificoogle.service.http.bodies import (
    check_is_json,
    parse_json,
    spooled_response,
    whole_body,
)
from classificoogle.service.http.forms import single_values
from classificoogle.service.http.problems import InvalidRequestError
from classificoogle.service.http.routing import Blueprint, View, request
from classificoogle.service.serving.state import service

Schema = TypeVar("Schema", bound=BaseModel)
Json = dict[str, Any]

BINARY = {"type": "string", "format": "binary"}

_PREFIX = re.compile(r"(/[\w.~%+@-]+)+", re.ASCII)


@dataclass(frozen=True, slots=True)
class Operation:
    """Decorates a view, whose docstring is the route's summary and description.

    The view gets its path's variables, and `query` and `body` where they are declared. It returns
    a `Response`, or anything that orjson writes and that has the shape of `answer`.
    """

    blueprint: Blueprint
    method: str
    path: str
    answer: type[BaseModel] | None = None
    status: int = 200
    # The job that it answers with instead, as a 202, if its work takes long.
    slow_answer: type[BaseModel] | None = None
    query: type[BaseModel] | None = None
    body: type[BaseModel] | None = None
    # It changes something, and so needs the token whatever TOKEN_SCOPE is.
    changes: bool = False
    # It waits for the engine or another host. See `Service.waiting`.
    waits: bool = False
    # It may run on the event loop, as it calls `needs_own_thread` before whatever takes long.
    quick: bool = False
    # It tells nothing, and so never needs the token.
    public: bool = False
    # It classifies what the caller sends, so where the service's own user needs no token, the
    # machine's other users need none either. The view checks access again before it fetches.
    any_local_user: bool = False
    # Described but not checked here: what the view reads itself, and its other kinds of answer.
    # The mappings give a type or a JSON Schema for each media type.
    other_query: type[BaseModel] | None = None
    other_bodies: Mapping[str, Any] = field(default_factory=dict)
    other_answers: Mapping[str, Any] = field(default_factory=dict)

    def __call__(self, view: View) -> View:
        @wraps(view)
        def handle(**arguments: Any) -> Response:
            if self.query:
                query = single_values(self.query, request.args)
                arguments["query"] = validated(self.query, query, strict=False)
            if not self.body:
                return self._run(view, arguments)
            check_is_json()
            with whole_body() as body:
                arguments["body"] = validated(self.body, parse_json(body))
                return self._run(view, arguments)

        handle.operation = self  # type: ignore[attr-defined]
        self.blueprint.add(self.method, self.path, handle)
        return view

    def _run(self, view: View, arguments: dict[str, Any]) -> Response:
        if not self.waits:
            return self._response(view(**arguments))
        with ExitStack() as held:
            held.enter_context(service().waiting())
            response = self._response(view(**arguments))
            if response.is_streamed and not response.direct_passthrough:  # Not a file.
                response.call_on_close(held.pop_all().close)
            return response

    def _response(self, answer: Any) -> Response:
        return answer if isinstance(answer, Response) else json_response(answer, self.status)


def operation_of(view: View | None) -> Operation | None:
    return getattr(view, "operation", None)


def path_prefix() -> str:
    """The path under which a reverse proxy offers the service, without a closing slash."""
    given = request.headers.get("X-Forwarded-Prefix", "").rstrip("/")
    return given if _PREFIX.fullmatch(given) else ""


class _ShortResponse(Response):
    """Its headers are sent as they are, without werkzeug's copying and mending."""

    def __call__(self, environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        start_response(self.status, list(self.headers))
        return cast(list[bytes], self.response)


def json_response(answer: Any, status: int = 200) -> Response:
    content = orjson.dumps(answer, default=BaseModel.model_dump)
    if len(content) > SHORT_BYTES:
        return spooled_response([content], "application/json", status)
    return _ShortResponse(content, status, content_type="application/json")


def validated(schema: type[Schema], fields: Any, strict: bool = True) -> Schema:
    """Check `fields`. Those of a query or a form are all strings, and so cannot be `strict`."""
    try:
        return schema.model_validate(fields, strict=strict)
    except ValidationError as error:
        raise InvalidRequestError(error) from error
