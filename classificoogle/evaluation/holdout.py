"""Finished models tried on labelled pages."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

from classificoogle.domain.errors import ClassificoogleError
from classificoogle.domain.labels import categories_in, some_of
from classificoogle.domain.levels import is_within
from classificoogle.domain.page import Page, Skip, by_reason, content_size
from classificoogle.domain.progress import Progress, counting
from classificoogle.evaluation.comparison import Difference
from classificoogle.evaluation.grading import Evaluation, GradedPage, graded, label_to_test
from classificoogle.evaluation.precision import OperatingPoint, PrecisionTarget, find_threshold
from classificoogle.evaluation.renaming import Renaming
from classificoogle.methods.contract import Recipe
from classificoogle.methods.model import Model, Options, read_or_error
from classificoogle.methods.training_pages import TrainingPages
from classificoogle.reading.document import Document
from classificoogle.runtime.parallel import map_batches

MOST_CHANGES_LISTED = 1000


class _Row(NamedTuple):
    # By model: its answer, and its score for the target's category.
    answers: list[GradedPage]
    scores: list[float | None]
    is_test: bool
    was_learned: bool


@dataclass(frozen=True, slots=True)
class HoldoutReport:
    # These two have an entry for each model; the second only with a target.
    evaluations: list[Evaluation]
    operating_points: list[OperatingPoint]
    target: PrecisionTarget | None
    # Of two models.
    difference: Difference | None
    changes: list[tuple[GradedPage, GradedPage]]
    # The pages left out because a model was trained on them, or on near copies.
    trained_on: int
    notes: list[str]
    # By model, then by page.
    answers: list[tuple[GradedPage, ...]]

    def to_dict(self) -> dict[str, Any]:
        operating_points = [point.to_dict() for point in self.operating_points] or [{}] * len(
            self.evaluations
        )
        return {
            "pages": self.evaluations[0].metrics.pages,
            "trained_on": self.trained_on,
            "models": [
                {"model": str(each.info.reference), "method": each.info.method}
                | each.measurements()
                | point
                for each, point in zip(self.evaluations, operating_points, strict=True)
            ],
            **operating_points[-1],
            "difference": self.difference and self.difference.to_dict(),
            "changed": len(self.changes),
            "changes": [
                {"id": a.id, "url": a.url, "label": a.label, "first": a.guess, "second": b.guess}
                | {"first_categories": a.categories, "second_categories": b.categories}
                for a, b in self.changes[:MOST_CHANGES_LISTED]
            ],
            "notes": self.notes,
        }


def score_models(
    models: Sequence[Model],
    records: Iterable[Page | Skip],
    progress: Progress,
    target: PrecisionTarget | None = None,
    strictness: float | None = None,
    workers: int | None = None,
    renaming: Renaming | None = None,
) -> HoldoutReport:
    """On the pages marked `test`, or else on all, but never on one that a model has learned."""
    renaming = renaming or Renaming()
    branches: Sequence[str | None] = [None] * len(models)
    if target:
        target.check()
        branches = [m.check_category(renaming.known_as(target.category, m.info)) for m in models]
        target = target._replace(category=renaming.present(target.category))
    left_out: Counter[str] = Counter()
    grade = partial(_grade, models, branches, Options(None if target else 1, False, strictness))
    pages = _labelled(records, left_out)
    in_order = map_batches(grade, pages, workers=workers, size=content_size)
    everything = list(counting(in_order, progress, "Testing"))
    chosen = [row for row in everything if row.is_test] or everything
    rows = [row for row in chosen if not row.was_learned]
    left_out["not marked test"] += len(everything) - len(chosen)
    left_out["trained on, or near copies of such"] = trained_on = len(chosen) - len(rows)
    notes = [f"Pages left out: {by_reason(+left_out)}."] if +left_out else []
    # What cannot be read was not learned either, and makes no test by itself.
    if trained_on and all(row.answers[0].error for row in rows):
        raise ClassificoogleError(
            "no_pages",
            f"No page is left to test on: {trained_on:,} are training pages or near copies of "
            "them, which say nothing about accuracy. Test on other labelled pages, or let "
            "`evaluate` hold some of these out.",
        )
    if not rows:
        problem = "There is no labelled page to test on. A page needs its content and a category."
        raise ClassificoogleError("no_pages", " ".join([problem, *notes]))

    given = list(zip(*(row.answers for row in rows), strict=True))
    answers = renaming.answers([model.info for model in models], given)
    if answers != given:
        notes.append("Labels and answers are compared under the names that `relabel` has given.")
    operating_points = _operating_points(rows, answers[0], target) if target else []
    notes += _caveats(models, answers[0], renaming)
    if target:
        notes += _caveats_on_precision(target, operating_points[-1], len(rows))
    pairs = list(zip(*answers, strict=True)) if len(models) == 2 else []
    return HoldoutReport(
        [
            Evaluation.of(Recipe(m.info.method), m.info, a)
            for m, a in zip(models, answers, strict=True)
        ],
        operating_points,
        target,
        Difference.paired(*([page.correct for page in each] for each in answers))
        if pairs
        else None,
        [(first, second) for first, second in pairs if _differ(first, second)],
        trained_on,
        notes,
        answers,
    )


def _differ(first: GradedPage, second: GradedPage) -> bool:
    return first.guess != second.guess or {*first.categories} != {*second.categories}


def _labelled(records: Iterable[Page | Skip], left_out: Counter[str]) -> Iterable[Page]:
    has_test_pages = False
    for record in records:
        if isinstance(record, Skip):
            left_out[record.code] += 1
        elif not label_to_test(record):
            left_out["unlabelled"] += 1
        elif has_test_pages and not record.is_test:
            left_out["not marked test"] += 1
        else:
            has_test_pages = record.is_test
            yield record


def _grade(
    models: Sequence[Model], branches: Sequence[str | None], options: Options, pages: list[Page]
) -> list[_Row]:
    documents = list(map(read_or_error, pages))
    learned = list(filter(None, map(TrainingPages.in_model, models)))
    by_model = [model.classify_documents(documents, options) for model in models]
    return [
        _Row(
            [graded(page, result) for result in results],
            [
                model.score_of(result, branch)
                if branch and not isinstance(result, ClassificoogleError)
                else None
                for model, branch, result in zip(models, branches, results, strict=True)
            ],
            page.is_test,
            isinstance(document, Document) and any(each.include(document) for each in learned),
        )
        for page, document, *results in zip(pages, documents, *by_model, strict=True)
    ]


def _operating_points(
    rows: list[_Row], pages: Sequence[GradedPage], target: PrecisionTarget
) -> list[OperatingPoint]:
    belongs = [
        any(is_within(name, target.category) for name in categories_in(page.label))
        for page in pages
    ]
    if not any(belongs):
        raise ClassificoogleError(
            "no_pages", f"No page that was tested is labelled {target.category!r}. Add some."
        )
    return [
        find_threshold(list(zip(scores, belongs, strict=True)), target.precision)
        for scores in zip(*(row.scores for row in rows), strict=True)
    ]


def _caveats(models: Sequence[Model], pages: Sequence[GradedPage], renaming: Renaming) -> list[str]:
    notes, labels = [], {name for page in pages for name in categories_in(page.label)}
    for model in models:
        name = model.info.reference
        if not TrainingPages.in_model(model):
            notes.append(f"{name} has no record of its training pages, so some may be among these.")
        if unknown := labels.difference(renaming.categories_of(model.info)):
            notes.append(
                f"{name} lacks these categories, so they count as wrong: {some_of(unknown)}."
            )
    return notes


def _caveats_on_precision(target: PrecisionTarget, point: OperatingPoint, pages: int) -> list[str]:
    if point.threshold is None:
        return []
    return [
        f"{point.positives / pages:.1%} of these pages are {target.category!r}. Where it is "
        "rarer, the same threshold gives a lower precision: test on a random sample of your pages."
    ]
