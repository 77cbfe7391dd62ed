"""Sheets to download: an upload or a corpus with a model's answers, or a corpus with its labels."""

import time
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import count, islice
from pathlib import Path
from typing import Literal, NamedTuple

import orjson

from classificoogle.context import Context
from classificoogle.domain.errors import ClassificoogleError
from classificoogle.domain.levels import is_within
from classificoogle.domain.progress import counting
from classificoogle.engine.connection.client import Json
from classificoogle.engine.corpus.store import list_corpora
from classificoogle.engine.models import ModelStore
from classificoogle.fetching.options import CrawlOptions
from classificoogle.indexer.outputs.spool import PlainTable, spooled
from classificoogle.indexer.sources import Columns, read_records
from classificoogle.indexer.sources.records import Record
from classificoogle.jobs.control import start_job
from classificoogle.jobs.record import Job
from classificoogle.jobs.running import JobContext
from classificoogle.methods.model import Model
from classificoogle.methods.registry import Choices
from classificoogle.runtime.files import atomic_write
from classificoogle.workflows.classifying.lists import (
    CORPUS_COLUMNS,
    ClassifyOptions,
    Outputs,
    Records,
    classify_list,
    corpus_records,
)
from classificoogle.workflows.classifying.page import Answer
from classificoogle.workflows.training import plan_training, train
from classificoogle.workflows.uploads import Upload, upload_of

Shown = Literal["all", "uncertain", "failed"]

_SHEETS = ("labelled.xlsx", "labelled.csv")
_LABEL_SHEETS = ("labels.xlsx", "labels.csv")
_ROWS, _MODEL = ".rows.jsonl", "model"
_RUNNERS_UP = 2
_SECONDS_BETWEEN_LOOKS = 0.5
_ROW_FIELDS = ("category", "categories", "confidence", "uncertain_because", "error")
_ROW_IDS = ("category_id", "category_ids")
_UNMEASURED = (
    "This model was made from category names alone. Its accuracy on these pages is not known, and "
    "its confidence only ranks them. Check a sample."
)
_LEARNED = (
    "The model was trained on this corpus, so its answers for the labelled pages say nothing of "
    "its accuracy."
)


class Names(NamedTuple):
    """A model that is yet to be made, from its categories' names and descriptions."""

    model: str
    choices: Choices


class Labelled(NamedTuple):
    model: Json
    rows: int
    uncertain: int
    # By category: its rows, and how many of those are uncertain.
    categories: list[Json]
    failures: list[Json]
    notes: list[str]


def start_classifying(
    context: Context,
    model: Model | Names,
    source: Upload | str,
    columns: Columns,
    crawling: CrawlOptions,
) -> Job:
    """A `source` that is a string names a corpus. The job keeps a copy of the model."""
    upload = source if isinstance(source, Upload) else None
    corpus = context.corpus(source).name if isinstance(source, str) else ""
    if isinstance(model, Names):
        model = _made_before(context, model) or model
    arguments: Json = {"model": model.info.name} if isinstance(model, Model) else model._asdict()
    arguments |= {"source": upload and upload.name, "columns": columns, "crawling": crawling}

    def prepare(job: Job) -> None:
        if upload:
            upload.give_to(job)
        if isinstance(model, Model):
            model.save(job.work_folder / _MODEL)

    return start_job(context, Job("classify", corpus, arguments), prepare, crawling.allow_private)


