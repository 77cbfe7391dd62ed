"""Reading a request's body within limits."""

import json
import re
from typing import Any

import orjson
from flask import request
from werkzeug.exceptions import RequestEntityTooLarge

from classificoogle.domain.errors import ClassificoogleError

MAX_BODY_BYTES = 64 * 2**20
MAX_JSON_VALUES = 100_000

_SMALL_BODY_BYTES = 2**20
_JSON_STRING = re.compile(rb'"(?:[^"\\]++|\\.)*+"?', re.DOTALL)


def raw_body() -> bytes:
    if request.environ.get("HTTP_CONTENT_ENCODING", "identity") != "identity":
        raise ClassificoogleError("unsupported_media_type", "Send the body uncompressed.")
    limit, length = MAX_BODY_BYTES, request.content_length
    body = b""
    if length is None or length <= limit:
        # Not `request.get_data()`, which cuts a chunked body at the limit and says nothing.
        try:
            body = request.input_stream.read(limit + 1 if length is None else length)
        except OSError as error:
            raise ClassificoogleError("bad_request", "The body is broken or stalled.") from error
    if (length or len(body)) > limit:
        raise RequestEntityTooLarge
    if length and len(body) < length:
        raise ClassificoogleError("bad_request", "The body is shorter than its Content-Length.")
    return body


def json_body() -> Any:
    # Another site's page can send a form without asking, but not this media type.
    if not request.is_json:
        raise ClassificoogleError(
            "unsupported_media_type", "Send JSON, with the header Content-Type: application/json."
        )
    body = raw_body()
    _check_values(body)
    try:
        return orjson.loads(body)
    except orjson.JSONDecodeError:
        pass
    try:
        # orjson refuses a BOM, and the halves of characters that JavaScript leaves in cut strings.
        text = json.dumps(json.loads(body), ensure_ascii=False)
        return orjson.loads(text.encode("utf-16", "surrogatepass").decode("utf-16", "replace"))
    except (ValueError, RecursionError) as error:
        raise ClassificoogleError("bad_request", f"The body is not JSON: {error}.") from error


def _check_values(body: bytes) -> None:
    """Parsed, a body of nothing but small values would take thirty times its size in memory."""
    if len(body) <= _SMALL_BODY_BYTES or _most_values(body) <= MAX_JSON_VALUES:
        return
    if _most_values(_JSON_STRING.sub(b"", body, 2 * MAX_JSON_VALUES)) > MAX_JSON_VALUES:
        raise ClassificoogleError(
            "too_large", f"A JSON body may have {MAX_JSON_VALUES:,} values. Send less at a time."
        )


def _most_values(body: bytes) -> int:
    return body.count(b",") + body.count(b"[") + body.count(b":")
