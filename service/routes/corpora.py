"""The routes for corpora and their pages."""

from contextlib import suppress

from werkzeug import Response

from classificoogle.domain.errors import ClassificoogleError
from classificoogle.domain.page import Page, content_size
from classificoogle.domain.relabelling import made_since, new_names
from classificoogle.engine.corpus.store import Corpus
from classificoogle.jobs.record import Job
from classificoogle.reading.reader import read_page
from classificoogle.service.http.memory import room_for
from classificoogle.service.http.routing import Blueprint
from classificoogle.service.routes.jobs import started, starts_job
from classificoogle.service.routes.operations import Json, Operation
from classificoogle.service.schemas import corpora as schemas
from classificoogle.service.schemas import jobs as job_schemas
from classificoogle.service.serving.state import service
from classificoogle.workflows import corpora as workflow
from classificoogle.workflows.label_sheets import start_exporting
from classificoogle.workflows.models import learners
from classificoogle.workflows.relabelling import relabel_or_start

blueprint = Blueprint("corpora")


@Operation(blueprint, "GET", "/corpora", answer=schemas.Corpora, waits=True)
def list_all_corpora() -> Json:
    """List the corpora, with their pages by category."""
    state = service()
    corpora = {summary.name: summary._asdict() for summary in workflow.list_corpora(state.context)}
    own = learners(state.context, {name: each["model"] for name, each in corpora.items()})
    return {
        "corpora": list(corpora.values()),
        "default": state.default_corpus(list(corpora)),
        "learners": {name: info.name for name, info in own.items()},
    }


@Operation(blueprint, "GET", "/corpora/<name>", answer=schemas.Corpus, waits=True)
def get_corpus(name: str) -> Json:
    """Show one corpus."""
    return service().corpus(name).summary()._asdict()


@Operation(
    blueprint,
    "GET",
    "/corpora/<name>/page",
    query=schemas.PageQuery,
    answer=schemas.StoredPage,
    waits=True,
)
def get_page(name: str, query: schemas.PageQuery) -> Json:
    """Show a stored page."""
    state = service()
    corpus = state.corpus(name)
    page = corpus.page(query.id)
    shown = {"title": page.title, "description": "", "text": ""}
    # `set_aside` says why one has no text.
    with room_for(content_size(page)), suppress(ClassificoogleError):
        read = read_page(page.html, page.text)
        shown |= {"description": read.description, "text": page.text or read.body}
    others = {key: getattr(page, key) for key in ("html", "set_aside", "restored", "grouped")}
    others["renamed"] = {}
    if query.model:
        with suppress(ClassificoogleError):  # The page is still of use without the model.
            info = state.registry.get(query.model).info
            others["renamed"] = new_names(
                info.categories, made_since(info.created, corpus.relabellings)
            )
    return shown | others | page.labels._asdict() | page_label(corpus, page)


@Operation(blueprint, "DELETE", "/corpora/<name>", answer=schemas.Corpus, changes=True, waits=True)
def delete_corpus(name: str) -> Json:
    """Delete a corpus with its pages and corrections, and show what it held. Its models stay."""
    state = service()
    held = state.corpus(name).summary()
    workflow.delete_corpus(state.context, name)
    return held._asdict()


@Operation(
    blueprint,
    "GET",
    "/corpora/<name>/aside",
    query=schemas.AsideQuery,
    answer=schemas.AsidePages,
    waits=True,
)
def list_set_aside(name: str, query: schemas.AsideQuery) -> Json:
    """List pages that are kept out of training."""
    pages = workflow.list_set_aside(service().context, name, query.reason, query.size)
    return {"pages": [page._asdict() for page in pages]}


@Operation(
    blueprint,
    "POST",
    "/corpora/<name>/restore",
    body=schemas.Restoring,
    answer=schemas.Restored,
    changes=True,
    waits=True,
)
def restore_pages(name: str, body: schemas.Restoring) -> Json:
    """Let pages that were set aside count in training, or with `undo` set them aside again."""
    return {"pages": workflow.restore(service().context, name, body.ids, body.reason, body.undo)}


@Operation(
    blueprint,
    "POST",
    "/corpora/<name>/relabel",
    body=schemas.Relabelling,
    answer=schemas.Relabelled,
    slow_answer=job_schemas.Job,
    changes=True,
    waits=True,
)
def relabel_corpus(name: str, body: schemas.Relabelling) -> Json | Response:
    """Rename a category, move it to another level, or merge it into another.

    The choice outlives a reload of the pages' source. Models keep their names until retrained.
    If it takes over ten seconds, the answer is a job, whose result is the usual answer.
    """
    answer = relabel_or_start(service().context, name, body.old, body.new)
    return started(answer) if isinstance(answer, Job) else answer


@starts_job(blueprint, "/corpora/<name>/export")
def export_labels(name: str) -> Response:
    """Start writing a corpus's pages and their labels into a sheet, with no model's answers."""
    return started(start_exporting(service().context, name))


def page_label(corpus: Corpus, page: Page) -> Json:
    return {
        "corpus": corpus.name,
        "id": page.id,
        "url": page.url,
        "file": page.file,
        "category": page.labels.category,
        "correction": page.labels.correction,
        "label": page.labels.label,
        "teacher": page.labels.teacher and page.labels.teacher._asdict(),
        "model_labelled": page.is_model_labelled,
        "chosen_as": page.chosen_as,
        "revision": page.revision,
    }
