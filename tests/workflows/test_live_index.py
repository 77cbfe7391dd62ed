"""The loop between the user's index, its corpus, review and the model."""

import json
import random
import re
from dataclasses import replace
from datetime import timedelta

import pytest
import urllib3
from prometheus_client.parser import text_string_to_metric_families

from classificoogle.context import Context
from classificoogle.domain.errors import ClassificoogleError
from classificoogle.domain.labels import Labels
from classificoogle.domain.page import Page
from classificoogle.engine.corpus import doubtful
from classificoogle.engine.corpus.corrections import Seen
from classificoogle.engine.corpus.dataset import CorpusDataset
from classificoogle.engine.corpus.review import uncertain_pages
from classificoogle.engine.corpus.store import delete_corpus
from classificoogle.engine.external.fields import Fields
from classificoogle.engine.external.index import EVERYTHING, ExternalIndex
from classificoogle.engine.external.results import ResultField
from classificoogle.indexer.annotate.document import AnnotateOptions
from classificoogle.indexer.annotate.run import write_results
from classificoogle.indexer.live.labels import take_up_labels
from classificoogle.indexer.live.link import Link
from classificoogle.indexer.live.origins import Origin
from classificoogle.indexer.load import load_pages
from classificoogle.methods.registry import Choices
from classificoogle.workflows.annotating import Follower, annotate
from classificoogle.workflows.corpora import configure, export_corpus
from classificoogle.workflows.loading import load
from classificoogle.workflows.relabelling import relabel
from classificoogle.workflows.review import give_feedback
from classificoogle.workflows.sources import Files, Index
from classificoogle.workflows.training import plan_retraining, plan_training, train
from tests.support.cli import ending, started
from tests.support.engine_proxy import Reply
from tests.support.indices import make_index, sources, topic_model, topic_of, writes
from tests.support.pages import topic_html
from tests.support.service import running_service, wait_for
from tests.support.topics import WORDS


def labelled(numbers):
    return {str(n): {"html": topic_html(topic_of(n), n), "section": topic_of(n)} for n in numbers}


def on_music(count):
    words = WORDS["Music"].split()
    return {
        f"m{n}": {"text": " ".join(random.Random(n).choices(words, k=30))} for n in range(count)
    }


def put(engine, index, documents):
    lines = [line for key, each in documents.items() for line in ({"index": {"_id": key}}, each)]
    assert not engine.client.bulk(index=index, operations=lines, refresh=True)["errors"]


def results(engine, index):
    return {key: each.get("classificoogle", {}) for key, each in sources(engine, index).items()}


def labels(context):
    return {page.id: page.label for page in context.corpus("news").scan()}


def load_index(context, index, field="section", query="section:*"):
    load(context, "news", Index(index, Fields(category=field), query), variants=[])


def taken_up(context):
    (note,), warnings = take_up_labels(context.corpus("news"), context.progress)
    assert warnings == []
    return note.partition(": ")[2]


def first_model(context, index, query="section:*"):
    load_index(context, index, query=query)
    return train(context, plan_training(context, "news", Choices("linear"))).info


def retrain(context):
    return train(context, plan_retraining(context, "news"), True).info


def options_of(model):
    field = ResultField("classificoogle")
    return AnnotateOptions(model, Fields(), field, EVERYTHING, workers=1)


def annotated(context, index, to_review=200, **changes):
    options = replace(options_of(context.model("news")), **changes)
    return annotate(context, index, options, to_review=to_review).documents


@pytest.fixture
def context(engine):
    return Context(connect=lambda: engine)


