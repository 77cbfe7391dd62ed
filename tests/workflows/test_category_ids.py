"""A taxonomy's ids come out beside its names."""

import csv
import json
import pickle
from dataclasses import asdict

import openpyxl
import pyarrow.parquet as pq
import pytest

from classificoogle import fit, load_model
from classificoogle.context import Context
from classificoogle.domain.errors import ClassificoogleError
from classificoogle.domain.result import ID_KEYS
from classificoogle.engine.external.fields import Fields
from classificoogle.engine.external.index import EVERYTHING, ExternalIndex
from classificoogle.engine.external.results import ResultField
from classificoogle.engine.models import ModelStore
from classificoogle.fetching.options import CrawlOptions
from classificoogle.indexer.annotate.document import AnnotateOptions
from classificoogle.indexer.annotate.run import write_results
from classificoogle.indexer.sources import Columns
from classificoogle.methods.contract import Recipe
from classificoogle.methods.registry import Choices
from classificoogle.workflows.classifying.lists import classify_list
from classificoogle.workflows.classifying.options import ClassifyOptions
from classificoogle.workflows.relabelling import relabel
from classificoogle.workflows.training import plan_retraining, train
from tests.support.corpora import write_jsonl
from tests.support.indices import make_index, sources
from tests.support.pages import loaded, topic_html, topic_pages
from tests.support.taxonomies import (
    IDS,
    TREE,
    columns,
    mixed_records,
    text_of,
    tree_records,
    with_ids,
)

HOCKEY, GOLF, CAKE = "Sports > Hockey", "Sports > Golf", "Food > Cake"
HOCKEY_IDS = {"category_id": "007", "category_ids": ["007"], "reliable_category_id": "007"}


@pytest.fixture(scope="module")
def plain():
    return fit(*columns(tree_records()), method="linear")


@pytest.fixture(scope="module")
def model(plain):
    return with_ids(plain)


def classified(model, folder, records, output, **options):
    model.save(folder / "tree.model")
    given = [str(write_jsonl(folder / "in.jsonl", records))]
    how = Columns(), CrawlOptions(), ClassifyOptions(**options)
    classify_list(Context(), str(folder / "tree.model"), given, output, *how)


def rows_in(path):
    if path.suffix == ".parquet":
        return pq.read_table(path).to_pylist()
    if path.suffix == ".xlsx":
        header, *rows = openpyxl.load_workbook(path).active.values
        return [dict(zip(header, row, strict=True)) for row in rows]
    lines = path.read_text().splitlines()
    return list(csv.DictReader(lines) if path.suffix == ".csv" else map(json.loads, lines))


def test_a_result_gains_ids_and_nothing_else(model, plain):
    before, result = (each.classify(text=TREE[HOCKEY]) for each in (plain, model))

    assert result.to_dict() == before.to_dict() | HOCKEY_IDS
    assert asdict(pickle.loads(pickle.dumps(result))) == asdict(before) | HOCKEY_IDS
    assert {*ID_KEYS, "ids"}.isdisjoint([*before.to_dict(), *asdict(before), *plain.info.to_dict()])
    assert [getattr(before, key) for key in ID_KEYS] == [None] * 3


def test_a_reliable_branch_has_its_own_id(model):
    results = [model.classify(text=text_of(TREE[HOCKEY], TREE[GOLF], seed=n)) for n in range(30)]

    assert ("Sports", "S") in {(it.reliable_category, it.reliable_category_id) for it in results}
    assert all(it.category_id == IDS[it.category] for it in results)


def test_each_of_several_categories_has_its_id_or_none(tmp_path):
    several = with_ids(fit(*columns(mixed_records(words=TREE)), method="linear"))
    text = text_of(TREE[GOLF], TREE[CAKE], seed=-1, words=80)

    result = several.classify(text=text)
    classified(several, tmp_path, [{"text": text}], tmp_path / "out.csv")

    [row] = rows_in(tmp_path / "out.csv")
    pairs = zip(row["categories"].split("; "), row["category_ids"].split("; "), strict=True)
    assert dict(pairs) == {GOLF: "1.10", CAKE: ""}
    assert dict(zip(result.categories, result.category_ids, strict=True)) == {
        GOLF: "1.10",
        CAKE: None,
    }


@pytest.mark.parametrize("form", ["csv", "jsonl", "parquet"])
def test_a_table_has_them_as_text_beside_the_users_own(model, tmp_path, form):
    records = [{"text": text, "Category ID": "mine"} for text in (TREE[HOCKEY], "...")]

    classified(model, tmp_path, records, tmp_path / f"out.{form}")

    first, failed = rows_in(tmp_path / f"out.{form}")
    ours = ["predicted_category_id", *ID_KEYS[1:]]
    assert [first[name] for name in ours] == [
        "007",
        "007" if form == "csv" else ["007"],
        "007",
    ]
    assert (first["Category ID"], first["tier_2"]) == ("mine", "Hockey")
    assert not any(failed[name] for name in ours)


