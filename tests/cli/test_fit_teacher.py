import threading
from collections import Counter

import pytest

from classificoogle import load_model
from tests.support.cli import PATIENCE, started
from tests.support.corpora import write_jsonl
from tests.support.crawl import crawl_pages, topic_of
from tests.support.teacher import LoopbackTeacher
from tests.support.topics import WORDS


@pytest.fixture
def server():
    with LoopbackTeacher(topic_of) as running:
        yield running


@pytest.fixture
def command(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_jsonl(tmp_path / "a.jsonl", [{"url": p.url, "text": p.text} for p in crawl_pages(160)])
    (tmp_path / "names.txt").write_text("\n".join(WORDS))
    (tmp_path / "rubric.txt").write_text("Score from 0 to 5 how much it is about soup.")
    return ["fit", tmp_path / "a.jsonl", "--output", tmp_path / "a.model"]


def test_killed_in_mid_round_and_run_again_it_asks_no_page_twice_but_those_in_flight(
    cli, command, server, tmp_path
):
    in_flight, stalled, killed = [], threading.Event(), threading.Event()

    def stalling(asked):
        if server.asked.index(asked) >= 60 and not killed.is_set():
            in_flight.append(asked.url)
            if len(in_flight) >= 4:
                stalled.set()
            killed.wait(PATIENCE)
        return topic_of(asked)

    server.answer = stalling
    arguments = [*command, "--categories", tmp_path / "names.txt", "--teacher", 80]
    env = server.settings | {"CLASSIFICOOGLE_LLM_CONCURRENCY": "4"}
    with started(*arguments, env=env):
        assert stalled.wait(PATIENCE)
    killed.set()
    said = cli(*arguments, env=env).stderr
    times = Counter(server.urls())
    assert len(times) == 80
    assert {url for url in times if times[url] > 1} == set(in_flight)
    assert "Asked about 50 pages. Agreement with the teacher: " in said
    assert "80 pages: 20 now, for 2,000 input and 140 output tokens, and 60 in earlier" in said
    assert f"80 of its pages are model-labelled, by {server.model}." in said
    assert "accura" not in said.lower()
    model = load_model(tmp_path / "a.model")
    assert model.classify(text="violin and piano sonata").category == "Music"
    assert [each["asked"] for each in model.info.teacher["rounds"]] == [50, 80]


def test_a_rubric_gives_a_model_of_scores(cli, command, server, tmp_path):
    server.answer = lambda asked: 5 * (topic_of(asked) == "Cooking")
    done = cli(
        *command, "--rubric", "rubric.txt", "--teacher", 60, env=server.settings, cwd=tmp_path
    )
    assert "Agreement with the teacher: rank correlation 0." in done.stderr
    model = load_model(tmp_path / "a.model")
    assert model.classify(text=WORDS["Cooking"]).score > 3 > model.classify(text="jib keel").score
    assert model.info.evaluation is None


def test_a_dry_run_shows_a_real_prompt_and_sends_nothing(cli, command, server, tmp_path):
    arguments = [*command, "--categories", "names.txt", "--teacher", 50, "--dry-run"]
    for env in ({}, server.settings):
        done = cli(*arguments, "--multi-label", env=env, cwd=tmp_path)
        assert all(part in done.stdout for part in ("Sailing", '"categories"', "URL: http://site"))
        assert "It would ask about 50 pages" in done.stderr
    assert not server.asked
    assert not (tmp_path / "a.model").exists()


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        ("--teacher 5", "one of the options --categories and --rubric"),
        ("--teacher 5 --categories names.txt --rubric rubric.txt", "one of the options"),
        ("--rubric rubric.txt", "--rubric needs --teacher"),
        ("--teacher 5 --rubric rubric.txt --method centroid", "learns no score"),
        ("--teacher 5 --rubric rubric.txt --encoder ./absent", "absent"),
        ("--teacher 5 --rubric rubric.txt --output names.txt/a.model", "names.txt"),
    ],
)
def test_what_would_fail_later_fails_before_anything_is_paid(
    cli, command, server, tmp_path, arguments, said
):
    start = command[:2] if "--output" in arguments else command
    done = cli(*start, *arguments.split(), env=server.settings, cwd=tmp_path, check=False)
    assert done.returncode
    assert said in done.stderr
    assert not server.asked
