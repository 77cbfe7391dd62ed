"""The routes for review and feedback."""

from classificoogle.domain.errors import ClassificoogleError
from classificoogle.domain.labels import stored_label
from classificoogle.domain.page import Page
from classificoogle.engine.corpus.corrections import Seen, undo
from classificoogle.engine.corpus.holds import Reviewer
from classificoogle.engine.corpus.review import Queue
from classificoogle.service.http.routing import Blueprint
from classificoogle.service.routes.corpora import page_label
from classificoogle.service.routes.operations import Json, Operation
from classificoogle.service.schemas import review as schemas
from classificoogle.service.schemas.corpora import PageLabel
from classificoogle.service.serving.state import service
from classificoogle.workflows import review as workflow
from classificoogle.workflows.learning import learning

blueprint = Blueprint("review")


@Operation(
    blueprint,
    "GET",
    "/corpora/<name>/review",
    query=schemas.ReviewQuery,
    answer=schemas.Queue,
    waits=True,
)
def get_review_queue(name: str, query: schemas.ReviewQuery) -> Json:
    """List the pages most worth a person's look.

    After a training, or a load of many pages, it waits up to 45 seconds for those to be chosen.
    """
    return _queue(
        workflow.list_queue(service().context, name, query.queue, query.offset, query.size)
    )


@Operation(
    blueprint,
    "POST",
    "/corpora/<name>/review",
    body=schemas.Reviewer,
    answer=schemas.Handed,
    changes=True,
    waits=True,
)
def take_pages_to_review(name: str, body: schemas.Reviewer) -> Json:
    """Hand a reviewer the next pages, which no other reviewer gets for ten minutes."""
    reviewer = Reviewer(body.reviewer, body.holding, body.skipped)
    handed, job = workflow.take_pages(service().context, name, body.queue, reviewer, body.size)
    preparing = job and {field: getattr(job, field) for field in schemas.Preparation.model_fields}
    return _queue(handed.queue) | {"with_others": handed.with_others, "preparing": preparing}


@Operation(blueprint, "GET", "/corpora/<name>/learning", answer=schemas.Learning, waits=True)
def get_learning(name: str) -> Json:
    """Show how many answers await training, and how accuracy has grown with labels."""
    found = learning(service().context, name)
    return found._asdict() | {"curve": [each._asdict() for each in found.curve]}


@Operation(
    blueprint,
    "POST",
    "/feedback",
    body=schemas.Feedback,
    answer=PageLabel,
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
    label, seen = stored_label(body.category), Seen(body.revision, body.reviewer)
    stored = workflow.give_feedback(state.context, corpus.name, page, label, body.chosen_as, seen)
    return page_label(corpus, stored)


@Operation(
    blueprint,
    "POST",
    "/feedback/undo",
    body=schemas.Undoing,
    answer=PageLabel,
    changes=True,
    waits=True,
)
def undo_feedback(body: schemas.Undoing) -> Json:
    """Take an answer back, and bring back the one before it, unless another has followed."""
    corpus = service().corpus(body.corpus)
    return page_label(corpus, undo(corpus, body.id, Seen(body.revision, body.reviewer)))


def _queue(queue: Queue) -> Json:
    fields = [field for field in schemas.Suggestion.model_fields if field != "chosen_as"]
    pages = [
        {field: getattr(hit, field) for field in fields} | {"chosen_as": chosen_as}
        for hit, chosen_as in zip(queue.hits, queue.chosen_as, strict=True)
    ]
    return {"total": queue.total, "pages": pages}
