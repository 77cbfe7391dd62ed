"""The process of one job. Its arguments are the job's id, and perhaps --allow-private."""

import gc
import os
import pkgutil
import shutil
import sys
import tempfile
import threading
import time
from contextlib import ExitStack, suppress
from typing import get_type_hints

import psutil

from classificoogle.context import Context
from classificoogle.domain.errors import ClassificoogleError
from classificoogle.jobs.kinds import KINDS
from classificoogle.jobs.record import CANCELLED, Job
from classificoogle.jobs.running import HEARTBEAT_SECONDS, JobContext
from classificoogle.jobs.store import JobStore
from classificoogle.runtime import settings
from classificoogle.runtime.files import is_nearly_full, remove_drafts
from classificoogle.runtime.processes import in_use

_BEATS_TO_STOP, _BEATS_TO_WIND_DOWN = 3, 60


def main(job_id: str, allow_private: bool) -> None:
    os.nice(5)  # Requests come first.
    with suppress(ClassificoogleError):  # The job's record has it.
        _run(job_id, allow_private)


def _run(job_id: str, allow_private: bool) -> None:
    outer = Context()
    job = JobStore(outer.engine).find(job_id)
    if not (job and job.process.is_local and job.process.pid == os.getpid()):
        return
    context = JobContext(outer, job, allow_private)
    threading.Thread(target=_watch, args=(context,), daemon=True).start()
    with ExitStack() as stack:
        with suppress(OSError):  # A job without files runs even where no folder can be written.
            _prepare_folder(job)
            stack.enter_context(in_use(job.lock_file))
        context.run(_call_function)


def _prepare_folder(job: Job) -> None:
    """Without what a killed process has left."""
    remove_drafts(job.folder)
    shutil.rmtree(job.temporary_folder, ignore_errors=True)
    job.make_folders()
    job.temporary_folder.mkdir()
    job.lock_file.touch()
    tempfile.tempdir = str(job.temporary_folder)  # openpyxl keeps a sheet's rows there.


def _call_function(context: JobContext) -> object:
    from pydantic import TypeAdapter  # Commands import this module too, and need none.

    job = context.job
    function = pkgutil.resolve_name(f"classificoogle.workflows.{KINDS[job.kind].function}")
    types = get_type_hints(function)
    arguments = {
        name: TypeAdapter(types[name]).validate_python(value)
        for name, value in job.arguments.items()
    }
    return function(context, **arguments)


def _watch(context: JobContext) -> None:
    """End the process where the work will not.

    A stalled host gives no progress to cancel at, and a small upload can unpack to any size.
    """
    beats_since_cancel = 0
    while not context.is_replaced:
        time.sleep(HEARTBEAT_SECONDS)
        beats_since_cancel += context.should_stop
        patience = _BEATS_TO_WIND_DOWN if context.winds_down else _BEATS_TO_STOP
        if error := CANCELLED if beats_since_cancel > patience else _overrun(context.job):
            context.end(error.to_dict())
            break
    os._exit(1)


def _overrun(job: Job) -> ClassificoogleError | None:
    if not job.has_files:
        return None
    if psutil.Process().memory_info().rss > (most := settings.most_job_bytes()):
        return ClassificoogleError(
            "too_large",
            f"The job took more than {most >> 20:,} MB of memory. Give it less at a time, or "
            "raise CLASSIFICOOGLE_JOB_MB.",
        )
    if is_nearly_full(job.folder):
        return ClassificoogleError(
            "cannot_write", "The service's disk is nearly full. Make room, and try again."
        )
    return None


if __name__ == "__main__":
    gc.freeze()  # No collection need look through what the imports have made.
    sys.stdin.read()  # It ends once the caller has written the record, or has been killed.
    main(sys.argv[1], "--allow-private" in sys.argv)
