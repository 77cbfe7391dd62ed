"""From pages without labels to a model, through a teacher. This needs no engine."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from classificoogle.context import Context
from classificoogle.domain.errors import ClassificoogleError
from classificoogle.domain.labels import some_of
from classificoogle.domain.names import check_name
from classificoogle.domain.page import Page, Skip, Skips
from classificoogle.indexer.dataset import MemoryDataset
from classificoogle.indexer.sources.records.repeats import with_labels_added_up
from classificoogle.methods.contract import AUTOMATIC
from classificoogle.methods.model import Model
from classificoogle.methods.registry import Choices, methods
from classificoogle.teaching.account import Account
from classificoogle.teaching.choosing import pool_size
from classificoogle.teaching.interview import Preview
from classificoogle.teaching.questions import CategoryQuestion, Question, ScoreQuestion
from classificoogle.teaching.sample import Sample
from classificoogle.teaching.teacher import Teacher
from classificoogle.workflows.fitting import fit_dataset, left_out_notes
from classificoogle.workflows.sources import Files, Index, check_output, read_source
from classificoogle.workflows.teaching.rounds import preview, teach, with_answers
from classificoogle.workflows.teaching.student import NOT_LEARNABLE, workable


def question_of(choices: Choices, rubric: str | None, multi_label: bool) -> Question:
    """What to ask. It refuses what the student could not learn from the answers."""
    if (rubric is None) == (not choices.descriptions):
        raise ClassificoogleError(
            "bad_request", "A teacher needs one of the options `categories` and `rubric`."
        )
    if rubric is None:
        return CategoryQuestion(choices.descriptions or {}, multi_label)
    if multi_label:
        raise ClassificoogleError(
            "bad_request", "A rubric gives one score, so the option `multi_label` does not apply."
        )
    if (method := choices.recipe().method) != AUTOMATIC and not methods()[method].learns_scores:
        raise ClassificoogleError(
            "categories_only", f"The method {method} learns no score. Use linear or semantic."
        )
    return ScoreQuestion(rubric)


class Lesson(NamedTuple):
    """A question for a teacher. Its `fit` stands in for `fit_records`."""

    question: Question
    teacher: Teacher
    # It is told of each round.
    tell: Callable[[str], None] | None = None

    def fit(
        self, context: Context, records: Iterable[Page | Skip], choices: Choices, name: str
    ) -> tuple[Model, Skips]:
        check_name(name, "model")
        recipe = workable(choices.recipe(), context.progress)
        dataset, sampling = _sampled(context, records, self.question, self.teacher.pages)
        answered: list[Page] = []

        def keep(pages: list[Page], _: Account) -> None:
            answered.extend(pages)

        account = teach(context, dataset, self.question, self.teacher, recipe, keep, self.tell)
        try:
            model, _ = fit_dataset(context, with_answers(dataset, answered), recipe, name)
        except ClassificoogleError as error:
            if error.code not in NOT_LEARNABLE:
                raise
            advice = f"{error.message} Or ask about more pages."
            if error.code == "too_few_categories":
                advice = "Its answers give too few categories. Check your list against the pages."
            raise ClassificoogleError(error.code, " ".join([*account.spending(), advice])) from None
        del dataset.left_out["unlabelled"]
        info = model.info
        notes = [*account.lines(), *sampling, *left_out_notes(dataset.left_out), *info.notes]
        if lacking := set(choices.descriptions or ()).difference(recipe.descriptions, info.pages):
            notes.append(f"Left out, as they got too few pages: {some_of(lacking)}.")
        if not dataset.unlabelled():
            notes.append(
                "All pages had labels, which a teacher never replaces. To ignore a file's, set "
                "the option `category_column` to ''."
            )
        record = info.teacher and info.teacher | {"rounds": account.rounds}
        model.info = replace(
            info, notes=notes, teacher=record, asked_for=choices.recipe().unrecorded()
        )
        return model, dataset.skipped


def streamed(source: Files | Index) -> Files | Index:
    """Adding up the labels of rows takes memory for each, so a `Lesson` does that to its sample."""
    if isinstance(source, Index):
        return source
    return replace(source, columns=replace(source.columns, multi_label=False))


def preview_source(
    context: Context, source: Files | Index, question: Question, most_pages: int, output: Path
) -> Preview:
    """What a `Lesson` would send. This needs no teacher, and sends nothing."""
    check_output(output, source)
    records = read_source(source, context.progress, may_start_engine=False)
    teacher = Teacher.from_settings(most_pages) if Teacher.is_named() else None
    dataset, _ = _sampled(context, records, question, most_pages)
    return preview(dataset, question, most_pages, teacher)


def _sampled(
    context: Context, records: Iterable[Page | Skip], question: Question, budget: int
) -> tuple[MemoryDataset, list[str]]:
    sample = Sample(pool_size(budget))
    if isinstance(question, ScoreQuestion):
        records = map(_without_category, records)
    records = sample.draw(records, context.progress)
    if isinstance(question, CategoryQuestion) and question.several:
        records = with_labels_added_up(records)
    dataset = MemoryDataset("the source", records, context.progress)
    if not (dataset.pages or dataset.unlabelled()):
        first = [f"The first is {s.origin}: {s.message}" for s in dataset.skipped.examples[:1]]
        notes = [*left_out_notes(dataset.skipped.counts), *first]
        raise ClassificoogleError(
            "no_pages", " ".join(["There is no usable page to ask about.", *notes])
        )
    return dataset, sample.notes()


def _without_category(record: Page | Skip) -> Page | Skip:
    """A crawl may have a column of categories, which says nothing of a score."""
    if isinstance(record, Skip) or not record.label:
        return record
    labels = record.labels._replace(category=None, correction=None, teacher=None)
    return replace(record, labels=labels)
