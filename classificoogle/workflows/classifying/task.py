"""Answering records in their order: pages on all cores, links through the crawler."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, NamedTuple, Self

from classificoogle.domain.errors import ClassificoogleError
from classificoogle.domain.page import Page, Skip, content_size
from classificoogle.domain.progress import Progress
from classificoogle.fetching.options import CrawlOptions
from classificoogle.indexer.outputs.journal import Journal
from classificoogle.indexer.outputs.table import Layout
from classificoogle.indexer.sources.records import Record, Unread
from classificoogle.methods.model import Model
from classificoogle.runtime.cores import core_count
from classificoogle.runtime.parallel import map_batches
from classificoogle.workflows.classifying.options import ClassifyOptions
from classificoogle.workflows.classifying.page import Answer, Classifier, identity
from classificoogle.workflows.classifying.summary import ClassifySummary

if TYPE_CHECKING:
    from classificoogle.fetching.fetcher import Fetched


Emit = Callable[[Record, Answer], None]

NOT_FETCHED = ClassificoogleError("cancelled", "The job was cancelled before this link was read.")

_PAGES_BETWEEN_REPORTS = 100


@dataclass(frozen=True, slots=True)
class Records:
    records: Iterable[Record]
    total: int | None = None
    is_corpus: bool = False
    # Those of its links that have been fetched already, as a `Journal` spells them.
    fetched: "Iterable[tuple[str, Fetched | ClassificoogleError]]" = ()
    # Once it holds, no more is fetched, and the other links are answered as `NOT_FETCHED`.
    should_stop: Callable[[], bool] = lambda: False


class ClassifyTask(NamedTuple):
    """All that a list or a shard is classified with. It is sent to worker processes."""

    classifier: Classifier
    layout: Layout
    crawling: CrawlOptions
    # Else a caller may be waiting for each answer on a pipe.
    is_table: bool

    @classmethod
    def of(
        cls,
        model: Model,
        options: ClassifyOptions,
        crawling: CrawlOptions,
        is_table: bool,
    ) -> Self:
        options.check(model)
        top, explain, keep = options.top, options.explain, options.rules(model)
        explained = (
            None if options.evidence_for is None else model.check_category(options.evidence_for)
        )
        runners_up = min(options.runners_up, len(model.categories[1:]))
        shown = max(top or 1, runners_up + 1) if is_table else top
        classifier = Classifier(
            model, shown, explain, options.strictness, keep, explained, with_titles=is_table
        )
        extras = [key for key, on in (("scores", top), ("evidence", explain or explained)) if on]
        extras += ["rendered"] * (crawling.render or options.says_rendered)
        is_whole = options.all_columns or bool(keep)
        layout = Layout(extras, model.taxonomy.depth, options.other, is_whole, runners_up, top=top)
        layout = replace(layout, has_ids=bool(model.info.ids), gives_scores=model.info.gives_scores)
        layout = replace(layout, model=model.info, is_filtered=options.is_filter)
        return cls(classifier, layout, crawling, is_table)

    @property
    def signature(self) -> str:
        """The same for two tasks only if one may keep the other's answer for a link.

        A browser only reads what would fail without it, so its answers stand when it is gone.
        """
        pages = self.crawling.site_pages
        return self.classifier.signature + f" of {pages} pages" * (pages > 1)

    def run(
        self, source: Records, emit: Emit, journal: Journal, workers: int | None, progress: Progress
    ) -> ClassifySummary:
        """Call `emit` for each record that is to come out, in their order."""

        def emit_if_kept(record: Record, answer: Answer) -> None:
            if answer.pop("kept", False):
                emit(record, answer)

        deliver = emit_if_kept if self.classifier.keep else emit
        return self._answer_all(source, deliver, journal, workers, progress)

    def score(
        self, source: Records, emit: Emit, journal: Journal, workers: int | None, progress: Progress
    ) -> ClassifySummary:
        """Like `run`, for every record. An answer says whether it may be `kept`."""
        lean = self._replace(layout=Layout(), is_table=True)
        return lean._answer_all(source, emit, journal, workers, progress)  # noqa: SLF001

    def _answer_all(
        self, source: Records, emit: Emit, journal: Journal, workers: int | None, progress: Progress
    ) -> ClassifySummary:
        summary = ClassifySummary()

        def deliver(record: Record, answer: Answer) -> None:
            answer["id"] = identity(record.entry)
            summary.add(answer)
            emit(record, answer)

        def records() -> Iterator[Record]:
            for record in source.records:
                if isinstance(record.entry, Unread):
                    summary.unread.append(record.entry)
                else:
                    yield record

        _classify_records(
            replace(source, records=records()), self, deliver, journal, workers, progress
        )
        return summary


def _classify_records(
    source: Records,
    task: ClassifyTask,
    deliver: Emit,
    journal: Journal,
    workers: int | None,
    progress: Progress,
) -> None:
    """Call `deliver` once for each record, in their order, as soon as that order allows.

    Pages stream. From the first link on, records wait on disk, so that a slow host delays only the
    output and never the other hosts.
    """
    classifier, is_whole = task.classifier, task.layout.is_whole
    # For each page on its way through the workers: its record, or its place among those waiting.
    under_way: deque[Record | int] = deque()

    def pages() -> Iterator[Page | Skip]:
        for count, record in enumerate(source.records, start=1):
            entry = record.entry
            if isinstance(entry, Page) and not entry.has_content:
                journal.add(_waiting(record, is_whole), link=entry.url)
            else:
                under_way.append(
                    journal.add(_waiting(record, is_whole)) if journal.is_open else record
                )
                yield entry
            if count % _PAGES_BETWEEN_REPORTS == 0:
                stage = "Reading links" if journal.is_open else "Classifying pages"
                progress(stage, count, source.total)

    if (workers or core_count()) == 1 and not task.is_table:
        answers: Iterator[Answer] = (classifier.answers([page])[0] for page in pages())
    else:
        answers = map_batches(
            classifier.answers, pages(), workers=workers, size=content_size, joins_in=True
        )
    for answer in answers:
        place = under_way.popleft()
        if isinstance(place, int):
            journal.answer_page(place, answer)
        else:
            deliver(place, answer)
    if journal.is_open:
        _fetch_links(source, journal, classifier, deliver, task.crawling, progress)


def _fetch_links(
    source: Records,
    journal: Journal,
    classifier: Classifier,
    deliver: Emit,
    crawling: CrawlOptions,
    progress: Progress,
) -> None:
    from classificoogle.workflows.classifying.links import fetch_open_links

    done, total = journal.count_links()

    def deliver_ready(otherwise: Answer | None = None) -> None:
        for record, answer in journal.take_ready(otherwise):
            deliver(record, answer)

    def settle(stage: str, link: str, outcome: "Fetched | ClassificoogleError") -> None:
        nonlocal done
        status = getattr(outcome, "status", None)
        journal.answer_link(link, classifier.fetched_answer(outcome), status)
        deliver_ready()
        done += 1
        report(stage)

    def report(stage: str) -> None:
        if total > 1:
            progress(stage, done, total)

    deliver_ready()
    for link, outcome in source.fetched:
        if not journal.has_answer(link):
            settle("Classifying pages", link, outcome)
    report("Fetching pages")
    fetch_open_links(journal, crawling, partial(settle, "Fetching pages"), source.should_stop)
    deliver_ready(otherwise=classifier.fetched_answer(NOT_FETCHED))


def _waiting(record: Record, is_whole: bool) -> Record:
    """The record as it waits in the journal, without content that will not be written."""
    named = Page(id=identity(record.entry), origin=record.entry.origin)
    return record._replace(entry=named, html=record.html if is_whole else None)
