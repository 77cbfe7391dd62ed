"""How a route declares itself: one decorator validates its input and describes it for OpenAPI."""

import re
from collections.abc import Iterable, Mapping
from contextlib import ExitStack
from dataclasses import dataclass, field
from functools import wraps
from typing import Any, TypeVar
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

import orjson
from pydantic import BaseModel, ValidationError
from werkzeug import Response
from werkzeug.http import HTTP_STATUS_CODES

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
        def handle(**arguments: Any) -> WSGIApplication:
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

    def _run(self, view: View, arguments: dict[str, Any]) -> WSGIApplication:
        if not self.waits:
            return as_response(view(**arguments), self.status)
        with ExitStack() as held:
            held.enter_context(service().waiting())
            answer = view(**arguments)
            is_stream = isinstance(answer, Response) and answer.is_streamed
            if is_stream and not answer.direct_passthrough:  # Not a file.
                answer.call_on_close(held.pop_all().close)
            return as_response(answer, self.status)


def operation_of(view: View | None) -> Operation | None:
    return getattr(view, "operation", None)


def path_prefix() -> str:
    """The path under which a reverse proxy offers the service, without a closing slash."""
    given = request.headers.get("X-Forwarded-Prefix", "").rstrip("/")
    return given if _PREFIX.fullmatch(given) else ""


def as_json(answer: Any) -> bytes:
    return orjson.dumps(answer, default=BaseModel.model_dump)


def as_response(answer: Any, status: int = 200) -> WSGIApplication:
    """A response stays as it is. Short JSON is sent without a `Response`, which is slow to make."""
    if callable(answer):
        return answer  # type: ignore[no-any-return]
    content = as_json(answer)
    if len(content) > SHORT_BYTES:
        return spooled_response([content], "application/json", status)

    def respond(_: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        headers = [("Content-Type", "application/json"), ("Content-Length", str(len(content)))]
        start_response(f"{status} {HTTP_STATUS_CODES[status]}", headers)
        return [content]

    return respond


def validated(schema: type[Schema], fields: Any, strict: bool = True) -> Schema:
    """Check `fields`. Those of a query or a form are all strings, and so cannot be `strict`."""
    try:
        return schema.model_validate(fields, strict=strict)
    except ValidationError as error:
        raise InvalidRequestError(error) from error
