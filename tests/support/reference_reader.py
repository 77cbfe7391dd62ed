"""The rules for reading a page, written plainly on BeautifulSoup. The fast reader is held to it."""

import re
from collections import Counter

from bs4 import BeautifulSoup, NavigableString
from bs4.element import PreformattedString

from classificoogle.domain.weights import DEFAULT_WEIGHTS
from classificoogle.features.terms.variants import variant_fields


class ReferencePage:
    def __init__(self, html, weights=DEFAULT_WEIGHTS, parser="html.parser"):
        soup = BeautifulSoup(html, parser)
        self._weights = weights
        title = next((t for t in soup("title") if not t.find_parent(["svg", "template"])), None)
        self._title = [(letter, weights["title"]) for letter in (title.text if title else "")]
        self._body = []
        self._walk(soup, 1)
        meta = soup.find("meta", attrs={"name": re.compile("^description$", re.I)}) or soup.find(
            "meta", property="og:description"
        )
        self._counted = self._body
        if meta and not any(letter.isalnum() for letter, _ in self._body):
            self._counted = [(letter, 1) for letter in meta.get("content", "")]

    def _walk(self, element, weight):
        for child in element.children:
            if isinstance(child, PreformattedString) or child.name in {*HIDDEN, "meta"}:
                continue
            if isinstance(child, NavigableString):
                self._body += [(letter, weight) for letter in child]
                continue
            gap = [] if child.name in INLINE else [(" ", 1)]
            self._body += gap
            self._walk(child, max(weight, self._weights.get(child.name, 1)))
            self._body += gap

    @property
    def body(self):
        text = "".join(letter for letter, _ in self._body if letter != "\xad")
        return " ".join(re.sub(r"[\0-\x1f\x7f-\x9f]", " ", text).split())

    def weighted_words(self):
        """How often each word occurs at each weight: that of its heaviest letter."""
        letters = [pair for pair in (*self._title, (" ", 1), *self._counted) if pair[0] != "\xad"]
        return Counter(
            (word[0].lower(), max(weight for _, weight in letters[word.start() : word.end()]))
            for word in re.finditer("[A-Za-z]+", "".join(letter for letter, _ in letters))
            if len(word[0]) <= 64
        )

    def variant(self, variant):
        """How often each word is in each field."""
        counts = Counter()
        for (word, weight), times in self.weighted_words().items():
            if weight > 1 or variant not in ("2", "3"):
                field = "important" if weight > 1 and variant in ("4", "5") else "text"
                counts[field, word] += times * (weight if variant in ("1", "3", "5") else 1)
        return counts


def variant_counts(page, variant):
    """What `ReferencePage.variant` gives, from the fast reader's page."""
    fields = variant_fields(page, variant)
    return Counter((name, w) for name, text in fields.items() for w in text.split() if len(w) <= 64)
