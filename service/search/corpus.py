"""Searching a corpus, whose pages are as a rule classified ahead of time."""

from contextlib import suppress

from classificoogle.domain.errors import ClassificoogleError
from classificoogle.domain.page import content_size
from classificoogle.domain.relabelling import made_since, relabelled_answer
from classificoogle.engine.corpus.search import MAX_RESULTS, Hit, search
from classificoogle.engine.corpus.store import Corpus
from classificoogle.methods.model import Model, Options
from classificoogle.service.http.memory import room_for
from classificoogle.service.schemas.common import Fault, ModelVersion
from classificoogle.service.search.provider import PAGE_SIZE
from classificoogle.service.search.schemas import (
    Basis,
    SearchAnswer,
    SearchQuery,
    SearchResult,
    commonest_first,
    verdict,
)
from classificoogle.service.serving.state import Service
from classificoogle.workflows.searching import current_version, make_searchable

_NOT_AHEAD = (
    "Some pages have not been classified ahead of time, so counts and filters go by their labels. "
    "Train a model on this corpus to classify them all."
)
_OUTDATED = (
    "The corpus is being classified by its model's active version. Until that ends, counts and "
    "filters partly go by another version."
)
_NOT_READY = (
    "Some pages were stored by an earlier release, and are found only by a word's exact spelling. "
    "The service brings them up to date in the background, if it may write to the engine."
)


def search_corpus(state: Service, query: SearchQuery) -> SearchAnswer:
    corpus = state.corpus(query.corpus)
    model = _model_for(state, corpus, query.model)
    is_ready = not query.q.strip() or make_searchable(state.context, corpus)
    current = current_version(state.context, corpus)
    end = query.page * PAGE_SIZE
    found = search(corpus, query.q, query.category, end - PAGE_SIZE, PAGE_SIZE, bool(current))
    stored = [_result(hit) for hit in found.hits]
    outdated = {hit.id for hit in found.hits if not hit.corrected and hit.is_outdated(current)}
    return SearchAnswer(
        results=[
            _classified(state, corpus, model, result)
            if model and (_waits(result) or result.id in outdated)
            else result
            for result in stored
        ],
        categories=commonest_first(found.categories),
        branches=commonest_first(found.branches),
        total=found.total,
        page=query.page,
        more=end < min(found.total, MAX_RESULTS),
        source="corpus",
        corpus=corpus.name,
        notes=[_NOT_AHEAD] * any(map(_waits, stored))
        + [_OUTDATED] * bool(outdated)
        + [_NOT_READY] * (not is_ready),
    )


def _model_for(state: Service, corpus: Corpus, named: str | None) -> Model | None:
    """For the hits that no model has classified yet. Never the model of another corpus."""
    registry = state.registry
    if named:
        return registry.get(named)
    if corpus.model:
        with suppress(ClassificoogleError):  # It may have been deleted.
            return registry.get(corpus.model)
    default = registry.at_hand(registry.default or "")
    # One that was fitted from files has no corpus. Giving it to `serve` says that it is to be used.
    fitting = (corpus.name, None) if registry.selection.first else (corpus.name,)
    return default if default and default.info.corpus in fitting else None


def _result(hit: Hit) -> SearchResult:
    name, _, version = (hit.model or "").partition("@")
    return SearchResult(
        url=hit.url,
        title=hit.title,
        snippet=hit.snippet,
        category=hit.category,
        confidence=hit.confidence,
        uncertain=hit.uncertain,
        uncertain_because=hit.uncertain_because,
        categories=hit.categories,
        reliable_category=hit.reliable_category,
        score=hit.score,
        given_score=hit.given_score,
        teacher=hit.teacher,
        basis=_basis(hit),
        model=ModelVersion(name=name, version=version) if _basis(hit) == "page" else None,
        id=hit.id,
        file=hit.file,
        label=list(hit.label) if isinstance(hit.label, tuple) else hit.label,
    )


def _basis(hit: Hit) -> Basis | None:
    if hit.corrected:
        return "correction"
    if hit.confidence is not None or hit.score is not None:
        return "page"
    return "label" if hit.label or hit.given_score is not None else None


def _waits(result: SearchResult) -> bool:
    return result.basis in ("label", None)


def _classified(state: Service, corpus: Corpus, model: Model, result: SearchResult) -> SearchResult:
    try:
        page = corpus.page(result.id or "")
        with room_for(content_size(page)):
            answer = state.classify(model.classify_page, page, Options(top=1))
    except ClassificoogleError as error:
        return result.model_copy(update={"error": Fault(**error.to_dict())})
    later = made_since(model.info.created, corpus.relabellings)
    fields = relabelled_answer(verdict(answer, "page"), later)
    return result.model_copy(update={name: fields[name] for name in fields.keys() - {"levels"}})
