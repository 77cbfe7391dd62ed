"""Which version serves: retraining, rolling back, importing and pruning."""

import json
import random
from dataclasses import replace

import pytest

from classificoogle import ClassificoogleError, load_model
from classificoogle.domain.labels import Labels
from classificoogle.engine.corpus.corrections import correct
from classificoogle.engine.corpus.review import suspect_labels
from classificoogle.engine.corpus.store import Corpus
from classificoogle.engine.models import ModelStore
from classificoogle.indexer.load import load_pages
from classificoogle.workflows.context import Context
from classificoogle.workflows.corpora import delete_corpus
from classificoogle.workflows.models import activate, import_model, prune_model, roll_back
from classificoogle.workflows.training import plan_retraining, train
from tests.support.corpora import ROOT, write_jsonl
from tests.support.pages import TOPICS, loaded, topic_html, topic_pages, trained
from tests.support.service import problem, running_service

PAGES = topic_pages(12)
RELEASED = ROOT / "tests/released/1.0.0/centroid.model"


def relabelled(label):
    return [replace(page, labels=Labels(label(page))) for page in PAGES]


def scrambled(seed=0):
    rng = random.Random(seed)
    return relabelled(lambda page: rng.choice(list(TOPICS)))


def retrain(name="m"):
    return train(Context(), plan_retraining(Context(), name), "unless_worse")


def active(engine, name="m"):
    return ModelStore(engine).active().get(name)


def test_scrambled_labels_are_held_back_unless_forced(engine, cli):
    corpus = loaded(engine, PAGES)
    first = trained(corpus, "linear", "m").info.version
    load_pages(Corpus.open(engine, "pages"), scrambled())
    held = cli("retrain", "m", check=False)
    assert (held.returncode, active(engine)) == (1, first)
    assert "clearly worse" in held.stderr
    assert suspect_labels(corpus).total > 10
    assert ModelStore(engine).load(held.stdout.strip()).info.version != first
    assert {hit["_source"]["predicted"]["model"] for hit in engine.scan(corpus.index)} == {
        f"m@{first}"
    }
    assert cli("retrain", "m", "--force").stdout.strip() == f"m@{active(engine)}" != f"m@{first}"


def rotated(page):
    names = list(TOPICS)
    return names[(names.index(page.label) + 1) % len(names)]


@pytest.mark.parametrize(
    ("pages", "is_held"),
    [
        (relabelled(rotated), True),
        (relabelled(lambda page: page.label.upper()), False),
        (relabelled(lambda page: page.label.replace("Sailing", "Baking")), False),
        (topic_pages(20), False),
        (relabelled(lambda page: page.label if page.id[-2:] in "-1 -2" else "unknown"), True),
    ],
    ids=["swapped", "renamed", "merged", "more pages", "mostly one label"],
)
def test_only_a_change_for_the_worse_is_held_back(engine, pages, is_held):
    corpus = loaded(engine, PAGES)
    trained(corpus, "centroid", "m")
    load_pages(corpus, pages)
    assert retrain().is_active != is_held


@pytest.mark.parametrize(
    ("pages", "lack"),
    [
        (topic_pages(2), "learned from 6 pages"),
        ([replace(p, labels=Labels(p.label.upper())) for p in topic_pages(4)], "0 of that one's 3"),
    ],
)
def test_another_corpus_of_the_same_name_does_not_replace_a_model(engine, pages, lack):
    first = trained(loaded(engine, PAGES), "centroid", "m").info.version
    delete_corpus(Context(), "pages")
    loaded(engine, pages)
    assert lack in retrain().held_back
    assert active(engine) == first


def test_labels_that_are_scrambled_by_corrections_are_held_back(engine):
    corpus = loaded(engine, PAGES)
    trained(corpus, "centroid", "m")
    for page in scrambled():
        correct(corpus, page.id, page.label)
    assert "held-out pages that both versions have" in retrain().held_back


def test_correcting_just_the_misses_is_not_held_against_the_new_version(engine):
    wrong = {page.id: page.label for page in PAGES[::6]}
    corpus = loaded(engine, relabelled(lambda p: rotated(p) if p.id in wrong else p.label))
    trained(corpus, "centroid", "m")
    for key, label in wrong.items():
        correct(corpus, key, label)
    done = retrain()
    assert (done.is_active, len(done.comparisons)) == (True, 1)


def test_a_version_with_no_record_of_its_pages_is_compared_by_its_estimate(engine):
    corpus = loaded(engine, PAGES)
    model = trained(corpus, "centroid", "m")
    del model.parts.arrays["training_texts"]
    import_model(Context(), model)
    load_pages(corpus, scrambled())
    assert "each version's own" in retrain().held_back


def test_a_corpus_of_corrections_is_compared_with_a_version_of_the_first_release(engine):
    def as_corrections(pages):
        return [replace(page, labels=Labels(correction=page.label)) for page in pages]

    model = trained(loaded(engine, PAGES), "centroid", "m")
    del model.parts.arrays["training_texts"]
    import_model(Context(), model)
    delete_corpus(Context(), "pages")
    loaded(engine, as_corrections(scrambled()))
    assert "each version's own" in retrain().held_back
    loaded(engine, as_corrections(topic_pages(30)))
    assert any("could not be compared" in warning for warning in retrain().info.warnings)