@pytest.mark.slow
def test_a_new_subject_shows_in_the_metrics_until_it_is_reviewed_and_learned(engine, context):
    index = make_index(engine, "articles", labelled(range(60)))
    first_model(context, index)
    put(engine, index, {str(n): {"html": topic_html(topic_of(n), n)} for n in range(60, 80)})
    command = ["annotate", "news", index, "--follow", "--metrics-port", 0, "--review", 12]

    def metric(name):
        assert follower.poll() is None, follower.stderr.read()
        families = text_string_to_metric_families(urllib3.request("GET", url).data.decode())
        samples = (sample for family in families for sample in family.samples)
        return sum(s.value for s in samples if s.name == f"classificoogle_follower_{name}")

    with started(*command, "--workers", 1) as follower, running_service("news") as service:
        url = re.search(r"http://127\.0\.0\.1:\d+/metrics", follower.stderr.readline())[0]
        wait_for(lambda: metric("annotated_total") == 80)
        assert metric("recent_documents") == 20
        assert max(metric("uncertain_share"), metric("uncertain_share_at_training")) < 0.15

        put(engine, index, music := on_music(40))
        wait_for(lambda: metric("sent_to_review_total"))
        assert metric("uncertain_share") >= 40 / 60
        reason = service.post("/classify", json=music["m0"]).json()["uncertain_because"]
        model = service.get("/models/news").json()
        assert model["classified"]["uncertain_shares"][reason] == model["classified"]["pages"] == 1
        assert sum(model["uncertain_shares"].values()) == metric("uncertain_share_at_training")

        asked = service.get("/corpora/news/review").json()["pages"]
        assert len(asked) == 12
        for page in asked:
            answer = {"corpus": "news", "id": page["id"], "category": "Music"}
            assert service.post("/feedback", json=answer).status_code == 200
        wait_for(lambda: metric("reviewed_total") == 12)
        found = results(engine, index)
        assert {found[page["id"]]["reliable_category"] for page in asked} == {"Music"}

        info = retrain(context)
        assert (info.pages["Music"], info.evaluation["pages"]) == (12, 60)
        assert "unlabelled_pages" not in info.settings
        wait_for(lambda: metric("annotated_total") == 80 + 40 + 12 + 120)
        assert metric("recent_documents") == 20 + 28
        assert metric("uncertain_share") < 0.1
        found = results(engine, index)
        assert {found[key]["category"] for key in music} == {"Music"}
        assert {key for key in found if found[key].get("reviewed")} == {p["id"] for p in asked}

        health = url.replace("metrics", "health")
        assert urllib3.request("GET", health).json() == {"status": "ok"}
        engine.client.indices.delete(index=index)
        wait_for(lambda: urllib3.request("GET", health).status == 503)
        follower.terminate()
        assert ending(follower)[0] == 0


def test_a_follower_is_healthy_from_its_first_document_after_trouble(engine, monkeypatch):
    index = make_index(engine, "articles", documents := labelled(range(9)))
    monkeypatch.setattr("classificoogle.workflows.annotating._POLL_SECONDS", 0)

    def delete_then_stop(stage, *_):
        if follower.problem:
            raise KeyboardInterrupt
        if stage.startswith("Following"):
            engine.client.indices.delete(index=index)

    follower = Follower(Context(delete_then_stop), index, options_of(topic_model()))
    with pytest.raises(KeyboardInterrupt):
        follower.run()
    assert follower.problem == "index_not_found"

    make_index(engine, "articles", documents)
    write_results(ExternalIndex(engine, index), follower.options, summary=follower.summary)
    assert follower.problem is None
    monkeypatch.setattr("classificoogle.workflows.annotating._STALLED_SECONDS", 0)
    assert follower.problem == "stalled"


def test_a_dry_run_shows_answers_without_the_right_to_read_settings(
    engine, context, proxy, monkeypatch
):
    index, shown = make_index(engine, "articles", labelled(range(9))), []
    monkeypatch.setenv("CLASSIFICOOGLE_SOURCE_ES_URL", proxy.url)
    load_index(context, index)
    train(context, plan_training(context, "news", Choices("centroid")))
    give_feedback(context, "news", Page(id="0"), "Music")
    refusal = Reply.error(403, "security_exception", "not for this user")
    proxy.answer = lambda it: refusal if "/_settings" in it.path else proxy.forward(it)

    report = annotate(context, index, options_of(context.model("news")), shown.append, to_review=0)

    assert (len(shown), report.error, report.refusal.code) == (9, None, "engine_forbidden")
    assert [it.at.id for it in shown if it.result["category"] == "Music"] == ["0"]


