"""The types of the routes for corpora and their pages."""

from typing import Literal

from pydantic import Field

from classificoogle.service.schemas.common import Category, PageId, PageText, Reference, Schema

ChosenAs = Literal["random", "varied", "uncertain", "doubtful", "suspect", "feedback"]


class GivenScores(Schema):
    pages: int
    least: float
    mean: float
    most: float


class Corpus(Schema):
    name: str
    pages: int
    categories: dict[str, int]
    """Pages by label, corrections applied, largest first."""
    unlabelled: int
    corrected: int
    model_labelled: dict[str, int]
    """By language model, the pages whose label or score is that model's."""
    none_of_these: int
    """Of the unlabelled pages, those that such a model put in no category."""
    set_aside: dict[str, int]
    """Pages kept out of training, by reason."""
    model: str | None
    """The model that classifies these pages ahead of time."""
    multi_label: bool
    """So many pages have several categories that a model trained on it is multi-label."""
    scores: GivenScores | None
    """Set if its pages have scores. They then have no categories."""


class Corpora(Schema):
    corpora: list[Corpus]
    default: str | None
    """The corpus for requests that name none."""
    learners: dict[str, str]
    """By corpus, the model to retrain from it. The one that classifies it may be another's."""


class PageQuery(Schema):
    id: PageId
    """The page's id, or else its URL."""
    model: Reference | None = None
    """NAME or NAME@VERSION, for `renamed`."""


class TeacherAnswer(Schema):
    """What a language model said of a page. With no category and no score: "none of these"."""

    model: str
    category: str | list[str] | None
    score: float | None
    at_random: bool
    question: str
    """The same for all answers to one question."""


class PageLabel(Schema):
    corpus: str
    id: str
    url: str | None
    file: str | None
    """Its path in the folder or zip that it was loaded from."""
    category: str | list[str] | None
    """As its source gave it. Several categories are a list."""
    correction: str | list[str] | None
    label: str | list[str] | None
    """The correction, else the category, else the teacher's."""
    teacher: TeacherAnswer | None
    model_labelled: bool
    """Its label or score is the teacher's."""
    chosen_as: ChosenAs | None
    """How the page came to be corrected. It is `doubtful` from the start if `annotate` sent it."""
    revision: str
    """Changes with `category`, and with each answer that a person gives."""


class StoredPage(PageLabel, PageText):
    html: str | None
    """Null for a page that was loaded as plain text."""
    score: float | None
    """As its source gave it, in a corpus of scores."""
    site: str | None
    split: str | None
    set_aside: str | None
    """Why it is kept out of training, unless `restored`."""
    restored: bool
    grouped: bool
    """Its category is the name of a group that it was found in."""
    renamed: dict[str, str]
    """What the corpus now calls those categories of `model` that it has renamed since."""


class Relabelling(Schema):
    old: Category
    """The categories below it go with it."""
    new: Category


class Relabelled(Schema):
    pages: int
    merged: bool
    """Two categories have become one."""
    category: str
    """The new name, as the corpus spells it."""
    corpus: Corpus


class AsideQuery(Schema):
    reason: str | None = Field(None, max_length=100)
    size: int = Field(100, ge=1, le=10_000)


class AsidePage(Schema):
    id: str
    url: str | None
    file: str | None
    title: str | None
    category: str | list[str] | None
    reason: str
    duplicate_of: str | None
    model_labelled: bool


class AsidePages(Schema):
    pages: list[AsidePage]


class Restoring(Schema):
    ids: list[PageId] = Field(default=[], max_length=1000)
    reason: str | None = Field(default=None, max_length=100)
    """All that are set aside for this."""
    undo: bool = False


class Restored(Schema):
    pages: int