def test_test_pages_judge_both_versions(engine):
    tests = [
        replace(p, labels=Labels(p.label, split="test")) for p in topic_pages(24) if p not in PAGES
    ]
    corpus = loaded(engine, PAGES + tests)
    trained(corpus, "centroid", "m")
    for page in PAGES:
        correct(corpus, page.id, rotated(page))
    assert "36 test pages goes from 1.000 to 0.000" in retrain().held_back


def test_retraining_keeps_the_recipe_and_train_warns_when_it_does_not(engine, cli):
    corpus = loaded(engine, PAGES)
    trained(corpus, "centroid", "m", index="4", similarity="dot")
    info = retrain().info
    assert (info.corpus, info.method, info.warnings) == ("pages", "centroid", [])
    assert (info.settings["index"], info.settings["similarity"]) == ("4", "dot")
    load_pages(corpus, scrambled())
    done = cli("train", "pages", "--name", "m")
    assert "Warning: The method changes from centroid to linear" in done.stderr
    assert "Warning: It is clearly worse" in done.stderr
    assert done.stdout.strip() == f"m@{active(engine)}"


def test_a_first_version_can_wait_to_be_activated(engine, cli):
    loaded(engine, PAGES)
    reference = cli("train", "pages", "--method", "centroid", "--no-activate").stdout.strip()
    [listed] = json.loads(cli("list", "models", "--json").stdout)["models"]
    assert (listed["active"], active(engine, "pages")) == (False, None)
    activate(Context(), reference)
    assert Corpus.open(engine, "pages").model == "pages"


def test_a_rollback_passes_over_a_version_that_was_rejected(engine, cli):
    corpus = loaded(engine, PAGES)
    a, b = (trained(corpus, "centroid", "m").info.version for _ in range(2))
    assert roll_back(Context(), "m").version == a
    c = trained(corpus, "centroid", "m").info.version
    cli("rollback", "m")
    history = json.loads(cli("history", "m", "--json").stdout)["history"]
    assert [each["version"] for each in history] == [a, c, a, b, a]
    assert [each["cause"] for each in history[:2]] == ["rollback", "train"]
    assert "no_previous_version" in cli("rollback", "m", check=False).stderr


def test_pruning_spares_the_newest_and_the_active(engine, cli):
    corpus = loaded(engine, PAGES)
    _, b, _, d = (trained(corpus, "centroid", "m").info.version for _ in range(4))
    activate(Context(), f"m@{b}")
    assert "Deleted 2 versions" in cli("delete", "model", "m", "--keep", "1", "--yes").stderr
    assert [info.version for info in ModelStore(engine).versions("m")] == [d, b]
    assert [each.version for each in prune_model(Context(), "m", 0)] == [d]


def test_an_imported_file_serves_with_its_version_and_its_answers(engine, cli):
    file = load_model(RELEASED)
    for _ in range(2):
        said = cli("import", "model", RELEASED, "--name", "m").stdout
        assert said.strip() == f"m@{file.info.version}"
    page = topic_html("Robots", 1)
    assert ModelStore(engine).load("m").classify(page).scores == file.classify(page).scores
    file.info = replace(file.info, notes=["Another."])
    with pytest.raises(ClassificoogleError) as caught:
        import_model(Context(), file, "m")
    assert caught.value.code == "version_exists"


def test_a_fitted_file_has_no_corpus_to_retrain_from(engine, cli, tmp_path):
    source = write_jsonl(
        tmp_path / "a.jsonl", [{"html": p.html, "category": p.label} for p in PAGES]
    )
    cli("fit", source, "--method", "centroid", "--output", tmp_path / "m.model")
    cli("import", "model", tmp_path / "m.model")
    assert "not trained on a corpus" in cli("retrain", "m", check=False).stderr


def test_all_of_it_over_rest(engine):
    corpus = loaded(engine, PAGES)
    first = trained(corpus, "centroid", "m").info.version
    load_pages(corpus, scrambled())
    with running_service("m") as service:
        job = service.finished(service.post("/models/m/retrain", json={}))
        assert (job["state"], job["version"]) == ("done", None)
        assert "clearly worse" in job["held_back"]
        worse = f"m@{job['stored_version']}"
        pages = [{"html": topic_html(t, n), "category": t} for t in TOPICS for n in range(30, 40)]
        wanted = {"category": "Baking", "precision": 0.9}
        trial = {"models": [worse, "m"], "pages": pages, "precision": wanted}
        card = service.post("/test", json=trial).json()
        assert card["difference"]["interval"][0] > 0
        assert card["recall"] == 1
        assert (
            service.post("/test", json={"models": ["m"], "corpus": "pages"}).json()["trained_on"]
            == 36
        )
        assert problem(service.post("/test", json={"models": ["m"]})) == (400, "bad_request")

        forced = service.finished(service.post("/models/m/retrain", json={"force": True}))
        assert service.get("/models/m").json()["previous"] == first != forced["version"]
        assert service.post("/models/m/rollback").json()["version"] == first
        assert service.post("/classify", json={"text": "oven"}).json()["model"]["version"] == first
        assert len(service.post("/models/m/prune", json={"keep": 0}).json()["deleted"]) == 2

        imported = service.post("/models/m/import", data=RELEASED.read_bytes()).json()
        assert service.post("/classify", json={"text": "robot"}).json()["model"] == imported
        assert problem(service.post("/models/m/import", data=b"junk")) == (422, "bad_model")
        assert len(service.get("/jobs").json()["jobs"]) == 3
