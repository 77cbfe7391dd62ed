"""The routes for operators: health, metrics and the API's description. None asks the engine."""

from functools import partial
from importlib.metadata import version
from typing import Literal

from werkzeug import Response

from classificoogle.domain.errors import ClassificoogleError
from classificoogle.runtime.compiled import ADVICE, is_compiled
from classificoogle.service.http import metrics
from classificoogle.service.http.routing import Blueprint, request
from classificoogle.service.routes import openapi
from classificoogle.service.routes.operations import Json, Operation, path_prefix
from classificoogle.service.schemas.common import ModelVersion, Schema
from classificoogle.service.serving.state import service

blueprint = Blueprint("operations")

_RELEASE = version("classificoogle")
_ENGINE_STATES = {True: "up", False: "down", None: "none"}


class Status(Schema):
    status: Literal["ok"]


class Health(Schema):
    status: Literal["ok", "degraded"]
    """Degraded while the engine is down or there is no model."""
    engine: Literal["up", "down", "none"]
    models: list[ModelVersion]
    """Those that classify even without the engine."""
    release: str
    compiled: bool
    """False if it was installed without a C compiler. It then gives the same answers, slowly."""
    advice: str | None = None
    """How to get it compiled. Present only if it is not."""


@Operation(blueprint, "GET", "/health", answer=Health)
def get_health() -> Json:
    """Show the state of the engine and the models being served."""
    registry = service().registry
    models = [model.info.reference for model in registry.served()]
    engine = _ENGINE_STATES[registry.engine_is_up]
    status = "ok" if models and engine != "down" else "degraded"
    return {
        "status": status,
        "engine": engine,
        "models": models,
        "release": _RELEASE,
        "compiled": is_compiled(),
        **({} if is_compiled() else {"advice": ADVICE}),
    }


@Operation(blueprint, "GET", "/health/live", answer=Status, public=True)
def get_liveness() -> Json:
    """Answer as long as a worker runs."""
    return {"status": "ok"}


@Operation(blueprint, "GET", "/health/ready", answer=Status, public=True)
def get_readiness() -> Json:
    """Answer 200 if there is a model to classify with, and 503 if not.

    The engine does not count, since classifying does not need it.
    """
    if not service().registry.cache.keys_in_order():
        raise ClassificoogleError(
            "not_ready", "There is no model yet. Make one with `classificoogle train`."
        )
    return {"status": "ok"}


@Operation(blueprint, "GET", "/metrics", other_answers={"text/plain": {"type": "string"}})
def get_metrics() -> Response:
    """Give Prometheus the sums of all workers."""
    return Response(service().metrics.of_all_workers(), content_type=metrics.MEDIA_TYPE)


@Operation(
    blueprint, "GET", "/openapi.json", other_answers={"application/json": {"type": "object"}}
)
def get_openapi() -> Json:
    """Describe this API, with the routes on which this caller needs the token."""
    needs_token = partial(service().access.needs_token, request.environ)
    return openapi.document(request.environ["classificoogle.routes"], needs_token, path_prefix())
