"""The routes that take a file in, show how it would be read, and start a job on it."""

from werkzeug import Response

from classificoogle.domain.errors import ClassificoogleError
from classificoogle.domain.names import GENERAL_TOPICS
from classificoogle.fetching.options import CrawlOptions
from classificoogle.methods.model import Model
from classificoogle.methods.registry import Choices
from classificoogle.runtime.settings import flag, most_upload_bytes
from classificoogle.service.http.bodies import FILE_TYPE, body_chunks, check_is_file
from classificoogle.service.http.routing import Blueprint
from classificoogle.service.routes.jobs import started, starts_job
from classificoogle.service.routes.operations import BINARY, Json, Operation
from classificoogle.service.schemas import uploads as schemas
from classificoogle.service.serving.state import service
from classificoogle.workflows import uploads as workflow
from classificoogle.workflows.adding import start_adding
from classificoogle.workflows.sheets import Names, general_model, start_classifying
from classificoogle.workflows.training import descriptions_of

blueprint = Blueprint("uploads")


@Operation(
    blueprint,
    "POST",
    "/uploads",
    query=schemas.UploadQuery,
    other_bodies={FILE_TYPE: BINARY},
    answer=schemas.StoredUpload,
    status=201,
    changes=True,
)
def upload_file(query: schemas.UploadQuery) -> Json:
    """Store the file in the body for a week: a sheet, links, JSON Lines, WARC or a zip."""
    _ = service().engine  # No job could take it up without one.
    check_is_file()
    chunks = body_chunks(most_upload_bytes(), workflow.upload_too_large)
    return workflow.store_upload(query.name, chunks)._asdict()


@Operation(
    blueprint,
    "POST",
    "/uploads/<upload>/preview",
    body=schemas.PreviewRequest,
    answer=schemas.Preview,
    changes=True,
    waits=True,
)
def preview_upload(upload: str, body: schemas.PreviewRequest) -> Json:
    """Show an upload's first rows, and what each column is taken for."""
    state, found, columns = service(), workflow.find_upload(upload), body.columns.chosen()
    with state.previewing:
        preview = workflow.preview_upload(state.context, found, columns, body.labels, body.corpus)
    return preview._asdict() | {
        "columns": [column._asdict() for column in preview.columns],
        "rows": [
            {field: getattr(row, field) for field in schemas.PreviewRow.model_fields}
            for row in preview.rows
        ],
        "problem": preview.problem and preview.problem.to_dict(),
    }


@Operation(blueprint, "DELETE", "/uploads/<upload>", answer=schemas.StoredUpload, changes=True)
def delete_upload(upload: str) -> Json:
    """Delete an upload. A job that has taken it up goes on."""
    return workflow.delete_upload(upload)._asdict()


@starts_job(blueprint, "/corpora/<name>/pages", body=schemas.AddRequest)
def add_pages(name: str, body: schemas.AddRequest) -> Response:
    """Start loading an upload's pages, or crawling its links, into a corpus, which may be new."""
    upload, columns = workflow.find_upload(body.upload), body.columns.chosen()
    return started(start_adding(service().context, name, upload, columns, _crawling(body)))


@starts_job(blueprint, "/classify/list", body=schemas.ListRequest)
def classify_list(body: schemas.ListRequest) -> Response:
    """Start classifying an upload or a corpus into a sheet."""
    source = body.corpus or (body.upload and workflow.find_upload(body.upload))
    if not source or (body.corpus and body.upload):
        raise ClassificoogleError("bad_request", "Give either upload or corpus.")
    columns, crawling = body.columns.chosen(), _crawling(body, body.site_pages)
    model, learn = _model(body), body.learn or bool(body.categories)
    return started(start_classifying(service().context, model, source, columns, crawling, learn))


def _crawling(body: schemas.Fetching, site_pages: int = 1) -> CrawlOptions:
    renders = flag("RENDER")
    if body.render and not renders:
        raise ClassificoogleError(
            "bad_request",
            "To open pages in a browser, the service must be started with the option `render`.",
        )
    return CrawlOptions(
        service().allow_private,
        per_host=body.per_host,
        delay=body.delay,
        site_pages=site_pages,
        render=renders and body.render is not False,
    )


def _model(body: schemas.ListRequest) -> Model | Names:
    state = service()
    if body.categories:
        choices = Choices(encoder=body.encoder, descriptions=descriptions_of(body.categories))
        if body.model:
            return Names(body.model, choices)
        if body.categories != GENERAL_TOPICS:
            raise ClassificoogleError("bad_request", "Give the new model a name, as `model`.")
        return general_model(state.context, choices)
    return state.registry.get(
        body.model or (state.corpus(body.corpus).model if body.corpus else None)
    )
