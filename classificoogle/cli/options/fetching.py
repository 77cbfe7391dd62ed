"""The options of every command that fetches a list of links. It gets them as `crawling`."""

from collections.abc import Callable
from typing import TypeVar

import click

from classificoogle.cli.options.common import bundle, finite
from classificoogle.cli.options.sections import fetch_option
from classificoogle.fetching.options import CrawlOptions
from classificoogle.runtime import settings

T = TypeVar("T")

_LIMITS: dict[str, tuple[click.IntRange | click.FloatRange, str]] = {
    "concurrency": (click.IntRange(1, 10_000), "Requests at once, to all hosts."),
    "per_host": (click.IntRange(1, 1_000), "Requests at once to one host."),
    "delay": (click.FloatRange(0), "Least time between requests to one host."),
    "timeout": (click.FloatRange(0, min_open=True), "Deadline for one link."),
    "retries": (click.IntRange(0, 10), "Further tries after a failure that may pass."),
}


def render_option(option: Callable[..., T]) -> T:
    return option(
        "--render/--no-render",
        envvar=f"{settings.PREFIX}RENDER",
        callback=_check_browser,
        help="Open the pages that scripts build in Chromium. It needs the extra `render`.",
    )


def _check_browser(_context: click.Context, _option: click.Parameter, render: bool) -> bool:
    if render:
        from classificoogle.fetching.browser import find_chromium

        find_chromium()
    return render


crawl_options = bundle(
    "crawling",
    CrawlOptions,
    allow_private=fetch_option(
        "--allow-private-urls",
        "allow_private",
        is_flag=True,
        help="Also fetch from loopback, private and other non-public addresses.",
    ),
    render=render_option(fetch_option),
    **{
        name: fetch_option(
            f"--{name.replace('_', '-')}",
            type=kind,
            metavar="N" if isinstance(kind, click.IntRange) else "SECONDS",
            default=getattr(CrawlOptions(), name),
            show_default=True,
            callback=finite,
            help=text,
        )
        for name, (kind, text) in _LIMITS.items()
    },
)
