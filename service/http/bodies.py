"""Reading a request's body within limits."""

import codecs
import json
import re
import threading
from collections.abc import Callable, Iterator
from contextlib import nullcontext, suppress
from functools import partial
from pathlib import Path
from typing import Any, TypeVar, cast

import orjson
from flask import request
from werkzeug.exceptions import RequestEntityTooLarge

from classificoogle.domain.errors import ClassificoogleError
from classificoogle.reading.limits import has_more_values
from classificoogle.service.http.incoming import MAX_BODY_BYTES, IncomingBody

T = TypeVar("T")

MAX_JSON_VALUES = 100_000
FILE_TYPE = "application/octet-stream"

_SMALL_BODY_BYTES = _CHUNK_BYTES = 2**20
# A small body may have any number of values, and so take 40 times its size once parsed.
_parsing = threading.Semaphore(2)
# An escaped backslash, a whole pair of surrogates, or half of one.
_ESCAPE = re.compile(rb"\\(?:\\|ud[89ab]..\\ud[c-f]..|u(d[89a-f][0-9a-f]{2}))", re.IGNORECASE)


def receive_body(
    limit: int = MAX_BODY_BYTES,
    too_large: Callable[[], Exception] = RequestEntityTooLarge,
    folder: Path | None = None,
) -> IncomingBody:
    """The whole body. For a large one the route runs twice up to here, so call this first."""
    if request.environ.get("HTTP_CONTENT_ENCODING", "identity") != "identity":
        raise ClassificoogleError("unsupported_media_type", "Send the body uncompressed.")
    if (request.content_length or 0) > limit:
        raise too_large()
    body = cast(IncomingBody, request.input_stream)
    body.want(limit, folder)
    return body


def body_bytes() -> int:
    return cast(IncomingBody, request.input_stream).readable_bytes


def body_chunks(
    limit: int,
    too_large: Callable[[], Exception] = RequestEntityTooLarge,
    folder: Path | None = None,
) -> Iterator[bytes]:
    """For a file. An upload waits in `folder` until it is whole."""
    request.max_content_length = limit  # For the message.
    return iter(partial(receive_body(limit, too_large, folder).read, _CHUNK_BYTES), b"")


def check_is_file() -> None:
    # Another site's page can send a form without asking, but not this media type.
    if request.mimetype not in ("", FILE_TYPE):
        raise ClassificoogleError("unsupported_media_type", f"Send the file as {FILE_TYPE}.")


def json_body(take: Callable[[Any], T]) -> T:
    """What `take` keeps of the parsed body. The rest is freed before the request goes on."""
    # Another site's page can send a form without asking, but not this media type.
    if not request.is_json:
        raise ClassificoogleError(
            "unsupported_media_type", "Send JSON, with the header Content-Type: application/json."
        )
    body = receive_body()
    with _parsing if body.size <= _SMALL_BODY_BYTES else nullcontext():
        return take(_parsed(body.read()))


def _parsed(body: bytes) -> Any:
    if len(body) > _SMALL_BODY_BYTES and has_more_values(body, MAX_JSON_VALUES):
        raise _too_many_values()
    with suppress(orjson.JSONDecodeError):
        return orjson.loads(body)
    try:
        is_large, mended = len(body) > _SMALL_BODY_BYTES, _mended(body)
        del body
        if is_large and has_more_values(mended, MAX_JSON_VALUES):
            raise _too_many_values()
        return orjson.loads(mended)
    except ValueError as error:
        reason = str(error)  # The error itself holds the whole text.
    raise ClassificoogleError("bad_request", f"The body is not JSON: {reason}.")


def _mended(body: bytes) -> bytearray:
    """orjson refuses a BOM, UTF-16, and the halves of characters that JavaScript leaves in cut
    strings. This goes piece by piece, since one emoji makes a whole `str` four times as large.
    """
    decoder = codecs.getincrementaldecoder(json.detect_encoding(body))("surrogatepass")
    mended = bytearray()
    for start in range(0, len(body), _CHUNK_BYTES):
        end = start + _CHUNK_BYTES
        text = decoder.decode(body[start:end], final=end >= len(body))
        mended += text.encode("utf-16", "surrogatepass").decode("utf-16", "replace").encode()
    for escape in _ESCAPE.finditer(mended):
        if escape[1]:
            mended[escape.start(1) : escape.end()] = b"fffd"
    return mended


def _too_many_values() -> ClassificoogleError:
    return ClassificoogleError(
        "too_large", f"A JSON body may have {MAX_JSON_VALUES:,} values. Send less at a time."
    )
