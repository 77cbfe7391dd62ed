"""Pages that stay out of training: finding duplicates, listing them all, and restoring them."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from classificoogle.domain.errors import ClassificoogleError
from classificoogle.domain.labels import STORED_LABELS, Label
from classificoogle.domain.page import DUPLICATES, UNREADABLE, Skip
from classificoogle.engine.connection.client import Json
from classificoogle.engine.corpus.documents import page_of_hit
from classificoogle.engine.corpus.queries import LABELLED, SET_ASIDE
from classificoogle.engine.corpus.store import Corpus
from classificoogle.engine.corpus.updates import update_pages
from classificoogle.reading.duplicates.fingerprint import conflicts_among, find_duplicates


class SetAsidePage(NamedTuple):
    id: str
    url: str | None
    title: str | None
    category: Label | None
    reason: str
    duplicate_of: str | None
    model_labelled: bool
    file: str | None


# What `find_duplicates` goes by, beside the labels and the fingerprint.
DUPLICATE_FIELDS = ("id", "set_aside", "restored", "corrected_at")


def mark_duplicates(corpus: Corpus) -> list[Skip]:
    """Set aside each training page that repeats another, and release those that no longer do.

    Returns the conflicts of labels among them.
    """
    duplicates = list(find_duplicates(corpus.metadata(DUPLICATE_FIELDS, LABELLED)))
    marks = {"terms": {"set_aside": DUPLICATES}}
    marked = dict(corpus.engine.scan_values(corpus.index, ("set_aside", "duplicate_of"), marks))
    wanted: dict[str, Json] = {key: {"set_aside": None, "duplicate_of": None} for key in marked}
    for page, reason, original in duplicates:
        wanted[page.key] = {"set_aside": reason, "duplicate_of": original.id}
    update_pages(
        corpus, (change for change in wanted.items() if change[1] != marked.get(change[0]))
    )
    return conflicts_among(duplicates)


def set_aside_pages(corpus: Corpus, reason: str | None = None) -> Iterator[SetAsidePage]:
    filters = [SET_ASIDE, *([{"term": {"set_aside": reason}}] if reason else [])]
    fields = ("id", "url", "file", "title", *STORED_LABELS, "set_aside", "duplicate_of")
    corpus.engine.refresh(corpus.index)
    for hit in corpus.engine.scan(corpus.index, {"bool": {"filter": filters}}, fields):
        page = hit["_source"]
        stored = page_of_hit(hit)
        yield SetAsidePage(
            page["id"],
            page["url"],
            page["title"],
            stored.labels.label,
            page["set_aside"],
            page["duplicate_of"],
            stored.is_model_labelled,
            stored.file,
        )


def restore(corpus: Corpus, ids: Iterable[str], reason: str | None, restored: bool = True) -> int:
    """Let the named pages, and all set aside for `reason`, count in training. Returns how many."""
    reasons = {page.key: page.set_aside for page in map(corpus.page, ids)}
    if reason:
        matches = corpus.engine.scan_values(corpus.index, ["id"], {"term": {"set_aside": reason}})
        reasons.update((key, reason) for key, _ in matches)
    if unreadable := set(reasons.values()).intersection(UNREADABLE):
        raise ClassificoogleError(
            "bad_request",
            f"A page set aside as {unreadable.pop()} has no words. Load a better copy.",
        )
    update_pages(corpus, ((key, {"restored": restored}) for key in reasons))
    return len(reasons)
