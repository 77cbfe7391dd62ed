"""Searching a corpus: its hits, and their counts by category."""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple, Self

from classificoogle.domain.errors import ClassificoogleError
from classificoogle.domain.labels import STORED_LABELS, Label, Labels, categories_in
from classificoogle.domain.levels import ancestors_of
from classificoogle.engine.connection.client import Json
from classificoogle.engine.connection.failures import EngineError
from classificoogle.engine.corpus.documents import page_of_hit
from classificoogle.engine.corpus.queries import (
    SCORE_FIELDS,
    SET_ASIDE,
    counts_by_first_of,
    first_of,
    read_counts,
)
from classificoogle.engine.corpus.search_query import as_typed, every_word, search_terms
from classificoogle.engine.corpus.store import Corpus
from classificoogle.reading.folding import ARABIC_ARTICLE, fold_for_search

MAX_QUERY_LENGTH = 400
# The engine pages no further (index.max_result_window).
MAX_RESULTS = 10_000
SNIPPET_LENGTH = 220
_LONGEST_WORD = 40
_MATCH = "\x02"  # Stands before each match in a snippet. No stored text has it.

# Elasticsearch's words come first; OpenSearch names Lucene's exception or its limit.
_TOO_MANY_CLAUSES = re.compile(r"too many clauses|too_many_(nested_)?clauses|maxClauseCount")
# A hit is shown, filtered and counted under the first of these that it has. The third is for an
# answer that release 1.0.0 stored.
_SHOWN = (
    "correction",
    "predicted.categories",
    "predicted.category",
    "category",
    "teacher_category",
)
_LABELS = tuple(field for field in _SHOWN if not field.startswith("predicted."))
# Of equally good matches, as all pages are for an empty query, the highest scores come first.
_HIGHEST_FIRST = {"order": "desc", "unmapped_type": "double"}
_HIT_FIELDS = (
    "id",
    "url",
    "file",
    "title",
    "description",
    *STORED_LABELS,
    "corrected_at",
    "predicted",
    "held_out",
)


class Hit(NamedTuple):
    id: str
    url: str | None
    title: str
    snippet: str  # plain text
    # The correction, with confidence 1; else the model's answer; else the label, with none.
    category: str | None
    confidence: float | None
    uncertain: bool
    uncertain_because: str | None
    categories: list[str]
    reliable_category: str | None
    # The correction, else the category that the page was loaded with, else a teacher's.
    label: Label | None
    corrected: bool
    # The NAME@VERSION that classified the page, if one has.
    model: str | None
    revision: str
    # The model's, and the one that the page was labelled with.
    score: float | None = None
    given_score: float | None = None
    # The language model that gave `label` or `given_score`. With neither, it said "none of these".
    teacher: str | None = None
    file: str | None = None

    @classmethod
    def of(cls, hit: Json) -> Self:
        page = hit["_source"]
        predicted = page.get("predicted") or {}
        labels = Labels.of(page)
        answer = _answer(labels, predicted)
        passages = hit.get("highlight", {}).get("body") or [page.get("description") or ""]
        return cls(
            page["id"],
            page.get("url"),
            page.get("title") or "",
            _clipped(passages[0].replace(_MATCH, "")),
            answer.get("category"),
            answer.get("confidence"),
            answer.get("uncertain", False),
            answer.get("uncertain_because"),
            answer.get("categories", []),
            answer.get("reliable_category"),
            labels.label,
            bool(labels.correction),
            predicted.get("model"),
            page_of_hit(hit).revision,
            answer.get("score"),
            page_of_hit(hit).score,
            labels.taught.model if labels.taught else None,
            page.get("file"),
        )

    def is_outdated(self, current: str | None) -> bool:
        """Whether another version classified it than `current`, a NAME@VERSION or none."""
        return self.model not in (None, current)

    def unanswered(self) -> Self:
        nothing = self._replace(category=None, confidence=None, categories=[], model=None)
        return nothing._replace(uncertain=False, uncertain_because=None, reliable_category=None)


def _answer(labels: Labels, predicted: Json) -> Json:
    if predicted and not labels.correction:
        category = predicted["category"]
        reliable = None if predicted["uncertain"] else category
        return {"categories": [category], "reliable_category": reliable} | predicted
    if not (names := list(categories_in(labels.label))):
        return {}
    answer = {"category": names[0], "categories": names, "reliable_category": names[0]}
    return answer | {"confidence": 1.0 if labels.correction else None}


class Found(NamedTuple):
    total: int
    hits: list[Hit]
    # Matching pages by category, whatever the filter.
    categories: dict[str, int]
    # The same for each category that has others below it, with their pages.
    branches: dict[str, int]


