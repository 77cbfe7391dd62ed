"""The process of one job: its id is the argument, and its pickled work is standard input."""

import os
import pickle
import sys
from contextlib import suppress

from classificoogle.domain.errors import ClassificoogleError
from classificoogle.engine.jobs import JobStore
from classificoogle.workflows.context import Context
from classificoogle.workflows.jobs import JobContext

if __name__ == "__main__":
    os.nice(5)  # Requests come first.
    work = sys.stdin.buffer.read()  # There is none if the job could not be recorded.
    with suppress(ClassificoogleError):  # The job's record has it.
        if work:
            context = Context()
            JobContext(context, JobStore(context.engine).get(sys.argv[1])).run(pickle.loads(work))
