"""Running a job: its progress, its heartbeat, cancelling it, and recording how it ended."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from typing import TypeVar

from classificoogle.context import Context
from classificoogle.domain.errors import ClassificoogleError, StoreError
from classificoogle.engine.connection.client import Json
from classificoogle.fetching.options import CrawlOptions
from classificoogle.jobs.record import CANCELLED, Job, plain
from classificoogle.jobs.store import JobStore
from classificoogle.runtime import settings

T = TypeVar("T")

HEARTBEAT_SECONDS = 1


class _CancelledError(Exception):
    """Not a `ClassificoogleError`, which would be taken for the failure of one page."""


class JobContext(Context):
    """The context of a running job. Each report of progress is a chance to cancel it."""

    def __init__(self, outer: Context, job: Job, allow_private: bool = False) -> None:
        super().__init__(self._report, lambda: outer.engine)
        self.job = job
        self.store = JobStore(outer.engine)
        self._allow_private = allow_private
        # It was silent for too long, and its record is another process's by now.
        self.is_replaced = False
        self._outer = outer
        self._position: tuple[str, int, int | None] = (job.stage, 0, None)
        self._is_cancelled = self._is_committed = False
        # Once cancelled, it gives what it has. The work then asks `should_stop`, and is given time.
        self.winds_down = False
        self._is_in_cancellable_part = False
        self._saving = threading.RLock()

    @property
    def is_resumed(self) -> bool:
        return self.job.starts > 1

    @property
    def should_stop(self) -> bool:
        return self.is_replaced or (self._is_cancelled and not self._is_committed)

    def permitted(self, crawling: CrawlOptions) -> CrawlOptions:
        """What it may fetch, and how, is up to the service that has started it this time."""
        render = crawling.render and settings.flag("RENDER")
        return replace(crawling, allow_private=self._allow_private, render=render)

    def checkpoint(self, **facts: object) -> None:
        """Note what a resumed run must know. It is sure to be on record after the next `commit`."""
        with self._saving, suppress(StoreError):
            self.job = replace(self.job, checkpoint=self.job.checkpoint | facts)
            self._save()

    def commit(self) -> None:
        self._check()
        self.store.check_lock(self.job)
        self._outer.commit()
        self._is_committed = True

    def allow_cancel(self) -> None:
        """The step that could not be taken back is over."""
        self._is_committed = False

    @contextmanager
    def cancellable(self) -> Iterator[None]:
        """In a job that `winds_down`: a part that a cancel ends at its next report of progress."""
        self._is_in_cancellable_part = True
        with suppress(_CancelledError):
            yield
        self._is_in_cancellable_part = False

    def run(self, work: Callable[["JobContext"], T]) -> T:
        """A result with an `error` fails the job, and is kept."""
        over = threading.Event()
        heart = threading.Thread(target=self._beat, args=(over,), daemon=True)
        heart.start()
        try:
            self._check()
            self.store.lock(self.job)
            value = work(self)
            result = plain(value)
            self._position = ("Finished", 0, None)
            self.end(result.pop("error", None) if isinstance(result, dict) else None, result)
            return value
        except _CancelledError:
            self.end(CANCELLED.to_dict())
            raise CANCELLED from None
        except BaseException as failure:
            self.end(_described(failure).to_dict())
            raise
        finally:
            over.set()
            heart.join()

    def end(self, error: dict[str, str] | None, result: Json | None = None) -> None:
        # If the engine does not take this, the job counts as interrupted, and keeps its files.
        with self._saving, suppress(StoreError):
            if self.job.state == "running":
                state = "failed" if error else "done"
                result = self.job.result if result is None else result
                self.job = replace(self.job, state=state, error=error, result=result)
                self._save()
                if not self.is_replaced:
                    self.job.clean_up()

    def _report(self, stage: str, done: int = 0, total: int | None = None) -> None:
        ends_here = self._is_in_cancellable_part or not self.winds_down
        if self.is_replaced or (self.should_stop and ends_here):
            raise _CancelledError
        self._position = (stage, done, total)
        self._outer.progress(stage, done, total)

    def _check(self) -> None:
        """Stop if the engine says so now, which the heartbeat may not have heard yet."""
        self._save()
        if self.is_replaced or self.store.is_cancelled(self.job):
            raise _CancelledError

    def _save(self, seconds: float = 30) -> None:
        with self._saving:
            stage, done, total = self._position
            job = replace(self.job, stage=stage, done=done, total=total)
            self.is_replaced = not self.store.renew(job, seconds)

    def _beat(self, over: threading.Event) -> None:
        while not over.wait(HEARTBEAT_SECONDS):
            with self._saving, suppress(StoreError):
                if self.job.state == "running":
                    self._save(seconds=5)
                    self._is_cancelled = self.store.is_cancelled(self.job)


def run_job(context: Context, job: Job, work: Callable[[JobContext], T], keep: bool = True) -> T:
    """Run a job in the foreground. Unless `keep`, its record goes when it ends."""
    store = JobStore(context.engine)
    running = JobContext(context, store.create(replace(job, in_foreground=True)))
    try:
        return running.run(work)
    finally:
        if not keep:
            with suppress(StoreError):
                store.delete(job.id)


def _described(failure: BaseException) -> ClassificoogleError:
    if isinstance(failure, ClassificoogleError):
        return failure
    if isinstance(failure, KeyboardInterrupt):
        return CANCELLED
    return ClassificoogleError("job_lost", f"The job stopped on {failure!r}. Start it again.")
