"""The routes that start a job on an upload or a corpus."""

from functools import partial

from flask import Blueprint, Response

from classificoogle.domain.errors import ClassificoogleError
from classificoogle.domain.names import GENERAL_TOPICS
from classificoogle.fetching.options import CrawlOptions
from classificoogle.methods.model import Model
from classificoogle.methods.registry import Choices
from classificoogle.service.routes.jobs import listed_job, started
from classificoogle.service.routes.operations import Json, Operation
from classificoogle.service.schemas import uploads as schemas
from classificoogle.service.schemas.jobs import Job
from classificoogle.service.serving.state import service
from classificoogle.workflows.adding import start_adding
from classificoogle.workflows.orders.exporting import start_exporting
from classificoogle.workflows.orders.grouping import acceptance, start_accepting, start_discovery
from classificoogle.workflows.sheets import Names, start_classifying
from classificoogle.workflows.training import descriptions_of
from classificoogle.workflows.uploads import find_upload

blueprint = Blueprint("orders", __name__)

_starts_job = partial(
    Operation, blueprint, "POST", answer=Job, status=202, changes=True, waits=True
)


@_starts_job("/corpora/<name>/pages", body=schemas.AddRequest)
def add_pages(name: str, body: schemas.AddRequest) -> Response:
    """Start loading an upload's pages, or crawling its links, into a corpus, which may be new."""
    upload, columns = find_upload(body.upload), body.columns.chosen()
    return started(start_adding(service().context, name, upload, columns, _crawling(body)))


@_starts_job("/classify/list", body=schemas.ListRequest)
def classify_list(body: schemas.ListRequest) -> Response:
    """Start classifying an upload or a corpus into a sheet."""
    source = body.corpus or (body.upload and find_upload(body.upload))
    if not source or (body.corpus and body.upload):
        raise ClassificoogleError("bad_request", "Give either upload or corpus.")
    columns, crawling = body.columns.chosen(), _crawling(body, body.site_pages)
    return started(start_classifying(service().context, _model(body), source, columns, crawling))


@_starts_job("/corpora/<name>/export")
def export_labels(name: str) -> Response:
    """Start writing a corpus's pages and their labels into a sheet, with no model's answers."""
    return started(start_exporting(service().context, name))


@_starts_job("/corpora/<name>/discover", body=schemas.DiscoverRequest)
def discover(name: str, body: schemas.DiscoverRequest) -> Response:
    """Start grouping a corpus's unlabelled pages by subject."""
    return started(start_discovery(service().context, name, body.groups, body.encoder))


@Operation(blueprint, "GET", "/jobs/<job>/accept", answer=schemas.Acceptance, waits=True)
def get_accepted_groups(job: str) -> Json:
    """Show the names under which a job's groups are accepted now."""
    found = acceptance(service().context, listed_job(job))
    groups = [group._asdict() for group in found.groups]
    return {"groups": groups, "is_accepted": found.is_accepted, "revision": found.revision}


@_starts_job("/jobs/<job>/accept", body=schemas.AcceptRequest)
def accept_groups(job: str, body: schemas.AcceptRequest) -> Response:
    """Start labelling the typical pages of the groups that a job has discovered."""
    names = {each.group: each.name for each in body.groups}
    return started(start_accepting(service().context, listed_job(job), names, body.revision))


def _crawling(body: schemas.Fetching, site_pages: int = 1) -> CrawlOptions:
    allowed = service().allow_private
    return CrawlOptions(allowed, per_host=body.per_host, delay=body.delay, site_pages=site_pages)


def _model(body: schemas.ListRequest) -> Model | Names:
    state = service()
    if body.categories:
        choices = Choices(encoder=body.encoder, descriptions=descriptions_of(body.categories))
        if not (
            name := body.model or (GENERAL_TOPICS if body.categories == GENERAL_TOPICS else None)
        ):
            raise ClassificoogleError("bad_request", "Give the new model a name, as `model`.")
        return Names(name, choices)
    return state.registry.get(
        body.model or (state.corpus(body.corpus).model if body.corpus else None)
    )
