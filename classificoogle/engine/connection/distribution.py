"""Which engine a cluster runs, from its answer to GET /."""

import logging

from elasticsearch import Elasticsearch

from classificoogle.engine.connection.cluster import Cluster
from classificoogle.engine.connection.failures import refusal, translated

# elastic/elasticsearch#158212
_LOSES_REPLICA_WRITES = ("9.5.0", "9.5.1", "9.5.2")


def runs_opensearch(cluster: Cluster) -> bool:
    """Warns of a version that loses data."""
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
