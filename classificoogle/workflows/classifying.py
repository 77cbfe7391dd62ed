"""Classifying files and lists, in order: pages on all cores, links through the crawler."""

from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, aclosing
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from classificoogle.domain.errors import ClassificoogleError
from classificoogle.domain.labels import label_text
from classificoogle.domain.page import Page, Skip, content_size
from classificoogle.domain.progress import Progress
from classificoogle.fetching.options import CrawlOptions
from classificoogle.indexer.outputs.journal import Journal
from classificoogle.indexer.outputs.table import Layout, filtered_record, labelled_table
from classificoogle.indexer.sources import Columns
from classificoogle.indexer.sources.readers import read_inputs
from classificoogle.indexer.sources.records import Record
from classificoogle.runtime.files import check_writable
from classificoogle.runtime.parallel import core_count, map_batches
from classificoogle.workflows.classifier import Answer, Classifier, Keep
from classificoogle.workflows.context import Context

if TYPE_CHECKING:
    from classificoogle.fetching.fetcher import Fetched

Emit = Callable[[Record, Answer], None]

_PAGES_BETWEEN_REPORTS = 100
CORPUS_COLUMNS = ("id", "url", "title", "loaded_as", "group", "correction", "set_aside")


@dataclass(frozen=True, slots=True)
class Records:
    records: Iterable[Record]
    total: int | None = None
    is_corpus: bool = False


class Outputs(NamedTuple):
    """The same table in several files, and a function that sees each row with its `title`."""

    files: Sequence[Path]
    on_row: Emit | None


@dataclass
class ClassifySummary:
    classified: int = 0
    uncertain: int = 0
    kept: int = 0
    failures: Counter[str] = field(default_factory=Counter)
    # The first message for each code.
    examples: dict[str, str] = field(default_factory=dict)

    @property
    def total(self) -> int:
        return self.classified + self.failures.total()

    def add(self, answer: Answer) -> None:
        if error := answer.get("error"):
            self.failures[error["code"]] += 1
            where = "" if answer["id"] in error["message"] else f"{answer['id'][:200]}: "
            self.examples.setdefault(error["code"], where + error["message"])
        else:
            self.classified += 1
            self.uncertain += answer["uncertain"]
            self.kept += answer.get("kept", False)


def classify_list(
    context: Context,
    model: str,
    inputs: Sequence[str] | Records,
    output: Path | Callable[[Answer], None] | Outputs,
    columns: Columns,
    crawling: CrawlOptions,
    *,
    top: int | None = None,
    runners_up: int = 0,
    explain: bool = False,
    strictness: float | None = None,
    workers: int | None = None,
    keep: str | None = None,
    evidence_for: str | None = None,
    other: str | None = None,
) -> ClassifySummary:
    """Answer each page or link of the inputs, to a function or into a table.

    A table has the scores only if `top` is given, and goes on where an interrupted run stopped.
    With `keep`, which `Keep.parse` reads, only the records that pass come out, and they are whole.
    A table shows `other` where no category can be relied on.
    """
    files, on_row = output if isinstance(output, Outputs) else ([], None)
    files = [output] if isinstance(output, Path) else files
    for file in files:
        check_writable(file)
    source = inputs if isinstance(inputs, Records) else Records(read_inputs(inputs, columns))
    opened = context.model(model)
    chosen = None if keep is None else Keep.parse(keep, opened)
    traced = None if evidence_for is None else opened.check_category(evidence_for)
    runners_up = min(runners_up, len(opened.categories) - 1)
    shown = max(top or 1, runners_up + 1) if files else top
    classifier = Classifier(opened, shown, explain, strictness, chosen, traced, bool(on_row))
    extras = [key for key, wanted in (("scores", top), ("evidence", explain or traced)) if wanted]
    depth = opened.taxonomy.depth
    layout = Layout(extras, depth, other, bool(chosen), runners_up, source.is_corpus, top)
    summary = ClassifySummary()
    with ExitStack() as stack:
        # The journal is entered first, so that it goes only once the output is in place.
        beside = files[0].with_name(f"{files[0].name}.journal") if files else None
        breadth = f" of {crawling.site_pages} pages" if crawling.site_pages > 1 else ""
        journal = stack.enter_context(Journal(beside, classifier.signature + breadth))
        table = stack.enter_context(labelled_table(files, layout)) if files else None

        def emit(record: Record, answer: Answer) -> None:
            summary.add(answer)
            if chosen and not answer.pop("kept", False):
                return
            if table:
                table.add(record.whole() if chosen else record, answer)
            elif callable(output):
                output(filtered_record(record.whole(), answer) if chosen else answer)
            if on_row:
                on_row(record, answer)

        _classify_records(source, classifier, emit, journal, crawling, workers, context.progress)
        if not summary.total:
            raise ClassificoogleError("empty_source", "The input holds no pages and no links.")
        if table:
            context.progress("Writing the table")
    return summary


