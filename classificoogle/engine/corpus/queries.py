"""Queries and aggregations on the pages index that several modules share."""

from collections import Counter
from collections.abc import Sequence

from classificoogle.domain.labels import DOUBTFUL, LABEL_FIELDS, PEOPLES_FIELDS
from classificoogle.domain.levels import SEPARATOR
from classificoogle.domain.page import DUPLICATES, UNREADABLE
from classificoogle.engine.connection.client import Json

MAX_CATEGORIES = 10_000
# The pages that are not `Page.usable`.
_VOUCHED_FOR = {
    "filter": {"exists": {"field": "correction"}},
    "must_not": {"terms": {"set_aside": [*DUPLICATES, *UNREADABLE]}},
}
SET_ASIDE: Json = {
    "bool": {
        "filter": {"exists": {"field": "set_aside"}},
        "must_not": [{"term": {"restored": True}}, {"bool": _VOUCHED_FOR}],
    }
}
CATEGORISED: Json = {"bool": {"should": [{"exists": {"field": field}} for field in LABEL_FIELDS]}}
SCORE_FIELDS = ("score", "teacher_score")
SCORED: Json = {"bool": {"should": [{"exists": {"field": field}} for field in SCORE_FIELDS]}}
LABELLED: Json = {"bool": {"should": [CATEGORISED, SCORED]}}
# By a person, in review or in the page's source.
ANSWERED: Json = {
    "bool": {"should": [{"exists": {"field": f}} for f in (*PEOPLES_FIELDS, "score")]}
}
ASKED: Json = {"exists": {"field": "teacher_model"}}
# The teacher's answer is all that they have. It may be "none of these", which is no label.
TAUGHT: Json = {"bool": {"filter": ASKED, "must_not": ANSWERED}}

# Picked from the user's index for being hard, so they are no sample of anything.
PICKED_IN_INDEX: Json = {"term": {"chosen_as": DOUBTFUL}}

WAITING: Json = {"bool": {"must_not": [LABELLED, SET_ASIDE]}}
# They wait for a person, whatever a teacher has said.
UNANSWERED: Json = {"bool": {"must_not": [ANSWERED, SET_ASIDE]}}
TRAINING: Json = {
    "bool": {"filter": LABELLED, "must_not": [SET_ASIDE, {"term": {"split": "test"}}]}
}
# A script that gives 1 for a page whose label has several categories.
HAS_SEVERAL = (
    f"for (def name : {list(LABEL_FIELDS)}) {{ if (doc.containsKey(name) && doc[name].size() > 0) "
    "{ return doc[name].size() > 1 ? 1 : 0 } } return 0"
)


def within(field: str, branch: str) -> Json:
    """The pages whose field has that category, or one below it."""
    return {
        "bool": {"should": [{"term": {field: branch}}, {"prefix": {field: branch + SEPARATOR}}]}
    }


def first_of(fields: Sequence[str], branch: str | None = None) -> dict[str, Json]:
    """For each field, a query for the pages where it is the first one set (and is in `branch`)."""
    return {
        field: {
            "bool": {
                "filter": {"exists": {"field": field}} if branch is None else within(field, branch),
                "must_not": [{"exists": {"field": earlier}} for earlier in fields[:position]],
            }
        }
        for position, field in enumerate(fields)
    }


def counts_by_first_of(fields: Sequence[str]) -> Json:
    """Aggregations that count each page under the first of `fields` that it has."""
    return {
        field: {
            "filter": query,
            "aggs": {"by": {"terms": {"field": field, "size": MAX_CATEGORIES}}},
        }
        for field, query in first_of(fields).items()
    }


def read_counts(aggregations: Json, fields: Sequence[str]) -> dict[str, int]:
    counts: Counter[str] = Counter()
    for field in fields:
        counts.update({b["key"]: b["doc_count"] for b in aggregations[field]["by"]["buckets"]})
    return dict(sorted(counts.items(), key=lambda item: (-item[1], item[0])))
