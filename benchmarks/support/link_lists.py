"""A long xlsx of links to the starter pages, on loopback hosts that answer at once."""

import sys
from collections import deque
from contextlib import closing
from pathlib import Path
from typing import BinaryIO

import openpyxl

from benchmarks.support.corpora import STARTER_FILES
from tests.support.sites import Sites, stays_put

HOSTS = 200


def write_link_list(path: Path, sites: Sites, length: int) -> list[str]:
    """Starts the hosts. Returns the URLs, which are all different, and sorted by host."""
    pages = list(filter(stays_put, (file.read_text() for file in STARTER_FILES)))
    routes = {f"/{number}": html for number, html in enumerate(pages)}
    hosts = [sites.add(routes) for _ in range(HOSTS)]
    for host in hosts:
        host.requests = deque(maxlen=0)  # A record of them all would fill the memory.
    urls = [hosts[n * HOSTS // length].url(f"/{n % len(pages)}?{n}") for n in range(length)]
    book = openpyxl.Workbook(write_only=True)
    sheet = book.create_sheet()
    sheet.append(["Company", "Website"])
    for number, url in enumerate(urls):
        sheet.append([f"Company {number}", url])
    book.save(path)
    return urls


def check_labelled(workbook: Path | BinaryIO, urls: list[str]) -> None:
    with closing(openpyxl.load_workbook(workbook, read_only=True)) as book:
        rows = book.worksheets[0].iter_rows(min_row=2, max_col=3, values_only=True)
        if [url for _, url, category in rows if category] != urls:
            sys.exit("Some rows are missing, out of order or without a category.")
