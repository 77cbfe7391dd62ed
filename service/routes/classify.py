"""POST /classify and POST /classify/batch."""

from contextlib import ExitStack

import orjson
from flask import Blueprint, Response, request

from classificoogle.domain.errors import ClassificoogleError
from classificoogle.domain.page import Page
from classificoogle.methods.model import Model
from classificoogle.reading.limits import MAX_PAGE_BYTES
from classificoogle.reading.reader import read_page
from classificoogle.service.http.result_list import ResultList
from classificoogle.service.routes.operations import Json, Operation, validated
from classificoogle.service.routes.page_bodies import Batch, requested_batch, requested_page
from classificoogle.service.schemas.common import (
    BatchRequest,
    BatchResults,
    ClassifyRequest,
    PageOptions,
    Result,
    Upload,
)
from classificoogle.service.serving.background import Outcome
from classificoogle.service.serving.state import Service, service
from classificoogle.workflows.classifying.page import Classifier

BATCH_FETCHES = 32
BATCH_FETCH_SECONDS = 60


blueprint = Blueprint("classify", __name__)


@Operation(
    blueprint,
    "POST",
    "/classify",
    answer=Result,
    any_local_user=True,
    other_query=PageOptions,
    other_bodies={
        "application/json": ClassifyRequest,
        "text/html": {"type": "string"},
        "text/plain": {"type": "string"},
        "application/pdf": {"type": "string", "format": "binary"},
        "multipart/form-data": Upload,
    },
)
def classify() -> Json:
    """Classify one page.

    The options may also be in the query string, which is the only place for them beside a raw body.
    """
    state = service()
    options, html, text = requested_page()
    page = _page(options, html, text)
    model = state.registry.get(options.model)
    if page.has_content:
        return _result(state, model, options, page)
    state.access.check(request.environ)
    with state.waiting(), state.background.fetched(page.url or "") as got:
        return _result(state, model, options, got)


@Operation(
    blueprint,
    "POST",
    "/classify/batch",
    answer=BatchResults,
    any_local_user=True,
    other_bodies={"application/json": BatchRequest},
)
def classify_batch() -> Response:
    """Classify many pages.

    URLs are fetched side by side. A page that fails has an error in its place; the others go on.
    """
    batch = requested_batch()
    with ExitStack() as on_failure:
        results = ResultList()
        on_failure.callback(results.close)
        _classify_all(service(), batch, results)
        on_failure.pop_all()
    return results.response()


def _classify_all(state: Service, batch: Batch, results: ResultList) -> None:
    options, entries, names_models = batch
    links: dict[int, ClassifyRequest] = {}
    # Each name is looked up once, so that a switch of versions cannot split the batch.
    models: dict[str | None, Model] = {}
    if not names_models:
        models[options["model"]] = state.registry.get(options["model"])
    for place, entry in enumerate(map(orjson.loads, entries)):
        try:
            page = validated(ClassifyRequest, options | entry if type(entry) is dict else entry)
            if page.model not in models:
                models[page.model] = state.registry.get(page.model)
            if (given := _page(page, page.html, page.text)).has_content:
                results[place] = _result(state, models[page.model], page, given)
            else:
                links[place] = page
        except ClassificoogleError as error:
            results[place] = _failure(entry, error)

    def answer(place: int, got: Outcome) -> None:
        try:
            results[place] = _result(state, models[links[place].model], links[place], got)
        except ClassificoogleError as error:
            results[place] = _failure(orjson.loads(entries[place]), error)

    if links:
        state.access.check(request.environ)
        urls = {place: page.url or "" for place, page in links.items()}
        fetch_all = state.background.fetch_all
        with state.waiting():
            list(fetch_all("batch", urls, BATCH_FETCH_SECONDS, BATCH_FETCHES, answer))


def _page(options: PageOptions, html: bytes | str | None, text: str | None) -> Page:
    if html is None and text is None and options.url is None:
        raise ClassificoogleError("bad_request", "Give html, text or a url.")
    if len(options.url or "") > MAX_PAGE_BYTES:
        raise ClassificoogleError("too_large", "The URL is longer than a page may be.")
    return Page(html, text, options.url)


def _result(state: Service, model: Model, options: PageOptions, page: Page | Outcome) -> Json:
    classifier = Classifier(
        model,
        options.top,
        bool(options.explain),
        options.strictness,
        evidence_for=options.evidence_for,
    )
    with state.reading_of(page):
        result = classifier.classify(page).to_dict()
        if options.include_text and not isinstance(page, ClassificoogleError):
            read = read_page(page.html, page.text) if isinstance(page, Page) else page.document
            result["page"] = {
                "title": read.title,
                "description": read.description,
                "text": read.body,
            }
    result["id"] = options.id
    state.metrics.count_page(model.info.name, result["uncertain"])
    return result


def _failure(entry: object, error: ClassificoogleError) -> Json:
    service().metrics.count_error(error.code)
    given = entry.get("id") if isinstance(entry, dict) else None
    message = error.message.encode(errors="replace").decode()
    return {
        "id": given if type(given) in (str, int) else None,
        "error": {"code": error.code, "message": message},
    }
