import json
import os
import queue
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from functools import partial

import pytest

from classificoogle import ClassificoogleError
from classificoogle.context import Context
from classificoogle.engine.models import ModelStore
from classificoogle.fetching.options import CrawlOptions
from classificoogle.indexer.sources import Columns
from classificoogle.jobs.running import cancel_job, restart_job, run_job, start_job
from classificoogle.jobs.store import Job, JobStore
from classificoogle.methods.registry import Choices
from classificoogle.runtime.processes import ProcessMark
from classificoogle.workflows.adding import start_adding
from classificoogle.workflows.classifying.lists import ClassifyOptions, classify_list
from classificoogle.workflows.corpora import delete_corpus, export_corpus, list_corpora
from classificoogle.workflows.crawling import LinkList, crawl, failed_links
from classificoogle.workflows.evaluating import evaluate
from classificoogle.workflows.fitting import fit_source
from classificoogle.workflows.loading import load
from classificoogle.workflows.models import list_models
from classificoogle.workflows.orders.supervision import resume_jobs
from classificoogle.workflows.sources import Files
from classificoogle.workflows.training import Training, train
from classificoogle.workflows.uploads import store_upload
from tests.support.corpora import STARTER
from tests.support.engine_proxy import EngineProxy
from tests.support.pages import loaded, topic_html, topic_pages
from tests.support.service import running_service, wait_for
from tests.support.sites import Sites, stall

CENTROID = Choices("centroid")
TRAINING = Training("pages", "pages", CENTROID.recipe())


def ended(engine, job):
    wait_for(lambda: JobStore(engine).get(job.id).state != "running", seconds=120)
    return JobStore(engine).get(job.id)


def result_of(engine, workflow, **arguments):
    job = ended(engine, start_job(Context(), partial(workflow, **arguments)))
    assert (job.workflow, job.state, job.error) == (workflow.__name__, "done", None)
    return json.loads(job.result)


def test_a_whole_task_runs_as_jobs_that_record_their_results(engine, tmp_path):
    run = partial(result_of, engine)
    report = run(load, name="c", source=Files([STARTER]), variants=["1"])
    assert (report["pages"]["added"], report["error"]) == (report["corpus"]["pages"], None)
    assert (
        run(train, training=TRAINING._replace(name="c", corpus="c"))["info"]["pages"]["Linux"] == 12
    )
    assert run(evaluate, corpus="c", choices=CENTROID)["split"]["test_pages"] == 20
    assert run(export_corpus, name="c", file=tmp_path / "c.jsonl") == report["corpus"]["pages"]
    fitted = run(fit_source, source=Files([STARTER]), choices=CENTROID, output=tmp_path / "m")
    assert fitted["info"]["method"] == "centroid"
    options = {"output": tmp_path / "out.csv", "columns": Columns(), "crawling": CrawlOptions()}
    counts = run(
        classify_list,
        model="c",
        inputs=[str(STARTER / "Linux")],
        options=ClassifyOptions(),
        **options,
    )
    assert counts["classified"] == len((tmp_path / "out.csv").read_text().splitlines()) - 1 == 12
    assert [corpus["name"] for corpus in run(list_corpora)] == ["c"]
    assert [(info["name"], active) for info, active in run(list_models)] == [("c", True)]
    assert [job.name for job in JobStore(engine).recent(20, trainings_only=True)] == ["c"]


def test_a_failure_is_recorded(engine):
    job = ended(engine, start_job(Context(), partial(evaluate, corpus="none", choices=CENTROID)))
    assert (job.state, job.error["code"], job.result) == ("failed", "corpus_not_found", None)


def test_a_crawl_shows_its_progress_and_can_be_cancelled(engine, tmp_path):
    with Sites() as sites:
        site = sites.add({f"/{n}": topic_html("Baking", n) for n in range(500)})
        (tmp_path / "links.txt").write_text("\n".join(site.url(f"/{n}") for n in range(500)))
        source, options = (
            LinkList(tmp_path / "links.txt", Columns()),
            CrawlOptions(allow_private=True),
        )
        work = partial(crawl, corpus="c", source=source, options=options, variants=[])
        job = start_job(Context(), work)
        wait_for(lambda: (now := JobStore(engine).get(job.id)).done and now.stage == "Crawling")
        assert cancel_job(Context(), job.id).total == 500
        job = ended(engine, job)
    assert (job.state, job.error["code"], job.stage) == ("failed", "cancelled", "Crawling")
    assert job.done < 500


def test_a_training_cancelled_at_its_last_moment_stores_nothing_and_frees_its_name(engine):
    loaded(engine, topic_pages())
    store = JobStore(engine)

    def cancel_late(stage, done=0, total=None):
        if stage == "Storing the model":
            store.cancel(store.recent(20, trainings_only=True)[0].id)

    with pytest.raises(ClassificoogleError) as caught:
        train(Context(cancel_late), TRAINING)
    assert (caught.value.code, ModelStore(engine).active()) == ("cancelled", {})
    assert train(Context(), TRAINING).info.version == ModelStore(engine).active()["pages"]


