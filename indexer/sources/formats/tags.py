"""Lists of links in markup that is seldom well-formed, as a stream of tags."""

import re
from collections.abc import Iterator
from html import unescape
from typing import NamedTuple

from classificoogle.indexer.sources.streams import Source
from classificoogle.indexer.sources.text import read_chunks

_TAG = re.compile(r"""(/?[\w:.-]++)((?>[^>"]++|"[^"]*+")*+)>(.*)""", re.S)
_CDATA = "![CDATA["
# Only with its semicolon: "&copy=1" in a URL stays as it is.
_REFERENCE = re.compile(r"&(?:amp|lt|gt|quot|apos|#\d{1,7}|#x[\da-fA-F]{1,6});")
_LONGEST_PIECE = 1_000_000


class Tag(NamedTuple):
    line: int
    # In lower case. An end tag's opens with a slash.
    name: str
    attributes: str
    # What follows it, up to the next tag.
    text: str


def read_tags(source: Source) -> Iterator[Tag]:
    tag, line, in_comment = None, 1, False
    for piece in _pieces(source):
        if in_comment or piece.startswith("!--"):
            in_comment = "-->" not in piece
        elif tag and piece.startswith(_CDATA):
            tag = tag._replace(text=piece.removeprefix(_CDATA).partition("]]>")[0])
        elif found := _TAG.match(piece):
            if tag:
                yield tag
            tag = Tag(line, found[1].lower(), found[2], unescaped(found[3]))
        line += piece.count("\n")
    if tag:
        yield tag


def _pieces(source: Source) -> Iterator[str]:
    rest = ""
    for chunk in read_chunks(source):
        *whole, rest = (rest[:_LONGEST_PIECE] + chunk).split("<")
        yield from whole
    yield rest


def unescaped(text: str) -> str:
    return _REFERENCE.sub(lambda match: unescape(match[0]), text) if "&" in text else text
