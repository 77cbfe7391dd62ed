import csv

import psutil
from playwright.sync_api import expect

from classificoogle.context import Context
from classificoogle.jobs.control import retry_job
from classificoogle.jobs.store import JobStore
from tests.support.browser import button, choose_file, fits_a_phone
from tests.support.jobs import ended
from tests.support.script_sites import vue_site
from tests.support.service import running_service, starter_model, wait_for
from tests.support.sites import Reply

CHOICE = "Open pages that scripts build"


def test_a_service_that_renders_lets_each_list_choose(page, engine, sites, tmp_path):
    starter_model("topics", "v1").save(model := tmp_path / "topics.model")
    link = sites.add(vue_site("Build a robot arm", "Servo motors and a robot gripper.")).url()
    late = sites.add({"/": [Reply(status=403), Reply(status=403), "<p>Knead the dough, and bake."]})
    with running_service("--allow-private-urls", "--render") as service:
        how = {"data": model.read_bytes(), "headers": {"Content-Type": "application/octet-stream"}}
        assert service.post("/models/topics/import", **how).ok
        answer = wait_for(lambda: (it := service.post("/classify", json={"url": link})).ok and it)
        assert (answer.json()["category"], answer.json()["rendered"]) == ("Robotics", True)

        for is_chosen, note in ((True, "opened in a browser: 1"), (False, "need a browser")):
            page.goto(f"{service.url}/ui/classify")
            choose_file(page, "links.txt", f"{link}\n{late.url()}".encode())
            page.get_by_label(CHOICE).set_checked(is_chosen)
            assert fits_a_phone(page)
            button(page, "Classify the list").click()
            expect(page.get_by_text(note)).to_be_visible()
        refused = page.get_by_role("row").filter(has=page.get_by_role("link", name=late.url()))
        expect(refused).to_contain_text("It answered with HTTP status 403.")
        starter = service.job_starter()
        started = set(psutil.Process(service.process.pid).children(recursive=True)) - {starter}
        assert any(each.name().startswith("chrom") for each in started)
        for worker in service.workers():
            worker.kill()
        wait_for(lambda: not any(map(_runs, started)))

    # A retry where there is no browser keeps what one has read.
    job = ended(engine, retry_job(Context(), JobStore(engine).recent(2)[1].id, allow_private=True))
    table = csv.DictReader(job.sheets()["labelled.csv"].read_text().splitlines())
    found = [(bool(row["category"]), row["rendered"].lower()) for row in table]
    assert found == [(True, "true"), (True, "")]
    assert "Links opened in a browser: 1." in job.result["notes"]


def _runs(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False
