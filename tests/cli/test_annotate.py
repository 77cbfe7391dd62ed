import json
import subprocess
from dataclasses import replace

import pytest

from classificoogle.context import Context
from classificoogle.engine.corpus.store import Corpus, list_corpora
from classificoogle.engine.external.index import ExternalIndex
from classificoogle.workflows.models import import_model
from tests.support.cli import COMMAND
from tests.support.corpora import STARTER
from tests.support.engine_proxy import EngineProxy
from tests.support.indices import (
    assert_annotated,
    make_index,
    sources,
    topic_documents,
    topic_model,
    topic_model_file,
    topic_of,
    versions,
    writes,
)
from tests.support.pages import topic_html
from tests.support.scores import scored_model
from tests.support.service import wait_for


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    return topic_model_file(tmp_path_factory.mktemp("model"))


def test_from_an_index_to_a_model_and_back_into_the_index(engine, cli):
    def document(n):
        labels = {"meta.topic": [topic_of(n)]} if n < 18 else {}
        return {"page": {"raw": topic_html(topic_of(n), n), "at": f"s{n}.example"}, **labels}

    documents = {str(n): document(n) for n in range(30)}
    index = make_index(engine, "shop", documents)
    fields = [
        "--html-field",
        "page.raw",
        "--url-field",
        "page.at",
        "--category-field",
        "meta.topic",
    ]
    load = ["load", "shop", "--from-index", index, "--variants", "none", *fields]
    assert "18 added" in cli(*load, "--query", "meta.topic:*").stderr
    said = cli(*load).stderr
    assert "12 added, 18 updated" in said
    assert f"30 records from {index}: html from 'page.raw'" in said
    assert "category from 'meta.topic'" in said
    assert "title from" not in said
    page = Corpus.open(engine, "shop").page("4")
    assert (page.html, page.label) == (documents["4"]["page"]["raw"], "Baking")
    assert page.url == "https://s4.example/"

    version = cli("train", "shop", "--method", "centroid").stdout.strip()
    said = cli("annotate", "shop", index, *fields).stderr
    assert "30 annotated" in said
    assert "18 of 18" in said
    assert "18 are its own training pages" in said
    assert_annotated(engine, index, documents)
    assert sources(engine, index)["29"]["classificoogle"]["model"] == version


