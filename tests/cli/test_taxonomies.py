"""Whole jobs with several categories a page, and with levels."""

import csv
import json
from types import SimpleNamespace

import pytest
from openpyxl import load_workbook

from classificoogle.context import Context
from classificoogle.domain.page import Page
from classificoogle.engine.corpus.corrections import correct
from classificoogle.engine.corpus.review import suspect_labels
from classificoogle.engine.corpus.search import search
from classificoogle.engine.corpus.store import Corpus
from classificoogle.methods.registry import Choices
from classificoogle.workflows.review import give_feedback
from classificoogle.workflows.training import plan_training, train
from tests.support.corpora import write_jsonl
from tests.support.indices import make_index, sources
from tests.support.sites import Sites, page
from tests.support.taxonomies import TREE, mixed_records, text_of, tree_records
from tests.support.topics import WORDS

GOLF, CAKE = TREE["Sports > Golf"], TREE["Food > Cake"]


def write_csv(path, header, rows):
    with path.open("w", newline="") as stream:
        csv.writer(stream).writerows([header, *rows])
    return path


def labels(engine, name):
    return {page.id: page.label for page in Corpus.open(engine, name).scan()}


def test_from_a_sheet_of_lists_to_a_model_and_its_figures(cli, engine, tmp_path):
    rows = [(each["id"], each["text"], "; ".join(each["category"])) for each in mixed_records()]
    sheet = write_csv(tmp_path / "pages.csv", ("id", "text", "category"), rows)
    load = ("load", "mixed", sheet, "--variants", "1")
    assert "option --category-separator ';'" in cli(*load).stderr
    cli("train", "mixed")
    said = cli(*load, "--category-separator", ";").stderr
    assert "3 categories" in said
    assert "look like lists" not in said

    refused = cli("train", "mixed", "--method", "centroid", check=False)
    assert (refused.returncode, "one_label_only" in refused.stderr) == (1, True)
    said = cli("train", "mixed").stderr
    assert "on 90 pages in 3 categories" in said
    assert "micro-F1" in said
    assert "several categories" in said
    assert "Against the version before" in cli("retrain", "mixed").stderr

    new = write_jsonl(tmp_path / "new.jsonl", mixed_records(30, start=500))
    card = json.loads(
        cli("test", "mixed", "--on", new, "--precision", "Music=0.9", "--json").stdout
    )
    assert card["models"][0]["micro_f1"] > 0.9
    assert card["recall"] > 0.9
    assert sum(each["pages"] for each in card["models"][0]["categories"].values()) == 40
    shown = cli("evaluate", "mixed", "--method", "linear", "--report", tmp_path / "r.html").stdout
    assert "Micro-F1" in shown
    assert "Recall" in shown
    assert "Micro-F1 of linear" in (tmp_path / "r.html").read_text()

    kept = cli("classify", "mixed", new, "--keep", "Music").stdout.splitlines()
    wanted = [each["id"] for each in mixed_records(30, start=500) if "Music" in each["category"]]
    assert [json.loads(line)["id"] for line in kept] == wanted

    cli("export", "corpus", "mixed", tmp_path / "all.jsonl")
    exported = list(map(json.loads, (tmp_path / "all.jsonl").read_text().splitlines()))
    assert {(each["format"], type(each["category"])) for each in exported} == {(2, str), (2, list)}
    cli("load", "copy", tmp_path / "all.jsonl", "--variants", "none")
    assert labels(engine, "copy") == labels(engine, "mixed")

    rows = [(key, text, "Music; Sailing" if key[-1] < "7" else "Cooking") for key, text, _ in rows]
    write_csv(sheet, ("id", "text", "category"), rows)
    cli(*load, "--category-separator", ";")
    assert "held back" in cli("retrain", "mixed", check=False).stderr


