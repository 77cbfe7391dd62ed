"""The one field of the user's documents that `annotate` writes."""

import json
import re
from collections.abc import Sequence, Set
from contextlib import suppress
from typing import Any

from classificoogle.domain.errors import ClassificoogleError
from classificoogle.domain.labels import Label, stored_label
from classificoogle.domain.result import ID_KEYS
from classificoogle.engine.connection.client import Json
from classificoogle.engine.external.fields import values_at
from classificoogle.engine.external.index import ExternalDocument, ExternalIndex

_PROPERTIES = {
    "category": {"type": "keyword"},
    "confidence": {"type": "float"},
    "uncertain": {"type": "boolean"},
    "uncertain_because": {"type": "keyword"},
    "categories": {"type": "keyword"},
    "reliable_category": {"type": "keyword"},
    "levels": {"type": "keyword"},
    "model": {"type": "keyword"},
    # Of what was read. It tells of an edit.
    "digest": {"type": "keyword"},
}
# Only some models write these.
_IDS = {key: {"type": "keyword"} for key in ID_KEYS}
_SCORE = {"score": {"type": "double"}}
# Only in a document whose categories are a person's answer.
_REVIEWED = {"reviewed": {"type": "boolean"}}
# By these, a result of any release is told from a value of the user's.
_ALWAYS_WRITTEN = {"category", "confidence", "uncertain", "model"}
_PATH = re.compile(r"(?!_)[\w@-]+(\.[\w@-]+)*")


class ResultField:
    def __init__(self, path: str) -> None:
        if not _PATH.fullmatch(path):
            raise ClassificoogleError(
                "bad_request",
                f"{path!r} cannot name the result field. Use a name such as topic or ml.topic.",
            )
        self.path = path
        self.keys = path.split(".")
        # What must be read of a document to know that writing is safe.
        self.root = self.keys[0]

    def check(self, index: ExternalIndex, read: Sequence[str]) -> None:
        """Refuse if writing the field would lose anything, or change a field that is `read`."""
        for path in read:
            if f"{path}.".startswith(f"{self.path}.") or self.path.startswith(f"{path}."):
                raise self._in_use(f"overlaps {path!r}, which is read")
        for name, mapping in index.mappings.items():
            self._unmapped(name, mapping, _PROPERTIES)

    def add_mapping(
        self,
        index: ExternalIndex,
        has_ids: bool = False,
        has_score: bool = False,
        has_answers: bool = False,
    ) -> None:
        """Map the field: a strict index would refuse it, and another guess or not index it."""
        wanted = _PROPERTIES | (_IDS if has_ids else {}) | (_SCORE if has_score else {})
        wanted |= _REVIEWED if has_answers else {}
        for name, mapping in index.mappings.items():
            if not (missing := self._unmapped(name, mapping, wanted)):
                continue
            properties = missing
            for key in reversed(self.keys):
                properties = {key: {"properties": properties}}
            request = f"PUT /{name}/_mapping {json.dumps({'properties': properties})}"
            with index.needing("manage", f" Or have this run once: {request}"):
                index.engine.client.indices.put_mapping(index=name, properties=properties)

    def done_by(self, model: str) -> Json:
        return {"term": {f"{self.path}.model": model}}

    def has_result(self, document: ExternalDocument) -> bool:
        with suppress(ClassificoogleError):
            return bool(self._stored(document.source))
        return False

    def is_current(self, document: ExternalDocument, model: str, digest: str) -> bool:
        """Whether it has that model's result for its present content."""
        found = self._stored(document.source)
        return (found.get("model"), found.get("digest")) == (model, digest) and "levels" in found

    def answer_in(self, document: ExternalDocument) -> Label | None:
        """A person's, if one has been written."""
        stored = self._stored(document.source)
        return stored_label(stored["categories"]) if stored.get("reviewed") else None

    def cleared(self, document: ExternalDocument) -> Json:
        """Nulls for another model's ids or score, which a partial update would leave in place."""
        stored = self._stored(document.source)
        return {key: None for key in (*_IDS, *_SCORE, *_REVIEWED) if key in stored}

    def _stored(self, source: Json) -> Json:
        """The result that a document has. Raises if something else stands in its place."""
        holder: Any = source
        for key in self.keys:
            if not isinstance(holder, dict | None):
                raise self._in_use("lies inside a value of this document that is not an object")
            holder = holder.get(key) if holder else None
        if holder in (None, {}, []) and not any(values_at(source, self.path)):
            return {}
        keys = holder.keys() if isinstance(holder, dict) else set()
        if not _ALWAYS_WRITTEN.issubset(keys) or _not_ours(keys):
            raise self._in_use("holds something else in this document")
        return dict(holder)

    def _unmapped(self, index: str, mapping: Json, wanted: Json) -> Json:
        """The properties that the mapping still needs."""
        for key in self.keys:
            if mapping.get("enabled") is False:
                return {}
            mapping = mapping.get("properties", {}).get(key, {})
            if (kind := mapping.get("type", "object")) != "object":
                raise self._in_use(f"clashes with {key!r}, a {kind} field of {index}")
        known = mapping.get("properties", {})
        if others := _not_ours(known.keys()):
            raise self._in_use(f"already holds {', '.join(sorted(others)[:5])} in {index}")
        if mapping.get("enabled") is False:
            return {}
        return {name: kind for name, kind in wanted.items() if name not in known}

    def _in_use(self, reason: str) -> ClassificoogleError:
        return ClassificoogleError(
            "field_in_use",
            f"The result field {self.path!r} {reason}. Change the option `result_field`.",
        )


def _not_ours(keys: Set[str]) -> Set[str]:
    """The ids are written all together, so one without the others is the user's.

    So is a score or `reviewed` that stands without a whole result.
    """
    ids = _IDS if keys >= _IDS.keys() else {}
    others = _SCORE | _REVIEWED if keys >= _PROPERTIES.keys() else {}
    return keys - (_PROPERTIES | ids | others).keys()
