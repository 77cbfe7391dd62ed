"""Time and peak memory of `classify MODEL links.xlsx --output labelled.xlsx` on a long list.

The URLs are all different and are spread over 200 loopback hosts, which answer at once with the
pages of the starter corpus. The list is sorted by host. The model is a `linear` one trained on
those pages. `--delay 0` lifts the pause between requests to a host. The servers share the machine
with the command. Memory is the resident size of the command and all of its child processes,
summed ten times a second. The run fails unless every row comes out in order with a category.
"""

import argparse
import subprocess
import sys
import tempfile
import time
from contextlib import closing, suppress
from pathlib import Path

import openpyxl
import psutil

from classificoogle.domain.page import Page
from classificoogle.indexer.sources import read_pages
from classificoogle.reading.decoding.encoding import decode
from tests.support.corpora import STARTER
from tests.support.datasets import fit_pages, labelled_page
from tests.support.sites import Site, Sites, stays_put

HOSTS = 200


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--urls", type=int, default=200_000, help="the length of the list")
    length = parser.parse_args().urls
    examples = starter_examples()
    pages = [example.html for example in examples if stays_put(example.html)]
    with tempfile.TemporaryDirectory() as folder, Sites() as sites:
        model, links, output = (Path(folder, name) for name in ("a.model", "in.xlsx", "out.xlsx"))
        fit_pages(examples).model.save(model)
        routes = {f"/{number}": html for number, html in enumerate(pages)}
        hosts = [sites.add(routes) for _ in range(HOSTS)]
        urls = [hosts[n * HOSTS // length].url(f"/{n % len(pages)}?{n}") for n in range(length)]
        write_links(links, urls)
        seconds, peak = measure([str(model), str(links), "--output", str(output)], hosts)
        with closing(openpyxl.load_workbook(output, read_only=True)) as book:
            rows = book.worksheets[0].iter_rows(min_row=2, max_col=3, values_only=True)
            if [url for _, url, category in rows if category] != urls:
                sys.exit("Some rows are missing, out of order or without a category.")
    print("| URLs | Seconds | URLs/s | Peak memory, MB |\n|--:|--:|--:|--:|")
    print(f"| {length:,} | {seconds:.0f} | {length / seconds:.0f} | {peak / 1e6:.0f} |")
    print("\nThe target is under 1,000 MB for 200,000 URLs.")


def starter_examples() -> list[Page]:
    return [
        labelled_page(page.origin, page.label, page.origin, None, decode(page.html), None)
        for page in read_pages(STARTER)
        if isinstance(page, Page) and page.label and isinstance(page.html, bytes)
    ]


def write_links(path: Path, urls: list[str]) -> None:
    book = openpyxl.Workbook(write_only=True)
    sheet = book.create_sheet()
    sheet.append(["Company", "Website"])
    for number, url in enumerate(urls):
        sheet.append([f"Company {number}", url])
    book.save(path)


def measure(arguments: list[str], hosts: list[Site]) -> tuple[float, int]:
    """Seconds and peak bytes."""
    command = [sys.executable, "-m", "classificoogle", "classify", *arguments]
    started, peak = time.perf_counter(), 0
    with subprocess.Popen([*command, "--allow-private-urls", "--delay", "0"]) as run:
        process = psutil.Process(run.pid)
        while run.poll() is None:
            with suppress(psutil.NoSuchProcess):
                family = [process, *process.children(recursive=True)]
                peak = max(peak, sum(member.memory_info().rss for member in family))
            for host in hosts:
                host.requests.clear()
            time.sleep(0.1)
    if run.returncode:
        sys.exit(run.returncode)
    return time.perf_counter() - started, peak


if __name__ == "__main__":
    main()
