"""The routes that show and train models."""

from contextlib import suppress

from werkzeug import Response

from classificoogle.domain.errors import ClassificoogleError
from classificoogle.domain.uncertainty import shares_by_reason
from classificoogle.engine.connection.failures import EngineError
from classificoogle.engine.models import ModelStore
from classificoogle.methods.general_topics import general_topics
from classificoogle.methods.info import ModelInfo
from classificoogle.methods.registry import Choices, installed_methods, methods
from classificoogle.service.http.routing import Blueprint
from classificoogle.service.routes.jobs import started
from classificoogle.service.routes.operations import Json, Operation
from classificoogle.service.schemas import models as schemas
from classificoogle.service.schemas.jobs import Job
from classificoogle.service.serving.registry import Registry
from classificoogle.service.serving.state import service
from classificoogle.workflows import models as workflow
from classificoogle.workflows.training import (
    descriptions_of,
    plan_retraining,
    plan_training,
    start_training,
)

blueprint = Blueprint("models")


@Operation(blueprint, "GET", "/models", answer=schemas.Models, waits=True)
def list_models() -> Json:
    """List every version of every model.

    While the engine is down, it lists those that are being served.
    """
    registry = service().registry
    return {
        "models": _versions(registry),
        "default": registry.default,
        "default_is_fixed": registry.selection.first is not None,
        "methods": [] if registry.engine_is_up is None else installed_methods(),
        "method_details": [
            {field: getattr(method, field) for field in schemas.Method.model_fields}
            for method in methods().values()
        ],
    }


@Operation(blueprint, "GET", "/models/<model>", answer=schemas.ModelDetail, waits=True)
def get_model(model: str) -> Json:
    """Show how a model was made, its top terms, its evaluation and its versions.

    `model` is NAME or NAME@VERSION.
    """
    registry = service().registry
    versions = _versions(registry, model.partition("@")[0])
    if registry.engine_is_up and not registry.at_hand(model):
        info = ModelStore(registry.engine).info(model)
    else:
        info = registry.get(model).info
    active = any(each["active"] and each["version"] == info.version for each in versions)
    about = info.to_dict() | _summary(registry, info, active) | {"page_count": info.page_count}
    answers = service().metrics.answers_of(info.reference)
    about["classified"] = {"pages": answers.total(), "uncertain_shares": shares_by_reason(answers)}
    return about | {"versions": versions} | _history(registry, info.name)


@Operation(blueprint, "GET", "/topics", answer=schemas.Topics)
def list_general_topics() -> Json:
    """Show the built-in topics, for which `categories` is "general"."""
    return {"topics": general_topics()}


@Operation(
    blueprint,
    "POST",
    "/models",
    body=schemas.TrainRequest,
    answer=Job,
    status=202,
    changes=True,
    waits=True,
)
def train_model(body: schemas.TrainRequest) -> Response:
    """Start training a new version of a model.

    It keeps the active version's method and options, unless others are given. It serves as soon
    as it is stored, unless it is clearly worse: the job then says why.
    """
    index = None if body.index is None else str(body.index)
    choices = Choices(body.method, index, None, body.encoder, descriptions_of(body.categories))
    context = service().context
    if not (corpus := body.corpus or (body.name if body.categories else None)):
        raise ClassificoogleError("bad_request", "Give `corpus`, or else `categories` and `name`.")
    training = plan_training(context, corpus, choices, body.name)
    training = training._replace(makes_corpus=bool(body.corpus))
    return started(start_training(context, training, body.activate))


@Operation(
    blueprint,
    "POST",
    "/models/<name>/retrain",
    body=schemas.RetrainRequest,
    answer=Job,
    status=202,
    changes=True,
    waits=True,
)
def retrain_model(name: str, body: schemas.RetrainRequest) -> Response:
    """Start training a model again, as its active version was made and from its own corpus.

    A version that is clearly worse is stored but does not serve, and the job says why.
    """
    context = service().context
    return started(start_training(context, plan_retraining(context, name), body.force or None))


def _versions(registry: Registry, name: str | None = None) -> list[Json]:
    stored: list[ModelInfo] = []
    active: dict[str, str] = {}
    if registry.engine_is_up:
        with suppress(EngineError):
            registry.refresh()
            for info, is_active in workflow.list_models(service().context, name):
                stored.append(info)
                active |= {info.name: info.version} if is_active else {}
    served = [model.info for model in registry.served() if name in (None, model.info.name)]
    for info in served:
        if model := registry.at_hand(info.name):
            active[info.name] = model.info.version
    infos = {info.reference: info for info in (*stored, *served)}.values()
    newest_first = sorted(infos, key=lambda info: info.created or "", reverse=True)
    return [
        _summary(registry, info, active.get(info.name) == info.version)
        for info in sorted(newest_first, key=lambda info: info.name)
    ]


def _history(registry: Registry, name: str) -> Json:
    if registry.engine_is_up and name not in registry.selection.pinned:
        with suppress(EngineError):
            store = ModelStore(registry.engine)
            history = [each._asdict() for each in reversed(store.history(name))]
            return {"history": history, "previous": store.previous(name)}
    return {"history": [], "previous": None}


def _summary(registry: Registry, info: ModelInfo, active: bool) -> Json:
    return {
        "name": info.name,
        "version": info.version,
        "method": info.method,
        "corpus": info.corpus,
        "created": info.created,
        "categories": info.categories,
        "multi_label": info.multi_label,
        "gives_scores": info.gives_scores,
        "accuracy": (info.evaluation or {}).get("accuracy"),
        "spearman": (info.evaluation or {}).get("spearman"),
        "active": active,
        "pinned": info.name in registry.selection.pinned,
    }
