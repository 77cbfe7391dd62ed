"""Which version serves: retraining, rolling back, importing and pruning."""

import json
import random
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from itertools import product
from string import ascii_lowercase

import pytest

from classificoogle import ClassificoogleError, load_model
from classificoogle.context import Context
from classificoogle.domain.labels import Labels, label_of
from classificoogle.domain.page import Page
from classificoogle.engine.corpus.corrections import correct
from classificoogle.engine.corpus.review import suspect_labels
from classificoogle.engine.corpus.search import search
from classificoogle.engine.corpus.store import Corpus
from classificoogle.engine.models import ModelStore
from classificoogle.indexer.load import load_pages
from classificoogle.methods.registry import Choices
from classificoogle.workflows.corpora import delete_corpus
from classificoogle.workflows.models import activate, import_model, prune_model, roll_back
from classificoogle.workflows.training import plan_retraining, plan_training, train
from tests.support.corpora import ROOT, write_jsonl
from tests.support.pages import TOPICS, loaded, topic_html, topic_pages, trained, unlabelled
from tests.support.service import problem, running_service, wait_for
from tests.support.taxonomies import text_of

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
        ([replace(p, labels=Labels(p.label[::-1])) for p in topic_pages(4)], "0 of that one's 3"),
    ],
)
def test_another_corpus_of_the_same_name_does_not_replace_a_model(engine, pages, lack):
    first = trained(loaded(engine, PAGES), "centroid", "m").info.version
    delete_corpus(Context(), "pages")
    loaded(engine, pages)
    assert lack in retrain().held_back
    assert active(engine) == first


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


def test_test_pages_judge_both_versions(engine):
    tests = [
        replace(p, labels=Labels(p.label, split="test")) for p in topic_pages(24) if p not in PAGES
    ]
    corpus = loaded(engine, PAGES + tests)
    trained(corpus, "centroid", "m")
    for page in PAGES:
        correct(corpus, page.id, rotated(page))
    assert "36 test pages goes from 1.000 to 0.000" in retrain().held_back


def test_train_keeps_the_recipe_and_holds_a_worse_version_back(engine, cli, tmp_path):
    corpus, file = loaded(engine, PAGES), tmp_path / "served.model"
    trained(corpus, "centroid", "m", index="4", similarity="dot")
    info = retrain().info
    assert (info.corpus, info.method, info.warnings) == ("pages", "centroid", [])
    load_pages(corpus, scrambled())
    file.write_text("as it was")
    held = cli("train", "pages", "--name", "m", "--output", file, check=False)
    assert (held.returncode, active(engine), file.read_text()) == (1, info.version, "as it was")
    assert "It is clearly worse" in held.stderr
    assert cli("train", "pages", "--name", "m", "--force").stdout.strip() == f"m@{active(engine)}"
    for each in ModelStore(engine).versions("m"):
        assert each.settings.items() >= {"index": "4", "similarity": "dot"}.items()


@pytest.mark.parametrize(("method", "serves"), [("centroid", False), ("linear", True)])
def test_naming_a_method_overrules_the_comparison_only_if_it_is_another(engine, method, serves):
    corpus = loaded(engine, PAGES)
    trained(corpus, "centroid", "m")
    load_pages(corpus, scrambled())
    done = train(Context(), plan_training(Context(), "pages", Choices(method), "m"))
    assert done.is_active == serves
    assert any("clearly worse" in warning for warning in done.info.warnings)


def test_small_losses_add_up_until_a_user_accepts_them(engine):
    pages = topic_pages(30)
    corpus, spoilt = loaded(engine, pages), random.Random(0).sample(pages, len(pages))
    first = trained(corpus, "centroid", "m").info.reference
    for step in range(5):
        for page in spoilt[3 * step : 3 * step + 3]:
            correct(corpus, page.id, rotated(page))
        if (done := retrain()).held_back:
            break
    assert step > 0
    assert f"worse than {first}, which served earlier" in (done.held_back or "")
    activate(Context(), str(done.info.reference))
    assert retrain().is_active


def with_two_subjects(second, count=60, start=0, split=None):
    """Each page is mostly on one topic, and a little on the one that `second` is given."""
    names, pages = list(TOPICS), []
    for number in range(start, start + count):
        main, other = names[number % 3], names[(number + 1) % 3]
        text = text_of(*TOPICS[main] * 3, *TOPICS[other], seed=number)
        labels = Labels(label_of([main, second(other, number)]), split=split)
        pages.append(Page(text=text, id=f"p{number}", labels=labels))
    return pages


def rightly(name, number):
    return name


@pytest.mark.parametrize(
    ("second", "loss"),
    [
        (lambda _, number: random.Random(number).choice([*TOPICS, "Rest"]), "Micro-F1 on the"),
        (lambda *_: "", "Recall on the earlier labels"),
    ],
    ids=["scrambled", "dropped"],
)
def test_a_loss_in_the_further_categories_of_pages_is_held_back(engine, second, loss):
    corpus = loaded(engine, with_two_subjects(rightly))
    trained(corpus, "linear", "m")
    load_pages(corpus, with_two_subjects(rightly, 66))
    assert retrain().is_active
    load_pages(corpus, with_two_subjects(second, 66))
    assert loss in (retrain().held_back or "")


def test_test_pages_judge_a_multi_label_model_by_f1(engine):
    corpus = loaded(engine, with_two_subjects(rightly) + with_two_subjects(rightly, 30, 99, "test"))
    trained(corpus, "linear", "m")
    for page in with_two_subjects(lambda *_: ""):
        correct(corpus, page.id, page.label)
    assert "Micro-F1 on the corpus's 30 test pages" in (retrain().held_back or "")


