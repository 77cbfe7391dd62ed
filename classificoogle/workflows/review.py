"""Reviewing: which pages a person gets, and their answers."""

from classificoogle.context import Context
from classificoogle.domain.errors import ClassificoogleError
from classificoogle.domain.labels import UNCERTAIN, Label, categories_in, label_of
from classificoogle.domain.page import Page
from classificoogle.domain.progress import counting
from classificoogle.engine.corpus.corrections import UNSEEN, Seen, add_corrected, correct, find_page
from classificoogle.engine.corpus.doubtful import refuse_shared_id
from classificoogle.engine.corpus.holds import HeldPages, Reviewer, hold_pages
from classificoogle.engine.corpus.label_kind import require_categories
from classificoogle.engine.corpus.predictions import confidences
from classificoogle.engine.corpus.queries import LABELLED, SET_ASIDE, WAITING
from classificoogle.engine.corpus.review import (
    FEWEST_TO_CHOOSE_FROM,
    QUEUES,
    Queue,
    count_pickable,
    count_ranked,
    is_in_random_sample,
    queue_basis,
    rank_pages,
)
from classificoogle.engine.corpus.store import Corpus
from classificoogle.jobs.control import ensure_job
from classificoogle.jobs.record import Job
from classificoogle.reading.cleaning import check_label
from classificoogle.reading.reader import read_page
from classificoogle.workflows.relabelling import present_names
from classificoogle.workflows.searching import current_version

# So many pages are ranked at once. Once fewer than the second number wait, others are chosen.
_RANKED, _FEWEST_RANKED = 250, 20
_MOST_WAITING, _MOST_LABELLED = 4000, 2000
_SECONDS_TO_WAIT = 45


def list_queue(context: Context, name: str, kind: str, offset: int, size: int) -> Queue:
    require_categories(corpus := context.corpus(name), "Review")
    if not (size and kind == UNCERTAIN):
        return QUEUES[kind](corpus, offset, size)
    current = current_version(context, corpus)
    _prepare_queue(context, corpus, _SECONDS_TO_WAIT)
    return _suggested_by(current, QUEUES[kind](corpus, offset, size))


def take_pages(
    context: Context, name: str, kind: str, reviewer: Reviewer, size: int
) -> tuple[HeldPages, Job | None]:
    """Also the job that is choosing better pages, if one runs. This does not wait for it."""
    require_categories(corpus := context.corpus(name), "Review")
    if not (size and kind == UNCERTAIN):
        return hold_pages(corpus, kind, reviewer, size), None
    current, job = current_version(context, corpus), _prepare_queue(context, corpus, 0)
    handed = hold_pages(corpus, kind, reviewer, size)
    return handed._replace(queue=_suggested_by(current, handed.queue)), job


def _suggested_by(version: str | None, queue: Queue) -> Queue:
    hits = [hit.unanswered() if hit.is_outdated(version) else hit for hit in queue.hits]
    return queue._replace(hits=hits)


def _prepare_queue(context: Context, corpus: Corpus, seconds: float) -> Job | None:
    """See to it that the head of the queue suits the corpus's pages and model, as they are now.

    Returns the job that chooses those pages, if it has not ended within so many seconds.
    """
    if corpus.count(WAITING) <= FEWEST_TO_CHOOSE_FROM or not count_pickable(corpus):
        return None
    given, left = count_ranked(corpus, queue_basis(corpus))
    if given and (left >= _FEWEST_RANKED or given < _RANKED):
        return None
    return ensure_job(context, "choose_pages", corpus.name, seconds)


def choose_pages(context: Context, name: str) -> None:
    """Rank the pages that would teach most: varied ones, and doubtful ones if known."""
    from classificoogle.exploration.subjects import read_subjects
    from classificoogle.exploration.variety import most_informative, uncertainties

    corpus = context.corpus(name)
    basis = queue_basis(corpus)
    labelled = corpus.sample(_MOST_LABELLED, {"bool": {"filter": LABELLED, "must_not": SET_ASIDE}})
    keys = [*corpus.sample(_MOST_WAITING, WAITING), *labelled]
    pages = counting(corpus.pages(keys), context.progress, "Reading pages", len(keys))
    subjects = read_subjects(pages, context.progress)
    context.progress("Choosing pages")
    doubts = uncertainties(subjects.pages, confidences(corpus, keys))
    may_pick = [not (page.label or is_in_random_sample(page)) for page in subjects.pages]
    known = [bool(page.label) for page in subjects.pages]
    chosen = most_informative(subjects.vectors, known, may_pick, doubts, _RANKED)
    rank_pages(corpus, [subjects.pages[place].key for place in chosen], basis)


def give_feedback(
    context: Context,
    corpus: str,
    page: Page,
    category: Label | None,
    chosen_as: str | None = None,
    seen: Seen = UNSEEN,
) -> Page:
    """Correct the stored page with this id or URL, or else store this one. None takes it back."""
    target = context.corpus(corpus)
    if category:
        require_categories(target, "Feedback")
        category = label_of(map(present_names(target), categories_in(check_label(category))))
    if page.id and not (page.url or page.has_content or seen.revision):
        refuse_shared_id(target, page.id)
    if page.id or page.url:
        try:
            return correct(target, find_page(target, page).id or "", category, chosen_as, seen)
        except ClassificoogleError as error:
            if error.code != "page_not_found" or category is None:
                raise
            if not page.has_content:
                message = f"{error.message} To add it, send its html or text too."
                raise ClassificoogleError("page_not_found", message) from error
    if not page.has_content or category is None:
        raise ClassificoogleError(
            "bad_request", "Give a stored page's id or url, or a category with html or text."
        )
    read_page(page.html, page.text)  # One with no text would be stored only to be set aside.
    return add_corrected(target, page, category, seen)
