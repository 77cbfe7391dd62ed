import math
import pickle
import random
import subprocess
import sys
from dataclasses import replace

import pytest

from classificoogle import ClassificoogleError, load_model
from classificoogle.domain.labels import Labels
from classificoogle.methods.linear import problem, tuning
from tests.support.datasets import LINEAR, WORDS_ALONE, file_bytes, fit_pages
from tests.support.examples import COMMON, VOCABULARIES, example, fit, sentence, topic_examples

SAILING = "<title>Harbour notes</title><h2>Tide</h2><p>Our BOAT has a new mast and a good keel"


@pytest.fixture(scope="module", params=[WORDS_ALONE, LINEAR], ids=["words", "encoder"])
def recipe(request):
    if request.param is LINEAR:
        request.getfixturevalue("encoder_files")
    return request.param


@pytest.fixture(scope="module")
def trained(recipe):
    return fit_pages(topic_examples(), recipe)


@pytest.fixture(scope="module")
def model(trained):
    return trained.model


def test_a_clear_page_gets_a_confident_answer(model):
    result = model.classify(SAILING)
    assert (result.category, result.uncertain) == ("Sailing", False)
    assert 0.8 < result.confidence < 1
    assert sum(score.score for score in result.scores) == pytest.approx(1)


def test_every_page_has_a_held_out_guess_and_every_category_top_terms(trained):
    guesses = {key: guess.category for key, guess in trained.held_out.items()}
    assert guesses == {page.key: page.label for page in topic_examples()}
    for category, words in VOCABULARIES.items():
        assert set(trained.model.info.top_terms[category][:5]) <= set(words.split())


def test_the_order_of_the_pages_makes_no_difference(model, recipe):
    assert file_bytes(fit_pages(topic_examples()[::-1], recipe).model) == file_bytes(model)


def test_text_and_a_url_suit_a_model_that_saw_neither(model, recipe):
    result = model.classify(text="simmer the onion with butter", url="https://a.example/b")
    assert result.category == "Cooking"
    # Five words have a far shorter word vector than the training pages, and are flagged.
    assert result.uncertain == (recipe is LINEAR)


def test_html_suits_a_model_that_saw_only_text():
    pages = [
        example(label, number, text=sentence(words, number))
        for label, words in VOCABULARIES.items()
        for number in range(4)
    ]
    assert fit(pages).model.classify("<title>Piano sonata</title>").category == "Music"


def test_a_model_trained_with_urls_uses_them_and_does_without(recipe):
    pages = [
        replace(page, url=f"https://{page.key}.example/{page.label}/") for page in topic_examples()
    ]
    model = fit_pages(pages, recipe).model
    music, other = (
        model.classify("<p>the people", f"https://new.example/{p}/") for p in ("music", "x")
    )
    assert model.score_of(music, "Music") > model.score_of(other, "Music") + 0.01
    if recipe is not LINEAR:  # Beside word vectors, which tell these pages apart, it counts less.
        assert music.category == "Music"
    result = model.classify(SAILING)
    assert (result.category, result.uncertain) == ("Sailing", False)


def test_only_unseen_words_are_uncertain_at_any_strictness(model):
    assert model.classify("<title>Zzyzx</title><p>qwfp vvkj", strictness=0).uncertain


def test_a_page_unlike_any_category_is_uncertain(model):
    text = "The parliament of this country voted today on a new budget for more hospitals"
    assert model.classify(text=text).uncertain
    assert not model.classify(text=text, strictness=0).uncertain


def test_an_empty_page_is_refused(model):
    with pytest.raises(ClassificoogleError) as raised:
        model.classify(text=" \n")
    assert raised.value.code == "no_text"


def test_evidence_has_words_as_they_stand_and_where(model):
    evidence = model.classify(SAILING, explain=True).evidence
    found = {(item.term, item.where) for item in evidence[:6]}
    assert {("Harbour", "title"), ("Tide", "heading"), ("BOAT", "text")} <= found
    weights = [item.weight for item in evidence]
    assert weights == sorted(weights, reverse=True)


def test_evidence_adds_up_to_the_log_odds():
    # Mirrored categories leave no intercept, so the words carry the whole score.
    pages = [
        example(label, number, text=" ".join(letter * 6 for letter in letters), site=f"s{number}")
        for label, letters in (("first", "abc"), ("second", "xyz"))
        for number in range(4)
    ]
    result = fit(pages).model.classify(text="aaaaaa bbbbbb", explain=True)
    odds = math.log(result.scores[0].score / result.scores[1].score)
    assert sum(item.weight for item in result.evidence) == pytest.approx(odds / 2, rel=0.03)


