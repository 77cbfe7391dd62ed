"""From a corpus in the engine to a model that serves."""

import json
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Literal, NamedTuple

from classificoogle.context import Context
from classificoogle.domain.errors import ClassificoogleError
from classificoogle.domain.labels import visible
from classificoogle.domain.names import NO_ENCODER, check_name
from classificoogle.engine.connection.client import Json
from classificoogle.engine.corpus.dataset import CorpusDataset
from classificoogle.engine.corpus.predictions import predict_pages, store_held_out
from classificoogle.engine.corpus.set_aside import mark_duplicates
from classificoogle.engine.corpus.store import Corpus, list_corpora
from classificoogle.engine.models import NO_VERSION, ModelStore
from classificoogle.indexer.dataset import MemoryDataset
from classificoogle.indexer.live.labels import take_up_labels
from classificoogle.jobs.control import start_job
from classificoogle.jobs.record import Job
from classificoogle.jobs.running import JobContext, run_job
from classificoogle.methods.contract import AUTOMATIC, Fit, Guess, Recipe
from classificoogle.methods.encoders.download import located
from classificoogle.methods.general_topics import general_topics
from classificoogle.methods.info import ModelInfo
from classificoogle.methods.registry import Choices
from classificoogle.reading.cleaning import check_category
from classificoogle.runtime import clock
from classificoogle.runtime.files import check_writable
from classificoogle.workflows.fitting import fit_dataset
from classificoogle.workflows.models import adopt_model, already_serving, corpora_served_by
from classificoogle.workflows.promotion import compare_with_served
from classificoogle.workflows.relabelling import relabelled_recipe
from classificoogle.workflows.teaching.assignment import with_teachers_categories

# Whether a new version becomes the active one.
Activate = bool | Literal["unless_worse"]

_HELD_OUT = "held_out.json"


class Training(NamedTuple):
    """What to train: a name, and the corpus and recipe of its next version."""

    name: str
    corpus: str
    recipe: Recipe
    # A file that gets the model too.
    output: Path | None = None
    # The user has asked for another method than the active version's.
    changes_method: bool = False
    # Else a model of names alone leaves no empty corpus behind.
    makes_corpus: bool = True


class Trained(NamedTuple):
    info: ModelInfo
    is_active: bool
    # With the version that was active, in words.
    comparisons: list[str]
    # Why it is not active, though it was meant to be.
    held_back: str | None

    def to_dict(self) -> Json:
        return {"notes": self.info.notes, "warnings": self.info.warnings}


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
    if choices.encoder != NO_ENCODER:
        choices = replace(choices, encoder=located(choices.encoder))
    if choices.descriptions:
        given = relabelled_recipe(context, choices.recipe(), corpus)
        choices = replace(choices, descriptions=given.descriptions, ids=given.ids)
    else:
        context.corpus(corpus)
    store = ModelStore(context.engine)
    if name not in store.active():
        return Training(name, corpus, choices.recipe(), output)
    recipe = choices.recipe(before := _active_recipe(context, name))
    changes_method = recipe.method not in (before.method, store.info(name).method)
    return Training(name, corpus, recipe, output, changes_method)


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
    info = store.info(name)
    return relabelled_recipe(context, store.recipe(name), info.corpus, info.created)


def train(context: Context, training: Training, activate: Activate | None = None) -> Trained:
    """Train and store a new version in this process.

    By default it serves unless it is clearly worse, and in any case if the user changes its method.
    """
    job = _job(context, training, activate)
    return run_job(context, job, partial(train_version, **job.arguments, output=training.output))


def start_training(context: Context, training: Training, activate: Activate | None = None) -> Job:
    """Like `train`, in a process of its own that outlives the caller. It writes no file."""
    return start_job(context, _job(context, training, activate))


def _job(context: Context, training: Training, activate: Activate | None) -> Job:
    if activate is None:
        activate = training.changes_method or "unless_worse"
    replaces = ModelStore(context.engine).active().get(training.name, NO_VERSION)
    arguments = {"model": training.name, "recipe": training.recipe, "activate": activate}
    arguments |= {"replaces": replaces, "makes_corpus": training.makes_corpus}
    return Job("train", training.corpus, arguments, lock=training.name)


