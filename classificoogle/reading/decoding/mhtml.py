"""The main document of an MHTML file (RFC 2557), as browsers save a page with its images.

The `email` package reads each part's headers and undoes its transfer encoding. Its parser of whole
messages is not used: that goes through every image line by line, and recurses without a limit.
"""

import re
from collections.abc import Iterator
from itertools import islice
from typing import TYPE_CHECKING, NamedTuple

from classificoogle.domain.errors import ClassificoogleError

if TYPE_CHECKING:
    from email.message import Message

MAX_PARTS = 1_000
MAX_NESTING = 4

_HTML_TYPES = ("text/html", "application/xhtml+xml")
_TRANSFER_ENCODINGS = ("quoted-printable", "base64")
_BLANK_LINE = re.compile(rb"\n\r?\n")
_HEADER_BYTES = 256 * 1024
# Only these fields are parsed, and only their start: `email` takes quadratic time over parameters.
_FIELD = re.compile(rb"\ncontent-(?:type|id|transfer-encoding):.*+(?>\n[ \t].*+)*+", re.I)
_FIELD_BYTES = 512
_MAX_FIELDS = 8


class MainDocument(NamedTuple):
    body: bytes
    content_type: str
    # Whether it was written in ASCII, so that its bytes survive a reading of the file as text.
    was_encoded: bool


class _Part(NamedTuple):
    headers: "Message"
    payload: memoryview  # With the line break before it, as a boundary begins with one.


def are_mhtml_headers(headers: bytes) -> bool:
    """Whether these open an archive of several parts, or Internet Explorer's kind with only one."""
    lower = headers.lower()
    if b"multipart/related" not in lower and b"content-transfer-encoding" not in lower:
        return False
    fields = _part(memoryview(b"\n" + headers)).headers
    kind = fields.get_content_type()
    if kind == "multipart/related":
        return bool(_boundary(fields))
    return kind in _HTML_TYPES and _transfer_encoding(fields) in _TRANSFER_ENCODINGS


def main_document(archive: bytes) -> MainDocument:
    """Raises `not_html` if the archive's root is no HTML page."""
    part = _html_in(_part(memoryview(b"\n" + archive.lstrip())), iter(range(MAX_PARTS)), 0)
    if part is None:
        raise ClassificoogleError(
            "not_html", "This MHTML file holds no HTML page, or is damaged. Save the page again."
        )
    headers, body = part.headers, bytes(part.payload[1:])
    encoding = _transfer_encoding(headers)
    # Base64 has no "<": such a header is left over from before the page was unpacked.
    was_encoded = encoding == "quoted-printable" or (encoding == "base64" and b"<" not in body)
    if was_encoded:
        headers.replace_header("Content-Transfer-Encoding", encoding)
        if encoding == "base64":
            # If the file ends one letter into a group of four, `email` decodes nothing.
            body = b"".join(body.split())
            body = body[:-1] if len(body) % 4 == 1 else body
        headers.set_payload(body)
        body = headers.get_payload(decode=True)  # type: ignore[assignment]
    return MainDocument(body, str(headers["Content-Type"]), was_encoded)


def _html_in(part: _Part, allowance: Iterator[int], depth: int) -> _Part | None:
    """The part that `start` names, else the first that is HTML. All levels share `allowance`."""
    if part.headers.get_content_type() in _HTML_TYPES:
        return part
    if part.headers.get_content_maintype() != "multipart" or depth == MAX_NESTING:
        return None
    start = _content_id(_parameter(part.headers, "start"))
    first = None
    for _, inner in zip(allowance, _parts(part), strict=False):
        if start and _content_id(inner.headers.get("Content-ID", "")) == start:
            return _html_in(inner, allowance, depth + 1)
        first = first or _html_in(inner, allowance, depth + 1)
        if first and not start:
            break
    return first


def _parts(multipart: _Part) -> Iterator[_Part]:
    if not (boundary := _boundary(multipart.headers)):
        return
    payload, start = multipart.payload, None
    for line in re.finditer(rb"\n--%b(--)?[ \t\r]*+(?=\n|\Z)" % re.escape(boundary), payload):
        if start is not None:
            # The line break before a boundary belongs to the boundary.
            end = line.start() - (payload[line.start() - 1] == ord("\r"))
            yield _part(payload[start:end])
        if line[1]:
            return
        start = line.end()
    if start is not None:  # The file is cut short.
        yield _part(payload[start:])


def _part(entity: memoryview) -> _Part:
    """`entity` begins with the line break before its headers."""
    # Imported late: few pages get here.
    from email.parser import BytesHeaderParser

    blank = _BLANK_LINE.search(entity, 0, _HEADER_BYTES)
    end, start = (blank.start(), blank.end() - 1) if blank else (_HEADER_BYTES, len(entity))
    fields = islice(_FIELD.finditer(bytes(entity[:end])), _MAX_FIELDS)
    lines = b"\n".join(field[0][1:_FIELD_BYTES] for field in fields)
    return _Part(BytesHeaderParser().parsebytes(lines), entity[start:])


def _boundary(headers: "Message") -> bytes:
    return _parameter(headers, "boundary").rstrip().encode(errors="replace")


def _parameter(headers: "Message", name: str) -> str:
    try:
        value = headers.get_param(name, "")
    except (TypeError, ValueError):  # From a malformed continuation, such as `name*0` and `name*`.
        return ""
    return value if isinstance(value, str) else value[2]


def _transfer_encoding(headers: "Message") -> str:
    return str(headers.get("Content-Transfer-Encoding", "")).strip().lower()


def _content_id(value: object) -> str:
    return str(value).strip().strip("<>")
