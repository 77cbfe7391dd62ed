import pickle
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone, is_regressor
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import cross_val_score

from classificoogle import ClassificoogleError, PageRegressor, fit
from tests.support.scores import scored_pages

PAGES = [page.html for page in scored_pages(45)]
SCORES = [page.score for page in scored_pages(45)]


@pytest.mark.parametrize("gap", [None, float("nan"), pd.NA])
def test_a_missing_score_leaves_its_page_out_with_a_warning(gap):
    with pytest.warns(UserWarning, match="without a score were left out: 1. The first is row 1"):
        model = fit(PAGES[:4], scores=[Decimal("2.5"), gap, 0, np.float32(4)])
    assert (model.info.page_count, model.info.score_range) == (3, [0, 4])


@pytest.mark.parametrize(
    ("arguments", "code", "words"),
    [
        ({"scores": [1, "2", 3]}, "bad_score", "row 1"),
        ({"scores": [1, 2, float("inf")]}, "bad_score", "row 2"),
        ({"scores": [[1, 2], 2, 3]}, "bad_score", "row 0"),
        ({"scores": [1, 2, 10**400]}, "bad_score", "row 2"),
        ({"scores": [1, 2e15, 3]}, "bad_score", "row 1"),
        ({"scores": [1, 2]}, "bad_request", "3 pages, but 2 scores"),
        ({"scores": [None] * 3}, "too_few_pages", "No page has a score"),
        ({"scores": [1, 2, 3], "labels": list("aab")}, "bad_request", "not both"),
        ({"scores": [1, 2, 3], "categories": ["a", "b"]}, "bad_request", "`categories`"),
    ],
)
def test_bad_scores_are_refused(arguments, code, words):
    with pytest.raises(ClassificoogleError, match=words) as caught:
        fit(PAGES[:3], **arguments)
    assert caught.value.code == code


def test_labels_that_look_like_scores_are_refused():
    with pytest.raises(ClassificoogleError, match="scores="):
        fit(PAGES, SCORES)


def test_the_regressor_is_cross_validated():
    frame = pd.DataFrame({"html": PAGES, "quality": SCORES})
    assert is_regressor(PageRegressor())
    assert cross_val_score(PageRegressor(), frame[["html"]], frame.quality, cv=3).min() > 0.8


def test_the_regressor_is_cloned_and_pickled_and_survives_a_bad_page():
    fitted = PageRegressor("linear", encoder="none").fit(PAGES, SCORES)
    with pytest.warns(UserWarning, match="got the mean score: 1. The first is row 1"):
        predicted = pickle.loads(pickle.dumps(fitted)).predict([PAGES[0], "<p></p>"])
    assert predicted == pytest.approx([fitted.model_.classify(PAGES[0]).score, np.mean(SCORES)])
    assert clone(fitted).get_params() == fitted.get_params()
    with pytest.raises(NotFittedError):
        clone(fitted).predict(PAGES)
