import pytest

import classificoogle
from tests.support.crawl import crawl_pages, topic_of
from tests.support.teacher import LoopbackTeacher
from tests.support.topics import WORDS

PAGES = crawl_pages(30)
TEXTS, URLS = [page.text for page in PAGES], [page.url for page in PAGES]


def test_a_teacher_labels_the_pages_and_a_category_that_it_never_gives_is_noted(tmp_path):
    with LoopbackTeacher(topic_of) as server:
        teacher = server.teacher(24, api_key="sk-not-for-the-model")
        model = classificoogle.fit(TEXTS, None, URLS, categories=[*WORDS, "Golf"], teacher=teacher)
    assert len(server.asked) == 24
    assert model.classify(text="anchor, keel and mast").category == "Sailing"
    assert "Left out, as they got too few pages: 'Golf'." in model.notes
    model.save(tmp_path / "a.model")
    assert classificoogle.load_model(tmp_path / "a.model").info.teacher == model.info.teacher
    assert "sk-not" not in str(model.info)


def test_one_category_is_told_from_none_of_these():
    with LoopbackTeacher(lambda asked: "Sailing" * (topic_of(asked) == "Sailing")) as server:
        model = classificoogle.fit(
            TEXTS, None, URLS, categories=["Sailing"], teacher=server.teacher(24)
        )
    assert model.classify(text="anchor, keel and mast").category == "Sailing"
    assert model.classify(text="flour, dough and yeast").category == "None of these"


def test_a_teacher_that_gives_one_score_to_all_is_reported_with_what_it_cost():
    error = pytest.raises(classificoogle.ClassificoogleError, match=r"about 10 pages.*the score 3")
    with LoopbackTeacher(lambda _: 3) as server, error:
        classificoogle.fit(TEXTS, rubric="From 0 to 5.", teacher=server.teacher(10))


def test_a_teacher_that_finds_no_category_is_reported_with_what_it_cost():
    error = pytest.raises(classificoogle.ClassificoogleError, match=r"for 10\. .*Check your list")
    with LoopbackTeacher(lambda _: "") as server, error:
        classificoogle.fit(TEXTS, categories=list(WORDS), teacher=server.teacher(10))


@pytest.mark.parametrize(
    "options", [{"rubric": "From 0 to 5."}, {"teacher": 100, "categories": list(WORDS)}]
)
def test_options_that_do_not_go_together_are_refused(options):
    with pytest.raises(classificoogle.ClassificoogleError, match="teacher"):
        classificoogle.fit(TEXTS, **options)
