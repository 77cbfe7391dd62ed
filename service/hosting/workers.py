"""Worker processes that share one listening socket, and are replaced when they die."""

import asyncio
import logging
import multiprocessing
import os
import signal
import socket
import time
from collections.abc import Callable
from multiprocessing.process import BaseProcess
from wsgiref.types import WSGIApplication

from classificoogle.domain.errors import ClassificoogleError
from classificoogle.service.hosting import wsgi

GRACE_SECONDS = 30

_TICK_SECONDS = 0.1
_CANNOT_START = 3

_log = logging.getLogger(__name__)


def listen(host: str, port: int) -> socket.socket:
    try:
        found = socket.getaddrinfo(host.strip("[]"), port, type=socket.SOCK_STREAM)
        family, *_, address = min(found, key=lambda each: each[0] != socket.AF_INET)
        return socket.create_server(address[:2], family=family, backlog=wsgi.BACKLOG)
    except (OSError, UnicodeError) as error:
        reason = str(getattr(error, "strerror", error)).partition(" (")[0]
        raise ClassificoogleError(
            "cannot_listen",
            f"Cannot listen on {host} port {port}: {reason}. Change the option `port` or `host`.",
        ) from error


def base_url(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


class Workers:
    """Each is a fork that calls `make_app`, so the parent must have started no thread.

    From the moment that this is made, SIGTERM stops them gracefully, and Ctrl-C at once.
    """

    def __init__(self, make_app: Callable[[], WSGIApplication], listener: socket.socket) -> None:
        self._make_app = make_app
        self._listener = listener
        self._parent = os.getpid()
        self._running: list[BaseProcess] = []
        # A fork inherits the handlers, and notes its own signals in its copy of this.
        self._signals: set[int] = set()
        signal.signal(signal.SIGINT, self._note)
        signal.signal(signal.SIGTERM, self._note)
        if signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:  # As under nohup
            signal.signal(signal.SIGHUP, self._note)

    def run(self, count: int, on_death: Callable[[int], None] = lambda pid: None) -> None:
        """Keep that many running until a signal comes."""
        try:
            while not self._signals:
                self._remove_dead(on_death)
                while len(self._running) < count:
                    worker = multiprocessing.get_context("fork").Process(target=self._work)
                    worker.start()
                    self._running.append(worker)
                time.sleep(_TICK_SECONDS)
        finally:
            self._stop()

    def _note(self, number: int, _: object) -> None:
        self._signals.add(number)

    def _remove_dead(self, on_death: Callable[[int], None]) -> None:
        for worker in [each for each in self._running if not each.is_alive()]:
            if worker.exitcode == _CANNOT_START:
                raise ClassificoogleError(
                    "worker_lost", "The service's workers could not start. Its log above says why."
                )
            _log.warning("Worker %s ended with status %s.", worker.pid, worker.exitcode)
            self._running.remove(worker)
            on_death(worker.pid or 0)

    def _stop(self) -> None:
        self._listener.close()
        for worker in self._running:
            worker.terminate()
        deadline = time.monotonic() + GRACE_SECONDS
        for worker in self._running:
            while worker.is_alive():
                if signal.SIGINT in self._signals or time.monotonic() > deadline:
                    worker.kill()
                worker.join(_TICK_SECONDS)

    def _work(self) -> None:
        try:
            asyncio.run(self._serve(self._make_app()))
        except Exception:
            _log.exception("A worker could not start.")
            os._exit(_CANNOT_START)

    async def _serve(self, app: WSGIApplication) -> None:
        server = wsgi.Server(app)
        await server.start(self._listener)
        while not self._signals and os.getppid() == self._parent:  # noqa: ASYNC110
            await asyncio.sleep(_TICK_SECONDS)
        await server.stop(GRACE_SECONDS)
        os._exit(0)  # A usual exit would wait for the threads of requests that have not ended.