def test_a_workbook_has_the_id_once(model, tmp_path):
    records = [{"text": TREE[HOCKEY], "Category ID": "mine"}]

    classified(model, tmp_path, records, tmp_path / "out.xlsx")

    [row] = rows_in(tmp_path / "out.xlsx")
    assert (row["Category ID"], row["Predicted category ID"]) == ("mine", "007")


def test_a_whole_record_keeps_its_own_column(model, tmp_path):
    records, found = [{"text": TREE[HOCKEY], "category_id": 5}], []

    classified(model, tmp_path, records, found.append, all_columns=True)

    assert (found[0]["category_id"], found[0]["predicted_category_id"]) == (5, "007")


def test_the_ids_of_an_earlier_output_do_not_pass_for_new_ones(model, plain, tmp_path):
    classified(model, tmp_path, [{"text": TREE[HOCKEY]}], tmp_path / "first.jsonl")
    classified(plain, tmp_path, rows_in(tmp_path / "first.jsonl"), tmp_path / "second.jsonl")

    [row] = rows_in(tmp_path / "second.jsonl")
    assert row.keys().isdisjoint(ID_KEYS)
    assert row["input_category_id"] == "007"


@pytest.mark.parametrize("own", ["category_id", "Category ID"])
def test_nor_do_those_that_gave_way_to_a_column_of_the_users(model, tmp_path, own):
    classified(model, tmp_path, [{"text": TREE[HOCKEY], own: "mine"}], tmp_path / "first.jsonl")
    edited = [row | {"text": TREE[GOLF]} for row in rows_in(tmp_path / "first.jsonl")]
    classified(model, tmp_path, edited, tmp_path / "second.jsonl")

    [row] = rows_in(tmp_path / "second.jsonl")
    assert (row[own], row["input_predicted_category_id"]) == ("mine", "007")
    assert (row["predicted_category_id"], row["category_ids"]) == ("1.10", ["1.10"])


def test_a_site_has_the_id_of_the_category_that_its_pages_agree_on(cli, model, sites, tmp_path):
    model.save(tmp_path / "tree.model")
    links = '<a href="/a">x</a> <a href="/b">x</a>'
    inner = dict.fromkeys(("/a", "/b"), f"<p>{TREE[HOCKEY]}")
    url = sites.add({"/": f"<p>{TREE[GOLF]}{links}", **inner}).url()

    options = "--site-pages=3", "--allow-private-urls", "--delay=0"
    said = cli("classify", tmp_path / "tree.model", url, *options).stdout

    assert f"{url}: {HOCKEY} [007] (" in said


def annotate(engine, index, model):
    target = ResultField("topic")
    options = AnnotateOptions(model, Fields(), target, EVERYTHING, workers=1, force=True)
    write_results(ExternalIndex(engine, index), options)
    return sources(engine, index)["1"]["topic"]


def test_annotations_can_be_searched_by_id_until_a_model_without_any_follows(engine, model, plain):
    mappings = {"dynamic": "strict", "properties": {"text": {"type": "text"}}}
    index = make_index(engine, "shop", {"1": {"text": TREE[HOCKEY]}}, mappings)
    by_id = {"term": {"topic.category_id": "007"}}

    assert annotate(engine, index, plain).keys().isdisjoint(ID_KEYS)
    assert "category_id" not in str(ExternalIndex(engine, index).mappings)
    assert annotate(engine, index, model).items() > HOCKEY_IDS.items()
    assert engine.client.count(index=index, query=by_id)["count"] == 1
    # Null and not absent, or a partial update would leave the old ones.
    assert annotate(engine, index, plain).items() > dict.fromkeys(ID_KEYS).items()


def test_an_id_of_the_users_in_the_result_field_is_not_overwritten(engine, model):
    index = make_index(engine, "shop", {"1": {"text": TREE[HOCKEY], "topic": {"category_id": 5}}})

    with pytest.raises(ClassificoogleError, match="already holds category_id"):
        annotate(engine, index, model)


def test_ids_go_with_their_file_and_not_with_the_method():
    before = Recipe("semantic", descriptions={"A": ""}, ids={"A": "1"})

    assert Choices("centroid").recipe(before).ids == {"A": "1"}
    assert Choices(descriptions={"A": "", "B": ""}).recipe(before).ids == {}


def test_ids_outlast_relabelling_retraining_and_a_model_file(engine, cli, tmp_path):
    loaded(engine, topic_pages())
    names = tmp_path / "names.csv"
    names.write_text("id,name\n007,robots\n008,Sailing\n009,Baking\n")
    cli("train", "pages", "--method=linear", "--encoder=none", "--categories", names)
    assert ModelStore(engine).info("pages").ids["Robots"] == "007"

    relabel(Context(), "pages", "Robots", "Tech > Robots")
    relabel(Context(), "pages", "Baking", "Leisure")
    relabel(Context(), "pages", "Sailing", "Leisure")
    train(Context(), plan_retraining(Context(), "pages"), True)
    ModelStore(engine).load("pages").save(tmp_path / "pages.model")

    model = load_model(tmp_path / "pages.model")
    assert model.info.ids == Recipe.of(model.info).ids == {"Tech > Robots": "007", "Leisure": "009"}
    assert model.classify(topic_html("Robots", 99)).category_id == "007"
