import csv
import sys
from pathlib import Path
from typing import TYPE_CHECKING

import click

from classificoogle.cli.console import counted, say, with_flags, working
from classificoogle.cli.options.common import variants_option
from classificoogle.cli.options.fetching import crawl_options
from classificoogle.cli.options.paths import PathOrGlob, PathOrUrl
from classificoogle.cli.options.sections import SectionedCommand, paper_option
from classificoogle.cli.options.sources import labelled_column_options
from classificoogle.cli.summaries import (
    say_corpus,
    say_examples,
    say_relabelled,
    say_source_summary,
)
from classificoogle.domain.labels import label_text, stored_label
from classificoogle.domain.page import Skips, by_reason
from classificoogle.fetching.options import CrawlOptions

if TYPE_CHECKING:
    from classificoogle.indexer.sources import Columns
    from classificoogle.workflows.crawling import CrawlReport


@click.command("crawl", cls=SectionedCommand)
@click.argument("corpus")
@click.argument(
    "links",
    metavar="LINKS",
    required=False,
    type=PathOrGlob(exists=True, allow_dash=True),
)
@click.option(
    "--categories",
    type=PathOrUrl(exists=True, dir_okay=False),
    help="A file that gives each category its directory paths.",
)
@paper_option("--paper", is_flag=True, help="Use the paper's ten categories.")
@click.option(
    "--per-category", type=click.IntRange(1), metavar="N", help="Draw N links of each category."
)
@click.option("--seed", default=0, show_default=True, help="The seed of that draw.")
@click.option("--retry", is_flag=True, help="Fetch again every link that gave no usable page.")
@click.option("--failures", is_flag=True, help="Print the links that gave no usable page, as TSV.")
@variants_option
@crawl_options
@labelled_column_options
def crawl_command(
    corpus: str,
    links: Path | None,
    categories: Path | None,
    paper: bool,
    per_category: int | None,
    seed: int,
    retry: bool,
    failures: bool,
    variants: list[str] | None,
    crawling: CrawlOptions,
    columns: "Columns",
) -> None:
    """Fetch a list of links into a corpus.

    LINKS is a CSV, TSV, xlsx, JSON Lines or plain list of URLs, with or without categories,
    exported bookmarks, a sitemap, a block list's folder, or an ODP or Curlie dump; with --failures
    it may be left out. Crawling again fetches only what is not finished, and applies changed
    categories.
    """
    from classificoogle.indexer.sources.directories import PAPER_CATEGORIES, read_categories
    from classificoogle.workflows.crawling import LinkList, crawl, failed_links

    if paper and categories:
        raise click.UsageError("Give --categories or --paper, not both.")
    if links is None and (retry or not failures):
        raise click.UsageError("Name the LINKS to crawl.")
    report = None
    if links is not None:
        paths = read_categories(categories) if categories else PAPER_CATEGORIES if paper else None
        source = LinkList(links, columns, paths, per_category, seed)
        with working() as context:
            report = crawl(context, corpus, source, crawling, variants, retry, _say_read)
        _say_crawled(report, crawling)
    if failures:
        with working(quiet=True) as context:
            failed = failed_links(context, corpus)
        table = csv.writer(sys.stdout, delimiter="\t", lineterminator="\n")
        table.writerow(("url", "category", "error", "message"))
        table.writerows(
            (
                it.url,
                label_text(stored_label(it.category)),
                it.outcome,
                with_flags(it.message or ""),
            )
            for it in failed
        )
    if report and report.error:
        raise report.error


def _say_read(source_summary: list[str], skipped: Skips) -> None:
    say_source_summary(source_summary)
    _say_skipped(skipped)


def _say_skipped(skipped: Skips) -> None:
    if skipped.counts:
        say(f"Skipped: {by_reason(skipped.counts)}.")
        say_examples(skipped)


def _say_crawled(report: "CrawlReport", crawling: CrawlOptions) -> None:
    summary, corpus, _, renamed, source_summary = report
    say_source_summary(source_summary)
    say(
        f"{counted(summary.links, 'link')}: {summary.fetched:,} tried now, "
        f"{summary.links - summary.fetched:,} finished before."
    )
    for outcome, (count, example) in summary.outcomes.items():
        such_as = f"such as: {example}" if example and count > 1 else example
        say(f"{count:>9,} {outcome:<18} {such_as}".rstrip())
    shells, _ = summary.outcomes.get("loading_shell", (0, ""))
    for note in crawling.notes(summary.rendered, shells):
        say(note)
    _say_skipped(summary.conflicts)
    if summary.relabelled:
        say(f"Pages whose label was set to the list's: {summary.relabelled:,}.")
    say_relabelled(renamed, corpus.name)
    say_corpus(corpus)
    if set(summary.outcomes) != {"stored"}:
        say(f"`classificoogle crawl {corpus.name} --failures` lists the links with no usable page.")
