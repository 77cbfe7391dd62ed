"""Testing finished models on labelled pages that they have not learned from."""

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
from classificoogle.domain.result import Result
from classificoogle.evaluation.comparison import Comparison
from classificoogle.evaluation.grading import Evaluation, GradedPage, graded, label_to_test
from classificoogle.evaluation.precision import OperatingPoint, PrecisionTarget, find_threshold
from classificoogle.evaluation.renaming import Renaming
from classificoogle.methods.contract import Recipe
from classificoogle.methods.model import Model, Options, read_or_error
from classificoogle.methods.training_pages import TrainingPages
from classificoogle.reading.document import Document
from classificoogle.runtime.parallel import map_batches

MOST_CHANGES_LISTED = 1000
_TRAINED_ON = "trained on, or near copies of such"


class AnsweredPage(NamedTuple):
    # By model: its answer, and its score, which of categories is that for the target's.
    answers: list[GradedPage]
    scores: list[float | None]
    is_test: bool
    was_learned: bool
    # The score that it is labelled with.
    score: float | None


@dataclass(frozen=True, slots=True)
class HoldoutReport:
    """What `test` reports, on one model or two."""

    evaluations: list[Evaluation]
    # By model, then by page.
    answers: list[tuple[GradedPage, ...]]
    target: PrecisionTarget | None
    # One for each model, if there is a target.
    operating_points: list[OperatingPoint]
    # The pages left out because a model was trained on them, or on near copies.
    trained_on: int
    notes: list[str]

    @property
    def comparison(self) -> Comparison | None:
        if len(self.answers) != 2:
            return None
        first, second = ([page.correct for page in pages] for pages in self.answers)
        return Comparison.paired(first, second)

    @property
    def changes(self) -> list[tuple[GradedPage, GradedPage]]:
        """Both answers for each page on which two models differ."""
        return [
            (first, second)
            for first, second in zip(self.answers[0], self.answers[-1], strict=True)
            if first.guess != second.guess or {*first.categories} != {*second.categories}
        ]

    def to_dict(self) -> dict[str, Any]:
        points = [point.to_dict() for point in self.operating_points] or [{}] * len(self.answers)
        comparison, changes = self.comparison, self.changes
        return {
            "pages": self.evaluations[0].metrics.pages,
            "trained_on": self.trained_on,
            "models": [
                {"model": str(each.info.reference), "method": each.info.method}
                | each.measurements()
                | point
                for each, point in zip(self.evaluations, points, strict=True)
            ],
            **points[-1],
            "difference": comparison and comparison.to_dict(),
            "changed": len(changes),
            "changes": [
                {"id": a.id, "url": a.url, "file": a.file, "label": a.label}
                | {"first": a.guess, "second": b.guess}
                | {"first_categories": a.categories, "second_categories": b.categories}
                for a, b in changes[:MOST_CHANGES_LISTED]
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
    """Test on the pages marked `test`, or else on all, but never on one that a model learned."""
    renaming = renaming or Renaming()
    branches: Sequence[str | None] = [None] * len(models)
    if target:
        target.check()
        branches = [m.check_category(renaming.known_as(target.category, m.info)) for m in models]
        target = target._replace(category=renaming.present(target.category))
    options = Options(None if target else 1, False, strictness)
    pages, trained_on, notes = fair_pages(models, branches, records, options, progress, workers)

    given = list(zip(*(page.answers for page in pages), strict=True))
    answers = renaming.answers([model.info for model in models], given)
    if answers != given:
        notes.append("Labels and answers are compared under the names that `relabel` has given.")
    notes += _caveats(models, answers[0], renaming)
    points = _operating_points(pages, answers[0], target) if target else []
    if target and points[-1].threshold is not None:
        notes.append(
            f"{points[-1].positives / len(pages):.1%} of these pages are {target.category!r}. "
            "Where it is rarer, the same threshold gives a lower precision: test on a random "
            "sample of your pages."
        )
    evaluations = [
        Evaluation.of(Recipe(model.info.method), model.info, its_answers)
        for model, its_answers in zip(models, answers, strict=True)
    ]
    return HoldoutReport(evaluations, answers, target, points, trained_on, notes)


def fair_pages(
    models: Sequence[Model],
    branches: Sequence[str | None],
    records: Iterable[Page | Skip],
    options: Options,
    progress: Progress,
    workers: int | None,
) -> tuple[list[AnsweredPage], int, list[str]]:
    """The pages that make a fair test, how many were trained on, and a note on all left out."""
    left_out: Counter[str] = Counter()
    gives_scores, grade = models[0].info.gives_scores, partial(_grade, models, branches, options)
    labelled = _labelled(records, gives_scores, left_out)
    in_order = map_batches(grade, labelled, workers=workers, size=content_size)
    pages = list(counting(in_order, progress, "Testing"))
    chosen = [page for page in pages if page.is_test] or pages
    fair = [page for page in chosen if not page.was_learned]
    left_out["not marked test"] += len(pages) - len(chosen)
    left_out[_TRAINED_ON] = trained_on = len(chosen) - len(fair)
    notes = [f"Pages left out: {by_reason(+left_out)}."] if +left_out else []
    # What cannot be read was not learned either, and makes no test by itself.
    if trained_on and all(page.answers[0].error for page in fair):
        raise ClassificoogleError(
            "no_pages",
            f"No page is left to test on: {trained_on:,} are training pages or near copies of "
            "them, which say nothing about accuracy. Test on other labelled pages, or let "
            "`evaluate` hold some of these out.",
        )
    if not fair:
        needed = "a score (option `score_column`)" if gives_scores else "a category"
        problem = f"There is no labelled page to test on. A page needs its content and {needed}."
        raise ClassificoogleError("no_pages", " ".join([problem, *notes]))
    return fair, trained_on, notes


def _labelled(
    records: Iterable[Page | Skip], by_score: bool, left_out: Counter[str]
) -> Iterable[Page]:
    has_test_pages = False
    for record in records:
        if isinstance(record, Skip):
            left_out[record.code] += 1
        elif record.is_model_labelled:
            left_out["labelled by a teacher"] += 1
        elif record.score is None if by_score else not label_to_test(record):
            left_out["without a score" if by_score else "unlabelled"] += 1
        elif has_test_pages and not record.is_test:
            left_out["not marked test"] += 1
        else:
            has_test_pages = record.is_test
            yield record


def _grade(
    models: Sequence[Model], branches: Sequence[str | None], options: Options, pages: list[Page]
) -> list[AnsweredPage]:
    documents = list(map(read_or_error, pages))
    learned = list(filter(None, map(TrainingPages.in_model, models)))
    by_model = [model.classify_documents(documents, options) for model in models]
    return [
        AnsweredPage(
            [graded(page, result) for result in results],
            [
                _score(model, branch, result)
                for model, branch, result in zip(models, branches, results, strict=True)
            ],
            page.is_test,
            isinstance(document, Document) and any(each.contains(document) for each in learned),
            page.score,
        )
        for page, document, *results in zip(pages, documents, *by_model, strict=True)
    ]


def _score(model: Model, branch: str | None, result: Result | ClassificoogleError) -> float | None:
    if isinstance(result, ClassificoogleError):
        return None
    return model.score_of(result, branch) if branch else result.score


def _operating_points(
    rows: list[AnsweredPage], pages: Sequence[GradedPage], target: PrecisionTarget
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
