"""GET /search: results with a category on each, from a corpus or from the web."""

from collections import Counter
from collections.abc import Iterator
from functools import cache

import orjson
from werkzeug import Response

from classificoogle.domain.levels import ancestors_of, with_ancestors
from classificoogle.methods.model import Model
from classificoogle.service.http.routing import Blueprint, request
from classificoogle.service.routes.operations import Operation
from classificoogle.service.search.corpus import search_corpus
from classificoogle.service.search.schemas import (
    SearchAnswer,
    SearchQuery,
    SearchResult,
    commonest_first,
)
from classificoogle.service.search.web import WebSearch
from classificoogle.service.serving.state import Service, service

JSON_LINES = "application/x-ndjson"

Updates = Iterator[tuple[int, SearchResult]]

blueprint = Blueprint("search")

_NO_MODEL = "There is no model yet, so the results have no categories. Train one first."


@cache
def web_search_of(state: Service) -> WebSearch:
    return WebSearch(state)


@Operation(
    blueprint,
    "GET",
    "/search",
    query=SearchQuery,
    answer=SearchAnswer,
    waits=True,
    other_answers={JSON_LINES: {"type": "string"}},
)
def search(query: SearchQuery) -> SearchAnswer | Response:
    """Search a corpus or the web, ten results a page.

    Web results are fetched side by side, and the answer comes when all have their category. With
    `Accept: application/x-ndjson` it comes at once instead, as the first line, and each later line
    is `{"position", "result"}`: a result, counted from 0, that has got its category.
    """
    state = service()
    streamed = request.accept_mimetypes.best_match(["application/json", JSON_LINES]) == JSON_LINES
    updates: Updates = iter(())
    if query.source == "corpus":
        answer = search_corpus(state, query)
    else:
        answer, updates = _search_web(state, query)
        # Nothing can be filtered by category before every result has one.
        if query.category or not streamed:
            _complete(answer, updates, query.category)
    if not streamed:
        return answer
    # nginx would otherwise hold the lines back until the last.
    headers = {"X-Accel-Buffering": "no"}
    return Response(_lines(answer, updates), mimetype=JSON_LINES, headers=headers)


def _search_web(state: Service, query: SearchQuery) -> tuple[SearchAnswer, Updates]:
    web = web_search_of(state)
    model = _model(state, query.model)
    links, more, notes = web.find(query.q, query.page)
    results = [SearchResult(**link._asdict()) for link in links]
    answer = SearchAnswer(
        results=results,
        categories=[],
        total=None,
        page=query.page,
        more=more,
        source="web",
        corpus=None,
        notes=notes if model else [*notes, _NO_MODEL],
    )
    return answer, web.classify(model, results) if model else iter(())


def _model(state: Service, reference: str | None) -> Model | None:
    return state.registry.get(reference) if reference or state.registry.served() else None


def _complete(answer: SearchAnswer, updates: Updates, category: str | None) -> None:
    for position, result in updates:
        answer.results[position] = result
    given = Counter(name for result in answer.results for name in result.categories)
    within = Counter(name for r in answer.results for name in with_ancestors(r.categories))
    answer.categories = commonest_first(given)
    answer.branches = commonest_first({b: within[b] for name in given for b in ancestors_of(name)})
    if category:
        answer.results = [r for r in answer.results if category in with_ancestors(r.categories)]


def _lines(answer: SearchAnswer, updates: Updates) -> Iterator[bytes]:
    yield orjson.dumps(answer.model_dump()) + b"\n"
    for position, result in updates:
        yield orjson.dumps({"position": position, "result": result.model_dump()}) + b"\n"
