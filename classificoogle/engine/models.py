"""Models in the engine, so that every process sees the same one.

One index holds three kinds of document: the `chunk`s of a model file, then its `version`, then the
`name` that points at a version. They are written in that order, so no half-made model has a name.
One more, the `default`, names the model for requests that name none.
"""

import base64
import json
from dataclasses import asdict
from typing import NamedTuple

from classificoogle.domain.errors import ClassificoogleError
from classificoogle.domain.names import split_reference
from classificoogle.domain.result import ModelVersion
from classificoogle.engine.connection.client import Engine, Json, check_format, if_unchanged
from classificoogle.engine.connection.failures import EngineError
from classificoogle.methods.contract import Recipe
from classificoogle.methods.file import pack
from classificoogle.methods.info import ModelInfo
from classificoogle.methods.model import Model
from classificoogle.methods.registry import model_from_pieces
from classificoogle.runtime import clock

# As `if_active`: the name has no active version.
NO_VERSION = "none"

_MOST_NAMES = 10_000
_LONGEST_HISTORY = 500
_DEFAULT = "default:"  # No model has this name.


class Activation(NamedTuple):
    version: str
    # Neither is known of one by release 1.0.0.
    at: str | None
    # train, import, activate or rollback
    cause: str | None


class Default(NamedTuple):
    name: str
    # By a user. Otherwise a service has noted which model it was answering with.
    is_chosen: bool


