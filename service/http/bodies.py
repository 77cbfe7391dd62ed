"""Reading a request's body within limits."""

import json
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import IO, Any

import orjson
from flask import request
from gunicorn.http.errors import ParseException
from werkzeug.exceptions import RequestEntityTooLarge

from classificoogle.domain.errors import ClassificoogleError
from classificoogle.reading.limits import has_more_values

MAX_BODY_BYTES = 64 * 2**20
MAX_JSON_VALUES = 100_000
FILE_TYPE = "application/octet-stream"

_SMALL_BODY_BYTES = _CHUNK_BYTES = 2**20
_DISCARD_SECONDS, _DISCARD_BYTES = 60, 2**16
# Anyone can have a body refused, and must not get every thread by that.
_discarding = threading.Semaphore(8)


def raw_body(limit: int = MAX_BODY_BYTES) -> bytes:
    if limit != MAX_BODY_BYTES:
        request.max_content_length = limit  # For the message.
    return b"".join(body_chunks(limit, RequestEntityTooLarge, limit + 1))


def body_chunks(
    limit: int, too_large: Callable[[], Exception], size: int = _CHUNK_BYTES
) -> Iterator[bytes]:
    """Not from `request.stream`, which cuts a chunked body at the limit and says nothing."""
    if request.environ.get("HTTP_CONTENT_ENCODING", "identity") != "identity":
        raise ClassificoogleError("unsupported_media_type", "Send the body uncompressed.")
    length, received = request.content_length, 0
    if (length or 0) > limit:
        raise too_large()
    while length is None or received < length:
        try:
            chunk = request.input_stream.read(
                size if length is None else min(size, length - received)
            )
        except OSError as error:
            raise ClassificoogleError("bad_request", "The body is broken or stalled.") from error
        if not chunk:
            break
        if (received := received + len(chunk)) > limit:
            raise too_large()
        yield chunk
    if length and received < length:
        raise ClassificoogleError("bad_request", "The body is shorter than its Content-Length.")


def discard(body: IO[bytes]) -> None:
    """Read what is left of a refused body.

    Most clients look at the answer only once they have sent it all, and would see a reset instead.
    """
    deadline = time.monotonic() + _DISCARD_SECONDS
    if _discarding.acquire(blocking=False):
        try:
            with suppress(OSError, ParseException):
                while body.read(_DISCARD_BYTES) and time.monotonic() < deadline:
                    pass
        finally:
            _discarding.release()


def check_is_file() -> None:
    # Another site's page can send a form without asking, but not this media type.
    if request.mimetype not in ("", FILE_TYPE):
        raise ClassificoogleError("unsupported_media_type", f"Send the file as {FILE_TYPE}.")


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
    if len(body) > _SMALL_BODY_BYTES and has_more_values(body, MAX_JSON_VALUES):
        raise ClassificoogleError(
            "too_large", f"A JSON body may have {MAX_JSON_VALUES:,} values. Send less at a time."
        )
