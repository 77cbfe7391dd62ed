"""Classifying files and lists, in order: pages on all cores, links through the crawler."""

from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, Self

from classificoogle.context import Context
from classificoogle.domain.errors import ClassificoogleError
from classificoogle.domain.labels import NONE_OF_THESE, TeacherAnswer, label_text
from classificoogle.domain.page import Page, Skip, content_size
from classificoogle.domain.progress import Progress, counting
from classificoogle.fetching.options import CrawlOptions
from classificoogle.indexer.outputs.files import labelled_table
from classificoogle.indexer.outputs.journal import Journal
from classificoogle.indexer.outputs.overlap import check_no_overlap
from classificoogle.indexer.outputs.table import Layout, WholeRecords
from classificoogle.indexer.sources import Columns
from classificoogle.indexer.sources.readers import read_inputs
from classificoogle.indexer.sources.records import Record, Unread
from classificoogle.methods.model import Model
from classificoogle.reading.junk.detection import DESCRIPTIONS as JUNK
from classificoogle.runtime.cores import core_count
from classificoogle.runtime.files import check_writable
from classificoogle.runtime.parallel import map_batches
from classificoogle.workflows.classifying.page import (
    Answer,
    Classifier,
    Keep,
    LeastScore,
    Rule,
    check_gives_scores,
    identity,
)
from classificoogle.workflows.classifying.ranking import Ranking, Selection, share_of
from classificoogle.workflows.classifying.rereading import scratch_file, twice
from classificoogle.workflows.classifying.scored import Scored, writing_scored

if TYPE_CHECKING:
    from classificoogle.engine.corpus.store import Corpus
    from classificoogle.fetching.fetcher import Fetched

Emit = Callable[[Record, Answer], None]

NOT_FETCHED = ClassificoogleError("cancelled", "The job was cancelled before this link was read.")

_PAGES_BETWEEN_REPORTS = 100
_ABOUT_A_PAGE = ("title", "loaded_as", "group", "correction", "set_aside")


@dataclass(frozen=True, slots=True)
class Records:
    records: Iterable[Record]
    total: int | None = None
    is_corpus: bool = False
    # Those of its links that have been fetched already, as a `Journal` spells them.
    fetched: "Iterable[tuple[str, Fetched | ClassificoogleError]]" = ()
    # Once it holds, no more is fetched, and the other links are answered as `NOT_FETCHED`.
    should_stop: Callable[[], bool] = lambda: False


class Outputs(NamedTuple):
    """The same table in several files, and a function that sees each row with its `title`."""

    files: Sequence[Path]
    on_row: Emit | None
    # Sees the journal once every row has its answer, and says whether it is to stay.
    keeps_journal: Callable[[Journal], bool] | None = None
    # What a workbook's summary must say first. It is asked once the last row is in.
    warnings: Callable[[], list[str]] = list


@dataclass
class ClassifySummary:
    classified: int = 0
    uncertain: int = 0
    junk: int = 0
    kept: int = 0
    rendered: int = 0
    failures: Counter[str] = field(default_factory=Counter)
    # The first message for each code.
    examples: dict[str, str] = field(default_factory=dict)
    # Files among the shards that may hold pages, and are not read.
    unread: list[Skip] = field(default_factory=list)
    # Of a top share: the lowest score that is kept, and the pages with that score that are not.
    cut: float | None = None
    ties_left_out: int = 0

    @property
    def is_complete(self) -> bool:
        """All of the input was read, and some of it classified."""
        return self.classified > 0 and not self.unread and "damaged_source" not in self.failures

    @property
    def total(self) -> int:
        return self.classified + self.failures.total()

    def add(self, answer: Answer) -> None:
        self.rendered += answer.get("rendered", False)
        if error := answer.get("error"):
            self.failures[error["code"]] += 1
            where = "" if answer["id"] in error["message"] else f"{answer['id'][:200]}: "
            self.examples.setdefault(error["code"], where + error["message"])
        else:
            self.classified += 1
            self.uncertain += answer["uncertain"]
            self.junk += answer.get("uncertain_because") in JUNK
            self.kept += answer.get("kept", False)

    def select(self, ranking: Ranking, share: float) -> Selection:
        """Keep that share of the pages that were classified."""
        selection = ranking.best(share_of(self.classified, share))
        self.kept = sum(quota.kept for quota in selection.quotas)
        self.cut, self.ties_left_out = selection.cut, selection.ties_left_out
        return selection

    def include(self, other: Self) -> None:
        self.classified += other.classified
        self.uncertain += other.uncertain
        self.junk += other.junk
        self.kept += other.kept
        self.rendered += other.rendered
        self.failures.update(other.failures)
        self.examples = other.examples | self.examples


