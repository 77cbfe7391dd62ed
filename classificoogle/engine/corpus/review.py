"""The pages most worth a person's look, and that person's corrections."""

from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

from classificoogle.domain.page import Page
from classificoogle.engine.connection.client import Json
from classificoogle.engine.connection.failures import EngineError
from classificoogle.engine.corpus.documents import document_fields
from classificoogle.engine.corpus.queries import LABELLED, SET_ASIDE
from classificoogle.engine.corpus.search import Hit, find_hits
from classificoogle.engine.corpus.store import Corpus
from classificoogle.engine.corpus.variants import rewrite
from classificoogle.reading.cleaning import check_category, clean
from classificoogle.runtime import clock


class Queue(NamedTuple):
    total: int
    # Each hit's category and confidence are the model's suggestion.
    hits: list[Hit]


def uncertain_pages(corpus: Corpus, offset: int = 0, size: int = 20) -> Queue:
    """Unlabelled pages: the uncertain ones first, then by rising confidence."""
    query = {
        "bool": {
            "filter": {"exists": {"field": "predicted.category"}},
            "must_not": [LABELLED, SET_ASIDE],
        }
    }
    order = [{"predicted.uncertain": "desc"}, {"predicted.confidence": "asc"}, {"id": "asc"}]
    found = find_hits(corpus, offset, size, query=query, sort=order)["hits"]
    return Queue(found["total"]["value"], [Hit.of(hit) for hit in found["hits"]])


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
    return Queue(found["total"]["value"], [_with_held_out(hit) for hit in found["hits"]])


def correct(corpus: Corpus, id_or_url: str, category: str | None) -> Page:
    """Give a stored page a category that wins over its source's. None takes that back."""
    correction = None if category is None else check_category(category)
    page = corpus.page(id_or_url)
    page = replace(page, labels=page.labels._replace(correction=correction))
    _update(corpus, page.key, {"correction": correction})
    _show_in_variants(corpus, page)
    return page


def add_corrected(corpus: Corpus, page: Page, category: str) -> Page:
    """Correct a page that comes with its content, which is stored if the corpus lacks it."""
    labels = page.labels._replace(correction=check_category(category))
    page, text = clean(replace(page, labels=labels))
    fields = document_fields(page, text, corpus.weights)
    _update(corpus, page.key, {"correction": labels.correction}, fields)
    stored = next(corpus.pages([page.key]), page)
    _show_in_variants(corpus, stored)
    return stored


def _update(corpus: Corpus, key: str, fields: Json, if_missing: Json | None = None) -> None:
    when = {"corrected_at": clock.now() if fields["correction"] else None}
    corpus.engine.client.update(
        index=corpus.index,
        id=key,
        doc=fields | when,
        upsert=if_missing and if_missing | when,
        refresh=True,
        retry_on_conflict=5,
    )


def _show_in_variants(corpus: Corpus, page: Page) -> None:
    # The correction is stored by now and must not be called failed. Training repairs a variant.
    with suppress(EngineError):
        rewrite(corpus, [page], corpus.variants)


def _with_held_out(hit: Json) -> Hit:
    guess = hit["_source"]["held_out"]
    return Hit.of(hit)._replace(
        category=guess["category"], confidence=guess["confidence"], uncertain=False
    )
