"""The budget is never passed, and no answer is paid for twice."""

import os
import signal
import subprocess
import sys
import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest

from classificoogle.domain.page import Page
from classificoogle.reading.cleaning import clean
from classificoogle.runtime import settings
from classificoogle.teaching.interview import Interview
from classificoogle.teaching.questions import CategoryQuestion
from tests.support.corpora import ROOT
from tests.support.encoders import code_of
from tests.support.interviews import QUESTION, ask, number_of, pages
from tests.support.teacher import INPUT_TOKENS, OUTPUT_TOKENS, error, says

RUN = """
from classificoogle import Teacher
from tests.support.interviews import ask, pages
ask(Teacher.from_settings(), pages(30))
"""


def kept_file(server):
    (path,) = settings.home().glob(f"answers/{server.model}*.jsonl")
    return path


def held_from(first, release, count=8):
    """A teacher that holds the pages from `first` on, and an event for when it holds `count`."""
    held, is_full = [], threading.Event()

    def answer(asked):
        if number_of(asked) >= first and not release.is_set():
            held.append(asked.url)
            if len(held) == count:
                is_full.set()
            release.wait(120)
        return "Baking"

    return answer, held, is_full


def test_requests_run_side_by_side_and_the_budget_holds_over_rounds(serve):
    together = threading.Barrier(8, timeout=60)
    server = serve(lambda asked: (0 < number_of(asked) < 9 and together.wait(), "Baking")[1])
    interview, some = Interview(server.teacher(pages=12), QUESTION), pages(20)
    rounds = [list(interview.ask(part)) for part in (some[:9], some[9:15], some[15:])]
    assert [sum(each.is_usable for each in outcomes) for outcomes in rounds] == [9, 3, 0]
    assert (len(server.asked), interview.remaining) == (12, 0)
    assert interview.input_tokens == 12 * INPUT_TOKENS
    assert interview.output_tokens == 12 * OUTPUT_TOKENS


def test_a_second_run_pays_for_nothing_and_needs_no_client(serve, monkeypatch):
    answers = ["Baking", None, "Knitting", says(None, refusal="No."), says("{", "length")]
    server = serve(lambda asked: answers[number_of(asked)])
    first, _ = ask(server.teacher(5), pages(9))
    assert [each.problem for each in first] == [None, None, "outside", "refused", "cut_short"]
    assert [each.is_none for each in first] == [False, True, False, False, False]
    monkeypatch.setitem(sys.modules, "classificoogle.teaching.client", None)
    again = Interview(server.teacher(5), QUESTION)
    assert list(again.ask(pages(9))) == [each._replace(reused=True) for each in first]
    assert (len(server.asked), again.input_tokens) == (5, 0)
    assert ask(server.teacher(6), pages(9))[1].code == "extra_missing"


def test_answers_are_kept_by_model_question_and_text(serve):
    server, other = serve(lambda asked: "Baking"), serve(lambda asked: "Baking")
    moved = clean(Page(text="Page 0.  Some words", url="https://b.example/"))[0]
    outcomes, _ = ask(server.teacher(), [*pages(1), moved])
    assert [(each.category, each.reused) for each in outcomes] == [("Baking", n) for n in (0, 1)]
    assert not ask(server.teacher(), pages(1, "Other words"))[0][0].reused
    assert not ask(server.teacher(), pages(1), CategoryQuestion({"Baking": ""}))[0][0].reused
    assert not ask(other.teacher(), pages(1))[0][0].reused


def test_a_spent_quota_stops_the_run_after_the_answers_under_way(serve):
    together, spent = threading.Barrier(8, timeout=60), error(429, code="insufficient_quota")

    def answer(asked):
        if 0 < number_of(asked) < 9:
            together.wait()
        return "Baking" if number_of(asked) < 8 else spent

    server = serve(answer)
    outcomes, failure = ask(server.teacher(), pages(40))
    assert (len(outcomes), failure.code) == (8, "teacher_quota")
    assert len(server.asked) <= 8 + 8
    server.answer = lambda asked: "Baking"
    assert sum(each.reused for each in ask(server.teacher(), pages(10))[0]) == 8


