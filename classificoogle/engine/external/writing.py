"""Putting a field into the user's documents, and leaving all else as it was.

A partial update rounds numbers and raises the version, after which the next external version is
refused. So a document's own bytes are written back with the field, under the version that it has.
"""

import json
import time
import uuid
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import orjson

from classificoogle.domain.errors import ClassificoogleError
from classificoogle.engine.connection.bulk import Action, text_bytes
from classificoogle.engine.connection.client import Json
from classificoogle.engine.connection.failures import EngineError
from classificoogle.engine.external.index import EVERYTHING, Address, ExternalIndex
from classificoogle.engine.external.raw_json import inexact_numbers, nested, with_value

_SAMPLED = 20
# The engine remembers a deleted document's version for a minute (`index.gc_deletes`).
_VERSION_HOLDS_SECONDS = 50
# What the engine may leave out of the `_source` that it shows, or compute anew at each write.
_VECTORS = {"dense_vector", "sparse_vector", "rank_vectors", "semantic_text", "semantic"}
_USE_DRY_RUN = "The option `dry_run` prints the results: add them where the documents are made."


class _WriteMode(NamedTuple):
    keeps_version: bool
    # Why only a partial update will do, if so.
    partial_because: str | None


class DocumentWriter:
    """Makes the writes for an index. Raises `unsupported_index` if any would do harm.

    With `internal_versions` the user vouches that no document has an external version, which the
    engine does not record.
    """

    def __init__(self, index: ExternalIndex, internal_versions: bool) -> None:
        self.index = index
        self._internal_versions = internal_versions
        for name, mapping in index.mappings.items():
            _write_mode(index, name, mapping, internal_versions)
            _check_takes_updates(index, name)
        sample = index.sample(EVERYTHING, True, _SAMPLED)
        self._usual_bytes = sum(map(text_bytes, sample)) // max(len(sample), 1)

    def size(self, at: Address) -> int:
        """About that of the whole document, with the fields that were not read."""
        return max(at.read_bytes, self._usual_bytes)

    def actions(
        self, keys: Sequence[str], values: Sequence[tuple[Address, Json | None]]
    ) -> Iterator[Action | ClassificoogleError | None]:
        """For each document, the write that puts its value under `keys`, or why there is none.

        None stands for a document that has changed since it was read. A later change gives a 409.
        """
        expires = time.time() + _VERSION_HOLDS_SECONDS
        try:
            documents = self.index.read_whole([at for at, _ in values])
        except ValueError:
            if len(values) == 1:
                yield _unsupported_document("Its _source is not standard JSON.")
            else:
                yield from (action for one in values for action in self.actions(keys, [one]))
            return
        # After the documents: one may have got vectors since the run began, and not show them.
        present = ExternalIndex(self.index.engine, self.index.name).mappings
        modes = {
            name: _write_mode(self.index, name, present.get(name, mapping), self._internal_versions)
            for name, mapping in self.index.mappings.items()
        }
        for (at, value), found in zip(values, documents, strict=True):
            revision = found.get("_seq_no"), found.get("_primary_term")
            # An index that has appeared since the checks is left for the next look or run.
            if at.index in modes and revision == (at.seq_no, at.primary_term):
                yield _action(modes[at.index], at, found, keys, value, expires)
            else:
                yield None

    def delete_again(self, at: Address, written: Json) -> None:
        """Undo a write that made a document, as the engine had forgotten its deletion."""
        client = self.index.engine.client.options(ignore_status=(404, 409))
        version = {"version": written["_version"], "version_type": "external_gte"}
        try:
            client.delete(index=at.index, id=at.id, routing=at.routing, **version)
        except EngineError as error:
            raise ClassificoogleError(
                "not_written",
                f"{at} was deleted while its result was being written, which brought it back. "
                f"Delete it again, and see that index.gc_deletes is 60s or more. {error.message}",
            ) from error


