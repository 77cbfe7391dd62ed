"""The figures of the paper's Tables 2 to 5."""

from collections.abc import Iterable
from dataclasses import asdict, dataclass
from statistics import fmean, stdev
from typing import Any, Self

from classificoogle.evaluation.grading import Evaluation

# The methods of the paper's tables, as their titles name them.
PAPER_METHODS = {"centroid": "category-based centroids", "kmeans": "k-means-based centroids"}
_TOP_TERMS = 5


@dataclass(frozen=True, slots=True)
class PaperColumn:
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


def paper_columns(evaluations: Iterable[Evaluation]) -> dict[str, dict[str, PaperColumn]]:
    """The columns by method, then by variant. A variant that could not be trained is absent."""
    columns: dict[str, dict[str, PaperColumn]] = {method: {} for method in PAPER_METHODS}
    for evaluation in evaluations:
        columns[evaluation.recipe.method][evaluation.recipe.index] = PaperColumn.of(evaluation)
    return columns


def paper_dict(evaluations: Iterable[Evaluation]) -> dict[str, Any]:
    return {
        method: {variant: asdict(column) for variant, column in columns.items()}
        for method, columns in paper_columns(evaluations).items()
    }
