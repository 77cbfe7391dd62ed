"""The routes for corpora, their pages, review and feedback."""

from contextlib import suppress

from flask import Blueprint

from classificoogle.domain.errors import ClassificoogleError
from classificoogle.domain.labels import stored_label
from classificoogle.domain.page import Page
from classificoogle.engine.corpus import review
from classificoogle.engine.corpus.store import Corpus
from classificoogle.reading.reader import read_page
from classificoogle.service.routes.operations import Json, Operation
from classificoogle.service.schemas import corpora as schemas
from classificoogle.service.serving.state import service
from classificoogle.workflows import review as workflow
from classificoogle.workflows.corpora import list_corpora
from classificoogle.workflows.relabelling import relabel

blueprint = Blueprint("corpora", __name__)

_QUEUES = {"uncertain": review.uncertain_pages, "suspect": review.suspect_labels}


@Operation(blueprint, "GET", "/corpora", answer=schemas.Corpora, waits=True)
def list_all_corpora() -> Json:
    """List the corpora, with their pages by category."""
    state = service()
    corpora = {summary.name: summary._asdict() for summary in list_corpora(state.context)}
    return {"corpora": list(corpora.values()), "default": state.default_corpus(list(corpora))}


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
    others = {key: getattr(page, key) for key in ("html", "set_aside", "restored")}
    return _label(corpus, page) | shown | others | page.labels._asdict()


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
    fields = [field for field in schemas.Suggestion.model_fields if field != "chosen_as"]
    pages = [
        {field: getattr(hit, field) for field in fields} | {"chosen_as": chosen_as}
        for hit, chosen_as in zip(queue.hits, queue.chosen_as, strict=True)
    ]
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
    if body.html is not None and body.text is not None:
        raise ClassificoogleError("bad_request", "Give html or text, not both.")
    state = service()
    corpus = state.corpus(body.corpus)
    page = Page(body.html, body.text, body.url, None if body.id is None else str(body.id))
    label = stored_label(body.category)
    stored = workflow.give_feedback(state.context, corpus.name, page, label, body.chosen_as)
    return _label(corpus, stored)


@Operation(
    blueprint,
    "POST",
    "/corpora/<name>/relabel",
    body=schemas.Relabelling,
    answer=schemas.Relabelled,
    changes=True,
    waits=True,
)
def relabel_corpus(name: str, body: schemas.Relabelling) -> Json:
    """Rename a category, move it to another level, or merge it into another.

    The choice outlives a reload of the pages' source. Models keep their names until retrained.
    """
    done = relabel(service().context, name, body.old, body.new)
    return done._asdict() | {"corpus": done.corpus._asdict()}


def _label(corpus: Corpus, page: Page) -> Json:
    return {
        "corpus": corpus.name,
        "id": page.id,
        "url": page.url,
        "category": page.labels.category,
        "correction": page.labels.correction,
        "label": page.labels.label,
        "chosen_as": page.chosen_as,
    }
