import json

import pytest

from classificoogle import load_model
from classificoogle.engine.corpus.store import list_corpora
from tests.support.corpora import STARTER, write_jsonl


def test_from_a_folder_to_a_model_file_and_back_to_nothing(engine, cli, tmp_path):
    assert "134 added" in cli("load", "web", STARTER, "--variants", "1,4").stderr
    first = cli("train", "web", "--index", "4", "--output", tmp_path / "a.model").stdout.strip()
    assert "weights: title=7" in cli("configure", "web", "--weight", "title=7").stdout
    second = cli("train", "web", "--method", "centroid").stdout.strip()
    cli("export", "model", "web", tmp_path / "b.model")
    old, new = load_model(tmp_path / "a.model"), load_model(tmp_path / "b.model")
    assert (str(old.info.reference), str(new.info.reference)) == (first, second)
    assert [m.info.settings["weights"]["title"] for m in (old, new)] == [10, 7]
    assert new.classify(b"<h1>A robot with servo motors</h1>").category == "Robotics"

    cli("activate", first)
    listed = json.loads(cli("list", "--json").stdout)
    assert [model["active"] for model in listed["models"]] == [False, True]
    assert listed["corpora"][0]["categories"]["Robotics"] == 12

    assert cli("delete", "corpus", "web", input="n\n", check=False).returncode == 1
    assert first.split("@")[1] in cli("list").stdout
    cli("delete", "corpus", "web", "--yes")
    cli("delete", "model", "web", "--yes")
    assert cli("list").stdout.split() == "No corpora yet. No models yet.".split()


def test_skipped_and_set_aside_pages_are_visible(engine, cli, tmp_path):
    source = write_jsonl(
        tmp_path / "p.jsonl", [{"id": n, "text": "same", "category": "[red]A"} for n in "ab"]
    )
    source.write_text(source.read_text() + "{broken\n")
    report = cli(
        "load", "web", source, "--variants", "none", "--skipped", tmp_path / "skipped"
    ).stderr
    assert "p.jsonl:3" in report
    assert json.loads((tmp_path / "skipped").read_text())["origin"].endswith("p.jsonl:3")
    assert "[red]A" in cli("aside", "web").stdout
    aside = json.loads(cli("aside", "web", "--json").stdout)
    assert {aside["id"], aside["duplicate_of"]} == {"a", "b"}
    cli("restore", "web", aside["id"])
    assert cli("aside", "web", "--json").stdout == ""
    cli("restore", "web", "--reason", "duplicate", "--undo")
    assert json.loads(cli("aside", "web", "--json").stdout) == aside


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["load", "Bad Name", STARTER], "bad_name"),
        (["load", "web", "absent.jsonl"], "does not exist"),
        (["train", "absent"], "corpus_not_found"),
        (["train", "web", "--method", "linear", "--index", "1"], "not to linear"),
        (["train", "web", "--output", "absent/m.model"], "cannot_write"),
        (["export", "corpus", "web", "-"], "cannot_write"),
        (["activate", "absent@1"], "model_not_found"),
        (["delete", "corpus", "*", "--yes"], "bad_name"),
        (["delete", "model", "*", "--yes"], "model_not_found"),
    ],
)
def test_mistakes_are_named_and_leave_nothing_behind(engine, cli, tmp_path, arguments, said):
    done = cli(*arguments, check=False, cwd=tmp_path)
    assert done.returncode != 0
    assert said in done.stderr
    assert list_corpora(engine) == []
