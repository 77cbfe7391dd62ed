"""Looking after jobs: going on with those that were interrupted, their files, and deleting them."""

import shutil
from pathlib import Path

from classificoogle.context import Context
from classificoogle.domain.errors import ClassificoogleError
from classificoogle.jobs.running import folder_of, restart_job
from classificoogle.jobs.store import Job, JobStore
from classificoogle.runtime import clock
from classificoogle.workflows.adding import add_pages
from classificoogle.workflows.orders.exporting import export
from classificoogle.workflows.orders.grouping import accept_groups, discover
from classificoogle.workflows.orders.placing import Order, Work, carrying_out, check_room
from classificoogle.workflows.sheets import classify

_WORKS: dict[str, Work] = {
    "add_pages": add_pages,
    "classify": classify,
    "export": export,
    "discover": discover,
    "accept_groups": accept_groups,
}
# The machine that has a job's files gets so long to come back.
_SECONDS_FOR_ITS_MACHINE = 3600
_SHEET_SUFFIXES = (".csv", ".xlsx")


def resume_jobs(context: Context, allow_private: bool) -> None:
    """Start again those that were interrupted. Any number of services may call this at once."""
    store = JobStore(context.engine)
    for job in store.unfinished():
        if job.state == "failed":
            store.give_up(job.id)  # Or a lost job would be among these for ever.
        elif not job.is_interrupted:
            continue
        elif can_run_here(job):
            try:
                restart_job(context, carrying_out(_WORKS[job.workflow], allow_private), job)
            except ClassificoogleError as error:
                if error.code != "job_state":  # Another has come first, or it has just ended.
                    raise
        elif clock.seconds_since(job.updated) > _SECONDS_FOR_ITS_MACHINE:
            store.give_up(job.id)


def retry_job(context: Context, job_id: str, allow_private: bool) -> Job:
    """Run a failed or cancelled job again. It keeps what it has fetched."""
    job = JobStore(context.engine).listed(job_id)
    if job.state != "failed" or not can_run_here(job):
        raise ClassificoogleError(
            "job_state", "Only a failed job whose files are on this machine can be run again."
        )
    check_room(context)
    return restart_job(context, carrying_out(_WORKS[job.workflow], allow_private), job)


def can_run_here(job: Job) -> bool:
    return job.workflow in _WORKS and Order(job).work_folder.is_dir()


def files_of(job: Job) -> dict[str, Path]:
    """The sheets that it has made, by name."""
    found = [] if job.state == "running" else sorted(folder_of(job.id).glob("[!.]*"))
    return {path.name: path for path in found if path.suffix in _SHEET_SUFFIXES}


def delete_job(context: Context, job_id: str) -> Job:
    """Delete its record and its files. What it did to a corpus or a model stays."""
    store = JobStore(context.engine)
    if (job := store.listed(job_id)).state == "running":
        raise ClassificoogleError("job_state", "The job is still running. Cancel it first.")
    shutil.rmtree(folder_of(job.id), ignore_errors=True)
    store.delete(job.id)
    return job