def test_training_takes_up_the_labels_of_the_index_and_keeps_corrections(engine, context):
    index = make_index(engine, "articles", documents := labelled(range(24)))
    first = first_model(context, index)
    annotated(context, index, to_review=0)
    before = writes(engine, index)
    assert retrain(context).same_as == retrain(context).same_as == first.version
    assert (annotated(context, index).already_done, writes(engine, index)) == (24, before)

    give_feedback(context, "news", Page(id="0"), "Sailing")
    load_pages(
        context.corpus("news"), [Page(documents["5"]["html"], id="5", labels=Labels("Robots"))]
    )
    changed = {key: documents[key] | {"section": "Baking"} for key in "03"}
    bare = {key: {"html": documents[key]["html"]} for key in "45"}
    put(engine, index, labelled(range(24, 30)) | changed | bare | on_music(3))
    engine.client.delete(index=index, id="6", refresh=True)
    info = retrain(context)
    assert info.notes[0].endswith("last read: 6 new, 2 changed, 1 removed.")
    assert info.same_as is None
    # The label of 5 was last given by another source.
    expected = {str(n): topic_of(n) for n in range(30)} | {"0": "Sailing", "3": "Baking", "4": ""}
    assert labels(context) == expected | {"5": "Robots"}

    engine.client.indices.delete(index=index)
    info = retrain(context)
    assert (info.page_count, "could not be read" in info.warnings[0]) == (29, True)
    assert configure(context, "news", {}, forget_indices=True).indices == []


def test_a_label_follows_the_field_that_it_came_from(engine, context):
    documents = labelled(range(6))
    documents["0"]["desk"] = documents["1"]["desk"] = "Desk"
    index = make_index(engine, "articles", documents | on_music(2))
    engine.client.indices.put_alias(index=index, name=(alias := f"{index}-alias"))
    load_index(context, index)
    for name, field in ((index, None), (alias, None), (index, "desk")):
        load_index(context, name, field, None)
        before = labels(context)
        assert (taken_up(context), labels(context)) == ("no change.", before)

    edits = {"0": {"desk": None}, "1": {"section": None}, "2": {"section": None}}
    put(engine, index, {key: documents[key] | edits[key] for key in edits} | labelled([6]))
    taken_up(context)
    others = {"1": "Desk", "2": "", "m0": "", "m1": ""}
    assert labels(context) == {str(n): topic_of(n) for n in range(7)} | others


@pytest.mark.parametrize("swaps", [False, True])
def test_labels_from_a_file_stay_until_the_index_has_others(engine, context, tmp_path, swaps):
    index = make_index(engine, "articles", documents := labelled(range(9)))
    load_index(context, index)
    first, second = topic_of(0), topic_of(1)
    for old, new in ((first, "Spare"), (second, first), ("Spare", second)) if swaps else ():
        relabel(context, "news", old, new)
    export_corpus(context, "news", file := tmp_path / "news.jsonl")
    records = map(json.loads, file.read_text().splitlines())
    fixed = (it | {"category": "Fixed"} if it["id"] in "258" else it for it in records)
    file.write_text("\n".join(map(json.dumps, fixed)))
    load(context, "news", Files([file]), variants=[])
    expected, before = labels(context), writes(engine, context.corpus("news").index)
    assert expected["2"] == "Fixed"
    assert (taken_up(context), writes(engine, context.corpus("news").index)) == (
        "no change.",
        before,
    )

    documents["2"]["html"] += "<p>An edit"
    documents["5"]["section"], documents["4"]["section"] = "Later", None
    put(engine, index, documents := documents | labelled([9]))
    expected |= {"5": "Later", "4": "", "9": second if swaps else first}
    taken_up(context)
    assert labels(context) == expected
    assert "An edit" in context.corpus("news").page("2").html

    engine.client.indices.delete(index=index)
    make_index(engine, "articles", documents)
    assert (taken_up(context), labels(context)) == ("no change.", expected)


