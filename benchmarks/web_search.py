"""How soon web results show, and have their category: python -m benchmarks.web_search

A loopback SearXNG gives ten results on ten loopback hosts, each of which answers after 1 s. In the
second case the first host never answers. The pages are wcxb's, 240 kB on average. The service has
one worker, its default deadline, and a `linear` model of the starter pages.

Times run from sending GET /search to a line of its streamed answer. Every search has pages and
URLs of its own, so that no cache helps, and none is left out as a warm-up. The table has the median
search and, in brackets, the slowest.
"""

import itertools
import json
import statistics
import tempfile
import time
from pathlib import Path

from benchmarks.support.console import argument_parser, header, row
from benchmarks.support.corpora import starter_model
from tests.support import providers
from tests.support.corpora import records
from tests.support.service import RunningService, running_service
from tests.support.sites import FOREVER, Reply, Sites, stays_put

TINY = ["--searches 1"]
RESULTS = 10
DELAY = 1
CASES = {"Ten pages of 1 s": 0, "Nine of 1 s, one that never answers": 1}


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("--searches", type=int, default=5)
    searches = parser.parse_args().searches
    pages = itertools.cycle(filter(stays_put, (each["html"] for each in records("wcxb", "test"))))
    index: dict[str, list[tuple[str, str, str]]] = {}
    with tempfile.TemporaryDirectory() as folder, Sites() as sites:
        model = Path(folder, "starter.model")
        starter_model().save(model)
        settings = {"CLASSIFICOOGLE_SEARXNG_URL": providers.searxng(sites, index).url("")}
        with running_service(model, "--allow-private-urls", env=settings) as service:
            header("Case", "Results shown, s", "Pages of 1 s labelled, s", "End, s")
            for case, stalled in CASES.items():
                timings = []
                for number in range(searches):
                    delays = [FOREVER] * stalled + [DELAY] * (RESULTS - stalled)
                    hosts = [sites.add({"/": Reply(next(pages), delay=each)}) for each in delays]
                    query = f"{case} {number}"
                    index[query] = [(host.url(), "A result", "Its snippet") for host in hosts]
                    timings.append(timed_search(service, query, stalled))
                columns = zip(*timings, strict=True)
                cells = (f"{statistics.median(each):.2f} ({max(each):.2f})" for each in columns)
                row(case, *cells)


def timed_search(service: RunningService, query: str, stalled: int) -> tuple[float, float, float]:
    started = time.perf_counter()
    response = service.get(
        "/search",
        params={"q": query, "source": "web"},
        headers={"Accept": "application/x-ndjson"},
        stream=True,
    )
    lines = [
        (time.perf_counter() - started, json.loads(line))
        for line in response.iter_lines(chunk_size=None)
    ]
    labelled = [
        seconds
        for seconds, line in lines[1:]
        if line["position"] >= stalled and line["result"]["category"]
    ]
    if len(labelled) != RESULTS - stalled:
        raise SystemExit(f"Only {len(labelled)} results got a category: {lines}")
    return lines[0][0], max(labelled), lines[-1][0]


if __name__ == "__main__":
    main()
