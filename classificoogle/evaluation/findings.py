"""All that one evaluation found, with the figures of the paper's Tables 2 to 5."""

from collections.abc import Iterable
from dataclasses import asdict, dataclass
from statistics import fmean, stdev
from typing import Any, Self

from classificoogle.evaluation.grading import Assessment
from classificoogle.evaluation.split import Split
from classificoogle.methods.contract import Recipe

# The methods of the paper's tables, as their titles name them.
PAPER_METHODS = {"centroid": "category-based centroids", "kmeans": "k-means-based centroids"}
_TOP_TERMS = 5


@dataclass(frozen=True, slots=True)
class Column:
    """One kind of centroid on one index variant."""

    # Accuracy by category, and the paper's three rows below it, where each category counts alike.
    categories: dict[str, float]
    sum: float
    stddev: float
    mean: float
    # Over all test pages. It equals `mean` when, as in the paper, all categories have as many.
    accuracy: float
    vocabulary: int
    top_terms: dict[str, list[str]]

    @classmethod
    def of(cls, assessment: Assessment) -> Self:
        categories = {name: entry.accuracy for name, entry in assessment.metrics.categories.items()}
        values = list(categories.values())
        return cls(
            categories=categories,
            sum=sum(values),
            # The paper's figures are sample standard deviations.
            stddev=stdev(values) if len(values) > 1 else 0.0,
            mean=fmean(values),
            accuracy=assessment.metrics.accuracy,
            vocabulary=assessment.info.settings["terms"],
            top_terms={
                name: terms[:_TOP_TERMS] for name, terms in assessment.info.top_terms.items()
            },
        )


def paper_columns(assessments: Iterable[Assessment]) -> dict[str, dict[str, Column]]:
    """By method, then by variant. A variant that could not be trained is absent."""
    columns: dict[str, dict[str, Column]] = {method: {} for method in PAPER_METHODS}
    for assessment in assessments:
        columns[assessment.recipe.method][assessment.recipe.index] = Column.of(assessment)
    return columns


def paper_dict(assessments: Iterable[Assessment]) -> dict[str, Any]:
    return {
        method: {variant: asdict(column) for variant, column in columns.items()}
        for method, columns in paper_columns(assessments).items()
    }


@dataclass(frozen=True, slots=True)
class Findings:
    corpus: str
    split: Split
    strictness: float
    assessments: list[Assessment]
    # Why a method could not be trained, by the name that its assessment would have had.
    skipped: dict[str, str]
    paper: bool = False

    @property
    def headline(self) -> Assessment:
        """That of what `train` makes by default, not the one that did best on this split."""
        wanted = next(iter(PAPER_METHODS)) if self.paper else Recipe().method, Recipe().index
        return max(self.assessments, key=lambda t: (t.recipe.method, t.recipe.index) == wanted)

    @property
    def notes(self) -> list[str]:
        """What a reader must know to judge the figures. A remark of several methods comes once."""
        sources: dict[str, list[str]] = {}
        for name, reason in self.skipped.items():
            sources.setdefault(f"Not evaluated. {reason}", []).append(name)
        for assessment in self.assessments:
            for note in (*assessment.info.notes, *_failure_notes(assessment)):
                sources.setdefault(note, []).append(assessment.name)
        everyone = len(self.assessments) + len(self.skipped)
        return self.split.notes + [
            note if len(names) == everyone else f"{'; '.join(names)}: {note}"
            for note, names in sources.items()
        ]

    def to_dict(self) -> dict[str, Any]:
        """The headline's figures stand at the top level, and every assessment's under `results`."""
        return {
            "corpus": self.corpus,
            **self.headline.to_dict(),
            "strictness": self.strictness,
            "split": self.split.to_dict(),
            "notes": self.notes,
            "results": [assessment.to_dict() for assessment in self.assessments],
            **({"paper": paper_dict(self.assessments)} if self.paper else {}),
        }


def _failure_notes(assessment: Assessment) -> list[str]:
    reasons = ", ".join(f"{count:,} {code}" for code, count in assessment.failures.items())
    return [f"Test pages without an answer, counted as wrong: {reasons}."] if reasons else []
