"""What a model says about a page."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from typing import Any, Self

from classificoogle.domain.levels import with_ancestors

# The keys that a result has only if its model's categories have ids.
ID_KEYS = ("category_id", "category_ids", "reliable_category_id")


@dataclass(slots=True)
class Score:
    category: str
    score: float


@dataclass(slots=True)
class Evidence:
    """A word, where on the page it stood, and what it added to a score."""

    term: str
    where: str
    weight: float


@dataclass(frozen=True, slots=True)
class ModelVersion:
    name: str
    version: str

    def __str__(self) -> str:
        return f"{self.name}@{self.version}"


@dataclass(slots=True, repr=False)
class Result:
    """`category` is always the best guess. `uncertain_because` says why not to rely on it."""

    category: str
    confidence: float
    uncertain: bool
    scores: list[Score]
    evidence: list[Evidence] | None
    id: str | None
    url: str | None
    model: ModelVersion
    uncertain_because: str | None = None
    # All that apply, best first.
    categories: list[str] = field(default_factory=list)
    # The deepest level of `category` that can be relied on.
    reliable_category: str | None = None

    @property
    def score(self) -> float | None:
        """Only a model of scores gives one."""
        return None

    @property
    def category_id(self) -> str | None:
        return None

    @property
    def category_ids(self) -> list[str | None] | None:
        return None

    @property
    def reliable_category_id(self) -> str | None:
        return None

    def __repr__(self) -> str:
        why = f", uncertain_because={self.uncertain_because!r}" if self.uncertain_because else ""
        every = f", categories={self.categories!r}" if self.categories[1:] else ""
        return (
            f"Result(category={self.category!r}, confidence={self.confidence:.3f}, "
            f"uncertain={self.uncertain}{why}{every})"
        )

    def summary(self) -> dict[str, Any]:
        """What is stored beside a page in an index."""
        return {
            "category": self.category,
            "confidence": self.confidence,
            "uncertain": self.uncertain,
            "uncertain_because": self.uncertain_because,
            "categories": self.categories,
            "reliable_category": self.reliable_category,
            "levels": with_ancestors(self.categories),
            "model": str(self.model),
        }

    def ids(self) -> dict[str, Any]:
        """By their `ID_KEYS`, if it has any."""
        return {}

    def to_dict(self) -> dict[str, Any]:
        """The result as the REST API and `classify --json` give it."""
        result: dict[str, Any] = {
            "category": self.category,
            "confidence": self.confidence,
            "uncertain": self.uncertain,
            "uncertain_because": self.uncertain_because,
            "categories": self.categories,
            "reliable_category": self.reliable_category,
            "scores": [{"category": s.category, "score": s.score} for s in self.scores],
        }
        if self.evidence is not None:
            result["evidence"] = [
                {"term": e.term, "where": e.where, "weight": e.weight} for e in self.evidence
            ]
        result["id"] = self.id
        result["url"] = self.url
        result["model"] = {"name": self.model.name, "version": self.model.version}
        return result


def _made_when_read(slot: Any) -> property:
    """In place of its value, the slot may be given a function that makes it."""

    def read(result: Result) -> Any:
        if callable(value := slot.__get__(result)):
            slot.__set__(result, value := value())
        return value

    return property(read, slot.__set__)


# Few callers read the scores, and a model may have hundreds.
Result.scores = _made_when_read(Result.scores)  # type: ignore[assignment, misc]


@dataclass(slots=True, repr=False)
class ResultWithIds(Result):
    """The result of a model whose categories file gave ids. A category without one has None."""

    category_id: str | None = None
    category_ids: list[str | None] | None = None
    reliable_category_id: str | None = None

    @classmethod
    def of(cls, result: Result, ids: Mapping[str, str]) -> Self:
        return cls(
            **{name: getattr(result, name) for name in _FIELDS},
            category_id=ids.get(result.category),
            category_ids=list(map(ids.get, result.categories)),
            reliable_category_id=ids.get(result.reliable_category or ""),
        )

    def ids(self) -> dict[str, Any]:
        return {key: getattr(self, key) for key in ID_KEYS}

    def to_dict(self) -> dict[str, Any]:
        return Result.to_dict(self) | self.ids()


@dataclass(slots=True, repr=False)
class ScoredResult(Result):
    """The result of a model of scores. It has no `category`, and no `confidence` in one."""

    category: None  # type: ignore[assignment]
    confidence: None  # type: ignore[assignment]
    score: float = 0.0

    def __repr__(self) -> str:
        why = f", uncertain_because={self.uncertain_because!r}" if self.uncertain_because else ""
        return f"Result(score={self.score:.4g}, uncertain={self.uncertain}{why})"

    def summary(self) -> dict[str, Any]:
        return {"score": self.score} | Result.summary(self)

    def to_dict(self) -> dict[str, Any]:
        return {"score": self.score} | Result.to_dict(self)


_FIELDS = [each.name for each in fields(Result)]
