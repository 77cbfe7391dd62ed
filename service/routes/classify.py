"""POST /classify and POST /classify/batch."""

from contextlib import closing
from wsgiref.types import WSGIApplication

from werkzeug import Response

from classificoogle.runtime.sharing import needs_own_thread
from classificoogle.service.http.bodies import spooled_response, whole_body
from classificoogle.service.http.routing import Blueprint, request
from classificoogle.service.http.spooled_lists import SpooledList
from classificoogle.service.routes.batches import BatchRun
from classificoogle.service.routes.operations import Operation, as_response
from classificoogle.service.routes.page_bodies import page_head, posted_page, requested_batch
from classificoogle.service.schemas.common import (
    BatchRequest,
    BatchResults,
    ClassifyRequest,
    PageOptions,
    Result,
    Upload,
)
from classificoogle.service.serving.answering import Task, answer_of, page_of, result_of
from classificoogle.service.serving.state import service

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
def classify() -> WSGIApplication:
    """Classify one page.

    The options may also be in the query string, which is the only place for them beside a raw body.
    """
    state, head = service(), page_head()
    with whole_body() as body:
        options, html, text = posted_page(head, body)
        page = page_of(options, html, text)
        model = state.registry.get(options.model)
        if page.has_content:
            task: Task = model, options, page
            return as_response(answer_of(state, task, result_of(state, task)))
    needs_own_thread()
    state.access.check(request.environ)
    with state.waiting(), state.background.fetched(page.url or "") as got:
        task = model, options, got
        return as_response(answer_of(state, task, result_of(state, task)))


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
    with closing(SpooledList()) as entries, closing(SpooledList()) as results:
        BatchRun(service(), requested_batch(entries), results).answer_all()
        return spooled_response(results.as_json(b'{"results":', b"}"), "application/json")
