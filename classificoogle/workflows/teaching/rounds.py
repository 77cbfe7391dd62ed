"""Asking a teacher about the pages of any dataset, in rounds and within its budget."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from itertools import chain
from typing import NamedTuple

from classificoogle.context import Context
from classificoogle.domain.dataset import Dataset
from classificoogle.domain.errors import ClassificoogleError
from classificoogle.domain.labels import TeacherAnswer, categories_in
from classificoogle.domain.names import NO_ENCODER
from classificoogle.domain.page import Page
from classificoogle.domain.progress import silent
from classificoogle.domain.spellings import Spellings
from classificoogle.methods.contract import Recipe
from classificoogle.methods.model import Model
from classificoogle.teaching import interview as interviews
from classificoogle.teaching.account import Account
from classificoogle.teaching.choosing import Chooser
from classificoogle.teaching.interview import FAILED, Interview, Outcome, Preview
from classificoogle.teaching.questions import CategoryQuestion, Question, ScoreQuestion
from classificoogle.teaching.teacher import Teacher, TeacherError
from classificoogle.workflows.teaching.student import quick_student, workable

# It gets the pages of a round's usable answers, with their `labels.teacher` and no content.
OnRound = Callable[[list[Page], Account], None]

_PREVIEWED = 50


class _Candidates(NamedTuple):
    # Without any teacher's answers, as those may be to another question.
    dataset: Dataset
    # By key, the pages whose answers to this question have been paid for.
    kept: dict[str, Page]
    # Those of the answers that the dataset holds itself. It may have renamed their categories.
    stored: dict[str, TeacherAnswer]


def teach(
    context: Context,
    dataset: Dataset,
    question: Question,
    teacher: Teacher,
    recipe: Recipe | None = None,
    on_round: OnRound | None = None,
    tell: Callable[[str], None] | None = None,
) -> Account:
    """Ask about at most `teacher.pages` pages, those of earlier runs included.

    The students that choose the pages take their encoder from `recipe`. If the teacher stops
    answering, `on_round` gets what has arrived before the error is raised. `tell` gets a line on
    each round that ends.
    """
    interview, account = Interview(teacher, question), Account(teacher.model, teacher.pages)
    dataset, kept, stored = _candidates(dataset, question, interview)
    names = question.descriptions if isinstance(question, CategoryQuestion) else {}
    recipe = workable(replace(recipe or Recipe(), descriptions=names), context.progress)
    chooser = Chooser(dataset, teacher.pages, recipe.encoder, context.progress)
    asked: set[str] = set()
    student: Model | None = None
    answered: list[Page] = []
    while planned := _kept_first(chooser.next_round(asked, student), kept):
        if not (pages := planned[: teacher.pages - len(asked)]):
            break
        asked.update(page.key for page in pages)
        new = dataset.only(page for page in pages if page.key not in stored).read()
        held = (_outcome(page, stored[page.key]) for page in pages if page.key in stored)
        earlier = len(answered)
        try:
            for outcome in chain(held, interview.ask(new, context.progress)):
                kept.pop(outcome.page.key, None)
                account.count(outcome)
                if outcome.is_usable:
                    at_random = chooser.is_at_random(outcome.page)
                    answer = TeacherAnswer(
                        teacher.model, outcome.category, outcome.score, at_random, question.key
                    )
                    answered.append(_with_answer(outcome.page, answer))
            kept = {key: page for key, page in kept.items() if key not in asked}
            student = quick_student(context, with_answers(dataset, answered), recipe)
            record = student.info.teacher if student else None
            account.end_round(record["agreement"] if record else None)
        except TeacherError as error:
            raise _with_remedy(error, account, len(kept)) from None
        finally:
            account.prompt_tokens = interview.input_tokens
            account.completion_tokens = interview.output_tokens
            if on_round:
                on_round(answered[earlier:], account)
        if tell:
            tell(account.round_line())
    return account


def preview(
    dataset: Dataset, question: Question, most_pages: int, teacher: Teacher | None = None
) -> Preview:
    """A real prompt, and the size of all that `teach` would send. This sends nothing."""
    interview = Interview(teacher, question) if teacher else None
    dataset, kept, _ = _candidates(dataset, question, interview)
    chooser = Chooser(dataset, most_pages, NO_ENCODER, silent)
    sample = dataset.only(chooser.sample(_PREVIEWED)).read()
    return interviews.preview(question, sample, max(chooser.total - len(kept), 0))


def with_answers(dataset: Dataset, answered: Iterable[Page]) -> Dataset:
    """With the teacher's answers that these pages have, and no others."""
    answers = {page.key: page.labels.teacher for page in answered}
    return dataset.relabelled(
        _with_answer(p, answers.get(p.key)) for p in dataset.with_unlabelled()
    )


def _outcome(page: Page, answer: TeacherAnswer) -> Outcome:
    return Outcome(page, answer.category, answer.score, reused=True)


def _with_answer(page: Page, answer: TeacherAnswer | None) -> Page:
    if page.labels.teacher == answer:
        return page
    return replace(page, labels=page.labels._replace(teacher=answer))


def _candidates(dataset: Dataset, question: Question, interview: Interview | None) -> _Candidates:
    everything, same = (
        dataset.with_unlabelled(),
        (interview and interview.teacher.model, question.key),
    )
    answers = {page.key: page.labels.teacher for page in everything if page.labels.teacher}
    stored = {key: each for key, each in answers.items() if (each.model, each.question) == same}
    dataset = dataset.relabelled(_with_answer(page, None) for page in everything)
    if dataset.pages and dataset.has_scores != isinstance(question, ScoreQuestion):
        has, asks = ("scores", "categories") if dataset.has_scores else ("categories", "a score")
        raise ClassificoogleError(
            "mixed_labels",
            f"Pages of {dataset.name} have {has}, and the teacher would give {asks}. A model "
            "learns one or the other, so keep them apart.",
        )
    if isinstance(question, CategoryQuestion):
        _check_spellings(dataset, question.descriptions)
    pages = [page for page in dataset.pages if page.usable] + dataset.unlabelled()
    if not pages:
        raise ClassificoogleError(
            "no_pages", "There is no page to ask about. A teacher needs pages that have text."
        )
    paid = (p for p in pages if p.key in stored or (interview and interview.is_kept(p)))
    return _Candidates(dataset, {page.key: page for page in paid}, stored)


def _check_spellings(dataset: Dataset, names: Iterable[str]) -> None:
    """Before anything is paid for answers that would make a category's twin."""
    meant = Spellings(name for page in dataset.pages for name in categories_in(page.label))
    for name in names:
        if meant(name) != name:
            raise ClassificoogleError(
                "bad_request",
                f"The category {name!r} is also spelt {meant(name)!r}. Spell it alike in the "
                "labels and in the teacher's list.",
            )


def _kept_first(planned: list[Page], kept: dict[str, Page]) -> list[Page]:
    """No page is paid for while a kept answer goes unused, which would pass the budget.

    That can only happen if the pages or their labels have changed since the last run.
    """
    is_free = planned and all(page.key in kept for page in planned)
    if is_free or kept.keys() <= {page.key for page in planned}:
        return planned
    return list(kept.values())


def _with_remedy(error: TeacherError, account: Account, unused: int) -> TeacherError:
    if not (got := account.asked - account.problems.get(FAILED, 0) + unused):
        return error
    return TeacherError(
        error.code,
        f"{error.message} Its {got:,} answers so far are kept. Run the same again to go on, or "
        f"lower the most pages to {got:,} to make do with those.",
    )
