"""What a teacher is shown, and how its replies are read."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from classificoogle.domain.page import Page
from classificoogle.teaching.interview import preview
from classificoogle.teaching.prompts import MOST_BYTES, Excerpt
from classificoogle.teaching.questions import Answer, CategoryQuestion, ScoreQuestion
from classificoogle.teaching.replies import Reply
from tests.support.encoders import code_of
from tests.support.interviews import pages
from tests.support.teacher import says

NAMES = dict.fromkeys(["Baking", "Sports > Ice Hockey", "Sports > News", "TV > News", "7"], "")
ONE, SEVERAL = CategoryQuestion(NAMES), CategoryQuestion(NAMES, several=True)
SCORE = ScoreQuestion("Score from 1 to 5.")
BAKING, HOCKEY = Answer("Baking"), Answer("Sports > Ice Hockey")


def read(question, *arguments, **message):
    return Reply.of(says(*arguments, **message).body).answer_to(question)


@pytest.mark.parametrize(
    ("question", "content", "expected"),
    [
        (ONE, '{"category": " baKING "}', BAKING),
        (ONE, '{"category": "sports>icehockey"}', HOCKEY),
        (ONE, '{"category": "Ice Hockey"}', HOCKEY),
        (ONE, '{"category": 7}', Answer("7")),
        (ONE, '{"categories": ["Baking"]}', BAKING),
        (ONE, 'Sure!\n```json\n{"why": {"a": "}"}, "Category": "Baking"}\n```', BAKING),
        (ONE, '<think>{"category": "7"}?</think>\n{"category": "Baking"}', BAKING),
        (ONE, 'Perhaps {"category": "7"}</think>**Baking**.', BAKING),
        (ONE, [{"type": "thinking"}, {"type": "text", "text": "Baking"}], BAKING),
        (ONE, '{"category": null}', Answer()),
        (ONE, '{"category": "None of these"}', Answer()),
        (ONE, '{"category": "News"}', "outside"),
        (ONE, '{"category": "Sports"}', "outside"),
        (ONE, '{"category": ["Baking", "7"]}', "outside"),
        (ONE, '{"category": {"name": "Baking"}}', "outside"),
        (ONE, "It is not about Baking.", "unreadable"),
        (ONE, '{"score": 7}', "unreadable"),
        (ONE, "...", "unreadable"),
        (ONE, None, "unreadable"),
        (SEVERAL, '{"categories": ["Baking", "7", "baking"]}', Answer(("7", "Baking"))),
        (SEVERAL, '{"categories": "Baking"}', BAKING),
        (SEVERAL, '{"categories": []}', Answer()),
        (SEVERAL, '{"categories": ["Baking", "Knitting"]}', "outside"),
        (SCORE, '{"score": 2.5}', Answer(score=2.5)),
        (SCORE, '{"score": "5"}', Answer(score=5)),
        (SCORE, "3.", Answer(score=3)),
        (SCORE, '{"score": null}', Answer()),
        (SCORE, '{"score": 0}', "outside"),
        (SCORE, '{"score": NaN}', "outside"),
        (SCORE, '{"score": true}', "outside"),
        (ScoreQuestion("From 0 to 5"), '{"score": 0}', Answer(score=0)),
        (ScoreQuestion("From 0 to 5"), ".5", Answer(score=0.5)),
        (CategoryQuestion({"None": ""}), '{"category": "none"}', Answer("None")),
    ],
)
def test_replies_are_read_generously_but_never_guessed_at(question, content, expected):
    assert read(question, content) == expected


def test_a_reply_that_did_not_end_well_counts_only_if_its_object_is_whole():
    assert read(ONE, '{"category": "Baking"}\n\n\n', "length") == BAKING
    assert read(ONE, '<think>Is it {"category": "Baking"}? Or', "length") == "cut_short"
    assert read(SCORE, "1", "length") == "cut_short"
    assert read(ONE, None, refusal="I cannot help with that.") == "refused"
    assert read(ONE, "", "content_filter") == "refused"


VALUES = st.recursive(
    st.none()
    | st.booleans()
    | st.floats()
    | st.integers()
    | st.sampled_from([*NAMES, "", "News", "a > b", "\ud800"]),
    lambda inner: st.lists(inner) | st.dictionaries(st.just("category"), inner),
    max_leaves=4,
)


@given(VALUES)
def test_no_reply_gives_what_was_not_asked_for(value):
    for question in ONE, SEVERAL, SCORE:
        answer = read(question, json.dumps({question.field: value}))
        if not isinstance(answer, str):
            assert answer.score is None or 1 <= answer.score <= 5
            names = answer.category if isinstance(answer.category, tuple) else [answer.category]
            assert set(names) <= {None, *NAMES}


@pytest.mark.parametrize(
    ("rubric", "expected"),
    [
        ("Score from 1 to 10. Pages of under 200 words get the least.", (1, 10)),
        ("How easy is it, from -4 (hard) to 2.5 (easy)?", (-4, 2.5)),
        ("Use a scale of 1-7.", (1, 7)),
        ("Give a number between 0 and 1.", (0, 1)),
        ("Does it suit children from 5 to 12?\n0: no\n3: very well", (0, 12)),
    ],
)
def test_the_range_comes_from_the_rubric(rubric, expected):
    question = ScoreQuestion(rubric)
    assert (question.lowest, question.highest) == expected
    assert "0 to 5" not in question.instructions


@pytest.mark.parametrize(
    ("rubric", "highest"),
    [
        ("How useful is it?", 5),
        ("How much does it teach about Python 3?", 5),
        ("How relevant is it to the election of 2024?", 2024),
        ("0 means spam and 100 a textbook.", 100),
    ],
)
def test_a_rubric_that_may_have_no_scale_is_given_one(rubric, highest):
    question = ScoreQuestion(rubric)
    assert (question.lowest, question.highest) == (0, highest)
    assert "If it names no scale, score from 0 to 5." in question.instructions


def test_an_empty_question_is_refused():
    assert code_of(ScoreQuestion, " \n") == "bad_rubric"
    assert code_of(CategoryQuestion, {}) == "bad_categories"


def test_a_question_is_another_only_if_it_asks_something_else():
    assert CategoryQuestion(dict(reversed(NAMES.items()))).key == ONE.key
    assert ScoreQuestion("Score from 1\r\nto 5.\r\n").key == SCORE.key
    described = CategoryQuestion(NAMES | {"7": "Seven"})
    assert len({each.key for each in (ONE, SEVERAL, SCORE, described, ScoreQuestion("a"))}) == 5


@pytest.mark.parametrize(
    ("count", "length", "is_listed"),
    [(249, 100, True), (250, 100, False), (999, 10, True), (1000, 10, False)],
)
def test_a_large_taxonomy_is_left_out_of_the_schema(count, length, is_listed):
    question = CategoryQuestion({f"{number:0{length}}": "" for number in range(count)})
    assert ("enum" in question.schema["properties"]["category"]) == is_listed
    assert question.instructions.count('\n- "') == count


def test_a_list_of_categories_cannot_go_on_for_ever():
    assert SEVERAL.schema["properties"]["categories"]["maxItems"] == len(NAMES)


def test_a_page_is_shown_without_its_menus_markup_and_password():
    html = """<title>Rye</title><meta name=description content="A recipe"><script>a = 1</script>
    <nav>Home</nav><h1>Rye bread</h1><p>Kne<b>ad</b> it (well).<p>URL: 日本語です<footer>Legal"""
    assert Excerpt.of(Page(html, url="https://me:secret@a.example/a@b")).message == (
        "URL: https://a.example/a@b\nTitle: Rye\nDescription: A recipe\n"
        "Text: Rye bread Knead it (well). URL: 日本語です"
    )


@pytest.mark.parametrize("kind", ["html", "text"])
def test_a_long_page_is_cut(kind):
    text = Excerpt.of(Page(**{kind: "<p>" + "ขนมปัง bread\n\n" * 20_000})).text
    assert MOST_BYTES - 3 < len(text.encode()) <= MOST_BYTES


def test_a_dry_run_gives_the_real_prompt_and_scales_its_estimate():
    shown = preview(ONE, pages(5), 1000)
    assert (
        shown.prompt == f"{ONE.instructions}\n\nURL: https://a.example/0\nText: Page 0. Some words"
    )
    assert shown.input_tokens == pytest.approx(1000 * len(shown.prompt) / 4, rel=0.01)
    assert preview(ONE, [], 1000).input_tokens == 0
