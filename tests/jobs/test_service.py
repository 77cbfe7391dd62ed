"""Jobs as a user of the service sees them: cancelled, killed, retried and deleted."""

import subprocess
from contextlib import suppress
from dataclasses import replace
from resource import RLIMIT_NOFILE

import pytest
from openpyxl import load_workbook

from classificoogle.context import Context
from classificoogle.domain.errors import ClassificoogleError
from classificoogle.fetching.options import CrawlOptions
from classificoogle.indexer.sources import Columns
from classificoogle.jobs.record import Job
from classificoogle.jobs.running import JobContext
from classificoogle.jobs.store import JobStore
from classificoogle.runtime import settings
from classificoogle.runtime.processes import ProcessMark, is_abandoned
from classificoogle.workflows import sheets
from classificoogle.workflows.uploads import store_upload
from tests.support.cli import COMMAND
from tests.support.jobs import add, away, download, kill, rows, start_list, upload
from tests.support.pages import loaded, topic_html, topic_pages, trained
from tests.support.service import problem, running_service, wait_for
from tests.support.sites import Reply, Sites, stall

ROBOTS, BAKING = (topic_html(topic, 100) for topic in ("Robots", "Baking"))
IN_CONTAINER = ["unshare", "--pid", "--fork", "--mount-proc"]


@pytest.fixture(scope="module")
def service(module_engine):
    trained(loaded(module_engine, topic_pages()), "centroid", "topics")
    with running_service("--allow-private-urls") as running:
        yield running


@pytest.fixture(scope="module")
def sites():
    with Sites() as running:
        yield running


def folder_of(job):
    return settings.files() / "jobs" / job["id"]


@pytest.mark.slow
def test_a_job_that_waits_for_a_host_is_cancelled_and_then_goes_on_where_it_stopped(service, sites):
    quick, slow = sites.add({"/": ROBOTS}), sites.add({"/": [stall(), BAKING]})
    started = start_list(service, upload=upload(service, f"{slow.url()}\n{quick.url()}"))
    path = started.headers["Location"]
    wait_for(lambda: slow.paths() and service.get(path).json()["done"] == 1)
    assert problem(service.request("DELETE", path)) == (409, "job_state")

    assert service.post(f"{path}/cancel").ok
    job = service.finished(started)

    assert (job["error"]["code"], job["can_retry"]) == ("cancelled", True)
    assert [(row["category"], (row["error"] or {}).get("code")) for row in rows(service, job)] == [
        (None, "cancelled"),
        ("Robots", None),
    ]
    assert "Robots" in download(service, job, "labelled.csv").text
    assert slow.paths() == ["/"]
    job = service.finished(service.post(f"{path}/retry"))
    assert [row["category"] for row in rows(service, job)] == ["Baking", "Robots"]
    assert quick.paths() == ["/"]
    results = {"labelled.csv", "labelled.xlsx", ".rows.jsonl"}
    wait_for(lambda: {each.name for each in folder_of(job).iterdir()} == results)


@pytest.mark.slow
def test_a_retry_fetches_only_the_links_that_failed_even_if_it_is_killed(
    service, sites, module_engine
):
    good = sites.add({"/": ROBOTS})
    late = sites.add({"/": [Reply(status=403), stall(), BAKING]})
    links = f"Our leads\nName,Website\nA,{good.url()}\n\nB,{late.url()}\nC,{late.url()}\n"
    job = service.finished(start_list(service, upload=upload(service, links, "leads.csv")))
    assert (job["state"], job["can_retry"], job["result"]["failed_links"]) == ("done", True, 1)
    assert job["result"]["read"] == [
        "Read 3 records from leads.csv: url from 'Website'.",
        "Title rows passed over: 1. The first is leads.csv:1.",
    ]

    sheet = download(service, job, "labelled.csv").text
    with away(folder_of(job) / "work/model"):
        failed = service.finished(service.post(f"/jobs/{job['id']}/retry"))
    assert (failed["state"], failed["result"]) == ("failed", job["result"])
    assert download(service, job, "labelled.csv").text == sheet

    started = service.post(f"/jobs/{job['id']}/retry")
    wait_for(lambda: len(late.paths()) == 2)
    kill(JobStore(module_engine).get(job["id"]))
    job = service.finished(started)

    found = [(row["row"], row["category"]) for row in rows(service, job)]
    assert found == [(3, "Robots"), (5, "Baking"), (6, "Baking")]
    assert (good.paths(), job["can_retry"], job["result"]["failed_links"]) == (["/"], False, 0)
    wait_for(lambda: not [*folder_of(job).glob("work"), *folder_of(job).glob("*.journal")])


@pytest.mark.usefixtures("service")
def test_a_cancelled_list_of_pages_says_so_and_never_gives_way_to_a_shorter_one(module_engine):
    job, store = Job("classify", arguments={"source": "a.csv"}), JobStore(module_engine)
    job.make_folders()
    store_upload("a.csv", [b"text" + b"\nflour oven dough" * 300]).give_to(job)
    Context().model("topics").save(job.work_folder / "model")

    def cancelled_at(rows, earlier=None):
        def progress(stage, done=0, total=None):
            if done == rows:
                store.cancel(job)
                wait_for(lambda: running.should_stop)

        store.delete(job.id)
        running = JobContext(Context(progress), store.create(replace(job, result=earlier)))
        with suppress(ClassificoogleError):
            running.run(lambda it: sheets.classify(it, "", Columns(), CrawlOptions(), "a.csv"))
        book = load_workbook(job.folder / "labelled.xlsx")
        return store.get(job.id).result, book["Summary"]["A1"].value, book.worksheets[0].max_row

    result, said, last_row = first = cancelled_at(200)
    assert (result["rows"], result["notes"][0], last_row) == (200, said, 201)
    assert "only its first 200 rows" in said
    assert cancelled_at(100, result) == first


