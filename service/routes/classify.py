"""POST /classify and POST /classify/batch."""

import time
from collections.abc import Iterator, Mapping
from concurrent.futures import FIRST_COMPLETED, Future, wait
from itertools import islice
from typing import Any

from flask import Blueprint

from classificoogle.domain.errors import ClassificoogleError
from classificoogle.fetching.fetcher import Fetched, reject_junk
from classificoogle.methods.model import Model
from classificoogle.reading.page import read_page
from classificoogle.service.routes.operations import Operation, validated
from classificoogle.service.routes.page_bodies import requested_batch, requested_page
from classificoogle.service.schemas.common import (
    BatchRequest,
    BatchResults,
    ClassifyRequest,
    PageOptions,
    Result,
    Upload,
)
from classificoogle.service.serving.state import Service, service

BATCH_FETCHES = 32
BATCH_FETCH_SECONDS = 60

Json = dict[str, Any]

blueprint = Blueprint("classify", __name__)


@Operation(
    blueprint,
    "POST",
    "/classify",
    answer=Result,
    other_query=PageOptions,
    other_bodies={
        "application/json": ClassifyRequest,
        "text/html": {"type": "string"},
        "text/plain": {"type": "string"},
        "multipart/form-data": Upload,
    },
)
def classify() -> Json:
    """Classify one page.

    The options may also be in the query string, which is the only place for them beside a raw body.
    """
    state = service()
    page, html, text = requested_page()
    is_link = _is_link(page, html, text)
    model = state.registry.get(page.model)
    if not is_link:
        return _result(state, model, page, html, text, page.url)
    with state.waiting():
        return _fetched_result(state, model, page, _fetch(state, page))


@Operation(
    blueprint,
    "POST",
    "/classify/batch",
    answer=BatchResults,
    other_bodies={"application/json": BatchRequest},
)
def classify_batch() -> Json:
    """Classify many pages.

    URLs are fetched side by side. A page that fails has an error in its place; the others go on.
    """
    state = service()
    options, entries = requested_batch()
    results: dict[int, Json] = {}
    links: dict[int, tuple[Model, ClassifyRequest]] = {}
    # Each name is looked up once, so that a switch of versions cannot split the batch.
    models: dict[str | None, Model] = {}
    if not any(isinstance(entry, dict) and entry.get("model") for entry in entries):
        models[options["model"]] = state.registry.get(options["model"])
    for place, entry in enumerate(entries):
        try:
            page = validated(ClassifyRequest, options | entry if type(entry) is dict else entry)
            if page.model not in models:
                models[page.model] = state.registry.get(page.model)
            model = models[page.model]
            if _is_link(page, page.html, page.text):
                links[place] = model, page
            else:
                results[place] = _result(state, model, page, page.html, page.text, page.url)
        except ClassificoogleError as error:
            results[place] = _failure(entry, error)
    if links:
        with state.waiting():
            for place, fetch in _fetch_all(state, {at: page for at, (_, page) in links.items()}):
                try:
                    results[place] = _fetched_result(state, *links[place], fetch)
                except ClassificoogleError as error:
                    results[place] = _failure(entries[place], error)
    late = ClassificoogleError(
        "timeout",
        f"The batch's {BATCH_FETCH_SECONDS} seconds for fetching ran out. Send this page again.",
    )
    return {
        "results": [results.get(at) or _failure(entry, late) for at, entry in enumerate(entries)]
    }


def _is_link(page: PageOptions, html: bytes | str | None, text: str | None) -> bool:
    if html is None and text is None and page.url is None:
        raise ClassificoogleError("bad_request", "Give html, text or a url.")
    return html is None and text is None


def _fetch(state: Service, page: PageOptions) -> Future[Fetched]:
    return state.background.submit(state.background.fetcher.fetch(page.url or ""))


def _fetch_all(
    state: Service, pages: Mapping[int, PageOptions]
) -> Iterator[tuple[int, Future[Fetched]]]:
    """Each fetch as it ends, until the deadline. Only a window of pages is ever in memory."""
    deadline = time.monotonic() + BATCH_FETCH_SECONDS
    queued = iter(pages.items())
    running: dict[Future[Fetched], int] = {}
    try:
        while (seconds := deadline - time.monotonic()) > 0:
            for place, page in islice(queued, BATCH_FETCHES - len(running)):
                running[_fetch(state, page)] = place
            if not running:
                return
            for fetch in wait(running, seconds, FIRST_COMPLETED).done:
                yield running.pop(fetch), fetch
    finally:
        for fetch in running:
            fetch.cancel()


def _fetched_result(
    state: Service, model: Model, page: PageOptions, fetch: Future[Fetched]
) -> Json:
    fetched = fetch.result()
    with state.reading:
        reject_junk(fetched)
    return _result(state, model, page, fetched.html, None, fetched.url)


def _result(
    state: Service,
    model: Model,
    page: PageOptions,
    html: bytes | str | None,
    text: str | None,
    url: str | None,
) -> Json:
    with state.reading:
        result = model.classify(
            html,
            url,
            text=text,
            top=page.top,
            explain=bool(page.explain),
            strictness=page.strictness,
        ).to_dict()
        if page.include_text:
            read = read_page(html, text)
            result["page"] = {
                "title": read.title,
                "description": read.description,
                "text": read.body,
            }
    result["id"] = page.id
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
