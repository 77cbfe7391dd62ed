import pickle

import numpy as np
import pytest

import classificoogle
from classificoogle import ClassificoogleError
from classificoogle.methods.linear.sigmoids import choose_thresholds, fit_sigmoids
from classificoogle.methods.linear.targets import Targets
from tests.support.taxonomies import TREE, columns, mixed_records, record, text_of
from tests.support.topics import WORDS

BOTH = text_of(WORDS["Cooking"], WORDS["Music"], seed=-1)


@pytest.fixture(scope="module")
def model():
    return classificoogle.fit(*columns(mixed_records()))


def test_a_page_gets_every_category_that_applies_and_no_doubt_for_that(model):
    result = model.classify(text=BOTH, strictness=0.1)
    assert sorted(result.categories) == ["Cooking", "Music"]
    assert result.categories == [score.category for score in result.scores[:2]]
    assert (result.reliable_category, result.uncertain) == (result.category, False)
    assert result.scores[1].score > 0.8 > 0.2 > result.scores[2].score
    assert model.classify(text=text_of(WORDS["Sailing"], seed=-1)).categories == ["Sailing"]


def test_top_cuts_the_scores_and_not_the_categories(model):
    result = model.classify(text=BOTH, top=1)
    assert (len(result.scores), len(result.categories)) == (1, 2)


def test_evidence_is_for_the_category_that_is_asked_about(model):
    for name in ("Cooking", "Music"):
        terms = [each.term for each in model.classify(text=BOTH, evidence_for=name).evidence]
        assert len(terms) > 3
        assert set(terms[:4]) <= set(WORDS[name].split())
    for classify in (model.classify, lambda page, **how: model.classify_many([page], **how)):
        with pytest.raises(ClassificoogleError, match="has no category 'Golf'"):
            classify(f"<p>{BOTH}", evidence_for="Golf")


def test_only_such_a_model_gives_several_also_from_its_file(model, tmp_path):
    model.save(tmp_path / "model")
    texts, labels = columns(mixed_records())
    single = classificoogle.fit(texts, [label[:1] for label in labels])
    assert len(single.classify(text=BOTH).categories) == 1
    for copy in (classificoogle.load_model(tmp_path / "model"), pickle.loads(pickle.dumps(model))):
        assert copy.classify(text=BOTH) == model.classify(text=BOTH)


def test_a_category_of_one_page_is_kept_and_one_of_three_is_found():
    chess = "pawn rook bishop gambit castling checkmate"
    rare = [record(-n, ["Chess", "Music"], chess, WORDS["Music"]) for n in (2, 3, 4)]
    lone = record(-5, ["Moths", "Music"], "moth lamp wing", WORDS["Music"])
    model = classificoogle.fit(*columns([*mixed_records(), *rare, lone]))
    assert "Moths" in model.categories
    found = model.classify(text=text_of(chess, WORDS["Music"], seed=-9)).categories
    assert sorted(found) == ["Chess", "Music"]


def test_a_tiny_corpus_does_not_give_every_category_to_every_page():
    records = [record(0, ["Cooking", "Music"], WORDS["Cooking"], WORDS["Music"])]
    records += [record(1, "Sailing", WORDS["Sailing"])]
    with pytest.raises(ClassificoogleError, match="only one usable page"):
        classificoogle.fit(*columns(records))
    records += [record(2, ["Cooking", "Music"], WORDS["Cooking"], WORDS["Music"])]
    model = classificoogle.fit(*columns(records))
    assert model.classify(text=text_of(WORDS["Sailing"], seed=-1)).categories == ["Sailing"]
    assert model.classify(text=text_of(TREE["Sports > Golf"])).scores[1].score < 0.5