@pytest.mark.parametrize(
    ("first", "second", "joiner", "page"),
    [
        ("роботы датчики моторы схемы", "рецепты овощи приправы супы", " ", "РОБОТАМИ, датчиками"),
        ("机器人 传感器 电机 电路", "蔬菜 米饭 酱油 厨房", "", "这个机器人有传感器"),
        ("ロボット センサー 回路 制御", "野菜 ごはん 料理 台所", "の", "ロボットを制御する"),
        ("หุ่นยนต์ มอเตอร์ วงจร", "อาหาร ผักสด ห้องครัว", "", "ซื้อหุ่นยนต์ใหม่"),
        ("로봇 센서 모터", "채소 요리 부엌", " ", "로봇은 센서를"),
        ("mécanique moteur câblage", "légume épice crème", " ", "MECANIQUE"),
    ],
)
def test_any_script(first, second, joiner, page):
    pages = [
        example(label, number, text=sentence(words, number, 12, joiner))
        for label, words in (("robots", first), ("food", second))
        for number in range(3)
    ]
    result = fit(pages).model.classify(text=page, explain=True)
    assert result.category == "robots"
    assert result.confidence > 0.6
    assert result.evidence[0].term in page


@pytest.mark.parametrize("each", [2, 3])
@pytest.mark.parametrize("site", [lambda p: p.key, lambda p: "one", lambda p: p.label])
def test_a_few_pages_from_any_number_of_sites(each, site):
    trained = fit(
        replace(page, labels=Labels(page.label, site(page))) for page in topic_examples(each)
    )
    assert trained.model.classify(SAILING).category == "Sailing"
    assert all(key.startswith(guess.category) for key, guess in trained.held_out.items())


def test_a_category_from_one_site_is_pointed_out():
    pages = (replace(page, labels=Labels(page.label, page.label)) for page in topic_examples())
    assert sum("'Cooking', 'Music', 'Sailing'" in note for note in fit(pages).model.notes) == 1


def test_one_category_is_refused():
    with pytest.raises(ClassificoogleError) as raised:
        fit([*topic_examples()[:4], example("Empty", 0, "<p>")])
    assert raised.value.code == "too_few_categories"


def test_a_small_category_is_not_drowned():
    pages = [p for p in topic_examples(90) if p.label == "Cooking" or p.key[-2:] in "-1 -2 -3"]
    assert fit(pages).model.classify(SAILING).category == "Sailing"


def test_hundreds_of_categories_told_apart_by_numbers(monkeypatch):
    monkeypatch.setattr(tuning, "SAMPLE_PAGES", 100)
    monkeypatch.setattr(problem, "_WORTH_ALL_FOLDS", 1000)
    vocabularies = {f"c{n}": " ".join(f"topic{n}word{i}" for i in range(8)) for n in range(200)}
    trained = fit(topic_examples(3, vocabularies))
    assert len(trained.held_out) == 120
    for label, words in vocabularies.items():
        assert trained.model.classify(text=sentence(words, 99)).category == label


def test_a_sites_template_is_not_learned_as_its_category(recipe):
    def page(label, number, site):
        teaser = f"<p>Subscribe to the {site} gazette for weekly {site} bulletins and offers</p>"
        body = sentence(f"{VOCABULARIES[label]} {COMMON}", f"{label} {number} {site}", 30)
        return example(label, f"{site}{number}", f"{teaser}<p>{body}", site=site)

    sites = {"Cooking": ("amber", "birch", "cedar"), "Music": ("delta", "ember", "fjord")}
    pages = [page(label, n, site) for label in sites for site in sites[label] for n in range(6)]
    model = fit_pages(pages, recipe).model
    result = model.classify(page("Music", 0, "amber").html, explain=True)
    assert result.category == "Music"
    teaser = model.classify(text="amber gazette amber bulletins", explain=True)
    assert teaser.uncertain
    most = 0.5 if recipe is LINEAR else 0.2  # By its vector, any word has some weight.
    weights = [sum(item.weight for item in each.evidence) for each in (teaser, result)]
    assert weights[0] < most * weights[1]


def test_the_scales_follow_what_tells_the_categories_apart():
    def pages(telling):
        for number in range(60):
            label = ("list", "form")[number % 2]
            words = {part: sentence(COMMON, f"{part}{number}", 3) for part in ("class", "alt")}
            words[telling] += f" {label if random.Random(number).random() < 0.95 else ''}"
            html = '<p class="{class}">{0}<img alt="{alt}">'.format(
                sentence(COMMON, number), **words
            )
            yield example(label, number, html)

    by_class, by_image = (fit(pages(p)).model.info.settings["scales"] for p in ("class", "alt"))
    assert by_class["classes"] / by_class["images"] > 3 * by_image["classes"] / by_image["images"]


def test_a_file_and_a_pickle_answer_alike(model, tmp_path):
    model.save(tmp_path / "model")
    expected = model.classify(SAILING, explain=True)
    assert load_model(tmp_path / "model").classify(SAILING, explain=True) == expected
    assert pickle.loads(pickle.dumps(model)).classify(SAILING, explain=True) == expected


def test_classifying_imports_neither_scipy_nor_scikit_learn(model, tmp_path):
    model.save(tmp_path / "model")
    script = (
        "import sys, classificoogle\n"
        "result = classificoogle.load_model(sys.argv[1]).classify('<p>mast', explain=True)\n"
        "print(result.category, {'scipy', 'sklearn', 'onnxruntime'} & set(sys.modules))"
    )
    output = subprocess.check_output([sys.executable, "-c", script, tmp_path / "model"], text=True)
    assert output == "Sailing set()\n"
