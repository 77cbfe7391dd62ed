"""Jobs that earlier releases recorded are shown, and those that could go on still do."""

import csv
import json
import shutil
from pathlib import Path

import pytest

from classificoogle import ClassificoogleError
from classificoogle.context import Context
from classificoogle.engine.corpus.store import list_corpora
from classificoogle.jobs.control import retry_job
from classificoogle.jobs.record import Job, jobs_folder
from classificoogle.jobs.store import JobStore
from tests.support.jobs import ended
from tests.support.pages import loaded, topic_pages
from tests.support.service import running_service, wait_for

# By release 1.1.0, on a machine that has been silent since.
SAMPLES = Path(__file__).parent / "format-1"
LONG_AGO = "2020-01-01T00:00:00+00:00"


def restore(engine, records):
    index = engine.ensure_index("jobs")
    engine.client.indices.put_mapping(index=index, meta={"format": 1})
    for record in records:
        source = record["_source"] | {"updated": LONG_AGO}
        engine.client.index(index=index, id=record["_id"], document=source, refresh=True)


@pytest.mark.slow
def test_the_jobs_of_release_1_1_0_open_and_go_on(engine):
    loaded(engine, topic_pages(1), name="shop")
    shutil.copytree(SAMPLES / "jobs", jobs_folder())
    records = list(map(json.loads, (SAMPLES / "jobs.jsonl").read_text().splitlines()))
    added, trained, lost, killed_export, killed_adding, cancelled = (r["_id"] for r in records[:6])
    (jobs_folder() / killed_export / "work").mkdir(parents=True)  # Git keeps no empty folder.
    restore(engine, records)

    with running_service() as service:

        def shown(job_id):
            path = f"/jobs/{job_id}"
            return wait_for(lambda: (job := service.get(path).json())["state"] != "running" and job)

        assert [job["id"] for job in service.get("/jobs").json()["jobs"]] == [lost, trained]
        assert (shown(added)["source"], shown(added)["result"]["stored"]) == ("shop.csv", 6)
        job = shown(trained)
        assert (job["name"], job["method"]) == ("shop", "centroid")
        assert job["version"] == job["stored_version"] == records[1]["_source"]["version"]
        assert set(job["result"]) == {"notes", "warnings"}
        assert shown(lost)["error"]["code"] == "job_lost"
        assert shown(killed_export)["result"] == {"exported": 3}
        assert shown(killed_adding)["result"]["stored"] == 6
        assert service.get("/corpora/later").json()["categories"] == {"Baking": 3, "Robots": 3}
        assert service.finished(service.post(f"/jobs/{cancelled}/retry"))["state"] == "done"
        sheet = service.get(f"/jobs/{cancelled}/files/labelled.csv").text.splitlines()
        assert [row["category"] for row in csv.DictReader(sheet)] == ["Baking", "Robots"] * 3
        assert len(service.get("/jobs?kind=all").json()["jobs"]) == 6


def test_a_failed_job_of_release_1_1_0_does_not_bring_its_deleted_corpus_back(engine):
    shutil.copytree(SAMPLES / "jobs", jobs_folder())
    adding = json.loads((SAMPLES / "jobs.jsonl").read_text().splitlines()[4])
    adding["_source"]["state"] = "failed"
    restore(engine, [adding])

    def retried():
        return ended(engine, retry_job(Context(), adding["_id"]))

    assert (retried().error["code"], list_corpora(engine)) == ("corpus_not_found", [])
    loaded(engine, [], name="later")
    assert retried().result["stored"] == 6


def test_a_training_of_release_1_0_0_opens(engine):
    record = {"kind": "job", "id": "abc", "corpus": "c", "name": "m", "state": "done"}
    record |= {"recipe": {"method": "linear"}, "version": "v", "created": "2026-01-01"}
    record |= {"process": {"host": "elsewhere", "pid": 1, "started": 0.0}}
    restore(engine, [{"_id": "abc", "_source": record}])
    [job] = JobStore(engine).recent(20, trainings_only=True)
    assert (job.kind, job.arguments["model"], job.checkpoint["version"]) == ("train", "m", "v")


def test_a_job_of_a_later_release_is_refused(engine):
    restore(engine, [{"_id": "abc", "_source": Job("train").as_document() | {"format": 3}}])
    with pytest.raises(ClassificoogleError) as caught:
        JobStore(engine).get("abc")
    assert caught.value.code == "unsupported_format"
