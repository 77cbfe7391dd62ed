"""The life that all kinds of job share."""

import inspect
import pkgutil
from dataclasses import replace
from datetime import UTC, datetime, timedelta

import pytest

from classificoogle import ClassificoogleError
from classificoogle.context import Context
from classificoogle.engine.corpus.predictions import count_outdated
from classificoogle.engine.models import ModelStore
from classificoogle.fetching.options import CrawlOptions
from classificoogle.indexer.sources import Columns
from classificoogle.jobs.control import MOST_RUNNING, clean_up, ensure_job, resume_jobs, start_job
from classificoogle.jobs.kinds import KINDS
from classificoogle.jobs.record import Job
from classificoogle.jobs.running import run_job
from classificoogle.jobs.store import JobStore
from classificoogle.runtime.processes import ProcessMark, in_use
from classificoogle.workflows.adding import start_adding
from classificoogle.workflows.corpora import delete_corpus, list_corpora
from classificoogle.workflows.label_sheets import start_exporting
from classificoogle.workflows.uploads import store_upload
from tests.support.jobs import ended, kill
from tests.support.pages import loaded, topic_pages, trained
from tests.support.service import wait_for
from tests.support.sites import Sites, stall

DEAD = ProcessMark.of()._replace(started=-9)
IN_OTHER_CONTAINER = DEAD._replace(namespace="other")


def code_of(action, *arguments):
    with pytest.raises(ClassificoogleError) as caught:
        action(*arguments)
    return caught.value.code


def silence(engine, job, seconds):
    then = (datetime.now(UTC) - timedelta(seconds=seconds)).isoformat()
    index = engine.index_name("jobs")
    engine.client.update(index=index, id=job.id, doc={"updated": then}, refresh=True)
    return JobStore(engine).find(job.id)


def start_stalling(sites):
    links = store_upload("links.txt", [sites.add({"/": stall()}).url().encode()])
    return start_adding(Context(), "pages", links, Columns(), CrawlOptions(allow_private=True))


@pytest.mark.parametrize("name", [kind.function for kind in KINDS.values() if kind.function])
def test_each_kind_names_a_function_that_takes_a_context(name):
    function = pkgutil.resolve_name(f"classificoogle.workflows.{name}")
    assert next(iter(inspect.signature(function).parameters)) == "context"


def test_a_result_with_an_error_fails_its_job_and_is_kept(engine):
    job, error = Job("export"), ClassificoogleError("no_pages", "None.")
    run_job(Context(), job, lambda context: {"": {"..": 1}, "error": error})
    job = JobStore(engine).get(job.id)
    assert (job.state, job.error, job.result) == ("failed", error.to_dict(), {"": {"..": 1}})


def test_cancelling_an_ended_job_changes_nothing(engine):
    job, store = Job("export"), JobStore(engine)
    run_job(Context(), job, lambda context: None)
    store.cancel(store.get(job.id))
    assert (store.get(job.id).state, store.is_cancelled(job)) == ("done", False)


def test_a_job_that_is_cancelled_at_once_does_nothing(engine):
    with Sites() as sites:
        JobStore(engine).cancel(job := start_stalling(sites))
        assert ended(engine, job).error["code"] == "cancelled"
    assert list_corpora(Context()) == []


def test_a_job_has_files_only_while_it_has_a_record(engine):
    store, job, recorded = JobStore(engine), Job("export"), []

    def prepare(job):
        recorded.extend(each.id for each in store.recent(9))
        (job.work_folder / "missing" / "rows").touch()

    assert code_of(start_job, Context(), job, prepare) == "cannot_write"
    assert (recorded, store.recent(9), job.folder.exists()) == ([job.id], [], False)


def test_an_interrupted_job_is_cancelled_at_once_and_stays_so(engine):
    store = JobStore(engine)
    seen = store.get(store.create(Job("train", process=DEAD)).id)
    assert (seen.state, seen.is_interrupted) == ("running", True)

    store.cancel(seen)

    assert not store.save(replace(seen, starts=2))  # As by a service that saw it just before.
    assert store.get(seen.id).error["code"] == "cancelled"


def test_an_interrupted_job_does_not_keep_its_corpus_from_being_deleted(engine):
    loaded(engine, topic_pages(1))
    job = JobStore(engine).create(Job("classify", "pages", process=DEAD))
    delete_corpus(Context(), "pages")
    assert (list_corpora(Context()), JobStore(engine).get(job.id).state) == ([], "failed")


