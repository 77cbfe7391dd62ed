"""The pages of a service that has a model file and nothing else."""

import re

import pytest
from playwright.sync_api import expect

from tests.support.browser import button, choose_file, fits_a_phone, heading
from tests.support.service import LINUX, running_service, starter_model
from tests.support.sites import PDF

ROBOT = "<title>Robot arm</title><p>Servo motors move the robots at the café.</p>"


@pytest.fixture(scope="module")
def service(tmp_path_factory):
    paths = [tmp_path_factory.mktemp("model") / f"{name}.model" for name in ("topics", "other")]
    for path in paths:
        starter_model(path.stem, "v1").save(path)
    with running_service(*paths, "--allow-private-urls") as service:
        yield service


@pytest.fixture
def field(page, service):
    page.goto(f"{service.url}/ui/classify")
    field = page.get_by_label("Web addresses, HTML or text")
    expect(field).to_be_focused()
    return field


def text_of(page):
    return page.get_by_role("region", name="Text of the page")


def test_pasted_html_gets_bars_and_marked_evidence(page, service, field):
    field.fill(ROBOT)
    field.press("Control+Enter")
    expect(heading(page, "Robotics")).to_be_visible()
    answer = service.post("/classify", json={"html": ROBOT}).json()
    expect(page.get_by_text(f"similarity {answer['confidence']:.2f}")).to_be_visible()

    bars = page.get_by_role("list", name="Scores").get_by_role("listitem")
    button(page, "Show 4 more").click()
    expect(bars).to_have_text([f"{s['category']}{s['score']:.2f}" for s in answer["scores"]])
    marks = text_of(page).locator("mark").all_inner_texts()
    assert {"Robot", "robots"} <= set(marks)
    assert "the" not in marks
    assert fits_a_phone(page)


KINDS = {
    "text": [
        "If speed<max then turn the robot, while battery>10",
        "如何在Ubuntu22.04上编译Linux内核。",
        "如何使用Node.js",
        "Note:robots",
        "3.14",
        "Read http://a.test before you start",
        "See robots.test\nand tell me what you think\nof arms.test",
    ],
    "HTML": ["<p>Robots", "<!DOCTYPE html>Robots", "Robots are <b>here</b>"],
    "a web address": [
        "robots.test",
        " https://robots.test/a?b ",
        "bücher.test/x",
        "localhost:80",
        "http://a.test/1,2",
    ],
    "a list of links": [
        "a.test\nb.test\n",
        "1. http://a.test\n2. http://b.test",
        "- a.test\n- b.test",
        "Acme Ltd http://a.test\nBeta http://b.test",
        "a.test b.test\nc.test d.test",
        "a.test,b.test",
        "http://a.test;http://b.test",
        "http://a.test, http://b.test",
        "Firm\tSite\nA\ta.test\nB\tb.test",
    ],
}


def test_it_says_how_input_is_read_and_the_user_can_choose(page, field):
    chooser = page.get_by_label("Read as")
    for kind, inputs in KINDS.items():
        for text in inputs:
            field.fill(text)
            assert chooser.locator(":checked").inner_text() == f"{kind} (detected)", text

    field.fill(KINDS["text"][0])
    button(page, "Classify").click()
    expect(text_of(page)).to_have_text(KINDS["text"][0])
    expect(page.get_by_text("Read as text,")).to_be_visible()
    chooser.select_option("HTML")
    expect(page.get_by_text("Read as HTML,")).to_be_visible()
    expect(text_of(page)).not_to_contain_text("robot")


def test_another_model_classifies_what_is_in_the_field_now(page, field):
    field.fill(ROBOT)
    button(page, "Classify").click()
    expect(heading(page, "Robotics")).to_be_visible()
    field.fill(LINUX)
    page.get_by_label("Model").select_option("other")
    expect(page.get_by_role("link", name="other@v1")).to_be_visible()
    expect(text_of(page)).to_contain_text("Debian")


