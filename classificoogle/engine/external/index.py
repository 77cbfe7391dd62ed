"""An index that is the user's and not ours, perhaps on another cluster."""

import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from typing import NamedTuple

from classificoogle.domain.errors import ClassificoogleError
from classificoogle.domain.progress import Progress, silent
from classificoogle.engine.connection.bulk import text_bytes
from classificoogle.engine.connection.client import Engine, Json, all_answered, connect
from classificoogle.engine.connection.cluster import Cluster
from classificoogle.engine.connection.failures import EngineError
from classificoogle.engine.connection.recovery import read_in_parts
from classificoogle.engine.external.raw_json import fetched_documents
from classificoogle.engine.local.node import LocalEngine
from classificoogle.runtime import settings

EVERYTHING: Json = {"match_all": {}}
# Each privilege that we use, by Elasticsearch's name, and the actions that grant it in OpenSearch.
_OPENSEARCH_ACTIONS = {
    "view_index_metadata": "indices:admin/mappings/get and indices:monitor/settings/get",
    "read": "read, with indices:data/read/scroll* and indices:data/read/mget on the cluster",
    "index": "index, with indices:data/write/bulk on the cluster",
    "manage": "indices:admin/mapping/put",
}
_SETTINGS = ["index.uuid", "index.mode", "index.final_pipeline", "index.disable_sequence_numbers"]


class Address(NamedTuple):
    """Where a document is, and which revision of it was read."""

    index: str  # type: ignore[assignment]
    id: str
    routing: str | None
    seq_no: int | None
    primary_term: int | None
    # Of the fields that were read.
    read_bytes: int = 0

    def __str__(self) -> str:
        return f"{self.index}/{self.id}"


class ExternalDocument(NamedTuple):
    address: Address
    source: Json


class ExternalIndex:
    """What `name` stands for: an index, an alias, a data stream, a pattern, or a list of them."""

    def __init__(self, engine: Engine, name: str) -> None:
        self.engine = engine
        self.name = name
        # By concrete index.
        self.mappings = self._read_mappings()

    def count(self, query: Json, part: tuple[int, int] | None = None) -> int:
        client = self.engine.client
        with self.needing("read"):
            if not (sliced := _sliced(part)):
                return int(client.count(index=self.name, query=query)["count"])
            # Only a scroll can be sliced.
            body = {"query": query, "_source": False, "size": 1, "track_total_hits": True, **sliced}
            reply = client.search(index=self.name, body=body, scroll="1m")
            if scroll_id := reply.get("_scroll_id"):
                client.options(ignore_status=(403, 404)).clear_scroll(scroll_id=scroll_id)
            return int(reply["hits"]["total"]["value"])

    def sample(self, query: Json, fields: Sequence[str] | bool, size: int) -> list[Json]:
        """The `_source` of a few documents."""
        with self.needing("read"):
            reply = self.engine.search(self.name, query=query, _source=fields, size=size)
        return [hit.get("_source", {}) for hit in reply["hits"]["hits"]]

    def scan(
        self,
        query: Json,
        fields: Sequence[str],
        part: tuple[int, int] | None = None,
        preference: str | None = None,
    ) -> Iterator[ExternalDocument]:
        """The documents that match, or part K of N of them, counted from 1.

        A document's part depends only on its shard and its id, so writes do not move it.
        """
        with self.needing("read"):
            how: Json = {"preference": preference, "seq_no_primary_term": True, **_sliced(part)}
            hits = self.engine.scan(self.name, query, fields, size=100, **how)
            yield from map(_document, hits)

    def read_again(
        self, addresses: Sequence[Address], fields: Sequence[str]
    ) -> list[ExternalDocument]:
        """The latest revision of those documents that still exist."""

        def read(part: Sequence[Address]) -> list[Json]:
            reply = self.engine.client.mget(docs=_wanted(part), source_includes=list(fields))
            return all_answered(reply["docs"])

        with self.needing("read"):
            return [_document(hit) for hit in read_in_parts(read, addresses) if hit["found"]]

    def read_whole(self, addresses: Sequence[Address]) -> list[Json]:
        """What a multi-get says of each, with the bytes of `_source` as they were written."""

        def read(part: Sequence[Address]) -> list[Json]:
            reply = self.engine.raw_client.mget(docs=_wanted(part))
            return all_answered(fetched_documents(reply.body))

        with self.needing("read"):
            return read_in_parts(read, addresses)

    @cached_property
    def settings(self) -> dict[str, Json]:
        """By concrete index, those that bear on writing to it."""
        with self.needing("view_index_metadata"):
            reply = self.engine.client.indices.get_settings(
                index=self.name, name=_SETTINGS, flat_settings=True, include_defaults=True
            )
        return {
            name: about.get("defaults", {}) | about["settings"]
            for name, about in reply.body.items()
        }

    @property
    def uuids(self) -> dict[str, str]:
        """By concrete index. One that is made anew under its name has another."""
        return {name: each["index.uuid"] for name, each in self.settings.items()}

    def refresh(self) -> None:
        """Make recent writes visible, if we may. Nothing depends on it."""
        self.engine.client.options(ignore_status=(403, 429)).indices.refresh(index=self.name)

    @contextmanager
    def needing(self, privilege: str, otherwise: str = "") -> Iterator[None]:
        """Name the privilege in a 403, since a proxy or OpenSearch may not."""
        try:
            yield
        except EngineError as error:
            if error.code != "engine_forbidden":
                raise
            raise ClassificoogleError(
                "engine_forbidden",
                f"{error.message} This step needs the privilege `{privilege}` on {self.name} and "
                f"any indices behind it (in OpenSearch: {_OPENSEARCH_ACTIONS[privilege]})."
                f"{otherwise}",
            ) from error

    def check_query(self, query: Json) -> None:
        try:
            self.sample(query, False, 0)
        except EngineError as error:
            if error.status != 400 or error.kind == "index_closed_exception":
                raise
            raise _bad_query(error.message) from error

    def _read_mappings(self) -> dict[str, Json]:
        found: Json = {}
        # To the engine, no name at all means every index.
        if self.name.strip(", "):
            with self.needing("view_index_metadata"):
                client = self.engine.client.options(ignore_status=404)
                reply = client.indices.get_mapping(index=self.name)
            found = reply.body if reply.meta.status == 200 else {}
        if not found:
            raise ClassificoogleError(
                "index_not_found",
                f"There is no index {self.name!r} at {self.engine.cluster}. Check its name; if it "
                f"is on another cluster, name that in {settings.PREFIX}SOURCE_ES_URL.",
            )
        for index, about in found.items():
            if about["mappings"].get("_source", {}).get("enabled") is False:
                raise ClassificoogleError(
                    "unsupported_index",
                    f"{index} has _source disabled, so its documents cannot be read back. Give the "
                    "original files to `load` or `classify`.",
                )
        return {index: found[index]["mappings"] for index in sorted(found)}


