import pytest

import classificoogle
from classificoogle.methods.linear import targets
from tests.support.taxonomies import ANY_SPORT, TREE, columns, record, text_of, tree_records

HOCKEY = text_of(TREE["Sports > Hockey"], seed=-1)
TWO_SPORTS = f"{TREE['Sports > Hockey']} {TREE['Sports > Golf']}"


@pytest.fixture(scope="module", params=["linear", "centroid"])
def model(request):
    return classificoogle.fit(*columns(tree_records()), method=request.param)


def test_a_clear_page_is_reliable_at_its_leaf(model):
    result = model.classify(text=HOCKEY, strictness=0.2)
    assert [result.reliable_category] == result.categories == ["Sports > Hockey"]


def test_a_close_call_between_siblings_is_reliable_at_their_parent(model):
    result = model.classify(text=TWO_SPORTS)
    assert (result.uncertain_because, result.reliable_category) == ("close_call", "Sports")
    assert result.category.startswith("Sports > ")


@pytest.mark.parametrize(
    "text",
    [f"{TREE['Sports > Golf']} {TREE['Food > Soup']}", "violin chord melody", "404 Not Found"],
)
def test_nothing_is_reliable_where_no_branch_fits(model, text):
    result = model.classify(f"<title>{text}</title>{text}")
    assert (result.uncertain, result.reliable_category) == (True, None)


def test_a_branch_has_a_score_and_evidence(model):
    result = model.classify(text=f"{HOCKEY} icing sponge", evidence_for="Food")
    assert {each.term for each in result.evidence} == {"icing", "sponge"}
    assert 1 >= model.score_of(result, "Sports") >= result.confidence
    assert model.score_of(result, "Food") < result.confidence / 2


def test_training_reports_each_level(model):
    (top,) = model.info.evaluation["levels"]
    assert {name: each["pages"] for name, each in top["categories"].items()} == {
        "Food": 24,
        "Sports": 24,
    }


def test_pages_that_are_labelled_with_the_parent_do_not_hide_its_children():
    records = tree_records(each=30)
    for each in records[48:]:
        each["category"] = each["category"].split(" > ")[0]
    model = classificoogle.fit(*columns(records))
    new = tree_records(each=5, start=1000)
    assert [each.category for each in model.classify_many(columns(new)[0])] == columns(new)[1]
    assert model.info.evaluation["accuracy"] > 0.9


def test_a_child_with_one_page_learns_from_its_siblings(monkeypatch):
    """Its page lacks the words that sports share, which tell it from a food of the same name."""
    lone = [record(-1, "Sports > Squash", "squash"), record(-2, "Food > Squash", "squash squashes")]

    def odds():
        model = classificoogle.fit(*columns(tree_records() + lone))
        scores = {s.category: s.score for s in model.classify(text=f"squash {ANY_SPORT}").scores}
        return scores["Sports > Squash"] / scores["Food > Squash"]

    with_kin = odds()
    monkeypatch.setattr(targets, "_RELATEDNESS", 0)
    assert with_kin > 2 * odds()


def test_a_label_without_its_levels_is_pointed_out():
    from classificoogle.methods.categories import learnable
    from classificoogle.methods.contract import Recipe
    from tests.support.datasets import labelled_page

    pages = [labelled_page(key, "Golf", key) for key in "ab"]
    _, (note,) = learnable(pages, Recipe("semantic", descriptions=dict.fromkeys(TREE, "")))
    assert "'Golf' to 'Sports > Golf'" in note