@pytest.mark.slow
def test_a_job_outlives_its_service_and_goes_on_after_its_own_death(service, sites, module_engine):
    quick, slow = sites.add({"/": ROBOTS}), sites.add({"/": [stall(), BAKING]})
    body = {"upload": upload(service, f"{quick.url()},A\n{slow.url()},B"), "delay": 0}
    store = JobStore(module_engine)
    with running_service("--allow-private-urls") as first:
        started = first.post("/corpora/pages/pages", json=body)
        job_id, starter = started.json()["id"], ProcessMark.of(first.job_starter().pid)
        process, [worker] = store.get(job_id).process.find(), first.workers()
        assert process.ppid() == starter.pid
        wait_for(slow.paths)
        assert process.rlimit(RLIMIT_NOFILE) == worker.rlimit(RLIMIT_NOFILE)
    wait_for(lambda: not starter.find())
    wait_for(lambda: slow.paths() and store.get(job_id).done == 1)
    assert problem(service.request("DELETE", "/corpora/pages")) == (409, "corpus_in_use")

    kill(store.get(job_id))
    job = service.finished(started)

    assert (job["state"], job["result"]["stored"], store.get(job_id).starts) == ("done", 2, 2)


@pytest.mark.usefixtures("service")
def test_ended_jobs_leave_no_process_and_a_service_does_without_its_starter():
    with running_service() as own:
        starter = own.job_starter()
        assert own.finished(own.post("/corpora/pages/export"))["state"] == "done"
        wait_for(lambda: not starter.children())
        starter.kill()
        assert own.finished(own.post("/corpora/pages/export"))["state"] == "done"


@pytest.mark.slow
def test_a_job_that_is_ended_while_it_writes_a_workbook_leaves_no_rows(service, module_engine):
    header = "text," + ",".join(f"note {n}" for n in range(200))
    started = start_list(
        service, upload=upload(service, header + f"\noven{',x' * 200}" * 600, "a.csv")
    )
    job = started.json()
    process = JobStore(module_engine).get(job["id"]).process.find()
    places = (service.temporary_folder, folder_of(job))

    def spilled():
        return [path for place in places for path in place.glob("**/openpyxl.*")]

    wait_for(spilled)
    process.suspend()
    assert service.post(f"/jobs/{job['id']}/cancel").ok
    process.kill()

    assert service.finished(started)["error"]["code"] == "cancelled"
    wait_for(lambda: not spilled(), seconds=15)


@pytest.mark.slow
def test_deleting_through_a_service_on_another_machine_removes_the_files(service, tmp_path):
    job = service.finished(service.post("/corpora/pages/export"))
    stranger = folder_of({"id": "ofanotherengine"})
    (stranger / "tmp").mkdir(parents=True)

    with running_service(env={"CLASSIFICOOGLE_FILES": str(tmp_path)}) as other:
        assert other.request("DELETE", f"/jobs/{job['id']}").ok

    assert problem(service.get(f"/jobs/{job['id']}")) == (404, "job_not_found")
    assert job["id"] not in service.get("/jobs?kind=all").text
    wait_for(lambda: not folder_of(job).exists(), seconds=15)
    assert stranger.exists()


def test_going_on_does_not_bring_a_deleted_corpus_back(service, sites):
    site = sites.add({"/": [Reply(status=403), ROBOTS]})
    job = add(service, "gone", upload(service, site.url()))
    assert job["can_retry"]

    assert service.request("DELETE", "/corpora/gone").ok

    assert not service.get(f"/jobs/{job['id']}").json()["can_retry"]
    assert problem(service.post(f"/jobs/{job['id']}/retry")) == (409, "job_state")


@pytest.mark.slow
def test_a_container_with_the_same_host_name_does_not_take_a_job_for_dead(service, sites):
    if subprocess.run([*IN_CONTAINER, "true"], capture_output=True).returncode:
        pytest.skip("needs to make a process namespace")
    site = sites.add({"/": stall()})
    started = service.post("/corpora/busy/pages", json={"upload": upload(service, site.url())})
    wait_for(site.paths)

    deleting = subprocess.run(
        [*IN_CONTAINER, *COMMAND, "delete", "corpus", "busy", "--yes"],
        capture_output=True,
        text=True,
    )

    assert f"The job {started.json()['id']} is working on busy" in deleting.stderr
    assert service.post(f"{started.headers['Location']}/cancel").ok


@pytest.mark.slow
def test_the_next_service_removes_the_model_copies_of_a_killed_one_and_nothing_else(
    service, tmp_path
):
    env, own = {"TMPDIR": str(tmp_path)}, tmp_path / "classificoogle-notes"
    own.mkdir()
    with running_service(env=env):  # Leaving the block kills it.
        [left] = set(tmp_path.glob("classificoogle-*")) - {own}
    wait_for(lambda: is_abandoned(left))

    with running_service(env=env):
        [in_use] = set(tmp_path.glob("classificoogle-*")) - {own}
        with running_service(env=env):
            assert (left.exists(), in_use.exists(), own.exists()) == (False, True, True)
