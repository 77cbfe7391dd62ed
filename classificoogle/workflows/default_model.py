"""Which model answers the requests that name none, in services that were given none."""

from collections.abc import Iterable

from classificoogle.context import Context
from classificoogle.domain.names import check_name
from classificoogle.domain.result import ModelVersion
from classificoogle.engine.models import Default, ModelStore
from classificoogle.methods.general_topics import general_topics
from classificoogle.methods.info import ModelInfo
from classificoogle.workflows.setup import CORPUS, MODELS

# As many as release 1.1.0 had. Later ones keep those, and add others.
_FEWEST_GENERAL_TOPICS = 30


def choose_default(
    active: Iterable[ModelInfo], stored: Default | None, so_far: str | None = None
) -> str | None:
    """The user's choice, else of the best rank the model that has answered, or the only one.

    `so_far` is for a service that cannot store which one it has answered with.
    """
    ranks = {info.name: _rank(info) for info in active}
    # One that a service has not loaded must not be replaced in silence.
    if stored and (stored.is_chosen or stored.name not in ranks):
        return stored.name
    best = [name for name, rank in ranks.items() if rank == min(ranks.values())]
    answering = (name for name in (stored and stored.name, so_far) if name in best)
    return next(answering, best[0] if len(best) == 1 else None)


def _rank(info: ModelInfo) -> int:
    """The user's pages, the user's names, `starter`, the general topics, other starter models."""
    if info.corpus == CORPUS and info.name in MODELS:
        return 2 if info.name == CORPUS else 4
    if info.page_count:
        return 0
    is_general = general_topics().keys() >= {*info.categories}
    return 3 if is_general and len(info.categories) >= _FEWEST_GENERAL_TOPICS else 1


def default_model(context: Context) -> str | None:
    store = ModelStore(context.engine)
    return choose_default(map(store.info, store.active()), store.default())


def make_default(context: Context, name: str) -> ModelVersion:
    store = ModelStore(context.engine)
    store.set_default(check_name(name, "model"))
    return store.info(name).reference