def connect_to_source(progress: Progress = silent, may_start: bool = True) -> Engine:
    """The cluster of the user's index: the one in the SOURCE_ES settings, or else ours."""
    if cluster := Cluster.from_settings("SOURCE_ES"):
        return Engine(cluster)
    for name in ("API_KEY", "USERNAME", "PASSWORD", "CA_FILE"):
        if settings.secret(f"SOURCE_ES_{name}"):
            raise ClassificoogleError(
                "bad_setting",
                f"{settings.PREFIX}SOURCE_ES_{name} is set, so set {settings.PREFIX}SOURCE_ES_URL "
                "too, even if it is the same cluster.",
            )
    if not (may_start or Cluster.from_settings() or LocalEngine().process()):
        raise ClassificoogleError(
            "bad_setting", f"Name the cluster of the index in {settings.PREFIX}SOURCE_ES_URL."
        )
    return connect(progress)


def parse_query(text: str | None) -> Json:
    """A query string, or the JSON of a query, with or without `{"query": ...}` around it."""
    if text is None or not text.strip():
        return EVERYTHING
    if not text.lstrip().startswith("{"):
        return {"query_string": {"query": text}}
    try:
        query: Json = json.loads(text)
    except ValueError as error:
        raise _bad_query(f"It is not JSON: {error}.") from error
    return query["query"] if list(query) == ["query"] else query


def narrowed(query: Json, *filters: Json) -> Json:
    return {"bool": {"filter": [query, *filters]}}


def _sliced(part: tuple[int, int] | None) -> Json:
    # The engine counts from 0, and refuses a single slice.
    return {"slice": {"id": part[0] - 1, "max": part[1]}} if part and part[1] > 1 else {}


def _wanted(addresses: Sequence[Address]) -> list[Json]:
    return [
        {"_index": at.index, "_id": at.id, **({"routing": at.routing} if at.routing else {})}
        for at in addresses
    ]


def _document(hit: Json) -> ExternalDocument:
    revision = hit.get("_seq_no"), hit.get("_primary_term")
    source = hit.get("_source", {})
    address = Address(hit["_index"], hit["_id"], hit.get("_routing"), *revision, text_bytes(source))
    return ExternalDocument(address, source)


def _bad_query(reason: str) -> ClassificoogleError:
    return ClassificoogleError(
        "bad_request",
        f"The query cannot be used. {reason} Give a query string, such as 'lang:en', or a query "
        'in JSON, such as \'{"term": {"lang": "en"}}\'.',
    )
