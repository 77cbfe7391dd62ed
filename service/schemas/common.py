"""Common types, and those of classifying. /openapi.json is made from them and their docstrings."""

from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field

from classificoogle.domain.labels import MAX_CATEGORY_LENGTH
from classificoogle.domain.names import MAX_NAME_LENGTH, NAME_PATTERN

MAX_BATCH_PAGES = 1000

Name = Annotated[str, Field(pattern=f"^{NAME_PATTERN}$", max_length=MAX_NAME_LENGTH)]
Reference = Annotated[
    str, Field(pattern=f"^{NAME_PATTERN}(@{NAME_PATTERN})?$", max_length=2 * MAX_NAME_LENGTH + 1)
]
Category = Annotated[str, Field(min_length=1, max_length=MAX_CATEGORY_LENGTH)]
Label = Category | Annotated[list[Category], Field(min_length=1, max_length=1000)]
# The built-in list of topics, or a description, which may be empty, for each name.
Descriptions = dict[Category, Annotated[str, Field(max_length=2000)]]
Categories = Literal["general"] | Annotated[Descriptions, Field(min_length=2, max_length=2000)]
PageId = Annotated[str, Field(min_length=1, max_length=8192)]


class Schema(BaseModel):
    model_config = ConfigDict(use_attribute_docstrings=True)


class FieldError(Schema):
    field: str
    """Its place in the request, as in groups.0.name."""
    rule: str
    """The one that it breaks, as in string_too_long."""
    limit: float | None


class Problem(Schema):
    """An error, as RFC 9457 describes."""

    type: str
    title: str
    status: int
    detail: str
    """What happened and what to do."""
    code: str
    """Stable: programs should look at this."""
    request_id: str
    errors: list[FieldError] = []
    """Only for a request that does not fit its schema."""


class Fault(Schema):
    code: str
    message: str


class Figure(Schema):
    """How well two sets of answers match."""

    measure: Literal["share", "micro_f1", "spearman"]
    value: float
    interval: list[float]
    """Of 95%."""
    pages: int


class Options(Schema):
    model: Reference | None = None
    """NAME or NAME@VERSION. Without it, the default model answers."""
    top: int | None = Field(default=None, ge=1)
    """Keep this many of the best scores."""
    explain: bool | None = False
    """Add `evidence`."""
    evidence_for: Category | None = None
    """Add `evidence`, for this category and not for the best."""
    strictness: float | None = Field(default=None, ge=0, le=1)
    """A higher value flags more answers as uncertain; 0.5 by default."""
    include_text: bool | None = False
    """Add `page`: the text that was read."""
    counted: bool | None = True
    """False leaves the page out of the metrics, and of the model's share of uncertain pages."""


class PageOptions(Options):
    id: str | int | None = None
    """Comes back in the result."""
    url: str | None = None
    """Fetched when it is all that is given. Beside a page it is only context."""


class ClassifyRequest(PageOptions):
    """Give `html`, `text` or `url`."""

    html: str | None = None
    text: str | None = None


class Upload(PageOptions):
    file: bytes
    """An HTML file."""


class BatchRequest(Options):
    """The options hold for each page that does not have its own."""

    pages: list[ClassifyRequest] = Field(max_length=MAX_BATCH_PAGES)


class Score(Schema):
    category: str
    score: float


class Evidence(Schema):
    term: str
    where: str
    weight: float


class ModelVersion(Schema):
    name: str
    version: str


class PageText(Schema):
    title: str
    description: str
    text: str


class Result(Schema):
    category: str | None
    """Always the best guess. Null only from a model of scores."""
    confidence: float | None
    """A probability; for centroid and kmeans a cosine. Null only from a model of scores."""
    score: float | None = None
    """Only from a model of scores, whose `categories` and `scores` are empty."""
    uncertain: bool
    """True says not to rely on the answer."""
    uncertain_because: str | None
    """`close_call`, `off_topic`, `unknown_words`, `too_little_text`, or the code of junk."""
    categories: list[str]
    """All that apply, best first."""
    reliable_category: str | None
    """The deepest level of `category` that can be relied on."""
    category_id: str | None = None
    """Only from a model whose categories file gave ids, and null for a category without one."""
    category_ids: list[str | None] = []
    """Likewise, in the order of `categories`."""
    reliable_category_id: str | None = None
    scores: list[Score]
    evidence: list[Evidence] = []
    id: str | int | None
    url: str | None
    """For a fetched page, the URL after redirects."""
    rendered: bool = False
    """Only for a page that was opened in a browser."""
    model: ModelVersion
    page: PageText | None = None


class Failure(Schema):
    id: str | int | None
    error: Fault


class BatchResults(Schema):
    results: list[Result | Failure]
    """One for each page, in order."""