def test_lists_come_from_an_index_and_go_back_into_it(cli, engine):
    records = mixed_records(words=TREE)
    both = {"text": text_of(GOLF, CAKE, seed=-1, words=80)}
    documents = {each["id"]: {key: each[key] for key in ("text", "category")} for each in records}
    index = make_index(engine, "shop", documents | {"new": both})
    cli("load", "shop", "--from-index", index, "--variants", "none")
    cli("train", "shop")
    assert "91 annotated" in cli("annotate", "shop", index).stderr
    found = sources(engine, index)["new"]["classificoogle"]
    assert sorted(found["categories"]) == ["Food > Cake", "Sports > Golf"]
    assert sorted(found["levels"]) == ["Food", "Food > Cake", "Sports", "Sports > Golf"]
    earlier = {key: found[key] for key in found.keys() - {"categories", "levels"}}
    engine.client.index(index=index, id="new", document=both | {"classificoogle": earlier})
    assert "\n1 annotated" in "\n" + cli("annotate", "shop", index).stderr
    sports = engine.client.count(index=index, query={"term": {"classificoogle.levels": "Sports"}})
    assert sports["count"] == 1 + sum("Sports" in str(each["category"]) for each in records)


def test_a_crawl_takes_lists_and_keeps_a_relabelling(cli, engine, tmp_path):
    with Sites() as sites:
        site = sites.add(
            {"/a": page("Soup", WORDS["Cooking"]), "/b": page("Jib", WORDS["Sailing"])}
        )
        a, b = site.url("/a"), site.url("/b")
        links = write_csv(
            tmp_path / "links.csv", ("url", "category"), [(a, "A"), (b, "B|C"), (a, "C")]
        )
        crawl = ("crawl", "web", links, "--allow-private-urls", "--delay", "0", "--variants", "1")
        assert "option --multi-label" in cli(*crawl).stderr
        crawl += ("--multi-label", "--category-separator", "|")
        cli(*crawl)
        assert labels(engine, "web") == {a: ("A", "C"), b: ("B", "C")}
        cli("relabel", "web", "C", "B")
        assert "2 records got another category" in cli(*crawl).stderr
        assert labels(engine, "web") == {a: ("A", "B"), b: "B"}
        assert sorted(site.paths()) == ["/a", "/b"]


def test_a_spreadsheet_has_a_column_for_each_tier_and_a_name_for_the_rest(cli, tmp_path):
    rows = [(each["text"], *each["category"].split(" > ")) for each in tree_records()]
    model = tmp_path / "tree.model"
    sheet = write_csv(tmp_path / "pages.csv", ("Text", "Tier 1", "Tier 2"), rows)
    assert "Accuracy on level 1: 1.000" in cli("fit", sheet, "--output", model).stderr
    texts = [text_of(CAKE, seed=-1), f"{GOLF} {TREE['Sports > Hockey']}", WORDS["Music"], "..."]
    new = write_csv(tmp_path / "new.csv", ("text", "Tier 1"), [(text, "mine") for text in texts])
    cli("classify", model, new, "--output", tmp_path / "out.xlsx", "--other", "Other")
    header, *cells = load_workbook(tmp_path / "out.xlsx").active.values
    assert header[:2] == ("text", "Tier 1")
    assert header[2:7] == (
        "Category",
        "Predicted tier 1",
        "Tier 2",
        "Confidence",
        "Reliable category",
    )
    assert cells[0][2:5] == ("Food > Cake", "Food", "Cake")
    assert [row[6] for row in cells[:3]] == ["Food > Cake", "Sports", "Other"]
    cli("classify", model, new, "--output", tmp_path / "out.csv")
    assert ",predicted_tier_1,tier_2," in (tmp_path / "out.csv").read_text()
    cli("classify", model, tmp_path / "out.csv", "--output", tmp_path / "again.csv")
    header = (tmp_path / "again.csv").read_text().splitlines()[0].split(",")
    assert "input_reliable_category" in header
    assert header[-6:-4] == ["categories", "reliable_category"]
    assert "reliably Sports" in cli("classify", model, new).stdout
    assert len(cli("classify", model, new, "--keep", "Sports:0.9").stdout.splitlines()) == 1

    coarse = [each | {"category": each["category"].split(" > ")[0]} for each in tree_records(2, 99)]
    done = cli("test", model, "--on", write_jsonl(tmp_path / "coarse.jsonl", coarse), "--json")
    assert json.loads(done.stdout)["models"][0]["accuracy"] == 1
    assert "lacks" not in done.stderr
    shown = cli(
        "test", model, "--on", write_jsonl(tmp_path / "t.jsonl", tree_records(2, 99))
    ).stdout
    assert "By level" in shown
    assert "The reliable category" in shown


