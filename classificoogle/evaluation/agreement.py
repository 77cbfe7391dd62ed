"""How far a student agrees with its teacher, and how both do against people's labels.

Only the second is accuracy: a student that agrees with its teacher shares its mistakes.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from classificoogle.domain.dataset import Dataset
from classificoogle.domain.labels import NONE_OF_THESE, Label, TeacherAnswer
from classificoogle.domain.page import Page
from classificoogle.domain.result import Result
from classificoogle.evaluation.metrics import Metrics
from classificoogle.evaluation.score_metrics import ScoreMetrics
from classificoogle.methods.contract import Fit, Guess
from classificoogle.methods.info import ModelInfo
from classificoogle.methods.model import Model, Options

# A `measure`, its `value` and 95% `interval`, and the number of `pages`.
Figure = dict[str, Any]
# Categories, the best first, or a score. None is no answer.
_Answer = Label | float | None

_FEWEST_NONE = 5
_FEWEST_MEASURED = 5
_MEASURES = {"share": "", "micro_f1": "micro-F1 ", "spearman": "rank correlation "}


def with_none_as_category(dataset: Dataset) -> Dataset:
    """In a crawl most pages may fit no category, and a student must learn that as well."""
    if dataset.has_scores or not any(page.labels.teacher for page in dataset.pages):
        return dataset
    pages = dataset.with_unlabelled()
    rejected = {p.key for p in pages if p.labels.taught and p.trains and not p.is_labelled}
    if len(rejected) < _FEWEST_NONE:
        return dataset
    return dataset.relabelled(
        replace(p, labels=p.labels.with_label(NONE_OF_THESE)) if p.key in rejected else p
        for p in pages
    )


def teacher_record(dataset: Dataset, learned: Sequence[Page], fit: Fit) -> dict[str, Any] | None:
    """A model's `teacher`, if its dataset has any teacher's answer."""
    answers = {page.key: page.labels.teacher for page in dataset.pages if page.labels.teacher}
    if not answers:
        return None
    info, guesses = fit.model.info, {key: _guessed(each) for key, each in fit.held_out.items()}
    drawn = [key for key, answer in answers.items() if answer.at_random and key in guesses]
    taught = [page for page in learned if page.is_model_labelled]
    return {
        "models": sorted({answer.model for answer in answers.values()}),
        "labelled": len(taught),
        "none_of_these": sum(page.label == NONE_OF_THESE for page in taught),
        "agreement": _figure([(_given(answers[key]), guesses[key]) for key in drawn], info),
        "against_people": _against_people(dataset, answers, guesses, fit.model),
    }


def _against_people(
    dataset: Dataset,
    answers: Mapping[str, TeacherAnswer],
    guesses: Mapping[str, _Answer],
    model: Model,
) -> dict[str, Figure] | None:
    """Both on the same pages, none of which was picked for being hard."""
    fair = [p for p in dataset.pages if p.key in answers and p.is_representative]
    tested = list(dataset.only(page for page in fair if page.is_test).read())
    results = zip(tested, model.classify_pages(tested, Options(top=1)), strict=True)
    guesses = {**guesses, **{page.key: _classified(result) for page, result in results}}
    truth = {page.key: page.label or page.score for page in fair if page.key in guesses}
    teacher = _figure([(label, _given(answers[key])) for key, label in truth.items()], model.info)
    student = _figure([(label, guesses[key]) for key, label in truth.items()], model.info)
    return {"teacher": teacher, "student": student} if teacher and student else None


def _given(answer: TeacherAnswer) -> _Answer:
    return answer.category or answer.score


def _guessed(guess: Guess) -> _Answer:
    return (guess.category, *guess.others) if guess.category else guess.score


def _classified(result: object) -> _Answer:
    return (tuple(result.categories) or result.score) if isinstance(result, Result) else None


def _figure(pairs: Sequence[tuple[Any, Any]], info: ModelInfo) -> Figure | None:
    """How well the second of each pair matches the first."""
    pairs = [pair for pair in pairs if pair[0] is not None]
    if len(pairs) < _FEWEST_MEASURED:
        return None
    truth, given = zip(*pairs, strict=True)
    if info.gives_scores:
        ranked = ScoreMetrics.of(truth, given)
        measure, value, interval = "spearman", ranked.spearman, ranked.interval
    elif (found := Metrics.of(truth, given)).multi_label:
        measure, value, interval = "micro_f1", found.micro_f1, found.micro_f1_interval
    else:
        measure, value, interval = "share", found.accuracy, found.interval
    return {"measure": measure, "value": value, "interval": list(interval), "pages": len(pairs)}


def figure_text(figure: Figure) -> str:
    low, high = figure["interval"]
    value = f"{_MEASURES[figure['measure']]}{figure['value']:.2f}"
    return f"{value} (95% interval {low:.2f} to {high:.2f})"


def agreement_text(figure: Figure | None) -> str:
    if not figure:
        return "Too few pages were drawn at random to measure agreement with the teacher."
    return (
        f"Agreement with the teacher: {figure_text(figure)}, on {figure['pages']:,} held-out "
        "random pages."
    )


def teacher_lines(record: Mapping[str, Any]) -> list[str]:
    """A model's `teacher` in words."""
    lines = [
        f"{record['labelled']:,} of its pages are model-labelled, by "
        f"{' and '.join(record['models'])}.",
        agreement_text(record["agreement"]),
    ]
    if not (checked := record["against_people"]):
        return [*lines, "The teacher itself was not checked against people's labels."]
    teacher, student = checked["teacher"], checked["student"]
    what = "Accuracy on" if teacher["measure"] == student["measure"] == "share" else "On"
    return [
        *lines,
        f"{what} {teacher['pages']:,} pages that people labelled: the teacher "
        f"{figure_text(teacher)}, this model {figure_text(student)}.",
    ]
