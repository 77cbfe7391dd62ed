"""Pages of the shapes that cost a reader most, at any size."""

from collections.abc import Callable
from typing import NamedTuple

_SENTENCE = "a word in a sentence that is long enough to stand in for the content of a page"
_JSON = "<script type=application/json>"
_MARKS = "\u0301\u0323"  # In the wrong order.


class Shape(NamedTuple):
    # From a size in bytes to the `html`, `text` and `url` of a page.
    make: Callable[[int], dict[str, bytes | str]]
    # How its visible text begins.
    begins: str = "word"


def _repeated(unit, size):
    """`unit` again and again, with a running number for any "%d"."""
    if "%d" not in unit:
        return unit * (size // len(unit.encode()))
    units = []
    while size >= 0:
        units.append(unit.replace("%d", str(len(units))))
        size -= len(units[-1].encode())
    return "".join(units[:-1])


def _shape(*parts, begins="word", given_as="html", encoding="utf-8"):
    """Parts in a list are repeated, and share the size."""

    def make(size):
        share = size // sum(isinstance(part, list) for part in parts)
        page = "".join(_repeated(p[0], share) if isinstance(p, list) else p for p in parts)
        if given_as == "url":
            return {"html": b"<p>word", "url": page}
        return {given_as: page.encode(encoding) if given_as == "html" else page}

    return Shape(make, begins)


SHAPES = {
    "prose": _shape(["<p>words of an ordinary paragraph, of which there are very many</p>"]),
    "shortest lines": _shape(["<p>x"], begins="x x x"),
    "distinct words": _shape("<p>word ", ["%d "]),
    "distinct stems": Shape(
        lambda size: {
            "text": _repeated("word%d ", size).translate(dict(enumerate("chjkyaeing", 48)))
        }
    ),
    "deep blocks": _shape(["<div>"], "word"),
    "deep unknown tags": _shape(["<q>"], "word"),
    "deep tables": _shape(["<table><td>"], "word"),
    "deep lists": _shape(["<ul><li>"], "word"),
    "deep svg": _shape("<p><svg>", ["<g>"], "<p>word"),
    "deep templates": _shape("<p>word", ["<template>"], "hidden"),
    "end tags that close nothing": _shape(["<span>"], ["</h1></li></q></td>"], "word"),
    "list items in deep blocks": _shape(["<div>"], ["<li></li>"], "word"),
    "unclosed formatting": _shape("<p>", ["<b a=%d>"], ["<p>word"], begins="word word"),
    "alternating zones": _shape(["<h1>x<h2>x"], begins="x x x"),
    "options": _shape("<select>", ["<option>word"], begins="word word"),
    "many attributes": _shape("<p ", ["a%d=1 "], ">word"),
    "attribute that never ends": _shape("<p>word<p class='", ["<p>hidden"]),
    "long tag name": _shape("<p><", ["x"], ">word"),
    "distinct tag names": _shape("<p>", ["<x%d>"], "word"),
    "distinct classes": _shape(["<p class=c%d>"], "word"),
    "one long class again and again": _shape([f"<p class={'c' * 5000}>"], "word"),
    "item properties": _shape(["<p itemprop=a%d>"], "word"),
    "meta elements": _shape(["<meta name=description content=a%d>"], "word"),
    "frames": _shape("<frameset>", ["<frame src=a%d>"], "<noframes>word"),
    "refresh of spaces": _shape("<meta http-equiv=refresh content='", [" "], "'>word"),
    "entities": _shape("<p>word", ["&nGt;"], begins="word\u226b\u20d2"),
    "unknown entities": _shape("<p>word", ["&abcdefg"], begins="word&abcdefg&"),
    "long number": _shape("<p>word&#", ["9"], begins="word\ufffd"),
    "less-than signs": _shape("<p>word", ["<"], begins="word<<"),
    "comments that never end": _shape(["<!-- >"], "word"),
    "scripts that never end": _shape(["<script/>"], "word"),
    "titles that never end": _shape(["<title>"], "<p>word"),
    "scripts within scripts": _shape("<p>word<script>", ["<!--<script></script>"]),
    "cdata that never ends": _shape("<math><![CDATA[word", ["<![CDATA["], begins="word<!["),
    "many noscripts": _shape(["<noscript>word</noscript>"], begins="word word"),
    "noscript after many links": _shape(["<a>x<p>"], "<noscript>y</noscript>", begins="x x x"),
    "nested noscripts": _shape("<p>word", ["<noscript>"], "</noscript>"),
    "many json scripts": _shape([f'{_JSON}"a b c d e %d"</script>'], "word"),
    "deep json": _shape("<p>word", _JSON, ["["], ["]"], "</script>"),
    "wide json": _shape(
        _JSON, '{"text":[', ["[],"], f'"{_SENTENCE}"]}}</script>', begins=_SENTENCE
    ),
    "json that is nearly code": _shape(
        "<p>word", _JSON, "[", [f'"{"1" * 380} a b c d }}",'], "0]</script>"
    ),
    "json types": _shape("<script type=application/ld+json>", ['"@type":"a"'], "</script>word"),
    "long word": _shape("<p>", ["word"], begins="wordword"),
    "long word across tags": _shape("<p>", ["w<b>o</b>"], begins="wowowo"),
    "no spaces": _shape("<main><h1><a>", ["機械学習"], begins="機械学習機"),
    "every character": Shape(
        lambda size: {"text": "word " + _repeated("".join(map(chr, range(65536, 90000))), size)}
    ),
    "no letters": _shape("<p>", ["!"], "word", begins="!!!"),
    "marks": _shape("<p>word ", [_MARKS]),
    "marks in the title": _shape("<title>", [_MARKS], "</title>word"),
    "marks in a description": _shape("<meta name=description content=", [_MARKS], ">word"),
    "marks from decomposing": _shape("<p>word ", ["\u0f73"]),
    "marks in plain text": _shape("word ", [_MARKS], given_as="text"),
    "decomposed accents": _shape("<p>", ["e\u0301"], begins="ééé"),
    "long title and many lines": _shape("<title>", ["a"], "</title>", [f"<p>word{'a' * 12}"]),
    "paragraphs of plain text": _shape(["x\n\n"], begins="x x x", given_as="text"),
    "nul bytes": _shape("<p>wo", ["\0"], "rd"),
    "undeclared encoding": _shape("<p>word ", ["привет мир "], encoding="cp1251"),
    "utf-16": _shape(["<p>wordｗｏｒｄｗｏｒｄ"], encoding="utf-16"),
    "saved headers": _shape("HTTP/1.1 200 OK\n\n<p>word ", ["Server: x\n"]),
    "long path": _shape("https://example.org", ["/%41"], given_as="url"),
    "long host": _shape("https://", ["機%d"], ".org/", given_as="url"),
    "marks in the host": _shape("https://a", [_MARKS], ".org/", given_as="url"),
    "long canonical": _shape("<link rel=canonical href=//", ["a@"], ">word"),
}
