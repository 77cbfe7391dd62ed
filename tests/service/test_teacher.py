"""Starting a teacher over HTTP: who names it, and what a kill or a cancel costs."""

import threading

import pytest

from classificoogle.context import Context
from classificoogle.jobs.control import resume_jobs
from classificoogle.jobs.store import JobStore
from classificoogle.workflows.teaching.assignment import Assignment
from classificoogle.workflows.teaching.labelling import start_labelling
from tests.support.jobs import download, ended, kill
from tests.support.pages import TOPICS, loaded, topic_pages, unlabelled
from tests.support.service import problem, running_service, wait_for
from tests.support.teacher import LoopbackTeacher, topic_asked

KEY = "sk-a-secret-key"
QUESTION = {"categories": dict.fromkeys(TOPICS, ""), "pages": 10}


@pytest.fixture
def stalling():
    """A teacher that answers for four pages, and for more once it is released."""
    released = threading.Event()

    def answer(asked):
        if server.asked.index(asked) >= 4:
            released.wait(120)
        return topic_asked(asked)

    with LoopbackTeacher(answer) as server:
        server.release = released.set
        server.settings |= {
            "CLASSIFICOOGLE_LLM_CONCURRENCY": "1",
            "CLASSIFICOOGLE_LLM_API_KEY": KEY,
        }
        yield server
        released.set()


def test_only_the_settings_name_it_and_a_cancelled_job_goes_on(engine, stalling):
    corpus, path = loaded(engine, unlabelled(topic_pages())), "/corpora/pages/label"
    token = {"headers": {"Authorization": "Bearer " + "t" * 32}}
    access = {"CLASSIFICOOGLE_TOKEN": "t" * 32, "CLASSIFICOOGLE_TOKEN_SCOPE": "changes"}
    with running_service(env=stalling.settings | access) as service:
        named = service.get("/teacher").json()
        assert named == {"model": stalling.model, "host": stalling.url.split("/")[2]}
        for method, end in (("POST", ""), ("POST", "/preview"), ("DELETE", "")):
            assert service.request(method, path + end, json=QUESTION).status_code == 401
        for more in ({"url": stalling.url}, {"model": "m"}, {"api_key": "k"}, {"rubric": "Both"}):
            assert problem(service.post(path, json=QUESTION | more, **token))[1] == "bad_request"
        assert service.post(f"{path}/preview", json=QUESTION, **token).json()["pages"] == 10
        assert stalling.asked == []

        started = service.post(path, json=QUESTION, **token)
        wait_for(lambda: len(stalling.asked) == 5)
        assert problem(service.post(path, json=QUESTION, **token)) == (409, "corpus_in_use")
        service.post(f"{started.headers['Location']}/cancel", **token)
        assert service.finished(started)["error"]["code"] == "cancelled"
        assert corpus.summary().model_labelled == {stalling.model: 4}
        stalling.release()
        job = service.finished(service.post(f"{started.headers['Location']}/retry", **token))
        assert (job["result"]["asked"], job["result"]["reused"], len(stalling.asked)) == (10, 4, 11)
        assert stalling.asked[0].headers["authorization"] == f"Bearer {KEY}"
        assert KEY not in f"{job}{JobStore(engine).find(job['id'])}{service.log()}"

        sheet = service.finished(service.post("/corpora/pages/export", **token))
        header, *rows = download(service, sheet, "labels.csv").text.splitlines()
        assert header.endswith("teacher,teacher_label,final_category")
        tails = [row.split(",")[-3:] for row in rows if stalling.model in row]
        assert [label == final in TOPICS for _, label, final in tails] == [True] * 10


def test_a_killed_job_is_resumed_within_its_budget_and_with_no_other_teacher(
    engine, stalling, monkeypatch
):
    for name, value in stalling.settings.items():
        monkeypatch.setenv(name, value)
    corpus, store = loaded(engine, unlabelled(topic_pages())), JobStore(engine)
    job = start_labelling(Context(), "pages", Assignment(**QUESTION))
    wait_for(lambda: len(stalling.asked) == 5)
    kill(store.find(job.id))
    stalling.release()
    resume_jobs(Context())
    assert ended(engine, job).result["asked"] == 10
    assert corpus.summary().model_labelled == {stalling.model: 10}
    assert (len(stalling.asked), len(set(stalling.urls()))) == (11, 10)

    job = start_labelling(Context(), "pages", Assignment(**QUESTION | {"pages": 18}))
    kill(store.find(job.id))
    monkeypatch.setenv("CLASSIFICOOGLE_LLM_MODEL", "another")
    resume_jobs(Context())
    assert ended(engine, job).error["code"] == "job_state"
    assert all(each.body["model"] == stalling.model for each in stalling.asked)
