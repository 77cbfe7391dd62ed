"""The types of the routes that let a language model label pages."""

from typing import Annotated, Any, Literal

from pydantic import ConfigDict, Field

from classificoogle.service.schemas.common import Descriptions, Figure, Schema


class Teacher(Schema):
    """Both are null unless the service's settings name one."""

    model: str | None
    host: str | None
    """Where pages are sent."""


class Assignment(Schema):
    """Give `categories` or `rubric`."""

    # Refused rather than ignored: a server, a model or a key is for the settings alone to name.
    model_config = ConfigDict(extra="forbid")

    categories: Literal["general"] | Annotated[Descriptions, Field(max_length=2000)] | None = None
    """A description, which may be empty, for each name. One will do, beside "none of these"."""
    rubric: str | None = Field(default=None, max_length=100_000)
    """What earns a page which score."""
    multi_label: bool = False
    """A page may get several categories."""
    pages: int = Field(default=1000, ge=1, le=1_000_000)
    """The most to ask about in all. Earlier answers of this model to this question count."""


class LastAssignment(Schema):
    assignment: dict[str, Any] | None
    """The request whose answers the corpus got last, with the names that categories have now."""


class Plan(Schema):
    prompt: str
    """As it would be sent for one of the pages."""
    pages: int
    """Those that would be sent, which have no answer yet."""
    input_tokens: int
    """An estimate, for all of them."""
    replaces: int
    """The corpus's answers of another model or to another question, which would be dropped."""


class Forgotten(Schema):
    dropped: dict[str, int]
    """Answers, by language model."""


class Round(Schema):
    asked: int
    """Pages so far."""
    agreement: Figure | None
    """Of a model that has learned their answers, on held-out random pages. It is not accuracy."""


class Taught(Schema):
    """Of `label`."""

    model: str
    budget: int
    asked: int
    """In all. Those that are `reused` were paid for before."""
    reused: int
    none_of_these: int
    unusable: int
    problems: dict[str, int]
    """The unusable answers, by reason."""
    prompt_tokens: int
    completion_tokens: int
    rounds: list[Round]
    replaced: int
    """Answers of another model or to another question, which were dropped."""


class Checked(Schema):
    """Against people's labels, on the same pages."""

    teacher: Figure
    student: Figure


class Teaching(Schema):
    models: list[str]
    labelled: int
    """Its training pages that are model-labelled."""
    none_of_these: int
    agreement: Figure | None
    """With the teacher, on held-out random pages. It is not accuracy."""
    against_people: Checked | None
    rounds: list[Round] = Field(default=[])
    """Only from `fit --teacher`."""
