"""`classificoogle.fit`."""

import hashlib
import os
import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from decimal import Decimal
from numbers import Real
from typing import Any

import numpy as np

from classificoogle.context import Context
from classificoogle.domain.errors import ClassificoogleError
from classificoogle.domain.labels import (
    Label,
    categories_in,
    category_name,
    cell_text,
    is_indicator_matrix,
    label_of,
    some_of,
)
from classificoogle.domain.page import Page, Skip
from classificoogle.domain.scores import LARGEST_SCORE, refuse_scores_as_categories
from classificoogle.methods.model import Model
from classificoogle.methods.registry import Choices
from classificoogle.reading.cleaning import check_category
from classificoogle.reading.containers import as_list, as_pages
from classificoogle.reading.decoding.encoding import encode
from classificoogle.runtime.display import show_progress
from classificoogle.teaching.teacher import Teacher
from classificoogle.workflows.fitting import FitRecords, fit_records, takes_unlabelled

Categories = Mapping[Any, str | None] | Iterable[Any]


def fit(
    pages: Any,
    labels: Any = None,
    urls: Any = None,
    method: str | None = None,
    *,
    scores: Any = None,
    sites: Any = None,
    encoder: str | os.PathLike[str] | None = None,
    categories: Categories | None = None,
    teacher: Teacher | None = None,
    rubric: str | None = None,
    multi_label: bool = False,
    name: str = "model",
    progress: bool | None = None,
) -> Model:
    """Learn categories, from labelled pages or their names, or a score. This needs no engine.

    `pages` is a list or a column of HTML or plain text, or a table with the column `html` or `text`
    and perhaps `url`, `site` and `split`, whose test rows are left out. `urls` are context and are
    never fetched. They, or `sites`, also keep each site in one fold.

    A label is a category, a list of several, or None for an unlabelled page. With `categories`,
    which are names or descriptions by name, `labels` itself may be None. With
    `multi_label`, a page that is in several rows gets the categories of all.

    `scores` takes the place of `labels`: a number for each page, or None or NaN for one without.

    A `teacher` is sent some of the pages without a label. It gives each one of the `categories`,
    or any number with `multi_label`, or a score by the text `rubric`.

    With no `method`, it is semantic for few labels and few unlabelled pages, and else linear. The
    model's `notes` say why. An `encoder` alone implies semantic, and "none" linear on words alone.
    `progress` shows by default in a terminal or a notebook.

    Rows that cannot be used are left out with a warning, and counted in the model's `notes`.
    Raises `ClassificoogleError`, such as `too_few_categories`.
    """
    named = os.fspath(encoder) if encoder else None
    choices = Choices(method, encoder=named, descriptions=_descriptions(categories))
    learn = _learner(choices, teacher, rubric, multi_label)
    rows = as_pages(pages, urls, sites)
    names = _labels([None] * len(rows) if labels is None else as_list(labels, "labels", len(rows)))
    if scores is not None and labels is not None:
        raise ClassificoogleError("bad_request", "Give either labels or scores, not both.")
    numbers: list[float | None] = (
        [None] * len(rows) if scores is None else _scores(as_list(scores, "scores", len(rows)))
    )
    records = _records(rows, names, numbers)
    if multi_label and not teacher:  # A `Lesson` adds up those of its sample.
        from classificoogle.indexer.sources.records.repeats import with_labels_added_up

        records = with_labels_added_up(records)
    with show_progress(progress) as report:
        model, skipped = learn(Context(report), records, choices, name)
    column: Sequence[object] = names if scores is None else numbers
    if lost := [skip for skip in skipped.examples if skip.code != "repeated"]:
        counts = next(note for note in model.notes if note.startswith("Pages left out:"))
        message = f"{counts} The first is {lost[0].origin}: {lost[0].message}"
        warnings.warn(message, stacklevel=2)
    elif (missing := column.count(None)) and not (teacher or takes_unlabelled(choices, model.info)):
        what = "label" if scores is None else "score"
        message = f"Pages without a {what} were left out: {missing:,}. The first is row"
        warnings.warn(f"{message} {column.index(None)}.", stacklevel=2)
    given = {category for label in names for category in categories_in(label)}
    if unlearned := given.difference(model.categories):
        message = f"These categories have too few usable pages to be learned: {some_of(unlearned)}."
        warnings.warn(message, stacklevel=2)
    return model