def classify(
    context: JobContext,
    model: str,
    columns: Columns,
    crawling: CrawlOptions,
    source: str | None = None,
    choices: Choices | None = None,
) -> Labelled:
    """The upload that is named `source`, or else the job's corpus."""
    job, corpus = context.job, context.job.corpus
    path = job.work_folder / _MODEL
    if choices and not path.exists():
        _make_model(context, Names(model, choices), path)
    info = context.model(str(path)).info
    records = (
        Records(read_records(upload_of(job), columns))
        if source
        else corpus_records(context, corpus)
    )
    counts, doubts, numbers = Counter[str](), Counter[str](), count(1)
    with atomic_write(job.folder / _ROWS) as rows:

        def on_row(record: Record, answer: Answer) -> None:
            counts.update(answer.get("categories", ()))
            doubts.update(answer["categories"] if answer.get("uncertain") else ())
            rows.write(orjson.dumps(_row(next(numbers), answer)) + b"\n")

        outputs = Outputs([job.folder / name for name in _SHEETS], on_row)
        summary = classify_list(
            context,
            str(path),
            records,
            outputs,
            columns,
            replace(crawling, allow_private=context.allow_private),
            ClassifyOptions(runners_up=_RUNNERS_UP),
        )
    categories = [
        {"category": name, "count": number, "uncertain": doubts[name]}
        for name, number in counts.most_common()
    ]
    failures = [
        {"code": code, "count": number, "examples": [summary.examples[code]]}
        for code, number in summary.failures.most_common()
    ]
    notes = [_UNMEASURED] if not info.page_count else [_LEARNED] * (info.corpus == corpus)
    version = {"name": info.name, "version": info.version}
    return Labelled(version, summary.total, summary.uncertain, categories, failures, notes)


def _make_model(context: JobContext, names: Names, path: Path) -> None:
    while not (model := _made_before(context, names)):
        try:
            train(context, plan_training(context, names.model, names.choices, output=path))
            context.allow_cancel()
            return
        except ClassificoogleError as error:
            if error.code != "training_in_progress":  # Else another list may be making the same.
                raise
        while (other := context.store.holder(names.model)) and other.is_working:
            context.progress("Waiting for the model")
            time.sleep(_SECONDS_BETWEEN_LOOKS)
    model.save(path)


def _made_before(context: Context, names: Names) -> Model | None:
    """The model of that name, if it was made from the same. Any other must not be replaced."""
    wanted = plan_training(context, names.model, names.choices).recipe
    if names.model not in (store := ModelStore(context.engine)).names():
        if names.model in list_corpora(context.engine) and context.corpus(names.model).has_pages:
            raise ClassificoogleError(
                "bad_request",
                f"The model would learn from the corpus {names.model} too. Choose another name.",
            )
        return None
    if names.model in store.active():
        used = store.recipe(names.model)
        if (used.descriptions, used.encoder) == (wanted.descriptions, wanted.encoder):
            return store.load(names.model)
    raise ClassificoogleError(
        "bad_request",
        f"There is a model {names.model} already, which was made in another way. Use it, or "
        "choose another name.",
    )


def _row(number: int, answer: Answer) -> Json:
    title = answer.get("title", "")
    about = {"row": number, "id": answer["id"], "url": answer.get("url"), "title": title}
    ids = {name: answer[name] for name in _ROW_IDS if name in answer}
    return about | {name: answer.get(name) for name in _ROW_FIELDS} | ids


def list_rows(job: Job, shown: Shown, category: str | None, offset: int, size: int) -> list[Json]:
    def is_wanted(row: Json) -> bool:
        reason = {"all": True, "uncertain": row["uncertain_because"], "failed": row["error"]}[shown]
        names = row["categories"] or ()
        return reason and (category is None or any(is_within(name, category) for name in names))

    return list(islice(filter(is_wanted, _rows(job)), offset, offset + size))


def _rows(job: Job) -> Iterator[Json]:
    try:
        with (job.folder / _ROWS).open("rb") as lines:
            yield from map(orjson.loads, lines)
    except OSError as error:
        raise ClassificoogleError(
            "file_not_found", f"The job {job.id} has no classified rows on this machine."
        ) from error


def start_exporting(context: Context, corpus: str) -> Job:
    return start_job(context, Job("export", context.corpus(corpus).name))


def export_labels(context: JobContext) -> Json:
    source, rows = corpus_records(context, context.job.corpus), 0
    make = partial(PlainTable, header=(*CORPUS_COLUMNS, "final_category"))
    with spooled([context.job.folder / name for name in _LABEL_SHEETS], make) as table:
        for record in counting(source.records, context.progress, "Reading pages", source.total):
            cells = dict(zip(record.names, record.cells, strict=True))
            table.add(*record.cells, cells["correction"] or cells["loaded_as"] or cells["group"])
            rows += 1
    return {"exported": rows}
