from collections import Counter
from itertools import count

import pytest
from hypothesis import given
from hypothesis import strategies as st

from classificoogle import fit
from classificoogle.methods.folds import assign_folds
from classificoogle.methods.training_pages import TrainingPages
from tests.support.pages import topic_pages


@given(st.lists(st.tuples(st.sampled_from("abc"), st.sampled_from("stuvwxyz")), min_size=2))
def test_no_site_is_in_two_folds_and_no_fold_is_empty(pages):
    labels, sites = zip(*pages, strict=True)
    folds = assign_folds(labels, sites).tolist()
    assert set(folds) == set(range(max(folds) + 1))
    if len(set(sites)) > 1:
        assert len(set(zip(sites, folds, strict=True))) == len(set(sites))


def test_three_sites_are_each_left_out():
    assert assign_folds(list("ababab"), list("xxyyzz")).tolist() == [0, 0, 1, 1, 2, 2]


def test_one_site_is_stratified():
    labels = ["a"] * 10 + ["b"] * 5
    counts = Counter(zip(labels, assign_folds(labels, ["site"] * 15).tolist(), strict=True))
    assert counts == {(label, fold): n for label, n in (("a", 2), ("b", 1)) for fold in range(5)}


def fitted_on(site_of, method):
    pages = topic_pages()
    urls = [f"https://{site_of(page)}.example/{n}" for n, page in enumerate(pages)]
    return fit([page.html for page in pages], [page.label for page in pages], urls, method=method)


@pytest.mark.parametrize("method", ["linear", "centroid", "kmeans"])
def test_categories_that_each_have_one_site_are_measured_with_a_caveat(method):
    model = fitted_on(lambda page: page.label.lower(), method)
    assert model.info.evaluation["accuracy"] > 0.8
    assert sum("accuracy and confidence may be too high" in note for note in model.notes) == 1


@pytest.mark.parametrize("method", ["linear", "centroid"])
def test_a_model_records_which_pages_were_tested_within_their_site(method):
    sites = count()
    model = fitted_on(lambda page: "one" if page.label == "Baking" else next(sites), method)
    record = TrainingPages.in_model(model)
    is_baking = [names == ("Baking",) for names in record.names(model.categories)]
    assert any(is_baking)
    assert record.within_site.tolist() == is_baking


def test_accuracy_within_one_site_is_said_to_be_that():
    note = "All pages are from one.example, so accuracy holds for that site alone."
    assert note in fitted_on(lambda page: "one", "linear").notes
