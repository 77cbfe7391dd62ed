"""Looking after stored models."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from operator import call
from pathlib import Path

from classificoogle.domain.errors import ClassificoogleError
from classificoogle.domain.result import ModelVersion
from classificoogle.engine.corpus.predictions import update_predictions
from classificoogle.engine.corpus.store import Corpus, list_corpora
from classificoogle.engine.models import ModelStore
from classificoogle.methods.info import ModelInfo
from classificoogle.runtime.files import check_writable
from classificoogle.workflows.context import Context


def list_models(context: Context, name: str | None = None) -> list[tuple[ModelInfo, bool]]:
    """Every version, by name and then newest first, and whether it is the active one."""
    store = ModelStore(context.engine)
    return [
        (info, info.version == active)
        for each, active in sorted(store.active().items())
        if name in (None, each)
        for info in store.versions(each)
    ]


def activate(
    context: Context, reference: str, schedule: Callable[[Callable[[], None]], None] = call
) -> ModelVersion:
    """Switch a name to one of its versions. `schedule` gets the work that may follow later."""
    store = ModelStore(context.engine)
    store.load(reference)  # A version that cannot be opened must not become the active one.
    active = store.activate(reference)

    def classify_corpora() -> None:
        with already_serving(active, "activate it"):
            for corpus in corpora_served_by(context, active.name):
                update_predictions(corpus, context.progress)

    schedule(classify_corpora)
    return active


def export_model(context: Context, reference: str, file: Path) -> ModelVersion:
    check_writable(file)
    model = context.model(reference)
    model.save(file)
    return model.info.reference


def delete_model(context: Context, reference: str) -> None:
    ModelStore(context.engine).delete(reference)


def corpora_served_by(context: Context, name: str) -> list[Corpus]:
    corpora = map(context.corpus, list_corpora(context.engine))
    return [corpus for corpus in corpora if corpus.model == name]


@contextmanager
def already_serving(active: ModelVersion, action: str) -> Iterator[None]:
    """What goes wrong once a version serves is a warning: the `action` has not failed."""
    try:
        yield
    except ClassificoogleError as error:
        lack = f"search and review lack its answers until you {action} again"
        logging.getLogger(__name__).warning(
            "%s is stored and active, but %s. %s", active, lack, error
        )
