"""The routes that test a model's versions, and change which of them serve or stay."""

from dataclasses import asdict

from werkzeug import Response

from classificoogle.domain import result
from classificoogle.domain.errors import ClassificoogleError
from classificoogle.domain.labels import Labels, category_name, stored_label
from classificoogle.domain.names import check_name
from classificoogle.domain.page import Page
from classificoogle.evaluation.precision import PrecisionTarget
from classificoogle.methods.file import pack
from classificoogle.methods.registry import model_from_pieces
from classificoogle.service.http.bodies import (
    FILE_TYPE,
    check_is_file,
    spooled_response,
    whole_body,
)
from classificoogle.service.http.memory import room_for
from classificoogle.service.http.routing import Blueprint
from classificoogle.service.routes.operations import BINARY, Json, Operation
from classificoogle.service.schemas import models as schemas
from classificoogle.service.schemas import testing
from classificoogle.service.schemas.common import ModelVersion
from classificoogle.service.serving.state import service
from classificoogle.workflows import models as workflow
from classificoogle.workflows.default_model import make_default
from classificoogle.workflows.searching import reclassify
from classificoogle.workflows.testing import run_holdout_test

_MODEL_FILE = {FILE_TYPE: BINARY}
_MOST_MODEL_BYTES = 192 * 2**20  # Importing takes about four times the file's size.

blueprint = Blueprint("versions")


@Operation(blueprint, "POST", "/test", body=testing.Trial, answer=testing.Scorecard, waits=True)
def score_models(body: testing.Trial) -> Json:
    """Score a model on labelled pages, or compare two.

    The answer comes when all pages are classified.
    """
    if (body.corpus is None) == (body.pages is None):
        raise ClassificoogleError("bad_request", "Give either corpus or pages.")
    state, wanted = service(), body.precision
    pages = [_page(number, page) for number, page in enumerate(body.pages or [])]
    target = PrecisionTarget(category_name(wanted.category), wanted.precision) if wanted else None
    models = list(map(state.registry.get, body.models))
    report = state.testing.submit(
        run_holdout_test,
        state.context,
        models,
        body.corpus or pages,
        target,
        body.strictness,
        1,
        has_engine=bool(state.registry.engine_is_up),
        cut=body.min_score,
    )
    return {"changed": 0, "changes": []} | report.result().to_dict()


@Operation(
    blueprint,
    "POST",
    "/models/<name>/activate",
    query=schemas.Condition,
    body=schemas.Activation,
    answer=ModelVersion,
    changes=True,
    waits=True,
)
def activate_model(name: str, query: schemas.Condition, body: schemas.Activation) -> Json:
    """Switch a model to one of its versions, for every process that serves it."""
    reference = f"{check_name(name, 'model')}@{body.version}"
    return _served(
        workflow.activate(service().context, reference, reclassify, if_active=query.if_active)
    )


@Operation(
    blueprint,
    "POST",
    "/models/<name>/rollback",
    query=schemas.Condition,
    answer=ModelVersion,
    changes=True,
    waits=True,
)
def roll_back_model(name: str, query: schemas.Condition) -> Json:
    """Switch a model to the version that served before the active one."""
    return _served(workflow.roll_back(service().context, name, reclassify, query.if_active))


@Operation(
    blueprint,
    "POST",
    "/models/<name>/import",
    query=schemas.Condition,
    other_bodies=_MODEL_FILE,
    answer=ModelVersion,
    changes=True,
    waits=True,
)
def import_model(name: str, query: schemas.Condition) -> Json:
    """Store the model file in the body under this name, and let it serve. It keeps its version."""
    check_is_file()
    with whole_body(_MOST_MODEL_BYTES) as file:
        # No variable holds the model, so that it is freed once it is stored.
        version = workflow.import_model(
            service().context,
            model_from_pieces(file, "The file"),
            name,
            reclassify,
            query.if_active,
        )
        return _served(version)


@Operation(
    blueprint,
    "POST",
    "/models/<name>/prune",
    body=schemas.Pruning,
    answer=schemas.Deleted,
    changes=True,
    waits=True,
)
def prune_model(name: str, body: schemas.Pruning) -> Json:
    """Delete a model's older versions."""
    return {"deleted": list(map(asdict, workflow.prune_model(service().context, name, body.keep)))}


@Operation(blueprint, "GET", "/models/<model>/file", other_answers=_MODEL_FILE, waits=True)
def download_model(model: str) -> Response:
    """Give the model file of NAME or NAME@VERSION."""
    found = service().registry.get(model)
    name = f"{found.info.name}-{found.info.version}.model"
    with room_for(_MOST_MODEL_BYTES):  # Its size is known only once it is packed.
        response = spooled_response(pack(found.info, found.parts), FILE_TYPE)
    response.headers["Content-Disposition"] = f'attachment; filename="{name}"'
    return response


@Operation(
    blueprint, "POST", "/models/<name>/default", answer=ModelVersion, changes=True, waits=True
)
def make_model_default(name: str) -> Json:
    """Let this model answer the requests that name none."""
    state = service()
    if first := state.registry.selection.first:
        raise ClassificoogleError(
            "bad_request", f"This service was started with {first}, which so stays its default."
        )
    return _served(make_default(state.context, name))


@Operation(
    blueprint,
    "DELETE",
    "/models/<model>",
    query=schemas.Condition,
    answer=schemas.Deleted,
    changes=True,
    waits=True,
)
def delete_model(model: str, query: schemas.Condition) -> Json:
    """Delete NAME with all its versions, or a NAME@VERSION that is not the active one."""
    state = service()
    deleted = workflow.delete_model(state.context, model, query.if_active)
    state.registry.refresh()
    return {"deleted": list(map(asdict, deleted))}


def _served(version: result.ModelVersion) -> Json:
    """The answer, once every worker has the change."""
    service().registry.refresh()
    return asdict(version)


def _page(number: int, given: testing.LabelledPage) -> Page:
    if (given.html is None) == (given.text is None):
        raise ClassificoogleError("bad_request", f"pages.{number}: Give either html or text.")
    if (given.category is None) == (given.score is None):
        raise ClassificoogleError("bad_request", f"pages.{number}: Give either category or score.")
    identity = None if given.id is None else str(given.id)
    return Page(
        given.html,
        given.text,
        given.url,
        identity,
        Labels(stored_label(given.category), score=given.score),
        str(number),
    )
