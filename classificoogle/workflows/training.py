"""From a corpus in the engine to a model that serves."""

from dataclasses import asdict, replace
from functools import partial
from pathlib import Path

from classificoogle.domain.labels import some_of
from classificoogle.domain.names import check_name
from classificoogle.engine.corpus.dataset import CorpusDataset
from classificoogle.engine.corpus.predictions import predict_pages
from classificoogle.engine.corpus.store import Corpus, list_corpora
from classificoogle.engine.jobs import Job
from classificoogle.engine.models import ModelStore
from classificoogle.indexer.dataset import MemoryDataset
from classificoogle.methods.contract import Fit, Recipe
from classificoogle.methods.info import ModelInfo
from classificoogle.methods.registry import Choices
from classificoogle.runtime.files import check_writable
from classificoogle.workflows.context import Context
from classificoogle.workflows.fitting import fit_dataset
from classificoogle.workflows.jobs import JobContext, run_job, start_job
from classificoogle.workflows.models import already_serving, corpora_served_by


def train(
    context: Context,
    corpus: str,
    choices: Choices,
    name: str | None = None,
    output: Path | None = None,
) -> ModelInfo:
    """Train a new version of a model in this process, and make it the active one."""
    if output:
        check_writable(output)
    job = _job(context, corpus, choices, name)
    return run_job(context, partial(_train, output=output), job)


def start_training(context: Context, corpus: str, choices: Choices, name: str | None = None) -> Job:
    """Like `train`, in a process of its own that outlives the caller."""
    return start_job(context, partial(_train), _job(context, corpus, choices, name))


def _job(context: Context, corpus: str, choices: Choices, name: str | None) -> Job:
    check_name(corpus, "corpus")
    name = check_name(name or corpus, "model")
    if not choices.descriptions:
        context.corpus(corpus)
    store = ModelStore(context.engine)
    recipe = choices.recipe(store.recipe(name) if name in store.active() else None)
    return Job(corpus=corpus, name=name, recipe=asdict(recipe))


def _train(context: JobContext, output: Path | None = None) -> ModelInfo:
    job, store = context.job, ModelStore(context.engine)
    recipe = Recipe(**job.recipe)
    # Categories can be learned from their names. Their corpus is made once that has succeeded.
    is_new = bool(recipe.descriptions) and job.corpus not in list_corpora(context.engine)
    dataset = MemoryDataset(job.corpus, []) if is_new else CorpusDataset(context.corpus(job.corpus))
    model, _ = fit = fit_dataset(context, dataset, recipe, job.name)
    model.info = replace(model.info, corpus=job.corpus)
    before = store.info(job.name).categories if job.name in store.active() else []
    if lost := set(before).difference(model.info.categories):
        note = f"The version before had categories that this one lacks: {some_of(lost)}."
        model.info.notes.append(note)
    context.progress("Storing the model")
    context.store.check_lock(job)
    context.commit()
    store.save(model, recipe)
    context.job = replace(job, version=store.activate(str(model.info.reference)).version)
    with already_serving(model.info.reference, "train"):
        corpus = (Corpus.create if is_new else Corpus.open)(context.engine, job.corpus)
        _classify_corpora(context, corpus, fit)
    if output:
        model.save(output)
    return model.info


def _classify_corpora(context: Context, corpus: Corpus, fit: Fit) -> None:
    """Classify ahead of time the corpora that the new model serves, perhaps with its own."""
    name = fit.model.info.name
    if corpus.model != name and (
        name == corpus.name or corpus.model not in ModelStore(context.engine).active()
    ):
        corpus.configure(model=name)
    for served in corpora_served_by(context, name):
        held_out = fit.held_out if served.name == corpus.name else None
        predict_pages(served, fit.model, context.progress, held_out)
