"""Reviewing and discovering over HTTP, by one person and by several."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from classificoogle.engine.corpus.corrections import correct
from classificoogle.engine.corpus.updates import update_pages
from classificoogle.indexer.load import load_pages
from tests.support.pages import TOPICS, loaded, topic_of, topic_pages, trained, unlabelled
from tests.support.service import problem, running_service, wait_for


@pytest.fixture(scope="module")
def service(module_engine):
    with running_service(workers=2) as running:
        yield running


class Desk:
    """One corpus, as the review page uses it."""

    def __init__(self, service, corpus):
        self.service, self.corpus, self.path = service, corpus, f"/corpora/{corpus.name}"

    def take(self, reviewer, size=5, **more):
        body = {"reviewer": reviewer, "size": size, **more}
        reply = self.service.post(f"{self.path}/review", json=body)
        assert reply.ok, reply.text
        return reply.json()

    def ids(self, reviewer, size=5, **more):
        return [page["id"] for page in self.take(reviewer, size, **more)["pages"]]

    def answer(self, page, category, **more):
        seen = {name: page[name] for name in ("id", "revision", "chosen_as")}
        body = {"corpus": self.corpus.name, "category": category, **seen, **more}
        return self.service.post("/feedback", json=body)

    def undo(self, answered, **more):
        body = {name: answered[name] for name in ("corpus", "id", "revision")}
        return self.service.post("/feedback/undo", json=body | more)

    def learning(self):
        return self.service.get(f"{self.path}/learning").json()

    def run(self, path, **body):
        job = self.service.finished(self.service.post(path, json=body))
        assert job["state"] == "done", job
        return job


@pytest.fixture
def desk_of(service, module_engine, request):
    name = f"c{request.node.location[1]}"
    return lambda pages: Desk(service, loaded(module_engine, pages, name=name))


@pytest.fixture
def desk(desk_of):
    """Twelve pages, and no model."""
    return desk_of(unlabelled(topic_pages(4)))


def test_reviewers_who_ask_at_once_get_different_pages(desk_of):
    desk, names = desk_of(unlabelled(topic_pages(12))), "abcdef"
    with ThreadPoolExecutor(len(names)) as pool:
        ids = [each for some in pool.map(desk.ids, names) for each in some]
    assert len(set(ids)) == len(ids) == 30
    last = desk.take("g", 20)
    assert (last["total"], last["with_others"], len(last["pages"])) == (36, 30, 6)


def test_a_hold_ends_when_the_page_is_put_down_or_its_time_is_over(desk):
    first = desk.ids("ann", 12)
    assert desk.ids("bob") == []
    assert desk.ids("ann", 0, holding=first[2:]) == []
    assert desk.ids("bob") == first[:2]

    over = {"held": {"until": "2020-01-01T00:00:00.000+00:00"}}
    update_pages(desk.corpus, ((desk.corpus.page(each).key, over) for each in first[2:]))
    desk.take("ann", 0, holding=first[2:4])
    assert desk.ids("cy", 12) == first[4:]


def test_skips_pass_no_page_over_and_leave_theirs_to_others(desk):
    skipped, answered = [], []
    while pages := desk.take("ann", 3, skipped=skipped)["pages"]:
        skipped.append(pages[0]["id"])
        answered += [desk.answer(page, "Any").json()["id"] for page in pages[1:]]
    assert sorted(skipped + answered) == sorted(page.id for page in topic_pages(4))
    assert desk.take("ann", skipped=skipped)["total"] == 0
    assert desk.ids("bob") == skipped


def test_an_answer_to_a_label_that_has_changed_is_refused(desk):
    [page] = desk.take("ann", 1)["pages"]
    with ThreadPoolExecutor(4) as pool:
        replies = list(pool.map(lambda category: desk.answer(page, category), "ABCD"))
    [won] = [reply.json()["label"] for reply in replies if reply.ok]
    assert [problem(reply) for reply in replies if not reply.ok] == [(409, "label_changed")] * 3
    assert problem(desk.answer(page, None)) == (409, "label_changed")
    stored = desk.corpus.page(page["id"])
    copy = {"corpus": desk.corpus.name, "html": stored.html, "revision": page["revision"]}
    assert desk.service.post("/feedback", json=copy | {"category": "E"}).status_code == 409
    assert desk.corpus.page(page["id"]).label == won


def test_undo_takes_back_only_ones_own_answer(desk):
    [page] = desk.take("ann", 1)["pages"]
    anns = desk.answer(page, "A").json()
    bobs = desk.answer(anns, "B").json()
    assert problem(desk.undo(anns)) == (409, "label_changed")
    assert desk.undo(bobs).json() == anns
    assert problem(desk.undo(bobs)) == (409, "label_changed")
    blank = desk.undo(anns).json()
    assert (blank["label"], blank["revision"]) == (None, page["revision"])
    assert problem(desk.undo(blank)) == (400, "bad_request")
    assert page["id"] not in desk.ids("bob", 12)


def test_an_answer_or_an_undo_whose_reply_was_lost_can_be_sent_again(desk):
    [page] = desk.take("ann", 1)["pages"]
    answers = [desk.answer(page, each, reviewer="ann").json() for each in "AAB"]
    assert [each["label"] for each in answers] == list("AAB")
    assert problem(desk.answer(page, "B", reviewer="bob")) == (409, "label_changed")
    assert [desk.undo(answers[-1], reviewer="ann").json()["label"] for _ in "12"] == [None] * 2

    desk.answer(desk.answer(page, "A", reviewer="ann").json(), "C", reviewer="bob")
    assert problem(desk.answer(page, "A", reviewer="ann")) == (409, "label_changed")


def test_answers_await_a_training_which_doubts_a_wrong_one_and_names_those_left_out(desk_of):
    desk = desk_of(unlabelled(topic_pages(8)))
    name, (wrong, odd, *others) = desk.corpus.name, desk.take("ann", 24)["pages"]
    desk.answer(wrong, next(topic for topic in TOPICS if topic != topic_of(wrong["id"])))
    desk.answer(odd, "Odd")
    for page in others:
        correct(desk.corpus, page["id"], topic_of(page["id"]))
    nothing_yet = {"model": None, "answers": 24, "awaiting": 24, "curve": []}
    assert desk.learning().items() >= nothing_yet.items()
    assert desk.learning()["checked"] == {"suspect": 0, "disputed": 0}

    job = desk.run("/models", corpus=name)
    note = f"Answers that were left out: 1 alone in its category. The first is for {odd['id']!r}."
    assert note in job["result"]["notes"]
    assert (desk.learning()["model"], desk.learning()["awaiting"]) == (name, 0)
    assert desk.learning()["checked"] == {"suspect": 23, "disputed": 0}
    [suspect] = desk.take("bob", queue="suspect")["pages"]
    assert (suspect["id"], suspect["category"]) == (wrong["id"], topic_of(wrong["id"]))

    kept = desk.answer(suspect, suspect["label"]).json()
    correct(desk.corpus, odd["id"], topic_of(odd["id"]))
    assert desk.learning()["awaiting"] == 2
    trained(desk.corpus, "linear", name)
    curve = [
        (each["labels"], each["measured_on"], each["accuracy"]) for each in desk.learning()["curve"]
    ]
    assert curve == [(23, 23, pytest.approx(22 / 23)), (24, 24, pytest.approx(23 / 24))]
    assert desk.ids("bob", queue="suspect") == []
    desk.undo(kept)
    assert desk.ids("bob", queue="suspect") == [wrong["id"]]
    assert (desk.learning()["awaiting"], desk.learning()["withdrawn"]) == (0, 1)
    assert [each["active"] for each in desk.learning()["curve"]] == [False, True]


def test_of_two_who_accept_groups_at_once_neither_replaces_the_other(desk):
    accept = f"/jobs/{desk.run(f'{desk.path}/discover', groups=3, encoder='none')['id']}/accept"
    revision = desk.service.get(accept).json()["revision"]

    def accepted(name):
        body = {"groups": [{"group": 0, "name": name}], "revision": revision}
        reply = desk.service.post(accept, json=body)
        fault = desk.service.finished(reply)["error"] if reply.ok else reply.json()
        assert not fault or fault["code"] == "label_changed"
        return [] if fault else [name]

    with ThreadPoolExecutor(2) as pool:
        winners = [name for some in pool.map(accepted, "AB") for name in some]
    assert list(desk.corpus.summary().categories) == winners
    (winner,) = winners or accepted("C")
    assert accepted("D") == []
    names = [group["name"] for group in desk.service.get(accept).json()["groups"]]
    assert names == [winner, None, None]


def test_from_groups_to_a_model_and_on_to_review(desk_of):
    pages = unlabelled(topic_pages(30))
    desk = desk_of(pages)
    job = desk.run(f"{desk.path}/discover", groups=3, encoder="none")
    groups, accept = job["result"]["groups"], f"/jobs/{job['id']}/accept"
    topics = [topic_of(group["examples"][0]["id"]) for group in groups]
    assert [(group["size"], group["typical"]) for group in groups] == [(30, 15)] * 3
    assert desk.corpus.summary().categories == {}

    def named(*names):
        return [{"group": at, "name": name} for at, name in enumerate(names)]

    assert problem(desk.service.post(accept, json={"groups": named(*"ABCD")}))[0] == 400
    assert desk.run(accept, groups=named("Both", "Both"))["result"] == {"labelled": 30}
    assert desk.corpus.summary().categories == {"Both": 30}
    desk.run(accept, groups=named(*topics))
    load_pages(desk.corpus, pages)
    assert desk.corpus.summary().categories == dict.fromkeys(TOPICS, 15)

    assert trained(desk.corpus, "linear", desk.corpus.name).info.evaluation is None
    assert desk.take("ann")["preparing"]
    wait_for(lambda: not desk.take("ann")["preparing"])
    asked = desk.take("ann", 4)["pages"]
    assert [page["chosen_as"] for page in asked] == ["uncertain"] * 3 + ["random"]
    assert [page["category"] for page in asked] == [topic_of(page["id"]) for page in asked]


def test_what_cannot_be_reviewed_or_grouped_is_refused_at_once(service, desk):
    assert problem(service.post(f"{desk.path}/discover", json={"groups": 13}))[1] == "too_few_pages"
    assert problem(service.post(f"{desk.path}/discover", json={"encoder": "/tmp"}))[0] == 400
    for path, body in (("review", {"reviewer": "ann"}), ("discover", {})):
        assert problem(service.post(f"/corpora/none/{path}", json=body))[1] == "corpus_not_found"
    assert problem(service.get("/corpora/none/learning"))[1] == "corpus_not_found"
