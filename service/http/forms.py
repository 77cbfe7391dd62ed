"""A multipart form.

`request.form` has one limit for a part's content and for its headers, which take 40 times their
size in memory.
"""

from collections.abc import Iterator
from typing import NamedTuple

from pydantic import BaseModel
from werkzeug.datastructures import MultiDict
from werkzeug.exceptions import RequestEntityTooLarge
from werkzeug.formparser import MultiPartParser
from werkzeug.sansio.multipart import Data, Epilogue, Event, Field, File, MultipartDecoder, NeedData

from classificoogle.domain.errors import ClassificoogleError
from classificoogle.reading.limits import check_size
from classificoogle.runtime.spool import ByteSpool
from classificoogle.service.http.routing import request

MAX_FORM_FIELDS = 20

_READ_BYTES = 2**16
_HEADER_BYTES = 2**13


class Form(NamedTuple):
    fields: MultiDict[str, str]
    # Each one's content and media type.
    files: list[tuple[bytes, str]]


def single_values(schema: type[BaseModel], given: MultiDict[str, str]) -> dict[str, str]:
    """A query's or a form's values. Of two for one of the schema's fields, one would be lost."""
    for name, about in schema.model_fields.items():
        if len(given.getlist(key := about.alias or name)) > 1:
            raise ClassificoogleError("bad_request", f"{key} takes one value. Give it only once.")
    return given.to_dict()


def parse_form(body: ByteSpool) -> Form:
    form, content = Form(MultiDict(), []), bytearray()
    try:
        for event in _events(body):
            if isinstance(event, Field | File):
                part, content = event, bytearray()
                if len(str(part.headers)) > _HEADER_BYTES:
                    raise RequestEntityTooLarge
            elif isinstance(event, Data):
                content += event.data
                check_size(len(content))
                if event.more_data:
                    continue
                if isinstance(part, File):
                    form.files.append((bytes(content), part.headers.get("Content-Type", "")))
                else:
                    charset = MultiPartParser().get_part_charset(part.headers)
                    form.fields.add(part.name, content.decode(charset, "replace"))
    except ValueError as error:
        raise ClassificoogleError("bad_request", "The form is malformed or cut short.") from error
    except RequestEntityTooLarge as error:
        raise ClassificoogleError(
            "too_large",
            f"A form may have {MAX_FORM_FIELDS} fields, with {_HEADER_BYTES:,} bytes of headers "
            "each. Send less at a time.",
        ) from error
    return form


def _events(body: ByteSpool) -> Iterator[Event]:
    pieces = body.pieces(piece_bytes=_READ_BYTES)
    boundary = request.mimetype_params.get("boundary", "").encode("ascii")
    decoder = MultipartDecoder(boundary, _READ_BYTES + _HEADER_BYTES, max_parts=MAX_FORM_FIELDS)
    while not isinstance(event := decoder.next_event(), Epilogue):
        if isinstance(event, NeedData):
            decoder.receive_data(next(pieces, None))
        else:
            yield event
