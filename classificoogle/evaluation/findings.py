"""All that one evaluation found, with the figures of the paper's Tables 2 to 5."""

from collections.abc import Iterable
from dataclasses import asdict, dataclass
from statistics import fmean, stdev
from typing import Any, Self

from classificoogle.evaluation.grading import Evaluation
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
    def of(cls, evaluation: Evaluation) -> Self:
        categories = {name: entry.accuracy for name, entry in evaluation.metrics.categories.items()}
        values = list(categories.values())
        return cls(
            categories=categories,
            sum=sum(values),
            # The paper's figures are sample standard deviations.
            stddev=stdev(values) if len(values) > 1 else 0.0,
            mean=fmean(values),
            accuracy=evaluation.metrics.accuracy,
            vocabulary=evaluation.info.settings["terms"],
            top_terms={
                name: terms[:_TOP_TERMS] for name, terms in evaluation.info.top_terms.items()
            },
        )


def paper_columns(evaluations: Iterable[Evaluation]) -> dict[str, dict[str, Column]]:
    """By method, then by variant. A variant that could not be trained is absent."""
    columns: dict[str, dict[str, Column]] = {method: {} for method in PAPER_METHODS}
    for evaluation in evaluations:
        columns[evaluation.recipe.method][evaluation.recipe.index] = Column.of(evaluation)
    return columns


def paper_dict(evaluations: Iterable[Evaluation]) -> dict[str, Any]:
    return {
        method: {variant: asdict(column) for variant, column in columns.items()}
        for method, columns in paper_columns(evaluations).items()
    }


@dataclass(frozen=True, slots=True)
class Experiment:
    corpus: str
    split: Split
    strictness: float
    evaluations: list[Evaluation]
    # Why a method could not be trained, by the name that its evaluation would have had.
    skipped: dict[str, str]
    paper: bool = False

    @property
    def headline(self) -> Evaluation:
        """That of what `train` makes by default, not the one that did best on this split."""
        wanted = next(iter(PAPER_METHODS)) if self.paper else Recipe().method, Recipe().index
        return max(self.evaluations, key=lambda t: (t.recipe.method, t.recipe.index) == wanted)

    @property
    def notes(self) -> list[str]:
        """What a reader must know to judge the figures. A remark of several methods comes once."""
        sources: dict[str, list[str]] = {}
        for name, reason in self.skipped.items():
            sources.setdefault(f"Not evaluated. {reason}", []).append(name)
        for evaluation in self.evaluations:
            for note in (*evaluation.info.notes, *_failure_notes(evaluation)):
                sources.setdefault(note, []).append(evaluation.name)
        everyone = len(self.evaluations) + len(self.skipped)
        return self.split.notes + [
            note if len(names) == everyone else f"{'; '.join(names)}: {note}"
            for note, names in sources.items()
        ]

    def to_dict(self) -> dict[str, Any]:
        """The headline's figures stand at the top level, and every evaluation's under `results`."""
        return {
            "corpus": self.corpus,
            **self.headline.to_dict(),
            "strictness": self.strictness,
            "split": self.split.to_dict(),
            "notes": self.notes,
            "results": [evaluation.to_dict() for evaluation in self.evaluations],
            **({"paper": paper_dict(self.evaluations)} if self.paper else {}),
        }


def _failure_notes(evaluation: Evaluation) -> list[str]:
    reasons = ", ".join(f"{count:,} {code}" for code, count in evaluation.failures.items())
    return [f"Test pages without an answer, counted as wrong: {reasons}."] if reasons else []