def test_the_cluster_and_the_query_stay_out_of_models_and_another_address_is_named(
    engine, context, proxy, monkeypatch, caplog
):
    index = make_index(engine, "articles", labelled(range(9)))
    with monkeypatch.context() as patch:
        patch.setenv("CLASSIFICOOGLE_SOURCE_ES_URL", proxy.url.replace("//", "//me:s3cret@"))
        first = first_model(context, index, "section:* AND NOT owner:acme")
        assert first.notes[0] == f"Labels in {index} since the last read: no change."
    assert "s3cret" not in str(engine.index_meta(context.corpus("news").index))
    put(engine, index, labelled([9]))  # Without the setting, this may be another index.
    info = retrain(context)
    assert (info.page_count, f"{index} could not be read" in info.warnings[0]) == (9, True)
    assert not re.search("acme|127.0.0.1", str([first.to_dict(), info.to_dict()]))
    assert proxy.url in caplog.text

    link = Link()
    for _ in range(2):
        link.update(engine, "news", ExternalIndex(engine, index))
    assert (link.answers, caplog.text.count(f"SOURCE_ES_URL set to {proxy.url}")) == (None, 1)


def test_a_query_that_names_labels_drops_those_that_leave_it_and_sends_nothing(
    engine, context, caplog
):
    index = make_index(engine, "articles", documents := labelled(range(12)))
    first_model(context, index, f"section:({topic_of(0)} OR {topic_of(1)})")
    expected = labels(context) | {"0": ""}
    put(engine, index, on_music(3) | {"0": documents["0"] | {"section": "Secret"}})
    assert (taken_up(context), labels(context)) == ("1 removed.", expected)
    assert annotated(context, index).sent_to_review == 0
    assert "'section:* AND NOT section:Unwanted'" in caplog.text

    load_index(context, index, query="section:* AND NOT section:Secret")
    caplog.clear()
    assert (annotated(context, index, force=True).sent_to_review, caplog.text) == (3, "")


def test_only_a_demand_for_a_label_is_waived(engine):
    documents = {"open": {"public": True}, "closed": {"public": False}}
    index = make_index(engine, "articles", documents | {"1": {"section": "A", "public": False}})
    has, public = {"exists": {"field": "section"}}, {"term": {"public": True}}
    admitted = {
        ("closed", "open"): [None, "section:*", "_exists_:section.keyword", has],
        ("open",): [
            *("public:true", "public:true AND section:*", "section:* AND NOT public:false"),
            *(
                "public:true OR section:*",
                "section:* public:true",
                {"bool": {"should": [has, public]}},
            ),
            *({"bool": {"filter": [has, public]}}, {"bool": {"must": has, "filter": public}}),
        ],
        (): ["section:A", "subsection:*", "section:* AND owner:*"],
    }
    for expected, queries in admitted.items():
        for query in queries:
            text = json.dumps(query) if isinstance(query, dict) else query
            scope = Origin(index, Fields(category="section"), text, None).scope
            found = {hit["_id"] for hit in engine.scan(index, scope)} - {"1"}
            assert tuple(sorted(found)) == expected, query


