"""One model tried on the test pages."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from statistics import fmean
from typing import Any, NamedTuple, Self

from classificoogle.domain.errors import ClassificoogleError
from classificoogle.domain.labels import Label, agrees, categories_in, category_name, label_of
from classificoogle.domain.levels import is_within
from classificoogle.domain.page import UNREADABLE, Page
from classificoogle.domain.result import Result
from classificoogle.evaluation.metrics import (
    CoveragePoint,
    Metrics,
    ReliabilityBin,
    calibration_error,
    coverage,
    reliability,
    wilson_interval,
)
from classificoogle.methods.contract import Recipe
from classificoogle.methods.info import ModelInfo
from classificoogle.methods.registry import methods

MISTAKES_KEPT = 20


class GradedPage(NamedTuple):
    """What a model said about a test page. One that failed has an `error` code and no `guess`."""

    id: str
    url: str | None
    title: str | None
    label: Label
    guess: str | None = None
    confidence: float = 0.0
    uncertain: bool = False
    error: str | None = None
    # Further categories that it was given.
    others: tuple[str, ...] = ()
    reliable_category: str | None = None
    file: str | None = None

    @property
    def categories(self) -> tuple[str, ...]:
        return () if self.guess is None else (self.guess, *self.others)

    @property
    def correct(self) -> bool:
        return self.guess is not None and agrees(self.guess, self.label)


def graded(page: Page, result: Result | ClassificoogleError) -> GradedPage:
    identity = page.id or page.url or page.origin
    answer = partial(
        GradedPage, identity, page.url, page.title, label_to_test(page), file=page.file
    )
    if page.set_aside in UNREADABLE:  # Its content may not have been kept.
        return answer(error=page.set_aside)
    if isinstance(result, ClassificoogleError):
        return answer(error=result.code)
    return answer(
        result.category,
        result.confidence,
        result.uncertain,
        None,
        tuple(result.categories[1:]),
        result.reliable_category,
    )


def label_to_test(page: Page) -> Label:
    return label_of(map(category_name, page.categories)) or ""


class ReliableCategoryMetrics(NamedTuple):
    """How often a result had a `reliable_category`, and how often that was right."""

    # The shares of all pages that got one, and that got the best guess itself.
    given: float
    in_full: float
    # The share of those given that are right, on their level.
    accuracy: float | None
    interval: tuple[float, float]

    @classmethod
    def of(cls, answers: Sequence[GradedPage]) -> Self:
        given = [(a.reliable_category, a.label) for a in answers if a.reliable_category]
        right = sum(
            agrees(branch, label) or any(is_within(name, branch) for name in categories_in(label))
            for branch, label in given
        )
        in_full = sum(a.reliable_category == a.guess for a in answers if a.guess)
        accuracy, interval = (
            right / len(given) if given else None,
            wilson_interval(right, len(given)),
        )
        return cls(len(given) / len(answers), in_full / len(answers), accuracy, interval)


def name_of(recipe: Recipe) -> str:
    if "index" not in methods()[recipe.method].options:
        return recipe.method
    dot = ", dot product" if recipe.similarity == "dot" else ""
    return f"{recipe.method}, index {recipe.index}{dot}"


@dataclass(frozen=True, slots=True)
class Evaluation:
    """A model's metrics and calibration on test pages, and its worst mistakes."""

    recipe: Recipe
    info: ModelInfo
    metrics: Metrics
    # The share of test pages called uncertain, and the accuracy of the other answers.
    uncertain: float
    certain_accuracy: float | None
    reliable_category: ReliableCategoryMetrics
    # Empty for a method whose confidence is not a probability.
    reliability: list[ReliabilityBin]
    coverage: list[CoveragePoint]
    # The wrong answers given with most confidence.
    mistakes: list[GradedPage]
    # Pages without an answer, by error code.
    failures: dict[str, int]

    @classmethod
    def of(cls, recipe: Recipe, info: ModelInfo, answers: Sequence[GradedPage]) -> Self:
        given = [answer for answer in answers if answer.guess is not None]
        judged = [(answer.confidence, answer.correct) for answer in given]
        certain = [answer.correct for answer in given if not answer.uncertain]
        wrong = [answer for answer in given if not answer.correct]
        return cls(
            recipe=recipe,
            info=info,
            metrics=Metrics.of([a.label for a in answers], [a.categories for a in answers]),
            uncertain=(len(given) - len(certain)) / len(answers),
            certain_accuracy=fmean(certain) if certain else None,
            reliable_category=ReliableCategoryMetrics.of(answers),
            reliability=reliability(judged) if methods()[recipe.method].gives_probabilities else [],
            coverage=coverage(judged, len(answers)),
            mistakes=sorted(wrong, key=lambda a: (-a.confidence, a.id))[:MISTAKES_KEPT],
            failures=dict(Counter(a.error for a in answers if a.error).most_common()),
        )

    @property
    def name(self) -> str:
        return name_of(self.recipe)

    @property
    def calibration_error(self) -> float | None:
        return calibration_error(self.reliability)

    def to_dict(self) -> dict[str, Any]:
        options = methods()[self.recipe.method].options
        return {
            "method": self.recipe.method,
            "index": self.recipe.index if "index" in options else None,
            "similarity": self.recipe.similarity if "similarity" in options else None,
            **self.measurements(),
            "top_terms": self.info.top_terms,
            "settings": self.info.settings,
        }

    def measurements(self) -> dict[str, Any]:
        return {
            **self.metrics.to_dict(),
            "calibration_error": self.calibration_error,
            "uncertain": self.uncertain,
            "certain_accuracy": self.certain_accuracy,
            "reliable_category": self.reliable_category._asdict(),
            "failures": self.failures,
            "reliability": [entry._asdict() for entry in self.reliability],
            "coverage": [point._asdict() for point in self.coverage],
            "mistakes": [
                {name: value for name, value in answer._asdict().items() if name != "error"}
                for answer in self.mistakes
            ],
        }
