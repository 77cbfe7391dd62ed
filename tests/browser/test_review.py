import re

import pytest
from playwright.sync_api import expect

from tests.support.browser import button, delayed, fits_a_phone, heading, results
from tests.support.service import running_service, under_load
from tests.support.topics import WORDS, stock, topic_page, topic_pages

BEES = "hive honey queen swarm nectar pollen wax drone comb apiary"


@pytest.fixture(scope="module")
def service(module_engine):
    bees = [topic_page(f"Bees {number}", BEES) for number in range(4)]
    stock(module_engine, "topics", topic_pages() + bees, "linear")
    mislabelled = topic_page("Sea shanty", WORDS["Music"], "Sailing")
    unlabelled = [topic_page(f"Unknown {number}", WORDS["Cooking"]) for number in range(22)]
    stock(module_engine, "other", [*topic_pages(), mislabelled, *unlabelled], "centroid")
    with running_service("topics", workers=2) as service:
        yield service


def left(page, number):
    return page.get_by_text(re.compile(f"^{number} pages? left$"))


def labels(service, corpus):
    return service.get(f"/corpora/{corpus}").json()["categories"]


def test_correct_retrain_see_the_change_and_roll_back(page, service):
    page.goto(f"{service.url}/?q=bees")
    expect(results(page).locator(".chip")).to_have_text([re.compile("|".join(WORDS))] * 4)

    page.get_by_role("link", name="Review").click()
    for number, keys in ((4, "/Beekeeping\n"), (3, "/beekeeping\n"), (2, "/BEEKEEPING\n")):
        expect(left(page, number)).to_be_visible()
        page.keyboard.type(keys)
    expect(page.get_by_text("3 answers await training")).to_be_visible()
    assert labels(service, "topics")["Beekeeping"] == 3

    with delayed(page, "**/jobs/*"):
        button(page, "Retrain topics").click()
        expect(page.get_by_role("progressbar", name="Training topics")).to_be_visible()
    expect(page.get_by_role("link", name="See how it does")).to_be_visible()
    page.reload()
    expect(page.locator("#choices button").first).to_contain_text("Beekeeping")

    # The fourth page, which nobody corrected, has changed too.
    page.goto(f"{service.url}/?q=bees")
    expect(results(page).locator(".chip")).to_have_text(["Beekeeping"] * 4)
    expect(results(page).filter(has_text="corrected")).to_have_count(3)

    page.get_by_role("link", name="Models").click()
    bees = page.get_by_role("region", name="Categories").get_by_role("row", name="Beekeeping")
    expect(bees).to_contain_text(re.compile(BEES.replace(" ", "|")))
    with under_load(service, clients=1) as responses:
        button(page, "Roll back").click()
        expect(bees).to_have_count(0)
    assert {response.status_code for response in responses} == {200}
    assert service.post("/classify", json={"text": BEES}).json()["category"] != "Beekeeping"

    page.get_by_role("navigation", name="Models").get_by_role("link").filter(
        has_text="linear"
    ).first.click()
    button(page, "Switch to this version").click()
    expect(button(page, "Roll back")).to_be_visible()
    assert service.post("/classify", json={"text": BEES}).json()["category"] == "Beekeeping"


def test_one_key_accepts_corrects_skips_or_undoes(page, service):
    before = labels(service, "other")
    page.goto(f"{service.url}/ui/review?corpus=other")
    expect(left(page, 22)).to_be_visible()
    expect(
        page.get_by_text(re.compile(r"best guess is Cooking \(similarity 0\.\d\d\)"))
    ).to_be_visible()
    title = page.get_by_role("article").get_by_role("heading")
    seen = []
    for number, key in zip(range(21, 0, -1), "1s2" + "s" * 18, strict=True):
        seen.append(title.inner_text())
        page.keyboard.press(key)
        expect(left(page, number)).to_be_visible()
    assert len({*seen, title.inner_text()}) == 22  # None came twice, past the first batch too.
    added = {name: count - before[name] for name, count in labels(service, "other").items()}
    assert (added.pop("Cooking"), sorted(added.values())) == (1, [0, 1])

    page.keyboard.press("u")
    expect(title).to_have_text(seen[2])
    assert labels(service, "other") == before | {"Cooking": before["Cooking"] + 1}
    assert fits_a_phone(page)


def test_a_wrong_label_is_found_and_can_be_corrected_and_restored(page, service):
    page.goto(f"{service.url}/ui/review?corpus=other")
    button(page, "Likely wrong labels").click()
    expect(heading(page, "Sea shanty")).to_be_visible()
    expect(button(page, "Sailing keep its label")).to_be_visible()
    button(page, "Music suggested").click()
    expect(heading(page, "No label looks wrong")).to_be_visible()

    page.goto(f"{service.url}/ui/page?corpus=other&id=Sea+shanty")
    expect(page.get_by_text("Corrected to Music")).to_be_visible()
    button(page, "Withdraw").click()
    expect(page.get_by_text("Labelled Sailing")).to_be_visible()
