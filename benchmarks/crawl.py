"""Pages crawled and indexed a second, through the real `crawl` command with its default politeness.

The pages of webkb4 are spread over 200 loopback hosts, which answer every request, robots.txt
included, after 100 ms. The few pages with frames or a refresh are left out, since they lead to
real hosts. The list is sorted by host. Each run makes a new corpus with all six variants, after
one unmeasured run that warms the engine up. The servers and the engine share the machine with
the crawler.

"All stored" runs from the start of the process until the last page's outcome is recorded, which
is after every index has acknowledged the page. "Whole command" adds the search for duplicates
and, where there is one, the wait for the stalled host: it has 1,000 links at the top of the list,
has no robots.txt, and never answers for a page. CPU is the command's own, for each page.
"""

import argparse
import json
import lzma
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from datetime import datetime
from pathlib import Path

from classificoogle.engine.connection.client import Engine, connect
from classificoogle.engine.corpus.outcomes import STORED, Outcomes
from classificoogle.engine.corpus.store import Corpus, delete_corpus
from classificoogle.fetching.options import CrawlOptions
from tests.support.sites import Sites, stall, stays_put

PAGES = Path(__file__).resolve().parents[2] / "shared/corpora/webkb4.jsonl.xz"
HOSTS = 200
REPLY_SECONDS = 0.1
STALLED_LINKS = 1_000
CORPUS = f"benchmark-crawl-{os.getpid()}"


def main() -> None:
    argparse.ArgumentParser(description=__doc__).parse_args()
    engine = connect()
    with lzma.open(PAGES) as lines:
        records = [record for record in map(json.loads, lines) if stays_put(record["html"])]
    with Sites() as sites:
        links = []
        for first in range(HOSTS):
            site = sites.add(delay=REPLY_SECONDS)
            for number, record in enumerate(records[first::HOSTS]):
                site.routes[f"/{number}"] = record["html"]
                links.append((site.url(f"/{number}"), record["category"]))
        stalled = sites.add({"*": stall()})
        stuck = [(stalled.url(f"/{number}"), "stalled") for number in range(STALLED_LINKS)]
        crawl(engine, links)
        print("| List | Pages | All stored, s | Pages/s | Whole command, s | Pages/s | CPU ms |")
        print("|---|--:|--:|--:|--:|--:|--:|")
        for name, listed in (("200 hosts", links), ("and one stalled host", stuck + links)):
            pages, stored, whole, cpu = crawl(engine, listed)
            print(
                f"| {name} | {pages:,} | {stored:.1f} | {pages / stored:.0f} | {whole:.1f} "
                f"| {pages / whole:.0f} | {1000 * cpu / pages:.1f} |",
                flush=True,
            )
    options = CrawlOptions()
    print(
        f"\nPoliteness: --concurrency {options.concurrency} --per-host {options.per_host} "
        f"--delay {options.delay} --timeout {options.timeout:g} --retries {options.retries}, which "
        f"allows {HOSTS / options.delay:.0f} requests a second. The target is 200 pages a second."
    )


def crawl(engine: Engine, links: Sequence[tuple[str, str]]) -> tuple[int, float, float, float]:
    """Pages stored; seconds until the last of them and until the end; the command's CPU seconds."""
    with tempfile.NamedTemporaryFile("w", suffix=".csv") as listed:
        listed.writelines(f"{url},{category}\n" for url, category in [("url", "category"), *links])
        listed.flush()
        command = [sys.executable, "-m", "classificoogle", "crawl", CORPUS, listed.name]
        before, started = os.times(), time.time()
        subprocess.run([*command, "--allow-private-urls"], check=True)
        whole, after = time.time() - started, os.times()
    cpu = (
        after.children_user + after.children_system - before.children_user - before.children_system
    )
    outcomes = Outcomes(Corpus.open(engine, CORPUS))
    hits = engine.scan(outcomes.index, {"term": {"outcome": STORED}}, ["crawled_at"], size=2000)
    moments = [datetime.fromisoformat(hit["_source"]["crawled_at"]).timestamp() for hit in hits]
    delete_corpus(engine, CORPUS)
    return len(moments), max(moments) - started, whole, cpu


if __name__ == "__main__":
    main()
