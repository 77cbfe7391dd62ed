"""A tree of categories that is learned from its names is decided level by level."""

import json
import random

import numpy as np
import pytest

from classificoogle.domain.levels import ancestors_of, at_level, is_within, path_of, with_ancestors
from classificoogle.methods.linear.levels import Levels
from tests.support.corpora import write_jsonl
from tests.support.subjects import new_texts, texts_on

TREE = {
    "Food": "Bread|Cakes|Pastry|Desserts|Biscuits|Soups|Salads|Cheese",
    "Health": "Surgery|Vaccines|Nursing|Cancer|Infections|Heart disease|Diabetes|Dentistry",
    "Music": "Jazz|Opera|Choirs|Orchestras|Rock|Pop|Folk|Instruments",
}
FIRST_TIERS = {"Baking": "Food", "Medicine": "Health", "Music": "Music"}


def random_tree(rng):
    """Only some of its branches are categories themselves."""
    paths = (rng.choices("abcd", k=rng.randint(1, 4)) for _ in range(rng.randint(1, 40)))
    return sorted({*map(path_of, paths), "a > z", "z"})


@pytest.mark.parametrize("seed", range(40))
def test_each_branch_shares_its_probability_among_its_members(seed):
    rng = random.Random(seed)
    categories, spread = random_tree(rng), rng.choice([0, 0.05, 0.3, 2])
    levels, scores = Levels(12, categories), [rng.gauss(0, spread) for _ in categories]
    chances, best, _ = levels.chances(scores)

    def total(branch):
        return sum(
            c for name, c in zip(categories, chances, strict=True) if is_within(name, branch)
        )

    assert min(chances) >= 0
    assert sum(chances) == pytest.approx(1)
    assert chances[best] == max(chances)
    assert levels.chances([score + 3 for score in scores])[0] == pytest.approx(chances, abs=1e-9)
    assert levels.margin(chances, best) == pytest.approx(2 * total(categories[best]) - 1)
    # Each first tier has what its own score gives it, however that is shared below.
    tiers, places = levels.first_tiers(np.array([scores]))
    shares = np.exp(12 * tiers[0]) / np.exp(12 * tiers[0]).sum()
    assert [total(at_level(name, 1)) for name in categories] == pytest.approx(shares[places])


@pytest.mark.parametrize("lead", [2, 1000])
@pytest.mark.parametrize("seed", range(10))
def test_a_leaf_that_is_far_ahead_is_the_answer(seed, lead):
    rng = random.Random(seed)
    categories = random_tree(rng)
    leaf = rng.choice(sorted({*categories} - {a for c in categories for a in ancestors_of(c)}))
    chances, best, _ = Levels(12, categories).chances([lead * (c == leaf) for c in categories])
    assert (categories[best], chances[best]) == (leaf, pytest.approx(1, abs=0.01))


def test_a_parent_is_the_answer_where_its_children_are_level():
    categories = with_ancestors(f"{top} > {n}" for top in "ab" for n in range(5))
    chances, best, _ = Levels(12, categories).chances([c.startswith("b") for c in categories])
    assert (categories[best], sum(chances[:6])) == ("b", pytest.approx(0, abs=0.01))


@pytest.mark.slow
@pytest.mark.usefixtures("with_encoder")
@pytest.mark.parametrize("each", [0, 15], ids=["names alone", "with pages"])
def test_the_first_tier_is_reliable_where_the_leaf_is_open(cli, tmp_path, each):
    names, model = tmp_path / "names.txt", tmp_path / "tree.model"
    names.write_text("".join(f"{top} > {n}\n" for top in TREE for n in TREE[top].split("|")))
    rows = [{"text": text} for text in texts_on(FIRST_TIERS, each)]
    source = [write_jsonl(tmp_path / "pages.jsonl", rows)] if rows else []
    cli("fit", *source, "--categories", names, "--method", "linear", "--output", model)
    texts = new_texts(FIRST_TIERS)
    new = write_jsonl(tmp_path / "new.jsonl", [{"id": text, "text": text} for text in texts])

    def classified(*options):
        said = cli("classify", model, new, "--json", *options).stdout
        return {row["id"]: row for row in map(json.loads, said.splitlines())}

    reliable = {text: row["reliable_category"] or "" for text, row in classified().items()}
    right = [is_within(reliable[text], FIRST_TIERS[name]) for text, name in texts.items()]
    assert sum(right) > 0.8 * len(texts)
    assert set(reliable.values()) & TREE.keys()
    kept = [texts[text] for text in classified("--keep", "Food")]
    assert (set(kept), len(kept) > 9) == ({"Baking"}, True)
