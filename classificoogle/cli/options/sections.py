"""Headings in a command's --help, which keep its own options apart from the shared ones."""

from functools import partial
from typing import Any

import click

_OWN = "Options"
_FILES = "Reading files"
_INDEX = "Reading your index"
_FETCHING = "Fetching links"
_PAPER = "The paper's methods"


class _Option(click.Option):
    def __init__(self, *arguments: Any, heading: str, **settings: Any) -> None:
        super().__init__(*arguments, **settings)
        self.heading = heading


file_option = partial(click.option, cls=_Option, heading=_FILES)
index_option = partial(click.option, cls=_Option, heading=_INDEX)
fetch_option = partial(click.option, cls=_Option, heading=_FETCHING)
paper_option = partial(click.option, cls=_Option, heading=_PAPER)


class SectionedCommand(click.Command):
    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        options = [param for param in self.get_params(ctx) if isinstance(param, click.Option)]
        for heading in (_OWN, _FILES, _INDEX, _FETCHING, _PAPER):
            listed = (option for option in options if getattr(option, "heading", _OWN) == heading)
            if rows := [row for option in listed if (row := option.get_help_record(ctx))]:
                with formatter.section(heading):
                    formatter.write_dl(rows)
