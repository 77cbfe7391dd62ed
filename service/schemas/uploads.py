"""The types of the routes for uploads, and of the jobs that take one up."""

from typing import Annotated, Any, Literal

from pydantic import ConfigDict, Field

from classificoogle.domain.names import MOST_GROUPS
from classificoogle.fetching.options import MOST_SITE_PAGES, CrawlOptions
from classificoogle.indexer import sources
from classificoogle.service.schemas.common import (
    Categories,
    Category,
    Fault,
    Name,
    Reference,
    Schema,
)

Choice = Annotated[str, Field(max_length=500)]


class Request(Schema):
    # A misspelt option must not start a long job that ignores it.
    model_config = ConfigDict(extra="forbid")


class UploadQuery(Schema):
    name: str = Field("upload", max_length=1000)
    """The file's name. Its ending settles doubts about its format."""


class StoredUpload(Schema):
    id: str
    name: str
    size: int


class Columns(Request):
    """A column is a name, or a number from 1 as in "#3". Null leaves it to be found; "" is none."""

    url: Choice | None = None
    category: Choice | None = None
    html: Choice | None = None
    text: Choice | Annotated[list[Choice], Field(max_length=20)] | None = None
    """Several are joined."""
    title: Choice | None = None
    id: Choice | None = None
    score: Choice | None = None
    """In the place of `category`, and never found by itself. "" makes 641.5 a category."""
    tiers: list[Choice] = Field(default=[], max_length=20)
    """In the place of `category`: a column for each level."""
    indicators: list[Choice] = Field(default=[], max_length=1000)
    """In the place of `category`: a column for each category, with 1 where it applies."""
    sheet: Choice | None = None
    encoding: Choice | None = None
    category_separator: Annotated[str, Field(min_length=1, max_length=10)] | None = None
    multi_label: bool = False
    """The categories of several records of one page add up."""
    nested_folders: bool = False
    headed: bool = False
    """The first row is the header, even if nothing shows that."""
    missing: Choice | None = None
    """The text that stands for no value. Null means NA, NULL and the like in a table; "" none."""

    def chosen(self) -> sources.Columns:
        given = self.model_dump().items()
        chosen: dict[str, Any] = {k: tuple(v) if isinstance(v, list) else v for k, v in given}
        return sources.Columns(**chosen)


class PreviewRequest(Request):
    columns: Columns = Columns()
    labels: bool = True
    """Look for categories too, as a corpus needs."""
    corpus: str | None = None
    """Show the categories under the names that this corpus would give them."""


class Column(Schema):
    name: str
    """Empty in a table without a header."""
    choice: str | None
    """What names it in `columns`. Null where the format has none to choose from."""
    role: (
        Literal["url", "html", "text", "title", "category", "tier", "indicator", "score", "id"]
        | None
    )


class PreviewRow(Schema):
    cells: list[str]
    category: str
    """Or its score."""
    problem: str | None
    """Why it would be skipped."""


class Preview(Schema):
    format: str
    holds: Literal["links", "pages"]
    sheets: list[str]
    columns: list[Column]
    rows: list[PreviewRow]
    problem: Fault | None
    """Why the file cannot be read with these columns."""
    list_separator: str | None
    """What seems to join several categories in one cell: a value for `category_separator`."""


class Fetching(Request):
    columns: Columns = Columns()
    delay: float = Field(default=CrawlOptions().delay, ge=0, le=3600)
    """Least seconds between requests to one host. A longer one in its robots.txt wins."""
    per_host: int = Field(default=CrawlOptions().per_host, ge=1, le=32)
    """Requests at once to one host."""
    render: bool | None = None
    """Open the pages that scripts build in a browser. By default, if the service has `--render`."""


class AddRequest(Fetching):
    upload: Name


class ListRequest(Fetching):
    """Give `upload` or `corpus`."""

    upload: Name | None = None
    corpus: Name | None = None
    model: Reference | None = None
    """By default the corpus's, else the default one. With `categories`, the name of a new one."""
    categories: Categories | None = None
    """Make a model from these names first. It implies `learn`."""
    learn: bool = False
    """If the model has names and no labelled pages, use a copy that learns from the list."""
    encoder: Literal["multilingual"] | None = None
    """For that model."""
    site_pages: int = Field(default=1, ge=1, le=MOST_SITE_PAGES)
    """Judge a link by so many pages: its own, and others of its site that it leads to."""


class DiscoverRequest(Request):
    groups: int | None = Field(default=None, ge=2, le=MOST_GROUPS)
    encoder: Literal["multilingual", "none"] | None = None


class GroupName(Request):
    group: int = Field(ge=0)
    """Its place among the job's groups, from 0."""
    name: Category


class AcceptRequest(Request):
    groups: list[GroupName] = Field(max_length=MOST_GROUPS)
    """Those of one name are merged, and those left out are dropped, even if accepted before."""
    revision: Name | None = None
    """Of the names as the person saw them. If they have changed, the answer is `label_changed`."""


class AcceptedGroup(Schema):
    name: str | None
    """Null if it has not been accepted."""
    pages: int
    """So many pages have that name, or would get it."""


class Acceptance(Schema):
    groups: list[AcceptedGroup]
    """In the order of the job's groups."""
    is_accepted: bool
    """Whether any of them has ever labelled a page."""
    revision: str
