"""The record of how a model was made."""

from dataclasses import asdict, dataclass, field, fields
from typing import Any, Self

from classificoogle.domain.result import ModelVersion
from classificoogle.runtime.forks import cached_property


@dataclass(frozen=True)
class ModelInfo:
    method: str
    # In the order of the model's scores.
    categories: list[str]
    # The settings that training was given or chose, fit to show to a user.
    settings: dict[str, Any] = field(default_factory=dict)
    # What training had to do differently for this corpus.
    notes: list[str] = field(default_factory=list)
    # Whether each category has a probability of its own, so that a page may get several.
    multi_label: bool = False
    # Of a model of scores, which has no categories: the lowest and the highest that it learned.
    score_range: list[float] | None = None
    name: str = "unsaved"
    version: str = "0"
    corpus: str | None = None
    created: str | None = None
    # The release of Classificoogle that trained it.
    release: str | None = None
    # By category, if the method learns from them. Release 1.1.0 did not keep them.
    descriptions: dict[str, str] | None = None
    # By category or branch, as far as a categories file gave them.
    ids: dict[str, str] = field(default_factory=dict)
    # Choices of its recipe that `method` and `settings` would misstate, such as those left open.
    asked_for: dict[str, Any] = field(default_factory=dict)
    # Its corpus's relabellings until then, each as a `Relabelling`'s fields.
    relabellings: list[list[str]] = field(default_factory=list)
    # Training pages by category.
    pages: dict[str, int] = field(default_factory=dict)
    # Their number, if that is not the sum: pages may have several categories, or a score.
    distinct_pages: int | None = None
    sites: int | None = None
    # The kinds of junk that are categories here, and so are not flagged.
    learned_junk: list[str] = field(default_factory=list)
    top_terms: dict[str, list[str]] = field(default_factory=dict)
    # `Metrics` or `ScoreMetrics` of training pages, each answered by a fold that left it out.
    evaluation: dict[str, Any] | None = None
    # If a language model labelled pages: `agreement.teacher_record`. Its labels measure no
    # accuracy, so they have no part in `evaluation`.
    teacher: dict[str, Any] | None = None
    # By reason, the share of held-out pages that were uncertain at the default strictness.
    uncertain_shares: dict[str, float] | None = None
    # The earliest of the versions just before it that give every page the same answer.
    same_as: str | None = None
    # What must be said beside those figures.
    warnings: list[str] = field(default_factory=list)

    @property
    def gives_scores(self) -> bool:
        return self.score_range is not None

    @property
    def page_count(self) -> int:
        return self.distinct_pages or sum(self.pages.values())

    @cached_property
    def reference(self) -> ModelVersion:
        return ModelVersion(self.name, self.version)

    @cached_property
    def answers_as(self) -> str:
        return str(ModelVersion(self.name, self.same_as or self.version))

    def to_dict(self) -> dict[str, Any]:
        """Without the optional fields that it lacks, since journals are signed with this."""
        optional = ("ids", "score_range", "teacher", "uncertain_shares", "same_as")
        return {
            name: value for name, value in asdict(self).items() if value or name not in optional
        }

    @classmethod
    def from_dict(cls, stored: dict[str, Any]) -> Self:
        return cls(**{each.name: stored[each.name] for each in fields(cls) if each.name in stored})
