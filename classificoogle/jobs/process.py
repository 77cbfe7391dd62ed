"""The process of one job: its id is the argument, and its pickled work is standard input."""

import os
import pickle
import sys
from contextlib import suppress

import psutil

from classificoogle.context import Context
from classificoogle.domain.errors import ClassificoogleError, StoreError
from classificoogle.jobs.running import JobContext
from classificoogle.jobs.store import Job, JobStore, cancelled
from classificoogle.runtime import settings
from classificoogle.runtime.files import is_nearly_full

_BEATS_TO_STOP = 3


class _OrderContext(JobContext):
    """An order may be killed at any point, so its process ends where the work will not.

    A stalled host gives no progress to cancel at, and a small upload can unpack to any size.
    """

    _beats_since_cancel = 0

    def _put(self, job: Job, seconds: float) -> None:
        if not self.store.renew(job, seconds):
            os._exit(1)  # It was silent for too long, and another may be at its files.

    def _after_heartbeat(self, is_to_stop: bool) -> None:
        self._beats_since_cancel += is_to_stop
        is_overdue = self._beats_since_cancel > _BEATS_TO_STOP
        if error := cancelled() if is_overdue else self._overrun():
            self.job = self.job.failed(error)
            with suppress(StoreError):
                self.record()
            os._exit(1)

    def _overrun(self) -> ClassificoogleError | None:
        if psutil.Process().memory_info().rss > (most := settings.most_job_bytes()):
            return ClassificoogleError(
                "too_large",
                f"The job took more than {most >> 20:,} MB of memory. Give it less at a time, or "
                "raise CLASSIFICOOGLE_JOB_MB.",
            )
        if is_nearly_full(self.folder):
            return ClassificoogleError(
                "cannot_write", "The service's disk is nearly full. Make room, and try again."
            )
        return None


def main(job_id: str) -> None:
    os.nice(5)  # Requests come first.
    if work := sys.stdin.buffer.read():  # There is none if the job could not be recorded.
        context = Context()
        job = JobStore(context.engine).get(job_id)
        (_OrderContext if job.order else JobContext)(context, job).run(pickle.loads(work))


if __name__ == "__main__":
    with suppress(ClassificoogleError):  # The job's record has it.
        main(sys.argv[1])
