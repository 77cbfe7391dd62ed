"""The pages most worth a person's look, in order."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice
from math import log2
from typing import NamedTuple

from classificoogle.domain.labels import DOUBTFUL, RANDOM, UNCERTAIN, VARIED
from classificoogle.domain.page import Page
from classificoogle.engine.connection.client import Json
from classificoogle.engine.corpus.queries import (
    ANSWERED,
    PICKED_IN_INDEX,
    SET_ASIDE,
    TAUGHT,
    TRAINING,
    UNANSWERED,
    WAITING,
)
from classificoogle.engine.corpus.search import Hit, find_hits
from classificoogle.engine.corpus.store import Corpus
from classificoogle.engine.corpus.updates import update_pages

# So few pages are soon reviewed in any order, and then all of them measure accuracy.
FEWEST_TO_CHOOSE_FROM = 40

# Pages whose digest lies below this, an eighth of all, are reviewed in that order, which is random.
_RANDOM_BELOW = "2"
# One page in so many of the queue is such a page, from the first model on.
_RANDOM_EVERY = 4
_STEPS_A_DOUBLING = 4
_ANY: Json = {"match_all": {}}
_NONE: Json = {"match_none": {}}
_PREDICTED: Json = {"exists": {"field": "predicted.category"}}
_GROUPED: Json = {"term": {"grouped": True}}
_AT_RANDOM = [{"digest": "asc"}, {"id": "asc"}]
_BY_WORTH = [
    {"turn.rank": {"order": "asc", "unmapped_type": "integer"}},
    {"predicted.uncertain": "desc"},
    {"predicted.confidence": "asc"},
    *_AT_RANDOM,
]


class Queue(NamedTuple):
    total: int
    # Each hit's category and confidence are the model's suggestion.
    hits: list[Hit]
    # For each hit, one of `CHOSEN_AS`.
    chosen_as: list[str]


def uncertain_pages(
    corpus: Corpus, offset: int = 0, size: int = 20, among: Json = _ANY, ahead: int = 0
) -> Queue:
    """Unlabelled pages: those that are ranked, the uncertain ones, then by rising confidence.

    Random pages are mixed in, as only people's labels of those tell how accurate the model is. So
    they are drawn among a teacher's pages too. `ahead` is the number of pages that the reviewer
    has at hand already.
    """
    has_model, searches = corpus.count(_PREDICTED) > 0, _searches(corpus, among)
    drawn, others = (corpus.count(searches[kind]["query"]) for kind in (True, False))
    answered = _count_answered(corpus) + ahead
    places = list(islice(_random_places(answered, drawn, others, has_model), offset + size))
    before, places = places[:offset], places[offset:]
    hits = {
        kind: iter(find_hits(corpus, before.count(kind), count, **searches[kind])["hits"]["hits"])
        for kind, count in Counter(places).items()
    }
    picked = UNCERTAIN if has_model else VARIED
    found = [(Hit.of(hit), kind) for kind in places if (hit := next(hits[kind], None))]
    reasons = [RANDOM if kind else picked for _, kind in found]
    return Queue(drawn + others, [hit for hit, _ in found], reasons)


def answers_until_measured(corpus: Corpus, fewest: int) -> int | None:
    """How many more answers in that queue make `fewest` pages representative. None if none do."""
    loaded = _all_of({"exists": {"field": "category"}}, but=_GROUPED)
    representative = {"bool": {"should": [loaded, {"term": {"chosen_as": RANDOM}}]}}
    if (missing := fewest - corpus.count(_all_of(TRAINING, representative))) <= 0:
        return 0
    left, searches = corpus.count(UNANSWERED), _searches(corpus, _ANY)
    drawn, others = (corpus.count(searches[kind]["query"]) for kind in (True, False))
    places = _random_places(_count_answered(corpus), drawn, others, has_model=True)
    for answers, is_drawn in enumerate(islice(places, max(0, left - FEWEST_TO_CHOOSE_FROM)), 1):
        if not (missing := missing - is_drawn):
            return answers
    # Once every page is answered they all count, unless some were labelled as a group.
    own = corpus.count(_all_of(UNANSWERED, but=PICKED_IN_INDEX))
    return None if corpus.count(_GROUPED) or (left and not own) else left


def _searches(corpus: Corpus, among: Json) -> dict[bool, Json]:
    """For the pages that are drawn at random, and for those that are not."""
    is_drawn, to_pick = _drawn(corpus), WAITING if _has_sample(corpus) else UNANSWERED
    return {
        True: {"query": _all_of(UNANSWERED, among, is_drawn), "sort": _AT_RANDOM},
        False: {"query": _all_of(to_pick, among, but=is_drawn), "sort": _BY_WORTH},
    }


def _count_answered(corpus: Corpus) -> int:
    """Answered pages leave the queue, so its rhythm goes on from their number."""
    return corpus.count(_all_of(ANSWERED, {"terms": {"chosen_as": [RANDOM, UNCERTAIN, DOUBTFUL]}}))


def _random_places(answered: int, drawn: int, picked: int, has_model: bool) -> Iterator[bool]:
    """For each place in the queue, whether its page is a random one."""
    for place in range(answered + 1, answered + 1 + drawn + picked):
        is_drawn = bool(drawn) and ((has_model and place % _RANDOM_EVERY == 0) or not picked)
        drawn, picked = drawn - is_drawn, picked - (not is_drawn)
        yield is_drawn


def suspect_labels(
    corpus: Corpus, offset: int = 0, size: int = 20, among: Json = _ANY, ahead: int = 0
) -> Queue:
    """Pages that a fold which had not seen them put in another category, the surest first."""
    kept = {"term": {"confirmed": True}}
    return _doubted(corpus, offset, size, _all_of(ANSWERED, among, but=kept))


def disputed_pages(
    corpus: Corpus, offset: int = 0, size: int = 20, among: Json = _ANY, ahead: int = 0
) -> Queue:
    """Likewise, where the label is a teacher's. To pick from the random sample would bias that."""
    return _doubted(corpus, offset, size, _all_of(TAUGHT, among, but=_drawn(corpus)))


