"""Running any workflow as a job: recorded in the engine, with progress, cancel and a result."""

import pickle
import subprocess
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import fields, replace
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

import orjson

from classificoogle.context import Context
from classificoogle.domain.errors import ClassificoogleError, StoreError
from classificoogle.jobs.store import Job, JobStore, cancelled
from classificoogle.runtime import settings
from classificoogle.runtime.processes import ProcessMark

T = TypeVar("T")

_HEARTBEAT_SECONDS = 1


class _CancelledError(Exception):
    """Not a `ClassificoogleError`, which would be taken for the failure of one page."""


class JobContext(Context):
    """The context of a running job. Each report of progress is a chance to cancel it."""

    def __init__(self, outer: Context, job: Job) -> None:
        super().__init__(self._report, lambda: outer.engine, outer.reading)
        self.job = replace(job, process=ProcessMark.of())
        self.store = JobStore(outer.engine)
        # Called once its success is on record.
        self.when_done: list[Callable[[], None]] = []
        self._outer = outer
        self._position: tuple[str, int, int | None] = (job.stage, 0, None)
        self._is_cancelled = self._is_committed = False

    @property
    def folder(self) -> Path:
        return folder_of(self.job.id)

    def commit(self) -> None:
        self._stop_if_cancelled()
        self._outer.commit()
        self._is_committed = True

    def end_commitment(self) -> None:
        """The step that could not be taken back is over, so the job can be cancelled again."""
        self._is_committed = False

    def record(self, seconds: float = 30) -> None:
        stage, done, total = self._position
        self._put(replace(self.job, stage=stage, done=done, total=total), seconds)

    def run(self, work: "partial[T]") -> T:
        over = threading.Event()
        heart = threading.Thread(target=self._beat, args=(over,), daemon=True)
        self.record()
        heart.start()
        try:
            self._stop_if_cancelled()
            result = work(self)
            self._position = ("Finished", 0, None)
            # A workflow that has run to its end and yet failed says so in its report.
            error = getattr(result, "error", None)
            state, recorded = "failed" if error else "done", error and error.to_dict()
            self.job = replace(self.job, state=state, error=recorded, result=_as_json(result))
            return result
        except BaseException as failure:
            error = _described(failure)
            self.job = replace(self.job, state="failed", error=error.to_dict())
            if isinstance(failure, _CancelledError):
                raise error from None
            raise
        finally:
            over.set()
            heart.join()
            # Without this record the job is reported as lost, which is the best that can be said.
            with suppress(StoreError):
                self.record()
                for tidy_up in self.when_done if self.job.state == "done" else ():
                    tidy_up()

    def _put(self, job: Job, seconds: float) -> None:
        self.store.put(job, seconds)

    def _after_heartbeat(self, is_to_stop: bool) -> None:
        """Called in the heartbeat's thread."""

    def _stop_if_cancelled(self) -> None:
        if self.store.is_cancelled(self.job):
            raise _CancelledError

    def _report(self, stage: str, done: int = 0, total: int | None = None) -> None:
        if self._is_cancelled and not self._is_committed:
            raise _CancelledError
        self._position = (stage, done, total)
        self._outer.progress(stage, done, total)

    def _beat(self, over: threading.Event) -> None:
        while not over.wait(_HEARTBEAT_SECONDS):
            with suppress(StoreError):
                self.record(seconds=5)
                self._is_cancelled = self.store.is_cancelled(self.job)
            self._after_heartbeat(self._is_cancelled and not self._is_committed)


def folder_of(job_id: str) -> Path:
    """Where a job that was ordered keeps what it works on, and the files that it makes."""
    return settings.files() / "jobs" / job_id


def run_job(context: Context, work: "partial[T]", job: Job | None = None) -> T:
    """Run a workflow in this process. `work` has all its arguments but the context."""
    opened = JobStore(context.engine).open(job or Job(work.func.__name__))
    return JobContext(context, opened).run(work)


def start_job(context: Context, work: "partial[Any]", job: Job | None = None) -> Job:
    """Like `run_job`, in a process that outlives the caller. The settings name its engine."""
    store, new = JobStore(context.engine), job or Job(work.func.__name__)
    return _spawn(work, new.id, lambda process: store.open(replace(new, process=process)))


def restart_job(context: Context, work: "partial[Any]", job: Job) -> Job:
    """Like `start_job`, for one that is still as it was found: interrupted, or failed."""
    reopen = partial(JobStore(context.engine).reopen, job.id, has_failed=job.state == "failed")
    return _spawn(work, job.id, reopen)


def _spawn(work: "partial[Any]", job_id: str, record: Callable[[ProcessMark], Job]) -> Job:
    """The record names the new process from the first, which gets its work only afterwards.

    So a job runs if and only if its record says so, whenever the caller is killed.
    """
    # -P: a file in the working folder, such as secrets.py, must not pass for a module.
    command = [sys.executable, "-P", "-m", "classificoogle.jobs.process", job_id]
    process: Any = subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL, start_new_session=True
    )
    try:
        job = record(ProcessMark.of(process.pid))
        with suppress(BrokenPipeError):  # It has died, and so its job is lost.
            process.stdin.write(pickle.dumps(work))
    finally:
        with suppress(BrokenPipeError):
            process.stdin.close()
        threading.Thread(target=process.wait, daemon=True).start()
    return job


def cancel_job(context: Context, job_id: str) -> Job:
    """Ask a job to stop. It ends within a few seconds of its next report of progress."""
    return JobStore(context.engine).cancel(job_id)


def _described(failure: BaseException) -> ClassificoogleError:
    if isinstance(failure, ClassificoogleError):
        return failure
    if isinstance(failure, _CancelledError):
        return cancelled()
    return ClassificoogleError("job_lost", f"The job stopped on {failure!r}. Start it again.")


def _as_json(result: object) -> str:
    def plain(value: Any) -> Any:
        if hasattr(value, "to_dict"):
            return value.to_dict()
        if isinstance(value, Iterator):
            return list(value)
        if isinstance(value, tuple):
            return value._asdict()  # type: ignore[attr-defined]
        return {each.name: getattr(value, each.name) for each in fields(value) if each.repr}

    options = orjson.OPT_PASSTHROUGH_DATACLASS | orjson.OPT_SERIALIZE_NUMPY
    return orjson.dumps(result, plain, options).decode()
