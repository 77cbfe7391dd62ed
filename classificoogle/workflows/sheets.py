"""Sheets to download: an upload or a corpus with a model's answers."""

import time
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain, count, islice
from pathlib import Path
from typing import Literal, NamedTuple

import orjson

from classificoogle.context import Context
from classificoogle.domain.errors import ClassificoogleError
from classificoogle.domain.levels import is_within
from classificoogle.domain.names import GENERAL_TOPICS
from classificoogle.domain.page import Page
from classificoogle.domain.score_range import ScoreRange
from classificoogle.engine.connection.client import Json
from classificoogle.engine.corpus.store import list_corpora
from classificoogle.engine.models import ModelStore
from classificoogle.evaluation.standing import unmeasured
from classificoogle.fetching.options import CrawlOptions
from classificoogle.indexer.dataset import MemoryDataset
from classificoogle.indexer.outputs.journal import Journal
from classificoogle.indexer.sources import Columns, read_records
from classificoogle.indexer.sources.records import Record
from classificoogle.indexer.sources.summary import SourceSummary
from classificoogle.jobs.control import start_job
from classificoogle.jobs.record import CANCELLED, Job
from classificoogle.jobs.running import JobContext
from classificoogle.methods.contract import Recipe
from classificoogle.methods.info import ModelInfo
from classificoogle.methods.model import Model
from classificoogle.methods.registry import Choices
from classificoogle.runtime.files import atomic_write
from classificoogle.workflows.classifying.corpus import corpus_records
from classificoogle.workflows.classifying.lists import Outputs, classify_list
from classificoogle.workflows.classifying.options import ClassifyOptions
from classificoogle.workflows.classifying.page import Answer
from classificoogle.workflows.classifying.sample import open_sample
from classificoogle.workflows.classifying.task import NOT_FETCHED, Records
from classificoogle.workflows.default_method import ENCODER_ERRORS
from classificoogle.workflows.fitting import fit_dataset
from classificoogle.workflows.training import plan_training, train
from classificoogle.workflows.uploads import Upload, upload_of

Shown = Literal["all", "uncertain", "failed"]

_SHEETS = ("labelled.xlsx", "labelled.csv")
_ROWS = ".rows.jsonl"
# In a job's work folder: the model as it is stored, the list's own, and the pages fetched for that.
_MODEL, _OWN_MODEL, _SAMPLE = "model", "own-model", "sample.journal"
_FEWEST_TO_LEARN_FROM = 20
_RUNNERS_UP = 2
_SECONDS_BETWEEN_LOOKS = 0.5
_ROW_FIELDS = ("category", "categories", "confidence", "uncertain_because", "error")
_ROW_IDS = ("category_id", "category_ids")
_CUT_SHORT = "The list is not finished: only its first {:,} rows are classified and counted."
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
    # If any, the version in `model` was made for this list alone, and is not stored.
    learned_from: int
    # Of a model of scores: the least, the mean and the most.
    scores: Json | None
    # What was read from the upload, and what was passed over.
    read: Sequence[str] = ()
    # The different links that a retry would fetch.
    failed_links: int = 0
    # It was cancelled, and this is what it had by then.
    error: ClassificoogleError | None = None


def general_model(context: Context, choices: Choices) -> Names:
    """The general topics under their usual name, with a number if another model has that."""
    names = chain([GENERAL_TOPICS], (f"{GENERAL_TOPICS}-{number}" for number in count(2)))
    candidates = (Names(name, choices) for name in names)
    return next(each for each in candidates if not _conflict(context, each))


def start_classifying(
    context: Context,
    model: Model | Names,
    source: Upload | str,
    columns: Columns,
    crawling: CrawlOptions,
    learn: bool = False,
) -> Job:
    """A `source` that is a string names a corpus. The job keeps a copy of the model.

    With `learn`, a model that has only category names gives way to one that is made from those
    and the list's own pages. The stored one stays as it is.
    """
    upload = source if isinstance(source, Upload) else None
    corpus = context.corpus(source).name if isinstance(source, str) else ""
    if isinstance(model, Names):
        model = _made_before(context, model) or model
    arguments: Json = {"model": model.info.name} if isinstance(model, Model) else model._asdict()
    arguments |= {"source": upload and upload.name, "columns": columns, "crawling": crawling}
    arguments["learn_by"] = _recipe_for_list(context, model) if learn else None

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
    learn_by: Recipe | None = None,
) -> Labelled:
    """The upload that is named `source`, or else the job's corpus."""
    job = context.job
    stored, own = job.work_folder / _MODEL, job.work_folder / _OWN_MODEL

    def records(summary: SourceSummary | None = None) -> Records:
        if source:
            found = Records(read_records(upload_of(job), columns, summary))
        else:
            found = corpus_records(context, job.corpus)
        return replace(found, should_stop=lambda: context.should_stop)

    def has_learned() -> bool:
        return "has_learned" in context.job.checkpoint or own.exists()

    if choices and not stored.exists():
        _make_model(context, Names(model, choices), stored)
    context.winds_down = True
    with open_sample(job.work_folder / _SAMPLE) as sample:
        if learn_by and not has_learned():
            with context.cancellable():
                pages = sample.draw(records(), context.permitted(crawling), context.progress)
                if learned := _learn_from_list(context, pages, learn_by, model):
                    learned.save(own)
                del learned
                context.checkpoint(has_learned=True)
        path, read = own if own.exists() else stored, SourceSummary()
        listed = replace(records(read), fetched=sample.fetched())
        labelled = _classify_rows(context, path, listed, columns, crawling)
        if labelled.error or (learn_by and not has_learned()):
            labelled = labelled._replace(error=CANCELLED)
            sample.keep()
    unread = [read.failure.message] if read.failure else []
    return labelled._replace(read=read.lines, notes=unread + labelled.notes)


