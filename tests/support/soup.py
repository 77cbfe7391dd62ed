"""Seeded generators of bad HTML: tag soup, and real pages with damage."""

import random

from classificoogle.reading.scanning.kinds import ATTRIBUTES
from classificoogle.reading.scanning.tags import FLAGS
from tests.support.corpora import STARTER

TAGS = [*sorted(FLAGS), "math", "option", "optgroup", "label", "x-widget"]
_PROSE = "the kernel gives each robot arm a motor and a bowl of lentil soup"
VALUES = (
    "navigation main description keywords og:description og:url canonical refresh open "
    "application/json application/ld+json 0;url=/next https://example.org/a-b/?c=1&copy=2"
).split()
WORDS = [
    *_PROSE.split(),
    *("Linux", "2024", "naïve", "cafe\u0301", "ΣΟΦΟΣ", "İß", "робот", "機械学習", "ภาษาไทย", "ﷺ"),
    *("\u1112\u1161\u11ab", "\u0301\u0323", "𝐀😀", "404 Not Found", "enable JavaScript", _PROSE),
]
FRAGMENTS = [
    *(word.encode() for word in "\xa0 \xad \u2028 \u3000 \ufeff \x85".split(" ")),
    *b"< > </ /> <! <? = \" ' <!-- --> --!> <!--> <![CDATA[ ]]> <?xml?> <script/> <title/>".split(),
    *b"& &amp; &not &notin; &nGt; &shy; &nbsp &# &#x &#0; &#10; &#31; &#150; &#xD800;".split(),
    *(b"&#99999999999999999999;", b"\0", b"\x01", b"\x1f", b"\n", b"\r\n", b"\n\n", b" ", b"\t"),
    *(b"\xc2", b"\xe2\x80", b"\xff", b"\xed\xa0\x80", b"<meta charset=utf-8>", b"<template>"),
    b'<script type="application/ld+json">{"@type": "Recipe", "text": "%b"}</script>'
    % _PROSE.encode(),
    b"<noscript><p>%b</noscript>" % _PROSE.encode(),
]


def starter_pages():
    return [path.read_bytes() for path in sorted(STARTER.glob("*.html"))]


def bad_pages(seed, count):
    """Three of tag soup to each damaged page."""
    chance, pages = random.Random(seed), starter_pages()
    return [
        tag_soup(chance) if number % 4 else damaged(chance.choice(pages), chance)
        for number in range(count)
    ]


def tag_soup(chance):
    # With only a few tags to a page, they meet each other and their end tags.
    tags = chance.sample(TAGS, chance.randint(2, 12))
    return b"".join(_piece(tags, chance) for _ in range(chance.randint(1, 80)))


def damaged(page, chance):
    """With stretches dropped, repeated from elsewhere, or replaced by soup."""
    for _ in range(chance.randint(1, 12)):
        at, source = chance.randint(0, len(page)), chance.randint(0, len(page))
        new = chance.choice(
            [b"", page[source : source + 200], _piece(TAGS, chance), chance.randbytes(2)]
        )
        page = page[:at] + new + page[at + chance.choice([0, 1, 10, 300]) :]
    return page


def _piece(tags, chance):
    kind, tag = chance.random(), chance.choice(tags)
    if kind < 0.35:
        attributes = "".join(_attribute(chance) for _ in range(chance.choice([0, 0, 1, 3])))
        return f"<{tag}{attributes}{chance.choice(['', '', '', '/'])}>".encode()
    if kind < 0.55:
        return f"</{tag}>".encode()
    if kind < 0.85:
        return (chance.choice(WORDS) + chance.choice(["", " "])).encode()
    return chance.choice(FRAGMENTS)


def _attribute(chance):
    quote, value = chance.choice(['"', "'", ""]), chance.choice(chance.choice([VALUES, WORDS]))
    return f" {chance.choice(ATTRIBUTES)}={quote}{value}{quote}"
