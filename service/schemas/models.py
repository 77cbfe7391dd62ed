"""The types of the routes for models and jobs."""

from typing import Any, Literal

from pydantic import ConfigDict, Field

from classificoogle.methods.registry import methods
from classificoogle.service.schemas.common import Categories, ModelVersion, Name, Schema
from classificoogle.service.schemas.teacher import Teaching


class ModelSummary(ModelVersion):
    method: str
    corpus: str | None
    created: str | None
    categories: list[str]
    multi_label: bool
    """Each category has a probability of its own, and a page may get several."""
    gives_scores: bool
    """It answers with a `score`, and has no categories."""
    accuracy: float | None
    """On training pages that were not picked in review, each scored by a fold that left it out."""
    spearman: float | None
    """In its place for a model of scores: their rank correlation with the labels."""
    active: bool
    """This service answers to the bare name with this version."""
    pinned: bool
    """`serve` was given a file or a version for this name, so activating does not change it."""


class Method(Schema):
    name: str
    summary: str
    options: list[str]
    """The choices that apply to it, such as `index`."""
    gives_probabilities: bool
    """Otherwise its scores are similarities."""
    multi_label: bool
    """It can learn from pages with several categories."""


class Models(Schema):
    models: list[ModelSummary]
    """Every version, by name and then newest first."""
    default: str | None
    """The name of the model for requests that name none."""
    default_is_fixed: bool
    """`serve` was given that model, so no other can be made the default."""
    methods: list[str]
    """The methods that this service can train."""
    method_details: list[Method]
    """Every method that this release knows."""


class Activated(Schema):
    version: str
    at: str | None
    cause: str | None
    """train, import, activate or rollback."""


class Classified(Schema):
    pages: int
    uncertain_shares: dict[str, float]
    """By `uncertain_because`."""


class ModelDetail(ModelSummary):
    settings: dict[str, Any]
    notes: list[str]
    release: str | None
    descriptions: dict[str, str] | None
    """Of the categories, where the method learns from them."""
    ids: dict[str, str] = Field(default={})
    """Of the categories, if their file gave any."""
    relabellings: list[list[str]]
    """Those that its corpus had had: the old name, the new one, and when."""
    pages: dict[str, int]
    """Training pages by category."""
    page_count: int
    score_range: list[float] | None = None
    """Of a model of scores: the lowest and the highest that it learned from."""
    top_terms: dict[str, list[str]]
    evaluation: dict[str, Any] | None
    """On people's labels alone."""
    teacher: Teaching | None = None
    """Only if a language model labelled some of its pages."""
    uncertain_shares: dict[str, float] | None = None
    """By `uncertain_because`, of its training pages, held out by whole sites where possible."""
    classified: Classified
    """By this version, in requests to this service since it started."""
    same_as: str | None = None
    """An earlier version that gives every page the same answer."""
    warnings: list[str]
    """What must be said beside the evaluation."""
    versions: list[ModelSummary]
    history: list[Activated]
    """Of the name, newest first."""
    previous: str | None
    """The version that a rollback would lead to."""


class Topics(Schema):
    topics: dict[str, str]
    """The description of each. The list is model-written."""


class TrainRequest(Schema):
    # Refused rather than ignored: an output, or another encoder, would be a path on the server.
    model_config = ConfigDict(extra="forbid")

    corpus: Name | None = None
    """With `categories` and `name` it may be left out. No empty corpus is then made."""
    method: Literal[*methods()] | None = None  # type: ignore[valid-type]
    """By default the active version's, with its options, if one was ever named for it.

    Otherwise semantic for few labels and few unlabelled pages, and else linear.
    """
    index: Literal["simple", "1", "2", "3", "4", "5", 1, 2, 3, 4, 5] | None = None
    """Alone it implies centroid."""
    encoder: Literal["multilingual"] | Literal["none"] | None = None
    """Alone, multilingual implies semantic. With none, linear learns from words alone."""
    categories: Categories | None = None
    """To learn from their names, with or without labelled pages."""
    name: Name | None = None
    """By default the corpus's."""
    activate: bool | Literal["unless_worse"] | None = None
    """Whether it is to serve. By default `unless_worse`, or true if the method changes."""


class RetrainRequest(Schema):
    force: bool = False
    """Let the new version serve even if it is clearly worse."""


class Pruning(Schema):
    keep: int = Field(ge=0)
    """So many of the newest versions stay, and the active one."""


class Deleted(Schema):
    deleted: list[ModelVersion]


class Condition(Schema):
    if_active: Name | None = None
    """Refuse with `version_changed` unless this is the active version. `none` means a new name."""


class Activation(Schema):
    version: Name
