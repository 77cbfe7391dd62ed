"""The local engine: an OpenSearch that runs on this machine when no cluster is named."""

import http.client
import json
import random
import threading
import time
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import psutil
from filelock import FileLock, Timeout

from classificoogle.domain.errors import ClassificoogleError
from classificoogle.domain.progress import Progress, silent
from classificoogle.engine.local.installation import ensure_installed
from classificoogle.engine.local.launching import launch
from classificoogle.runtime import settings
from classificoogle.runtime.processes import ProcessMark

_START_SECONDS = 300
_STOP_SECONDS = 60


class LocalEngine:
    """One node. Several can share a `root` and its installation, under different `node` names."""

    def __init__(
        self,
        root: Path | None = None,
        node: str = "node",
        overrides: Mapping[str, str] | None = None,
    ) -> None:
        self.root = root or settings.home() / "engine"
        self.folder = self.root / node
        self._overrides = overrides or {}
        self._process_file = self.root / f"{node}.process"
        self._ports_file = self.folder / "logs/http.ports"

    def process(self) -> psutil.Process | None:
        try:
            return ProcessMark(*json.loads(self._process_file.read_text())).find()
        except (OSError, ValueError, TypeError):
            return None

    def url(self) -> str | None:
        """Where the engine listens, or None if it does not."""
        port = self._port() if self.process() else None
        return f"http://127.0.0.1:{port}" if port else None

    def start(self, progress: Progress = silent) -> str:
        """Install and start the engine as far as needed, and return its URL once it is ready."""
        with self._locked(progress):
            if not self.process():
                ensure_installed(self.root / "install", progress)
                progress("Starting the local engine")
                self._launch()
        deadline = time.monotonic() + _START_SECONDS
        while not (self._is_ready() and (url := self.url())):
            if not self.process() or time.monotonic() > deadline:
                raise self._failure()
            progress("Starting the local engine")
            time.sleep(0.2)
        return url

    def stop(self) -> bool:
        """Stop the engine and keep its data. Returns whether it was running."""
        with self._locked(silent):
            process = self.process()
            if process is None:
                return False
            deadline = time.monotonic() + _STOP_SECONDS
            with suppress(psutil.NoSuchProcess):
                process.terminate()
                while self.process():
                    if time.monotonic() > deadline:
                        process.kill()
                    time.sleep(0.1)
            return True

    def _launch(self) -> None:
        # The last port first, so that a running service finds the engine again after a restart.
        port = self._port() or random.randrange(20_000, 30_000)
        self._ports_file.unlink(missing_ok=True)
        ports = {"http.port": f"{port}-{port + 50}"}
        server = launch(self.root, self.folder.name, {**ports, **self._overrides})
        self._process_file.write_text(json.dumps(ProcessMark.of(server.pid)))
        threading.Thread(target=server.wait, daemon=True).start()

    def _port(self) -> int | None:
        try:
            return int(self._ports_file.read_text().split()[0].rpartition(":")[2])
        except (OSError, ValueError, IndexError):
            return None

    def _is_ready(self) -> bool:
        port = self._port()
        if port is None:
            return False
        try:
            with closing(http.client.HTTPConnection("127.0.0.1", port, timeout=10)) as connection:
                connection.request("GET", "/_cluster/health")
                health = json.load(connection.getresponse())
        except (OSError, ValueError, http.client.HTTPException):
            return False
        if health.get("status") != "red":
            return "status" in health
        # Red while shards are being opened. One that stays red must not block every command.
        opening = health["initializing_shards"] or health["number_of_in_flight_fetch"]
        return not opening and time.time() - self._ports_file.stat().st_mtime > 30

    def _failure(self) -> ClassificoogleError:
        log = self.folder / "console.log"
        lines = log.read_text(errors="replace").splitlines()
        reasons = [line for line in lines if line.strip() and not line[0].isspace()][-3:]
        return ClassificoogleError(
            "engine_start_failed",
            "\n".join([f"The local engine did not start. Its log, {log}, ends with:", *reasons]),
        )

    @contextmanager
    def _locked(self, progress: Progress) -> Iterator[None]:
        lock = FileLock(self.root / "lock")
        try:
            self.root.mkdir(parents=True, exist_ok=True)
            try:
                lock.acquire(timeout=2)
            except Timeout:
                progress("Waiting for another command that sets up the local engine")
                lock.acquire()
            try:
                yield
            finally:
                lock.release()
        except OSError as error:
            raise ClassificoogleError(
                "engine_start_failed",
                f"Cannot keep the local engine in {self.root}: {error}. "
                "Set CLASSIFICOOGLE_HOME to a folder that you can write to.",
            ) from error
