"""Models of scores: what they learn, what they answer, and what they refuse."""

import json
import math
import pickle
import random
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from classificoogle import ClassificoogleError, fit, load_model
from classificoogle.domain.labels import Labels
from classificoogle.domain.page import Page
from classificoogle.domain.progress import silent
from classificoogle.evaluation.score_metrics import spearman
from classificoogle.features.blocks.structure import structure_of
from classificoogle.features.blocks.style import style_of, text_in
from classificoogle.indexer.dataset import MemoryDataset
from classificoogle.methods.contract import AUTOMATIC, Recipe
from classificoogle.methods.file import MAGIC
from classificoogle.methods.linear.calibration import fit_line
from classificoogle.reading.reader import read_page
from classificoogle.workflows.default_method import ENOUGH_SCORES, with_defaults
from tests.support.corpora import ROOT, STARTER
from tests.support.datasets import file_bytes
from tests.support.pages import topic_html
from tests.support.scores import (
    CAREFUL,
    CHEAP,
    NEUTRAL,
    fit_scored,
    rescored,
    scored_pages,
    scored_text,
)

PAGES, NEW = scored_pages(), scored_pages(30, seed=1)
TINY_ENCODER = str(ROOT / "tests/released/1.0.0/tiny-encoder")


@pytest.fixture(scope="module")
def model():
    return fit_scored(PAGES)


def scores(model, pages=NEW):
    return np.array([model.classify(page.html, text=page.text).score for page in pages])


def refusal(function, *arguments, **options):
    with pytest.raises(ClassificoogleError) as caught:
        function(*arguments, **options)
    return caught.value


def test_new_pages_get_their_scores_as_html_and_as_text(model):
    labels = [page.score for page in NEW]
    texts = [Page(text=scored_text(page.score, page.id)) for page in NEW]
    assert abs(scores(model) - labels).mean() < 0.3
    assert abs(scores(model, texts) - labels).mean() < 0.3


def test_the_result_has_a_score_and_no_category(model):
    result = model.classify(NEW[0].html)
    shown = json.loads(json.dumps(result.to_dict()))
    assert (shown["score"], shown["category"], shown["scores"]) == (result.score, None, [])
    assert (result.summary()["score"], result.uncertain) == (result.score, False)
    assert repr(result) == f"Result(score={result.score:.4g}, uncertain=False)"


def test_the_model_tells_how_it_did(model):
    info = model.info
    assert info.score_range == [min(p.score for p in PAGES), max(p.score for p in PAGES)]
    assert (info.page_count, info.evaluation["pages"], model.categories) == (60, 60, [])
    assert info.evaluation["spearman"] > 0.9
    assert info.evaluation["mean_error"] < info.evaluation["baseline_error"] / 3
    assert f"rank correlation {info.evaluation['spearman']:.3f}" in repr(model)
    assert {*info.top_terms["higher"][:5]} < {*CAREFUL}
    assert {*info.top_terms["lower"][:5]} < {*CHEAP}


def test_random_scores_get_a_low_estimate_and_a_warning():
    rng = random.Random("noise")
    noise = fit_scored(rescored(PAGES, lambda _: rng.random()))
    assert noise.info.evaluation["spearman"] < 0.2
    assert any("chance" in note for note in noise.notes)


@pytest.mark.parametrize(("times", "plus"), [(1e6, 0), (1e-9, 0), (1, 1e9), (-20, 100)])
def test_the_units_do_not_matter(model, times, plus):
    other = fit_scored(rescored(PAGES, lambda score: times * score + plus))
    # Turned upside down, the pages fall into other folds.
    assert (scores(other) - plus) / times == pytest.approx(
        scores(model), abs=0.01 + 0.1 * (times < 0)
    )


def test_pages_beyond_the_best_that_it_saw_keep_their_order(model):
    good, best = (model.classify(text=" ".join(CAREFUL * 4 + NEUTRAL[:n])).score for n in (6, 0))
    assert model.info.score_range[1] < good < best


def test_evidence_goes_both_ways(model):
    evidence = model.classify(text=scored_text(2.5, 0), explain=True).evidence
    assert {item.weight > 0 for item in evidence if item.term in CAREFUL} == {True}
    assert {item.weight > 0 for item in evidence if item.term in CHEAP} == {False}
    sizes = [abs(item.weight) for item in evidence]
    assert sizes == sorted(sizes, reverse=True)


def test_other_subjects_and_junk_are_uncertain(model):
    assert model.classify(topic_html("Sailing", 0)).uncertain_because in (
        "off_topic",
        "unknown_words",
    )
    assert model.classify(text="μια σελίδα στα ελληνικά").uncertain_because == "unknown_words"
    assert model.classify("<title>404 Not Found</title>Not Found").uncertain_because == "error_page"
    assert sum(model.classify(page.html).uncertain for page in NEW) < 3


