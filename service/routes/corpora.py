"""The routes for corpora, their pages, review and feedback."""

from contextlib import suppress
from typing import Any

from flask import Blueprint

from classificoogle.domain.errors import ClassificoogleError
from classificoogle.domain.page import Page
from classificoogle.engine.corpus import review
from classificoogle.engine.corpus.documents import StoredPage
from classificoogle.engine.corpus.store import Corpus, list_corpora
from classificoogle.reading.page import read_page
from classificoogle.service.routes.operations import Operation
from classificoogle.service.schemas import corpora as schemas
from classificoogle.service.serving.state import service

Json = dict[str, Any]

blueprint = Blueprint("corpora", __name__)

_QUEUES = {"uncertain": review.uncertain_pages, "suspect": review.suspect_labels}


@Operation(blueprint, "GET", "/corpora", answer=schemas.Corpora, waits=True)
def list_all_corpora() -> Json:
    """List the corpora, with their pages by category."""
    state = service()
    names = list_corpora(state.engine)
    summaries = [state.corpus(name).summary()._asdict() for name in names]
    return {"corpora": summaries, "default": state.default_corpus(names)}


@Operation(blueprint, "GET", "/corpora/<name>", answer=schemas.Corpus, waits=True)
def get_corpus(name: str) -> Json:
    """Show one corpus."""
    return service().corpus(name).summary()._asdict()


@Operation(
    blueprint,
    "GET",
    "/corpora/<name>/page",
    query=schemas.PageQuery,
    answer=schemas.StoredPage,
    waits=True,
)
def get_page(name: str, query: schemas.PageQuery) -> Json:
    """Show a stored page."""
    state = service()
    corpus = state.corpus(name)
    page = corpus.page(query.id)
    shown = {"title": page.title, "description": "", "text": ""}
    with state.reading, suppress(ClassificoogleError):  # `set_aside` says why it has no text.
        read = read_page(page.html, page.text)
        shown |= {"description": read.description, "text": page.text or read.body}
    others = {key: getattr(page, key) for key in ("html", "site", "split", "set_aside", "restored")}
    return _label(corpus, page) | shown | others


@Operation(
    blueprint,
    "GET",
    "/corpora/<name>/review",
    query=schemas.ReviewQuery,
    answer=schemas.Queue,
    waits=True,
)
def get_review_queue(name: str, query: schemas.ReviewQuery) -> Json:
    """List the pages most worth a person's look."""
    queue = _QUEUES[query.queue](service().corpus(name), query.offset, query.size)
    fields = schemas.Suggestion.model_fields
    pages = [{field: getattr(hit, field) for field in fields} for hit in queue.hits]
    return {"total": queue.total, "pages": pages}


@Operation(
    blueprint,
    "POST",
    "/feedback",
    body=schemas.Feedback,
    answer=schemas.PageLabel,
    changes=True,
    waits=True,
)
def give_feedback(body: schemas.Feedback) -> Json:
    """Accept or correct a page's category.

    The correction is stored in the corpus, outlives a reload of the page's source, and counts in
    the next training. Nothing is fetched.
    """
    page_id = None if body.id is None else str(body.id)
    has_content = body.html is not None or body.text is not None
    if body.html is not None and body.text is not None:
        raise ClassificoogleError("bad_request", "Give html or text, not both.")
    corpus = service().corpus(body.corpus)
    if known_as := page_id or body.url:
        try:
            return _label(corpus, review.correct(corpus, known_as, body.category))
        except ClassificoogleError as error:
            if error.code != "page_not_found" or body.category is None:
                raise
            if not has_content:
                message = f"{error.message} To add it, send its html or text too."
                raise ClassificoogleError("page_not_found", message) from error
    if not has_content or body.category is None:
        raise ClassificoogleError(
            "bad_request", "Give a stored page's id or url, or a category with html or text."
        )
    with service().reading:
        read_page(body.html, body.text)  # One with no text would be stored only to be set aside.
    page = Page(html=body.html, text=body.text, url=body.url, id=page_id)
    return _label(corpus, review.add_corrected(corpus, page, body.category))


def _label(corpus: Corpus, page: StoredPage) -> Json:
    return {
        "corpus": corpus.name,
        "id": page.id,
        "url": page.url,
        "category": page.category,
        "correction": page.correction,
        "label": page.label,
    }
