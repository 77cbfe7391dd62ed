"""Arguments and options that several commands take."""

import math
from pathlib import Path
from typing import TYPE_CHECKING

import click

from classificoogle.cli.console import show_progress
from classificoogle.domain.names import METHODS, VARIANTS, check_name, split_reference

if TYPE_CHECKING:
    from classificoogle.engine.connection.client import Engine
    from classificoogle.engine.corpus.store import Corpus
    from classificoogle.methods.model import Model

method_option = click.option(
    "--method", type=click.Choice(METHODS), help="How to learn.  [default: linear]"
)
index_option = click.option(
    "--index",
    type=click.Choice(VARIANTS),
    help="The paper's index variant; alone, it implies --method centroid.  [default: 1]",
)
similarity_option = click.option(
    "--similarity",
    type=click.Choice(["cosine", "dot"]),
    help="How a page is compared with a centroid; dot is the paper's rule.  [default: cosine]",
)
encoder_option = click.option(
    "--encoder", metavar="NAME|FOLDER", help="For semantic: a Hugging Face model, or its folder."
)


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
categories_option = click.option(
    "--categories",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="For semantic: a file of category names, perhaps with descriptions, to learn from.",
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


variants_option = click.option(
    "--variants",
    metavar="LIST",
    callback=_parse_variants,
    help="The paper's index variants that the corpus keeps from now on: all (a new corpus's "
    "default), none, or a list such as simple,1. Any other is built when asked for.",
)


def open_engine() -> "Engine":
    """The named cluster, or the local engine, with progress shown while that starts."""
    from classificoogle.engine.connection.client import connect

    with show_progress() as progress:
        return connect(progress)


def open_corpus(name: str) -> "Corpus":
    from classificoogle.engine.corpus.store import Corpus

    check_name(name, "corpus")
    return Corpus.open(open_engine(), name)


def create_corpus(name: str, variants: list[str] | None = None) -> "Corpus":
    """The corpus to load into, which is created if it is new."""
    from classificoogle.engine.corpus.store import Corpus
    from classificoogle.engine.corpus.variants import keep_variants

    check_name(name, "corpus")
    corpus = Corpus.create(open_engine(), name)
    if variants is not None:
        keep_variants(corpus, variants)
    return corpus


def open_model(reference: str) -> "Model":
    """The model that a name, NAME@VERSION or a path stands for. A file needs no engine."""
    if split_reference(reference) is None or Path(reference).is_file():
        from classificoogle.methods.file import load_model

        return load_model(reference)
    from classificoogle.engine.models import ModelStore

    return ModelStore(open_engine()).load(reference)