def test_following_takes_in_new_documents_edits_indices_and_versions(engine, cli, model):
    cli("import", "model", model)
    first = make_index(engine, "shop-1", topic_documents(6), number_of_shards=3)

    def result(index, key):
        assert following.poll() is None, following.stderr.read()
        return engine.get(index, key)["_source"].get("classificoogle", {})

    command = [*COMMAND, "annotate", "topics", f"{engine.prefix}-shop-*", "--follow"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as following:
        try:
            wait_for(lambda: result(first, "5"))
            engine.client.update(index=first, id="0", doc={"html": topic_html("Sailing", 0)})
            engine.client.index(index=first, id="new", document={"text": "flour dough oven"})
            engine.client.index(index=first, id="empty", document={"views": 1})
            strict = {"dynamic": "strict", "properties": {"html": {"type": "text"}}}
            second = make_index(engine, "shop-2", {"a": {"html": topic_html("Robots", 9)}}, strict)
            wait_for(lambda: result(first, "0")["category"] == "Sailing")
            wait_for(lambda: result(first, "new") and result(second, "a"))

            newer = topic_model()
            newer.info = replace(newer.info, version="2")
            import_model(Context(), newer)
            wait_for(lambda: {result(first, key)["model"] for key in "012345"} == {"topics@2"})
            import_model(Context(), scored_model("topics", "3"))
            wait_for(lambda: "score" in result(second, "a"))
        finally:
            following.terminate()
        said = following.communicate()[1]
    assert following.returncode == 0, said
    assert "1 skipped (1 no_text)" in said
    assert versions(engine, first)["1"] == 1


@pytest.mark.parametrize("how", ["rebuilt", "rebuilt later", "switched alias"])
def test_following_starts_over_in_an_index_that_replaces_the_old_one(engine, model, how, tmp_path):
    index = name = make_index(engine, "shop", topic_documents(9))
    if how == "switched alias":
        engine.client.indices.put_alias(index=index, name=(name := f"{index}-now"))
    documents = {f"1{key}": {"html": topic_html(topic_of(f"1{key}"), 1)} for key in "012"}
    strict = {"dynamic": "strict", "properties": {"html": {"type": "text"}}}

    def is_done():
        assert following.poll() is None, log.read_text()
        return all("classificoogle" in each for each in sources(engine, name).values())

    log, command = tmp_path / "log", [*COMMAND, "annotate", model, name, "--follow"]
    with log.open("w") as stderr, subprocess.Popen(command, stderr=stderr) as following:
        try:
            wait_for(is_done)
            if how == "switched alias":
                new = make_index(engine, "shop-2", documents, strict)
                swap = [{"add": {"index": new, "alias": name}}, {"remove_index": {"index": index}}]
                engine.client.indices.update_aliases(actions=swap)
            else:
                engine.client.indices.delete(index=index)
                if how == "rebuilt later":
                    wait_for(lambda: following.poll() or "Waiting for the index" in log.read_text())
                make_index(engine, "shop", documents, strict)
            wait_for(is_done, 20)
        finally:
            following.terminate()
    assert_annotated(engine, name, documents)


def test_an_alias_loads_documents_that_share_an_id(engine, cli):
    first = {"1": {"title": "Masts", "body": "keel", "category": "Sailing"}, "2": {"other": 1}}
    second = {"1": {"text": "flour", "category": 7}, "3": {"text": "x", "category": ["7", "8"]}}
    make_index(engine, "shop-a", first, {"dynamic": False})
    other = make_index(engine, "shop-b", second)
    alias = f"{engine.prefix}-shop"
    engine.client.indices.put_alias(index=f"{alias}-*", name=alias)
    query = json.dumps({"query": {"match_all": {}}})
    said = cli("load", "c", "--from-index", alias, "--query", query, "--variants", "none").stderr
    assert "3 added, 0 updated, 1 skipped" in said
    pages = {page.id: (page.title, page.label) for page in Corpus.open(engine, "c").scan()}
    assert pages == {"1": ("Masts", "Sailing"), f"{other}/1": ("", "7"), "3": ("", ("7", "8"))}


def test_a_dry_run_prints_results_and_changes_nothing(engine, cli, model):
    documents = topic_documents(3) | {"empty": {"html": "<script>x</script>"}}
    index = make_index(engine, "shop", documents, {"_source": {"excludes": ["views"]}})
    before = ExternalIndex(engine, index).mappings
    done = cli("annotate", model, index, "--dry-run")
    lines = {line["id"]: line for line in map(json.loads, done.stdout.splitlines())}
    assert lines.pop("empty")["error"]["code"] == "no_text"
    assert {key: line["category"] for key, line in lines.items()} == {k: topic_of(k) for k in "012"}
    assert "3 would be annotated" in done.stderr
    assert "unsupported_index" in done.stderr
    assert writes(engine, index) == len(documents)
    assert ExternalIndex(engine, index).mappings == before


def test_a_model_file_annotates_in_workers_and_creates_no_index(engine, cli, model, tmp_path):
    documents = topic_documents(700)
    index = make_index(engine, "shop", documents)
    home = {"CLASSIFICOOGLE_HOME": str(tmp_path)}
    assert "700 annotated" in cli("annotate", model, index, "--workers", "2", env=home).stderr
    assert_annotated(engine, index, documents)
    assert list(engine.client.indices.get_alias(index=f"{engine.prefix}*")) == [index]

    refused = cli("annotate", model, index, env=home | {"CLASSIFICOOGLE_ES_URL": ""}, check=False)
    assert "CLASSIFICOOGLE_SOURCE_ES_URL" in refused.stderr
    assert list(tmp_path.iterdir()) == []


def test_each_cluster_gets_only_its_own_calls_and_credentials(engine, cli, cluster):
    documents = {k: v | {"category": topic_of(k)} for k, v in topic_documents(9).items()}
    index = make_index(engine, "shop", documents)
    with EngineProxy(cluster) as ours, EngineProxy(cluster) as theirs:
        env = ours.env | {
            "CLASSIFICOOGLE_ES_API_KEY": "our-key",
            "CLASSIFICOOGLE_SOURCE_ES_URL": theirs.url,
            "CLASSIFICOOGLE_SOURCE_ES_API_KEY": "their-key",
        }
        cli("load", "c", "--from-index", index, "--variants", "none", env=env)
        cli("train", "c", "--method", "centroid", env=env)
        cli("annotate", "c", index, env=env)
    assert_annotated(engine, index, documents)
    assert {request.headers["authorization"] for request in ours.requests} == {"ApiKey our-key"}
    assert {request.headers["authorization"] for request in theirs.requests} == {"ApiKey their-key"}
    assert not [request for request in ours.requests if index in request.path]
    for request in theirs.requests:
        allowed = (f"/{index}/", "/_search", "/_mget", "/_bulk")
        assert request.path == "/" or request.path.startswith(allowed)


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        ("annotate MODEL INDEX --slice 0/2", "K from 1 to N"),
        ("annotate MODEL INDEX --slice 3/2", "K from 1 to N"),
        ("annotate MODEL INDEX-gone", "index_not_found"),
        ("annotate MODEL INDEX-gone*", "index_not_found"),
        ("annotate MODEL INDEX --result-field _id", "cannot name the result field"),
        ("annotate MODEL INDEX", "--html-field or --text-field. The first documents have in"),
        ("annotate MODEL INDEX --text-field dots", "No document could be classified"),
        ("load c --from-index INDEX --text-field page.word", "_source: dots, page.words."),
        ("load c --from-index INDEX --text-field page.words.keyword", "field_not_found"),
        ("load c --from-index INDEX --text-field dots --category-field kind", "--category-field"),
        ("load c --from-index INDEX --query page.words:absent", "No document of"),
        ("load c --from-index INDEX --query page.words:(", "The query cannot be used"),
        ('load c --from-index INDEX --query {"term"', "It is not JSON"),
        ("load c --from-index INDEX --url-column 2", "--url-column applies to a SOURCE"),
        ("load c FOLDER --query x", "--query applies to --from-index"),
        ("load c FOLDER --from-index INDEX", "or else --from-index"),
    ],
)
def test_mistakes_are_named_and_change_nothing(module_engine, cli, odd, model, arguments, said):
    places = {"MODEL": model, "FOLDER": STARTER}
    words = [places.get(word, word.replace("INDEX", odd)) for word in arguments.split()]
    done = cli(*words, check=False)
    assert done.returncode != 0
    assert said in done.stderr
    assert list_corpora(module_engine) == []
    assert writes(module_engine, odd) == 1


@pytest.fixture(scope="module")
def odd(module_engine):
    return make_index(module_engine, "odd", {"1": {"page": {"words": "flour"}, "dots": "..."}})
