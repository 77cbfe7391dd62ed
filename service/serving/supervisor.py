"""A worker's thread that resumes interrupted jobs, and deletes files that are no longer needed."""

import itertools
import logging
import threading
import time

from classificoogle.domain.errors import ClassificoogleError
from classificoogle.jobs.control import clean_up, resume_jobs
from classificoogle.service.serving.state import Service
from classificoogle.workflows.uploads import delete_old_uploads

_SECONDS_BETWEEN_LOOKS = 3
_LOOKS_BETWEEN_SWEEPS = 1000


def supervise_jobs(state: Service) -> None:
    def look() -> None:
        for count in itertools.count():
            try:
                if count % _LOOKS_BETWEEN_SWEEPS == 0:
                    delete_old_uploads()
                if state.registry.engine_is_up:
                    resume_jobs(state.context, state.allow_private)
                    clean_up(state.context)
            except ClassificoogleError:
                pass  # The registry reports the engine's trouble.
            except Exception:
                logging.getLogger(__name__).exception("Cannot look after jobs and uploads.")
            time.sleep(_SECONDS_BETWEEN_LOOKS)

    if state.registry.engine_is_up is not None:
        threading.Thread(target=look, name="supervisor", daemon=True).start()
