"""Sheets to download: a corpus with its labels."""

from functools import partial

from classificoogle.context import Context
from classificoogle.domain.labels import label_text
from classificoogle.domain.page import Page
from classificoogle.domain.progress import counting
from classificoogle.engine.connection.client import Json
from classificoogle.indexer.outputs.spool import PlainTable, spooled
from classificoogle.jobs.control import start_job
from classificoogle.jobs.record import Job
from classificoogle.jobs.running import JobContext
from classificoogle.workflows.classifying.corpus import corpus_columns, corpus_records

_SHEETS = ("labels.xlsx", "labels.csv")


def start_exporting(context: Context, corpus: str) -> Job:
    return start_job(context, Job("export", context.corpus(corpus).name))


def export_labels(context: JobContext) -> Json:
    corpus = context.corpus(context.job.corpus)
    source, rows = corpus_records(context, corpus.name), 0
    has_scores = bool(corpus.summary().scores)
    last = "final_score" if has_scores else "final_category"
    make = partial(PlainTable, header=(*corpus_columns(corpus), last))
    with spooled([context.job.folder / name for name in _SHEETS], make) as table:
        for record in counting(source.records, context.progress, "Reading pages", source.total):
            page = record.entry
            assert isinstance(page, Page)
            table.add(*record.cells, page.score if has_scores else label_text(page.label) or None)
            rows += 1
    return {"exported": rows}
