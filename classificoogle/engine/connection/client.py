"""The connection to the engine."""

import json
import logging
import re
import sys
import warnings
from array import array
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from functools import cached_property, partial
from importlib.resources import files
from typing import Any

from elasticsearch import AsyncElasticsearch, Elasticsearch, ElasticsearchWarning, JsonSerializer

from classificoogle.domain.errors import ClassificoogleError
from classificoogle.domain.names import check_name
from classificoogle.domain.progress import Progress, silent
from classificoogle.engine.connection.cluster import Cluster
from classificoogle.engine.connection.failures import (
    EngineError,
    deleted_meanwhile,
    refusal,
    translated,
    unavailable,
)
from classificoogle.engine.connection.opensearch import (
    AsyncOpenSearchNode,
    OpenSearchNode,
    runs_opensearch,
)
from classificoogle.engine.connection.recovery import read_in_parts, reading, retry_until_recovered
from classificoogle.engine.local.node import LocalEngine
from classificoogle.runtime import settings

Json = dict[str, Any]

_REQUEST_SECONDS = 120
_SCROLL_LIFETIME = "15m"
_OF_A_CORPUS = r"-(pages|crawl|simple|index\d)-"
# Elastic Cloud Serverless lays indices out itself, and keeps every field in `_source`.
_SERVERLESS = re.compile("in serverless mode|not allowed in source")

# The client logs each failed try with a traceback. We report the outcome instead.
logging.getLogger("elastic_transport").setLevel(logging.ERROR)
warnings.filterwarnings("ignore", category=ElasticsearchWarning)


class _Client(Elasticsearch):
    def perform_request(self, *args: Any, **options: Any) -> Any:
        with translated(", ".join(node.base_url for node in self.transport.node_pool.all())):
            return super().perform_request(*args, **options)


class _WaitingClient(_Client):
    def perform_request(self, *args: Any, **options: Any) -> Any:
        return retry_until_recovered(partial(super().perform_request, *args, **options))


class _Unparsed(JsonSerializer):
    def loads(self, data: bytes) -> Any:
        return data if b'"docs"' in data[:20] else super().loads(data)


