"""Classifying files and lists, to a function or into a table."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from classificoogle.context import Context
from classificoogle.domain.errors import ClassificoogleError
from classificoogle.domain.progress import counting
from classificoogle.fetching.options import CrawlOptions
from classificoogle.indexer.outputs.files import labelled_table
from classificoogle.indexer.outputs.journal import Journal
from classificoogle.indexer.outputs.overlap import check_no_overlap
from classificoogle.indexer.outputs.table import WholeRecords
from classificoogle.indexer.sources import Columns
from classificoogle.indexer.sources.readers import read_inputs
from classificoogle.indexer.sources.records import Record
from classificoogle.runtime.files import check_writable
from classificoogle.workflows.classifying.options import ClassifyOptions
from classificoogle.workflows.classifying.page import Answer
from classificoogle.workflows.classifying.ranking import Ranking
from classificoogle.workflows.classifying.rereading import scratch_file, twice
from classificoogle.workflows.classifying.scored import Scored, writing_scored
from classificoogle.workflows.classifying.summary import ClassifySummary
from classificoogle.workflows.classifying.task import ClassifyTask, Emit, Records


class Outputs(NamedTuple):
    """The same table in several files, and a function that sees each row with its `title`."""

    files: Sequence[Path]
    on_row: Emit | None
    # Sees the journal once every row has its answer, and says whether it is to stay.
    keeps_journal: Callable[[Journal], bool] | None = None
    # What a workbook's summary must say first. It is asked once the last row is in.
    warnings: Callable[[], list[str]] = list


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
