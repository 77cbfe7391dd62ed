"""The types of the routes for corpora, review and feedback."""

from typing import Literal

from pydantic import Field

from classificoogle.engine.corpus.search import MAX_RESULTS
from classificoogle.service.schemas.common import Category, Label, Name, PageId, PageText, Schema

MAX_QUEUE_SIZE = 100

ChosenAs = Literal["random", "uncertain", "suspect", "feedback"]


class Corpus(Schema):
    name: str
    pages: int
    categories: dict[str, int]
    """Pages by label, corrections applied, largest first."""
    unlabelled: int
    corrected: int
    set_aside: dict[str, int]
    """Pages kept out of training, by reason."""
    model: str | None
    """The model that classifies these pages ahead of time."""
    multi_label: bool
    """Some page has several categories."""


class Corpora(Schema):
    corpora: list[Corpus]
    default: str | None
    """The corpus for requests that name none."""


class PageQuery(Schema):
    id: PageId
    """The page's id, or else its URL."""


class PageLabel(Schema):
    corpus: str
    id: str
    url: str | None
    category: str | list[str] | None
    """As its source gave it. Several categories are a list."""
    correction: str | list[str] | None
    label: str | list[str] | None
    """The correction, else the category."""
    chosen_as: ChosenAs | None
    """How the page came to be corrected."""


class StoredPage(PageLabel, PageText):
    html: str | None
    """Null for a page that was loaded as plain text."""
    site: str | None
    split: str | None
    set_aside: str | None
    """Why it is kept out of training, unless `restored`."""
    restored: bool


class ReviewQuery(Schema):
    queue: Literal["uncertain", "suspect"] = "uncertain"
    """Unlabelled pages, least certain first and some at random; or likely wrong labels."""
    offset: int = Field(0, ge=0, le=MAX_RESULTS - MAX_QUEUE_SIZE)
    size: int = Field(20, ge=0, le=MAX_QUEUE_SIZE)


class Suggestion(Schema):
    id: str
    url: str | None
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
    chosen_as: ChosenAs
    """Why it is in the queue. Send it back with the feedback."""


class Queue(Schema):
    total: int
    pages: list[Suggestion]


class Feedback(Schema):
    """Name a stored page by `id` or `url`. One that is not stored yet needs `html` or `text`."""

    corpus: Name | None = None
    """By default that of the default model, else the only one."""
    id: PageId | int | None = None
    url: PageId | None = None
    category: Label | None
    """The right category, or a list of all that apply. Null withdraws a correction."""
    html: str | None = None
    text: str | None = None
    chosen_as: ChosenAs | None = None
    """As the review queue gave it. Of reviewed pages, only `random` ones measure accuracy."""


class Relabelling(Schema):
    old: Category
    """The categories below it go with it."""
    new: Category


class Relabelled(Schema):
    pages: int
    merged: bool
    """Two categories have become one."""
    corpus: Corpus
