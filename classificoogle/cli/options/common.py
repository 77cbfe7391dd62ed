"""Arguments and options that several commands take."""

import math
from collections.abc import Callable
from functools import wraps
from typing import Any

import click

from classificoogle.cli.options.sections import paper_option
from classificoogle.domain.names import VARIANTS

Command = Callable[..., Any]


def bundle(
    name: str, build: Callable[..., object], **options: Callable[[Command], Command]
) -> Callable[[Command], Command]:
    """Options that reach a command as one argument, `name`, which `build` makes of their values."""

    def decorate(command: Command) -> Command:
        @wraps(command)
        def bundled(**arguments: Any) -> Any:
            value = build(**{key: arguments.pop(key) for key in options})
            return command(**arguments, **{name: value})

        decorated: Command = bundled
        for option in reversed(options.values()):
            decorated = option(decorated)
        return decorated

    return decorate


def finite(ctx: click.Context, param: click.Parameter, value: float | None) -> float | None:
    """A callback for what a `FloatRange` lets through: nan, and inf where it has no maximum."""
    if value is not None and not math.isfinite(value):
        raise click.BadParameter(f"{value} is not a finite number.")
    return value


strictness_option = click.option(
    "--strictness",
    type=click.FloatRange(0, 1),
    metavar="S",
    callback=finite,
    help="How readily a result is called uncertain, from 0 to 1.  [default: 0.5]",
)
workers_option = click.option(
    "--workers",
    type=click.IntRange(1),
    metavar="N",
    help="Processes that classify.  [default: one for each core]",
)


def _parse_variants(
    ctx: click.Context, param: click.Parameter, value: str | None
) -> list[str] | None:
    if value is None:
        return None
    named = {"all": list(VARIANTS), "none": []}.get(value, [v.strip() for v in value.split(",")])
    if not set(named) <= set(VARIANTS):
        raise click.BadParameter(f"use all, none, or some of {','.join(VARIANTS)}")
    return named


variants_option = paper_option(
    "--variants",
    metavar="LIST",
    callback=_parse_variants,
    help="The paper's index variants that the corpus keeps from now on: all (a new corpus's "
    "default), none, or a list such as simple,1. Any other is built when asked for.",
)