@pytest.mark.parametrize(("stage", "stores"), [("Storing the model", 0), ("Classifying the", 1)])
def test_a_job_around_a_training_is_cancelled_only_if_that_stores_nothing(engine, stage, stores):
    loaded(engine, topic_pages())
    store, job = JobStore(engine), Job("train")

    def cancel(reported, done=0, total=None):
        if reported.startswith(stage) and not done:
            store.cancel(job.id)
            time.sleep(2.5)  # Until its heartbeat has seen that.

    with suppress(ClassificoogleError):
        run_job(Context(cancel), partial(train, training=TRAINING), job)
    assert len(ModelStore(engine).active()) == stores
    assert store.get(job.id).state == ("done" if stores else "failed")


def test_a_job_that_is_cancelled_at_once_does_nothing(engine):
    loaded(engine, topic_pages())
    job = start_job(Context(), partial(delete_corpus, name="pages"))
    cancel_job(Context(), job.id)
    assert ended(engine, job).error["code"] == "cancelled"
    assert [corpus.pages for corpus in list_corpora(Context())] == [18]


def test_a_report_of_failure_fails_its_job_and_is_kept(engine, tmp_path):
    (tmp_path / "bad.jsonl").write_text('{"html": 5}')
    work = partial(load, name="c", source=Files([tmp_path / "bad.jsonl"]), variants=[])
    job = ended(engine, start_job(Context(), work))
    assert (job.state, job.error["code"]) == ("failed", "no_pages")
    assert json.loads(job.result)["pages"]["skipped"]["counts"] == {"bad_record": 1}
    assert result_of(engine, failed_links, corpus="c") == []


def test_cancelling_an_ended_job_changes_nothing(engine):
    loaded(engine, topic_pages())
    train(Context(), TRAINING)
    [job] = JobStore(engine).recent(20, trainings_only=True)
    cancel_job(Context(), job.id)
    assert JobStore(engine).get(job.id).state == "done"
    assert JobStore(engine).get(job.id).process.pid == os.getpid()


def interrupted(engine, **fields):
    """An ordered job whose process is gone."""
    job = Job("classify", order="{}", **fields)
    return JobStore(engine).open(replace(job, process=job.process._replace(started=-9)))


def test_an_interrupted_job_is_cancelled_at_once_and_stays_so(engine):
    job, store = interrupted(engine), JobStore(engine)
    assert store.get(job.id).state == "running"

    cancel_job(Context(), job.id)

    with pytest.raises(ClassificoogleError) as caught:  # As by a service that saw it just before.
        restart_job(Context(), partial(list_corpora), job)
    assert (caught.value.code, store.get(job.id).error["code"]) == ("job_state", "cancelled")


def test_an_interrupted_job_does_not_keep_its_corpus_from_being_deleted(engine):
    loaded(engine, topic_pages(1))
    job = interrupted(engine, corpus="pages")
    delete_corpus(Context(), "pages")
    assert (list_corpora(Context()), JobStore(engine).get(job.id).state) == ([], "failed")


def test_a_process_whose_job_was_given_to_another_ends_and_writes_no_more(engine):
    store = JobStore(engine)
    with Sites() as sites:
        links = store_upload("links.txt", [sites.add({"/": stall()}).url().encode()])
        job = start_adding(Context(), "pages", links, Columns(), CrawlOptions(allow_private=True))
        wait_for(lambda: store.get(job.id).stage != job.stage)
        store.put(taken := replace(job, starts=2, process=ProcessMark.of()))
        wait_for(lambda: job.process.find() is None)
    assert (store.get(job.id).process, store.get(job.id).state) == (taken.process, "running")


def test_a_job_that_keeps_dying_is_given_up(engine):
    dying, elsewhere = interrupted(engine, starts=3), interrupted(engine)

    resume_jobs(Context(), allow_private=False)

    assert JobStore(engine).get(dying.id).error["code"] == "job_lost"
    assert [job.id for job in JobStore(engine).unfinished()] == [elsewhere.id]


def test_a_training_whose_service_is_killed_in_mid_start_is_failed_only_if_it_never_runs(engine):
    loaded(engine, topic_pages())
    store, locked, killed = JobStore(engine), queue.Queue(), queue.Queue()

    def hold_up_the_start(request):
        reply = proxy.forward(request)
        if request.method == "PUT" and "/lock" in request.path:
            locked.put(True)
            killed.get()
        return reply

    with EngineProxy(engine.cluster) as proxy, ThreadPoolExecutor() as pool:
        proxy.answer = hold_up_the_start
        with running_service(env=proxy.env) as service:
            pool.submit(service.post, "/models", json={"corpus": "pages"})
            locked.get(timeout=120)
        killed.put(True)
        [job] = store.recent(20, trainings_only=True)
        assert job.process.pid not in (os.getpid(), service.process.pid)
        job = ended(engine, job)

    assert (job.error["code"], job.process.find()) == ("job_lost", None)
    assert ModelStore(engine).names() == []


def test_a_job_in_this_process_returns_its_result(engine):
    loaded(engine, topic_pages())
    assert [corpus.pages for corpus in run_job(Context(), partial(list_corpora))] == [18]
