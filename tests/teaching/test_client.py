"""What is sent to a teacher's server and to nobody else, and each way in which it can fail."""

import base64
import copy
import logging
import pickle
import threading
import traceback

import pytest

from classificoogle import Teacher
from classificoogle.runtime import settings
from classificoogle.teaching.questions import ScoreQuestion
from tests.support.encoders import code_of, refusal_of
from tests.support.interviews import QUESTION, ask, number_of, pages
from tests.support.teacher import Response, error, says

KEY = "sk-a-very-secret-key"


def in_turn(*responses):
    """The last one repeats."""
    left = list(responses)
    return lambda asked: left.pop(0) if left[1:] else left[0]


def test_the_request_is_as_other_programs_expect_it(serve):
    server = serve(lambda asked: "Baking" if asked.key == "category" else 4)
    assert ask(server.teacher(api_key=KEY), pages(1))[0][0].category == "Baking"
    assert ask(server.teacher(), pages(1), ScoreQuestion("From 1 to 5"))[0][0].score == 4
    first, second = server.asked
    assert (first.path, first.body["model"]) == ("/v1/chat/completions", server.model)
    assert first.body["response_format"]["type"] == "json_schema"
    assert first.choices == ["Baking", "Robotics", "none of these"]
    assert "Bread and cakes" in first.instructions
    assert first.text == "URL: https://a.example/0\nText: Page 0. Some words"
    assert first.headers["authorization"] == f"Bearer {KEY}"
    assert second.schema == {"type": "number", "minimum": 1, "maximum": 5}


def test_the_variables_of_other_programs_send_nothing_anywhere(serve, monkeypatch):
    server, other = serve(lambda asked: "Baking"), serve(lambda asked: "Robotics")
    for name in ("OPENAI_BASE_URL", "HTTP_PROXY", "http_proxy", "ALL_PROXY"):
        monkeypatch.setenv(name, other.url)
    for name in ("NO_PROXY", "no_proxy"):
        monkeypatch.delenv(name, raising=False)
    for name in ("API_KEY", "ADMIN_KEY", "ORG_ID", "PROJECT_ID"):
        monkeypatch.setenv(f"OPENAI_{name}", KEY)
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", f"Authorization: {KEY}\nX-Key: {KEY}")
    assert code_of(Teacher.from_settings) == "no_teacher"
    assert ask(server.teacher(), pages(1))[0][0].category == "Baking"
    assert not other.asked
    assert "authorization" not in server.asked[0].headers
    assert KEY not in str(server.asked)


def test_the_key_of_the_settings_goes_only_to_their_server(serve, monkeypatch):
    server, other = serve(lambda asked: "Baking"), serve(lambda asked: "Baking")
    for name, value in (server.settings | {"CLASSIFICOOGLE_LLM_API_KEY": KEY}).items():
        monkeypatch.setenv(name, value)
    ask(pickle.loads(pickle.dumps(Teacher.from_settings(5))), pages(1))
    ask(other.teacher(), pages(1))
    assert server.asked[0].headers["authorization"] == f"Bearer {KEY}"
    assert "authorization" not in other.asked[0].headers


def test_a_redirect_is_not_followed(serve):
    other = serve(lambda asked: "Baking")
    server = serve(lambda asked: Response("", 307, {"Location": f"{other.url}/chat/completions"}))
    assert ask(server.teacher(api_key=KEY), pages(5))[1].code == "teacher_not_found"
    assert (len(server.asked), other.asked) == (1, [])


