import json

import pytest

from classificoogle import load_model
from tests.support.corpora import ROOT, write_jsonl

pytestmark = pytest.mark.usefixtures("with_encoder")


def test_from_names_alone_to_a_few_pages(engine, cli, tmp_path):
    names = tmp_path / "names.txt"
    names.write_text("Astronomy\nCooking\nFootball\n")
    cli("train", "web", "--categories", names)

    tested = {"Astronomy": "A comet passes the planets", "Cooking": "Simmer the onions in butter"}
    rows = [{"text": text, "category": name, "split": "test"} for name, text in tested.items()]
    cli("load", "web", write_jsonl(tmp_path / "a.jsonl", rows), "--variants", "none")
    assert (
        json.loads(cli("evaluate", "web", "--categories", names, "--json").stdout)["accuracy"] == 1
    )

    rows = [{"text": text, "category": "Football"} for text in ("Offside!", "A late penalty")]
    cli("load", "web", write_jsonl(tmp_path / "b.jsonl", rows))
    cli("train", "web", "--method", "semantic", "--output", tmp_path / "m")
    info = load_model(tmp_path / "m").info
    assert (info.categories, info.pages) == (["Astronomy", "Cooking", "Football"], {"Football": 2})


def test_a_relabelled_category_keeps_its_description(cli, engine, tmp_path):
    names = tmp_path / "names.csv"
    names.write_text("Tier 1,Tier 2,Description\nHome,A,baking bread\nHome,B,sailing boats\n")
    cli("train", "named", "--categories", names)
    cli("relabel", "named", "Home > B", "Away")
    for command in (["retrain"], ["retrain"], ["train", "--categories", names]):
        assert "in 2 categories" in cli(*command, "named").stderr
        said = cli("classify", "named", "-", input="<p>The yacht left the harbour").stdout
        assert ": Away (" in said


def test_typed_names_take_the_spelling_of_the_pages_categories(cli, engine, tmp_path):
    names = tmp_path / "names.txt"
    names.write_text("sea food\nSailing\nsailing\n")
    rows = [{"text": text, "category": "Sea Food"} for text in ("Oysters on ice", "Grilled squid")]
    pages = write_jsonl(tmp_path / "a.jsonl", rows)
    how = (
        "--encoder",
        ROOT / "tests/released/1.0.0/tiny-encoder",
        "--output",
        tmp_path / "m.model",
    )
    cli("fit", pages, "--categories", names, *how)
    assert load_model(tmp_path / "m.model").categories == ["Sailing", "Sea Food"]
    cli("load", "named", pages, "--variants", "none")
    cli("relabel", "named", "Sea Food", "Fish")
    cli("train", "named", "--categories", names, *how)
    assert load_model(tmp_path / "m.model").categories == ["Fish", "Sailing"]


def test_an_encoders_folder_is_found_again_from_another_directory(cli, engine, tmp_path):
    (tmp_path / "names.txt").write_text("Baking\nSailing\n")
    how = ("--categories", tmp_path / "names.txt", "--encoder", "./tiny-encoder")
    cli("train", "named", *how, cwd=ROOT / "tests/released/1.0.0")
    assert "Trained semantic" in cli("retrain", "named", cwd=tmp_path).stderr
