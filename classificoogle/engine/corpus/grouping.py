"""Giving pages the names of the groups that they were found in."""

from collections.abc import Mapping

from classificoogle.engine.connection.client import Json
from classificoogle.engine.corpus.queries import LABELLED
from classificoogle.engine.corpus.store import Corpus
from classificoogle.engine.corpus.updates import update_pages


def label_grouped(corpus: Corpus, labels: Mapping[str, str], discovery: str) -> int:
    """Let `labels`, by page id, replace those that this discovery has given. Returns how many.

    It never replaces another label. It is stored as the page's category, so a later load with a
    label, or a correction, wins.
    """
    its_own = [{"term": {"grouped": True}}, {"term": {"grouped_in": discovery}}]
    open_to_it = [{"bool": {"filter": its_own}}, {"bool": {"must_not": LABELLED}}]
    changes: dict[str, Json] = {}
    for page in corpus.outlines(["id"], {"bool": {"should": open_to_it}}):
        if (name := labels.get(page.id or "")) or page.labels.category:
            changes[page.key] = {"category": name, "grouped": bool(name), "grouped_in": discovery}
    update_pages(corpus, changes.items())
    return sum(change["grouped"] for change in changes.values())
