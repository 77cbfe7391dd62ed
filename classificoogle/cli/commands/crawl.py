import csv
import sys
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import click

from classificoogle.cli.console import say, show_progress
from classificoogle.cli.options.common import create_corpus, open_corpus, variants_option
from classificoogle.cli.options.fetching import crawl_options
from classificoogle.cli.options.sources import column_options
from classificoogle.cli.summaries import by_reason, say_corpus
from classificoogle.domain.errors import ClassificoogleError
from classificoogle.domain.names import check_name
from classificoogle.domain.page import Page, Skip
from classificoogle.domain.progress import Progress
from classificoogle.fetching.options import CrawlOptions

if TYPE_CHECKING:
    from classificoogle.indexer.crawler.corpus import CrawlSummary
    from classificoogle.indexer.sources import Columns

_EXAMPLES_PER_REASON = 20


@click.command("crawl")
@click.argument("corpus")
@click.argument(
    "links",
    metavar="LINKS",
    required=False,
    type=click.Path(exists=True, allow_dash=True, path_type=Path),
)
@click.option(
    "--categories",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="A file that gives each category its directory paths.",
)
@click.option("--paper", is_flag=True, help="Use the paper's ten categories.")
@click.option(
    "--per-category", type=click.IntRange(1), metavar="N", help="Draw N links of each category."
)
@click.option("--seed", default=0, show_default=True, help="The seed of that draw.")
@click.option("--retry", is_flag=True, help="Fetch again every link that gave no usable page.")
@click.option("--failures", is_flag=True, help="Print the links that gave no usable page, as TSV.")
@variants_option
@crawl_options
@column_options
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

    LINKS is a CSV, TSV, xlsx, JSON Lines or plain list of URLs, with or without categories, or an
    ODP or Curlie dump; with --failures it may be left out. Crawling again fetches only what is
    not finished, and applies changed categories.
    """
    check_name(corpus, "corpus")
    if paper and categories:
        raise click.UsageError("Give --categories or --paper, not both.")
    if links is None and (retry or not failures):
        raise click.UsageError("Name the LINKS to crawl.")
    summary = None
    if links is not None:
        from classificoogle.indexer.sources import read_links
        from classificoogle.indexer.sources.directories import (
            PAPER_CATEGORIES,
            read_categories,
            sample_per_category,
        )

        paths = read_categories(categories) if categories else PAPER_CATEGORIES if paper else None

        def source(progress: Progress) -> Iterator[Page | Skip]:
            entries = _counted(read_links(links, columns, paths), progress)
            return sample_per_category(entries, per_category, seed) if per_category else entries

        summary = _crawl(corpus, source, variants, crawling, retry)
    if failures:
        _print_failures(corpus)
    if summary and "stored" not in summary.outcomes:
        raise ClassificoogleError("no_pages", "No link gave a usable page. The reasons are above.")


def _crawl(
    name: str,
    source: Callable[[Progress], Iterator[Page | Skip]],
    variants: list[str] | None,
    crawling: CrawlOptions,
    retry: bool,
) -> "CrawlSummary":
    from classificoogle.indexer.crawler.corpus import crawl_corpus
    from classificoogle.indexer.crawler.links import Links

    with Links() as links:
        # Said before the long part, and before a wrong file can leave an empty corpus behind.
        with show_progress() as progress:
            remarks = _describe(links.read(source(progress)))
        for line in remarks:
            say(line)
        if not links.count():
            raise ClassificoogleError(
                "no_pages", "There is no link to crawl. `classificoogle crawl --help` says more."
            )
        corpus = create_corpus(name, variants)
        with show_progress() as progress:
            summary = crawl_corpus(corpus, links, crawling, retry, progress)
    _say_crawled(summary)
    say_corpus(corpus)
    if set(summary.outcomes) != {"stored"}:
        say(f"`classificoogle crawl {name} --failures` lists the links without a usable page.")
    return summary


def _counted(entries: Iterable[Page | Skip], progress: Progress) -> Iterator[Page | Skip]:
    progress("Reading links")
    for done, entry in enumerate(entries, 1):
        if done % 1000 == 0:
            progress("Reading links", done)
        yield entry


def _describe(skips: Iterable[Skip]) -> list[str]:
    counts: Counter[str] = Counter()
    lines = []
    for skip in skips:
        counts[skip.code] += 1
        if counts[skip.code] <= _EXAMPLES_PER_REASON:
            lines.append(f"  {skip.origin}: {skip.code}: {skip.message}")
    if unlisted := counts.total() - len(lines):
        lines.append(f"  ... and {unlisted:,} more")
    return [f"Skipped: {by_reason(counts)}.", *lines] if counts else []


def _say_crawled(summary: "CrawlSummary") -> None:
    say(
        f"{summary.links:,} links: {summary.fetched:,} tried now, "
        f"{summary.links - summary.fetched:,} finished before."
    )
    for outcome, (count, example) in summary.outcomes.items():
        such_as = f"such as: {example}" if example and count > 1 else example
        say(f"{count:>9,} {outcome:<18} {such_as}".rstrip())
    for line in _describe(summary.conflicts):
        say(line)
    if summary.relabelled:
        say(f"Pages whose label was set to the list's: {summary.relabelled:,}.")


def _print_failures(name: str) -> None:
    from classificoogle.engine.corpus.outcomes import Outcomes

    failures = Outcomes(open_corpus(name)).failures()
    table = csv.writer(sys.stdout, delimiter="\t", lineterminator="\n")
    table.writerow(("url", "category", "error", "message"))
    table.writerows((it.url, it.category, it.outcome, it.message) for it in failures)