def train_version(
    context: JobContext,
    model: str,
    recipe: Recipe,
    activate: Activate,
    replaces: str,
    output: Path | None = None,
    makes_corpus: bool = True,
) -> Trained:
    """`replaces` is the version that was active when the training was asked for.

    A resumed run goes on with the version that it has stored, if any. It must not undo what a user
    has done to the model meanwhile, so it fails rather than replace any other version.
    """
    store, name = ModelStore(context.engine), context.job.corpus
    if_active = replaces if context.is_resumed else None
    is_guarded = activate == "unless_worse"
    # Categories can be learned from their names. Their corpus is made once that has succeeded.
    is_new = bool(recipe.descriptions) and name not in list_corpora(context.engine)
    comparisons: list[str] = []
    if fit := _stored_fit(context, model):
        context.commit()
    else:
        store.check_active(model, if_active)
        fit, comparisons, worse = _fit(context, model, recipe, is_new)
        _store(context, fit, recipe, held_back=worse if is_guarded else None)
    info, held_back = fit.model.info, context.job.checkpoint["held_back"]
    context.checkpoint(stored_version=info.version, method=info.method)
    open_corpus = Corpus.create if is_new else Corpus.open
    has_corpus = makes_corpus or not is_new
    if is_active := bool(activate and not held_back):
        if all(each.version != info.version for each in store.history(model)):
            store.activate(str(info.reference), "train", if_active, is_guarded)
        context.checkpoint(version=info.version)
        with already_serving(info.reference):
            if store.active().get(model) == info.version:  # Else it has been rolled back.
                own = open_corpus(context.engine, name) if has_corpus else None
                _classify_corpora(context, own, fit)
    elif has_corpus and (corpus := open_corpus(context.engine, name)).model in (None, model):
        # Its doubts about labels are of most use when it was held back for them.
        store_held_out(corpus, fit.held_out, info.created)
    if output and not held_back:  # The file may be one that is served.
        fit.model.save(output)
    return Trained(info, is_active, comparisons, held_back)


def _fit(
    context: JobContext, name: str, recipe: Recipe, is_new: bool
) -> tuple[Fit, list[str], str | None]:
    """With what `compare_with_served` says of it."""
    corpus = context.job.corpus
    notes, warnings = (
        ([], []) if is_new else take_up_labels(context.corpus(corpus), context.progress)
    )
    read_at = clock.now()
    relabellings = [] if is_new else list(map(list, context.corpus(corpus).relabellings))
    dataset = MemoryDataset(corpus, []) if is_new else CorpusDataset(context.corpus(corpus))
    described = recipe
    if not is_new:
        described = with_teachers_categories(context.corpus(corpus), recipe, context.progress)

    def fit_by(method: str) -> tuple[Fit, list[str], str | None]:
        fit = fit_dataset(context, dataset, replace(described, method=method), name, read_at)
        # The model file must know them too, to be tested on pages that have the old names.
        fit.model.info = replace(
            fit.model.info, corpus=corpus, relabellings=relabellings, asked_for=recipe.unrecorded()
        )
        fit.model.info.notes[:0], fit.model.info.warnings[:0] = notes, warnings
        return fit, *compare_with_served(context, fit.model, recipe, dataset)

    fit, comparisons, worse = fit_by(recipe.method)
    if worse and recipe.method == AUTOMATIC and _follows_semantic(context, fit.model.info):
        fit, comparisons, worse = fit_by("semantic")
        fit.model.info.notes.append("The method is semantic, as linear would be clearly worse.")
    return fit, comparisons, worse


def _follows_semantic(context: Context, info: ModelInfo) -> bool:
    """Whether it is a `linear` version that has an encoder, and would replace a `semantic` one."""
    active = ModelStore(context.engine).info(info.name)
    return (active.method, info.method) == ("semantic", "linear") and "encoder" in info.settings


def _store(context: JobContext, fit: Fit, recipe: Recipe, held_back: str | None) -> None:
    """First it notes what `_stored_fit` needs."""
    context.progress("Storing the model")
    guesses = {key: (each.category, float(each.confidence)) for key, each in fit.held_out.items()}
    with suppress(OSError):  # A training in the foreground has no folder.
        (context.job.work_folder / _HELD_OUT).write_text(json.dumps(guesses))
    context.checkpoint(storing=fit.model.info.version, held_back=held_back)
    context.commit()
    ModelStore(context.engine).save(fit.model, recipe)


def _stored_fit(context: JobContext, name: str) -> Fit | None:
    """That of an interrupted run, if it got so far. Fails if a user has deleted it since."""
    store, checkpoint = ModelStore(context.engine), context.job.checkpoint
    if not (version := checkpoint.get("storing")):
        return None
    if "stored_version" not in checkpoint and all(
        info.version != version for info in store.versions(name)
    ):
        return None
    held_out = {}
    with suppress(OSError):  # It is on another machine. No label is then doubted until retraining.
        held_out = json.loads((context.job.work_folder / _HELD_OUT).read_text())
    return Fit(
        store.load(f"{name}@{version}"), {key: Guess(*each) for key, each in held_out.items()}
    )


def _classify_corpora(context: Context, corpus: Corpus | None, fit: Fit) -> None:
    """Classify ahead of time the corpora that the new model serves, perhaps with its own."""
    if corpus:
        adopt_model(corpus, fit.model.info.name)
        if corpus.summary().corrected:
            mark_duplicates(corpus)
    for served in corpora_served_by(context, fit.model.info.name):
        held_out = fit.held_out if corpus and served.name == corpus.name else None
        predict_pages(served, fit.model, context.progress, held_out)