def sentences(length, seed, words=120):
    rng = random.Random(seed)
    return " ".join(" ".join(rng.choices(NEUTRAL, k=length)) + "." for _ in range(words // length))


def test_it_learns_the_length_of_sentences_but_only_within_what_it_saw():
    lengths = [4, 6, 10, 15, 24] * 16
    model = fit([sentences(n, seed) for seed, n in enumerate(lengths)], scores=lengths)
    short, long, endless = (
        model.classify(text=sentences(length, "new"), explain=True) for length in (5, 24, 120)
    )
    assert short.score + 8 < long.score
    assert long.score - 2 < endless.score < max(lengths) + 2
    of_short, of_long, of_endless = (
        {it.term: it.weight for it in result.evidence if it.where == "style"}
        for result in (short, long, endless)
    )
    assert of_short["short sentences"] < -1
    assert 1 < of_long["long sentences"] == pytest.approx(of_endless["long sentences"])


def test_training_measures_the_style_that_classifying_does():
    long = "".join(f"<p>{sentences(9, seed)}" for seed in range(200))
    for html in (long, "<title>No body</title>", *map(bytes, _starter_pages())):
        document = read_page(html, url="https://a.example/b.c")
        measured = style_of(text_in(structure_of(document)), 1)
        assert measured == pytest.approx(style_of(document.text, 1), abs=0.01)


def _starter_pages():
    return [path.read_bytes() for path in sorted(STARTER.glob("*/*.html"))[::10]]


@settings(max_examples=30)
@given(st.text(min_size=1))
def test_any_page_gets_a_finite_score_or_an_error(model, text):
    [result] = model.classify_many([text], explain=True)
    assert isinstance(result, ClassificoogleError) or math.isfinite(result.score)


def test_a_site_of_good_pages_and_one_of_bad_ones_teach_a_score():
    pages = [
        Page(
            text=scored_text(5 * good, n),
            id=f"{good}{n}",
            labels=Labels(site=f"s{good}", score=good),
        )
        for good in (0, 1)
        for n in range(15)
    ]
    model = fit_scored(pages)
    assert spearman(scores(model), [page.score for page in NEW]) > 0.9
    assert any("Too few sites" in note for note in model.notes)


def test_the_gradient_of_a_line_is_that_of_its_loss():
    rng = np.random.default_rng(0)
    inputs, noise, step = rng.normal(size=(3, 50, 1))
    after, before = (fit_line(inputs + by * step, inputs + noise).loss for by in (1e-4, -1e-4))
    gradient = fit_line(inputs, inputs + noise).gradient
    assert after - before == pytest.approx(2e-4 * np.vdot(gradient, step), rel=1e-3)


def test_its_file_has_a_format_of_its_own(model, tmp_path):
    model.save(tmp_path / "m")
    for copy in (load_model(tmp_path / "m"), pickle.loads(pickle.dumps(model))):
        assert copy.info == model.info
        assert copy.classify(NEW[0].html, explain=True) == model.classify(NEW[0].html, explain=True)
    categories = fit([page.html for page in PAGES[:6]], ["a", "b"] * 3)
    assert [file_bytes(each)[len(MAGIC) + 3] for each in (categories, model)] == [2, 3]
    assert "score_range" not in categories.info.to_dict()
    assert "score" not in categories.classify(NEW[0].html).to_dict()


@pytest.mark.usefixtures("encoder_files")
def test_semantic_scores_by_meaning(tmp_path):
    fit_scored(PAGES[:30], "semantic", None).save(tmp_path / "m")
    model = load_model(tmp_path / "m")
    assert spearman(scores(model), [page.score for page in NEW]) > 0.9
    good, bad = (
        model.with_cache().classify(text=text, explain=True)
        for text in ("axiom corollary deduction", "lottery discount voucher")
    )
    assert good.score > bad.score
    assert good.evidence[0].weight > 0 > bad.evidence[0].weight


@pytest.mark.parametrize(("count", "method"), [(10, "semantic"), (ENOUGH_SCORES, "linear")])
def test_the_default_method_follows_the_number_of_scores(count, method):
    pytest.importorskip("onnxruntime", reason="needs the semantic extra")
    dataset = MemoryDataset("pages", scored_pages(count))
    recipe, [note] = with_defaults(Recipe(AUTOMATIC, encoder=TINY_ENCODER), dataset, silent)
    assert recipe.method == method
    assert "score" in note


@pytest.mark.parametrize("option", [{"top": 1}, {"evidence_for": "higher"}])
def test_options_for_categories_are_refused(model, option):
    [name] = option
    assert name in refusal(model.classify, NEW[0].html, **option).message
    assert name in refusal(model.classify_many, [NEW[0].html], **option).message


@pytest.mark.parametrize(
    ("pages", "method", "code"),
    [
        (PAGES[:2], "linear", "too_few_pages"),
        (scored_pages(5, split="test"), "linear", "too_few_pages"),
        (rescored(PAGES[:5], lambda _: 3.0), "linear", "equal_scores"),
        (PAGES[:5], "centroid", "categories_only"),
        (PAGES[:5], "kmeans", "categories_only"),
    ],
)
def test_what_cannot_be_learned_is_refused(pages, method, code):
    assert refusal(fit_scored, pages, method, None).code == code


@pytest.mark.parametrize("labels", [[0, 0, 1], [2.5, 0, 4], [0] * 11 + [9]])
@pytest.mark.parametrize("site", [None, "one.example"])
def test_the_fewest_pages_are_learned_in_their_order(labels, site):
    pages = [
        replace(page, labels=Labels(site=site, score=label))
        for page, label in zip(PAGES, labels, strict=False)
    ]
    model = fit_scored(pages)
    assert scores(model, pages).argmax() == np.argmax(labels)
    assert model.info.evaluation is None
    assert any("Add pages" in note for note in model.notes)
