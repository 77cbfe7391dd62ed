"""Starting the service."""

import logging
from collections.abc import Callable, Sequence
from wsgiref.types import WSGIApplication

from classificoogle.domain.progress import Progress, silent
from classificoogle.fetching.browser import find_chromium
from classificoogle.fetching.client import configured_proxy
from classificoogle.runtime import settings
from classificoogle.runtime.compiled import ADVICE, is_compiled
from classificoogle.runtime.cores import core_count
from classificoogle.runtime.processes import scratch_folder
from classificoogle.service import search
from classificoogle.service.app import create_app
from classificoogle.service.hosting.workers import Workers, base_url, listen
from classificoogle.service.http.access import Access
from classificoogle.service.http.logs import log_as_json, log_level
from classificoogle.service.http.memory import give_back_freed_memory
from classificoogle.service.http.metrics import ServiceMetrics, count_into, forget_worker
from classificoogle.service.serving.background import Background
from classificoogle.service.serving.cache import ModelCache
from classificoogle.service.serving.registry import Registry
from classificoogle.service.serving.selection import Selection
from classificoogle.service.serving.state import Service
from classificoogle.service.serving.supervisor import supervise_jobs

# Each worker holds every model in memory, so a large machine gets more only by asking.
MOST_DEFAULT_WORKERS = 4

_log = logging.getLogger(__name__)


def serve(
    models: Sequence[str],
    host: str = "127.0.0.1",
    port: int = 8000,
    workers: int | None = None,
    allow_private: bool = False,
    on_ready: Callable[[str], None] | None = None,
    progress: Progress = silent,
    tell: Callable[[str], None] = _log.info,
) -> None:
    """Serve until SIGTERM or Ctrl-C. Port 0 picks a free one; `on_ready` gets the base URL.

    `tell` is told where the token is, if the service has made its own.
    """
    with listen(host, port) as listener, scratch_folder() as folder:
        count_into(folder)
        # Whatever a user can get wrong fails here, with a message, and not in each worker.
        access = Access.from_settings(listener.getsockname()[:2])
        log_level()
        settings.most_upload_bytes()
        settings.most_job_bytes()
        search.check_settings()
        configured_proxy()
        if renders := settings.flag("RENDER"):
            find_chromium()
        cache = ModelCache(folder)
        selection = Selection.prepare(models, cache, progress)
        if not models:
            Registry(selection, cache).refresh()

        def make_app() -> WSGIApplication:
            give_back_freed_memory()
            registry = Registry(selection, cache)
            registry.start()
            background = Background(allow_private, renders)
            state = Service(registry, background, access, ServiceMetrics(), allow_private)
            supervise_jobs(state)
            return create_app(state)

        log_as_json()
        pool = Workers(make_app, listener)
        if not is_compiled():
            _log.warning(ADVICE)
        if notice := access.token_notice():
            tell(notice)
        if on_ready:
            on_ready(base_url(listener))
        pool.run(workers or min(core_count(), MOST_DEFAULT_WORKERS), on_death=forget_worker)
