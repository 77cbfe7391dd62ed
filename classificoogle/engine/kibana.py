"""Importing the data views and the dashboard of `mappings/kibana.ndjson` into Kibana."""

import asyncio
import json
import ssl
from importlib.resources import files
from typing import Any

import aiohttp

from classificoogle.domain.errors import ClassificoogleError
from classificoogle.domain.names import check_name
from classificoogle.engine.connection.cluster import Cluster
from classificoogle.runtime import settings

_FILE_PREFIX = "classificoogle"
_SECONDS = 120
_CREDENTIALS = f"{settings.PREFIX}ES_API_KEY, or {settings.PREFIX}ES_USERNAME and its password"
_ADVICE = {
    401: f"Kibana signs in with Elasticsearch's accounts: set {_CREDENTIALS}.",
    403: "Use an account that may manage saved objects, data views and dashboards.",
    404: "Check the address, with Kibana's base path if it has one.",
    503: "Wait until Kibana has started, and try again.",
}


def saved_objects() -> list[dict[str, Any]]:
    """The objects for the index prefix in the settings. Those of two prefixes do not clash."""
    prefix = check_name(settings.index_prefix(), "prefix")
    text = files("classificoogle.mappings").joinpath("kibana.ndjson").read_text(encoding="utf-8")
    if prefix != _FILE_PREFIX:
        text = text.replace(f'"{_FILE_PREFIX}-', f'"{prefix}-')
        text = text.replace('"Classificoogle', f'"Classificoogle ({prefix})')
    return [json.loads(line) for line in text.splitlines()]


def import_objects(url: str) -> str:
    """Import the objects over any earlier copies, and return the dashboard's address.

    `url` may end in a base path or a space, as in http://host:5601/s/research.
    """
    kibana = Cluster.at(url)
    try:
        (address,) = kibana.nodes()
    except (ClassificoogleError, ValueError):
        raise ClassificoogleError(
            "bad_url", "Kibana's address must look like http://host:5601 or https://host."
        ) from None
    objects = saved_objects()
    try:
        status, body = asyncio.run(_upload(address, kibana, objects))
    except (aiohttp.ClientError, OSError) as error:
        raise ClassificoogleError(
            "kibana_unavailable",
            f"No answer from Kibana at {address}: {str(error) or 'timed out'}. "
            "Check the address, and that Kibana has started.",
        ) from error
    imported = _checked_reply(address, status, body).get("successResults", [])
    # An id is taken across spaces, so in a second space the objects get others.
    dashboard = next(entry for entry in (*imported, *objects) if entry["type"] == "dashboard")
    return f"{address}/app/dashboards#/view/{dashboard.get('destinationId', dashboard['id'])}"


async def _upload(
    address: str, kibana: Cluster, objects: list[dict[str, Any]]
) -> tuple[int, bytes]:
    form = aiohttp.FormData()
    # Kibana refuses a file whose name does not end in .ndjson.
    form.add_field(
        "file",
        "".join(json.dumps(entry) + "\n" for entry in objects).encode(),
        filename="classificoogle.ndjson",
        content_type="application/x-ndjson",
    )
    async with (
        aiohttp.ClientSession(timeout=aiohttp.ClientTimeout(_SECONDS)) as session,
        session.post(
            f"{address}/api/saved_objects/_import?overwrite=true",
            data=form,
            headers={"kbn-xsrf": "true", **kibana.headers()},
            ssl=_trusting(kibana.ca_file) if address.startswith("https:") else True,
            allow_redirects=False,
        ) as reply,
    ):
        return reply.status, await reply.read()


def _trusting(ca_file: str | None) -> ssl.SSLContext:
    # Beside the system's authorities, as Kibana's certificate may be public and the cluster's not.
    context = ssl.create_default_context()
    try:
        if ca_file:
            context.load_verify_locations(ca_file)
    except OSError as error:
        raise ClassificoogleError(
            "bad_setting", f"Cannot read the CA file {ca_file}: {error.strerror}."
        ) from error
    return context


def _checked_reply(address: str, status: int, body: bytes) -> dict[str, Any]:
    try:
        reply = dict(json.loads(body))
    except (TypeError, ValueError):
        reply = {}
    if status == 200 and reply.get("success") is True:
        return reply
    if status == 200 and reply.get("errors"):
        # Kibana answers 200 even when it takes none of the objects.
        refused = ", ".join(f"{e['id']} ({e['error']['type']})" for e in reply["errors"])
        problem = f"did not take {refused}. They need Kibana 8.9 or later."
    else:
        said = f" ({str(reply['message']).rstrip('.')})" if "message" in reply else ""
        advice = _ADVICE.get(status, "See its log." if status >= 500 else _ADVICE[404])
        problem = f"answered {status}{said}, and imported nothing. {advice}"
    code = "kibana_unavailable" if status in (502, 503, 504) else "kibana_error"
    raise ClassificoogleError(code, f"Kibana at {address} {problem}")
