"""POST /classify and POST /classify/batch."""

from collections import deque
from collections.abc import Callable
from contextlib import closing
from functools import cache
from time import monotonic

from werkzeug import Response

from classificoogle.domain.errors import ClassificoogleError
from classificoogle.domain.page import Page
from classificoogle.methods.model import Model
from classificoogle.reading.limits import MAX_PAGE_BYTES
from classificoogle.reading.reader import read_page
from classificoogle.runtime.sharing import needs_own_thread, on_shared_thread
from classificoogle.service.http.bodies import spooled_response
from classificoogle.service.http.json_lists import JsonList
from classificoogle.service.http.memory import room_for
from classificoogle.service.http.routing import Blueprint, request
from classificoogle.service.routes.operations import Json, Operation, json_response
from classificoogle.service.routes.page_bodies import (
    Batch,
    requested_batch,
    requested_page,
    with_options,
)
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
# For a link and its id, which stay in memory while the page is fetched.
MAX_LINK_LENGTH = 8192
# For so long a batch keeps a classifying thread, before other requests have their turn.
_TURN_SECONDS = 0.01

blueprint = Blueprint("classify")


@Operation(
    blueprint,
    "POST",
    "/classify",
    answer=Result,
    quick=True,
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
def classify() -> Response:
    """Classify one page.

    The options may also be in the query string, which is the only place for them beside a raw body.
    """
    state = service()
    with requested_page() as (options, html, text):
        page = _page(options, html, text)
        model = state.registry.get(options.model)
        if page.has_content:
            return json_response(_result(state, model, options, page))
    needs_own_thread()
    state.access.check(request.environ)
    with state.waiting(), state.background.fetched(page.url or "") as got:
        return json_response(_result(state, model, options, got))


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
    with closing(JsonList()) as entries, closing(JsonList()) as results:
        _classify_all(service(), requested_batch(entries), results)
        return spooled_response(results.as_json(b'{"results":', b"}"), "application/json")


def _classify_all(state: Service, batch: Batch, results: JsonList) -> None:
    options, entries, names_models = batch
    # Each name is looked up once, so that a switch of versions cannot split the batch.
    model_named = cache(state.registry.get)
    if not names_models:
        model_named(options["model"])
    links: list[int] = []

    def answer(place: int, fetched: Outcome | None = None) -> None:
        entry = entries[place]
        try:
            given = with_options(options, entry)
            model, page = model_named(given.model), _page(given, given.html, given.text)
            if fetched is None and not page.has_content:
                links.append(place)
            else:
                results[place] = _result(state, model, given, page if fetched is None else fetched)
        except ClassificoogleError as error:
            results[place] = _failure(state, entry, error)

    _answer_in_turns(state, entries, answer)
    if links:
        state.access.check(request.environ)
        urls = ((place, entries[place]["url"]) for place in links)
        fetch_all = state.background.fetch_all
        with state.waiting():
            list(fetch_all("batch", urls, BATCH_FETCH_SECONDS, BATCH_FETCHES, answer))


def _answer_in_turns(state: Service, entries: JsonList, answer: Callable[[int], None]) -> None:
    """Many on each visit to a classifying thread, but one that has to wait on this thread."""
    places = deque(range(len(entries)))

    def answer_next() -> None:
        with room_for(entries.size_of(places[0])):
            answer(places[0])
        places.popleft()

    def take_turn() -> None:
        end = monotonic() + _TURN_SECONDS
        with on_shared_thread():
            while places and monotonic() < end:
                answer_next()

    while places:
        state.classify(take_turn)
        if places:
            answer_next()


def _page(options: PageOptions, html: bytes | str | None, text: str | None) -> Page:
    if html is None and text is None and options.url is None:
        raise ClassificoogleError("bad_request", "Give html, text or a url.")
    if len(options.url or "") > MAX_PAGE_BYTES:
        raise ClassificoogleError("too_large", "The URL is longer than a page may be.")
    page = Page(html, text, options.url)
    if not page.has_content and max(len(page.url or ""), len(str(options.id))) > MAX_LINK_LENGTH:
        raise ClassificoogleError(
            "too_large", f"A URL to fetch, and its id, may have {MAX_LINK_LENGTH:,} characters."
        )
    return page


def _result(state: Service, model: Model, options: PageOptions, page: Page | Outcome) -> Json:
    classifier = Classifier(
        model,
        options.top,
        bool(options.explain),
        options.strictness,
        evidence_for=options.evidence_for,
    )
    result = state.classify(classifier.classify, page).to_dict()
    if options.include_text and not isinstance(page, ClassificoogleError):
        read = read_page(page.html, page.text) if isinstance(page, Page) else page.document
        result["page"] = {"title": read.title, "description": read.description, "text": read.body}
    if getattr(page, "rendered", False):
        result["rendered"] = True
    result["id"] = options.id
    if options.counted is not False:
        state.metrics.count_page(model.info.reference, result["uncertain_because"])
    return result


def _failure(state: Service, entry: object, error: ClassificoogleError) -> Json:
    state.metrics.count_error(error.code)
    given = entry.get("id") if isinstance(entry, dict) else None
    message = error.message.encode(errors="replace").decode()
    return {
        "id": given if type(given) in (str, int) else None,
        "error": {"code": error.code, "message": message},
    }