def search(
    corpus: Corpus,
    query: str,
    category: str | None = None,
    offset: int = 0,
    size: int = 10,
    has_model: bool = True,
) -> Found:
    """Pages that hold every word of `query`, best first. An empty query matches all pages.

    Unless the corpus `has_model`, any answers on its pages are a deleted one's, and do not count.
    """
    if len(query) > MAX_QUERY_LENGTH:
        raise _too_long()
    fields = _SHOWN if has_model else _LABELS
    scores = ("predicted.score", *SCORE_FIELDS) if has_model else SCORE_FIELDS
    order = ["_score", *({name: _HIGHEST_FIRST} for name in scores), {"id": "asc"}]
    body: Json = {"aggs": counts_by_first_of(fields), "sort": order}
    if category is not None:
        body["post_filter"] = _shown_in(category, fields)
    for matching in (every_word, as_typed):
        body["query"] = {"bool": {"must": matching(query, corpus.weights), "must_not": SET_ASIDE}}
        try:
            reply = find_hits(corpus, offset, size, **body)
            break
        except EngineError as error:
            if not _TOO_MANY_CLAUSES.search(error.message):
                raise
    else:
        raise _too_long()
    hits = reply["hits"]
    counts = read_counts(reply["aggregations"], fields) if "aggregations" in reply else {}
    branches = _count_branches(corpus, body["query"], counts, fields)
    if not has_model:
        for hit in hits["hits"]:
            hit["_source"].pop("predicted", None)
    shown = [Hit.of(_with_snippet(corpus, hit, search_terms(query))) for hit in hits["hits"]]
    return Found(hits["total"]["value"], shown, counts, branches)


def _shown_in(branch: str, fields: Sequence[str]) -> Json:
    return {"bool": {"should": list(first_of(fields, branch).values())}}


def _count_branches(
    corpus: Corpus, query: Json, categories: Iterable[str], fields: Sequence[str]
) -> dict[str, int]:
    """Not the sums of their categories' counts, as a page may be in several of those."""
    if not (branches := sorted({each for name in categories for each in ancestors_of(name)})):
        return {}
    aggs = {"by": {"filters": {"filters": [_shown_in(each, fields) for each in branches]}}}
    reply = corpus.engine.search(corpus.index, query=query, size=0, aggs=aggs)
    counts = (bucket["doc_count"] for bucket in reply["aggregations"]["by"]["buckets"])
    return dict(zip(branches, counts, strict=True))


def find_hits(corpus: Corpus, offset: int, size: int, **body: object) -> Json:
    """A search whose hits `Hit.of` can read."""
    if offset + size > MAX_RESULTS:
        raise ClassificoogleError(
            "bad_request",
            f"Only the first {MAX_RESULTS:,} results can be shown. Narrow the search.",
        )
    snippet = {
        "fragment_size": SNIPPET_LENGTH,
        "no_match_size": SNIPPET_LENGTH,
        "number_of_fragments": 1,
    }
    marked = {"body": snippet, "arabic": {"number_of_fragments": 1}}
    return corpus.engine.search(
        corpus.index,
        **{"from": offset},
        size=size,
        track_total_hits=True,
        _source=_HIT_FIELDS,
        highlight={"fields": marked, "pre_tags": [_MATCH], "post_tags": [""]},
        **body,
    )


def _with_snippet(corpus: Corpus, hit: Json, words: list[str]) -> Json:
    """The engine makes no snippet around a word that it found only in its folded form."""
    [passage] = hit.get("highlight", {}).get("body") or [""]
    if _MATCH in passage or not (passage and words):
        return hit
    for stemmed in hit["highlight"].get("arabic", ()):
        words = words + re.findall(rf"{_MATCH}(?:{ARABIC_ARTICLE})?(\S+)", stemmed)
    found = corpus.engine.get(corpus.index, hit["_id"], source_includes=["body"])
    body = (found and found["_source"].get("body")) or ""
    for start in range(0, len(body), SNIPPET_LENGTH // 2):
        folded = fold_for_search(body[start : start + SNIPPET_LENGTH])
        if any(word in folded for word in words):
            space = body.rfind(" ", max(start - _LONGEST_WORD, 0), start)
            around = body[start if space < 0 else space + 1 : start + SNIPPET_LENGTH]
            return hit | {"highlight": {"body": [around]}}
    return hit


def _clipped(passage: str) -> str:
    return passage if len(passage) <= 2 * SNIPPET_LENGTH else passage[: 2 * SNIPPET_LENGTH] + "…"


def _too_long() -> ClassificoogleError:
    return ClassificoogleError("bad_request", "The query is too long. Use fewer words.")
