"""A page as a teacher is shown it."""

import re
from typing import NamedTuple, Self

import numpy as np

from classificoogle.domain.page import Page
from classificoogle.features.blocks.structure import structure_of
from classificoogle.features.blocks.tokens import Tokens
from classificoogle.features.versions import BLOCK_RULES
from classificoogle.reading import zones as zone
from classificoogle.reading.document import printable
from classificoogle.reading.reader import read_page

# Bytes of UTF-8, which count tokens alike in most scripts. With the question, they fit into the
# 4,096 tokens beyond which Ollama cuts a prompt without a word.
MOST_BYTES, _FEWEST_BYTES = 5000, 300
_LONGEST_FIELD, _LONGEST_URL = 300, 2000
_BYTES_A_TOKEN = 4
_USER_AND_PASSWORD = re.compile(r"(?<=://)[^/?#]*@")


class Excerpt(NamedTuple):
    """Each part is one line, so that none can pose as another."""

    url: str
    title: str
    description: str
    text: str

    @classmethod
    def of(cls, page: Page) -> Self:
        document = read_page(page.html, page.text)
        tokens = BLOCK_RULES[max(BLOCK_RULES)](structure_of(document)).tokens()
        return cls(
            _cut(_USER_AND_PASSWORD.sub("", page.url or "", count=1), _LONGEST_URL),
            _cut(document.title, _LONGEST_FIELD),
            _cut(document.description, _LONGEST_FIELD),
            _cut(document.body if page.html is None else _content(tokens), MOST_BYTES),
        )

    @property
    def message(self) -> str:
        names = "URL", "Title", "Description", "Text"
        return "\n".join(f"{name}: {part}" for name, part in zip(names, self, strict=True) if part)

    def halved(self) -> Self | None:
        """None if too little would be left."""
        size = len(self.text.encode()) // 2
        return self._replace(text=_cut(self.text, size)) if size >= _FEWEST_BYTES else None


def estimate_tokens(text: str) -> int:
    return -(-len(text.encode()) // _BYTES_A_TOKEN)


def _content(tokens: Tokens) -> str:
    """The text without menus, from the headline or the first prose on."""
    content = np.flatnonzero(tokens.zones & zone.CONTENT)
    first = np.flatnonzero(tokens.zones & (zone.OPENING | zone.MAIN))[:1].sum()
    chosen = content[content >= first][:MOST_BYTES]
    following = np.append(tokens.starts, len(tokens.text))[chosen + 1]
    spans = (each.tolist() for each in (tokens.starts[chosen], tokens.ends[chosen], following))
    return "".join(map(tokens.span, *spans))


def _cut(text: str, size: int) -> str:
    return printable(text).encode(errors="replace")[:size].decode(errors="ignore")
