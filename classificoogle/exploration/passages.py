"""What each page says of its own, without what its site repeats."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from classificoogle.domain.errors import ClassificoogleError
from classificoogle.domain.page import Page
from classificoogle.features.blocks import templates
from classificoogle.features.blocks.excerpt import excerpt_text
from classificoogle.features.blocks.structure import Structure, structure_of
from classificoogle.features.versions import BLOCK_RULES
from classificoogle.methods.linear.evidence import is_function_word
from classificoogle.reading import zones as zone
from classificoogle.reading.document import APART
from classificoogle.reading.reader import read_page

_MOST_WORDS, _LONGEST_WORD = 400, 30
_OPENING = 100
_INFORMATIVE = zone.TITLE | zone.DESCRIPTION | zone.HEADLINE | zone.MAIN
# As in "Rye bread | The Daily Loaf".
_TITLE_PARTS = re.compile(r" [-|:–—·•»/]+ |[|｜]|: ")
_SITE_NAME_SHARE = 0.3
# Words that this share of a site's pages have are left out, unless they are much of all it says.
_SITE_WORD_PAGES, _MOST_SITE_WORDS = 0.8, 0.25


class Passage(NamedTuple):
    """The text by which a page is compared with others."""

    page: Page  # Without its content. If it has no title, its opening stands for one.
    # For a sentence encoder.
    excerpt: str
    # In lower case, with a space between them.
    words: str


def read_passages(pages: Iterable[Page]) -> list[Passage]:
    """A passage for each page that has text, in the order of their keys."""
    by_site = defaultdict(list)
    for page in pages:
        with suppress(ClassificoogleError):
            structure = structure_of(read_page(page.html, page.text))
            outline = replace(page, html=None, text=None)
            by_site[page.site].append((outline, templates.packed(structure)))
    passages = (
        passage
        for site in by_site.values()
        for passage in _without_site_words(list(_of_site(site)))
    )
    return sorted(passages, key=lambda passage: passage.page.key)


def _of_site(site: list[tuple[Page, bytes]]) -> Iterator[Passage]:
    template = templates.template_of_site([packed for _, packed in site])
    parts = Counter(part for page, _ in site for part in set(_TITLE_PARTS.split(page.title)))
    least = max(templates.FEWEST_PAGES, _SITE_NAME_SHARE * len(site))
    names = {part for part, count in parts.items() if count >= least}
    for page, packed in site:
        own = _retitled(templates.without_template(templates.unpacked(packed), template), names)
        tokens = BLOCK_RULES[max(BLOCK_RULES)](own).tokens()
        chosen = np.flatnonzero(tokens.zones & _INFORMATIVE)[:_MOST_WORDS]
        spans = zip(tokens.starts[chosen].tolist(), tokens.ends[chosen].tolist(), strict=True)
        words = (tokens.span(start, end, end).lower() for start, end in spans)
        excerpt = excerpt_text(tokens)
        titled = replace(page, title=page.title or _opening(excerpt))
        yield Passage(titled, excerpt, " ".join(filter(_is_informative, words)))


def _opening(text: str) -> str:
    return text if len(text) <= _OPENING else f"{text[:_OPENING].rsplit(maxsplit=1)[0]}…"


def _without_site_words(site: list[Passage]) -> list[Passage]:
    """Drop the words that nearly all of a site's pages have, such as an agency's name."""
    counts = Counter(word for passage in site for word in set(passage.words.split()))
    least = max(templates.FEWEST_PAGES, _SITE_WORD_PAGES * len(site))
    site_words = {word for word, count in counts.items() if count >= least}
    if (
        not site_words
        or sum(map(counts.__getitem__, site_words)) > _MOST_SITE_WORDS * counts.total()
    ):
        return site
    kept = (" ".join(w for w in passage.words.split() if w not in site_words) for passage in site)
    return [passage._replace(words=words) for passage, words in zip(site, kept, strict=True)]


def _retitled(page: Structure, site_names: set[str]) -> Structure:
    if not site_names or page.zones[:1] != [zone.TITLE]:
        return page
    end = page.text.index(APART, 1)
    parts = [part for part in _TITLE_PARTS.split(page.text[1:end]) if part not in site_names]
    return page._replace(text=APART + ", ".join(parts) + page.text[end:])


def _is_informative(word: str) -> bool:
    is_long_enough = len(word) > 1 or not word.isascii()
    is_word = is_long_enough and len(word) <= _LONGEST_WORD and not word.isdecimal()
    return is_word and not is_function_word(word)