def _classify_rows(
    context: JobContext, path: Path, records: Records, columns: Columns, asked: CrawlOptions
) -> Labelled:
    job, info, crawling = context.job, context.model(str(path)).info, context.permitted(asked)
    counts, doubts, numbers = Counter[str](), Counter[str](), count(1)
    scores, cut_after = ScoreRange(), 0

    def until_cancelled() -> Iterator[Record]:
        """Links are quick to list, and some further down may have been fetched already."""
        nonlocal cut_after
        for place, record in enumerate(records.records):
            is_page = isinstance(record.entry, Page) and record.entry.has_content
            if is_page and context.should_stop:
                if place <= (job.result or {}).get("rows", 0):
                    raise CANCELLED  # The files of an earlier run stay, unless this one has more.
                cut_after = place
                return
            yield record

    def warnings() -> list[str]:
        return [_CUT_SHORT.format(cut_after)] if cut_after else []

    def keeps_journal(journal: Journal) -> bool:
        done, total = journal.count_links()
        if cut_after or done < total:
            return True
        context.checkpoint(failed_links=(failed := journal.forget_failures()))
        return failed > 0

    with atomic_write(job.folder / _ROWS) as rows:

        def on_row(record: Record, answer: Answer) -> None:
            counts.update(answer.get("categories", ()))
            doubts.update(answer["categories"] if answer.get("uncertain") else ())
            scores.add(answer.get("score"))
            score = {"score": answer.get("score")} if info.gives_scores else {}
            row = _row(next(numbers), record, answer)
            rows.write(orjson.dumps(row | score) + b"\n")

        outputs = Outputs([job.folder / name for name in _SHEETS], on_row, keeps_journal, warnings)
        runners_up = 0 if info.gives_scores else _RUNNERS_UP
        options = ClassifyOptions(runners_up=runners_up, says_rendered=asked.render)
        listed = replace(records, records=until_cancelled())
        summary = classify_list(context, str(path), listed, outputs, columns, crawling, options)
    categories = [
        {"category": name, "count": number, "uncertain": doubts[name]}
        for name, number in counts.most_common()
    ]
    failures = [
        {"code": code, "count": number, "examples": [summary.examples[code]]}
        for code, number in summary.failures.most_common()
    ]
    version, notes = {"name": info.name, "version": info.version}, warnings()
    notes += _notes(info, job.corpus)
    notes += crawling.notes(summary.rendered, summary.failures["loading_shell"], is_job=True)
    learned = info.settings["unlabelled_pages"] if path.name == _OWN_MODEL else 0
    totals = (summary.total, summary.uncertain)
    labelled = Labelled(version, *totals, categories, failures, notes, learned, scores.to_dict())
    if cut_after or NOT_FETCHED.code in summary.failures:
        return labelled._replace(error=CANCELLED)
    return labelled._replace(failed_links=context.job.checkpoint.get("failed_links", 0))


def _make_model(context: JobContext, names: Names, path: Path) -> None:
    while not (model := _made_before(context, names)):
        try:
            training = plan_training(context, names.model, names.choices, output=path)
            train(context, training._replace(makes_corpus=False))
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
    if conflict := _conflict(context, names):
        raise ClassificoogleError("bad_request", conflict)
    store = ModelStore(context.engine)
    return store.load(names.model) if names.model in store.active() else None


def _conflict(context: Context, names: Names) -> str | None:
    """Why their model cannot have that name."""
    wanted = plan_training(context, names.model, names.choices).recipe
    if names.model not in (store := ModelStore(context.engine)).names():
        if names.model in list_corpora(context.engine) and context.corpus(names.model).has_pages:
            return f"The model would learn from the corpus {names.model} too. Choose another name."
        return None
    if names.model in store.active():
        used = store.recipe(names.model)
        if (used.descriptions, used.encoder) == (wanted.descriptions, wanted.encoder):
            return None
    return (
        f"There is a model {names.model} already, which was made in another way. Use it, or "
        "choose another name."
    )


def _recipe_for_list(context: Context, model: Model | Names) -> Recipe | None:
    """None unless the model is, or will be, a stored one that has names and no labelled pages."""
    if isinstance(model, Names):
        return plan_training(context, model.model, model.choices).recipe
    store, info = ModelStore(context.engine), model.info
    if info.page_count or all(each.version != info.version for each in store.versions(info.name)):
        return None
    return store.recipe(str(info.reference))


def _learn_from_list(
    context: Context, pages: Iterable[Page], recipe: Recipe, name: str
) -> Model | None:
    """A model for this list alone, which is not stored. None if its pages teach nothing."""
    dataset = MemoryDataset(name, pages, context.progress)
    if len(dataset.unlabelled()) < _FEWEST_TO_LEARN_FROM:
        return None
    try:
        model = fit_dataset(context, dataset, recipe, name).model
    except ClassificoogleError as error:
        if error.code not in ENCODER_ERRORS:
            raise
        return None  # The stored model needs no download, and reads any script.
    return model if "unlabelled_pages" in model.info.settings else None


def _notes(info: ModelInfo, corpus: str) -> list[str]:
    if info.page_count:
        return [_LEARNED] if info.corpus == corpus else []
    return [unmeasured(info)]


def _row(place: int, record: Record, answer: Answer) -> Json:
    number, file = record.row or place, getattr(record.entry, "file", None)
    title = answer.get("title") or answer.get("opening", "")
    about = {"row": number, "id": answer["id"], "url": answer.get("url"), "title": title}
    ids = {name: answer[name] for name in _ROW_IDS if name in answer}
    return about | {"file": file} | {name: answer.get(name) for name in _ROW_FIELDS} | ids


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