def test_a_corpus_is_deleted_before_any_job_has_run(engine):
    loaded(engine, [])
    delete_corpus(Context(), "pages")
    assert list_corpora(Context()) == []


def test_a_process_whose_job_was_given_to_another_ends_and_writes_no_more(engine):
    store, other = JobStore(engine), ProcessMark.of()
    with Sites() as sites:
        job = start_stalling(sites)
        wait_for(lambda: store.get(job.id).stage != job.stage)
        wait_for(lambda: store.save(replace(store.get(job.id), starts=2, process=other)))
        wait_for(lambda: job.process.find() is None)
    assert (store.get(job.id).process, store.get(job.id).state) == (other, "running")
    assert job.work_folder.is_dir()


def test_a_job_is_given_up_if_it_keeps_dying_or_its_files_stay_away(engine):
    store = JobStore(engine)
    dying = store.create(Job("train", starts=3, process=DEAD))
    away, long_away = (store.create(Job("export", process=DEAD)) for _ in range(2))
    dying.temporary_folder.mkdir(parents=True)
    silence(engine, long_away, 4000)

    resume_jobs(Context())
    clean_up(Context())

    assert [store.get(job.id).error["code"] for job in (dying, long_away)] == ["job_lost"] * 2
    assert [(job.id, job.starts) for job in store.running()] == [(away.id, 1)]
    assert not dying.folder.exists()


def test_a_job_in_another_container_is_judged_by_its_silence_and_its_lock_file(engine):
    job = JobStore(engine).create(Job("export", process=IN_OTHER_CONTAINER))
    assert silence(engine, job, 60).is_working
    assert silence(engine, job, 130).is_interrupted
    job.temporary_folder.mkdir(parents=True)
    job.lock_file.touch()
    with in_use(job.lock_file):
        assert silence(engine, job, 60).is_working
    assert silence(engine, job, 60).is_interrupted
    assert silence(engine, job, 0).is_working


def test_a_silent_job_loses_its_lock_and_cannot_commit(engine):
    store = JobStore(engine)
    away = store.create(Job("train", lock="m", in_foreground=True, process=IN_OTHER_CONTAINER))
    assert code_of(store.create, Job("train", lock="m")) == "training_in_progress"
    silence(engine, away, 130)
    store.check_lock(store.create(Job("train", lock="m")))
    assert code_of(store.check_lock, away) == "training_in_progress"


def test_only_so_many_jobs_run_at_once(engine):
    loaded(engine, [])
    for _ in range(MOST_RUNNING):
        JobStore(engine).create(Job("classify"))
    assert code_of(start_exporting, Context(), "pages") == "too_many_jobs"


def test_a_job_that_takes_too_much_memory_is_ended(engine, monkeypatch):
    monkeypatch.setenv("CLASSIFICOOGLE_JOB_MB", "1")
    with Sites() as sites:
        error = ended(engine, start_stalling(sites)).error
    assert (error["code"], "JOB_MB" in error["message"]) == ("too_large", True)


def test_a_job_that_nobody_asked_for_is_resumed_too_and_is_not_listed(engine):
    corpus = loaded(engine, topic_pages())
    first, _ = (str(trained(corpus, "centroid", "m").info.reference) for _ in range(2))
    ModelStore(engine).activate(first)
    kill(job := ensure_job(Context(), "classify_pages", "pages"))
    assert count_outdated(corpus, first) == 18

    resume_jobs(Context())

    assert (ended(engine, job).state, count_outdated(corpus, first)) == ("done", 0)
    assert code_of(JobStore(engine).get, job.id) == "job_not_found"
    wait_for(lambda: not job.folder.exists())


def test_a_job_counts_as_ended_before_a_search_knows_it(engine):
    store, index = JobStore(engine), engine.index_name("jobs")
    job = store.create(Job("add_pages", "pages"))
    engine.client.indices.put_settings(index=index, settings={"refresh_interval": -1})
    assert ([each.id for each in store.running()], store.failed("pages")) == ([job.id], [])

    engine.client.index(index=index, id=job.id, document=replace(job, state="failed").as_document())

    assert (store.running(), [each.id for each in store.failed("pages")]) == ([], [job.id])
