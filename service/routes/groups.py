"""The routes that group unlabelled pages, and accept the groups."""

from io import BytesIO

from werkzeug import Response

from classificoogle.service.http.routing import Blueprint
from classificoogle.service.routes.jobs import (
    MEDIA_TYPES,
    attachment,
    listed_job,
    started,
    starts_job,
)
from classificoogle.service.routes.operations import BINARY, Json, Operation
from classificoogle.service.schemas import uploads as schemas
from classificoogle.service.serving.state import service
from classificoogle.workflows.accepting import acceptance, named_sheet, start_accepting
from classificoogle.workflows.discovery import SHEET, start_discovery

blueprint = Blueprint("groups")


@starts_job(blueprint, "/corpora/<name>/discover", body=schemas.DiscoverRequest)
def discover(name: str, body: schemas.DiscoverRequest) -> Response:
    """Start grouping a corpus's unlabelled pages by subject."""
    return started(start_discovery(service().context, name, body.groups, body.encoder))


@Operation(blueprint, "GET", "/jobs/<job>/accept", answer=schemas.Acceptance, waits=True)
def get_accepted_groups(job: str) -> Json:
    """Show the names under which a job's groups are accepted now."""
    found = acceptance(service().context, listed_job(job))
    groups = [group._asdict() for group in found.groups]
    return {"groups": groups, "is_accepted": found.is_accepted, "revision": found.revision}


@starts_job(blueprint, "/jobs/<job>/accept", body=schemas.AcceptRequest)
def accept_groups(job: str, body: schemas.AcceptRequest) -> Response:
    """Start labelling the typical pages of the groups that a job has discovered."""
    names = {each.group: each.name for each in body.groups}
    return started(start_accepting(service().context, listed_job(job), names, body.revision))


@Operation(
    blueprint,
    "POST",
    "/jobs/<job>/groups",
    body=schemas.AcceptRequest,
    other_answers={MEDIA_TYPES[".xlsx"]: BINARY},
    waits=True,
)
def download_groups(job: str, body: schemas.AcceptRequest) -> Response:
    """Give a workbook of a job's grouped pages under these names, and label nothing."""
    found, names = listed_job(job), {each.group: each.name for each in body.groups}
    return attachment(found, SHEET, BytesIO(named_sheet(found, names)))