def single_records(count):
    names = list(WORDS) * (count // len(WORDS))
    return [record(number, name, WORDS[name]) for number, name in enumerate(names)]


@pytest.mark.filterwarnings("ignore:These categories have too few")
@pytest.mark.parametrize("method", ["linear", "centroid"])
def test_a_stray_row_with_several_categories_is_learned_under_one(method):
    stray = record(-1, ["Moths", "Music"], "moth lamp wing")
    model = classificoogle.fit(*columns([*single_records(12), stray]), method=method)
    assert (model.info.multi_label, model.categories) == (False, sorted(WORDS))
    assert model.classify(text="moth lamp wing").category == "Music"
    assert any("1 of 13" in note for note in model.notes)


@pytest.mark.parametrize(
    ("single", "several", "expected"),
    [(6, 1, False), (6, 2, True), (90, 4, False), (90, 6, True), (600, 20, True)],
)
def test_it_takes_a_share_of_the_pages_to_make_a_model_multi_label(single, several, expected):
    both = ["Cooking", "Music"]
    mixed = [record(-n - 1, both, *map(WORDS.get, both)) for n in range(several)]
    model = classificoogle.fit(*columns(single_records(single) + mixed))
    assert model.info.multi_label == expected


def test_several_categories_may_lie_on_levels():
    records = mixed_records(120, words=TREE)
    records[1]["category"].append(records[1]["category"][0].split(" > ")[0])
    model = classificoogle.fit(*columns(records))
    assert model.categories == sorted(TREE)
    page = text_of(TREE["Sports > Golf"], TREE["Food > Cake"], seed=-1, words=80)
    assert sorted(model.classify(text=page).categories) == ["Food > Cake", "Sports > Golf"]


@pytest.mark.parametrize("method", ["centroid", "kmeans"])
def test_the_papers_methods_say_that_they_take_one(method):
    with pytest.raises(ClassificoogleError, match=f"{method} takes one category a page") as caught:
        classificoogle.fit(*columns(mixed_records()), method=method)
    assert caught.value.code == "one_label_only"


@pytest.mark.parametrize("label", [[0, 1, 0], np.array([1, 1, 0]), [["a"], "b"], {"a": 1}])
def test_what_is_no_list_of_names_is_refused(label):
    with pytest.raises(ClassificoogleError) as caught:
        classificoogle.fit(["one text"], [label])
    assert caught.value.code == "bad_request"


def test_the_estimator_takes_one_label_and_points_to_fit():
    with pytest.raises(ClassificoogleError, match="`fit` takes several"):
        classificoogle.PageClassifier().fit(*columns(mixed_records()))


def drawn(seed, pages):
    """Scores that say something of the categories a, b and c, of which c is rare."""
    rng = np.random.default_rng(seed)
    given = rng.random((pages, 3)) < [0.6, 0.4, 0.03]
    given[~given.any(axis=1), 0] = True
    targets = Targets.of([list(np.array(list("abc"))[row]) for row in given], "abc")
    return 0.5 * (given - targets.means()) + rng.normal(0, 0.2, given.shape), targets


@pytest.mark.parametrize("seed", range(3))
def test_each_categorys_probability_is_calibrated_on_new_pages(seed):
    scores, targets = drawn(seed, 10_000)
    sigmoids = fit_sigmoids(scores, targets, targets).sigmoids
    scores, targets = drawn(seed + 10, 30_000)
    chances = np.array([sigmoids.chances(row)[0] for row in scores.tolist()])
    for chance, given in zip(chances.T, targets.given().T, strict=True):
        assert chance.mean() == pytest.approx(given.mean(), abs=0.015)
        assert chance[chance > 0.5].mean() == pytest.approx(given[chance > 0.5].mean(), abs=0.1)


def test_the_gradient_by_the_scores_is_that_of_the_loss():
    scores, targets = drawn(0, 200)
    _, _, gradient = fit_sigmoids(scores, targets, targets)
    step = 0.002 * np.sign(gradient)
    above, below = (fit_sigmoids(scores + each, targets, targets).loss for each in (step, -step))
    assert (above - below) / 2 == pytest.approx(np.vdot(gradient, step), rel=0.05)


def test_a_rare_category_that_is_hard_to_find_gets_a_lower_threshold():
    rng = np.random.default_rng(0)
    chances = np.c_[rng.beta(0.2, 0.1, 2000), rng.beta(0.2, 0.3, 2000), rng.beta(0.05, 6, 2000)]
    common, _, rare = choose_thresholds(chances, rng.random(chances.shape) < chances)
    assert rare < 0.3 < 0.4 < common < 0.5
