"""Letting a teacher label the pages of a corpus, and dropping its answers."""

from collections import Counter
from collections.abc import Callable
from dataclasses import asdict, replace
from functools import partial
from typing import NamedTuple

from classificoogle.context import Context
from classificoogle.domain.dataset import Dataset
from classificoogle.domain.errors import ClassificoogleError
from classificoogle.domain.labels import categories_in, label_of
from classificoogle.domain.page import Page
from classificoogle.engine.connection.client import Json
from classificoogle.engine.corpus.dataset import CorpusDataset
from classificoogle.engine.corpus.set_aside import mark_duplicates
from classificoogle.engine.corpus.store import Corpus
from classificoogle.engine.corpus.teacher_answers import drop_answers, other_than, store_answers
from classificoogle.jobs.control import start_job
from classificoogle.jobs.record import Job
from classificoogle.jobs.running import JobContext, run_job
from classificoogle.teaching.account import Account
from classificoogle.teaching.interview import Interview, Preview
from classificoogle.teaching.questions import Answer, Question
from classificoogle.teaching.teacher import Teacher, TeacherError
from classificoogle.workflows.relabelling import follow_labels, present_names
from classificoogle.workflows.teaching.assignment import Assignment, as_first_given
from classificoogle.workflows.teaching.rounds import preview, teach


class Plan(NamedTuple):
    preview: Preview
    # The corpus's answers of another model or to another question, which the run would drop.
    replaces: int


class Labelling:
    def __init__(self, account: Account) -> None:
        self.account = account
        self.replaced = 0
        # Why the teacher could not be asked to the end.
        self.error: TeacherError | None = None

    def notes(self) -> list[str]:
        dropped = f"Answers of another model or to another question, dropped: {self.replaced:,}."
        return self.account.spending() + [dropped] * bool(self.replaced)

    def to_dict(self) -> Json:
        error = {"error": self.error.to_dict()} if self.error else {}
        return self.account.to_dict() | {"replaced": self.replaced} | error


def plan_labelling(context: Context, name: str, assignment: Assignment) -> Plan:
    """A dry run, which needs no teacher."""
    corpus = context.corpus(name)
    assignment = as_first_given(corpus, assignment)
    question, dataset = assignment.question(), _dataset(corpus)
    teacher = Teacher.from_settings(assignment.pages) if Teacher.is_named() else None
    if teacher:
        _keep_stored_answers(corpus, dataset, assignment, teacher)
    others = other_than(teacher.model, question.key) if teacher else {"match_none": {}}
    return Plan(preview(dataset, question, assignment.pages, teacher), corpus.count(others))


def label_corpus(
    context: Context, name: str, assignment: Assignment, tell: Callable[[str], None] | None = None
) -> Labelling:
    """In this process. `tell` gets a line on each round."""
    job = _job(context, name, assignment)
    return run_job(context, job, partial(_label, assignment=assignment, tell=tell))


def start_labelling(context: Context, name: str, assignment: Assignment) -> Job:
    return start_job(context, _job(context, name, assignment))


def _job(context: Context, name: str, assignment: Assignment) -> Job:
    assignment.question()
    teacher = Teacher.from_settings(assignment.pages)
    arguments = {"assignment": assignment, "teacher": teacher.model, "host": teacher.host}
    return Job("label", context.corpus(name).name, arguments, lock=f"label:{name}")


def ask_teacher(context: JobContext, assignment: Assignment, teacher: str, host: str) -> Labelling:
    """A resumed job must not send pages elsewhere than agreed, or spend its budget anew."""
    named = Teacher.from_settings(assignment.pages)
    if (named.model, named.host) != (teacher, host):
        raise ClassificoogleError(
            "job_state",
            f"The job was started for {teacher} at {host}, and the settings now name another "
            "teacher. Start a new job, or set them back.",
        )
    return _label(context, assignment)


def _label(
    context: JobContext, assignment: Assignment, tell: Callable[[str], None] | None = None
) -> Labelling:
    """A second run stores the kept answers again, so it does not matter where the first ended."""
    name, teacher = context.job.corpus, Teacher.from_settings(assignment.pages)
    assignment = as_first_given(corpus := context.corpus(name), assignment)
    context.progress("Reading labels")
    question, dataset = assignment.question(), _dataset(corpus)
    _keep_stored_answers(corpus, dataset, assignment, teacher)
    labelling = Labelling(Account(teacher.model, teacher.pages))

    def store(pages: list[Page], account: Account) -> None:
        labelling.account = account
        if not pages:  # A teacher that gives nothing replaces nothing.
            return
        now = context.corpus(name)
        if dropped := drop_answers(now, other_than(teacher.model, question.key)).total():
            labelling.replaced += dropped
            mark_duplicates(now)
        if now.question != asdict(assignment):
            now.set_question(asdict(assignment))
        store_answers(now, list(map(partial(_as_stored, question, present_names(now)), pages)))

    try:
        teach(context, dataset, question, teacher, on_round=store, tell=tell)
    except TeacherError as error:
        if not labelling.account.asked:
            raise
        labelling.error = error
    follow_labels(context, context.corpus(name))
    return labelling


def _dataset(corpus: Corpus) -> Dataset:
    """A group's name is only a guess, so its pages are asked about like unlabelled ones."""
    dataset = CorpusDataset(corpus)
    return dataset.relabelled(
        replace(page, labels=page.labels._replace(category=None), grouped=False)
        if page.grouped
        else page
        for page in dataset.with_unlabelled()
    )


def _as_stored(question: Question, present: Callable[[str], str], page: Page) -> Page:
    answer = page.labels.teacher
    assert answer
    category = label_of(map(present, categories_in(answer.category)))
    answer = answer._replace(category=category, question=question.key)
    return replace(page, labels=page.labels._replace(teacher=answer))


def _keep_stored_answers(
    corpus: Corpus, dataset: Dataset, assignment: Assignment, teacher: Teacher
) -> None:
    """They may have been paid for on another machine, or have come with an export."""
    question, present = assignment.question(), present_names(corpus)
    as_asked, same = {present(n): n for n in assignment.categories or ()}, question.key
    answers = []
    for page in dataset.with_unlabelled():
        answer = page.labels.teacher
        if answer and (answer.model, answer.question) == (teacher.model, same):
            names = categories_in(answer.category)
            if all(name in as_asked for name in names):
                answers.append(
                    (page, Answer(label_of(map(as_asked.__getitem__, names)), answer.score))
                )
    Interview(teacher, question).keep(answers)


def forget_answers(context: Context, name: str) -> Counter[str]:
    """Drop all of them from the corpus, and count them by model. Kept answers stay."""

    def forget(running: Context) -> Counter[str]:
        dropped = drop_answers(corpus := running.corpus(name))
        follow_labels(running, corpus)
        return dropped

    job = Job("forget_answers", context.corpus(name).name, lock=f"label:{name}")
    return run_job(context, job, forget, keep=False)
