from pathlib import Path
from typing import TYPE_CHECKING

import click

from classificoogle.cli.console import say, working
from classificoogle.cli.options.common import variants_option
from classificoogle.cli.options.paths import PathOrUrl
from classificoogle.cli.options.sections import SectionedCommand
from classificoogle.cli.options.sources import NO_SOURCE, source_options
from classificoogle.cli.summaries import (
    reasons,
    say_conflicts,
    say_corpus,
    say_examples,
    say_relabelled,
    say_source_summary,
)

if TYPE_CHECKING:
    from classificoogle.workflows.sources import Files, Index


@click.command("load", cls=SectionedCommand)
@click.argument("corpus")
@source_options
@variants_option
@click.option(
    "--skipped",
    type=PathOrUrl(dir_okay=False),
    help="Write every skipped record's place and reason to this file, as JSON Lines.",
)
def load_command(
    corpus: str, source: "Files | Index | None", variants: list[str] | None, skipped: Path | None
) -> None:
    """Load pages into a corpus.

    A SOURCE is a folder or zip of pages with a subfolder for each category, or a CSV, TSV, xlsx,
    JSON Lines, Parquet or WARC file. Pages need no labels. Loading again adds and updates pages,
    and finishes a load that was interrupted.
    """
    from classificoogle.workflows.loading import load
    from classificoogle.workflows.sources import Index

    if source is None:
        raise click.UsageError(NO_SOURCE)
    with working() as context:
        pages, summary, error, source_summary = load(context, corpus, source, variants, skipped)
    say_source_summary(source_summary)
    say(f"{pages.added:,} added, {pages.updated:,} updated, {reasons(pages.skipped)}.")
    say_examples(pages.skipped, "; `load --skipped FILE` lists them all.")
    say_relabelled(pages.relabelled, corpus)
    say_corpus(summary)
    say_conflicts(pages.conflicts)
    by_default_field = isinstance(source, Index) and source.fields.category is None
    if by_default_field and not (summary.categories or summary.scores):
        say("No document has the field 'category'. To train, name theirs with --category-field.")
    if error:
        raise error
