"""Changing some fields of many stored pages, and leaving their other fields alone."""

from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from classificoogle.engine.connection.bulk import UNCONDITIONAL, Action, Outcome, write_all
from classificoogle.engine.connection.client import Json
from classificoogle.engine.connection.failures import EngineError
from classificoogle.engine.corpus.store import Corpus
from classificoogle.runtime.parallel import batched

_SIZED_AT_ONCE = 500
_TRIES = 5
# For a page that release 1.0.0 stored, or that no search finds yet.
_ASSUMED_BYTES = 30_000


class Change(NamedTuple):
    key: str
    fields: Json
    # From `if_unchanged`. Without it, the change is made whatever has been written meanwhile.
    condition: Json | None = None


def update_pages(corpus: Corpus, changes: Iterable[tuple[str, Json]]) -> None:
    """Each change is a page's key and its new fields."""
    write_all(corpus.engine, updates(corpus, (Change(*change) for change in changes)), _written)
    corpus.engine.refresh(corpus.index)


def update_as_read(corpus: Corpus, changes: Callable[[], Iterator[Change]]) -> None:
    """Starts again if a page has been written between reading and changing it."""
    for tries_left in reversed(range(_TRIES)):
        corpus.engine.refresh(corpus.index)
        try:
            write_all(corpus.engine, updates(corpus, changes()), _written)
            break
        except EngineError as error:
            if error.status != 409 or not tries_left:
                raise
    corpus.engine.refresh(corpus.index)


def updates(corpus: Corpus, changes: Iterable[Change]) -> Iterator[Action]:
    for batch in batched(changes, _SIZED_AT_ONCE):
        sizes = _sizes(corpus, [change.key for change in batch])
        for key, fields, condition in batch:
            body, meta = {"doc": fields}, condition or UNCONDITIONAL
            size = sizes.get(key, _ASSUMED_BYTES)
            yield Action("update", corpus.index, key, body, meta, by_alias=True, stored_bytes=size)


def _written(outcome: Outcome) -> None:
    """A doubtful page may have given way to a newer one meanwhile."""
    if outcome.error and outcome.error.kind != "document_missing_exception":
        raise outcome.error


def _sizes(corpus: Corpus, keys: list[str]) -> dict[str, int]:
    wanted = {"query": {"ids": {"values": keys}}, "docvalue_fields": ["bytes"], "_source": False}
    hits = corpus.engine.search(corpus.index, size=len(keys), **wanted)["hits"]["hits"]
    return {hit["_id"]: hit["fields"]["bytes"][0] for hit in hits if "fields" in hit}
