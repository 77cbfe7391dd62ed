"""The options of every command that fetches a list of links."""

from collections.abc import Callable
from dataclasses import fields
from functools import wraps
from typing import Any

import click

from classificoogle.cli.options.common import finite
from classificoogle.fetching.options import CrawlOptions


def _option(
    name: str, kind: click.IntRange | click.FloatRange, metavar: str, text: str
) -> Callable[[Any], Any]:
    return click.option(
        f"--{name.replace('_', '-')}",
        type=kind,
        metavar=metavar,
        default=getattr(CrawlOptions(), name),
        show_default=True,
        callback=finite,
        help=text,
    )


_CRAWL_OPTIONS = (
    click.option(
        "--allow-private-urls",
        "allow_private",
        is_flag=True,
        help="Also fetch from loopback, private and other non-public addresses.",
    ),
    _option("concurrency", click.IntRange(1, 10_000), "N", "Requests at once, to all hosts."),
    _option("per_host", click.IntRange(1, 1_000), "N", "Requests at once to one host."),
    _option("delay", click.FloatRange(0), "SECONDS", "Least time between requests to one host."),
    _option("timeout", click.FloatRange(0, min_open=True), "SECONDS", "Deadline for one link."),
    _option("retries", click.IntRange(0, 10), "N", "Further tries after a failure that may pass."),
)


def crawl_options(function: Callable[..., None]) -> Callable[..., None]:
    """Add the options that govern fetching, and hand them to the command as `crawling`."""

    @wraps(function)
    def with_crawling(**arguments: Any) -> None:
        chosen = {field.name: arguments.pop(field.name) for field in fields(CrawlOptions)}
        function(crawling=CrawlOptions(**chosen), **arguments)

    for option in reversed(_CRAWL_OPTIONS):
        with_crawling = option(with_crawling)
    return with_crawling
