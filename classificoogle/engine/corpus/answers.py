"""What a corpus's answers come to, and how far training has followed them."""

from classificoogle.domain.labels import LABEL_FIELDS
from classificoogle.engine.connection.client import Json
from classificoogle.engine.corpus.queries import (
    ANSWERED,
    MAX_CATEGORIES,
    TAUGHT,
    counts_by_first_of,
    read_counts,
)
from classificoogle.engine.corpus.store import Corpus


def count_corrected_since(corpus: Corpus, moment: str | None) -> int:
    return corpus.count(_corrected_since(moment))


def count_withdrawn_since(corpus: Corpus, moment: str | None) -> int:
    """The answers that stood at that moment, and have been taken back without a new one."""
    if not moment:
        return 0
    stood = {"range": {"withdrawn": {"gte": moment, "lte": moment}}}
    return corpus.count({"bool": {"filter": stood, "must_not": _corrected_since(moment)}})


def count_checked(corpus: Corpus) -> dict[str, int]:
    """For each queue of doubted labels, those that a training has held against its own answer."""
    checked = {"exists": {"field": "held_out.category"}}
    return {
        queue: corpus.count({"bool": {"filter": [checked, whose]}})
        for queue, whose in (("suspect", ANSWERED), ("disputed", TAUGHT))
    }


def categories_in_order(corpus: Corpus) -> list[str]:
    """By name, but those that answers have made come last, by age, so that none moves another."""
    loaded = [field for field in LABEL_FIELDS if field != "correction"]
    made = {
        "terms": {"field": "correction", "size": MAX_CATEGORIES, "order": {"since": "asc"}},
        "aggs": {"since": {"min": {"field": "corrected_at"}}},
    }
    aggs = counts_by_first_of(LABEL_FIELDS) | {"made": made}
    found = corpus.engine.search(corpus.index, size=0, aggs=aggs)["aggregations"]
    names = sorted(read_counts(found, loaded), key=str.casefold)
    return list(dict.fromkeys([*names, *(each["key"] for each in found["made"]["buckets"])]))


def _corrected_since(moment: str | None) -> Json:
    since = [{"range": {"corrected_at": {"gt": moment}}}] if moment else []
    return {"bool": {"filter": [{"exists": {"field": "correction"}}, *since]}}
