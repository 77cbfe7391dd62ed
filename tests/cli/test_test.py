"""`test`, and `classify --keep` with its threshold. Model files need no engine."""

import csv
import gzip
import json
from unittest.mock import ANY

import pytest

import classificoogle
from tests.support.corpora import ROOT, write_jsonl
from tests.support.pages import TOPICS, topic_html

SWAPPED = {"Robots": "Robots", "Baking": "Sailing", "Sailing": "Baking"}


def rows(numbers, **more):
    return [
        {"id": f"{topic}-{n}", "html": topic_html(topic, n), "category": topic, **more}
        for topic in TOPICS
        for n in numbers
    ]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder, training = tmp_path_factory.mktemp("models"), rows(range(8))
    for name, label in (("good", str), ("swapped", SWAPPED.get)):
        model = classificoogle.fit(
            [r["html"] for r in training], [label(r["category"]) for r in training]
        )
        model.save(folder / f"{name}.model")
    write_jsonl(folder / "new.jsonl", rows(range(10, 22), team={"size": 3}))
    return folder


@pytest.fixture
def run(cli, folder, tmp_path):
    def run(*arguments, **options):
        return cli(
            *arguments, cwd=folder, env={"CLASSIFICOOGLE_HOME": str(tmp_path / "home")}, **options
        )

    yield run
    assert not (tmp_path / "home/engine/install").exists()


def card(run, *arguments):
    return json.loads(run("test", *arguments, "--json").stdout)


def test_two_models_get_their_difference_and_the_pages_that_changed(run):
    found = card(run, "good.model", "swapped.model", "--on", "new.jsonl")
    assert [model["accuracy"] for model in found["models"]] == pytest.approx([1, 1 / 3])
    low, high = found["difference"]["interval"]
    assert low < found["difference"]["accuracy"] == pytest.approx(-2 / 3)
    assert high < -0.4
    assert found["changed"] == len(found["changes"]) == 24
    assert {
        "id": "Baking-10",
        "first_categories": ["Baking"],
        "second_categories": ANY,
        "url": None,
        "file": None,
        "label": "Baking",
        "first": "Baking",
        "second": "Sailing",
    } in found["changes"]
    said = run("test", "good.model", "swapped.model", "--on", "new.jsonl").stdout
    assert "The first is better" in said
    assert "Baking-10" in said


def test_training_pages_are_left_out(run, tmp_path):
    found = card(run, "good.model", "--on", write_jsonl(tmp_path / "both.jsonl", rows(range(12))))
    assert (found["pages"], found["trained_on"]) == (12, 24)
    assert "24 trained on" in found["notes"][0]