def test_an_address_is_fetched_once_and_back_returns_to_its_answer(page, field, sites):
    site = sites.add({"/arm": ROBOT})
    field.fill(url := site.url("/arm"))
    page.get_by_label("Model").select_option("other")
    field.press("Enter")
    page.get_by_role("link", name="other@v1").click()
    expect(heading(page, "Models")).to_be_visible()
    page.go_back()
    expect(text_of(page)).to_contain_text("Servo motors")
    expect(page.get_by_role("link", name=url)).to_be_visible()
    expect(field).to_have_value(url)
    expect(page.get_by_label("Model")).to_have_value("other")
    assert site.paths() == ["/arm"]


def test_an_address_in_a_link_from_elsewhere_is_not_fetched_unasked(page, service, sites):
    site = sites.add({"/arm": ROBOT})
    site.routes["/"] = f"<a href='{service.url}/ui/classify?url={site.url('/arm')}'>Go</a>"
    page.goto(site.url())
    page.get_by_role("link").click()
    expect(page.get_by_label("Web addresses")).to_have_value(site.url("/arm"))
    button(page, "Classify").click()
    expect(heading(page, "Robotics")).to_be_visible()
    assert site.paths().count("/arm") == 1


def test_a_dropped_file_is_read_in_its_own_encoding(page, field):
    content = list(f"<meta charset=latin-1>{ROBOT}".encode("latin-1"))
    transfer = page.evaluate_handle(
        """bytes => {
            const transfer = new DataTransfer();
            transfer.items.add(new File([new Uint8Array(bytes)], "arm.html", {type: "text/html"}));
            return transfer;
        }""",
        content,
    )
    field.dispatch_event("drop", {"dataTransfer": transfer})
    expect(text_of(page)).to_contain_text("café")
    expect(page.locator("#answer").get_by_text("arm.html")).to_be_visible()


def test_a_text_file_is_read_whole_in_its_own_encoding_and_outlasts_a_reload(page, field):
    for name, text, encoding in (
        ("a.txt", "ロボットの腕はサーボモーターで動きます。センサーも使います。", "cp932"),
        ("b.txt", "Ο βραχίονας του ρομπότ κινείται με κινητήρες και αισθητήρες.", "cp1253"),
        ("c.md", KINDS["text"][0], "utf-16"),
    ):
        choose_file(page, name, text.encode(encoding))
        expect(text_of(page)).to_have_text(text)
    page.reload()
    expect(page.get_by_text("Read as plain text,")).to_be_visible()
    page.get_by_label("Model").select_option("other")
    expect(page.get_by_role("link", name="other@v1")).to_be_visible()
    expect(text_of(page)).to_have_text(text)


def test_a_file_that_is_no_page_is_refused_and_unknown_words_are_uncertain(page, field):
    page.set_viewport_size({"width": 360, "height": 560})
    choose_file(page, "a.html", PDF)
    expect(page.get_by_role("alert").get_by_role("paragraph")).to_be_in_viewport()
    expect(page.get_by_role("alert")).not_to_contain_text("not_html")

    field.fill("zebras graze")
    button(page, "Classify").click()
    expect(page.get_by_text("uncertain", exact=True)).to_be_visible()
    expect(page.get_by_text("The model knows too few of the page’s words")).to_be_visible()


def test_the_other_pages_say_what_is_missing(page, service):
    for path in ("/", "/ui/review", "/ui/corpora"):
        page.goto(service.url + path)
        expect(heading(page, "This service has only model files")).to_be_visible()
    page.goto(f"{service.url}/?source=web")
    expect(page.get_by_text(re.compile("CLASSIFICOOGLE_SEARXNG_URL"))).to_be_visible()
    page.goto(f"{service.url}/ui/models")
    expect(page.get_by_text("similarities, not probabilities")).to_be_visible()
    expect(button(page, "Train a model")).to_have_count(0)
