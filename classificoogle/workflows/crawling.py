"""Fetching a list of links into a corpus."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from classificoogle.context import Context
from classificoogle.domain.errors import ClassificoogleError
from classificoogle.domain.names import check_name
from classificoogle.domain.page import Skip, Skips
from classificoogle.domain.progress import counting
from classificoogle.engine.corpus.crawl_log import STORED, CrawlLog, LinkOutcome
from classificoogle.engine.corpus.store import CorpusSummary
from classificoogle.engine.corpus.variants import create_corpus
from classificoogle.fetching.options import CrawlOptions
from classificoogle.indexer.crawler.corpus import CrawlSummary, crawl_corpus
from classificoogle.indexer.crawler.links import Links
from classificoogle.indexer.load import ID_TAKEN
from classificoogle.indexer.sources import Columns, read_links
from classificoogle.indexer.sources.directories import sample_per_category
from classificoogle.indexer.sources.splits import in_split, splits_of_sources
from classificoogle.indexer.sources.streams import File
from classificoogle.indexer.sources.summary import SourceSummary


@dataclass(frozen=True, slots=True)
class LinkList:
    path: File
    columns: Columns
    # The directory paths of each category.
    categories: Mapping[str, Sequence[str]] | None = None
    per_category: int | None = None
    seed: int = 0


class CrawlReport(NamedTuple):
    links: CrawlSummary
    corpus: CorpusSummary
    # Why the crawl counts as failed, though it ran to its end.
    error: ClassificoogleError | None
    # Links whose category the corpus has given another name.
    renamed: int
    # Of what was read, unless `on_read` has been told.
    source_summary: list[str]


def crawl(
    context: Context,
    corpus: str,
    source: LinkList,
    options: CrawlOptions,
    variants: Sequence[str] | None = None,
    retry: bool = False,
    on_read: Callable[[list[str], Skips], None] | None = None,
    on_skip: Callable[[Skip], None] | None = None,
) -> CrawlReport:
    """`on_read` is told what was read and which records give no link, before the long part.

    `on_skip` gets each of those, and in the end each link that gave no usable page.
    """
    check_name(corpus, "corpus")
    source_summary = SourceSummary()
    [split] = splits_of_sources([source.path], with_neighbours=True)
    read = read_links(source.path, source.columns, source.categories, source_summary)
    listed = (in_split(link, split, source_summary.note) for link in read)
    entries = counting(listed, context.progress, "Reading links")
    if source.per_category:
        entries = sample_per_category(entries, source.per_category, source.seed)
    with Links() as links:
        skipped = Skips()
        for skip in links.read(entries):
            skipped.add(skip)
            if on_skip:
                on_skip(skip)
        if on_read:
            on_read(source_summary.lines, skipped)
        if not links.count():
            raise ClassificoogleError(
                "no_pages", "There is no link to crawl. A list needs a URL in each row."
            )
        target = create_corpus(context.engine, corpus, variants)
        summary = crawl_corpus(target, links, options, retry, context.progress)
        for failure in CrawlLog(target).failures() if on_skip else ():
            if on_skip and (origin := links.origin_of(failure.url)):
                on_skip(Skip(origin, failure.outcome, failure.message or "", failure.url))
    nothing = ClassificoogleError("no_pages", "No link gave a usable page.")
    error = source_summary.failure or (None if STORED in summary.outcomes else nothing)
    lines = [] if on_read else source_summary.lines
    if links.ids_taken:
        lines.append(f"{ID_TAKEN}: {links.ids_taken:,}.")
    return CrawlReport(summary, target.summary(), error, summary.renamed, lines)


def failed_links(context: Context, corpus: str) -> Iterator[LinkOutcome]:
    return CrawlLog(context.corpus(corpus)).failures()