def from_sites(*numbers):
    """Each site has one topic, and words of its own that give it away."""
    pages = []
    for topic, site in product(TOPICS, numbers):
        rng = random.Random(f"{topic}{site}")
        host, *words = ("".join(rng.choices(ascii_lowercase, k=7)) for _ in range(30))
        for number in range(10):
            text, url = " ".join(rng.sample(words, 12)), f"https://{host}.example/{number}"
            pages.append(Page(text=text, url=url, id=url, labels=Labels(topic)))
    return pages


def test_more_sites_for_categories_that_had_one_each_are_not_held_back(engine):
    corpus = loaded(engine, from_sites(0))
    assert trained(corpus, "linear", "m").info.evaluation["accuracy"] > 0.9
    for site in (1, 2):
        load_pages(corpus, from_sites(site))
        done = retrain()
        assert done.info.evaluation["accuracy"] < 0.7
        assert done.held_back is None


def test_scrambled_corrections_are_held_back_where_categories_have_one_site_each(engine):
    corpus, rng = loaded(engine, pages := from_sites(0)), random.Random(0)
    trained(corpus, "linear", "m")
    for page in pages:
        correct(corpus, page.id, rng.choice(list(TOPICS)))
    assert "held-out pages that both versions have" in (retrain().held_back or "")


def test_the_easier_folds_of_an_earlier_release_are_no_bar(engine):
    corpus = loaded(engine, scrambled())
    model = trained(corpus, "centroid", "m")
    arrays = model.parts.arrays
    arrays.pop("training_answers", None)
    arrays["training_guesses"] = arrays["training_labels"][:, 0]  # As if it had made no mistake.
    import_model(Context(), model)
    assert retrain().is_active


def test_a_version_of_an_earlier_release_still_holds_a_worse_one_back(engine):
    corpus = loaded(engine, PAGES)
    model = trained(corpus, "centroid", "m")
    model.parts.arrays.pop("training_answers", None)
    import_model(Context(), model)
    for page in scrambled():
        correct(corpus, page.id, page.label)
    assert "held-out pages that both versions have goes from 1.000" in retrain().held_back


def test_an_imported_model_is_retrained_with_its_descriptions(engine):
    pytest.importorskip("onnxruntime", reason="needs the semantic extra")
    described = {"Baking": "bread and cakes", "Robots": "", "Sailing": "boats"}
    encoder = str(RELEASED.parent / "tiny-encoder")
    model = trained(
        loaded(engine, PAGES), "semantic", "old", descriptions=described, encoder=encoder
    )
    model.info.settings["encoder"] = encoder
    import_model(Context(), model, "m")
    assert retrain().is_active
    assert ModelStore(engine).recipe("m").descriptions == described

    model.info = replace(model.info, descriptions=None)  # As an earlier release wrote it.
    import_model(Context(), model, "n")
    assert "no category descriptions" in retrain("n").held_back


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


def test_posting_a_model_again_keeps_its_method_and_holds_a_worse_version_back(engine):
    corpus = loaded(engine, PAGES)
    first = trained(corpus, "centroid", "pages").info.version
    load_pages(corpus, scrambled())
    with running_service() as service:
        job = service.finished(service.post("/models", json={"corpus": "pages"}))
        assert (job["method"], job["version"], active(engine, "pages")) == ("centroid", None, first)
        assert "clearly worse" in job["held_back"]
        job = service.finished(service.post("/models", json={"corpus": "pages", "activate": True}))
        assert active(engine, "pages") == job["version"] != first


def test_a_change_that_was_asked_for_with_another_version_in_view_is_refused(engine, cli):
    corpus = loaded(engine, PAGES)
    a, b, c = (trained(corpus, "centroid", "m").info.version for _ in range(3))
    stale = {"params": {"if_active": c}}
    with running_service() as service, ThreadPoolExecutor() as pool:
        answers = pool.map(lambda _: service.post("/models/m/rollback", **stale), range(4))
        assert sorted(each.status_code for each in answers) == [200, 409, 409, 409]
        for refused in (
            service.post("/models/m/activate", json={"version": a}, **stale),
            service.request("DELETE", "/models/m", **stale),
            service.post("/models/m/import?if_active=none", data=RELEASED.read_bytes()),
        ):
            assert problem(refused) == (409, "version_changed")
    assert "version_changed" in cli("rollback", "m", "--if-active", c, check=False).stderr
    assert (active(engine), len(ModelStore(engine).versions("m"))) == (b, 3)


@pytest.mark.parametrize("path", ["/search?q=oven&corpus=pages", "/corpora/pages/review"])
def test_search_and_review_finish_an_activation_that_was_cut_short(engine, path):
    corpus = loaded(engine, PAGES + unlabelled(topic_pages(14)[26:28]))
    first = trained(corpus, "centroid", "m").info.reference
    load_pages(corpus, relabelled(rotated))
    trained(corpus, "centroid", "m")
    ModelStore(engine).activate(str(first))
    with running_service() as service:

        def shown():
            found = service.get(path).json()
            return {each["category"] for each in found.get("results") or found["pages"]}

        assert shown() - {None} <= {"Baking"}
        wait_for(lambda: {hit.model for hit in search(corpus, "").hits} == {str(first)}, 60)
        assert shown() == {"Baking"}


def test_the_routes_retrain_compare_roll_back_prune_and_import(engine):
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
        learned = service.post("/test", json={"models": ["m"], "corpus": "pages"})
        assert problem(learned) == (422, "no_pages")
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