def corpus_records(context: Context, name: str) -> Records:
    """Every page, with what is known about it as its columns."""
    corpus = context.corpus(name)

    def record(page: Page) -> Record:
        labels = page.labels
        given, correction = map(label_text, (labels.category, labels.correction))
        aside = None if page.usable else page.set_aside
        given, group = ("", given) if page.grouped else (given, "")
        named = (name or None for name in (given, group, correction))
        cells = (page.id, page.url, page.title, *named, aside)
        content = ("text", page.text) if page.html is None else ("html", page.html)
        # A test page that could not be read has no content, and is no link for that.
        entry = page if page.has_content else replace(page, text="")
        return Record(entry, CORPUS_COLUMNS, cells, content)

    return Records(map(record, corpus.scan()), corpus.summary().pages, is_corpus=True)


def _classify_records(
    source: Records,
    classifier: Classifier,
    emit: Emit,
    journal: Journal,
    crawling: CrawlOptions,
    workers: int | None,
    progress: Progress,
) -> None:
    """Call `emit` once for each record, in their order, as soon as that order allows.

    Pages stream. From the first link on, records wait on disk, so that a slow host delays only the
    output and never the other hosts.
    """

    def deliver(record: Record, answer: Answer) -> None:
        emit(record, answer | {"id": _identity(record.entry)})

    # For each page on its way through the workers: its record, or its place among those waiting.
    under_way: deque[Record | int] = deque()

    def pages() -> Iterator[Page | Skip]:
        for count, record in enumerate(source.records, start=1):
            entry = record.entry
            if isinstance(entry, Page) and not entry.has_content:
                journal.add(_waiting(record, classifier), link=entry.url)
            else:
                under_way.append(
                    journal.add(_waiting(record, classifier)) if journal.is_open else record
                )
                yield entry
            if count % _PAGES_BETWEEN_REPORTS == 0:
                stage = "Reading links" if journal.is_open else "Classifying pages"
                progress(stage, count, source.total)

    if (workers or core_count()) == 1:
        # Each answer comes at once, for a caller that waits for it on a pipe.
        answers: Iterator[Answer] = (classifier.answers([page])[0] for page in pages())
    else:
        answers = map_batches(classifier.answers, pages(), workers=workers, size=content_size)
    for answer in answers:
        place = under_way.popleft()
        if isinstance(place, int):
            journal.answer_page(place, answer)
        else:
            deliver(place, answer)
    if journal.is_open:
        import asyncio

        asyncio.run(_fetch_links(journal, classifier, deliver, crawling, progress))


async def _fetch_links(
    journal: Journal,
    classifier: Classifier,
    deliver: Emit,
    crawling: CrawlOptions,
    progress: Progress,
) -> None:
    import asyncio

    from classificoogle.indexer.crawler import crawl_urls

    def deliver_ready() -> None:
        for record, answer in journal.take_ready():
            deliver(record, answer)

    def settle(link: str, outcome: "Fetched | ClassificoogleError") -> None:
        journal.answer_link(link, classifier.fetched_answer(outcome))
        deliver_ready()

    done, total = journal.count_links()
    deliver_ready()
    links = ((link, link) for link in journal.open_links())
    async with aclosing(crawl_urls(links, crawling)) as outcomes:
        if total > 1:
            progress("Fetching pages", done, total)
        async for link, outcome in outcomes:
            # Off the loop: a large page or a full pipe must not use up other pages' deadlines.
            await asyncio.to_thread(settle, link, outcome)
            done += 1
            if total > 1:
                progress("Fetching pages", done, total)


def _waiting(record: Record, classifier: Classifier) -> Record:
    """Without the content that will not be written."""
    named = Page(id=_identity(record.entry), origin=record.entry.origin)
    return record._replace(entry=named, html=record.html if classifier.keep else None)


def _identity(entry: Page | Skip) -> str:
    return entry.id or (entry.url if isinstance(entry, Page) else None) or entry.origin
