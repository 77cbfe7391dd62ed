import math
import pickle
import random
import subprocess
import sys
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest

from classificoogle import ClassificoogleError, load_model
from classificoogle.domain.names import VARIANTS
from classificoogle.domain.weights import DEFAULT_WEIGHTS, check_weights
from classificoogle.features.terms import word_table
from classificoogle.methods.contract import Recipe
from tests.support.centroids import fit_records, read_records, term_vectors
from tests.support.datasets import Terms, file_bytes, fit_terms

TOPICS = {
    "Robotics": "robots robot motors sensors arms wheels",
    "Linux": "kernels kernel shells packages drivers mounts",
    "Security": "ciphers cipher attacks keys firewalls audits",
}


def made_up(category, number):
    rng = random.Random(f"{category}{number}")
    pool = (TOPICS[category] + " news page about home drivers keys arms").split()
    title, link, bold, text = (" ".join(rng.choices(pool, k=k)) for k in (2, 2, 1, 9))
    html = (
        f"<title>{title}</title><a href=x>{link}</a> <b>{bold}</b><p>{text} the rare{'x' * number}"
    )
    return {"id": f"{category}{number}", "category": category, "html": html}


TRAIN = [made_up(category, number) for category in TOPICS for number in range(40)]
TEST = [made_up(category, 50) for category in TOPICS]


@pytest.fixture(scope="module")
def model():
    return fit_records(TRAIN).model


def plain_scores(train, record, variant, similarity, weights):
    """The paper's method in dictionaries."""

    def counts(records):
        for vector in term_vectors(read_records(records), variant, weights):
            yield {(f, t): n for f, terms in vector.fields.items() for t, n in terms.items()}

    def unit(vector):
        length = math.hypot(*vector.values())
        return {term: weight / length for term, weight in vector.items()}

    def weigh(page):
        return unit({t: n * math.log(len(train) / df[t]) for t, n in page.items() if df[t] >= 10})

    pages = list(counts(train))
    df = Counter(term for page in pages for term in page)
    sizes = Counter(r["category"] for r in train)
    centres = {category: Counter() for category in sizes}
    for r, page in zip(train, pages, strict=True):
        centres[r["category"]].update({t: w / sizes[r["category"]] for t, w in weigh(page).items()})
    if similarity == "cosine":
        centres = {category: unit(centre) for category, centre in centres.items()}
    page = weigh(*counts([record]))
    return {c: sum(w * centre.get(t, 0) for t, w in page.items()) for c, centre in centres.items()}


@pytest.mark.parametrize(
    ("variant", "similarity", "weights"),
    [*((v, "cosine", {}) for v in VARIANTS), ("1", "dot", {}), ("5", "cosine", {"a": 1, "b": 9})],
)
def test_scores_are_the_papers_and_the_evidence_sums_to_them(variant, similarity, weights):
    weights = check_weights(weights)
    model = fit_records(TRAIN, variant, similarity, weights).model
    for record in TEST:
        result = model.classify(record["html"], explain=True)
        expected = plain_scores(TRAIN, record, variant, similarity, weights)
        assert {s.category: s.score for s in result.scores} == pytest.approx(expected, abs=1e-6)
        assert sum(e.weight for e in result.evidence) == pytest.approx(result.confidence)


def test_evidence_has_whole_words_and_their_places(model):
    html = "<title>Robots</title><h2>Motors</h2><a>sensors</a> <b>wheels</b> the robot"
    evidence = model.classify(html, explain=True).evidence
    assert (evidence[0].term, evidence[0].where) == ("robots", "title")
    assert {e.where: e.term for e in evidence[1:]} == {
        "heading": "motors",
        "link": "sensors",
        "bold": "wheels",
        "text": "robot",
    }


def test_the_info_describes_the_model(model):
    assert model.info.categories == sorted(TOPICS)
    assert model.info.top_terms["Robotics"][0] == "robot"
    assert (model.info.settings["terms"], model.info.settings["min_df"]) == (19, 10)
    assert model.info.notes == []


