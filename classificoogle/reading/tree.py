"""The tree that a browser would build for a page, or that its author plainly meant."""

import re

from selectolax.lexbor import LexborHTMLParser

from classificoogle.reading.decoding.encoding import to_utf8
from classificoogle.reading.lexbor import parse_within_limits

# HTML ignores the slash in `<script/>`, which then swallows the page. The second branch passes
# over real scripts, whose code may hold such tags.
_SELF_CLOSED = re.compile(
    rb"<(?:(script|style|title|textarea|iframe|noscript|template|a|b|strong|h[1-6])"
    rb"(?=[\s/])[^<>]*+(?<=/)>|script[\s>](?:[^<]++|<(?!/script))*+)"
)
_MAX_MENDS = 10_000
_OPEN_TITLE = re.compile(rb"<title(?:\s[^<>]*+)?>[^<]*+", re.IGNORECASE)
_TITLE_END = re.compile(rb"</title[\s/>]", re.IGNORECASE)
_FRAME_TAGS = re.compile(rb"</?(?:frameset|noframes)(?:\s[^<>]*+)?>", re.IGNORECASE)


def parse(html: bytes | str) -> LexborHTMLParser:
    """Decode and parse a page. The tree is the caller's to change.

    Raises `not_html` or `too_large`.
    """
    source = to_utf8(html)
    start = source[:512]
    if b"DTD XHTML" in start or b"1999/xhtml" in start or b"<?xml" in start:
        source = _SELF_CLOSED.sub(_close, source, _MAX_MENDS)
    tree = parse_within_limits(source)
    body = tree.body
    if (body is None or body.first_child is None) and (mended := _mend(source)) != source:
        return parse_within_limits(mended)
    return tree


def _close(tag: re.Match[bytes]) -> bytes:
    return b"%b</%b>" % (tag[0], tag[1]) if tag[1] else tag[0]


def _mend(source: bytes) -> bytes:
    """Bring back the text of a page that came out with an empty body or none."""
    # Early browsers ended a comment at any ">" if no "-->" followed.
    closed, end, rest = source.rpartition(b"-->")
    source = closed + end + rest.replace(b"<!--", b"<!")
    if not _TITLE_END.search(source):
        source = _OPEN_TITLE.sub(rb"\g<0></title>", source, count=1)
    source = _SELF_CLOSED.sub(_close, source, _MAX_MENDS)
    # A frameset's own text is what it offers to browsers without frames.
    return _FRAME_TAGS.sub(b" ", source)
