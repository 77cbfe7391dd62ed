"""A page as `linear` and `semantic` read it: its lines of text, and where each one stands."""

from typing import NamedTuple

from selectolax.lexbor import LexborNode

from classificoogle.reading.marking import insert_after, insert_before
from classificoogle.reading.page import has_words, no_text, plain_text
from classificoogle.reading.structure import zones as zone
from classificoogle.reading.structure.markup import Markup, url_lines
from classificoogle.reading.tags import COMMENT_ID, HIDDEN, tag_id
from classificoogle.reading.tree import parse

# What lies beyond says little more about a page's category, and would cost time and memory.
MAX_CHARACTERS = 100_000

_ZONE_OF_TAG = {
    tag_id(tag): where
    for tags, where in (
        ("nav header footer aside select", zone.MENU),
        ("main article", zone.ARTICLE),
        ("h1", zone.HEADLINE),
        ("h2 h3 h4 h5 h6", zone.HEADING),
        ("a", zone.LINK),
        ("th caption", zone.TABLE),
        ("figcaption", zone.IMAGE),
    )
    for tag in tags.split()
}
_ZONE_OF_ROLE: dict[str | None, int] = {
    **dict.fromkeys(("navigation", "banner", "contentinfo", "complementary"), zone.MENU),
    **dict.fromkeys(("dialog", "search", "menu", "menubar"), zone.MENU),
    "main": zone.ARTICLE,
}
_DESCRIBING = {tag_id(tag): tag for tag in (*HIDDEN, "meta", "link", "img")}
# Icons have many paths, each with a long attribute.
_PASSED_OVER = frozenset((COMMENT_ID, tag_id("path")))
_LINK, _ROOT = tag_id("a"), tag_id("html")
# Text nodes of our own mark where a zone opens and closes, so that one call to lexbor gets all
# text with its zones. They begin with a Unicode noncharacter, which is reserved for such use.
_CLOSE = "\ufdd0".encode()
_OPEN = {where: b"%b%d" % (_CLOSE, where) for where in _ZONE_OF_TAG.values()}
_MARKS = {_CLOSE.decode(): 0, **{mark.decode(): where for where, mark in _OPEN.items()}}


class Structure(NamedTuple):
    """Lines in reading order. Each has a bit set for every zone that it stands in.

    HTML always begins with its title, and a URL's shape always comes last.
    """

    lines: list[str]
    zones: list[int]


def read_structure(html: bytes | str | None, text: str | None, url: str | None) -> Structure:
    """Read a page given as `html` or as `text`. Raises `no_text`, `not_html` or `too_large`."""
    if html is None:
        page = _read_text(text or "")
    else:
        markup = Markup()
        page = _read_html(html, markup)
        url = url or markup.canonical
    lines, zones = page
    for line, where in zip(lines, zones, strict=True):
        if where & zone.WORDING and has_words(line):
            break
    else:
        raise no_text()
    if url:
        lines += url_lines(url)
        zones += zone.HOST, zone.PATH, zone.SHAPE
    return page


def _read_text(text: str) -> Structure:
    text = plain_text(text).lstrip()[:MAX_CHARACTERS].replace("\r\n", "\n")
    lines = [" ".join(line.split()) for line in text.split("\n\n") if line]
    return Structure(lines, [zone.BODY] * len(lines))


def _read_html(html: bytes | str, markup: Markup) -> Structure:
    root: LexborNode = parse(html).root  # type: ignore[assignment]
    for node, where in _survey(root, markup):
        if where:
            insert_before(node, _OPEN[where])
            insert_after(node, _CLOSE)
        else:
            node.decompose(False)
    page = Structure(*markup.lines())
    _add_body(page, root.text(True, "\0", False, True))
    return page


# One loop, since a call for each element would double its time.
def _survey(root: LexborNode, markup: Markup) -> list[tuple[LexborNode, int]]:  # noqa: C901
    """Fill in `markup`, and list the elements that open a zone or, with 0, hide their text."""
    found = []
    tags, classes = markup.tags, markup.classes
    for node in root.traverse():
        tag = node.tag_id
        if tag not in tags:
            if tag in _PASSED_OVER:
                continue
            tags[tag] = node.tag
        attributes = node.attributes
        if attributes:
            if "class" in attributes:
                classes[attributes["class"]] = None
            if "itemprop" in attributes or "itemtype" in attributes:
                markup.add_item(attributes)
            if "role" in attributes and attributes["role"] in _ZONE_OF_ROLE and tag != _ROOT:
                found.append((node, _ZONE_OF_ROLE[attributes["role"]]))
        if tag in _ZONE_OF_TAG:
            found.append((node, _ZONE_OF_TAG[tag]))
            if tag == _LINK:
                markup.targets[attributes.get("href")] = None
        elif tag in _DESCRIBING:
            markup.add_element(_DESCRIBING[tag], node, attributes)
            if _DESCRIBING[tag] in HIDDEN:
                found.append((node, 0))
    return found


def _add_body(page: Structure, marked: str) -> None:
    lines, zones = page
    where = zone.BODY
    outer: list[int] = []
    room = MAX_CHARACTERS
    for line in marked.split("\0"):
        if line not in _MARKS:
            line = line.strip()
            # Most lines have no other white space than single spaces, and this is quick to see.
            if "  " in line or not line.isprintable():
                line = " ".join(line.split())
            zones.append(where)
            room -= len(line) + 1
            if room < 0:
                lines.append(line[: len(line) + room + 1])
                return
            lines.append(line)
        elif opened := _MARKS[line]:
            outer.append(where)
            where |= opened
        elif outer:
            where = outer.pop()
