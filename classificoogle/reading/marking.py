"""Flattening a tree to its visible text, with marks where weighted tags open and close.

Python touches each element once and no text node: the marks go into the tree, and lexbor then
gathers all text in one call. Blocks must part words and inline tags must not. So either blocks
get spaces around them, or inline tags are unwrapped and all that remains apart gets a space. A
page is read in the way that is quicker for it; the words come out the same.
"""

from collections.abc import Callable, Iterable
from itertools import chain
from typing import Any, NamedTuple, cast

from selectolax.lexbor import LexborHTMLParser, LexborNode

from classificoogle.domain.weights import DEFAULT_WEIGHTS
from classificoogle.reading.tags import COMMENT_ID, HIDDEN, INLINE, INSTRUCTION_ID, tag_id

# A mark is NUL, which the parser never leaves in text, and a letter.
MARK = "\0"
OPENING = dict(zip(DEFAULT_WEIGHTS, "abcdefghij", strict=True))
CLOSING = "z"
# Signs that a page has more blocks than inline tags and comments. The first is cheaper to see.
MANY_DIVS = 30
MANY_ELEMENTS = 2000

_DROP, _INLINE, _TITLE, _META = b"drop", b"inline", b"title", b"meta"
_CLOSE = (MARK + CLOSING).encode()
# By tag id: one of the four above, or the mark to open with.
_ACTIONS = {
    **{tag_id(tag): _INLINE for tag in INLINE},
    **{tag_id(tag): (MARK + letter).encode() for tag, letter in OPENING.items()},
    **{tag_id(tag): _DROP for tag in HIDDEN},
    COMMENT_ID: _INLINE,
    INSTRUCTION_ID: _INLINE,
    tag_id("title"): _TITLE,
    tag_id("meta"): _META,
}
_INLINE_MARKS = {_ACTIONS[tag_id(tag)] for tag in INLINE & OPENING.keys()}

# These methods take several types. Choosing one here saves Cython doing so at each call, which
# costs more than the call itself.
insert_before: Callable[[LexborNode, bytes], None] = cast(Any, LexborNode.insert_before)["bytes"]
insert_after: Callable[[LexborNode, bytes], None] = cast(Any, LexborNode.insert_after)["bytes"]

_Apart = dict[bytes, list[LexborNode]]


class Marked(NamedTuple):
    title: str
    body: str
    # The `meta` elements: only a search index or a page without text needs them read.
    metas: list[LexborNode]


def mark(tree: LexborHTMLParser) -> Marked:
    """Read a tree, which is used up by it."""
    # First, as a drawing has many elements, and titles and links of its own.
    tree.strip_tags(["svg"])
    root = cast(LexborNode, tree.root)
    apart: _Apart = {_DROP: [], _TITLE: [], _META: []}
    # Unlike `traverse`, `tags` passes over comments. The root comes first, and needs nothing.
    if len(tree.tags("div")) < MANY_DIVS and len(elements := tree.tags("*")) < MANY_ELEMENTS:
        _visit(elements[1:], apart, part_blocks=True)
        body = root.text_lexbor()
    else:
        for node in _visit(root.traverse(), apart, part_blocks=False):
            node.unwrap(True)
        root.merge_text_nodes()
        body = root.text(separator=" ", skip_empty=True)
    title = apart[_TITLE][0].text_lexbor() if apart[_TITLE] else ""
    # A `title` that holds tags is MathML's, and not the page's.
    return Marked("" if MARK in title else title, body, apart[_META])


def _visit(nodes: Iterable[LexborNode], apart: _Apart, part_blocks: bool) -> list[LexborNode]:
    """Mark weighted tags, move what is not shown to `apart`, and return what is inline."""
    inline = []
    action_for = _ACTIONS.get
    for node in nodes:
        action = action_for(node.tag_id)
        if action is _INLINE:
            inline.append(node)
            continue
        if action is not None:
            if action in apart:
                apart[action].append(node)
                continue
            insert_before(node, action)
            insert_after(node, _CLOSE)
            if action in _INLINE_MARKS:
                inline.append(node)
                continue
        if part_blocks:
            insert_before(node, b" ")
            insert_after(node, b" ")
    for node in chain(*apart.values()):
        node.decompose(False)
    return inline


def description_of(metas: list[LexborNode]) -> str:
    """The description that these `meta` elements give, else Open Graph's."""
    fallback = ""
    for meta in metas:
        attributes = meta.attributes
        name = (attributes.get("name") or attributes.get("property") or "").lower()
        content = (attributes.get("content") or "").strip()
        if content and name == "description":
            return content
        if name == "og:description":
            fallback = fallback or content
    return fallback
