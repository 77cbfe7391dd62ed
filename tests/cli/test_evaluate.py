import json
import random

import pytest

from classificoogle.context import Context
from classificoogle.domain.names import VARIANTS
from classificoogle.methods.registry import Choices, installed_methods
from classificoogle.workflows import evaluating
from tests.support.corpora import STARTER, write_jsonl

WORDS = {
    "Birds": "owl hawk nest wing beak feather egg song perch flock",
    "Boats & [b]ships": "hull mast sail deck keel anchor rudder oar bow stern",
}


def texts(count, **fields):
    rng = random.Random(str(fields))
    return [
        {"text": " ".join(rng.choices(words.split(), k=24)), "category": name, **fields}
        for name, words in WORDS.items()
        for _ in range(count)
    ]


@pytest.fixture(scope="module")
def evaluate(module_engine, cli, tmp_path_factory):
    """Runs the command, with the corpora `starter`, `given` (its own split) and `sites` loaded."""
    folder = tmp_path_factory.mktemp("corpora")
    broken = [
        {"html": "<script>start()</script>", "category": "Birds", "split": "test"},
        {"html": "%PDF-1.4\n\0\0", "category": "Birds", "split": "test"},
    ]
    given = texts(10, split="train") + texts(4, split="test") + broken
    sites = [page for site in "abcde" for page in texts(4, site=site)]
    cli("load", "starter", STARTER)
    cli("load", "given", write_jsonl(folder / "given.jsonl", given))
    cli("load", "sites", write_jsonl(folder / "sites.jsonl", sites))
    return lambda *arguments, **options: cli("evaluate", *arguments, **options)


def test_a_test_page_that_fails_counts_as_wrong(evaluate):
    done = evaluate("given", "--index", "simple", "--json")
    found = json.loads(done.stdout)
    assert (found["method"], found["index"], found["split"]["kind"]) == (
        "centroid",
        "simple",
        "given",
    )
    assert (found["pages"], found["accuracy"]) == (10, 0.8)
    assert found["categories"]["Birds"]["accuracy"] == pytest.approx(4 / 6)
    assert found["macro_f1"] == pytest.approx(0.9)
    assert found["failures"] == {"no_text": 1, "not_html": 1}
    assert "counted as wrong" in done.stderr


def test_the_tables_give_each_category_as_typed_and_the_whole(evaluate):
    lines = [
        " ".join(line.split()) for line in evaluate("given", "--index", "1").stdout.splitlines()
    ]
    assert "Boats & [b]ships 4 1.000 0.510 to 1.000 1.000 1.000" in lines
    assert lines[-1].startswith("centroid, index 1 0.800 0.490 to 0.943 0.900 - ")


def test_sites_stay_on_one_side_except_for_the_paper(evaluate):
    by_site = json.loads(evaluate("sites", "--method", "kmeans", "--seed", "3", "--json").stdout)
    assert by_site["split"] == {
        "kind": "by_site",
        "seed": 3,
        "train_pages": 32,
        "test_pages": 8,
        "shared_sites": 0,
    }
    paper = json.loads(evaluate("sites", "--paper", "--json").stdout)
    assert paper["split"]["kind"] == "random"
    assert paper["split"]["shared_sites"] > 0
    # Plain text has no important terms.
    assert list(paper["paper"]["kmeans"]) == ["simple", "1", "4", "5"]
    assert "index 2" in next(note for note in paper["notes"] if "Not evaluated" in note)


def test_the_paper_prints_its_four_tables_and_reports_them(evaluate, tmp_path):
    printed = evaluate("starter", "--paper", "--report", tmp_path / "report.html").stdout
    titles = [line for line in printed.splitlines() if line.startswith("Table ")]
    assert [title[:8] for title in titles] == ["Table 2.", "Table 3.", "Table 4.", "Table 5."]
    rows = [line.split() for line in printed.splitlines()]
    assert rows.count(["Category", *VARIANTS]) == 2
    assert [len(row) for row in rows if row[:1] in (["Sum"], ["Stddev"], ["Mean"])] == [7] * 6
    report = (tmp_path / "report.html").read_text()
    assert all(title in report for title in titles)


def test_each_variants_term_vectors_are_read_once(evaluate, module_engine):
    stages = []
    context = Context(lambda stage, done=0, total=None: done or stages.append(stage))
    evaluating.evaluate(context, "starter", Choices(), paper=True)
    read = [stage.split()[-1] for stage in stages if stage.startswith("Reading term vectors")]
    assert sorted(read) == sorted(VARIANTS)


def test_without_a_method_the_installed_ones_are_compared_and_none_is_stored(evaluate, cli):
    before = cli("list", "models").stdout
    # With the hub off, semantic runs only if its encoder is cached, and is otherwise noted.
    found = json.loads(evaluate("starter", "--json", env={"HF_HUB_OFFLINE": "1"}).stdout)
    tried = [result["method"] for result in found["results"]]
    left_out = [note.split(":")[0] for note in found["notes"] if "Not evaluated" in note]
    assert tried + left_out == installed_methods()
    assert found["method"] == "linear"
    assert 0 < found["calibration_error"] < 1
    assert cli("list", "models").stdout == before


def test_strictness_and_similarity_reach_the_model(evaluate):
    lax = json.loads(evaluate("starter", "--index=1", "--strictness=0", "--json").stdout)
    strict = json.loads(evaluate("starter", "--index=1", "--strictness=1", "--json").stdout)
    dot = json.loads(evaluate("starter", "--similarity=dot", "--json").stdout)
    assert lax["uncertain"] < strict["uncertain"]
    assert lax["confusion"] == strict["confusion"]
    assert dot["coverage"][0]["confidence"] < lax["coverage"][0]["confidence"]


@pytest.mark.parametrize("method", ["centroid", "kmeans"])
def test_the_throwaway_model_is_the_one_that_train_makes(evaluate, cli, method, tmp_path):
    found = json.loads(evaluate("given", "--method", method, "--index", "5", "--json").stdout)
    cli("train", "given", "--method", method, "--index", "5", "--name", method)
    source = write_jsonl(tmp_path / "test.jsonl", texts(4, split="test"))
    results = map(json.loads, cli("classify", method, source, "--json").stdout.splitlines())
    confidences = sorted((result["confidence"] for result in results), reverse=True)
    assert [cut["confidence"] for cut in found["coverage"]] == pytest.approx(confidences)


@pytest.mark.parametrize(
    ("arguments", "code"),
    [
        (["missing"], "corpus_not_found"),
        (["given", "--method", "linear", "--index", "1"], "bad_request"),
        (["given", "--paper", "--method", "linear"], "bad_request"),
        (["given", "--strictness", "nan"], "bad_request"),
        (["given", "--index", "2"], "no_terms"),
        (["given", "--report", "no/such/folder/report.html"], "cannot_write"),
    ],
)
def test_a_mistake_is_named_and_prints_no_result(evaluate, arguments, code):
    done = evaluate(*arguments, check=False)
    assert (done.returncode, done.stdout) == (1, "")
    assert f"({code})" in done.stderr
