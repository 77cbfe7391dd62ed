import psutil
from playwright.sync_api import expect

from tests.support.browser import button, choose_file, fits_a_phone
from tests.support.script_sites import vue_site
from tests.support.service import running_service, starter_model, wait_for

CHOICE = "Open pages that scripts build"


def test_a_service_that_renders_lets_each_list_choose(page, engine, sites, tmp_path):
    starter_model("topics", "v1").save(model := tmp_path / "topics.model")
    link = sites.add(vue_site("Build a robot arm", "Servo motors and a robot gripper.")).url()
    with running_service("--allow-private-urls", "--render") as service:
        how = {"data": model.read_bytes(), "headers": {"Content-Type": "application/octet-stream"}}
        assert service.post("/models/topics/import", **how).ok
        answer = wait_for(lambda: (it := service.post("/classify", json={"url": link})).ok and it)
        assert (answer.json()["category"], answer.json()["rendered"]) == ("Robotics", True)

        for is_chosen, note in ((True, "opened in a browser: 1"), (False, "need a browser")):
            page.goto(f"{service.url}/ui/classify")
            choose_file(page, "links.txt", link.encode())
            page.get_by_label(CHOICE).set_checked(is_chosen)
            assert fits_a_phone(page)
            button(page, "Classify the list").click()
            expect(page.get_by_text(note)).to_be_visible()
        started = psutil.Process(service.process.pid).children(recursive=True)
        assert any(each.name().startswith("chrom") for each in started)
        for worker in service.workers():
            worker.kill()
        wait_for(lambda: not any(map(_runs, started)))


def _runs(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False
