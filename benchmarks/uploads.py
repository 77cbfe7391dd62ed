"""Time, memory and latency with a long list in the service: python -m benchmarks.uploads

The sheet is an xlsx of different URLs on 200 loopback hosts, which answer at once with the pages of
the starter corpus. It is uploaded, previewed and given to each job, with the default politeness, so
that 400 pages a second is the most. The service has two workers, and shares the machine with the
hosts and the engine. A list is timed until its xlsx has been downloaded, and the run fails unless
every row comes out in order with a category.

  linear   POST /classify/list, with a model trained on the starter corpus
  general  the same, with the built-in topics, whose model is made first; needs the semantic extra
  corpus   POST /corpora/NAME/pages, into a new corpus with six variants

Meanwhile another process asks in turn for the page `/`, `POST /classify` and `GET /jobs/ID`, each
on a new connection, and rests 50 ms after each. Memory is the resident size of the largest process
of each kind, looked at ten times a second.
"""

import io
import multiprocessing
import sys
import tempfile
import time
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import psutil
import requests

from benchmarks.support.console import argument_parser, header, row
from benchmarks.support.engine import scratch_engine
from benchmarks.support.link_lists import check_labelled, write_link_list
from classificoogle.context import Context
from classificoogle.methods.registry import Choices
from classificoogle.workflows.loading import load
from classificoogle.workflows.sources import Files
from classificoogle.workflows.training import plan_training, train
from tests.support.corpora import STARTER
from tests.support.service import ROBOT, RunningService, running_service
from tests.support.sites import Sites

TINY = ["--urls 10"]
JOBS: dict[str, tuple[str, dict[str, str]]] = {
    "linear": ("/classify/list", {"model": "topics"}),
    "general": ("/classify/list", {"categories": "general"}),
    "corpus": ("/corpora/links/pages", {}),
}
COLUMNS = (
    *("Job", "Links", "Seconds", "Worker, MB", "Job, MB"),
    *("`/`, ms", "`/classify`, ms", "`/jobs/ID`, ms"),
)


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("--urls", type=int, default=20_000, help="the length of the list")
    parser.add_argument("--jobs", nargs="+", choices=JOBS, default=list(JOBS), help="which to run")
    options = parser.parse_args()
    with scratch_engine(), tempfile.TemporaryDirectory() as folder, Sites() as sites:
        context, sheet = Context(), Path(folder, "links.xlsx")
        load(context, "topics", Files([STARTER]), variants=[])
        train(context, plan_training(context, "topics", Choices("linear")))
        urls = write_link_list(sheet, sites, options.urls)
        env = {"CLASSIFICOOGLE_FILES": folder}
        with running_service("--allow-private-urls", env=env, workers=2) as service:
            header(*COLUMNS)
            for name in options.jobs:
                row(f"`{name}`", f"{len(urls):,}", *measure(service, name, sheet, urls))
    print("\nLatencies are the median, the 99th percentile and the longest.")


def measure(service: RunningService, name: str, sheet: Path, urls: list[str]) -> list[str]:
    path, body = JOBS[name]
    peaks = Counter[str]()
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as apart:
        apart.submit(probe, service.url, None).result()
        started = time.perf_counter()
        upload = service.post(f"/uploads?name={sheet.name}", data=sheet.read_bytes()).json()["id"]
        service.post(f"/uploads/{upload}/preview", json={}).raise_for_status()
        ordered = service.post(path, json={"upload": upload, **body})
        probing = apart.submit(probe, service.url, ordered.headers["Location"])
        while not probing.done():
            peaks |= largest_processes(service)
            time.sleep(0.1)
    job = service.finished(ordered)
    if job["error"]:
        sys.exit(job["error"]["message"])
    labelled = name != "corpus" and service.get(f"/jobs/{job['id']}/files/labelled.xlsx").content
    seconds = time.perf_counter() - started
    peaks |= largest_processes(service)
    if labelled:
        check_labelled(io.BytesIO(labelled), urls)
    elif job["result"]["stored"] != len(urls):
        sys.exit("Some pages were not stored.")
    cells = [f"{seconds:.0f}", *(f"{peaks[kind] / 1e6:.0f}" for kind in ("worker", "job"))]
    for times in probing.result():
        cells.append(" / ".join(f"{ms:.0f}" for ms in np.percentile(times, (50, 99, 100))))
    return cells


def probe(url: str, job: str | None) -> list[list[float]]:
    """The milliseconds that each kind of request took, until the job had ended."""
    page = {"html": ROBOT, "model": "topics"}
    asked: list[tuple[str, str, Any]] = [("GET", "/", None), ("POST", "/classify", page)]
    times: list[list[float]] = [[], [], []]
    while job:
        for taken, (method, path, body) in zip(times, [*asked, ("GET", job, None)], strict=True):
            with requests.Session() as session:
                session.trust_env = False
                started = time.perf_counter()
                answer = session.request(method, url + path, json=body, timeout=60)
                taken.append(1000 * (time.perf_counter() - started))
            answer.raise_for_status()
            time.sleep(0.05)
        if answer.json()["state"] != "running":
            break
    return times


def largest_processes(service: RunningService) -> Counter[str]:
    largest = Counter[str]()
    for worker in service.workers():
        with suppress(psutil.NoSuchProcess):
            largest |= Counter(worker=worker.memory_info().rss)
    for child in service.job_starter().children(recursive=True):
        with suppress(psutil.NoSuchProcess):
            largest |= Counter(job=child.memory_info().rss)
    return largest


if __name__ == "__main__":
    main()
