"""Classifying an upload or a corpus into a labelled sheet, with counts and a list of its rows."""

import time
from collections import Counter
from collections.abc import Iterator
from itertools import count, islice
from pathlib import Path
from typing import Literal, NamedTuple

import orjson

from classificoogle.context import Context
from classificoogle.domain.errors import ClassificoogleError
from classificoogle.domain.levels import is_within
from classificoogle.engine.corpus.store import list_corpora
from classificoogle.engine.models import ModelStore
from classificoogle.fetching.options import CrawlOptions
from classificoogle.indexer.sources import Columns, read_records
from classificoogle.indexer.sources.records import Record
from classificoogle.jobs.running import JobContext, folder_of
from classificoogle.jobs.store import Job
from classificoogle.methods.model import Model
from classificoogle.methods.registry import Choices
from classificoogle.runtime.files import atomic_write
from classificoogle.workflows.classifying.lists import (
    ClassifyOptions,
    Outputs,
    Records,
    classify_list,
    corpus_records,
)
from classificoogle.workflows.classifying.page import Answer
from classificoogle.workflows.orders.placing import Json, Order, place
from classificoogle.workflows.training import plan_training, train
from classificoogle.workflows.uploads import Upload

Shown = Literal["all", "uncertain", "failed"]

_SHEETS = ("labelled.xlsx", "labelled.csv")
_ROWS, _MODEL = ".rows.jsonl", "model"
_RUNNERS_UP = 2
_SECONDS_BETWEEN_LOOKS = 0.5
_ROW_FIELDS = ("category", "categories", "confidence", "uncertain_because", "error")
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
    upload, corpus = (
        (None, context.corpus(source).name) if isinstance(source, str) else (source, "")
    )
    fields: Json = {"columns": columns, "crawling": crawling}
    if isinstance(model, Names):
        model = _made_before(context, model) or model
    if isinstance(model, Model):
        fields["model"] = model.info.name
        return place(context, classify, corpus, fields, upload, lambda to: model.save(to / _MODEL))
    fields |= {"model": model.model, "choices": model.choices}
    return place(context, classify, corpus, fields, upload)


def classify(context: JobContext, order: Order) -> Labelled:
    path, corpus = order.work_folder / _MODEL, context.job.corpus
    if not path.exists():
        _make_model(context, order, path)
    info = context.model(str(path)).info
    source = (
        corpus_records(context, corpus)
        if corpus
        else Records(read_records(order.file, order.columns))
    )
    counts, doubts, numbers = Counter[str](), Counter[str](), count(1)
    with atomic_write(context.folder / _ROWS) as rows:

        def on_row(record: Record, answer: Answer) -> None:
            counts.update(answer.get("categories", ()))
            doubts.update(answer["categories"] if answer.get("uncertain") else ())
            rows.write(orjson.dumps(_row(next(numbers), answer)) + b"\n")

        outputs = Outputs([context.folder / name for name in _SHEETS], on_row)
        summary = classify_list(
            context,
            str(path),
            source,
            outputs,
            order.columns,
            order.crawling,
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
    model = {"name": info.name, "version": info.version}
    return Labelled(model, summary.total, summary.uncertain, categories, failures, notes)


def _make_model(context: JobContext, order: Order, path: Path) -> None:
    names = Names(order.fields["model"], Choices(**order.fields["choices"]))
    while not (model := _made_before(context, names)):
        try:
            train(context, plan_training(context, names.model, names.choices, output=path))
            context.end_commitment()
            return
        except ClassificoogleError as error:
            if error.code != "training_in_progress":  # Else another list may be making the same.
                raise
        while (other := context.store.last_named(names.model)) and other.state == "running":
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
    return about | {name: answer.get(name) for name in _ROW_FIELDS}


def list_rows(job: Job, shown: Shown, category: str | None, offset: int, size: int) -> list[Json]:
    def is_wanted(row: Json) -> bool:
        reason = {"all": True, "uncertain": row["uncertain_because"], "failed": row["error"]}[shown]
        names = row["categories"] or ()
        return reason and (category is None or any(is_within(name, category) for name in names))

    return list(islice(filter(is_wanted, _rows(job)), offset, offset + size))


def _rows(job: Job) -> Iterator[Json]:
    try:
        with (folder_of(job.id) / _ROWS).open("rb") as lines:
            yield from map(orjson.loads, lines)
    except OSError as error:
        raise ClassificoogleError(
            "file_not_found", f"The job {job.id} has no classified rows on this machine."
        ) from error
