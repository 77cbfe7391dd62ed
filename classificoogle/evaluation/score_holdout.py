"""Testing finished models of scores on pages that they have not learned from."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np

from classificoogle.domain.errors import ClassificoogleError
from classificoogle.domain.page import Page, Skip
from classificoogle.domain.progress import Progress
from classificoogle.evaluation.comparison import Comparison
from classificoogle.evaluation.grading import MISTAKES_KEPT, GradedPage
from classificoogle.evaluation.holdout import fair_pages
from classificoogle.evaluation.precision import short_threshold
from classificoogle.evaluation.score_metrics import Answers, Cut, ScoreMetrics
from classificoogle.methods.info import ModelInfo
from classificoogle.methods.model import Model, Options

# With no cut named, there is one at each of these quantiles of the labels.
_USUAL_CUTS = 0.5, 0.75, 0.9


class Mistake(NamedTuple):
    id: str
    url: str | None
    title: str | None
    label: float
    score: float


@dataclass(frozen=True, slots=True)
class ScoreEvaluation:
    """One model on the test pages."""

    info: ModelInfo
    metrics: ScoreMetrics
    cuts: list[Cut]
    # The share of the pages that it called uncertain.
    uncertain: float
    # The largest errors.
    mistakes: list[Mistake]
    # Pages without a score, by error code.
    failures: dict[str, int]

    @classmethod
    def of(
        cls,
        info: ModelInfo,
        pages: Sequence[GradedPage],
        labels: Sequence[float],
        answers: Answers,
        cuts: Sequence[float],
    ) -> Self:
        answered = [
            Mistake(page.id, page.url, page.title, label, score)
            for page, label, score in zip(pages, labels, answers, strict=True)
            if score is not None
        ]
        answered.sort(key=lambda each: -abs(each.score - each.label))
        return cls(
            info=info,
            metrics=ScoreMetrics.of(labels, answers),
            cuts=[Cut.of(labels, answers, at) for at in cuts],
            uncertain=sum(page.uncertain for page in pages) / len(pages),
            mistakes=answered[:MISTAKES_KEPT],
            failures=dict(Counter(page.error for page in pages if page.error).most_common()),
        )

    def to_dict(self) -> dict[str, Any]:
        return {
            "model": str(self.info.reference),
            "method": self.info.method,
            **self.metrics.to_dict(),
            "uncertain": self.uncertain,
            "failures": self.failures,
            "cuts": [cut.to_dict() for cut in self.cuts],
            "mistakes": [each._asdict() for each in self.mistakes],
        }


@dataclass(frozen=True, slots=True)
class ScoreReport:
    """What `test` reports on one model of scores, or two. It mirrors `HoldoutReport`."""

    evaluations: list[ScoreEvaluation]
    comparison: Comparison | None
    trained_on: int
    notes: list[str]

    def to_dict(self) -> dict[str, Any]:
        return {
            "pages": self.evaluations[0].metrics.pages,
            "trained_on": self.trained_on,
            "models": [each.to_dict() for each in self.evaluations],
            "difference": self.comparison and self.comparison.to_dict("spearman"),
            "notes": self.notes,
        }


def measure_scores(
    models: Sequence[Model],
    records: Iterable[Page | Skip],
    progress: Progress,
    cut: float | None = None,
    strictness: float | None = None,
    workers: int | None = None,
) -> ScoreReport:
    """It picks the pages as `score_models` does."""
    if cut is not None and not math.isfinite(cut):
        raise ClassificoogleError("bad_request", f"A cut is a finite number, not {cut}.")
    branches, options = [None] * len(models), Options(strictness=strictness)
    pages, trained_on, notes = fair_pages(models, branches, records, options, progress, workers)
    labels = [page.score for page in pages if page.score is not None]
    if min(labels) == max(labels):
        raise ClassificoogleError(
            "no_pages",
            f"Every page to test on has the score {labels[0]:g}, so there is no order to find. "
            "Add pages with higher or lower ones.",
        )
    cuts = _usual_cuts(labels) if cut is None else [cut]
    evaluations, answers = [], []
    for place, model in enumerate(models):
        graded = [page.answers[place] for page in pages]
        answers.append([None if p.answers[place].error else p.scores[place] for p in pages])
        evaluations.append(ScoreEvaluation.of(model.info, graded, labels, answers[-1], cuts))
        if is_on_another_scale(labels, model.info):
            notes.append(
                f"These labels seem to be on another scale than {model.info.reference}. If so, "
                "only the rank correlation holds."
            )
    if failed := evaluations[0].metrics.failed:
        notes.append(
            f"Pages that failed count as scored at the wrong end of the scale: {failed:,}."
        )
    comparison = (
        Comparison.of_ranks((labels, answers[0]), (labels, answers[1])) if models[1:] else None
    )
    return ScoreReport(evaluations, comparison, trained_on, notes)


def is_on_another_scale(scores: Sequence[float], info: ModelInfo) -> bool:
    """Whether the range of these and that of a model's training scores have little in common."""
    assert info.score_range
    (lowest, highest), (least, most) = info.score_range, (min(scores), max(scores))
    return 3 * (min(highest, most) - max(lowest, least)) < max(highest, most) - min(lowest, least)


def _usual_cuts(labels: Sequence[float]) -> list[float]:
    """Each is short to type, and lies about midway between two labels.

    A model's scores for the pages labelled 3 lie on both sides of 3, so 2.5 is the cut for those.
    """
    values = np.unique(labels)
    places = values.searchsorted(np.quantile(labels, _USUAL_CUTS, method="higher")).clip(1)
    gaps = (values[at - 1 : at + 1].tolist() for at in np.unique(places))
    return [short_threshold((low + high) / 2, (3 * low + high) / 4) for low, high in gaps]
