"""Whether a new version may take over from the active one."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import starmap

from classificoogle.context import Context
from classificoogle.domain.dataset import Dataset
from classificoogle.domain.errors import ClassificoogleError, StoreError
from classificoogle.domain.labels import categories_in, label_of, some_of
from classificoogle.domain.relabelling import Relabelling
from classificoogle.engine.models import ModelStore
from classificoogle.evaluation.comparison import (
    Comparison,
    compare_trainings,
    log_spaced,
    shrinkage,
)
from classificoogle.evaluation.holdout import HoldoutReport, score_models
from classificoogle.evaluation.metrics import f1_terms
from classificoogle.evaluation.renaming import Renaming
from classificoogle.evaluation.score_holdout import is_on_another_scale, measure_scores
from classificoogle.methods.contract import Recipe
from classificoogle.methods.info import ModelInfo
from classificoogle.methods.model import Model
from classificoogle.methods.training_pages import NO_GUESS, TrainingPages, answer_alike
from classificoogle.reading.duplicates.fingerprint import text_hash
from classificoogle.workflows.fitting import fit_dataset
from classificoogle.workflows.relabelling import relabelled_recipe


def compare_with_served(
    context: Context, model: Model, recipe: Recipe, dataset: Dataset
) -> tuple[list[str], str | None]:
    """A new model's comparisons with the active version, and any reason to hold it back.

    The model's info gets the warnings.
    """
    store, info = ModelStore(context.engine), model.info
    if info.name not in store.active():
        return [], None
    before = store.info(info.name)
    if before.gives_scores != info.gives_scores:
        gives = "a score, and {} categories" if info.gives_scores else "categories, and {} a score"
        change = f"It gives {gives.format(before.reference)}. What reads its results must change."
        info.warnings.append(change)
        return [], change
    _note_changes(before, info)
    if not (active := _load(store, before, info)):
        return [], None
    if answer_alike(active, model):
        model.info = info = replace(info, same_as=before.same_as or before.version)
    comparisons = list(compare_trainings(_cross_validated_alike(context, active, dataset), model))
    comparisons += _on_test_pages(context, active, model, dataset)
    if not comparisons:
        info.warnings.append(
            f"It could not be compared with {before.reference}: the two have no held-out pages of "
            "a like kind. Test both on labelled pages."
        )
    names = Recipe(descriptions=dict.fromkeys(before.categories, ""))
    categories = relabelled_recipe(context, names, info.corpus, before.created).descriptions
    losses = [*_losses(comparisons), *shrinkage(active, model, categories.keys())]
    del active  # One earlier version at a time is enough to hold in memory.
    reason = (
        f"It is clearly worse than {before.reference}. {losses[0]}"
        if losses
        else _lost_descriptions(store, before, recipe) or _gradual_loss(context, model, dataset)
    )
    info.warnings.extend(filter(None, [reason]))
    return list(map(str, comparisons)), reason


def _note_changes(before: ModelInfo, info: ModelInfo) -> None:
    if lost := set(before.categories).difference(info.categories):
        info.notes.append(
            f"The version before had categories that this one lacks: {some_of(lost)}."
        )
    if before.method != info.method:
        info.warnings.append(f"The method changes from {before.method} to {info.method}.")
    if info.score_range and is_on_another_scale(info.score_range, before):
        info.warnings.append("The scores are on another scale than before. Check any thresholds.")
    if before.multi_label != info.multi_label:
        kind = "may now get several categories" if info.multi_label else "now gets one category"
        info.warnings.append(
            f"A page {kind}, as in the corpus, so scores differ in kind. Check any thresholds."
        )


def _load(store: ModelStore, old: ModelInfo, new: ModelInfo) -> Model | None:
    try:
        return store.load(str(old.reference))
    except StoreError:
        raise
    except ClassificoogleError as error:
        new.warnings.append(f"It could not be compared with {old.reference}. {error.message}")
        return None


def _cross_validated_alike(context: Context, old: Model, dataset: Dataset) -> Model:
    """The old version, trained again on its own pages and labels if its folds were easier."""
    if not (TrainingPages.is_outdated(old) and (record := TrainingPages.in_model(old))):
        return old
    rows = zip(record.texts.tolist(), record.names(old.categories), record.guesses, strict=True)
    labels = {text: label_of(names) for text, names, guess in rows if guess != NO_GUESS}
    pages = [
        replace(page, labels=page.labels._replace(category=label, correction=None), set_aside=None)
        for page in dataset.pages
        if page.trains and page.fingerprint and (label := labels.get(text_hash(page.fingerprint)))
    ]
    if 2 * len(pages) > len(labels):
        recipe = ModelStore(context.engine).recipe(str(old.info.reference))
        with suppress(ClassificoogleError):  # Its encoder may be gone. Its own record must do.
            return fit_dataset(context, dataset.only(pages), recipe, old.info.name).model
    return old


def _on_test_pages(context: Context, old: Model, new: Model, dataset: Dataset) -> list[Comparison]:
    if not (marked := [page for page in dataset.pages if page.is_test]):
        return []
    pages, relabellings = dataset.only(marked).read(), starmap(Relabelling, new.info.relabellings)
    renaming = Renaming(list(relabellings), new.categories, has_present_labels=True)
    try:
        report = (
            measure_scores([old, new], pages, context.progress)
            if new.info.gives_scores
            else score_models([old, new], pages, context.progress, renaming=renaming)
        )
    except ClassificoogleError as error:
        if error.code != "no_pages":  # Else all of them have been trained on.
            raise
        return []
    assert report.comparison
    basis = "the corpus's {} test pages"
    comparisons = [report.comparison._replace(basis=basis)]
    if isinstance(report, HoldoutReport) and (old.info.multi_label or new.info.multi_label):
        first, second = (
            [f1_terms(categories_in(page.label), page.categories) for page in answers]
            for answers in report.answers
        )
        comparisons.append(Comparison.of_ratios(first, second, basis))
    return comparisons


def _losses(comparisons: list[Comparison]) -> Iterator[str]:
    return (str(each) for each in comparisons if each.is_clear_loss)


def _gradual_loss(context: Context, model: Model, dataset: Dataset) -> str | None:
    """Losses that are each too small to be sure of show against a version further back."""
    store, info = ModelStore(context.engine), model.info
    # Further categories make the task harder, so a version that lacked some is no measure.
    alike = [
        old
        for old in store.predecessors(info.name)
        if {*old.categories} >= {*info.categories} and old.gives_scores == info.gives_scores
    ]
    for earlier in log_spaced(alike):
        if (old := _load(store, earlier, info)) and not TrainingPages.is_outdated(old):
            found = [*compare_trainings(old, model), *_on_test_pages(context, old, model, dataset)]
            if loss := next(_losses(found), None):
                return f"It is clearly worse than {earlier.reference}, which served earlier. {loss}"
    return None


def _lost_descriptions(store: ModelStore, before: ModelInfo, recipe: Recipe) -> str | None:
    """A model file of release 1.1.0 or before does not hold its categories' descriptions."""
    if before.method != "semantic" or before.descriptions is not None:
        return None
    causes = (each.cause for each in store.history(before.name) if each.version == before.version)
    if next(causes, None) != "import" or any(recipe.descriptions.values()):
        return None
    return (
        f"It has no category descriptions, and the file of {before.reference} does not tell "
        "whether that one had. If so, give them to `train` with the option `categories`."
    )