@pytest.mark.parametrize("bad", ["Knitting", error(400)])
def test_a_teacher_that_turns_bad_is_stopped_but_not_one_that_slips(serve, bad):
    server = serve(lambda asked: bad if number_of(asked) >= 30 or number_of(asked) % 2 else None)
    outcomes, failure = ask(server.teacher(), pages(100))
    assert sum(each.is_none for each in outcomes) == 15
    assert failure.code == ("teacher_unusable" if bad == "Knitting" else "teacher_unavailable")
    assert len(server.asked) < 100


def test_pages_that_always_fail_do_not_stop_a_second_run(serve):
    server = serve(lambda asked: error(400) if number_of(asked) % 5 == 4 else "Baking")
    for _ in range(2):
        outcomes, failure = ask(server.teacher(), pages(60))
        assert (sum(each.is_usable for each in outcomes), failure) == (48, None)


@pytest.mark.parametrize("stop", [signal.SIGKILL, signal.SIGINT])
def test_after_a_kill_only_the_pages_in_flight_are_sent_again(serve, stop):
    release = threading.Event()
    answer, held, is_full = held_from(15, release)
    server = serve(answer)
    command, variables = [sys.executable, "-c", RUN], os.environ | server.settings
    with subprocess.Popen(command, env=variables, cwd=ROOT, stderr=subprocess.DEVNULL) as run:
        assert is_full.wait(60)
        run.send_signal(stop)
        assert run.wait(60) == -stop  # While the server still holds its requests.
    release.set()
    assert sum(each.is_usable for each in ask(server.teacher(), pages(30))[0]) == 30
    assert {url for url, count in Counter(server.urls()).items() if count > 1} == set(held)


def test_a_job_is_cancelled_while_it_waits_for_a_busy_server(serve):
    def progress(*_):
        if server.asked:
            raise InterruptedError

    server = serve(lambda asked: error(429, headers={"Retry-After": 290}))
    threads = {each for each in threading.enumerate() if "portal" in each.name}
    with pytest.raises(InterruptedError):
        list(Interview(server.teacher(), QUESTION).ask(pages(3), progress))
    assert {each for each in threading.enumerate() if "portal" in each.name} == threads
    assert len(server.asked) == 1


def test_two_runs_at_once_pay_once(serve):
    release = threading.Event()
    answer, _, is_asking = held_from(0, release, count=1)
    server = serve(answer)
    with ThreadPoolExecutor() as pool:
        first = pool.submit(ask, server.teacher(), pages(10))
        assert is_asking.wait(60)
        second = list(
            Interview(server.teacher(), QUESTION).ask(pages(12), lambda *_: release.set())
        )
    assert (len(first.result()[0]), sum(each.reused for each in second)) == (10, 10)
    assert len(server.asked) == 12


def test_a_torn_line_costs_one_answer_and_a_later_format_is_refused(serve):
    server = serve(lambda asked: "Baking")
    ask(server.teacher(), pages(3))
    path = kept_file(server)
    path.write_bytes(path.read_bytes()[:-9])
    for _ in range(2):
        assert len(ask(server.teacher(), pages(3))[0]) == 3
    assert len(server.asked) == 4
    path.write_text('{"format": 2}\n')
    assert code_of(Interview, server.teacher(), QUESTION) == "unsupported_format"


def test_nothing_is_asked_if_answers_cannot_be_kept(serve, tmp_path, monkeypatch):
    monkeypatch.setenv("CLASSIFICOOGLE_HOME", str(tmp_path))
    (tmp_path / "answers").symlink_to(tmp_path / "unmounted")
    server = serve(lambda asked: "Baking")
    assert (ask(server.teacher(), pages(3))[1].code, server.asked) == ("cannot_write", [])