@pytest.fixture
def tree(cli, engine, tmp_path):
    file = write_jsonl(tmp_path / "tree.jsonl", tree_records(each=3))

    def load(source=file):
        return cli("load", "tree", source, "--variants", "1").stderr

    load()
    return SimpleNamespace(
        load=load,
        relabel=lambda *names, **how: cli("relabel", "tree", *names, **how),
        sizes=lambda: Corpus.open(engine, "tree").summary().categories,
    )


def test_relabel_moves_and_merges_and_outlives_a_reload(cli, engine, tree):
    correct(Corpus.open(engine, "tree"), "p2", ("Sports > Golf", "Travel"))
    cli("train", "tree")
    doubted = suspect_labels(Corpus.open(engine, "tree")).total
    assert "classificoogle retrain tree" in tree.relabel("Sports", "Leisure > Games").stderr
    assert "Merged 3 pages" in tree.relabel("Food > Cake", "Food > Soup").stderr
    wanted = {"Food > Soup": 5, "Leisure > Games > Golf": 4, "Leisure > Games > Hockey": 3}
    assert tree.sizes() == wanted | {"Travel": 1}
    assert "9 records got another category" in tree.load()
    assert tree.sizes() == wanted | {"Travel": 1}
    assert search(Corpus.open(engine, "tree"), "").categories.keys() <= {*wanted, "Travel"}
    corrected = give_feedback(Context(), "tree", Page(id="p1"), "Sports > Golf")
    assert corrected.label == "Leisure > Games > Golf"
    variant = engine.search(engine.index_name("index1", "tree"), size=20)["hits"]["hits"]
    assert "Sports" not in str([hit["_source"]["category"] for hit in variant])
    assert suspect_labels(Corpus.open(engine, "tree")).total <= doubted

    cli("retrain", "tree")
    (model, _) = json.loads(cli("list", "models", "--json").stdout)["models"]
    assert model["categories"] == [*wanted]  # The one page with two is learned under Golf.
    assert "Leisure > Games" in tree.relabel().stdout
    tree.relabel("--forget")
    tree.load()
    assert tree.sizes()["Food > Cake"] == 3


def test_a_swap_is_applied_once_to_a_source_and_to_exports_of_any_age(cli, engine, tree, tmp_path):
    for number, names in enumerate([("Food", "Spare"), ("Sports", "Food"), ("Spare", "Sports")]):
        tree.relabel(*names)
        cli("export", "corpus", "tree", tmp_path / f"{number}.jsonl")
    swapped = labels(engine, "tree")
    assert (swapped["p0"], swapped["p2"]) == ("Food > Hockey", "Sports > Soup")
    for name in ("tree", 0, 2):
        tree.load(tmp_path / f"{name}.jsonl")
        assert labels(engine, "tree") == swapped


def test_a_relabelling_during_a_training_is_not_undone_by_it(engine, tree):
    def relabel_meanwhile(stage, done=0, total=None):
        if stage == "Fitting the model":
            tree.relabel("Food", "Meals")

    context = Context(relabel_meanwhile)
    train(context, plan_training(context, "tree", Choices()))
    corpus = Corpus.open(engine, "tree")
    assert search(corpus, "").branches == {"Meals": 6, "Sports": 6}
    guesses = engine.scan_values(corpus.index, ["held_out.category"])
    assert {each["held_out.category"].split(" > ")[0] for _, each in guesses} == {"Meals", "Sports"}


def test_relabel_refuses_a_mistake_and_may_be_run_twice(tree):
    assert "category_not_found" in tree.relabel("Sport", "Games", check=False).stderr
    assert "bad_request" in tree.relabel("Food", "Food ", check=False).stderr
    assert tree.relabel("Food", check=False).returncode == 2
    assert "0 relabellings" in tree.relabel().stderr
    for count in (6, 0):
        assert f"{count} pages into" in tree.relabel("Food", "Food > Home").stderr
    assert tree.sizes()["Food > Home > Cake"] == 3
    assert "1 relabelling." in tree.relabel().stderr
