"""Connections that let the official Elasticsearch client talk to OpenSearch.

OpenSearch answers 406 to the client's vendor media types, and does not send the header that the
client's product check looks for. These are used only when the server says that it is OpenSearch.
"""

import re
from typing import Any

from elastic_transport import AiohttpHttpNode, HttpHeaders, Urllib3HttpNode

_VENDOR_TYPE = re.compile(r"vnd\.elasticsearch\+([\w-]+); ?compatible-with=\d+")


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
