import json

import pytest

from classificoogle import load_model
from classificoogle.context import Context
from classificoogle.workflows.relabelling import relabel
from classificoogle.workflows.training import plan_retraining, train
from tests.support.corpora import ROOT, write_jsonl

RELEASED = ROOT / "tests/released/1.0.0"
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
    how = ("--categories", names, "--encoder", "./tiny-encoder")
    cli("train", "named", *how, cwd=RELEASED)
    relabel(Context(), "named", "Home > B", "Away")
    described = {"Away": "sailing boats", "Home > A": "baking bread"}
    for _ in range(2):  # The encoder's folder is found again from another directory.
        info = train(Context(), plan_retraining(Context(), "named")).info
        assert (info.method, info.descriptions) == ("semantic", described)
    cli("train", "named", *how, cwd=RELEASED)
    assert Context().model("named").info.descriptions == described


def test_typed_names_take_the_spelling_of_the_pages_categories(cli, engine, tmp_path):
    names = tmp_path / "names.txt"
    names.write_text("sea food\nSailing\nsailing\n")
    rows = [{"text": text, "category": "Sea Food"} for text in ("Oysters on ice", "Grilled squid")]
    pages = write_jsonl(tmp_path / "a.jsonl", rows)
    how = ("--encoder", RELEASED / "tiny-encoder", "--output", tmp_path / "m.model")
    cli("fit", pages, "--categories", names, *how)
    assert load_model(tmp_path / "m.model").categories == ["Sailing", "Sea Food"]
    cli("load", "named", pages, "--variants", "none")
    cli("relabel", "named", "Sea Food", "Fish")
    cli("train", "named", "--categories", names, *how)
    assert load_model(tmp_path / "m.model").categories == ["Fish", "Sailing"]
