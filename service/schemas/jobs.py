"""The types of the routes for jobs, and of what each kind of job ends with."""

from typing import Literal

from pydantic import Field

from classificoogle.jobs.kinds import LISTED_KINDS
from classificoogle.service.schemas.common import Category, Fault, ModelVersion, Schema
from classificoogle.service.schemas.corpora import Relabelled
from classificoogle.service.schemas.teacher import Taught


class Reason(Schema):
    code: str
    count: int
    examples: list[str]


class Added(Schema):
    """Of `add_pages`."""

    stored: int
    """Records whose page is in the corpus now."""
    skipped: list[Reason]
    """The others. The job's file lists each one."""
    set_aside: dict[str, int]
    """In the whole corpus."""
    notes: list[str]


class RowCount(Schema):
    category: str
    count: int
    uncertain: int


class RowScores(Schema):
    least: float
    mean: float
    most: float


class Labelled(Schema):
    """Of `classify`."""

    model: ModelVersion
    rows: int
    uncertain: int
    categories: list[RowCount]
    failures: list[Reason]
    notes: list[str]
    learned_from: int = 0
    """So many of the list's pages. If any, that version of `model` is the job's, and not stored."""
    scores: RowScores | None = None
    """Only from a model of scores, whose `categories` are empty."""
    read: list[str] = Field(default=[])
    """What was read from the upload, and what was passed over."""
    failed_links: int = 0
    """So many different links would be fetched again by a retry."""


class Exported(Schema):
    """Of `export`."""

    exported: int


class Example(Schema):
    id: str
    url: str | None
    file: str | None = None
    title: str


class Group(Schema):
    name: str
    terms: list[str]
    size: int
    typical: int
    """So many of its pages are labelled if it is accepted."""
    examples: list[Example]


class Discovered(Schema):
    """Of `discover`."""

    groups: list[Group]
    encoder: str | None
    notes: list[str]


class Accepted(Schema):
    """Of `accept_groups`."""

    labelled: int


class Trained(Schema):
    """Of `train`."""

    notes: list[str]
    """What it left out or did differently, answers included."""
    warnings: list[str]


class Job(Schema):
    id: str
    workflow: Literal[LISTED_KINDS]  # type: ignore[valid-type]
    state: Literal["running", "done", "failed"]
    corpus: str
    """Empty for a job that classifies an upload."""
    name: str
    """Of the model that it trains or classifies with; else empty."""
    method: str
    """Empty but for a training. If none was named, `automatic` until the model is stored."""
    source: str | None
    """The name of its upload."""
    stage: str
    """In words, for people."""
    done: int
    total: int | None
    """The steps of this stage, where they are known."""
    version: str | None
    """Set once the new version is the active one."""
    pinned: bool
    """This service was started with one version of that model, and goes on serving that."""
    stored_version: str | None
    """Set once it is stored, whether it serves or not."""
    held_back: str | None
    """If it does not serve for being clearly worse: why, in words."""
    result: (
        Added | Labelled | Exported | Discovered | Accepted | Relabelled | Taught | Trained | None
    )
    """Lists of jobs leave it out."""
    files: list[str]
    can_retry: bool
    error: Fault | None
    created: str
    updated: str


class JobsQuery(Schema):
    kind: Literal["train", "all"] = "train"
    offset: int = Field(0, ge=0, le=9000)
    size: int = Field(20, ge=1, le=1000)


class Jobs(Schema):
    jobs: list[Job]


class RowsQuery(Schema):
    show: Literal["all", "uncertain", "failed"] = "all"
    category: Category | None = None
    offset: int = Field(0, ge=0, le=2**31)
    size: int = Field(50, ge=1, le=1000)


class Row(Schema):
    row: int
    """Its number in the sheet. In any other source, its place among the records, from 1."""
    id: str
    url: str | None
    file: str | None = None
    title: str
    category: str | None
    categories: list[str] | None
    confidence: float | None
    uncertain_because: str | None
    error: Fault | None
    score: float | None = None
    """Only from a model of scores."""
    category_id: str | None = None
    """Only from a model whose categories have ids."""
    category_ids: list[str | None] = Field(default=[])


class Rows(Schema):
    rows: list[Row]