class Engine:
    """A cluster, and our indices in it. Every failure is raised as an `EngineError`.

    If `waits_for_shards`, a request waits for shards that are still being opened.
    """

    def __init__(
        self, cluster: Cluster, prefix: str | None = None, waits_for_shards: bool = True
    ) -> None:
        self.cluster = cluster
        self._client_class = _WaitingClient if waits_for_shards else _Client
        self.prefix = check_name(prefix or settings.index_prefix(), "prefix")

    @cached_property
    def is_opensearch(self) -> bool:
        return runs_opensearch(self.cluster)

    @cached_property
    def client(self) -> Elasticsearch:
        return self._client_class(**self._options(OpenSearchNode))

    @cached_property
    def raw_client(self) -> Elasticsearch:
        """A client that gives a multi-get's reply as bytes, unless it is an error."""
        return self._client_class(**self._options(OpenSearchNode), serializer=_Unparsed())

    def async_client(self) -> AsyncElasticsearch:
        """A new client on aiohttp, for the caller to close. It raises the client's own errors."""
        return AsyncElasticsearch(**self._options(AsyncOpenSearchNode))

    def index_name(self, kind: str, corpus: str | None = None) -> str:
        return "-".join(filter(None, (self.prefix, kind, corpus)))

    def ensure_index(self, kind: str, corpus: str | None = None, meta: Json | None = None) -> str:
        """Create our index of that kind from `mappings/<kind>.json`, unless it exists."""
        name = self.index_name(kind, corpus)
        if self.open_index(name, kind) is not None:
            return name
        definition = index_definition(kind)
        definition["mappings"]["_meta"].update(meta or {})
        definition["aliases"] = {} if corpus is None else {write_alias(name): {}}
        layout = _layout(sharded=corpus is not None)
        try:
            self._create(name, definition | {"settings": definition["settings"] | layout})
        except EngineError as error:
            if error.status != 400 or not _SERVERLESS.search(error.message):
                raise
            definition["mappings"].pop("_source", None)
            self._create(name, definition)
        return name

    def _create(self, index: str, definition: Json) -> None:
        try:
            self.client.indices.create(index=index, **definition)
        except EngineError as error:
            if error.kind != "resource_already_exists_exception":
                raise

    def write_to(self, index: str, write: Callable[..., object], **request: Any) -> None:
        """Call one of the client's methods on an index of a corpus, through its `write_alias`."""
        request |= {"index": write_alias(index), "require_alias": True}
        try:
            write(**request)
        except EngineError as error:
            if not error.is_missing_index:
                raise
            self.add_write_alias(index)
            write(**request)

    def add_write_alias(self, index: str) -> None:
        """An index that release 1.0.0 made has none. Raises if the index itself is gone."""
        with self.unless_deleted(index):
            self.client.indices.put_alias(index=index, name=write_alias(index))

    @contextmanager
    def unless_deleted(self, index: str) -> Iterator[None]:
        """Turns the engine's "no such index" into `corpus_not_found`, for an index of a corpus."""
        try:
            yield
        except EngineError as error:
            if error.is_missing_index and re.match(re.escape(self.prefix) + _OF_A_CORPUS, index):
                raise deleted_meanwhile(index) from error
            raise

    def index_meta(self, index: str) -> Json | None:
        """The `_meta` of an index's mapping, or None if there is no such index."""
        mapping = self._mapping(index)
        return None if mapping is None else mapping.get("_meta", {})

    def open_index(self, index: str, kind: str) -> Json | None:
        """Like `index_meta`, for one of ours. One of an earlier release is brought up to date."""
        if (mapping := self._mapping(index)) is None:
            return None
        meta: Json = mapping.get("_meta", {})
        check_format(index, meta, kind)
        wanted = index_definition(kind)["mappings"]
        missing = _missing_fields(wanted["properties"], mapping.get("properties", {}))
        changes: Json = {"properties": missing} if missing else {}
        if meta["format"] < (version := wanted["_meta"]["format"]):
            meta = changes["meta"] = meta | {"format": version}
        if changes:
            try:
                self.client.indices.put_mapping(index=index, **changes)
            except EngineError as error:
                if error.code not in ("engine_read_only", "engine_forbidden"):  # Reading goes on.
                    raise
        return meta

    def _mapping(self, index: str) -> Json | None:
        reply = self.client.indices.get_mapping(index=index, ignore_unavailable=True)
        return next((found["mappings"] for found in reply.body.values()), None)

    def refresh(self, index: str) -> None:
        """Make all acknowledged writes visible to searches."""
        try:
            self.client.indices.refresh(index=index, ignore_unavailable=True)
        except EngineError as error:
            if error.code != "engine_read_only":  # It takes no writes, and stays readable.
                raise

    def get(self, index: str, key: str, **options: Any) -> Json | None:
        """A document with its metadata, as of now, or None if it or its index is missing."""
        reply: Json = (
            self.client.options(ignore_status=404).get(index=index, id=key, **options).body
        )
        return reply if reply.get("found") else None

    def get_many(self, index: str, keys: Sequence[str], fields: Sequence[str]) -> list[Json]:
        """Those of the documents that exist, in the order of `keys`."""

        def read(part: Sequence[str]) -> list[Json]:
            reply = self.client.mget(index=index, ids=list(part), source_includes=list(fields))
            return all_answered(reply["docs"])

        with self.unless_deleted(index):
            return [document for document in read_in_parts(read, keys) if document["found"]]

    def search(self, index: str, **body: Any) -> Json:
        """A search that fails when a shard is missing. An index that does not exist has no hits."""
        reply: Json = self.client.search(
            index=index, body=body, allow_partial_search_results=False, ignore_unavailable=True
        ).body
        return reply

    def scan(
        self,
        index: str,
        query: Json | None = None,
        fields: Sequence[str] | bool = True,
        *,
        size: int = 200,
        preference: str | None = None,
        **body: Any,
    ) -> Iterator[Json]:
        """Every hit of a query, with those `fields` in `_source`, or else an error.

        A scroll cannot change its size. So if the circuit breaker refuses one, a smaller one
        starts over, and passes over the hits that have been given.
        """
        body = {"query": query or {"match_all": {}}, "_source": fields, "sort": ["_doc"], **body}
        given = array("q")
        while True:
            earlier = set(given)
            try:
                with closing(self._scroll(index, body, size, preference)) as hits:
                    for hit in hits:
                        mark = hash((hit["_index"], hit["_id"], hit.get("_routing")))
                        if mark not in earlier:
                            given.append(mark)
                            yield hit
                return
            except EngineError as error:
                if not error.lacks_memory or size == 1:
                    raise
            self.client.count(index=index)  # It waits until there is memory again.
            size = max(size // 4, 1)

    def _scroll(
        self, index: str, body: Json, size: int, preference: str | None
    ) -> Generator[Json, None, None]:
        with self.unless_deleted(index), reading(size):
            reply = self.client.search(
                index=index,
                body={**body, "size": size, "track_total_hits": True},
                scroll=_SCROLL_LIFETIME,
                preference=preference,
                allow_partial_search_results=False,
            )
        left, scroll_id = reply["hits"]["total"]["value"], reply.get("_scroll_id")
        try:
            while hits := reply["hits"]["hits"]:
                yield from hits
                left -= len(hits)
                if left <= 0:
                    return
                with reading(size):
                    reply = self.client.scroll(scroll_id=scroll_id, scroll=_SCROLL_LIFETIME)
                scroll_id = reply.get("_scroll_id", scroll_id)
                for failure in reply.get("_shards", {}).get("failures", []):
                    if (error := refusal(429, failure["reason"])).lacks_memory:
                        raise error
            # A lost shard or a lost reply ends a scroll early, with no error of its own.
            if left > 0:
                raise unavailable(f"{left:,} documents of {index} could not be read.")
        finally:
            # At exit the connection pool has been emptied, and a request would wait for ever.
            if scroll_id and not sys.is_finalizing():
                with suppress(EngineError), reading(size):
                    self.client.options(request_timeout=5).clear_scroll(scroll_id=scroll_id)

    def scan_values(
        self, index: str, fields: Sequence[str], query: Json | None = None
    ) -> Iterator[tuple[str, Json]]:
        """Each hit's key and keyword `fields`: a value, or a tuple of several.

        Doc values spare the engine parsing whole pages.
        """
        for hit in self.scan(index, query, False, size=2000, docvalue_fields=list(fields)):
            found = hit.get("fields", {}).items()
            yield hit["_id"], {name: tuple(each) if each[1:] else each[0] for name, each in found}

    def _options(self, opensearch_node: type) -> Json:
        options = {**self.cluster.client_options(), "request_timeout": _REQUEST_SECONDS}
        return {**options, "node_class": opensearch_node} if self.is_opensearch else options


def connect(progress: Progress = silent, may_start: bool = True) -> Engine:
    """The cluster that the settings name, or else the local engine, started if need be."""
    named, local = Cluster.from_settings(), LocalEngine()
    if not (may_start or named or local.process()):
        raise ClassificoogleError(
            "no_engine",
            "There is no such file, and no engine runs that could have a corpus of that name. "
            "`classificoogle engine start` starts the local one.",
        )
    # The settings may name the local one, which `start` restarts if it runs without its gate.
    if named and local.url() != str(named).replace("//localhost:", "//127.0.0.1:"):
        return Engine(named)
    return Engine(Cluster(local.start(progress)))


def write_alias(index: str) -> str:
    """It goes with its index. A write to the index's own name would make a new, unmapped one."""
    return f"{index}.write"


def all_answered(documents: list[Json]) -> list[Json]:
    """The `docs` of a multi-get, whose reply is a 200 even when some of them failed."""
    for document in documents:
        if "error" in document:
            raise refusal(500, document["error"])
    return documents


def if_unchanged(found: Json | None) -> Json:
    """Makes a write fail with 409 if the document has been written since it was found, or not."""
    if found is None:
        return {"op_type": "create"}
    return {"if_seq_no": found["_seq_no"], "if_primary_term": found["_primary_term"]}


def index_definition(kind: str) -> Json:
    definition: Json = json.loads(
        files("classificoogle.mappings").joinpath(f"{kind}.json").read_text(encoding="utf-8")
    )
    return definition


def check_format(index: str, meta: Json, kind: str) -> None:
    """Refuse an index that a later release, or something else than Classificoogle, has made."""
    if "format" not in meta:
        remedy = (
            "Delete it, or set another CLASSIFICOOGLE_PREFIX."
            if kind in ("models", "jobs")
            else "Give the corpus another name, or delete it with `classificoogle delete corpus`."
        )
        raise ClassificoogleError(
            "unsupported_format", f"The index {index} was not made by Classificoogle. {remedy}"
        )
    if meta["format"] > index_definition(kind)["mappings"]["_meta"]["format"]:
        raise ClassificoogleError(
            "unsupported_format",
            f"The index {index} has format {meta['format']}, which this release does not know. "
            "Upgrade Classificoogle.",
        )


def _missing_fields(wanted: Json, known: Json) -> Json:
    missing = {}
    for name, field in wanted.items():
        if name not in known:
            missing[name] = field
        elif inner := _missing_fields(
            field.get("properties", {}), known[name].get("properties", {})
        ):
            missing[name] = {"properties": inner}
    return missing


def _layout(sharded: bool) -> Json:
    shards = {"number_of_shards": settings.number("SHARDS", 1, minimum=1) if sharded else 1}
    if settings.setting("REPLICAS") is None:
        # One replica wherever there is a second node for it.
        return {**shards, "auto_expand_replicas": "0-1"}
    return {**shards, "number_of_replicas": settings.number("REPLICAS", 1)}
