"""Adding an upload to a corpus: its pages are loaded, or its links are crawled."""

from collections.abc import Callable
from typing import NamedTuple

from classificoogle.context import Context
from classificoogle.domain.errors import ClassificoogleError
from classificoogle.domain.labels import naming_notes
from classificoogle.domain.names import check_name
from classificoogle.domain.page import Skip, Skips
from classificoogle.engine.connection.client import Json
from classificoogle.engine.corpus.crawl_log import STORED
from classificoogle.fetching.options import CrawlOptions
from classificoogle.indexer.outputs.spool import plain_table
from classificoogle.indexer.sources import Columns
from classificoogle.indexer.sources.preview import holds_pages
from classificoogle.jobs.control import start_job
from classificoogle.jobs.record import Job
from classificoogle.jobs.running import JobContext
from classificoogle.workflows.crawling import LinkList, crawl
from classificoogle.workflows.loading import load
from classificoogle.workflows.sources import Files
from classificoogle.workflows.uploads import Upload, upload_of

_SKIPPED = "skipped.csv"
_EXAMPLES = 5


class Added(NamedTuple):
    # Records whose page is in the corpus now, and the others by reason.
    stored: int
    skipped: list[Json]
    # In the whole corpus, by reason.
    set_aside: dict[str, int]
    notes: list[str]
    error: ClassificoogleError | None


def start_adding(
    context: Context, corpus: str, upload: Upload, columns: Columns, crawling: CrawlOptions
) -> Job:
    arguments = {"source": upload.name, "columns": columns, "crawling": crawling}
    job = Job("add_pages", check_name(corpus, "corpus"), arguments)
    return start_job(context, job, upload.give_to, crawling.allow_private)


def add_pages(
    context: JobContext,
    source: str,
    columns: Columns,
    crawling: CrawlOptions,
    may_create: bool = True,
) -> Added:
    if not may_create:
        context.corpus(context.job.corpus)
    crawling = context.permitted(crawling)
    skips = Skips(_EXAMPLES)
    with plain_table(context.job.folder / _SKIPPED, ("where", "id", "reason", "message")) as table:

        def on_skip(skip: Skip) -> None:
            skips.add(skip)
            table.add(skip.origin, skip.id, skip.code, skip.message)

        try:
            added = _add(context, columns, crawling, on_skip)
        except ClassificoogleError as error:
            if error.code != "no_pages":
                raise
            added = Added(0, [], {}, [], error)  # What was skipped says why.
    if not skips.counts:
        (context.job.folder / _SKIPPED).unlink()
    reasons = [
        {
            "code": code,
            "count": count,
            "examples": [f"{s.origin}: {s.message}" for s in skips.examples if s.code == code],
        }
        for code, count in skips.counts.most_common()
    ]
    return added._replace(skipped=reasons)


def _add(
    context: JobContext, columns: Columns, crawling: CrawlOptions, on_skip: Callable[[Skip], None]
) -> Added:
    name, file = context.job.corpus, upload_of(context.job)
    if holds_pages(file, columns):
        pages, corpus, error, source_summary = load(
            context, name, Files([file], columns), None, on_skip
        )
        stored, renamed, conflicts = pages.added + pages.updated, pages.relabelled, pages.conflicts
    else:
        # After an interruption, links that have just failed are not tried once more.
        source, retry = LinkList(file, columns), not context.is_resumed
        report = crawl(context, name, source, crawling, None, retry, on_skip=on_skip)
        links, corpus, error, renamed, source_summary = report
        stored, conflicts = links.outcomes.get(STORED, (0, ""))[0], links.conflicts
        context.checkpoint(failed_links=0 if stored else links.links)
        shells = links.outcomes.get("loading_shell", (0, ""))[0]
        source_summary = [*source_summary, *crawling.notes(links.rendered, shells, is_job=True)]
    notes = [*source_summary, *naming_notes(corpus.categories)]
    if renamed:
        notes.append(f"Records whose category the corpus has renamed or merged: {renamed:,}.")
    notes += [
        f"Pages with the same text and different labels: {conflicts.counts.total():,}. "
        f"The first is {first.origin}. {first.message}"
        for first in conflicts.examples[:1]
    ]
    return Added(stored, [], corpus.set_aside, notes, error)
