"""Giving pages the names of the groups that they were found in."""

from collections.abc import Iterator, Mapping

from classificoogle.domain.labels import label_text
from classificoogle.domain.page import Page
from classificoogle.engine.connection.client import Json
from classificoogle.engine.corpus.queries import LABELLED
from classificoogle.engine.corpus.store import Corpus
from classificoogle.engine.corpus.updates import update_pages


def label_grouped(corpus: Corpus, labels: Mapping[str, str], discovery: str) -> int:
    """Let `labels`, by page id, replace those that this discovery has given. Returns how many.

    It never replaces another label. It is stored as the page's category, so a later load with a
    label, or a correction, wins.
    """
    changes: dict[str, Json] = {}
    for page in _open_to(corpus, discovery):
        if (name := labels.get(page.id or "")) or page.labels.category:
            changes[page.key] = {"category": name, "grouped": bool(name), "grouped_in": discovery}
    update_pages(corpus, changes.items())
    return sum(change["grouped"] for change in changes.values())


def given_labels(corpus: Corpus, discovery: str) -> dict[str, str]:
    """By id, the pages that this discovery may label, with what it has given them, or ""."""
    return {page.id or "": label_text(page.labels.category) for page in _open_to(corpus, discovery)}


def was_accepted(corpus: Corpus, discovery: str) -> bool:
    """A page whose label was taken back still names the discovery."""
    return corpus.count({"term": {"grouped_in": discovery}}) > 0


def _open_to(corpus: Corpus, discovery: str) -> Iterator[Page]:
    its_own = [{"term": {"grouped": True}}, {"term": {"grouped_in": discovery}}]
    either = [{"bool": {"filter": its_own}}, {"bool": {"must_not": LABELLED}}]
    return corpus.metadata(["id"], {"bool": {"should": either}})
