"""The bounded number of pages that `annotate` sends to review."""

from datetime import UTC, datetime, timedelta

from classificoogle.domain.errors import ClassificoogleError
from classificoogle.engine.connection.bulk import Action, Outcome, write_all
from classificoogle.engine.connection.client import Json, if_unchanged
from classificoogle.engine.corpus.queries import ASKED, LABELLED, PICKED_IN_INDEX
from classificoogle.engine.corpus.store import Corpus
from classificoogle.engine.corpus.variants import variant_index
from classificoogle.runtime import clock

_LEAST_WAIT = timedelta(hours=1)
_WAITING = {"bool": {"filter": PICKED_IN_INDEX, "must_not": [LABELLED, ASKED]}}


def room_for(corpus: Corpus, most: int) -> int:
    """How many pages `make_room` could admit. It removes none."""
    return min(most - corpus.count(_WAITING) + corpus.count(_giving_way()), most)


def make_room(corpus: Corpus, wanted: int, most: int) -> int:
    """How many of the wanted pages may come, so that at most `most` wait.

    Pages that nobody has touched for long give way, or old doubts would keep new ones out.
    """
    if (lacking := wanted + corpus.count(_WAITING) - most) <= 0:
        return wanted
    hits = corpus.engine.search(
        corpus.index,
        query=_giving_way(),
        sort=[{"loaded_at": "asc"}],
        size=min(lacking, 10_000),
        _source=False,
        seq_no_primary_term=True,
    )["hits"]["hits"]
    gone: list[str] = []

    def on_done(outcome: Outcome) -> None:
        if outcome.item.get("result") == "deleted":  # Else it has just been answered.
            gone.append(outcome.item["_id"])

    if hits:
        pages = (Action("delete", corpus.index, h["_id"], None, if_unchanged(h)) for h in hits)
        write_all(corpus.engine, pages, on_done)
        variants = [variant_index(corpus, variant) for variant in corpus.variants]
        copies = (Action("delete", index, key) for index in variants for key in gone)
        write_all(corpus.engine, copies, lambda outcome: None)
        corpus.engine.refresh(corpus.index)
    return max(wanted - lacking + len(gone), 0)


def refuse_shared_id(corpus: Corpus, page_id: str) -> None:
    """A document whose id was taken is stored under another. Its own may then mean either page."""
    query = {"bool": {"filter": [PICKED_IN_INDEX, {"term": {"source_id": page_id}}]}}
    found = corpus.engine.search(corpus.index, query=query, size=1, _source=["id"])
    if ids := [hit["_source"]["id"] for hit in found["hits"]["hits"]]:
        raise ClassificoogleError(
            "id_conflict",
            f"A document of your index has this id too, and is the page {ids[0]!r}. Give that "
            "id for it. For the other page, give its revision, or its html or text too.",
        )


def _giving_way() -> Json:
    old = {"range": {"loaded_at": {"lt": clock.written(datetime.now(UTC) - _LEAST_WAIT)}}}
    touched = [{"range": {"held.until": {"gt": clock.now()}}}, {"exists": {"field": "withdrawn"}}]
    return {"bool": {"filter": [_WAITING, old], "must_not": touched}}
