"""The steps from a page that a request names to its answer."""

from typing import Any

from classificoogle.domain.errors import ClassificoogleError
from classificoogle.domain.page import Page
from classificoogle.domain.result import Result
from classificoogle.domain.urls import MAX_URL_LENGTH
from classificoogle.methods.model import Model
from classificoogle.reading.limits import MAX_PAGE_BYTES
from classificoogle.reading.reader import read_page
from classificoogle.service.schemas.common import PageOptions
from classificoogle.service.serving.background import Outcome
from classificoogle.service.serving.state import Service
from classificoogle.workflows.classifying.page import Classifier

Task = tuple[Model, PageOptions, Page | Outcome]


def page_of(options: PageOptions, html: bytes | str | None, text: str | None) -> Page:
    if html is None and text is None and options.url is None:
        raise ClassificoogleError("bad_request", "Give html, text or a url.")
    if len(options.url or "") > MAX_PAGE_BYTES:
        raise ClassificoogleError("too_large", "The URL is longer than a page may be.")
    page = Page(html, text, options.url)
    # Both stay in memory while the page is fetched.
    if not page.has_content and max(len(page.url or ""), len(str(options.id))) > MAX_URL_LENGTH:
        raise ClassificoogleError(
            "too_large", f"A URL to fetch, and its id, may have {MAX_URL_LENGTH:,} characters."
        )
    return page


def result_of(state: Service, task: Task) -> Result:
    model, options, page = task
    classifier = Classifier(
        model,
        options.top,
        bool(options.explain),
        options.strictness,
        evidence_for=options.evidence_for,
    )
    return state.classify(classifier.classify, page)


def answer_of(state: Service, task: Task, classified: Result) -> dict[str, Any]:
    model, options, page = task
    result = classified.to_dict()
    if options.include_text and not isinstance(page, ClassificoogleError):
        read = read_page(page.html, page.text) if isinstance(page, Page) else page.document
        result["page"] = {"title": read.title, "description": read.description, "text": read.body}
    if getattr(page, "rendered", False):
        result["rendered"] = True
    result["id"] = options.id
    if options.counted is not False:
        state.metrics.count_page(model.info.reference, result["uncertain_because"])
    return result
