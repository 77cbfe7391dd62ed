"""A worker's thread that starts interrupted jobs again."""

import logging
import threading
import time

from classificoogle.domain.errors import ClassificoogleError
from classificoogle.service.serving.state import Service
from classificoogle.workflows.orders.supervision import resume_jobs

_SECONDS_BETWEEN_LOOKS = 3


def supervise_jobs(state: Service) -> None:
    def look() -> None:
        while True:
            try:
                if state.registry.engine_is_up:
                    resume_jobs(state.context, state.allow_private)
            except ClassificoogleError:
                pass  # The registry reports the engine's trouble.
            except Exception:
                logging.getLogger(__name__).exception("Cannot look for interrupted jobs.")
            time.sleep(_SECONDS_BETWEEN_LOOKS)

    if state.registry.engine_is_up is not None:
        threading.Thread(target=look, name="supervisor", daemon=True).start()
