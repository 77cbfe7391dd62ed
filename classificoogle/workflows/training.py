"""From a corpus in the engine to a model that serves."""

from collections.abc import Mapping
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path
from typing import Literal, NamedTuple

from classificoogle.domain.dataset import Dataset
from classificoogle.domain.errors import ClassificoogleError, StoreError
from classificoogle.domain.labels import some_of, visible
from classificoogle.domain.names import check_name
from classificoogle.domain.relabelling import made_since, relabelled_descriptions
from classificoogle.engine.corpus.cleaning import mark_duplicates
from classificoogle.engine.corpus.dataset import CorpusDataset
from classificoogle.engine.corpus.predictions import predict_pages, store_held_out
from classificoogle.engine.corpus.store import Corpus, list_corpora
from classificoogle.engine.jobs import Job
from classificoogle.engine.models import ModelStore
from classificoogle.evaluation.comparison import Comparison, compare_trainings, shrinkage
from classificoogle.evaluation.scorecard import score_models
from classificoogle.indexer.dataset import MemoryDataset
from classificoogle.indexer.sources.definitions import general_topics
from classificoogle.methods.contract import Fit, Recipe
from classificoogle.methods.info import ModelInfo
from classificoogle.methods.model import Model
from classificoogle.methods.registry import Choices
from classificoogle.methods.semantic.download import located
from classificoogle.reading.cleaning import check_category
from classificoogle.runtime import clock
from classificoogle.runtime.files import check_writable
from classificoogle.workflows.context import Context
from classificoogle.workflows.fitting import fit_dataset
from classificoogle.workflows.jobs import JobContext, run_job, start_job
from classificoogle.workflows.models import adopt_model, already_serving, corpora_served_by

# Whether a new version becomes the active one.
Activate = bool | Literal["unless_worse"]


class Training(NamedTuple):
    """What to train: a name, and the corpus and recipe of its next version."""

    name: str
    corpus: str
    recipe: Recipe
    # A file that gets the model too.
    output: Path | None = None


class Trained(NamedTuple):
    info: ModelInfo
    is_active: bool
    # With the version that was active, in words.
    comparisons: list[str]
    # Set if it is not active for being clearly worse.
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
        choices = replace(choices, descriptions=_renamed(context, choices.descriptions, corpus))
    else:
        context.corpus(corpus)
    store = ModelStore(context.engine)
    before = _active_recipe(context, name) if name in store.active() else None
    return Training(name, corpus, choices.recipe(before), output)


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
        recipe, descriptions=_renamed(context, recipe.descriptions, info.corpus, info.created)
    )


def _renamed(
    context: Context, descriptions: dict[str, str], corpus: str | None, since: str | None = None
) -> dict[str, str]:
    """Under the names that the corpus, if there is one, has given the categories since then."""
    if not (descriptions and corpus and corpus in list_corpora(context.engine)):
        return descriptions
    relabellings = made_since(since, context.corpus(corpus).relabellings)
    return relabelled_descriptions(descriptions, relabellings)


def train(context: Context, training: Training, activate: Activate = True) -> Trained:
    """Train and store a new version in this process."""
    work = partial(_train, activate=activate, output=training.output)
    return run_job(context, work, _job(training))


def start_training(context: Context, training: Training, activate: Activate = True) -> Job:
    """Like `train`, in a process of its own that outlives the caller."""
    work = partial(_train, activate=activate, output=training.output)
    return start_job(context, work, _job(training))


def _job(training: Training) -> Job:
    return Job(corpus=training.corpus, name=training.name, recipe=asdict(training.recipe))


def _train(context: JobContext, activate: Activate, output: Path | None = None) -> Trained:
    job, store = context.job, ModelStore(context.engine)
    recipe = Recipe(**job.recipe)
    # Categories can be learned from their names. Their corpus is made once that has succeeded.
    is_new = bool(recipe.descriptions) and job.corpus not in list_corpora(context.engine)
    read_at = clock.now()
    dataset = MemoryDataset(job.corpus, []) if is_new else CorpusDataset(context.corpus(job.corpus))
    model, _ = fit = fit_dataset(context, dataset, recipe, job.name, read_at)
    model.info = replace(model.info, corpus=job.corpus)
    comparisons, worse = _compare_with_active(context, model, dataset)
    held_back = worse if activate == "unless_worse" else None
    context.progress("Storing the model")
    context.store.check_lock(job)
    context.commit()
    store.save(model, recipe)
    context.job = job = replace(job, stored_version=model.info.version, held_back=held_back)
    open_corpus = Corpus.create if is_new else Corpus.open
    if is_active := bool(activate and not held_back):
        active = store.activate(str(model.info.reference), "train")
        context.job = replace(job, version=active.version)
        with already_serving(active, "train"):
            _classify_corpora(context, open_corpus(context.engine, job.corpus), fit)
    elif (corpus := open_corpus(context.engine, job.corpus)).model in (None, job.name):
        # Its doubts about labels are of most use when it was held back for them.
        store_held_out(corpus, fit.held_out, model.info.created)
    if output:
        model.save(output)
    return Trained(model.info, is_active, comparisons, held_back)


def _compare_with_active(
    context: Context, model: Model, dataset: Dataset
) -> tuple[list[str], str | None]:
    """The comparisons, and why the model is clearly worse, if it is. Its info gets the warnings."""
    store, info = ModelStore(context.engine), model.info
    if info.name not in store.active():
        return [], None
    before = store.info(info.name)
    if lost := set(before.categories).difference(info.categories):
        info.notes.append(
            f"The version before had categories that this one lacks: {some_of(lost)}."
        )
    if before.method != info.method:
        info.warnings.append(
            f"The method changes from {before.method} to {info.method}. To keep a model's method, "
            "name it, or use retrain."
        )
    if before.multi_label != info.multi_label:
        kind = "may now get several categories" if info.multi_label else "now gets one category"
        info.warnings.append(
            f"A page {kind}, as in the corpus, so scores differ in kind. Check any thresholds."
        )
    try:
        active = store.load(info.name)
    except StoreError:
        raise
    except ClassificoogleError as error:
        info.warnings.append(f"It could not be compared with {before.reference}. {error.message}")
        return [], None
    comparisons = list(compare_trainings(active, model))
    if marked := [page for page in dataset.pages if page.is_test]:
        card = score_models([active, model], dataset.only(marked).read(), context.progress)
        if card.difference and 2 * card.trained_on < card.difference.pages:
            comparisons.append(Comparison("the corpus's {} test pages", card.difference))
    if not comparisons:
        info.warnings.append(
            f"It could not be compared with {before.reference}: the two have no held-out pages of "
            "a like kind. Test both on labelled pages."
        )
    losses = [str(each) for each in comparisons if each.difference.is_clear_loss]
    renamed = _renamed(context, dict.fromkeys(before.categories, ""), info.corpus, before.created)
    losses.extend(shrinkage(active, model, renamed.keys()))
    worse = f"It is clearly worse than {before.reference}. {losses[0]}" if losses else None
    info.warnings.extend(filter(None, [worse]))
    return list(map(str, comparisons)), worse


def _classify_corpora(context: Context, corpus: Corpus, fit: Fit) -> None:
    """Classify ahead of time the corpora that the new model serves, perhaps with its own."""
    adopt_model(corpus, fit.model.info.name)
    if corpus.summary().corrected:
        mark_duplicates(corpus)
    for served in corpora_served_by(context, fit.model.info.name):
        held_out = fit.held_out if served.name == corpus.name else None
        predict_pages(served, fit.model, context.progress, held_out)
