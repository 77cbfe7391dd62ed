"""Pages that stay out of training: finding duplicates, listing them all, and restoring them."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from classificoogle.domain.errors import ClassificoogleError
from classificoogle.engine.connection.bulk import Action, write_all
from classificoogle.engine.connection.client import Json
from classificoogle.engine.corpus.documents import DUPLICATES, UNREADABLE
from classificoogle.engine.corpus.queries import SET_ASIDE
from classificoogle.engine.corpus.store import Corpus
from classificoogle.reading.fingerprint import find_repeats


class Aside(NamedTuple):
    id: str
    url: str | None
    title: str | None
    category: str | None
    reason: str
    duplicate_of: str | None


def mark_duplicates(corpus: Corpus) -> None:
    """Set aside each training page that repeats another, and release those that no longer do.

    The page with the lowest key is the original, whatever the order in which they were loaded.
    """
    corpus.engine.refresh(corpus.index)
    fields = ("id", "category", "correction", "split", "fingerprint", "set_aside", "duplicate_of")
    pages = dict(sorted(corpus.engine.scan_values(corpus.index, fields)))
    keys = [key for key, page in pages.items() if _would_train(page)]
    repeats = find_repeats(
        [pages[key]["fingerprint"] for key in keys],
        [pages[key].get("correction") or pages[key]["category"] for key in keys],
    )
    wanted: dict[str, Json] = {
        key: {"set_aside": None, "duplicate_of": None}
        for key, page in pages.items()
        if page.get("set_aside") in DUPLICATES
    }
    for position, repeat in repeats.items():
        wanted[keys[position]] = {
            "set_aside": "duplicate" if repeat.exact else "near_duplicate",
            "duplicate_of": pages[keys[repeat.original]]["id"],
        }
    changed = (
        (key, fields)
        for key, fields in wanted.items()
        if any(pages[key].get(name) != value for name, value in fields.items())
    )
    update_pages(corpus, changed)


def set_aside_pages(corpus: Corpus, reason: str | None = None) -> Iterator[Aside]:
    filters = [SET_ASIDE, *([{"term": {"set_aside": reason}}] if reason else [])]
    fields = ("id", "url", "title", "category", "correction", "set_aside", "duplicate_of")
    corpus.engine.refresh(corpus.index)
    for hit in corpus.engine.scan(corpus.index, {"bool": {"filter": filters}}, fields):
        page = hit["_source"]
        label = page.get("correction") or page.get("category")
        yield Aside(
            page["id"], page["url"], page["title"], label, page["set_aside"], page["duplicate_of"]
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


def update_pages(corpus: Corpus, changes: Iterable[tuple[str, Json]]) -> None:
    """Set some fields of stored pages, given by key, and leave their other fields alone."""
    meta = {"retry_on_conflict": 5}
    actions = (Action("update", corpus.index, key, {"doc": doc}, meta) for key, doc in changes)
    write_all(corpus.engine, actions)
    corpus.engine.refresh(corpus.index)


def _would_train(page: Json) -> bool:
    labelled = "category" in page or "correction" in page
    return labelled and page.get("split") != "test" and page.get("set_aside") in (None, *DUPLICATES)
