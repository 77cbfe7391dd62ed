"""The pages most worth a person's look, and that person's corrections."""

from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from typing import NamedTuple

from classificoogle.domain.labels import RANDOM, Label
from classificoogle.domain.page import DUPLICATES, Page
from classificoogle.engine.connection.client import Json
from classificoogle.engine.connection.failures import EngineError
from classificoogle.engine.corpus.cleaning import mark_duplicates
from classificoogle.engine.corpus.documents import document_fields
from classificoogle.engine.corpus.queries import LABELLED, SET_ASIDE
from classificoogle.engine.corpus.search import Hit, find_hits
from classificoogle.engine.corpus.store import Corpus
from classificoogle.engine.corpus.variants import rewrite
from classificoogle.reading.cleaning import check_label, clean
from classificoogle.runtime import clock

# Pages whose digest lies below this, an eighth of all, are reviewed in that order, which is random.
_RANDOM_BELOW = "2"
# One page in so many of the queue is such a page, once there are more to review than these.
_RANDOM_EVERY, _FEWEST_TO_MIX = 4, 40
_WAITING: Json = {
    "bool": {
        "filter": {"exists": {"field": "predicted.category"}},
        "must_not": [LABELLED, SET_ASIDE],
    }
}


class Queue(NamedTuple):
    total: int
    # Each hit's category and confidence are the model's suggestion.
    hits: list[Hit]
    # For each hit, one of `CHOSEN_AS`.
    chosen_as: list[str]


def uncertain_pages(corpus: Corpus, offset: int = 0, size: int = 20) -> Queue:
    """Unlabelled pages: the uncertain ones first, then by rising confidence.

    Random pages are mixed in, as only their labels tell how accurate the model is.
    """
    total = _count(corpus, _WAITING)
    is_drawn: Json = _below(_RANDOM_BELOW) if total > _FEWEST_TO_MIX else {"match_none": {}}
    by_doubt = [{"predicted.uncertain": "desc"}, {"predicted.confidence": "asc"}, {"id": "asc"}]
    searches: dict[str, Json] = {
        RANDOM: {"query": _waiting(filter=is_drawn), "sort": [{"digest": "asc"}, {"id": "asc"}]},
        "uncertain": {"query": _waiting(must_not=is_drawn), "sort": by_doubt},
    }
    drawn = _count(corpus, searches[RANDOM]["query"])
    # Answered pages leave the queue, so its rhythm goes on from their number.
    answered = _count(corpus, {"terms": {"chosen_as": list(searches)}})
    turns = list(islice(_turns(answered, drawn, total - drawn), offset + size))
    before, turns = turns[:offset], turns[offset:]
    hits = {
        name: iter(find_hits(corpus, before.count(name), count, **searches[name])["hits"]["hits"])
        for name, count in Counter(turns).items()
    }
    found = [(Hit.of(hit), name) for name in turns if (hit := next(hits[name], None))]
    return Queue(total, [hit for hit, _ in found], [name for _, name in found])


def _turns(answered: int, drawn: int, doubted: int) -> Iterator[str]:
    for place in range(answered + 1, answered + 1 + drawn + doubted):
        is_drawn = bool(drawn) and (place % _RANDOM_EVERY == 0 or not doubted)
        drawn, doubted = drawn - is_drawn, doubted - (not is_drawn)
        yield RANDOM if is_drawn else "uncertain"


def has_pages_to_review(corpus: Corpus) -> bool:
    return _count(corpus, {"bool": {"must_not": [LABELLED, SET_ASIDE]}}) > 0


def suspect_labels(corpus: Corpus, offset: int = 0, size: int = 20) -> Queue:
    """Pages that a fold which had not seen them put in another category, the surest first."""
    query = {
        "bool": {
            "filter": {"term": {"held_out.disagrees": True}},
            "must_not": [{"exists": {"field": "correction"}}, SET_ASIDE],
        }
    }
    order = [{"held_out.confidence": "desc"}, {"id": "asc"}]
    found = find_hits(corpus, offset, size, query=query, sort=order)["hits"]
    hits = [_with_held_out(hit) for hit in found["hits"]]
    return Queue(found["total"]["value"], hits, ["suspect"] * len(hits))


def correct(
    corpus: Corpus, id_or_url: str, category: Label | None, chosen_as: str | None = None
) -> Page:
    """Give a stored page a category that wins over its source's. None takes that back."""
    correction = None if category is None else check_label(category)
    page = corpus.page(id_or_url)
    # A second answer for a page does not change how it was chosen.
    chosen_as = (
        (page.chosen_as or chosen_as or _likely_choice(corpus, page)) if correction else None
    )
    page = replace(page, labels=page.labels._replace(correction=correction), chosen_as=chosen_as)
    _update(corpus, page)
    if page.set_aside in DUPLICATES:
        mark_duplicates(corpus)
    return page


def add_corrected(corpus: Corpus, page: Page, category: Label) -> Page:
    """Correct a page that comes with its content, which is stored if the corpus lacks it."""
    is_nameless = not (page.id or page.url)
    labels = page.labels._replace(correction=check_label(category))
    page, text = clean(replace(page, labels=labels, chosen_as="feedback"))
    if is_nameless and (copies := corpus.pages_with(page.digest)):
        first = min(copies, key=lambda copy: (not copy.trains, copy.key))
        return correct(corpus, first.id or "", category)
    _update(corpus, page, document_fields(page, text, corpus.weights))
    return next(corpus.pages([page.key]), page)


def _likely_choice(corpus: Corpus, page: Page) -> str:
    """For a client that does not say: the queue, if the page stands at the head of one."""
    if page.label:
        return "feedback"
    is_drawn = page.digest < _RANDOM_BELOW and _count(corpus, _WAITING) > _FEWEST_TO_MIX
    if is_drawn and _count(corpus, _waiting(filter=_below(page.digest))) < _RANDOM_EVERY:
        return RANDOM
    return "uncertain"


def _waiting(**clauses: Json) -> Json:
    return {"bool": {"must": _WAITING, **clauses}}


def _below(digest: str) -> Json:
    return {"range": {"digest": {"lt": digest}}}


def _count(corpus: Corpus, query: Json) -> int:
    reply = corpus.engine.search(corpus.index, query=query, size=0, track_total_hits=True)
    return int(reply["hits"]["total"]["value"])


def _update(corpus: Corpus, page: Page, if_missing: Json | None = None) -> None:
    correction = page.labels.correction
    corpus.make_room_for(page.labels)
    when = {"corrected_at": clock.now() if correction else None}
    corpus.engine.client.update(
        index=corpus.index,
        id=page.key,
        doc={"correction": correction, "chosen_as": page.chosen_as, **when},
        upsert=if_missing and if_missing | when,
        refresh=True,
        retry_on_conflict=5,
    )
    _show_in_variants(corpus, page)


def _show_in_variants(corpus: Corpus, page: Page) -> None:
    # The correction is stored by now and must not be called failed. Training repairs a variant.
    with suppress(EngineError):
        rewrite(corpus, [page], corpus.variants)


def _with_held_out(hit: Json) -> Hit:
    guess = hit["_source"]["held_out"]
    return Hit.of(hit)._replace(
        category=guess["category"],
        confidence=guess["confidence"],
        uncertain=False,
        uncertain_because=None,
        categories=[guess["category"]],
        reliable_category=None,
    )
