"""What the steps for Spark and datatrove share."""

import pickle
import subprocess
import sys

import pytest

import classificoogle
from classificoogle.domain.page import Page
from classificoogle.methods.model import Options
from classificoogle.workflows.classifying.page import Classifier
from classificoogle.workflows.classifying.pipelines import (
    PackedModel,
    opened,
    outcome_of,
    parse_rules,
    rows_of,
)
from tests.support.taxonomies import TREE, columns, tree_records


@pytest.fixture(scope="module")
def model():
    return classificoogle.fit(*columns(tree_records()))


def test_copies_of_a_model_are_opened_once_and_others_of_its_name_apart(model):
    other = classificoogle.fit(*columns(tree_records(start=100)))
    first, again = (pickle.loads(pickle.dumps(PackedModel(model))) for _ in range(2))
    assert opened(first) is opened(again)
    text = TREE["Food > Soup"]
    assert opened(first).classify(text=text) == model.classify(text=text)
    assert opened(PackedModel(other)).classify(text=text) == other.classify(text=text)


def test_an_unforeseen_fault_costs_its_page_alone_and_is_logged(model, caplog):
    outcome = outcome_of(Page(text=7, url="https://a.example/"), model, Options())
    assert outcome.code == "internal_error"
    assert "https://a.example/" in caplog.text
    assert "TypeError" in caplog.text


def test_a_row_is_kept_by_any_rule_even_on_a_score_that_is_not_shown(model):
    def row(text, *rules):
        classifier = Classifier(model, top=1, keep=parse_rules(rules, "keep", model))
        return rows_of([Page(text=text)], classifier, ["tier_1", "tier_2"])[0]

    soup = row(TREE["Food > Soup"], "Sports", "Food > Cake:0.000000001")
    assert (soup["kept"], len(soup["scores"]), soup["tier_1"]) == (True, 1, "Food")
    assert not row(TREE["Food > Soup"], "Sports")["kept"]
    assert row(" ", "Sports") == {"error": "no_text"}


@pytest.mark.parametrize(("extra", "package"), [("spark", "pyspark"), ("datatrove", "datatrove")])
def test_without_its_extra_only_that_module_is_missing(extra, package):
    code = (
        f"import sys; sys.modules[{package!r}] = None; from classificoogle import load_model\n"
        f"print('ready'); import classificoogle.{extra}"
    )
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert done.stdout == "ready\n"
    assert f'pip install ".[{extra}]"' in done.stderr.splitlines()[-1]
