"""A corpus's pages and their labels as a sheet, which needs no model."""

from functools import partial

from classificoogle.context import Context
from classificoogle.domain.progress import counting
from classificoogle.indexer.outputs.spool import PlainTable, spooled
from classificoogle.jobs.running import JobContext
from classificoogle.jobs.store import Job
from classificoogle.workflows.classifying.lists import CORPUS_COLUMNS, corpus_records
from classificoogle.workflows.orders.placing import Json, Order, place

_SHEETS = ("labels.xlsx", "labels.csv")


def start_exporting(context: Context, corpus: str) -> Job:
    return place(context, export, context.corpus(corpus).name, {})


def export(context: JobContext, order: Order) -> Json:
    source, rows = corpus_records(context, context.job.corpus), 0
    make = partial(PlainTable, header=(*CORPUS_COLUMNS, "final_category"))
    with spooled([context.folder / name for name in _SHEETS], make) as table:
        for record in counting(source.records, context.progress, "Reading pages", source.total):
            cells = dict(zip(record.names, record.cells, strict=True))
            table.add(*record.cells, cells["correction"] or cells["loaded_as"] or cells["group"])
            rows += 1
    return {"exported": rows}
