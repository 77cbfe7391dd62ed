"""The one field of the user's documents that `annotate` writes."""

import json
import logging
import re
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from classificoogle.domain.errors import ClassificoogleError
from classificoogle.engine.connection.bulk import Action, text_bytes
from classificoogle.engine.connection.client import Json
from classificoogle.engine.external.fields import values_at
from classificoogle.engine.external.index import (
    EVERYTHING,
    Address,
    ExternalDocument,
    ExternalIndex,
)

_FIRST_PROPERTIES = {
    "category": {"type": "keyword"},
    "confidence": {"type": "float"},
    "uncertain": {"type": "boolean"},
    "model": {"type": "keyword"},
}
# Release 1.0.0 wrote none of these. The digest is of what was read, and tells of an edit.
_LATER_PROPERTIES = {
    name: {"type": "keyword"}
    for name in ("uncertain_because", "categories", "reliable_category", "levels", "digest")
}
_PROPERTIES = _FIRST_PROPERTIES | _LATER_PROPERTIES
_SAMPLED = 20
_PATH = re.compile(r"(?!_)[\w@-]+(\.[\w@-]+)*")


class ResultField:
    def __init__(self, path: str) -> None:
        if not _PATH.fullmatch(path):
            raise ClassificoogleError(
                "bad_request",
                f"{path!r} cannot name the result field. Use a name such as topic or ml.topic.",
            )
        self.path = path
        self._keys = path.split(".")
        # What must be read of a document to know that writing is safe.
        self.root = self._keys[0]
        # The indices that lack the later properties, which we may not add.
        self.outdated: set[str] = set()
        # Of a whole document, with the fields that are not read.
        self._usual_bytes = 0

    def check(self, index: ExternalIndex, read: Sequence[str]) -> None:
        """Refuse if writing the field would lose anything, or change a field that is `read`."""
        for path in read:
            if f"{path}.".startswith(f"{self.path}.") or self.path.startswith(f"{path}."):
                raise self._in_use(f"overlaps {path!r}, which is read")
        for name, mapping in index.mappings.items():
            _check_updatable(name, mapping, index.engine.prefix)
            self._unmapped(name, mapping)
        if series := index.time_series():
            raise ClassificoogleError(
                "unsupported_index",
                f"{series[0]} is a time series index, which takes no updates. The option `dry_run` "
                "prints the results: add them where the documents are made.",
            )
        sample = index.sample(EVERYTHING, True, _SAMPLED)
        self._usual_bytes = sum(map(text_bytes, sample)) // max(len(sample), 1)

    def add_mapping(self, index: ExternalIndex) -> None:
        """Map the field: a strict index would refuse it, and another guess or not index it."""
        for name, mapping in index.mappings.items():
            if name in self.outdated or not (missing := self._unmapped(name, mapping)):
                continue
            properties = missing
            for key in reversed(self._keys):
                properties = {key: {"properties": properties}}
            request = f"PUT /{name}/_mapping {json.dumps({'properties': properties})}"
            try:
                with index.needing("manage", f" Or have this run once: {request}"):
                    index.engine.client.indices.put_mapping(index=name, properties=properties)
            except ClassificoogleError as error:
                if error.code != "engine_forbidden" or missing.keys() & _FIRST_PROPERTIES:
                    raise
                self.outdated.add(name)
                lack = (
                    f"Results have only {', '.join(_FIRST_PROPERTIES)}, and edits are not noticed."
                )
                logging.getLogger(__name__).warning("%s %s", lack, error.message)

    def done_by(self, model: str) -> Json:
        return {"term": {f"{self.path}.model": model}}

    def was_done_by(self, document: ExternalDocument, model: str) -> bool:
        with suppress(ClassificoogleError):
            return self._stored(document.source).get("model") == model
        return False

    def is_current(self, document: ExternalDocument, model: str, digest: str) -> bool:
        """Whether it has that model's result for its present content."""
        found = self._stored(document.source)
        is_whole = found.get("digest") == digest and "levels" in found
        return found.get("model") == model and (is_whole or document.address.index in self.outdated)

    def _stored(self, source: Json) -> Json:
        """The result that a document has. Raises if something else stands in its place."""
        holder: Any = source
        for key in self._keys:
            # An update merges objects, and replaces anything else that it finds on its way.
            if not isinstance(holder, dict | None):
                raise self._in_use("lies inside a value of this document that is not an object")
            holder = holder.get(key) if holder else None
        if holder in (None, {}, []) and not any(values_at(source, self.path)):
            return {}
        keys = holder.keys() if isinstance(holder, dict) else set()
        if not _FIRST_PROPERTIES.keys() <= keys <= _PROPERTIES.keys():
            raise self._in_use("holds something else in this document")
        return dict(holder)

    def update(self, at: Address, result: Json | None) -> Action:
        """A write of the result, or of null, that fails with 409 if the document has changed.

        No ingest pipeline runs on it: the engine spares partial updates in a bulk request.
        """
        if result and at.index in self.outdated:
            result = {name: result[name] for name in _FIRST_PROPERTIES}
        for key in reversed(self._keys):
            result = {key: result}
        revision = {"if_seq_no": at.seq_no, "if_primary_term": at.primary_term}
        routing = {"routing": at.routing} if at.routing else {}
        size = max(at.read_bytes, self._usual_bytes)
        body = {"doc": result}
        return Action("update", at.index, at.id, body, revision | routing, stored_bytes=size)

    def _unmapped(self, index: str, mapping: Json) -> Json:
        """The properties that the mapping still needs."""
        for key in self._keys:
            if mapping.get("enabled") is False:
                return {}
            mapping = mapping.get("properties", {}).get(key, {})
            if (kind := mapping.get("type", "object")) != "object":
                raise self._in_use(f"clashes with {key!r}, a {kind} field of {index}")
        known = mapping.get("properties", {})
        if others := known.keys() - _PROPERTIES.keys():
            raise self._in_use(f"already holds {', '.join(sorted(others)[:5])} in {index}")
        if mapping.get("enabled") is False:
            return {}
        return {name: kind for name, kind in _PROPERTIES.items() if name not in known}

    def _in_use(self, reason: str) -> ClassificoogleError:
        return ClassificoogleError(
            "field_in_use",
            f"The result field {self.path!r} {reason}. Change the option `result_field`.",
        )


def _check_updatable(index: str, mapping: Json, our_prefix: str) -> None:
    if index.startswith(f"{our_prefix}-") and "format" in mapping.get("_meta", {}):
        raise ClassificoogleError(
            "unsupported_index",
            f"{index} is Classificoogle's own, and `train` classifies a corpus's pages. "
            "Name an index of yours.",
        )
    source = mapping.get("_source", {})
    if source.get("includes") or source.get("excludes"):
        raise ClassificoogleError(
            "unsupported_index",
            f"{index} does not keep whole documents (_source is {json.dumps(source)}). The engine "
            "rebuilds a document from _source at each update, so annotating would erase the fields "
            "that are left out. The option `dry_run` prints the results: add them where the "
            "documents are made.",
        )
