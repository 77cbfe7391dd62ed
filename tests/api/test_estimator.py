import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV, cross_val_predict, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from classificoogle import ClassificoogleError, PageClassifier


@pytest.fixture(scope="module")
def fitted(pages, labels):
    return PageClassifier().fit(pages, labels)


@pytest.mark.parametrize("jobs", [1, 2])
def test_it_is_cross_validated(pages, labels, jobs):
    scores = cross_val_score(PageClassifier(), pages, labels, cv=3, n_jobs=jobs)
    assert scores.tolist() == [1, 1, 1]


def test_it_ends_a_pipeline_whose_method_is_searched(pages, labels):
    frame = pd.DataFrame({"source": pages, "views": 1})
    pipeline = make_pipeline(FunctionTransformer(lambda rows: rows[["source"]]), PageClassifier())
    grid = {"pageclassifier__method": ["linear", "centroid"]}
    search = GridSearchCV(pipeline, grid, cv=3, error_score="raise").fit(frame, labels)
    assert search.cv_results_["mean_test_score"].tolist() == [1, 1]
    assert search.predict(pd.DataFrame({"source": ["oven"], "views": 2})).tolist() == ["Baking"]


@pytest.mark.parametrize("classes", [[10, 2, 1], [3.0, 2.0, -1.0], ["b", "a", "c"]])
def test_labels_keep_their_types_and_probabilities_follow_the_classes(pages, classes):
    labels = np.repeat(classes, 6)
    chances = cross_val_predict(PageClassifier(), pages, labels, cv=3, method="predict_proba")
    assert np.unique(labels)[chances.argmax(axis=1)].tolist() == labels.tolist()
    assert chances.sum(axis=1) == pytest.approx(1)
    predicted = PageClassifier().fit(pages, labels).predict(np.array(pages)[:, None])
    assert (predicted.tolist(), predicted.dtype) == (labels.tolist(), labels.dtype)


def test_a_class_too_small_to_learn_keeps_its_column(pages, labels):
    with pytest.warns(UserWarning, match="'Art'"):
        fitted = PageClassifier().fit([*pages, "easel"], [*labels, "Art"])
    assert fitted.classes_.tolist() == ["Art", "Baking", "Robots", "Sailing"]
    [chances] = fitted.predict_proba(["oven dough"])
    assert (chances[0], chances.argmax()) == (0, 1)


def test_a_page_that_cannot_be_read_gets_the_commonest_class(pages, labels):
    fitted = PageClassifier().fit(pages[1:-1], labels[1:-1])
    with pytest.warns(UserWarning, match="row 1: .*missing"):
        assert fitted.predict(["keel", None]).tolist() == ["Sailing", "Baking"]


@pytest.mark.filterwarnings("ignore:.*(could not be read|left out)")
def test_an_empty_page_is_no_further_class_in_a_score(pages, labels):
    rows, y = [*pages, ""], [*(int(label == "Baking") for label in labels), 0]
    scores = cross_val_score(PageClassifier(), rows, y, cv=2, scoring="f1")
    assert (scores > 0).all()  # With a third class, that fold's is nan.


def test_a_list_of_addresses_is_refused(fitted):
    with pytest.raises(ClassificoogleError, match="does not fetch"):
        fitted.predict(["https://a.example/", "https://b.example/"])


def test_it_keeps_scikit_learns_conventions(fitted):
    assert pickle.loads(pickle.dumps(fitted)).predict(["oven"]).tolist() == ["Baking"]
    assert fitted.model_.classify(text="oven").category == "Baking"
    assert not hasattr(PageClassifier("centroid"), "predict_proba")
    with pytest.raises(NotFittedError):
        clone(fitted).predict(["oven"])