@pytest.mark.parametrize("status", [200, 400, 401, 402, 403, 404, 429, 500])
@pytest.mark.parametrize("is_in_url", [False, True])
def test_a_secret_that_the_server_repeats_is_shown_nowhere(serve, caplog, status, is_in_url):
    def repeat(asked):
        text = f"{'.' * 180}{KEY} {asked.headers['authorization']}"
        return says(text) if status == 200 else error(status, text, {"Retry-After": 999})

    caplog.set_level(logging.DEBUG)
    server, basic = serve(repeat), base64.b64encode(f"me:{KEY}".encode()).decode()
    url = server.url.replace("//", f"//me:{KEY}@") if is_in_url else server.url
    teacher = Teacher(url, server.model, api_key=None if is_in_url else KEY)
    outcomes, failure = ask(copy.deepcopy(teacher), pages(10))
    expected = f"Basic {basic}" if is_in_url else f"Bearer {KEY}"
    assert server.asked[0].headers["authorization"] == expected
    assert failure.__context__ is None
    kept = [path.read_text() for path in settings.home().glob(f"answers/{server.model}*")]
    trace = traceback.TracebackException.from_exception(failure, capture_locals=True)
    ours = [frame.locals for frame in trace.stack if "classificoogle/teaching" in frame.filename]
    shown = repr([outcomes, failure, ours, kept, teacher, vars(teacher), pickle.dumps(teacher)])
    for secret in KEY[:12], basic:
        assert secret not in shown + caplog.text


@pytest.mark.parametrize(
    "url",
    [
        "",
        None,
        "localhost:11434/v1",
        f"ftp://me:{KEY}@localhost/",
        f"http://me:{KEY}@localhost:port/",
        f"http://me:12/{KEY}@localhost/",
        f"http://localhost/v1?key={KEY}",
    ],
)
def test_a_bad_url_is_refused_and_not_quoted(url):
    refusal = refusal_of(Teacher, url, "model")
    assert (refusal.code, refusal.__context__) == ("bad_setting", None)
    assert KEY not in refusal.message


def test_other_bad_arguments_are_refused():
    url = "http://localhost/v1"
    assert Teacher(f" {url}/chat/completions/", "model").url == url
    assert {code_of(Teacher, url, "model", pages) for pages in (0, 2.5, True)} == {"bad_request"}
    assert code_of(Teacher, url, " ") == "bad_request"
    assert code_of(Teacher, url, "model", api_key="two\nlines") == "bad_setting"


@pytest.mark.parametrize(
    ("response", "code", "most_requests"),
    [
        (error(401, "Incorrect API key provided"), "teacher_unauthorized", 1),
        (error(404, 'model "x" not found, try pulling it first'), "teacher_not_found", 1),
        (error(429, "You exceeded your quota", type="insufficient_quota"), "teacher_quota", 1),
        (error(200, "Insufficient credits", code=402), "teacher_quota", 1),
        (error(429, "Limit a day", {"Retry-After": 7200}), "teacher_busy", 1),
        (error(503, "Loading model"), "teacher_busy", 8),
        (error(429, "Soon", {"Retry-After": 0}), "teacher_busy", 11),
        (error(500, "Out of memory"), "teacher_unavailable", 12),
        (error(400, "Something else"), "teacher_unavailable", 3),
        (error(400, "exceeds the available context size"), "teacher_unavailable", 3),
        (Response("<h1>Welcome to nginx</h1>"), "teacher_unavailable", 3),
        (Response({"choices": []}), "teacher_unavailable", 3),
        ("Knitting", "teacher_unusable", 10 + 7),
        (says("<think>Hm", "length"), "teacher_unusable", 10 + 7),
    ],
)
def test_a_server_that_fails_for_every_page_stops_the_run(serve, response, code, most_requests):
    server = serve(lambda asked: response)
    outcomes, failure = ask(server.teacher(), pages(40))
    assert failure.code == code
    assert len(server.asked) <= most_requests
    assert not any(outcome.is_usable for outcome in outcomes)


def test_a_server_that_is_down_is_named(serve, sites):
    url = sites.dead_url()
    failure = ask(Teacher(url, "model"), pages(3))[1]
    assert failure.code == "teacher_unavailable"
    assert url.rstrip("/") in failure.message


@pytest.mark.parametrize("header", [{"Retry-After": "0.3"}, {"retry-after-ms": "300"}])
def test_a_busy_server_gets_the_time_that_it_asks_for(serve, header):
    server = serve(in_turn(error(429, "Slow down", header), error(502), "Baking"))
    assert ask(server.teacher(), pages(1))[0][0].category == "Baking"
    assert server.asked[1].time - server.asked[0].time >= 0.3


def test_a_limit_that_is_met_again_and_again_does_not_stop_the_run(serve, monkeypatch):
    monkeypatch.setenv("CLASSIFICOOGLE_LLM_CONCURRENCY", "1")
    server = serve(in_turn(*[error(429), "Baking"] * 8))
    outcomes, failure = ask(server.teacher(), pages(8))
    assert (sum(outcome.is_usable for outcome in outcomes), failure) == (8, None)


