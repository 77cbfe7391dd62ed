"""Recognising OpenSearch, and letting the official Elasticsearch client talk to it.

OpenSearch answers 406 to the client's vendor media types, and does not send the header that the
client's product check looks for. The node classes here make up for both.
"""

import logging
import re
from typing import Any

from elastic_transport import AiohttpHttpNode, HttpHeaders, Urllib3HttpNode
from elasticsearch import Elasticsearch

from classificoogle.engine.connection.cluster import Cluster
from classificoogle.engine.connection.failures import refusal, translated

# elastic/elasticsearch#158212
_LOSES_REPLICA_WRITES = ("9.5.0", "9.5.1", "9.5.2")
_VENDOR_TYPE = re.compile(r"vnd\.elasticsearch\+([\w-]+); ?compatible-with=\d+")


def runs_opensearch(cluster: Cluster) -> bool:
    """By its answer to GET /. Warns of an Elasticsearch version that loses data."""
    with translated(str(cluster)), Elasticsearch(**cluster.client_options()) as probe:
        meta, body = probe.transport.perform_request(
            "GET", "/", headers=cluster.headers(), request_timeout=20
        )
    about = body if isinstance(body, dict) else {}
    if meta.status == 403:
        # A user who may not read the version. Only OpenSearch words its refusal like this.
        return "x-opensearch-version" in meta.headers or "no permissions for" in str(body)
    if meta.status != 200:
        raise refusal(meta.status, about.get("error", body))
    version = found if isinstance(found := about.get("version"), dict) else {}
    # In compatibility mode it gives Elasticsearch's version 7.10.2, and no distribution.
    if version.get("distribution") == "opensearch" or "OpenSearch" in str(about.get("tagline")):
        return True
    if (
        version.get("number") in _LOSES_REPLICA_WRITES
        and version.get("build_flavor") != "serverless"
    ):
        logging.getLogger(__name__).warning(
            "Elasticsearch %s can lose writes on its replicas. Upgrade to 9.5.3 or later.",
            version["number"],
        )
    return False


class OpenSearchNode(Urllib3HttpNode):
    def perform_request(self, *args: Any, **options: Any) -> Any:
        return _with_product(super().perform_request(*args, **_with_plain_types(options)))


class AsyncOpenSearchNode(AiohttpHttpNode):
    async def perform_request(self, *args: Any, **options: Any) -> Any:  # type: ignore[override]
        return _with_product(await super().perform_request(*args, **_with_plain_types(options)))


def _with_plain_types(options: dict[str, Any]) -> dict[str, Any]:
    headers = HttpHeaders(options.get("headers"))
    for name in ("accept", "content-type"):
        if name in headers:
            headers[name] = _VENDOR_TYPE.sub(r"\1", headers[name])
    return {**options, "headers": headers}


def _with_product(response: Any) -> Any:
    response.meta.headers["x-elastic-product"] = "Elasticsearch"
    return response
