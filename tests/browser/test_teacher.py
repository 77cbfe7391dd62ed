"""From unlabelled pages through a language model to a reviewed student, in the web pages."""

from playwright.sync_api import expect

from tests.support.browser import button, figure, fits_a_phone, heading, link, results
from tests.support.pages import topic_pages, unlabelled
from tests.support.service import problem, running_service
from tests.support.teacher import LoopbackTeacher, topic_asked
from tests.support.topics import stock

MODEL_LABELLED = "model-labelled by"


def test_without_a_teacher_it_says_how_to_set_one(page, engine):
    stock(engine, "pages", unlabelled(topic_pages(1)))
    with running_service() as service:
        page.goto(f"{service.url}/ui/label?corpus=pages")
        expect(page.get_by_text("CLASSIFICOOGLE_LLM_URL=")).to_be_visible()
        refused = service.post("/corpora/pages/label", json={"categories": "general"})
        assert problem(refused) == (409, "no_teacher")


def test_asking_training_and_deciding_a_difference(page, engine):
    def answer(asked):
        return "Baking" if "robots0." in asked.url else topic_asked(asked)

    stock(engine, "pages", unlabelled(topic_pages(8)))
    with (
        LoopbackTeacher(answer, model="<b>big") as server,
        running_service(env=server.settings) as service,
    ):
        page.goto(f"{service.url}/ui/corpus?corpus=pages")
        link(page, "Let a language model label pages").click()
        page.get_by_label("Your categories").fill("Robots: arms, drones")
        button(page, "See what would be sent").click()
        expect(page.get_by_role("region", name="Prompt")).to_contain_text('"Robots": arms, drones')
        page.get_by_label("Your categories").fill("Robots: machines\nBaking\nSailing")
        button(page, "See what would be sent").click()
        expect(page.get_by_role("region", name="Prompt")).to_contain_text('"Robots": machines')
        expect(page.get_by_text(f"<b>big at {server.url.split('/')[2]}")).to_be_visible()
        assert (server.asked, fits_a_phone(page)) == ([], True)
        page.get_by_label("Most pages to ask about").fill("30")
        expect(button(page, "Send 24 pages")).to_be_hidden()
        button(page, "See what would be sent").click()
        button(page, "Send 24 pages").click()
        expect(figure(page, "Pages asked about")).to_have_text("24")
        expect(page.get_by_role("list", name="Agreement after each round")).to_contain_text("96%")

        button(page, "Train a model").click()
        button(page, "Start training").click()
        link(page, "See how it does").click()
        expect(figure(page, "Agreement with the teacher")).to_have_text("96%")
        expect(figure(page, "Accuracy")).to_have_count(0)
        page.goto(f"{service.url}/?corpus=pages&q=flour")
        expect(results(page).first).to_contain_text(f"{MODEL_LABELLED} <b>big")

        page.goto(f"{service.url}/ui/review?corpus=pages")
        button(page, "Models differ").click()
        expect(page.get_by_text("Baking by <b>big. Your model")).to_contain_text("says Robots")
        assert fits_a_phone(page)
        page.get_by_role("button", name="Robots suggested").click()
        expect(heading(page, "The models differ on no page")).to_be_visible()
        page.goto(f"{service.url}/ui/page?corpus=pages&id=Robots-0")
        expect(page.get_by_text("<b>big said: Baking")).to_be_visible()
        button(page, "Withdraw").click()
        expect(page.get_by_text(MODEL_LABELLED)).to_be_visible()

        page.goto(f"{service.url}/ui/label?corpus=pages")
        expect(page.get_by_label("Your categories")).to_have_value(
            "Robots: machines\nBaking\nSailing"
        )
        button(page, "Drop them…").click()
        button(page, "Drop").click()
        expect(figure(page, "Unlabelled")).to_have_text("24")
