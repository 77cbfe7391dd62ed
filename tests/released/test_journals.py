"""A journal whose signature differs is emptied, and its links are fetched again."""

from classificoogle import load_model
from classificoogle.workflows.classifying.page import Classifier
from tests.support.corpora import ROOT

# As release 1.1.0 computes it.
SIGNATURE = "d9449cbe33d3a4cb20db3b5ca36d152b00cefceb71a800d0909da0ac2fff3b22"


def test_a_run_that_the_last_release_began_can_go_on():
    model = load_model(ROOT / "tests/released/1.1.0/linear.model")

    assert Classifier(model).signature == SIGNATURE
