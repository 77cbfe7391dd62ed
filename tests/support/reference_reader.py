"""The rules for a page's text, written plainly on lexbor's tree. The reader is held to them."""

import re
import unicodedata
from collections import Counter

from selectolax.lexbor import LexborHTMLParser

from classificoogle.domain.weights import DEFAULT_WEIGHTS
from classificoogle.features.terms.variants import variant_fields, weighted_words

HIDDEN = {*"script style noscript template svg title iframe noembed noframes datalist meta".split()}
INLINE = {
    *"a abbr acronym b bdi bdo big blink cite code data del dfn em font i ins kbd mark".split(),
    *"nobr rb ruby s samp small span strike strong sub sup time tt u var wbr".split(),
}


class ReferencePage:
    def __init__(self, html, weights=DEFAULT_WEIGHTS):
        self.tree = LexborHTMLParser(html, scripting=True)
        titles = (node for node in self.tree.css("title") if not _is_within(node, "svg"))
        title = next((node.text() for node in titles), "")
        self._title = [(title, weights["title"])]
        self._body = self._counted = list(_runs(self.tree.root, weights))
        meta = self.tree.css_first('meta[name="description" i][content]') or self.tree.css_first(
            'meta[property="og:description"]'
        )
        if meta and not any(map(str.isalnum, self.body)):
            self._counted = [(meta.attributes.get("content") or "", 1)]

    @property
    def body(self):
        text = unicodedata.normalize(
            "NFC", "".join(run for run, _ in self._body).replace("\xad", "")
        )
        return " ".join(re.sub(r"[\0-\x1f\x7f-\x9f]", " ", text).split())

    def weighted_words(self):
        """How often each word occurs at each weight: that of its heaviest letter."""
        runs = [
            (unicodedata.normalize("NFC", run.replace("\xad", "")), weight)
            for run, weight in (*self._title, (" ", 1), *self._counted)
        ]
        weights = [weight for run, weight in runs for _ in run]
        return Counter(
            (word[0].lower(), max(weights[word.start() : word.end()]))
            for word in re.finditer("[A-Za-z]+", "".join(run for run, _ in runs))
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


def _runs(root, weights):
    pending = [(root, 1)]
    while pending:
        node, weight = pending.pop()
        if node is None:
            yield " ", 1
        elif node.is_text_node:
            yield node.text_content, weight
        elif node.is_element_node and not _is_hidden(node):
            gap = [] if node.tag in INLINE else [(None, 1)]
            inner = max(weight, weights.get(node.tag, 1))
            children = [(child, inner) for child in node.iter(include_text=True, skip_empty=False)]
            pending += [*gap, *reversed(children), *gap]


def _is_hidden(node):
    return node.tag in HIDDEN or (node.tag in ("rt", "rp") and _is_within(node, "ruby"))


def _is_within(node, tag):
    while (node := node.parent) is not None:
        if node.tag == tag:
            return True
    return False


def variant_counts(document, variant, weights=DEFAULT_WEIGHTS):
    """What `ReferencePage.variant` gives, from the reader's document."""
    fields = variant_fields(weighted_words(document, weights), variant)
    return Counter((name, w) for name, text in fields.items() for w in text.split() if len(w) <= 64)
