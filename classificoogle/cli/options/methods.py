"""The options that say how to learn. A command gets them as `choices`."""

from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from classificoogle.cli.options.common import Command, bundle
from classificoogle.cli.options.paths import PathOrUrl
from classificoogle.cli.options.sections import paper_option
from classificoogle.domain.names import GENERAL_TOPICS, SIMILARITIES, VARIANTS

if TYPE_CHECKING:
    from classificoogle.methods.registry import Choices


class _MethodChoice(click.Choice[str]):
    """It asks the registry only when it is used, so that other commands need not load numpy."""

    def __init__(self) -> None:
        self.case_sensitive = True

    @cached_property
    def choices(self) -> tuple[str, ...]:  # type: ignore[override]
        from classificoogle.methods.registry import methods

        return tuple(methods())


class CategoriesFile(PathOrUrl):
    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Path:
        return Path(value) if value == GENERAL_TOPICS else super().convert(value, param, ctx)


def _choices(categories: Path | None, **named: str | None) -> "Choices":
    from classificoogle.indexer.sources.definitions import read_category_list
    from classificoogle.methods.registry import Choices

    descriptions, ids = read_category_list(categories) if categories else (None, None)
    return Choices(**named, descriptions=descriptions, ids=ids)


def method_options(default: str) -> Callable[[Command], Command]:
    return bundle(
        "choices",
        _choices,
        method=click.option(
            "--method", type=_MethodChoice(), help=f"How to learn.  [default: {default}]"
        ),
        index=paper_option(
            "--index",
            type=click.Choice(VARIANTS),
            help="The paper's index variant; alone, it implies --method centroid.  [default: 1]",
        ),
        similarity=paper_option(
            "--similarity",
            type=click.Choice(SIMILARITIES),
            help="How a page is compared with a centroid; dot is the paper's rule.  "
            "[default: cosine]",
        ),
        encoder=click.option(
            "--encoder",
            metavar="NAME|FOLDER",
            help="multilingual, a Hugging Face model or its folder; alone, it implies --method "
            "semantic. With none, linear learns from words alone.",
        ),
        categories=click.option(
            "--categories",
            type=CategoriesFile(exists=True, dir_okay=False),
            help="A file of category names, perhaps described or in tiers, for linear or semantic "
            f"to learn from. Or {GENERAL_TOPICS}, the built-in list of topics.",
        ),
    )
