"""The types of the routes for models and jobs."""

from typing import Any, Literal

from pydantic import ConfigDict

from classificoogle.methods.registry import methods
from classificoogle.service.schemas.common import Fault, ModelVersion, Name, Schema


class ModelSummary(ModelVersion):
    method: str
    corpus: str | None
    created: str | None
    categories: list[str]
    accuracy: float | None
    """On training pages, each scored by a fold that left it out."""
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


class Models(Schema):
    models: list[ModelSummary]
    """Every version, by name and then newest first."""
    default: str | None
    """The name of the model for requests that name none."""
    methods: list[str]
    """The methods that this service can train."""
    method_details: list[Method]
    """Every method that this release knows."""


class ModelDetail(ModelSummary):
    settings: dict[str, Any]
    notes: list[str]
    release: str | None
    pages: dict[str, int]
    """Training pages by category."""
    top_terms: dict[str, list[str]]
    evaluation: dict[str, Any] | None
    versions: list[ModelSummary]


class TrainRequest(Schema):
    # Refused rather than ignored: an encoder or an output would be a path on the server.
    model_config = ConfigDict(extra="forbid")

    corpus: Name
    method: Literal[*methods()] | None = None  # type: ignore[valid-type]
    index: Literal["simple", "1", "2", "3", "4", "5", 1, 2, 3, 4, 5] | None = None
    """Alone it implies centroid."""
    name: Name | None = None
    """By default the corpus's."""


class Activation(Schema):
    version: Name


class Job(Schema):
    id: str
    state: Literal["running", "done", "failed"]
    corpus: str
    name: str
    """Of the model."""
    method: str
    stage: str
    """In words, for people."""
    done: int
    total: int | None
    """The steps of this stage, where they are known."""
    version: str | None
    """Set once the new version serves."""
    error: Fault | None
    created: str
    updated: str


class Jobs(Schema):
    jobs: list[Job]