def test_a_file_that_is_cut_short_is_scored_and_a_script_can_tell(run, folder, tmp_path):
    packed = gzip.compress((folder / "new.jsonl").read_bytes())
    (cut := tmp_path / "cut.jsonl.gz").write_bytes(packed[: len(packed) // 2])

    done = run("test", "good.model", "--on", cut, "--json", check=False)

    assert (done.returncode, json.loads(done.stdout)["models"][0]["accuracy"]) == (1, 1)
    assert "Only part of the input was read" in done.stderr
    assert "category from 'category'" in done.stderr


def test_what_training_set_aside_makes_no_test(run, tmp_path):
    rejects = [{"html": html, "category": "Robots"} for html in ("<h1>404 Not Found</h1>", "<p>")]
    source = write_jsonl(tmp_path / "own.jsonl", rows(range(4)) + rejects)
    run("fit", source, "--method", "centroid", "--output", tmp_path / "own.model")
    done = run("test", tmp_path / "own.model", "--on", source, check=False)
    assert (done.returncode, "no_pages" in done.stderr) == (1, True)


def test_marked_pages_are_the_test_and_one_that_fails_is_wrong(run, tmp_path):
    empty = {"html": "<p>", "category": "Robots", "split": "test"}
    pages = [*rows(range(30, 40)), *rows([50], split="test"), empty, *rows([60])]
    [model] = card(run, "good.model", "--on", write_jsonl(tmp_path / "split.jsonl", pages))[
        "models"
    ]
    assert (model["pages"], model["accuracy"], model["failures"]) == (4, 0.75, {"no_text": 1})


def test_a_released_model_cannot_tell_its_training_pages(run):
    notes = card(run, ROOT / "tests/released/1.0.0/linear.model", "--on", "new.jsonl")["notes"]
    assert "no record of its training pages" in notes[0]
    assert "lacks these categories" in notes[1]


def test_a_threshold_keeps_what_the_test_said_and_the_records_stay_whole(run, folder, tmp_path):
    found = card(run, "good.model", "--on", "new.jsonl", "--precision", "Baking=0.95")
    assert (found["precision"], found["recall"], found["kept"]) == (1, 1, 12)
    given = [row for row in rows(range(10, 22), team={"size": 3}) if row["category"] == "Baking"]
    keep = ("classify", "good.model", "new.jsonl", "--keep", f"Baking:{found['threshold']}")
    printed = run(*keep).stdout
    assert "Kept 12." in run(*keep, "--output", tmp_path / "kept.jsonl").stderr
    for lines in (printed, (tmp_path / "kept.jsonl").read_text()):
        kept = list(map(json.loads, lines.splitlines()))
        assert [{key: row[key] for key in given[0]} for row in kept] == given
        assert {row["predicted_category"] for row in kept} == {"Baking"}


def test_a_score_counts_even_where_it_is_not_the_best(run):
    lines = run("classify", "good.model", "new.jsonl", "--keep", "Baking:0", "--top=1").stdout
    assert [len(json.loads(line)["scores"]) for line in lines.splitlines()] == [1] * 36


def test_kept_files_come_with_their_html(run, tmp_path):
    (tmp_path / "pages").mkdir()
    for topic in TOPICS:
        (tmp_path / f"pages/{topic}.html").write_bytes(f"{topic_html(topic, 40)}é".encode())
    run(
        "classify",
        "good.model",
        tmp_path / "pages",
        "--keep",
        "Robots",
        "--output",
        tmp_path / "a.csv",
    )
    with (tmp_path / "a.csv").open(encoding="utf-8-sig") as file:
        assert [row["html"] for row in csv.DictReader(file)] == [f"{topic_html('Robots', 40)}é"]


def test_a_record_that_a_workbook_would_cut_is_refused(run, tmp_path):
    source = write_jsonl(tmp_path / "long.jsonl", [{"html": topic_html("Robots", 40) * 200}])
    done = run(
        "classify",
        "good.model",
        source,
        "--keep",
        "Robots",
        "--output",
        tmp_path / "a.xlsx",
        check=False,
    )
    assert "cannot_write" in done.stderr
    assert not (tmp_path / "a.xlsx").exists()


def test_an_unreachable_precision_is_said(run):
    arguments = ("swapped.model", "--on", "new.jsonl", "--precision", "Baking=0.95")
    assert card(run, *arguments)["threshold"] is None
    assert "unreachable" in run("test", *arguments).stdout


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["test", "good.model", "--on", "new.jsonl", "--precision", "Bakin=0.9"], "no category"),
        (["test", "good.model", "--on", "new.jsonl", "--precision", "Baking=95"], "CATEGORY=P"),
        (["test", "good.model", "--on", "absent.jsonl"], "source_not_found"),
        (["test", "good.model", "--on", "absent"], "no_engine"),
        (["test", "good.model", "--on", "new.jsonl", "--category-column", ""], "no_pages"),
        (["classify", "good.model", "new.jsonl", "--keep", "Bakin:0.5"], "no category"),
        (["classify", "good.model", "new.jsonl", "--keep", "Baking:nan"], "from 0 to 1"),
    ],
)
def test_a_mistake_is_named(run, arguments, said):
    done = run(*arguments, check=False)
    assert (done.returncode != 0, done.stdout) == (True, "")
    assert said in done.stderr
