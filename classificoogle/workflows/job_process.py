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
    with suppress(ClassificoogleError):  # The job's record has it.
        context = Context()
        job = JobStore(context.engine).get(sys.argv[1])
        JobContext(context, job).run(pickle.load(sys.stdin.buffer))