def _action(
    mode: _WriteMode,
    at: Address,
    found: Json,
    keys: Sequence[str],
    value: Json | None,
    expires: float,
) -> Action | ClassificoogleError:
    source = found["_source"]
    meta: Json = {"routing": at.routing} if at.routing else {}
    if mode.keeps_version:
        meta |= {"version": found["_version"], "version_type": "external_gte"}
    else:
        meta |= {"if_seq_no": at.seq_no, "if_primary_term": at.primary_term}
    if not mode.partial_because:
        # In JSON a line can end only between values, and a bulk request has a document a line.
        body = orjson.Fragment(with_value(source, keys, value).replace(b"\n", b" "))
        action = Action("index", at.index, at.id, body, meta | {"pipeline": "_none"})
        return action._replace(expires=expires) if mode.keeps_version else action
    if numbers := inexact_numbers(source):
        return _unsupported_document(
            f"The index {mode.partial_because}, so it takes only partial updates, and one would "
            f"change the number {numbers[0]:.40}. Store that as a string."
        )
    # No ingest pipeline runs on a partial update in a bulk request.
    update = {"doc": nested(keys, value)}
    return Action("update", at.index, at.id, update, meta, stored_bytes=len(source))


def _write_mode(
    index: ExternalIndex, name: str, mapping: Json, internal_versions: bool
) -> _WriteMode:
    settings = index.settings.get(name, {})
    if name.startswith(f"{index.engine.prefix}-") and "format" in mapping.get("_meta", {}):
        raise ClassificoogleError(
            "unsupported_index",
            f"{name} is Classificoogle's own, and `train` classifies a corpus's pages. "
            "Name an index of yours.",
        )
    source = mapping.get("_source", {})
    if source.get("includes") or source.get("excludes"):
        raise _unsupported_index(
            f"{name} does not keep whole documents (_source is {json.dumps(source)}), so "
            "annotating would erase the fields that are left out."
        )
    if settings.get("index.mode") == "time_series":
        raise _unsupported_index(f"{name} is a time series index, which takes no updates.")
    if settings.get("index.disable_sequence_numbers") == "true":
        raise _unsupported_index(
            f"{name} has index.disable_sequence_numbers, so it takes no updates."
        )
    partial_because = None
    if (pipeline := settings.get("index.final_pipeline", "_none")) != "_none":
        partial_because = f"has the final pipeline {pipeline!r}, which must not run again"
    elif kinds := _VECTORS.intersection(_field_types(mapping)):
        partial_because = f"has a {min(kinds)} field, whose vectors _source may lack"
    # A data stream takes no external versions.
    may_raise = internal_versions or mapping.get("_data_stream_timestamp", {}).get("enabled")
    if partial_because and not may_raise:
        raise ClassificoogleError(
            "unsupported_index",
            f"{name} {partial_because}. So it takes only partial updates, and those raise each "
            "document's version. If nothing writes to it with version_type=external or "
            "external_gte, that does no harm: give the option `internal_versions`.",
        )
    return _WriteMode(not may_raise, partial_because)


def _field_types(mapping: Json) -> Iterator[str]:
    for field in (mapping.get("properties", {}) | mapping.get("fields", {})).values():
        yield field.get("type", "object")
        yield from _field_types(field)


def _check_takes_updates(index: ExternalIndex, name: str) -> None:
    """The engine refuses any update, even of no document, to a user from whom it hides fields.

    It would let that user write the document back without them.
    """
    client, nothing = index.engine.client.options(ignore_status=(404, 409)), uuid.uuid4().hex
    try:
        with index.needing("index"):
            client.update(
                index=name, id=nothing, routing=nothing, doc={}, if_seq_no=0, if_primary_term=1
            )
    except EngineError as error:
        if error.code == "engine_read_only":
            return  # An old index behind an alias often is, and may have nothing to be written.
        if error.code != "engine_error":
            raise
        raise _unsupported_index(f"{name} takes no updates. {error.message}") from error


def _unsupported_index(reason: str) -> ClassificoogleError:
    return ClassificoogleError("unsupported_index", f"{reason} {_USE_DRY_RUN}")


def _unsupported_document(reason: str) -> ClassificoogleError:
    return ClassificoogleError("unsupported_document", reason)
