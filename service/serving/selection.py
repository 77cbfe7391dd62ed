"""What `serve` was asked to serve, fetched and checked before any worker starts."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from classificoogle.context import is_model_file
from classificoogle.domain.errors import ClassificoogleError
from classificoogle.domain.names import split_reference
from classificoogle.domain.progress import Progress
from classificoogle.engine.connection.client import Engine, connect
from classificoogle.engine.connection.cluster import Cluster
from classificoogle.engine.models import ModelStore
from classificoogle.methods.registry import load_model
from classificoogle.service.serving.cache import ModelCache


@dataclass(frozen=True, slots=True)
class Selection:
    # Not an `Engine`, whose connections must not cross the fork.
    cluster: Cluster | None
    # The name of the first model given. With none, all of the engine's are served.
    first: str | None
    # Names that stand for one version, whichever is active: NAME@VERSION by name.
    pinned: dict[str, str]

    @classmethod
    def prepare(cls, references: Sequence[str], cache: ModelCache, progress: Progress) -> Self:
        """Put the models in the cache."""
        engine = None
        if not references or not all(map(is_model_file, references)):
            engine = connect(progress)
            ModelStore(engine).active()  # Wrong settings show now, even with no model to load.
        try:
            keys: dict[str, str] = {}
            for reference in dict.fromkeys(references):
                name, key = _add_to_cache(reference, engine, cache)
                keys.setdefault(name, key)
        finally:
            if engine:
                engine.client.close()
        pinned = {name: key for name, key in keys.items() if key != name}
        return cls(
            engine.cluster if engine else Cluster.from_settings(), next(iter(keys), None), pinned
        )


def _add_to_cache(reference: str, engine: Engine | None, cache: ModelCache) -> tuple[str, str]:
    """The model's name, and its key in the cache."""
    if engine and not is_model_file(reference):
        model, key = ModelStore(engine).load(reference), reference
    else:
        model = load_model(reference)
        key = str(model.info.reference)
        if not split_reference(key):
            raise ClassificoogleError(
                "bad_model", f"{reference} calls its model {key[:200]!r}, which is no valid name."
            )
    cache.put(key, model)
    return model.info.name, key
