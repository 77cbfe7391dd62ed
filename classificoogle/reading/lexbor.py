"""Parsing within limits, through parts of lexbor that selectolax does not wrap.

The HTML standard makes some small inputs cost quadratic time or memory, and nothing short of
parsing tells them from sloppy real pages. So the parser is fed in pieces, between which time,
depth and memory are checked. One piece alone can have elements copied by the million, so it also
gets an allowance of memory, past which lexbor gives up by itself.

The structures mirror lexbor's own, up to the fields used. That is why pyproject.toml pins
selectolax; tests/reading/test_limits.py fails if they move.
"""

import re
from ctypes import CDLL, CFUNCTYPE, POINTER, Structure, c_char_p, c_size_t, c_uint, c_void_p
from time import thread_time
from typing import Any

import selectolax.lexbor
from selectolax.lexbor import LexborDocumentOptions, LexborHTMLParser

from classificoogle.domain.errors import ClassificoogleError
from classificoogle.reading import limits

_PIECE = 16 * 1024
_TEMPLATE = re.compile(rb"<[Tt][Ee][Mm][Pp]")
# With events, every `option` makes lexbor go through all the others.
_OPTIONS = int(LexborDocumentOptions.WO_EVENTS)
# A pool refuses to grow once its count of blocks has reached this. To allow it n more, set the
# count to `_FULL - n`; lexbor uses the count for nothing else.
_FULL = c_size_t(-1).value


class _Pool(Structure):  # lexbor_mem_t
    _fields_ = (("_blocks", c_void_p * 2), ("block_size", c_size_t), ("count", c_size_t))


class _Stack(Structure):  # lexbor_array_t
    _fields_ = (("_storage", c_void_p * 2), ("length", c_size_t))


class _Builder(Structure):  # lxb_html_tree_t
    _fields_ = (("_context", c_void_p * 4), ("open_elements", POINTER(_Stack)))


class _Parser(Structure):  # lxb_html_parser_t
    _fields_ = (("_tokenizer", c_void_p), ("builder", POINTER(_Builder)))


class _Document(Structure):  # lxb_dom_document_t
    _fields_ = (
        ("_node", c_void_p * 20),
        ("nodes", POINTER(POINTER(_Pool))),
        ("strings", POINTER(POINTER(_Pool))),
        ("_names", c_void_p * 4),
        ("parser", POINTER(_Parser)),
    )


def _function(name: str, *arguments: Any) -> Any:
    """A function of lexbor that returns 0 for success."""
    return CFUNCTYPE(c_uint, *arguments)((name, CDLL(selectolax.lexbor.__file__)))


_begin = _function("lxb_html_document_parse_chunk_begin", c_void_p)
_feed = _function("lxb_html_document_parse_chunk", c_void_p, c_char_p, c_size_t)
_end = _function("lxb_html_document_parse_chunk_end", c_void_p)


def parse_within_limits(html: bytes) -> LexborHTMLParser:
    """Parse UTF-8. Raises `too_large`."""
    deadline = thread_time() + limits.MAX_PARSE_SECONDS
    tree = LexborHTMLParser(b"", options=_OPTIONS, scripting=True)
    address = tree.root.parent.mem_id  # type: ignore[union-attr]
    if _begin(address):
        raise MemoryError
    document = _Document.from_address(address)
    nodes, strings = document.nodes[0][0], document.strings[0][0]
    open_elements = document.parser[0].builder[0].open_elements[0]
    # Blocks that hold any string of this page, so that counting blocks bounds bytes.
    strings.block_size = 2**16 + 3 * len(html) // 8 * 8
    strings.count = _FULL - limits.MAX_STRING_BYTES // strings.block_size
    most = limits.MAX_TREE_BYTES // nodes.block_size
    spare = limits.MAX_SUDDEN_BYTES // nodes.block_size
    used, start = 1, 0
    while start < len(html):
        if thread_time() > deadline:
            raise limits.too_large("has markup that takes far longer to parse than a real page's")
        # Enough to copy all that is open once, and then some: a piece's first tag always fits.
        allowance = used + spare
        nodes.count = _FULL - allowance
        end = _piece_end(html, start)
        failed = _feed(address, html[start:end], end - start)
        start = end
        used += allowance - (_FULL - nodes.count)
        if failed or used > most:
            raise _too_many_elements()
        if open_elements.length > limits.MAX_DEPTH:
            raise limits.too_large(f"has elements nested more than {limits.MAX_DEPTH:,} deep")
    if _end(address):
        raise _too_many_elements()
    nodes.count = strings.count = 1
    return tree


def _piece_end(html: bytes, start: int) -> int:
    """Where to cut next: such that a `template` tag is always the first to end in its piece.

    lexbor crashes if it runs out of memory halfway through making that one element.
    """
    end = start + _PIECE
    if template := _TEMPLATE.search(html, start, end + 4):
        return template.end()
    if end >= len(html):
        return len(html)
    # Before a tag if there is one: lexbor misreads "<![CDATA[" if it is cut in two.
    tag = html.rfind(b"<", start + 1, end + 1)
    return tag if tag > 0 else end


def _too_many_elements() -> ClassificoogleError:
    return limits.too_large("has more elements than fit in the memory that one page may use")
