"""From a corpus in the engine to a model that serves."""

from collections.abc import Mapping
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path
from typing import Literal, NamedTuple

from classificoogle.context import Context
from classificoogle.domain.errors import ClassificoogleError
from classificoogle.domain.labels import visible
from classificoogle.domain.names import check_name
from classificoogle.engine.corpus.cleaning import mark_duplicates
from classificoogle.engine.corpus.dataset import CorpusDataset
from classificoogle.engine.corpus.predictions import predict_pages, store_held_out
from classificoogle.engine.corpus.store import Corpus, list_corpora
from classificoogle.engine.models import ModelStore
from classificoogle.indexer.dataset import MemoryDataset
from classificoogle.indexer.sources.definitions import general_topics
from classificoogle.jobs.running import JobContext, run_job, start_job
from classificoogle.jobs.store import Job
from classificoogle.methods.contract import Fit, Recipe
from classificoogle.methods.info import ModelInfo
from classificoogle.methods.registry import Choices
from classificoogle.methods.semantic.download import located
from classificoogle.reading.cleaning import check_category
from classificoogle.runtime import clock
from classificoogle.runtime.files import check_writable
from classificoogle.workflows.fitting import fit_dataset
from classificoogle.workflows.models import adopt_model, already_serving, corpora_served_by
from classificoogle.workflows.promotion import compare_with_served, renamed

# Whether a new version becomes the active one.
Activate = bool | Literal["unless_worse"]


class Training(NamedTuple):
    """What to train: a name, and the corpus and recipe of its next version."""

    name: str
    corpus: str
    recipe: Recipe
    # A file that gets the model too.
    output: Path | None = None
    # The user has asked for another method than the active version's.
    changes_method: bool = False


class Trained(NamedTuple):
    info: ModelInfo
    is_active: bool
    # With the version that was active, in words.
    comparisons: list[str]
    # Why it is not active, though it was meant to be.
    held_back: str | None


def descriptions_of(categories: str | Mapping[str, str] | None) -> dict[str, str] | None:
    """From the name of the built-in list, or from names and descriptions as someone typed them."""
    if isinstance(categories, str):
        return general_topics()
    typed = (categories or {}).items()
    return {check_category(name): visible(text) for name, text in typed} or None


def plan_training(
    context: Context,
    corpus: str,
    choices: Choices,
    name: str | None = None,
    output: Path | None = None,
) -> Training:
    if output:
        check_writable(output)
    check_name(corpus, "corpus")
    name = check_name(name or corpus, "model")
    choices = replace(choices, encoder=located(choices.encoder))
    if choices.descriptions:
        choices = replace(choices, descriptions=renamed(context, choices.descriptions, corpus))
    else:
        context.corpus(corpus)
    store = ModelStore(context.engine)
    before = _active_recipe(context, name) if name in store.active() else None
    recipe = choices.recipe(before)
    return Training(name, corpus, recipe, output, (before or recipe).method != recipe.method)


def plan_retraining(context: Context, name: str) -> Training:
    """As the active version was made, from its own corpus."""
    store = ModelStore(context.engine)
    info = store.info(check_name(name, "model"))
    if info.corpus is None:
        raise ClassificoogleError(
            "corpus_not_found",
            f"{info.reference} was not trained on a corpus. Load its pages, and train it by name.",
        )
    return Training(name, context.corpus(info.corpus).name, _active_recipe(context, name))


def _active_recipe(context: Context, name: str) -> Recipe:
    store = ModelStore(context.engine)
    info, recipe = store.info(name), store.recipe(name)
    return replace(
        recipe, descriptions=renamed(context, recipe.descriptions, info.corpus, info.created)
    )


def train(context: Context, training: Training, activate: Activate | None = None) -> Trained:
    """Train and store a new version in this process.

    By default it serves unless it is clearly worse, and in any case if its method is another.
    """
    return run_job(context, _work(training, activate), _job(training))


def start_training(context: Context, training: Training, activate: Activate | None = None) -> Job:
    """Like `train`, in a process of its own that outlives the caller."""
    return start_job(context, _work(training, activate), _job(training))


def _work(training: Training, activate: Activate | None) -> "partial[Trained]":
    if activate is None:
        activate = training.changes_method or "unless_worse"
    return partial(_train, activate=activate, output=training.output)


def _job(training: Training) -> Job:
    return Job(corpus=training.corpus, name=training.name, recipe=asdict(training.recipe))


def _train(context: JobContext, activate: Activate, output: Path | None = None) -> Trained:
    job, store = context.job, ModelStore(context.engine)
    recipe = Recipe(**job.recipe)
    # Categories can be learned from their names. Their corpus is made once that has succeeded.
    is_new = bool(recipe.descriptions) and job.corpus not in list_corpora(context.engine)
    read_at = clock.now()
    relabellings = [] if is_new else list(map(list, context.corpus(job.corpus).relabellings))
    dataset = MemoryDataset(job.corpus, []) if is_new else CorpusDataset(context.corpus(job.corpus))
    model, _ = fit = fit_dataset(context, dataset, recipe, job.name, read_at)
    # The model file must know them too, to be tested on pages that have the old names.
    model.info = replace(model.info, corpus=job.corpus, relabellings=relabellings)
    comparisons, worse = compare_with_served(context, model, recipe, dataset)
    is_guarded = activate == "unless_worse"
    held_back = worse if is_guarded else None
    context.progress("Storing the model")
    context.store.check_lock(job)
    context.commit()
    store.save(model, recipe)
    context.job = job = replace(job, stored_version=model.info.version, held_back=held_back)
    open_corpus = Corpus.create if is_new else Corpus.open
    if is_active := bool(activate and not held_back):
        active = store.activate(str(model.info.reference), "train", was_guarded=is_guarded)
        context.job = replace(job, version=active.version)
        with already_serving(active):
            _classify_corpora(context, open_corpus(context.engine, job.corpus), fit)
    elif (corpus := open_corpus(context.engine, job.corpus)).model in (None, job.name):
        # Its doubts about labels are of most use when it was held back for them.
        store_held_out(corpus, fit.held_out, model.info.created)
    if output and not held_back:  # The file may be one that is served.
        model.save(output)
    return Trained(model.info, is_active, comparisons, held_back)


def _classify_corpora(context: Context, corpus: Corpus, fit: Fit) -> None:
    """Classify ahead of time the corpora that the new model serves, perhaps with its own."""
    adopt_model(corpus, fit.model.info.name)
    if corpus.summary().corrected:
        mark_duplicates(corpus)
    for served in corpora_served_by(context, fit.model.info.name):
        held_out = fit.held_out if served.name == corpus.name else None
        predict_pages(served, fit.model, context.progress, held_out)
