import json

import pyarrow.parquet as pq
import pytest

from classificoogle.engine.corpus.store import Corpus
from tests.support.browser import chromium_path
from tests.support.cli import run_cli
from tests.support.script_sites import next_site, starter_texts, twin_lists
from tests.support.service import starter_model

OWN = ("--allow-private-urls", "--delay=0", "--timeout=120")
NEED = "Links that need a browser, since scripts build their pages: {}."


@pytest.fixture(autouse=True)
def _has_browser():
    chromium_path()


def test_only_shells_are_rendered_and_each_gets_the_answer_of_its_static_twin(sites, tmp_path):
    starter_model("topics", "v1").save(model := tmp_path / "topics.model")
    mixed, twins = twin_lists(sites, starter_texts(15))

    plain = run_cli("classify", model, *twins, *mixed[::5], "--json", *OWN)
    answers = list(map(json.loads, plain.stdout.splitlines()))
    assert [each["error"]["code"] for each in answers[15:]] == ["loading_shell"] * 3
    assert NEED.format(3) in plain.stderr

    output = tmp_path / "labelled.parquet"
    done = run_cli("classify", model, *mixed, "--render", "--output", output, *OWN)
    rows = pq.read_table(output).to_pylist()
    assert [row["category"] for row in rows] == [each["category"] for each in answers[:15]]
    assert len({row["category"] for row in rows[::5]}) > 1
    assert [bool(row["rendered"]) for row in rows] == [place % 5 == 0 for place in range(15)]
    assert "Links opened in a browser: 3." in done.stderr


def test_a_second_crawl_with_the_setting_fills_in_the_shells(engine, sites, tmp_path):
    links = tmp_path / "links.txt"
    links.write_text(sites.add(next_site("Rye bread", "Knead the dough well.")).url())
    assert NEED.format(1) in run_cli("crawl", "shops", links, *OWN, check=False).stderr

    done = run_cli("crawl", "shops", links, *OWN, env={"CLASSIFICOOGLE_RENDER": "1"})
    assert "Links opened in a browser: 1." in done.stderr
    [page] = Corpus.open(engine, "shops").scan()
    assert (page.title, page.set_aside) == ("Rye bread", None)


@pytest.mark.parametrize(
    ("program", "said"), [("nothing-so-named", "not a program"), ("false", "does not start")]
)
def test_a_browser_that_cannot_run_ends_the_command(sites, tmp_path, program, said):
    starter_model("topics", "v1").save(model := tmp_path / "topics.model")
    link = sites.add(next_site("Rye bread", "Knead it.")).url()
    env = {"CLASSIFICOOGLE_CHROMIUM": program}
    done = run_cli("classify", model, link, "--render", *OWN, env=env, check=False)
    assert (done.returncode, done.stdout, said in done.stderr) == (1, "", True)
