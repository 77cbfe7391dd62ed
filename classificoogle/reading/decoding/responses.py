"""Saved HTTP responses: headers above the HTML, with or without the status line."""

import re

from classificoogle.reading.decoding.mhtml import are_mhtml_headers

_WINDOW = 256 * 1024
# A status line or a field, then any lines, damaged ones too, up to a blank line or the markup.
_HEADERS = re.compile(
    rb"\s*+(?:(?P<status>HTTP/\d)|[\w-]++(?: [\w-]++)?:)[^\n]*+\n(?>[ \t]*+[^\s<][^\n]*+\n)*+"
    rb"(?:[ \t\r]*+\n|(?=\s*+<)|(?(status)\Z|(?!)))"
)
_KNOWN_FIELD = re.compile(
    rb"^(?:content-type|content-length|last-modified|mime-version|server):", re.I | re.M
)
_CONTENT_TYPE = re.compile(rb"^content-type:(.*)", re.I | re.M)
# How browsers open MHTML, which tells one that ends within its headers.
_SAVED_BY = re.compile(rb'From: ["<]Saved by ')
_MAX_RESPONSES = 25


def split_response(body: bytes) -> tuple[bytes, str | None, bool]:
    """The page without saved headers, the content type that they give, and whether it is MHTML.

    An MHTML file keeps its own headers.
    """
    start, content_type = 0, None
    # `curl -iL` saves the headers of every redirect.
    for _ in range(_MAX_RESPONSES):
        headers = _HEADERS.match(body, start, start + _WINDOW)
        if not headers or not (headers["status"] or _KNOWN_FIELD.search(headers[0])):
            break
        if not headers["status"] and are_mhtml_headers(headers[0].lstrip()):
            return body[start:], None, True
        start = headers.end()
        if field := _CONTENT_TYPE.search(headers[0]):
            content_type = field[1].decode("latin-1")
    return body[start:], content_type, _SAVED_BY.match(body, start) is not None


def is_mhtml(head: bytes) -> bool:
    return split_response(head)[2]
