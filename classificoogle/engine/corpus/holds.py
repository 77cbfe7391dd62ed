"""Handing out the pages of a review queue, so that two people never get the same one."""

from collections.abc import Collection, Iterable
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

from classificoogle.engine.connection.client import Json
from classificoogle.engine.connection.failures import EngineError
from classificoogle.engine.corpus.review import QUEUES, Queue
from classificoogle.engine.corpus.store import Corpus
from classificoogle.reading.cleaning import page_key
from classificoogle.runtime import clock

HELD_MINUTES = 10
# Reviewers who ask at once see the same head of the queue, and each wins a part of it.
_TRIES = 50


class Reviewer(NamedTuple):
    name: str
    # By id: the pages that they have at hand, and those that they do not want again.
    holding: Collection[str] = ()
    skipped: Collection[str] = ()


class HeldPages(NamedTuple):
    # Its total is of all the pages that they have not skipped.
    queue: Queue
    with_others: int


def hold_pages(corpus: Corpus, kind: str, reviewer: Reviewer, size: int) -> HeldPages:
    """Hold `size` more pages for a reviewer. Their holds on pages not at hand end."""
    name, listing = reviewer.name, QUEUES[kind]
    mine, at_hand = {"term": {"held.by": name}}, _ids(reviewer.holding)
    _hold(corpus, _keys(corpus, {"bool": {"filter": mine, "must_not": at_hand}}), name, False)
    ending = {"range": {"held.until": {"lt": _in_minutes(HELD_MINUTES / 2)}}}
    _hold(corpus, _keys(corpus, {"bool": {"filter": [mine, at_hand, ending]}}), name)
    held, skipped = {"range": {"held.until": {"gt": clock.now()}}}, _ids(reviewer.skipped)
    free = {"bool": {"must_not": [held, at_hand, skipped]}}
    got = Queue(listing(corpus, 0, 0, {"bool": {"must_not": skipped}}).total, [], [])
    for _ in range(_TRIES):
        if len(got.hits) == size:
            break
        ahead = len(reviewer.holding) + len(got.hits)
        _, hits, reasons = listing(corpus, 0, size - len(got.hits), free, ahead)
        won = _hold(corpus, [page_key(hit.id) for hit in hits], name)
        got.hits.extend(hit for hit in hits if page_key(hit.id) in won)
        got.chosen_as.extend(r for h, r in zip(hits, reasons, strict=True) if page_key(h.id) in won)
        if len(won) == len(hits):
            break
    others = {"bool": {"filter": held, "must_not": [mine, skipped]}}
    return HeldPages(got, listing(corpus, 0, 0, others).total)


def new_hold(reviewer: str) -> Json:
    return {"by": reviewer, "until": _in_minutes(HELD_MINUTES)}


def _hold(corpus: Corpus, keys: list[str], name: str, wanted: bool = True) -> set[str]:
    """Begin, renew or end a reviewer's holds. Returns the keys for which no other came first."""
    if not keys:
        return set()
    done, hold = set(), new_hold(name) if wanted else None
    for found in corpus.engine.get_many(corpus.index, keys, ["held"]):
        held = found["_source"].get("held")
        if held and held["by"] != name and held["until"] > clock.now():
            continue
        try:
            corpus.update(found, {"held": hold})
            done.add(found["_id"])
        except EngineError as error:
            if error.status != 409:
                raise
    corpus.engine.refresh(corpus.index)
    return done


def _keys(corpus: Corpus, query: Json) -> list[str]:
    found = corpus.engine.search(corpus.index, query=query, size=1000, _source=False)
    return [hit["_id"] for hit in found["hits"]["hits"]]


def _ids(ids: Iterable[str]) -> Json:
    return {"ids": {"values": list(map(page_key, ids))}}


def _in_minutes(minutes: float) -> str:
    return clock.written(datetime.now(UTC) + timedelta(minutes=minutes))
