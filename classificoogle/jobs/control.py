"""Starting jobs in processes of their own, waiting for them, resuming and deleting them."""

import shutil
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace

from classificoogle.context import Context
from classificoogle.domain.errors import ClassificoogleError
from classificoogle.jobs.kinds import KINDS
from classificoogle.jobs.record import Job, jobs_folder, plain
from classificoogle.jobs.starter import new_process
from classificoogle.jobs.store import JobStore
from classificoogle.runtime import clock
from classificoogle.runtime.processes import ProcessMark

# Of the jobs with files, on one machine.
MOST_RUNNING = 8

_SECONDS_BETWEEN_LOOKS = 0.1
_SECONDS_AFTER_FAILURE = 60
# The machine that has an interrupted job's files gets so long to come back.
_SECONDS_FOR_ITS_MACHINE = 3600
_SECONDS_TO_STOP = 15


def start_job(
    context: Context,
    job: Job,
    prepare: Callable[[Job], None] | None = None,
    allow_private: bool = False,
) -> Job:
    """Its process outlives the caller, and finds the engine by the settings.

    `prepare` puts what the job needs into its work folder.
    """
    store = JobStore(context.engine)
    if job.has_files:
        _check_room(store)
    try:
        with new_process(job.id, allow_private) as pid:
            process = ProcessMark.of(pid)
            # The record comes first, so that a kill leaves no files that nobody can delete.
            job = store.create(replace(job, arguments=plain(job.arguments), process=process))
            try:
                if job.has_files:
                    job.make_folders()
                if prepare:
                    prepare(job)
            except BaseException:
                _delete(store, job)
                raise
            return job
    except OSError as error:
        raise ClassificoogleError(
            "cannot_write",
            f"The job cannot be started: {error.strerror}. Check the folder CLASSIFICOOGLE_FILES.",
        ) from error


def ensure_job(context: Context, kind: str, corpus: str, seconds: float = 0) -> Job | None:
    """Start an unlisted job on a corpus unless it runs, and wait so long. None if it has ended.

    This never fails: the corpus is then read as it is, as in an engine that takes no writes.
    """
    store, lock = JobStore(context.engine), f"{kind}:{corpus}"
    with suppress(ClassificoogleError):
        last = store.holder(lock)
        if last and last.error and clock.seconds_since(last.updated) < _SECONDS_AFTER_FAILURE:
            return None
        if not (last and last.state == "running"):
            start_job(context, Job(kind, corpus, {"name": corpus}, lock))
            if last:
                _delete(store, last)
    with suppress(ClassificoogleError):
        if (job := store.holder(lock)) and (job := wait(context, job, seconds)).state == "running":
            return job
    return None


def wait(context: Context, job: Job, seconds: float) -> Job:
    """The job once it has ended, or after so many seconds."""
    store, deadline = JobStore(context.engine), time.monotonic() + seconds
    while job.state == "running" and time.monotonic() < deadline:
        time.sleep(_SECONDS_BETWEEN_LOOKS)
        job = store.find(job.id) or replace(job, state="deleted")
    return job


def resume_jobs(context: Context, allow_private: bool = False) -> None:
    """Start again those that were interrupted. Any number of services may call this at once."""
    store = JobStore(context.engine)
    for job in store.running():
        if not job.is_interrupted:
            continue
        if not job.has_files or job.work_folder.is_dir():
            _restart(store, replace(job, starts=job.starts + 1), allow_private)
        elif clock.seconds_since(job.updated) > _SECONDS_FOR_ITS_MACHINE:
            store.give_up(job)


def retry_job(context: Context, job_id: str, allow_private: bool = False) -> Job:
    """Run again one that failed, was cancelled or has failed links. It keeps what it has read."""
    store = JobStore(context.engine)
    if (job := store.get(job_id)).corpus_was_deleted:
        raise ClassificoogleError("job_state", f"The job's corpus {job.corpus} has been deleted.")
    if job.can_retry:
        _check_room(store)
        store.withdraw_cancel(job.id)
        if restarted := _restart(store, replace(job, starts=1), allow_private):
            return restarted
    raise ClassificoogleError(
        "job_state",
        "Only a job that has failed, or a list with failed links, can be run again, and only on "
        "the machine that has its files.",
    )


def delete_job(context: Context, job_id: str) -> Job:
    """Delete its record and its files. What it did to a corpus or a model stays."""
    store = JobStore(context.engine)
    if (job := store.get(job_id)).state == "running":
        raise ClassificoogleError("job_state", "The job is still running. Cancel it first.")
    if job.has_files and not job.folder.is_dir():
        # A folder with no record may be of another engine's job, so its machine needs to be told.
        store.save(Job(job.kind, id=job.id, state="deleted", revision=job.revision))
    else:
        _delete(store, job)
    return job


def clean_up(context: Context) -> None:
    """Remove this machine's files of jobs that were deleted elsewhere, or killed for good."""
    store = JobStore(context.engine)
    for job in store.deleted():
        if job.folder.is_dir():
            _delete(store, job)
    for temporary in jobs_folder().glob("*/tmp"):
        if found := store.find(temporary.parent.name):
            found.clean_up()


def end_jobs_on(context: Context, corpus: str) -> None:
    """Before a corpus is deleted, see to it that no job brings it back, now or when retried."""
    store, deadline = JobStore(context.engine), time.monotonic() + _SECONDS_TO_STOP
    while working := [job for job in store.running() if job.corpus == corpus]:
        if wanted := [job for job in working if job.is_listed and job.is_working]:
            raise _in_use(wanted[0])
        if time.monotonic() > deadline:
            raise ClassificoogleError(
                "corpus_in_use", f"{corpus} is being brought up to date. Try again in a moment."
            )
        for job in working:
            store.cancel(job)
        time.sleep(_SECONDS_BETWEEN_LOOKS)
    for job in store.failed(corpus):
        marked = replace(job, corpus_was_deleted=True)
        if not job.is_listed:
            _delete(store, job)
        elif job.has_files and not job.corpus_was_deleted:
            if job.state != "failed" or not store.save(marked):
                raise _in_use(job)  # It has just been retried.
            marked.clean_up()


def _in_use(job: Job) -> ClassificoogleError:
    return ClassificoogleError(
        "corpus_in_use", f"The job {job.id} is working on {job.corpus}. Wait for it, or cancel it."
    )


def _check_room(store: JobStore) -> None:
    if sum(job.has_files and job.process.is_local for job in store.running()) >= MOST_RUNNING:
        raise ClassificoogleError(
            "too_many_jobs", f"{MOST_RUNNING} jobs are running. Wait for one to end, or cancel one."
        )


def _restart(store: JobStore, job: Job, allow_private: bool) -> Job | None:
    """None if its record has changed since it was read: another has come first."""
    job = replace(job, state="running", stage="Starting", done=0, total=None, is_interrupted=False)
    result = job.result if KINDS[job.kind].keeps_result else None
    with new_process(job.id, allow_private) as pid:
        job = replace(job, result=result, error=None, process=ProcessMark.of(pid))
        return job if store.save(job) else None


def _delete(store: JobStore, job: Job) -> None:
    shutil.rmtree(job.folder, ignore_errors=True)
    store.delete(job.id)