def _learner(
    choices: Choices, teacher: Teacher | None, rubric: str | None, multi_label: bool
) -> FitRecords:
    if teacher is None:
        if rubric is not None:
            raise ClassificoogleError("bad_request", "The option `rubric` is for a `teacher`.")
        return fit_records
    from classificoogle.workflows.teaching.fitting import Lesson, question_of

    if not (isinstance(teacher, Teacher) and isinstance(rubric, str | None)):
        raise ClassificoogleError(
            "bad_request", "A teacher is a `classificoogle.Teacher`, and its rubric a string."
        )
    return Lesson(question_of(choices, rubric, multi_label), teacher).fit


def label_names(labels: Iterable[Any]) -> list[str | None]:
    """The category that each label stands for, or None for a missing or empty one."""
    names = []
    for label in labels:
        if isinstance(label, Iterable) and not isinstance(label, str | bytes):
            raise ClassificoogleError(
                "bad_request", f"A category is a name or a number, not {label!r:.60}."
            )
        value = label.item() if hasattr(label, "item") else label  # numpy's scalars
        text = value.decode(errors="replace") if isinstance(value, bytes) else cell_text(value)
        names.append(category_name(text) or None)
    return names


def _labels(column: list[Any]) -> list[Label | None]:
    rows = list(map(_categories_given, column))
    labels = [label_of(name or "" for name in label_names(row)) for row in rows]
    given = [row for row in rows if any(label_names(row))]
    if is_indicator_matrix(list(map(_with_gaps_as_zero, given))):
        raise ClassificoogleError(
            "bad_request",
            f"The labels mark each category with 0 or 1, as in {given[0]!r:.60}. List the names of "
            "those that apply instead. If these numbers are names, write them as strings.",
        )
    refuse_scores_as_categories(
        [cell_text(each) for row in given for each in row if not isinstance(each, str | bytes)],
        "`labels`",
        "Give them to `classificoogle.fit` as `scores=`. If they are names, write them as strings.",
    )
    return labels


def _scores(column: list[Any]) -> list[float | None]:
    column = [value.item() if isinstance(value, np.generic) else value for value in column]
    for row, value in enumerate(column):
        is_number = isinstance(value, Real | Decimal)
        if value is not None and not (is_number and abs(value) <= LARGEST_SCORE):
            raise ClassificoogleError(
                "bad_score",
                f"The score of row {row} is {value!r:.60}, not a number within ±{LARGEST_SCORE:g}.",
            )
    if all(value is None for value in column):
        raise ClassificoogleError("too_few_pages", "No page has a score: all are None or NaN.")
    return [None if value is None else float(value) for value in column]


def _with_gaps_as_zero(row: list[Any]) -> list[Any]:
    return [value if name else 0 for value, name in zip(row, label_names(row), strict=True)]


def _categories_given(value: Any) -> list[Any]:
    if isinstance(value, str | bytes | Mapping) or not isinstance(value, Iterable):
        return [] if value is None else [value]
    return as_list(list(value), "categories")


def _records(
    rows: list[Page | ClassificoogleError], names: list[Label | None], scores: list[float | None]
) -> Iterator[Page | Skip]:
    for number, (row, category, score) in enumerate(zip(rows, names, scores, strict=True)):
        if isinstance(row, ClassificoogleError):
            yield Skip(f"row {number}", row.code, row.message)
        else:
            labels = row.labels._replace(category=category, score=score)
            yield replace(row, id=_identity(row), labels=labels)


def _identity(page: Page) -> str:
    """A hash of content and URL together, since different rows may all have one URL."""
    content = page.html if isinstance(page.html, bytes) else encode(page.html or page.text or "")
    return hashlib.blake2b(content + encode(page.url or ""), digest_size=16).hexdigest()


def _descriptions(categories: Categories | None) -> dict[str, str] | None:
    if categories is None:
        return None
    if not isinstance(categories, Mapping):
        categories = dict.fromkeys(as_list(categories, "categories"))
    names = (check_category(name or "") for name in label_names(categories))
    texts = as_list(categories.values(), "descriptions")
    return dict(zip(names, map(cell_text, texts), strict=True))
