"""The types of POST /test."""

from typing import Annotated, Any

from pydantic import Field

from classificoogle.domain.scores import LARGEST_SCORE
from classificoogle.service.schemas.common import (
    MAX_BATCH_PAGES,
    Category,
    Label,
    Name,
    Reference,
    Schema,
)

Number = Annotated[float, Field(ge=-LARGEST_SCORE, le=LARGEST_SCORE)]


class LabelledPage(Schema):
    """Give `html` or `text`, and `category` or `score`. Nothing is fetched."""

    category: Label | None = None
    score: Number | None = None
    html: str | None = None
    text: str | None = None
    url: str | None = None
    id: str | int | None = None


class WantedPrecision(Schema):
    category: Category
    precision: float = Field(gt=0, le=1)


class Trial(Schema):
    """Give `corpus` or `pages`."""

    models: list[Reference] = Field(min_length=1, max_length=2)
    corpus: Name | None = None
    """Its pages marked `test`, or else those that neither model was trained on."""
    pages: list[LabelledPage] | None = Field(default=None, max_length=MAX_BATCH_PAGES)
    precision: WantedPrecision | None = None
    min_score: Number | None = None
    """For models of scores: the cut at which precision and recall are measured."""
    strictness: float | None = Field(default=None, ge=0, le=1)


class Difference(Schema):
    accuracy: float
    """The second model's less the first's."""
    interval: list[float]


class RankDifference(Schema):
    spearman: float
    """The second model's less the first's."""
    interval: list[float]


class ChangedAnswer(Schema):
    id: str
    url: str | None
    file: str | None
    label: str | list[str]
    first: str | None
    second: str | None
    first_categories: list[str]
    second_categories: list[str]


class Scorecard(Schema):
    pages: int
    trained_on: int
    """How many more were left out, as a model's training pages or near copies of them."""
    models: list[dict[str, Any]]
    """Each one's accuracy, interval, categories, confusion and calibration.

    For a model of scores: its spearman, interval, mean_error and cuts.
    """
    threshold: float | None = None
    """With `precision`: the last model's. Null if the precision is unreachable."""
    precision: float | None = None
    recall: float | None = None
    difference: Difference | RankDifference | None
    changed: int
    """So many pages got other categories from the second model. Models of scores give none."""
    changes: list[ChangedAnswer]
    """The first thousand."""
    notes: list[str]
