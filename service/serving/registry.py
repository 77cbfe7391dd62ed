"""The models that a worker serves. A thread follows the engine, so that requests never ask it."""

import logging
import math
import threading
import time
from contextlib import suppress

from cachetools import LRUCache

from classificoogle.domain.errors import ClassificoogleError
from classificoogle.engine.connection.client import Engine
from classificoogle.engine.connection.failures import EngineError, unavailable
from classificoogle.engine.models import ModelStore
from classificoogle.engine.watched import SILENCE_SECONDS, WatchedEngine
from classificoogle.methods.model import Model
from classificoogle.runtime.sharing import needs_own_thread
from classificoogle.service.serving.cache import ModelCache
from classificoogle.service.serving.selection import Selection
from classificoogle.workflows.default_model import choose_default

POLL_SECONDS = 1
_RETRY_SECONDS = 60
# Versions that requests named, beside the active ones and those that `serve` was given.
_MOST_OTHER_VERSIONS = 4

_log = logging.getLogger(__name__)


class Registry:
    def __init__(self, selection: Selection, cache: ModelCache) -> None:
        self.selection = selection
        self.cache = cache
        self._engine = WatchedEngine(selection.cluster) if selection.cluster else None
        self._answered_at = time.monotonic()
        self._failed_at: dict[str, float] = {}
        self._others: LRUCache[str, Model] = LRUCache(_MOST_OTHER_VERSIONS)
        self._others_lock = threading.Lock()

    @property
    def engine(self) -> Engine:
        if self._engine is None:
            raise ClassificoogleError(
                "no_engine",
                "This service has only model files. For corpora and training, start it with a "
                "model's name or with none, or set CLASSIFICOOGLE_ES_URL.",
            )
        return self._engine

    @property
    def engine_is_up(self) -> bool | None:
        """As of the last look. None if the service has no engine."""
        if self._engine is None:
            return None
        return time.monotonic() - self._answered_at < SILENCE_SECONDS

    @property
    def default(self) -> str | None:
        """The name of the model for requests that name none."""
        if self.selection.first:
            return self.selection.first
        return name if (name := self.cache.default) in self.cache.keys_in_order() else None

    def start(self) -> None:
        """Open the cache's models, and follow the engine from now on."""
        self.served()
        if self._engine:
            threading.Thread(target=self._follow, name="registry", daemon=True).start()

    def served(self) -> list[Model]:
        return [model for key in self.cache.keys_in_order() if (model := self.cache.get(key))]

    def at_hand(self, reference: str) -> Model | None:
        """The model, if it can be had without the engine."""
        if model := self.cache.get(self.selection.pinned.get(reference, reference)):
            return model
        name, _, version = reference.partition("@")
        if version and (model := self.cache.get(name)) and model.info.version == version:
            return model
        with self._others_lock:
            return self._others.get(reference)

    def get(self, reference: str | None = None) -> Model:
        """The model `NAME` or `NAME@VERSION`, or the default one."""
        reference = reference or self.default or self._late_default()
        return self.at_hand(reference) or self._fetch(reference)

    def refresh(self) -> None:
        """Bring every worker up to date with the engine's active versions."""
        if self._changes():
            with self.cache.lock("writing"):
                for name, version in self._changes().items():
                    self._switch(name, version)
        if not self.selection.first and self._find_default() != self.cache.default:
            with self.cache.lock("writing"):
                self._switch_default(self._find_default())

    def _find_default(self) -> str | None:
        served = (model.info for model in self.served())
        return choose_default(served, ModelStore(self.engine).default(), self.cache.default)

    def _switch_default(self, name: str | None) -> None:
        """Noted in the engine, so that it goes on answering when a second model is made."""
        if name:
            with suppress(ClassificoogleError):  # The engine may take no writes.
                ModelStore(self.engine).set_default(name, is_chosen=False)
        self.cache.set_default(name)

    def _changes(self) -> dict[str, str | None]:
        """By name, the version to serve in place of the present one; None for a deleted model."""
        active = ModelStore(self.engine).active()
        self._answered_at = time.monotonic()
        keys = self.cache.keys_in_order()
        changes = {}
        for name in {*keys, *([self.selection.first] if self.selection.first else active)}:
            if "@" in name or name in self.selection.pinned:
                continue
            model, version = self.cache.get(name), active.get(name)
            failed_at = self._failed_at.get(f"{name}@{version}", -math.inf)
            if version != (model.info.version if model else None) and (
                time.monotonic() - failed_at > _RETRY_SECONDS
            ):
                changes[name] = version
        return changes

    def _switch(self, name: str, version: str | None) -> None:
        if version is None:
            self.cache.remove(name)
            _log.info("No longer serving %s, which was deleted.", name)
            return
        reference = f"{name}@{version}"
        try:
            self.cache.put(name, ModelStore(self.engine).load(reference))
        except EngineError:
            raise
        except ClassificoogleError as error:
            self._failed_at[reference] = time.monotonic()
            _log.error("Cannot switch to %s (%s): %s", reference, error.code, error)
        else:
            _log.info("Serving %s.", reference)

    def _fetch(self, reference: str) -> Model:
        needs_own_thread()
        if self._engine is None:
            known = ", ".join(self.cache.keys_in_order())
            raise ClassificoogleError(
                "model_not_found", f"There is no model {reference[:200]!r} here, only {known}."
            )
        if not self.engine_is_up:
            raise unavailable(f"{reference[:200]!r} is not among the models at hand.")
        store = ModelStore(self._engine)
        store.info(reference)  # A wrong name should not wait for the lock.
        with self.cache.lock("writing"):
            if model := self.at_hand(reference):
                return model
            model = store.load(reference)
            if "@" not in reference:
                self.cache.put(reference, model)
                return model
            with self._others_lock:
                self._others[reference] = model
            return model

    def _late_default(self) -> str:
        """The first model may have been trained since the last look."""
        needs_own_thread()
        if self.engine_is_up:
            self.refresh()
        if default := self.cache.default:  # If it cannot be loaded, the request will learn why.
            return default
        if names := self.cache.keys_in_order():
            raise ClassificoogleError(
                "model_required",
                f"Give `model`: one of {', '.join(names)}. Or choose a default, on the Models page "
                "or with `classificoogle default`.",
            )
        raise ClassificoogleError(
            "model_required", "There is no model yet. Make one with `classificoogle train`."
        )

    def _forget_deleted(self) -> None:
        with self._others_lock:
            references = list(self._others)
        for reference in references:
            try:
                ModelStore(self.engine).info(reference)
            except EngineError:
                raise
            except ClassificoogleError:
                with self._others_lock, suppress(KeyError):
                    del self._others[reference]

    def _follow(self) -> None:
        trouble = None
        while True:
            try:
                self.refresh()
                self._forget_deleted()
                if trouble:
                    _log.info("The engine answers again.")
                trouble = None
            except Exception as error:  # Whatever it is, the models at hand go on serving.
                if isinstance(error, EngineError):
                    self._answered_at = -math.inf
                if str(error) != trouble:
                    known = isinstance(error, ClassificoogleError)
                    _log.warning("Cannot look for new models. %s", error, exc_info=not known)
                trouble = str(error)
            time.sleep(POLL_SECONDS)
