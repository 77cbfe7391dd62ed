"""Pages crawled and indexed a second: python -m benchmarks.crawl

The real `crawl` command runs with its default politeness, but for any of its flags that you add.
The pages of webkb4 are spread over 200 loopback hosts, which answer every request, robots.txt
included, after 100 ms. The few pages with frames or a refresh are left out, since they lead to real
hosts. The list is sorted by host. Each run makes a new corpus with all six variants, after one
unmeasured run that warms the engine up. The servers and the engine share the machine with the
crawler.

"All stored" runs from the start of the process until the last page's outcome is recorded, which
is after every index has acknowledged the page. "Whole command" adds the search for duplicates
and, where there is one, the wait for the stalled host: it has 1,000 links at the top of the list,
has no robots.txt, and never answers for a page. CPU is the command's own, for each page.
"""

import os
import tempfile
import time
from collections.abc import Sequence
from datetime import datetime

from benchmarks.support.console import argument_parser, header, row
from benchmarks.support.engine import scratch_engine
from classificoogle.engine.connection.client import Engine
from classificoogle.engine.corpus.crawl_log import STORED, CrawlLog
from classificoogle.engine.corpus.store import Corpus, delete_corpus
from tests.support.cli import run_cli
from tests.support.corpora import records
from tests.support.sites import Sites, stall, stays_put

TINY = ["--stalled-links 1 --timeout 3 --retries 0"]
HOSTS = 200
REPLY_SECONDS = 0.1
CORPUS = "crawled"


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("--stalled-links", type=int, default=1_000)
    options, flags = parser.parse_known_args()
    pages = [record for record in records("webkb4") if stays_put(record["html"])]
    with scratch_engine() as engine, Sites() as sites:
        links = []
        for first in range(HOSTS):
            site = sites.add(delay=REPLY_SECONDS)
            for number, record in enumerate(pages[first::HOSTS]):
                site.routes[f"/{number}"] = record["html"]
                links.append((site.url(f"/{number}"), record["category"]))
        stalled = sites.add({"*": stall()})
        stuck = [(stalled.url(f"/{number}"), "stalled") for number in range(options.stalled_links)]
        crawl(engine, links, flags)
        header("List", "Pages", "All stored, s", "Pages/s", "Whole command, s", "Pages/s", "CPU ms")
        row(f"{HOSTS} hosts", *crawl(engine, links, flags))
        row("and one stalled host", *crawl(engine, stuck + links, flags))


def crawl(engine: Engine, links: Sequence[tuple[str, str]], flags: list[str]) -> list[str]:
    """The figures of one run."""
    with tempfile.NamedTemporaryFile("w", suffix=".csv") as listed:
        listed.writelines(f"{url},{category}\n" for url, category in [("url", "category"), *links])
        listed.flush()
        cpu_before, started = cpu_of_children(), time.time()
        run_cli("crawl", CORPUS, listed.name, "--allow-private-urls", *flags)
        whole, cpu = time.time() - started, cpu_of_children() - cpu_before
    outcomes = CrawlLog(Corpus.open(engine, CORPUS))
    hits = engine.scan(outcomes.index, {"term": {"outcome": STORED}}, ["crawled_at"], size=2000)
    moments = [datetime.fromisoformat(hit["_source"]["crawled_at"]).timestamp() for hit in hits]
    delete_corpus(engine, CORPUS)
    pages, stored = len(moments), max(moments) - started
    return [
        f"{pages:,}",
        *(f"{stored:.1f}", f"{pages / stored:.0f}"),
        *(f"{whole:.1f}", f"{pages / whole:.0f}"),
        f"{1000 * cpu / pages:.1f}",
    ]


def cpu_of_children() -> float:
    times = os.times()
    return times.children_user + times.children_system


if __name__ == "__main__":
    main()