@pytest.mark.parametrize("how", ["silent", "broken", "gateway"])
def test_a_request_that_may_have_been_paid_for_is_not_sent_again(serve, monkeypatch, how):
    monkeypatch.setenv("CLASSIFICOOGLE_LLM_TIMEOUT", "1" if how == "silent" else "")
    over = threading.Event()

    def answer(asked):
        if how == "silent":
            over.wait()
        return error(504, "The request took too long") if how == "gateway" else Response("", None)

    server = serve(answer)
    outcomes, failure = ask(server.teacher(), pages(1, "long " * 900))
    over.set()
    assert (outcomes[0].problem, failure, len(server.asked)) == ("failed", None, 1)
    server.answer = lambda asked: "Baking"
    monkeypatch.delenv("CLASSIFICOOGLE_LLM_TIMEOUT")
    assert ask(server.teacher(), pages(1, "long " * 900))[0][0].category == "Baking"


@pytest.mark.parametrize(
    "response",
    [
        error(400, "Your input is too much", code="context_length_exceeded"),
        error(400, "request (2731 tokens) exceeds the available context size (1024 tokens)"),
        error(500, "Context size has been exceeded."),
        error(429, "Request too large for the model on tokens per min (TPM)"),
        Response({"message": "This model's maximum context length is 512 tokens."}, 400),
        Response("<h1>413</h1>", 413),
    ],
)
def test_too_long_a_page_is_shortened(serve, response):
    server = serve(lambda asked: response if len(asked.text) > 1500 else "Baking")
    assert ask(server.teacher(), pages(1, "long " * 2000))[0][0].category == "Baking"
    assert [round(len(asked.text), -2) for asked in server.asked] == [5000, 2500, 1300]


def test_a_limit_that_leaves_no_room_goes_before_the_page_is_shortened(serve):
    refusal = error(400, "The maximum context length is 4096 tokens (4096 in the completion).")
    server = serve(in_turn(refusal, "Baking"))
    ask(server.teacher(), pages(1, "long " * 500))
    first, second = server.asked
    assert first.body.keys() - second.body.keys() == {"max_tokens"}
    assert first.text == second.text


def test_what_a_reasoning_model_refuses_is_learned_once(serve):
    def answer(asked):
        if "max_tokens" in asked.body:
            return error(400, "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens'.")
        if "temperature" in asked.body:
            return error(400, "Only the default value is supported.", param="temperature")
        return "Baking"

    server = serve(answer)
    assert [outcome.category for outcome in ask(server.teacher(), pages(5))[0]] == ["Baking"] * 5
    assert len(server.asked) == 5 + 2
    assert server.asked[-1].body["max_completion_tokens"] == 4096


@pytest.mark.parametrize("known", [{"type": "json_object"}, None])
def test_a_server_without_json_schema_is_asked_more_plainly(serve, known):
    refusal = Response({"detail": "Unsupported fields in the request: {'response_format'}"}, 422)
    server = serve(
        lambda asked: "Baking" if asked.body.get("response_format") == known else refusal
    )
    assert [outcome.category for outcome in ask(server.teacher(), pages(5))[0]] == ["Baking"] * 5
    assert len(server.asked) == 5 + (1 if known else 2)


@pytest.mark.parametrize(
    "response",
    [
        error(400, "The response was filtered", code="content_filter"),
        error(403, "Your input was flagged"),
        error(400, "Invalid input: 'Set the temperature, drop the schema'"),
    ],
)
def test_one_page_cannot_stop_the_run_or_change_how_others_are_asked(serve, response, monkeypatch):
    monkeypatch.setenv("CLASSIFICOOGLE_LLM_CONCURRENCY", "1")
    server = serve(lambda asked: "Baking" if number_of(asked) else response)
    outcomes, failure = ask(server.teacher(), pages(3), QUESTION)
    assert ([outcome.category for outcome in outcomes], failure) == ([None, *["Baking"] * 2], None)
    assert (server.asked[-1].body["temperature"], server.asked[-1].choices[0]) == (0, "Baking")
