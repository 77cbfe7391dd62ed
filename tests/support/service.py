"""The real service on a free port."""

import copy
import json
import os
import re
import signal
import socket
import subprocess
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import cache
from pathlib import Path
from urllib.parse import urlsplit

import psutil
import requests
from prometheus_client.parser import text_string_to_metric_families

from classificoogle.runtime import clock
from tests.support.centroids import fit_records
from tests.support.cli import COMMAND, may_fork
from tests.support.corpora import STARTER
from tests.support.fork_server import Fork

ROBOT = "<title>Build a robot arm</title><p>Servo motors, sensors and a gripper for the robot.</p>"
LINUX = "<title>Linux kernel</title><p>Debian packages, the shell and a Linux distribution.</p>"


def starter_model(name, version):
    """A centroid model of the starter pages, made without an engine."""
    model = copy.copy(_fitted())
    model.info = replace(model.info, name=name, version=version, created=clock.now())
    return model


@cache
def _fitted():
    pages = [
        {"id": path.name, "category": path.parent.name, "html": path.read_bytes()}
        for path in sorted(STARTER.glob("*/*.html"))
    ]
    return fit_records(pages).model


def wait_for(condition, seconds=120, pause=0.05):
    """The first true value of `condition()`."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "it did not happen in time"
        time.sleep(pause)
    return value


class RunningService:
    def __init__(self, process, log_file):
        self.process = process
        self._log_file = log_file
        self.temporary_folder = log_file.parent
        self.url = wait_for(self._announced_url)

    def request(self, method, path, **options):
        """Each on a new connection, so that any worker may get it."""
        with requests.Session() as session:
            session.trust_env = False
            return session.request(method, self.url + path, **{"timeout": 120, **options})

    def get(self, path, **options):
        return self.request("GET", path, **options)

    def post(self, path, **options):
        return self.request("POST", path, **options)

    def finished(self, started, **options):
        """The job that a POST /models has `started`, once it has ended."""
        assert started.status_code == 202, started.text

        def ended():
            job = self.get(started.headers["Location"], **options).json()
            return job["state"] != "running" and job

        return wait_for(ended, 300, pause=0.1)  # Asking more often would slow the job.

    def metric(self, name, **labels):
        """The sum of a metric's samples that have these labels."""
        return sum(
            sample.value
            for family in text_string_to_metric_families(self.get("/metrics").text)
            for sample in family.samples
            if sample.name == f"classificoogle_{name}" and labels.items() <= sample.labels.items()
        )

    def connect(self):
        """A bare socket, for requests that no HTTP library would send."""
        return socket.create_connection(("127.0.0.1", urlsplit(self.url).port), timeout=120)

    def workers(self):
        return self._children(in_its_session=True)

    def job_starter(self):
        [starter] = self._children(in_its_session=False)
        return starter

    @contextmanager
    def jobs_paused(self):
        """Those that have been started cannot end before the block does."""
        jobs = self.job_starter().children()
        _signal_all(jobs, signal.SIGSTOP)
        try:
            yield
        finally:
            _signal_all(jobs, signal.SIGCONT)

    def _children(self, in_its_session):
        found = []
        for child in psutil.Process(self.process.pid).children():
            with suppress(psutil.NoSuchProcess, ProcessLookupError):
                is_wanted = (os.getsid(child.pid) == os.getsid(self.process.pid)) == in_its_session
                found += [child] if is_wanted and child.status() != psutil.STATUS_ZOMBIE else []
        return found

    def log(self):
        return self._log_file.read_text()

    def log_records(self):
        return [json.loads(line) for line in self.log().splitlines() if line.startswith("{")]

    def _announced_url(self):
        assert self.process.poll() is None, self.log()
        found = re.search(r"Serving on (\S+)\n", self.log())
        return found and found[1]


def _signal_all(processes, number):
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            process.send_signal(number)


@contextmanager
def running_service(*arguments, env=None, workers=1):
    """`classificoogle serve` with these arguments. It must not log a traceback."""
    with tempfile.TemporaryDirectory() as folder:
        log_file = Path(folder, "log")
        arguments = ["serve", "--port=0", f"--workers={workers}", *map(str, arguments)]
        variables = {**os.environ, "TMPDIR": folder, **(env or {})}
        with log_file.open("ab") as log, Path(os.devnull).open() as nothing:
            if may_fork(env or {}):
                process = Fork(arguments, [nothing.fileno(), log.fileno(), log.fileno()], variables)
            else:
                how = {"stdout": log, "stderr": log, "env": variables, "start_new_session": True}
                process = subprocess.Popen([*COMMAND, *arguments], **how)
        try:
            service = RunningService(process, log_file)
            service.get("/health/live")
            # Where the metrics need a token, the test does its own waiting.
            if workers > 1 and service.get("/metrics").ok:
                wait_for(lambda: service.metric("workers") == workers)
            yield service
            assert not (found := re.search("Traceback.{,6000}", service.log(), re.S)), found[0]
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()


def problem(response):
    """The status and the code of an error, which must be a whole problem document."""
    assert response.headers["Content-Type"] == "application/problem+json", response.text
    document = response.json()
    assert document["status"] == response.status_code
    assert document["request_id"] == response.headers["X-Request-Id"]
    assert document["title"]
    assert document["detail"]
    return response.status_code, document["code"]


@contextmanager
def under_load(service, clients=4):
    """Classify without a pause while the block runs. Gives the list of all responses."""
    responses, over = [], threading.Event()

    def client():
        while not over.is_set():
            responses.append(service.post("/classify", json={"html": ROBOT}))

    with ThreadPoolExecutor(clients) as pool:
        running = [pool.submit(client) for _ in range(clients)]
        try:
            wait_for(lambda: len(responses) >= clients)
            yield responses
        finally:
            over.set()
    for each in running:
        each.result()
