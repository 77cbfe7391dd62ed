"""Reading a request's body within limits, and keeping a long answer out of memory."""

import codecs
import json
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any

import orjson
from werkzeug import Response

from classificoogle.domain.errors import ClassificoogleError
from classificoogle.reading.json_values import has_more_values
from classificoogle.runtime.spool import ByteSpool
from classificoogle.service.http.memory import LARGE_BYTES, room_for
from classificoogle.service.http.routing import current_environ, request

MAX_BODY_BYTES = 64 * 2**20
MAX_JSON_VALUES = 100_000
FILE_TYPE = "application/octet-stream"

_CHUNK_BYTES = 2**20
# An escaped backslash, a whole pair of surrogates, or half of one.
_ESCAPE = re.compile(rb"\\(?:\\|ud[89ab]..\\ud[c-f]..|u(d[89a-f][0-9a-f]{2}))", re.IGNORECASE)


def body_chunks(limit: int, too_large: Callable[[], Exception] | None = None) -> Iterator[bytes]:
    """The body as it arrives. What its headers give away is refused before any is asked for."""
    environ = current_environ.get()
    if (
        environ.get("HTTP_CONTENT_ENCODING", "identity") != "identity"
        or environ.get("HTTP_TRANSFER_ENCODING", "chunked").lower() != "chunked"
    ):
        raise ClassificoogleError("unsupported_media_type", "Send the body uncompressed.")
    announced, size = int(environ.get("CONTENT_LENGTH", 0)), 0
    while max(announced, size) <= limit:
        if not (chunk := environ["wsgi.input"].read(_CHUNK_BYTES)):
            return
        size += len(chunk)
        yield chunk
    message = f"A request may have {limit:,} bytes. Send less at a time."
    raise too_large() if too_large else ClassificoogleError("too_large", message)


@contextmanager
def whole_body(limit: int = MAX_BODY_BYTES) -> Iterator[ByteSpool]:
    """Once it has arrived and has its share of memory. Keep nothing large beyond the block."""
    body = ByteSpool.of(body_chunks(limit))
    try:
        with room_for(body.size):
            yield body
    finally:
        body.close()


def spooled_response(pieces: Iterable[bytes], media_type: str, status: int = 200) -> Response:
    """An answer that waits for its reader on disk."""
    spool = ByteSpool.of(pieces)
    response = Response(spool, status, content_type=media_type, direct_passthrough=True)
    response.content_length = spool.size
    return response


def check_is_file() -> None:
    # Another site's page can send a form without asking, but not this media type.
    if request.mimetype not in ("", FILE_TYPE):
        raise ClassificoogleError("unsupported_media_type", f"Send the file as {FILE_TYPE}.")


def check_is_json() -> None:
    # Nor this one.
    if not request.is_json:
        raise ClassificoogleError(
            "unsupported_media_type", "Send JSON, with the header Content-Type: application/json."
        )


def parse_json(spool: ByteSpool) -> Any:
    body = spool.read().removeprefix(codecs.BOM_UTF8)
    if not (encoding := json.detect_encoding(body)).startswith("utf-8"):
        raise ClassificoogleError("bad_request", f"The body is in {encoding}. Send JSON in UTF-8.")
    if len(body) > LARGE_BYTES and has_more_values(body, MAX_JSON_VALUES):
        raise ClassificoogleError(
            "too_large", f"A JSON body may have {MAX_JSON_VALUES:,} values. Send less at a time."
        )
    try:
        return orjson.loads(body)
    except orjson.JSONDecodeError:
        pass
    # orjson refuses the half of a character that JavaScript leaves at the end of a cut string.
    mended = bytearray(body)
    del body
    for escape in _ESCAPE.finditer(mended):
        if escape[1]:
            mended[escape.start(1) : escape.end()] = b"fffd"
    try:
        return orjson.loads(mended)
    except orjson.JSONDecodeError as error:
        reason = str(error)  # The error itself holds the whole text.
    raise ClassificoogleError("bad_request", f"The body is not JSON: {reason}.")
