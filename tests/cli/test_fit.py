import csv

import pytest

from classificoogle import load_model
from tests.support.corpora import ROOT, STARTER, write_jsonl
from tests.support.indices import make_index, topic_documents, topic_of
from tests.support.pages import topic_pages
from tests.support.sources import warc_response

ROWS = [{"html": page.html, "url": page.url, "category": page.label} for page in topic_pages()]


@pytest.fixture
def fit(cli, tmp_path):
    """Runs the command where no engine is named, and checks that none was set up."""
    home = tmp_path / "home"

    def run(*arguments, output="My Shop.model", **options):
        env = {"CLASSIFICOOGLE_HOME": str(home)}
        done = cli("fit", *arguments, "--output", output, env=env, cwd=tmp_path, **options)
        assert {path.name for path in home.glob("*")} <= {"cache"}
        return done.stderr, load_model(tmp_path / output) if done.returncode == 0 else None

    return run


def test_a_folder_becomes_a_model_named_after_its_file(fit):
    said, model = fit(STARTER, "--method=centroid")
    assert (model.info.name, model.info.method, len(model.categories)) == (
        "my-shop",
        "centroid",
        10,
    )
    assert "120 pages" in said


def test_a_test_file_beside_a_training_file_is_held_out(fit, tmp_path):
    write_jsonl(tmp_path / "train.jsonl", ROWS[::2])
    write_jsonl(tmp_path / "test.jsonl", ROWS[1::2])
    said, model = fit("train.jsonl", "test.jsonl")
    assert model.info.pages == {"Baking": 3, "Robots": 3, "Sailing": 3}
    assert "test.jsonl:1" in said


def test_test_pages_and_bad_records_are_left_out_and_reported(fit, tmp_path):
    extra = [{"text": "oven", "category": "Robots", "split": "test"}, {"html": 5}, {"text": "mast"}]
    said, model = fit(write_jsonl(tmp_path / "pages.jsonl", ROWS + extra))
    assert model.info.pages == {"Baking": 6, "Robots": 6, "Sailing": 6}
    assert "1 bad_record, 1 unlabelled, 1 test" in said
    assert "pages.jsonl:20: bad_record" in said


def test_columns_are_chosen_as_for_load(fit, tmp_path):
    with (tmp_path / "pages.csv").open("w", newline="") as file:
        rows = [(row["html"], row["category"], row["category"][0]) for row in ROWS]
        csv.writer(file).writerows([("html", "label", "class"), *rows])
    said, _ = fit("pages.csv", check=False)
    assert "the option --category-column" in said
    assert fit("pages.csv", "--category-column=class")[1].categories == ["B", "R", "S"]


def test_an_archive_takes_its_labels_from_a_list(fit, tmp_path):
    archive = b"".join(warc_response(row["url"], row["html"].encode()) for row in ROWS)
    (tmp_path / "pages.warc").write_bytes(archive)
    listed = "".join(f"{row['url']},{row['category']}\n" for row in ROWS)
    (tmp_path / "labels.csv").write_text("url,category\n" + listed)
    assert sum(fit("pages.warc", "--labels=labels.csv")[1].info.pages.values()) == 18


def test_your_own_index_is_a_source(fit, engine):
    documents = {key: doc | {"topic": topic_of(key)} for key, doc in topic_documents(18).items()}
    index = make_index(engine, "mine", documents)
    _, model = fit("--from-index", index, "--category-field=topic")
    assert model.categories == ["Baking", "Robots", "Sailing"]


def test_no_engine_is_started_for_an_index(fit):
    assert "SOURCE_ES_URL" in fit("--from-index=mine", check=False)[0]


def test_names_alone_need_no_source(fit, tmp_path):
    pytest.importorskip("onnxruntime", reason="needs the semantic extra")
    (tmp_path / "names.txt").write_text("Linux\nRobots\n")
    encoder = ROOT / "tests/released/1.0.0/tiny-encoder"
    assert fit("--categories=names.txt", "--encoder", encoder)[1].categories == ["Linux", "Robots"]


def test_a_failure_writes_no_model_and_spares_the_source(fit, tmp_path):
    source = write_jsonl(tmp_path / "pages.jsonl", ROWS)
    before = source.read_bytes()
    (tmp_path / "broken.jsonl.gz").write_bytes(b"\x1f\x8b\x08 broken")
    assert "damaged_source" in fit(source, "broken.jsonl.gz", check=False)[0]
    assert "cannot_write" in fit(source, output="pages.jsonl", check=False)[0]
    assert "cannot_write" in fit(source, output="missing/a.model", check=False)[0]
    assert "one SOURCE" in fit(check=False)[0]
    assert {path.name for path in tmp_path.iterdir()} == {"pages.jsonl", "broken.jsonl.gz"}
    assert source.read_bytes() == before