def _doubted(corpus: Corpus, offset: int, size: int, among: Json) -> Queue:
    query = _all_of({"term": {"held_out.disagrees": True}}, among, but=SET_ASIDE)
    order = [{"held_out.confidence": "desc"}, {"id": "asc"}]
    found = find_hits(corpus, offset, size, query=query, sort=order)["hits"]
    hits = [_with_held_out(hit) for hit in found["hits"]]
    return Queue(found["total"]["value"], hits, ["suspect"] * len(hits))


QUEUES = {"uncertain": uncertain_pages, "suspect": suspect_labels, "disputed": disputed_pages}


def has_pages_to_review(corpus: Corpus) -> bool:
    """Of its own: those that `annotate` sends never end."""
    return corpus.count(_all_of(UNANSWERED, but=PICKED_IN_INDEX)) > 0


def infer_chosen_as(corpus: Corpus, page: Page) -> str:
    """For a client that does not say: the queue, if the page stands at the head of one."""
    if page.label and not page.is_model_labelled:
        return "feedback"
    is_drawn = is_in_random_sample(page) and _has_sample(corpus)
    if is_drawn and corpus.count(_all_of(UNANSWERED, _below(page.digest))) < _RANDOM_EVERY:
        return RANDOM
    return UNCERTAIN if corpus.count(_PREDICTED) else VARIED


def is_in_random_sample(page: Page) -> bool:
    """Such a page is never picked, so that those which wait stay a fair sample."""
    return page.digest < _RANDOM_BELOW and page.chosen_as != DOUBTFUL


def count_pickable(corpus: Corpus) -> int:
    return corpus.count(_all_of(WAITING, but=_below(_RANDOM_BELOW)))


def queue_basis(corpus: Corpus) -> str:
    """Changes with the waiting pages' predictions, and when the corpus has grown by some part.

    The active version would not do: it serves before it has classified the pages.
    """
    terms = {"field": "predicted.model", "missing": "", "order": {"_key": "asc"}}
    found = corpus.engine.search(corpus.index, query=WAITING, size=0, aggs={"by": {"terms": terms}})
    models = (bucket["key"] for bucket in found["aggregations"]["by"]["buckets"])
    return " ".join([*models, str(round(_STEPS_A_DOUBLING * log2(1 + corpus.count(_ANY))))])


def count_ranked(corpus: Corpus, basis: str) -> tuple[int, int]:
    """How many pages were ranked on this basis, and how many of those still wait."""
    given = {"term": {"turn.basis": basis}}
    return corpus.count(given), corpus.count(_all_of(WAITING, given))


def rank_pages(corpus: Corpus, keys: Sequence[str], basis: str) -> None:
    """Put these pages at the head of the queue, in the place of any others."""
    earlier = corpus.engine.scan_values(corpus.index, ["id"], {"exists": {"field": "turn.rank"}})
    changes: dict[str, Json] = {key: {"turn": None} for key, _ in earlier}
    changes |= {key: {"turn": {"rank": rank, "basis": basis}} for rank, key in enumerate(keys)}
    update_pages(corpus, changes.items())


def _has_sample(corpus: Corpus) -> bool:
    return corpus.count(UNANSWERED) > FEWEST_TO_CHOOSE_FROM


def _drawn(corpus: Corpus) -> Json:
    return _below(_RANDOM_BELOW) if _has_sample(corpus) else _NONE


def _all_of(*queries: Json, but: Json = _NONE) -> Json:
    return {"bool": {"filter": queries, "must_not": but}}


def _below(digest: str) -> Json:
    return _all_of({"range": {"digest": {"lt": digest}}}, but=PICKED_IN_INDEX)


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
