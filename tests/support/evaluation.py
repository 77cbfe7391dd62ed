"""Experiments made from given answers, for tests of what is done with them."""

from classificoogle.evaluation.experiment import Experiment
from classificoogle.evaluation.grading import Evaluation, GradedPage
from classificoogle.evaluation.split import Split
from classificoogle.methods.contract import Recipe
from classificoogle.methods.info import ModelInfo
from tests.support.datasets import labelled_page


def answers_with(correct, pages):
    """Categories c0, c1, ... of `pages` each: so many `correct`, the rest taken for the next."""
    return [
        GradedPage(
            f"{c}-{n}",
            None,
            "A page",
            f"c{c}",
            f"c{(c + (n >= right)) % len(correct)}",
            1 - n / pages,
        )
        for c, right in enumerate(correct)
        for n in range(pages)
    ]


def evaluation(method, answers, index="1", notes=()):
    categories = sorted({answer.label for answer in answers})
    terms = {name: list("abcdefg") for name in categories}
    info = ModelInfo(method, categories, {"terms": 1234}, list(notes), top_terms=terms)
    return Evaluation.of(Recipe(method, index), info, answers)


def experiment(*evaluations, skipped=None, paper=False):
    train, test = ([labelled_page(key, "c0", None)] for key in "ab")
    return Experiment(
        "shop", Split(train, test, "by_site", 0, []), 0.5, evaluations, skipped or {}, paper
    )
