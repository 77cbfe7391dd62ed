"""The routes that show jobs and their files, and cancel, retry or delete them."""

import re
from pathlib import PurePath
from typing import BinaryIO

from pydantic import BaseModel
from werkzeug import Response
from werkzeug.utils import send_file

from classificoogle.domain.errors import ClassificoogleError
from classificoogle.jobs import control
from classificoogle.jobs.record import Job
from classificoogle.jobs.store import JobStore
from classificoogle.service.http.routing import Blueprint, request
from classificoogle.service.routes.operations import (
    BINARY,
    Json,
    Operation,
    as_json,
    path_prefix,
)
from classificoogle.service.schemas import jobs as schemas
from classificoogle.service.serving.state import service
from classificoogle.workflows import sheets

blueprint = Blueprint("jobs")

MEDIA_TYPES = {
    ".csv": "text/csv",
    ".xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
}


def starts_job(routes: Blueprint, path: str, body: type[BaseModel] | None = None) -> Operation:
    """Declares a route whose view returns `started`."""
    return Operation(routes, "POST", path, schemas.Job, 202, body=body, changes=True, waits=True)


@Operation(blueprint, "GET", "/jobs", query=schemas.JobsQuery, answer=schemas.Jobs, waits=True)
def list_jobs(query: schemas.JobsQuery) -> Json:
    """List the latest trainings, or all jobs, newest first."""
    found = JobStore(service().engine).recent(query.size, query.offset, query.kind == "train")
    return {"jobs": list(map(_job, found))}


@Operation(blueprint, "GET", "/jobs/<job>", answer=schemas.Job, waits=True)
def get_job(job: str) -> Json:
    """Show where a job stands. Once a training is done, every worker has its model."""
    found = listed_job(job)
    if found.checkpoint.get("version") or (found.kind == "classify" and found.state == "done"):
        service().registry.refresh()
    return _job(found)


@Operation(blueprint, "POST", "/jobs/<job>/cancel", answer=schemas.Job, changes=True, waits=True)
def cancel_training(job: str) -> Json:
    """Ask a job to stop.

    It soon ends as failed, with the code `cancelled`, unless it is already storing its model. A
    list still gives its `result` and `files`, with the answers that it has.
    """
    JobStore(service().engine).cancel(found := listed_job(job))
    return _job(found)


@starts_job(blueprint, "/jobs/<job>/retry")
def retry_job(job: str) -> Response:
    """Go on with a failed or cancelled job, or fetch a list's failed links, if it `can_retry`."""
    state = service()
    return started(control.retry_job(state.context, job, state.allow_private))


@Operation(blueprint, "DELETE", "/jobs/<job>", answer=schemas.Job, changes=True, waits=True)
def delete_job(job: str) -> Json:
    """Delete an ended job and its files."""
    return _job(control.delete_job(service().context, job))


@Operation(
    blueprint, "GET", "/jobs/<job>/rows", query=schemas.RowsQuery, answer=schemas.Rows, waits=True
)
def list_rows(job: str, query: schemas.RowsQuery) -> Json:
    """List the rows that a job has classified, in their order."""
    rows = sheets.list_rows(listed_job(job), query.show, query.category, query.offset, query.size)
    return {"rows": rows}


@Operation(
    blueprint,
    "GET",
    "/jobs/<job>/files/<file>",
    other_answers=dict.fromkeys(MEDIA_TYPES.values(), BINARY),
    waits=True,
)
def download_file(job: str, file: str) -> Response:
    """Give one of a job's `files`."""
    found = listed_job(job)
    if (path := found.sheets().get(file)) is None:
        raise ClassificoogleError(
            "file_not_found", f"The job {job} has no file {file[:100]!r} on this machine."
        )
    response = attachment(found, file, path.open("rb"))
    response.content_length = path.stat().st_size
    return response


def attachment(job: Job, file: str, content: BinaryIO) -> Response:
    subject = PurePath(job.arguments.get("source") or job.corpus).stem
    name = re.sub(r"[^\w .-]+", "_", f"{subject}-{file}")
    return send_file(content, request.environ, MEDIA_TYPES[PurePath(file).suffix], True, name)


def listed_job(job_id: str) -> Job:
    return JobStore(service().engine).get(job_id)


def started(job: Job) -> Response:
    location = {"Location": f"{path_prefix()}/jobs/{job.id}"}
    return Response(as_json(_job(job)), 202, location, content_type="application/json")


def _job(job: Job) -> Json:
    asked_for = job.arguments.get("recipe", {}).get("method", "")
    worked_out = {
        "workflow": job.kind,
        "name": job.arguments.get("model", ""),
        "method": job.checkpoint.get("method", asked_for),
        "source": job.arguments.get("source"),
        "stage": "Interrupted, and about to go on" if job.is_interrupted else job.stage,
        "pinned": job.lock in service().registry.selection.pinned,
        "files": list(job.sheets()),
        **{name: job.checkpoint.get(name) for name in ("version", "stored_version", "held_back")},
    }
    recorded = (name for name in schemas.Job.model_fields if name not in worked_out)
    return {name: getattr(job, name) for name in recorded} | worked_out