def test_what_a_load_left_out_is_not_copied_and_feedback_finds_its_document(engine, context):
    public = {key: each | {"public": True} for key, each in labelled(range(24)).items()}
    index = make_index(engine, "articles", public)
    shown = {"bool": {"must_not": {"term": {"draft": True}}}}
    engine.client.indices.put_alias(index=index, name=(alias := f"{index}-shown"), filter=shown)
    first_model(context, alias, "public:true AND section:*")
    load_pages(context.corpus("news"), [Page(topic_html(topic_of(0), 99), id="m0")])
    music, url = on_music(4), "https://example.org/m3"
    more = {"public": True}, {"public": False}, {"public": True, "draft": True}, {"url": url}
    put(engine, index, {key: music[key] | each for key, each in zip(music, more, strict=True)})
    assert annotated(context, index).sent_to_review == 1
    (sent,) = labels(context).keys() - {*public, "m0"}
    assert context.corpus("news").page(sent).text == music["m0"]["text"]

    with pytest.raises(ClassificoogleError, match=sent):
        give_feedback(context, "news", Page(id="m0"), "Music")
    seen = Seen(context.corpus("news").page("m0").revision)
    assert give_feedback(context, "news", Page(id="m0"), "Other", seen=seen).id == "m0"
    give_feedback(context, "news", Page(id=sent), "Music")
    give_feedback(context, "news", Page(f"<p>{music['m3']['text']}", url=url, id="m3"), "Music")
    put(engine, index, {"m1": music["m1"] | {"title": "Tunes", "public": False}})
    give_feedback(context, "news", Page(text=music["m1"]["text"], id="m1"), "Music")
    give_feedback(context, "news", Page(text="Some other page with that id.", id="m2"), "Other")
    annotated(context, index, 0)
    answered = {k: it["category"] for k, it in results(engine, index).items() if it.get("reviewed")}
    assert answered == {"m0": "Music", "m1": "Music", "m3": "Music"}


def test_doubts_are_bounded_and_an_answer_stays_with_its_document(
    engine, context, monkeypatch, tmp_path
):
    def waiting():
        return {page.id for page in context.corpus("news").scan() if not page.label}

    def answer_in(name, key):
        result = results(engine, name)[key]
        return result.get("reviewed") and result["category"]

    music = on_music(70)
    index = make_index(engine, "articles", labelled(range(24)))
    first_model(context, index)
    other = make_index(engine, "private", music)
    assert annotated(context, other).sent_to_review == 0

    put(engine, index, dict(list(music.items())[:60]))
    assert annotated(context, index, 50).sent_to_review == 50
    corpus = context.corpus("news")
    assert set(uncertain_pages(corpus, size=50).chosen_as) == {"uncertain"}
    kept, taken_back, *_ = sorted(first := waiting())
    for key, label in ((kept, "Music"), (taken_back, "Baking")):
        give_feedback(context, "news", Page(id=key), label, chosen_as="random")
    assert annotated(context, index, 0, new_only=True).reviewed == 2
    give_feedback(context, "news", Page(id=taken_back), None)

    put(engine, index, dict(list(music.items())[60:]))
    assert annotated(context, index, 49).sent_to_review == 0
    assert (answer_in(index, kept), answer_in(index, taken_back)) == ("Music", None)
    monkeypatch.setattr(doubtful, "_LEAST_WAIT", timedelta(0))
    assert annotated(context, index, 49, force=True).sent_to_review
    assert taken_back in waiting() != first - {kept}
    assert len(waiting()) <= 49
    now = waiting()  # None gives way to a document that is there already.
    annotated(context, index, 49, force=True, query={"ids": {"values": sorted(now)[:5]}})
    assert waiting() == now

    export_corpus(context, "news", tmp_path / "news.jsonl")
    load(context, "copy", Files([tmp_path / "news.jsonl"]), variants=[])
    for dataset in map(CorpusDataset, map(context.corpus, ("news", "copy"))):
        assert dataset.unlabelled() == []
        assert [page.id for page in dataset.pages if not page.is_representative] == [kept]

    # In an index that is made anew, the id alone does not tell the document.
    for document, expected in ((labelled([1])["1"], None), (music[kept], "Music")):
        engine.client.indices.delete(index=index)
        make_index(engine, "articles", {kept: document})
        annotated(context, index, 0)
        assert answer_in(index, kept) == expected
    delete_corpus(engine, "news")
    for to_review in (None, 200):
        annotated(context, index, to_review, force=True)
        assert answer_in(index, kept) == "Music"
