"""Looking after stored models."""

import logging
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path

from classificoogle.context import Context
from classificoogle.domain.errors import ClassificoogleError
from classificoogle.domain.names import check_name
from classificoogle.domain.result import ModelVersion
from classificoogle.engine.corpus.predictions import update_predictions
from classificoogle.engine.corpus.store import Corpus, list_corpora
from classificoogle.engine.models import Activation, ModelStore
from classificoogle.jobs.record import Job
from classificoogle.jobs.running import run_job
from classificoogle.methods.contract import Recipe
from classificoogle.methods.info import ModelInfo
from classificoogle.methods.model import Model
from classificoogle.runtime.files import check_writable

# Brings a corpus's stored answers up to date with its model, now or later.
Reclassify = Callable[[Context, Corpus], object]


def _at_once(context: Context, corpus: Corpus) -> None:
    update_predictions(corpus, context.progress)


def list_models(context: Context, name: str | None = None) -> list[tuple[ModelInfo, bool]]:
    """Every version, by name and then newest first, and whether it is the active one."""
    store = ModelStore(context.engine)
    active = store.active()
    return [
        (info, info.version == active.get(each))
        for each in ([name] if name else store.names())
        for info in store.versions(each)
    ]


def activate(
    context: Context,
    reference: str,
    reclassify: Reclassify = _at_once,
    cause: str = "activate",
    if_active: str | None = None,
) -> ModelVersion:
    """Switch a name to one of its versions. `if_active` is the version that it must have now."""
    store = ModelStore(context.engine)
    info = store.load(reference).info  # One that cannot be opened must not become the active one.
    is_first = info.name not in store.active()
    active = store.activate(reference, cause, if_active)
    with already_serving(active):
        if is_first and info.corpus in list_corpora(context.engine):
            adopt_model(context.corpus(info.corpus or ""), active.name)
        for corpus in corpora_served_by(context, active.name):
            reclassify(context, corpus)
    return active


def roll_back(
    context: Context, name: str, reclassify: Reclassify = _at_once, if_active: str | None = None
) -> ModelVersion:
    """Switch to the version that served before the active one."""
    store = ModelStore(context.engine)
    active = store.info(check_name(name, "model")).reference
    store.check_active(name, if_active)
    if (previous := store.previous(name)) is None:
        raise ClassificoogleError(
            "no_previous_version",
            f"No stored version is known to have served before {active}. Activate one by name.",
        )
    return activate(context, f"{name}@{previous}", reclassify, "rollback", active.version)


def list_activations(context: Context, name: str) -> list[Activation]:
    """Each switch of a name to a version, newest first."""
    store = ModelStore(context.engine)
    store.known_versions(check_name(name, "model"))
    return store.history(name)[::-1]


def import_model(
    context: Context,
    model: Model,
    name: str | None = None,
    reclassify: Reclassify = _at_once,
    if_active: str | None = None,
) -> ModelVersion:
    """Store a model under its own name or another, with its version, and make it the active one."""
    name = check_name(name or model.info.name, "model")
    model.info = replace(model.info, name=name, version=check_name(model.info.version, "version"))
    ModelStore(context.engine).check_active(name, if_active)
    run_job(context, Job("import", lock=name), partial(_store, model=model), keep=False)
    reference = str(model.info.reference)
    del model  # The service must not hold several copies of a large one.
    return activate(context, reference, reclassify, "import", if_active)


def _store(context: Context, model: Model) -> None:
    store, info = ModelStore(context.engine), model.info
    known = next((each for each in store.versions(info.name) if each.version == info.version), None)
    if known and known != info:
        raise ClassificoogleError(
            "version_exists",
            f"{info.reference} is stored already, and is another model. Choose another name.",
        )
    context.commit()
    # Also over a stored copy, which may be damaged.
    store.save(model, store.recipe(str(info.reference)) if known else Recipe.of(info))


def export_model(context: Context, reference: str, file: Path) -> ModelVersion:
    check_writable(file)
    model = context.model(reference)
    model.save(file)
    return model.info.reference


def delete_model(
    context: Context, reference: str, if_active: str | None = None
) -> list[ModelVersion]:
    """Returns the versions that are gone."""
    store, (name, _, version) = ModelStore(context.engine), reference.partition("@")
    stored = [info.reference for info in store.versions(name[:200])]
    if stored:
        store.check_active(name, if_active)
    store.delete(reference)
    return [each for each in stored if version in ("", each.version)]


def prune_model(context: Context, name: str, keep: int) -> list[ModelVersion]:
    """Delete all but the `keep` newest versions and the active one. Returns those deleted."""
    store = ModelStore(context.engine)
    versions, active = store.known_versions(check_name(name, "model")), store.active().get(name)
    old = [info.reference for info in versions[keep:] if info.version != active]
    for version in old:
        store.delete(str(version))
    return old


def adopt_model(corpus: Corpus, name: str) -> None:
    """Have a model that was trained on the corpus classify it, unless another one does."""
    if corpus.model != name and (
        name == corpus.name or corpus.model not in ModelStore(corpus.engine).active()
    ):
        corpus.configure(model=name)


def learners(context: Context, classifiers: Mapping[str, str | None]) -> dict[str, ModelInfo]:
    """For each corpus, given with the model that classifies it, a model that was trained on it."""
    store, found = ModelStore(context.engine), {}
    serving = {name: store.info(name) for name in sorted(store.active())}
    for corpus, classifier in classifiers.items():
        for name in (classifier, corpus, *serving):
            if name in serving and serving[name].corpus == corpus:
                found[corpus] = serving[name]
                break
    return found


def corpora_served_by(context: Context, name: str) -> list[Corpus]:
    corpora = map(context.corpus, list_corpora(context.engine))
    return [corpus for corpus in corpora if corpus.model == name]


@contextmanager
def already_serving(active: ModelVersion) -> Iterator[None]:
    """What goes wrong once a version serves is a warning: the switch has not failed."""
    try:
        yield
    except ClassificoogleError as error:
        logging.getLogger(__name__).warning(
            "%s is stored and active, but its corpus is not classified yet. %s", active, error
        )
