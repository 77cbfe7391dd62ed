from collections import Counter

from hypothesis import given
from hypothesis import strategies as st

from classificoogle.methods.folds import assign_folds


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
