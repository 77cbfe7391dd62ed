"""A training that is cancelled or killed stores one version at most, and undoes nothing."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest

from classificoogle import ClassificoogleError
from classificoogle.context import Context
from classificoogle.engine.models import ModelStore
from classificoogle.jobs.control import resume_jobs
from classificoogle.jobs.record import Job
from classificoogle.jobs.running import run_job
from classificoogle.jobs.store import JobStore
from classificoogle.methods.contract import Recipe
from classificoogle.runtime.processes import ProcessMark
from classificoogle.workflows.models import roll_back
from classificoogle.workflows.training import Training, start_training, train
from tests.support.jobs import ended, held_after, kill
from tests.support.pages import loaded, topic_pages
from tests.support.service import running_service, wait_for

pytestmark = pytest.mark.slow

TRAINING = Training("m", "pages", Recipe("centroid"))


@pytest.fixture(autouse=True)
def corpus(engine):
    return loaded(engine, topic_pages())


def killed_after(engine, written):
    """A training that has just written a `chunk`, its `version`, or the `name` to activate it."""
    mark = f'"kind":"{written}"'.encode()
    with held_after(engine, lambda request: mark in request.body) as (proxy, wait):
        with pytest.MonkeyPatch.context() as patch:
            patch.setenv("CLASSIFICOOGLE_ES_URL", proxy.url)
            job = start_training(Context(), TRAINING)
        wait()
        kill(job)
    return job


def resumed(engine, job):
    resume_jobs(Context())
    return ended(engine, job)


def versions(engine):
    return [info.version for info in ModelStore(engine).versions("m")]


@pytest.mark.parametrize("written", ["chunk", "version", "name"])
def test_a_killed_training_goes_on_and_stores_and_activates_one_version(engine, corpus, written):
    job = resumed(engine, killed_after(engine, written))

    assert (job.state, job.starts, versions(engine)) == ("done", 2, [job.checkpoint["version"]])
    assert [each.version for each in ModelStore(engine).history("m")] == versions(engine)
    assert corpus.count({"exists": {"field": "held_out.category"}}) == 18
    wait_for(lambda: not job.folder.exists())


def test_a_resumed_training_does_not_activate_what_was_rolled_back(engine):
    first = train(Context(), TRAINING).info.version
    job = killed_after(engine, "name")
    roll_back(Context(), "m")

    assert resumed(engine, job).state == "done"
    assert (ModelStore(engine).active(), len(versions(engine))) == ({"m": first}, 2)


@pytest.mark.parametrize("written", ["chunk", "version"])
def test_a_resumed_training_does_not_replace_a_version_chosen_meanwhile(engine, written):
    first, _ = (train(Context(), TRAINING).info.version for _ in range(2))
    job = killed_after(engine, written)
    roll_back(Context(), "m")

    assert resumed(engine, job).error["code"] == "version_changed"
    assert ModelStore(engine).active() == {"m": first}


def test_a_resumed_training_does_not_bring_a_deleted_model_back(engine):
    job = killed_after(engine, "name")
    ModelStore(engine).delete("m")

    assert (resumed(engine, job).error["code"], versions(engine)) == ("model_not_found", [])


def test_a_name_has_one_training_at_a_time_and_a_killed_one_gives_way(engine):
    job = start_training(Context(), TRAINING)
    with pytest.raises(ClassificoogleError) as caught:
        train(Context(), TRAINING)
    assert caught.value.code == "training_in_progress"
    kill(job)

    later = train(Context(), TRAINING).info.version

    assert (resumed(engine, job).error["code"], versions(engine)) == ("cancelled", [later])


def test_a_training_in_the_foreground_ends_for_good_on_ctrl_c_or_a_kill(engine):
    def press_ctrl_c(stage, done=0, total=None):
        raise KeyboardInterrupt

    store, dead = JobStore(engine), ProcessMark.of()._replace(started=-9)
    with pytest.raises(KeyboardInterrupt):
        train(Context(press_ctrl_c), TRAINING)
    [stopped] = store.recent(9)
    killed = store.create(Job("train", in_foreground=stopped.in_foreground, process=dead))

    codes = [resumed(engine, job).error["code"] for job in (stopped, killed)]
    assert (codes, versions(engine)) == (["cancelled", "job_lost"], [])
    assert [job.starts for job in store.recent(9)] == [1, 1]


def test_a_training_cancelled_at_its_last_moment_stores_nothing_and_frees_its_name(engine):
    store = JobStore(engine)

    def cancel_late(stage, done=0, total=None):
        if stage == "Storing the model":
            store.cancel(store.recent(1)[0])

    with pytest.raises(ClassificoogleError) as caught:
        train(Context(cancel_late), TRAINING)
    assert (caught.value.code, versions(engine)) == ("cancelled", [])
    assert train(Context(), TRAINING).info.version == ModelStore(engine).active()["m"]


@pytest.mark.parametrize(("stage", "stores"), [("Storing the model", 0), ("Classifying the", 1)])
def test_a_job_around_a_training_is_cancelled_only_if_that_stores_nothing(engine, stage, stores):
    store, job, running = JobStore(engine), Job("classify"), []

    def cancel(reported, done=0, total=None):
        if reported.startswith(stage) and not done:
            store.cancel(job)
            wait_for(lambda: running[0]._is_cancelled)

    def work(context):
        running.append(context)
        train(context, TRAINING)

    with suppress(ClassificoogleError):
        run_job(Context(cancel), job, work)
    assert len(versions(engine)) == stores
    assert store.get(job.id).state == ("done" if stores else "failed")


def test_a_training_process_imports_nothing_from_the_working_folder_and_needs_no_files(
    engine, tmp_path, monkeypatch
):
    (tmp_path / "secrets.py").write_text("PASSWORD = 'mine'")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("CLASSIFICOOGLE_FILES", str(tmp_path / "secrets.py"))
    assert ended(engine, start_training(Context(), TRAINING)).state == "done"


@pytest.mark.slow
def test_a_training_whose_service_is_killed_in_mid_start_runs(engine):
    with (
        ThreadPoolExecutor() as pool,
        held_after(engine, lambda request: b'"kind":"lock"' in request.body) as (proxy, wait),
    ):
        with running_service(env=proxy.env) as service:
            pool.submit(service.post, "/models", json={"corpus": "pages", "method": "centroid"})
            wait()
        job = ended(engine, JobStore(engine).recent(1)[0])

    assert (job.state, job.starts, ModelStore(engine).names()) == ("done", 1, ["pages"])
