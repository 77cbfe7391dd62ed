"""The types of the routes for review and feedback."""

from typing import Literal

from pydantic import Field

from classificoogle.engine.corpus.search import MAX_RESULTS
from classificoogle.service.schemas.common import Figure, Label, Name, PageId, Schema
from classificoogle.service.schemas.corpora import ChosenAs

MAX_QUEUE_SIZE = 100

QueueName = Literal["uncertain", "suspect", "disputed"]


class ReviewQuery(Schema):
    queue: QueueName = "uncertain"
    """Unlabelled pages, the most telling first and some at random; likely wrong labels; or pages
    on which a model differs from the language model that labelled them."""
    offset: int = Field(0, ge=0, le=MAX_RESULTS - MAX_QUEUE_SIZE)
    size: int = Field(20, ge=0, le=MAX_QUEUE_SIZE)


class Suggestion(Schema):
    id: str
    url: str | None
    file: str | None
    title: str
    snippet: str
    category: str | None
    """What the model suggests."""
    confidence: float | None
    uncertain: bool
    uncertain_because: str | None
    categories: list[str]
    reliable_category: str | None
    label: str | list[str] | None
    """What the page has now."""
    teacher: str | None
    """The language model that gave `label`. With no label, it answered "none of these"."""
    chosen_as: ChosenAs
    """Why it is in the queue. Send it back with the feedback."""
    revision: str
    """Send it back too."""


class Queue(Schema):
    total: int
    pages: list[Suggestion]


class Reviewer(Schema):
    reviewer: Name
    """Any name that no other reviewer uses."""
    queue: QueueName = "uncertain"
    size: int = Field(default=5, ge=0, le=MAX_QUEUE_SIZE)
    holding: list[PageId] = Field(default=[], max_length=1000)
    """The pages that they still have at hand. Their other holds end."""
    skipped: list[PageId] = Field(default=[], max_length=MAX_RESULTS)


class Preparation(Schema):
    stage: str
    done: int
    total: int | None


class Handed(Queue):
    with_others: int
    """Of the total, so many are held for other reviewers."""
    preparing: Preparation | None
    """Set while the most telling pages are being chosen. Those given meanwhile are less so."""


class Feedback(Schema):
    """Name a stored page by `id` or `url`. One that is not stored yet needs `html` or `text`."""

    corpus: Name | None = None
    """By default that of the default model, else the only one."""
    id: PageId | int | None = None
    """As the corpus shows it, which may differ from the id in the page's source.

    Beside `html` or `text`, it names a stored page only if that has the same URL or nearly the same
    text, or if the id is a UUID or a hash. Otherwise a page is added.
    """
    url: PageId | None = None
    category: Label | None
    """The right category, or a list of all that apply. Null withdraws a correction."""
    html: str | None = None
    text: str | None = None
    chosen_as: ChosenAs | None = None
    """As the review queue gave it. Of reviewed pages, only `random` ones measure accuracy."""
    revision: Name | None = None
    """Of the page as the person saw it. If that has changed, the answer is `label_changed`."""
    reviewer: Name | None = None
    """With it, an answer whose reply was lost can be sent again, and replaces the first."""


class Undoing(Schema):
    corpus: Name | None = None
    id: PageId
    revision: Name
    """As the answer that is to be undone gave it."""
    reviewer: Name | None = None
    """To hold the page for. By default the hold that the answer ended comes back.

    With it, the request can be sent again if its reply was lost.
    """


class Measurement(Schema):
    version: str
    active: bool
    labels: int
    metric: Literal["accuracy", "micro_f1"]
    """What `accuracy` is. Micro-F1 is for several labels a page."""
    accuracy: float | None
    """Null with too few pages that were not picked."""
    interval: list[float] | None
    measured_on: int
    agreement: Figure | None
    """With the language model that labelled its pages. It is not accuracy."""


class Learning(Schema):
    model: str | None
    """The model that was trained on this corpus."""
    classifier: str | None
    """The `NAME@VERSION` that classifies it, which may be another's."""
    categories: list[str]
    """By name, and then those that answers have made, oldest first."""
    answers: int
    awaiting: int
    """Answers given since the active version of `model` was trained."""
    withdrawn: int
    """Answers that this version has learned, and that have been taken back."""
    needed: int | None
    """Further answers before a training can measure accuracy. Null if it takes more pages."""
    checked: dict[str, int]
    """For the queues `suspect` and `disputed`, the labels that a training has checked."""
    curve: list[Measurement]
    """Each version, oldest first."""
