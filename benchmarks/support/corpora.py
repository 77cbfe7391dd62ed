"""The pages that benchmarks train and test on."""

from typing import Any

from classificoogle import Model, fit
from classificoogle.domain.labels import Labels, stored_label
from classificoogle.domain.page import Page
from classificoogle.evaluation.grading import GradedPage, graded
from classificoogle.methods.model import Options
from tests.support.corpora import STARTER, records

Record = dict[str, Any]

STARTER_FILES = sorted(STARTER.glob("*/*.html"))


def train_and_test(corpus: str, develop: bool = False) -> tuple[list[Record], list[Record]]:
    """To `develop`, a fifth of the training pages stand in for the test pages."""
    training = records(corpus, "train")
    if not develop:
        return training, records(corpus, "test")
    return [record for place, record in enumerate(training) if place % 5], training[::5]


def page_of(record: Record) -> Page:
    labels = Labels(stored_label(record["category"]), record.get("site"))
    return Page(record["html"], url=record.get("url"), id=record["id"], labels=labels)


def graded_answers(model: Model, test: list[Record]) -> list[GradedPage]:
    pages = list(map(page_of, test))
    return list(map(graded, pages, model.with_cache().classify_pages(pages, Options(top=1))))


def starter_model() -> Model:
    """`linear`, trained on the starter pages."""
    pages = [path.read_bytes() for path in STARTER_FILES]
    return fit(pages, [path.parent.name for path in STARTER_FILES], method="linear")
