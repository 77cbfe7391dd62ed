"""Giving pages the names of the groups that they were found in."""

from collections.abc import Mapping

from classificoogle.engine.corpus.queries import LABELLED
from classificoogle.engine.corpus.store import Corpus
from classificoogle.engine.corpus.updates import update_pages


def label_grouped(corpus: Corpus, labels: Mapping[str, str]) -> int:
    """`labels` is by page id. It never replaces a source's or a person's label. Returns how many.

    It is stored as the page's category, so a later load with a label, or a correction, wins.
    """
    loaded = {"bool": {"filter": LABELLED, "must_not": {"term": {"grouped": True}}}}
    open_to_it = {"bool": {"must_not": [loaded, {"exists": {"field": "correction"}}]}}
    pages = [page for page in corpus.outlines(["id"], open_to_it) if page.id in labels]
    changes = ((page.key, {"category": labels[page.id or ""], "grouped": True}) for page in pages)
    update_pages(corpus, changes)
    return len(pages)