class ModelStore:
    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._index = engine.index_name("models")

    def save(self, model: Model, recipe: Recipe) -> None:
        """Store a new version, which does not serve until it is activated.

        The caller must be the only one who trains under this name. The `recipe` stays out of the
        model file, as it may hold a path.
        """
        self._engine.ensure_index("models")
        reference = model.info.reference
        self._sweep(reference.name)
        chunks = 0
        for piece in pack(model.info, model.parts):
            content = base64.b64encode(piece).decode()
            self._put(f"{reference}#{chunks}", "chunk", reference, content=content)
            chunks += 1
        # As strings, since category names are not fit to be field names.
        about: Json = {
            "info": json.dumps(model.info.to_dict()),
            "recipe": json.dumps(asdict(recipe)),
        }
        self._put(str(reference), "version", reference, chunks=chunks, **about)

    def activate(
        self,
        reference: str,
        cause: str = "activate",
        if_active: str | None = None,
        was_guarded: bool = False,
    ) -> ModelVersion:
        """Point a model's name at the version in `NAME@VERSION`, and note that in its history.

        One that `was_guarded` serves for being no worse than the others, and not by a user's will.
        """
        found = self._version(reference)
        version = ModelVersion(found["name"], found["version"])
        while True:
            pointer = self._engine.get(self._index, version.name)
            _check_active(version.name, pointer, if_active)
            history = _history(pointer)
            if pointer and pointer["_source"]["version"] == version.version:
                return version
            history.append(Activation(version.version, clock.now(), cause))
            guarded = pointer["_source"].get("guarded", 0) + 1 if pointer and was_guarded else 0
            fields = {"history": json.dumps(history[-_LONGEST_HISTORY:]), "guarded": guarded}
            try:
                self._put(version.name, "name", version, if_unchanged(pointer), **fields)
            except EngineError as error:
                if error.status != 409:
                    raise
            else:
                return version

    def check_active(self, name: str, if_active: str | None) -> None:
        _check_active(name, self._engine.get(self._index, name), if_active)

    def predecessors(self, name: str) -> list[ModelInfo]:
        """The stored versions that served before the active one, oldest first.

        They go back to the last one that was activated by a user's will.
        """
        pointer = self._engine.get(self._index, name)
        guarded = pointer["_source"].get("guarded", 0) if pointer else 0
        stored = {info.version: info for info in self.versions(name)}
        line = _history(pointer)[-1 - guarded : -1]
        return [stored[each.version] for each in line if each.version in stored]

    def default(self) -> Default | None:
        if not (found := self._engine.get(self._index, _DEFAULT)):
            return None
        name, is_chosen = found["_source"]["name"], found["_source"].get("is_chosen")
        if is_chosen is None:
            # Release 1.1.0 did not say. Its services noted a model only while it had no rival.
            older = {"range": {"_seq_no": {"lt": found["_seq_no"]}}}
            rivals = {"bool": {"filter": older, "must_not": {"term": {"name": name}}}}
            is_chosen = bool(
                self._engine.search(self._index, query=rivals, size=0)["hits"]["total"]["value"]
            )
        return Default(name, is_chosen)

    def set_default(self, name: str, is_chosen: bool = True) -> None:
        """Until that model is deleted. Only a user's choice replaces a user's choice."""
        model = ModelVersion(self._version(name)["name"], "")
        only = None if is_chosen else if_unchanged(self._engine.get(self._index, _DEFAULT))
        if is_chosen or not ((stored := self.default()) and stored.is_chosen):
            self._put(_DEFAULT, "default", model, only, is_chosen=is_chosen)

    def history(self, name: str) -> list[Activation]:
        """Oldest first."""
        return _history(self._engine.get(self._index, name))

    def previous(self, name: str) -> str | None:
        """The version that a rollback leads to. One that was rolled back from is passed over."""
        line: list[str] = []
        for version, _, _ in self.history(name):
            line = [*(line[: line.index(version)] if version in line else line), version]
        stored = {found["version"] for found in self._find("version", ["version"], name)}
        return next((version for version in reversed(line[:-1]) if version in stored), None)

    def names(self) -> list[str]:
        """Also those with no active version."""
        return sorted({found["name"] for found in self._find("version", ["name"])})

    def load(self, reference: str) -> Model:
        """The model `NAME@VERSION`, or the active version of `NAME`."""
        found = self._version(reference)
        version = ModelVersion(found["name"], found["version"])
        chunks = (self._engine.get(self._index, f"{version}#{n}") for n in range(found["chunks"]))
        pieces = (base64.b64decode(c["_source"]["content"]) for c in chunks if c)
        return model_from_pieces(pieces, f"The stored model {version}")

    def info(self, reference: str) -> ModelInfo:
        return _info(self._version(reference))

    def recipe(self, reference: str) -> Recipe:
        return Recipe(**json.loads(self._version(reference)["recipe"]))

    def active(self) -> dict[str, str]:
        """The active version of each name."""
        return {
            found["name"]: found["version"] for found in self._find("name", ["name", "version"])
        }

    def versions(self, name: str) -> list[ModelInfo]:
        """Every version of one model, newest first."""
        infos = map(_info, self._find("version", ["info"], name))
        return sorted(infos, key=lambda info: info.created or "", reverse=True)

    def known_versions(self, name: str) -> list[ModelInfo]:
        """Like `versions`, but raises `model_not_found` if there is none."""
        if not (versions := self.versions(name)):
            raise self._not_found(name)
        return versions

    def delete(self, reference: str) -> None:
        """Delete a model with all its versions, or one version that is not the active one."""
        name, version = split_reference(reference) or ("", None)
        if version is None:
            self.known_versions(name or reference)
            self._remove(name, [{"term": {"kind": "name"}}])
            self._remove(name, [])
            return
        self._version(reference)
        if self.active().get(name) == version:
            raise ClassificoogleError(
                "model_in_use",
                f"{reference} is the active version. Activate another first, or delete {name}.",
            )
        self._engine.client.delete(index=self._index, id=reference, refresh=True)
        self._remove(name, [{"term": {"version": version}}])

    def _version(self, reference: str) -> Json:
        name, version = split_reference(reference) or ("", None)
        if name and version is None and (pointer := self._engine.get(self._index, name)):
            version = pointer["_source"]["version"]
        found = self._engine.get(self._index, f"{name}@{version}") if version else None
        if found is None:
            raise self._not_found(reference)
        check_format(self._index, self._engine.index_meta(self._index) or {}, "models")
        source: Json = found["_source"]
        return source

    def _put(
        self, key: str, kind: str, version: ModelVersion, only: Json | None = None, **fields: object
    ) -> None:
        document = {"kind": kind, "name": version.name, "version": version.version, **fields}
        self._engine.client.index(
            index=self._index, id=key, document=document, refresh=kind != "chunk", **(only or {})
        )

    def _find(self, kind: str, fields: list[str], name: str | None = None) -> list[Json]:
        filters = [{"term": {"kind": kind}}, *([] if name is None else [{"term": {"name": name}}])]
        reply = self._engine.search(
            self._index, query={"bool": {"filter": filters}}, _source=fields, size=_MOST_NAMES
        )
        return [hit["_source"] for hit in reply["hits"]["hits"]]

    def _sweep(self, name: str) -> None:
        """Delete the chunks that a killed training left behind."""
        self._engine.refresh(self._index)
        whole = [found["version"] for found in self._find("version", ["version"], name)]
        orphans = {"bool": {"must_not": {"terms": {"version": whole}}}}
        self._remove(name, [{"term": {"kind": "chunk"}}, orphans])

    def _remove(self, name: str, filters: list[Json]) -> None:
        query = {"bool": {"filter": [{"term": {"name": name}}, *filters]}}
        self._engine.client.delete_by_query(
            index=self._index, query=query, conflicts="proceed", refresh=True, scroll_size=100
        )

    def _not_found(self, reference: str) -> ClassificoogleError:
        known = [str(info.reference) for info in self.versions(reference.partition("@")[0][:200])]
        choices = ", ".join((known or self.names())[:20]) or "none yet"
        return ClassificoogleError(
            "model_not_found",
            f"There is no model {reference[:200]!r} (models: {choices}). "
            "`classificoogle list models` shows their versions, and `train` makes one.",
        )


def _check_active(name: str, pointer: Json | None, if_active: str | None) -> None:
    """Refuse a request that was made with another version in view."""
    active = pointer["_source"]["version"] if pointer else NO_VERSION
    if if_active not in (None, active):
        raise ClassificoogleError(
            "version_changed",
            f"{name} has changed meanwhile: its active version is {active}, and not {if_active}. "
            "Look at that one, and then decide again.",
        )


def _history(pointer: Json | None) -> list[Activation]:
    if pointer is None:
        return []
    if "history" not in pointer["_source"]:
        return [Activation(pointer["_source"]["version"], None, None)]
    return [Activation(*entry) for entry in json.loads(pointer["_source"]["history"])]


def _info(version: Json) -> ModelInfo:
    return ModelInfo.from_dict(json.loads(version["info"]))