def test_a_small_corpus_lowers_the_least_document_frequency_and_says_so():
    model = fit_records(TRAIN[::14]).model
    assert model.info.settings["min_df"] == 1
    assert "too small" in model.info.notes[0]
    assert model.classify(text="robot motors").category == "Robotics"


def test_a_variant_without_terms_is_refused():
    with pytest.raises(ClassificoogleError) as caught:
        fit_records([{**record, "html": "<p>plain"} for record in TRAIN], "2")
    assert caught.value.code == "no_terms"


def test_the_order_of_pages_and_of_their_terms_does_not_matter():
    vectors = list(term_vectors(read_records(TRAIN), "5"))
    backwards = [
        v._replace(fields={f: dict(reversed(v.fields[f].items())) for f in reversed(v.fields)})
        for v in reversed(vectors)
    ]
    one, other = (
        fit_terms(iter(each), Recipe("centroid", "5"), DEFAULT_WEIGHTS, [])
        for each in (vectors, backwards)
    )
    assert file_bytes(one.model) == file_bytes(other.model)
    assert one.held_out == other.held_out


def test_held_out_guesses_learn_nothing_from_the_pages_own_site():
    def vector(number, label, site, term):
        return Terms(str(number), label, site, {"text": {term: 1}})

    # One site uses the words the other way round, and has most of the pages.
    rows = [("A", "x", "one"), ("B", "x", "two"), ("A", "y", "one"), ("B", "y", "two")]
    rows += [("A", "z", "two"), ("B", "z", "one")] * 9
    vectors = [vector(number, *row) for number, row in enumerate(rows)]
    held_out = fit_terms(vectors, Recipe("centroid"), DEFAULT_WEIGHTS, []).held_out
    assert len(held_out) == len(vectors)
    assert all(held_out[v.key].category != v.label for v in vectors)


@pytest.mark.parametrize("text", ["zebra quilt", "Наборы для сборки", "the of and"])
@pytest.mark.parametrize("strictness", [0, 0.5])
def test_only_unseen_words_are_uncertain_at_any_strictness(model, text, strictness):
    result = model.classify(text=text, strictness=strictness, explain=True)
    assert (result.uncertain, result.confidence, result.evidence) == (True, 0, [])


def test_close_calls_follow_strictness(model):
    texts = ["robot motors wheels " * 20 + "kernel shells mounts " * count for count in range(40)]
    lax, usual, strict = (
        {text for text in texts if model.classify(text=text, strictness=strictness).uncertain}
        for strictness in (0, 0.5, 1)
    )
    assert set() == lax < usual < strict < set(texts)


def test_mostly_unseen_words_follow_strictness(model):
    text = "robot motors wheels " + "zebra " * 40
    assert model.classify(text=text).uncertain_because == "unknown_words"
    assert model.classify(text=text, strictness=0.1).uncertain_because == "off_topic"
    assert not model.classify(text=text, strictness=0).uncertain


@pytest.mark.parametrize("slot_bits", [1, 5])
def test_answers_do_not_depend_on_the_word_cache_or_on_other_threads(monkeypatch, slot_bits):
    model = fit_records(TRAIN).model
    pages = [record["html"] for record in TRAIN]
    expected = [pickle.loads(pickle.dumps(model)).classify(page) for page in pages]
    monkeypatch.setattr(word_table, "_SLOT_BITS", slot_bits)
    crowded = pickle.loads(pickle.dumps(model))
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(crowded.classify, pages)) == expected


def test_a_model_file_gives_the_same_answers_without_the_training_libraries(model, tmp_path):
    model.save(path := tmp_path / "a.model")
    assert load_model(path).classify(TEST[0]["html"]) == model.classify(TEST[0]["html"])
    script = (
        "import sys, classificoogle;"
        f"print(classificoogle.load_model({str(path)!r}).classify(b'robots').category,"
        "*{'scipy', 'sklearn', 'nltk', 'bs4', 'elasticsearch'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "Robotics\n"
