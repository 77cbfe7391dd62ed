"""The routes that let a language model label a corpus. Only the service's settings name it."""

from dataclasses import asdict

from werkzeug import Response

from classificoogle.service.http.routing import Blueprint
from classificoogle.service.routes.jobs import started, starts_job
from classificoogle.service.routes.operations import Json, Operation
from classificoogle.service.schemas import teacher as schemas
from classificoogle.service.serving.state import service
from classificoogle.teaching.teacher import Teacher
from classificoogle.workflows.teaching.assignment import Assignment, last_assignment
from classificoogle.workflows.training import descriptions_of

blueprint = Blueprint("teacher")

_PATH = "/corpora/<name>/label"


@Operation(blueprint, "GET", "/teacher", answer=schemas.Teacher)
def get_teacher() -> Json:
    """Show which language model labels pages, if any."""
    if not Teacher.is_named():
        return {"model": None, "host": None}
    teacher = Teacher.from_settings()
    return {"model": teacher.model, "host": teacher.host}


@Operation(blueprint, "GET", _PATH, answer=schemas.LastAssignment, waits=True)
def get_last_assignment(name: str) -> Json:
    """Show what a language model was last asked about a corpus."""
    last = last_assignment(service().corpus(name))
    return {
        "assignment": last and {key: asdict(last)[key] for key in schemas.Assignment.model_fields}
    }


@Operation(
    blueprint,
    "POST",
    f"{_PATH}/preview",
    body=schemas.Assignment,
    answer=schemas.Plan,
    changes=True,
    waits=True,
)
def preview_labelling(name: str, body: schemas.Assignment) -> Json:
    """Show a real prompt, and how many pages and tokens would be sent. Nothing is sent."""
    from classificoogle.workflows.teaching.labelling import plan_labelling

    preview, replaces = plan_labelling(service().context, name, _assignment(body))
    return preview._asdict() | {"replaces": replaces}


@starts_job(blueprint, _PATH, body=schemas.Assignment)
def label_pages(name: str, body: schemas.Assignment) -> Response:
    """Start sending a corpus's most telling pages to the language model, and storing its labels.

    They never replace a person's. They do replace those of another model or question.
    """
    from classificoogle.workflows.teaching.labelling import start_labelling

    return started(start_labelling(service().context, name, _assignment(body)))


@Operation(blueprint, "DELETE", _PATH, answer=schemas.Forgotten, changes=True, waits=True)
def forget_model_labels(name: str) -> Json:
    """Drop all that language models have said of a corpus's pages. People's labels stay."""
    from classificoogle.workflows.teaching.labelling import forget_answers

    return {"dropped": forget_answers(service().context, name)}


def _assignment(body: schemas.Assignment) -> Assignment:
    return Assignment(body.pages, descriptions_of(body.categories), body.rubric, body.multi_label)
