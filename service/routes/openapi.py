"""The OpenAPI document, made from the routes' declarations and their pydantic types."""

import inspect
import re
from collections.abc import Callable, Iterator, Mapping
from importlib.metadata import version
from typing import Any

from pydantic import BaseModel
from pydantic.json_schema import models_json_schema
from werkzeug.routing import Map

from classificoogle.domain.names import NAME_PATTERN
from classificoogle.service.http import problems
from classificoogle.service.http.routing import View
from classificoogle.service.routes.operations import Json, Operation, operation_of
from classificoogle.service.schemas.common import Problem

_REFERENCE = "#/components/schemas/{model}"
_VARIABLE = re.compile(r"<(\w+)>")
_PATTERNS = {"model": f"^{NAME_PATTERN}(@{NAME_PATTERN})?$", "file": r"^[a-z]+\.[a-z]+$"}
_TOKEN: Json = {"token": []}
_NO_TOKEN: Json = {}


def document(routes: Map, needs_token: Callable[[bool, bool], bool], prefix: str) -> Json:
    """`needs_token` takes an operation's `changes` and `any_local_user`."""
    paths: dict[str, Json] = {}
    types: set[type[BaseModel]] = {Problem}
    for view in (rule.endpoint for rule in routes.iter_rules()):
        if operation := operation_of(view):
            path = paths.setdefault(_VARIABLE.sub(r"{\1}", operation.path), {})
            described = path[operation.method.lower()] = _describe(operation, view)
            if not operation.public and needs_token(operation.changes, operation.any_local_user):
                described["security"] = [_TOKEN]
            elif operation.changes:
                described["security"] = [_TOKEN, _NO_TOKEN]
            types.update(_types_of(operation))
    ordered = sorted(types, key=lambda schema: schema.__name__)
    _, schemas = models_json_schema(
        [(schema, "validation") for schema in ordered], ref_template=_REFERENCE
    )
    return {
        "openapi": "3.1.0",
        "info": {
            "title": "Classificoogle",
            "summary": "Classify web pages into your own categories.",
            "version": version("classificoogle"),
        },
        "servers": [{"url": prefix or "/"}],
        "security": [_TOKEN, _NO_TOKEN],
        "paths": paths,
        "components": {
            "schemas": schemas["$defs"],
            "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}},
        },
    }


def _describe(operation: Operation, view: View) -> Json:
    summary, _, description = (inspect.getdoc(view) or "").partition("\n\n")
    answer: Json = {"description": "Done.", "content": _content(_answers(operation))}
    responses = {str(operation.status): answer}
    if job := operation.answer if operation.status == 202 else operation.slow_answer:
        responses["202"] = {
            "description": "Started. Location names the job.",
            "headers": {"Location": {"required": True, "schema": {"type": "string"}}},
            "content": _content({"application/json": job}),
        }
    failure = {"description": "Failed.", "content": _content({problems.MEDIA_TYPE: Problem})}
    described: Json = {
        "operationId": view.__name__,
        "summary": summary,
        "description": " ".join(description.split()),
        "tags": [operation.blueprint.name],
        "parameters": list(_parameters(operation)),
        "responses": responses | {"4XX": failure, "5XX": failure},
    }
    if bodies := _bodies(operation):
        described["requestBody"] = {"required": True, "content": _content(bodies)}
    return described


def _parameters(operation: Operation) -> Iterator[Json]:
    for name in _VARIABLE.findall(operation.path):
        schema = {"type": "string", "pattern": _PATTERNS.get(name, f"^{NAME_PATTERN}$")}
        yield {"name": name, "in": "path", "required": True, "schema": schema}
    if query := operation.query or operation.other_query:
        fields = query.model_json_schema()
        for name, field in fields["properties"].items():
            # A query has no null: the parameter is left out instead.
            schema = {**field.pop("anyOf", [{}])[0], **field}
            if schema.get("default") is None:
                schema.pop("default", None)
            yield {
                "name": name,
                "in": "query",
                "required": name in fields.get("required", ()),
                "description": schema.pop("description", ""),
                "schema": schema,
            }


def _bodies(operation: Operation) -> Json:
    own = {"application/json": operation.body} if operation.body else {}
    return {**own, **operation.other_bodies}


def _answers(operation: Operation) -> Json:
    own = {"application/json": operation.answer} if operation.answer else {}
    return {**own, **operation.other_answers}


def _types_of(operation: Operation) -> list[type[BaseModel]]:
    schemas = (*_bodies(operation).values(), *_answers(operation).values(), operation.slow_answer)
    return [schema for schema in schemas if isinstance(schema, type)]


def _content(schemas: Mapping[str, Any]) -> Json:
    return {
        media_type: {
            "schema": {"$ref": _REFERENCE.format(model=schema.__name__)}
            if isinstance(schema, type)
            else schema
        }
        for media_type, schema in schemas.items()
    }