class ClassifyOptions(NamedTuple):
    """What the user wants of each answer."""

    # A table has the scores only if this is given.
    top: int | None = None
    runners_up: int = 0
    explain: bool = False
    strictness: float | None = None
    # As `Keep.parse` reads them. Only the records that pass one come out, and they are whole.
    keep: Sequence[str] = ()
    evidence_for: str | None = None
    # What a table shows where no category can be relied on.
    other: str | None = None
    all_columns: bool = False
    # The filters for a model of scores. With both, a record must pass both.
    min_score: float | None = None
    top_share: float | None = None
    # Whether each page was rendered, even if this run renders none.
    says_rendered: bool = False

    @property
    def is_filter(self) -> bool:
        return bool(self.keep) or (self.min_score, self.top_share) != (None, None)

    def rules(self, model: Model) -> list[Rule]:
        # Sorted, so that their order does not change the signature.
        rules: list[Rule] = [Keep.parse(rule, model) for rule in sorted(set(self.keep))]
        if self.min_score is not None:
            rules.append(LeastScore.parse(self.min_score, model))
        elif self.top_share is not None:
            check_gives_scores(model, "top_share")
            rules.append(LeastScore())
        return rules

    def check(self, model: Model) -> None:
        model.options(self.top, self.explain, self.strictness, self.evidence_for)
        if model.info.gives_scores and (self.runners_up or self.other is not None):
            raise ClassificoogleError(
                "bad_request",
                f"{model.info.reference} gives a score and not categories, so the option "
                f"`{'runners_up' if self.runners_up else 'other'}` does not apply.",
            )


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


def classify_list(
    context: Context,
    model: str,
    inputs: Sequence[str] | Records,
    output: Path | Callable[[Answer], None] | Outputs,
    columns: Columns,
    crawling: CrawlOptions,
    options: ClassifyOptions,
    workers: int | None = None,
) -> ClassifySummary:
    """Answer each page or link of the inputs, to a function or into a table.

    A table goes on where an interrupted run stopped.
    """
    outputs = output if isinstance(output, Outputs) else Outputs([], None)
    files, on_row, keeps_journal, warnings = outputs
    files = [output] if isinstance(output, Path) else files
    for file in files:
        check_writable(file)
        check_no_overlap(() if isinstance(inputs, Records) else inputs, file)
    source = inputs if isinstance(inputs, Records) else Records(read_inputs(inputs, columns))
    task = ClassifyTask.of(context.model(model), options, crawling, bool(files))
    layout = replace(task.layout, has_final_category=source.is_corpus)
    with ExitStack() as stack:
        # The journal is entered first, so that it goes only once the output is in place.
        beside = files[0].with_name(f"{files[0].name}.journal") if files else None
        journal = stack.enter_context(Journal(beside, task.signature))
        table = stack.enter_context(labelled_table(files, layout)) if files else None
        whole = WholeRecords(layout)

        def emit(record: Record, answer: Answer) -> None:
            if table:
                table.add(record, answer)
            elif callable(output):
                output(whole.join(record, answer) if layout.is_whole else answer)
            if on_row:
                on_row(record, answer)

        if options.top_share is None:
            summary = task.run(source, emit, journal, workers, context.progress)
        else:
            names = None if isinstance(inputs, Records) else inputs
            first, again = stack.enter_context(twice(source.records, names, columns))
            scored = stack.enter_context(scratch_file())
            with writing_scored(scored) as writer:
                source = replace(source, records=first)
                summary = task.score(source, writer.add, journal, workers, context.progress)
            again = counting(again, context.progress, "Keeping the best", summary.total)
            _emit_best(Scored(scored), again, options.top_share, summary, emit)
        if not summary.total:
            unread = "".join(f" {s.origin} was not read. {s.message}" for s in summary.unread[:1])
            message = f"The input holds no pages and no links.{unread}"
            raise ClassificoogleError("empty_source", message)
        if keeps_journal and journal.is_open:
            journal.stays = keeps_journal(journal)
        if table:
            table.warnings = warnings()
            context.progress("Writing the table")
    return summary


def _emit_best(
    scored: Scored, records: Iterable[Record], share: float, summary: ClassifySummary, emit: Emit
) -> None:
    with scratch_file() as scratch:
        ranking = Ranking(scratch)
        ranking.add_part(scored.scores())
        [quota] = summary.select(ranking, share).quotas
    for record, answer in scored.best(records, quota):
        emit(record, answer)


def corpus_columns(corpus: "Corpus") -> tuple[str, ...]:
    from classificoogle.engine.corpus.queries import ASKED

    file = ("file",) * bool(corpus.count({"exists": {"field": "file"}}))
    taught = ("teacher", "teacher_label") * bool(corpus.count(ASKED))
    return ("id", "url", *file, *_ABOUT_A_PAGE, *taught)


def _taught(answer: TeacherAnswer | None) -> tuple[object, object]:
    if answer is None:
        return None, None
    text = label_text(answer.category or NONE_OF_THESE)
    return answer.model, text if answer.score is None else answer.score


def corpus_records(context: Context, name: str) -> Records:
    """Every page, with what is known about it as its columns."""
    corpus = context.corpus(name)
    columns = corpus_columns(corpus)

    def record(page: Page) -> Record:
        labels = page.labels
        given, correction = map(label_text, (labels.category, labels.correction))
        aside = None if page.usable else page.set_aside
        given, group = ("", given) if page.grouped else (given, "")
        loaded = (given or labels.score, group or None, correction or None)
        file = (page.file,) * ("file" in columns)
        cells = (page.id, page.url, *file, page.title, *loaded, aside, *_taught(labels.teacher))
        content = ("text", page.text) if page.html is None else ("html", page.html)
        # A test page that could not be read has no content, and is no link for that.
        entry = page if page.has_content else replace(page, text="")
        return Record(entry, columns, cells[: len(columns)], content)

    return Records(map(record, corpus.scan()), corpus.summary().pages, is_corpus=True)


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
        answers = map_batches(classifier.answers, pages(), workers=workers, size=content_size)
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
