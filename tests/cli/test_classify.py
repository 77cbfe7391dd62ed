import csv
import datetime
import gzip
import json
import sqlite3
import subprocess
import sys
import time
from collections import Counter
from contextlib import closing

import openpyxl
import pytest

from classificoogle import load_model
from classificoogle.domain.page import Page
from classificoogle.indexer.outputs.journal import APPLICATION_ID
from tests.support.cli import COMMAND
from tests.support.corpora import write_jsonl
from tests.support.pages import loaded, topic_pages
from tests.support.sites import PDF, Reply, redirect, stall
from tests.support.sources import TOPICS, topic_model, topic_page, warc_response, write_workbook

FETCH = ("--allow-private-urls", "--delay", "0", "--retries", "0")
RESULTS = ["category", "confidence", "uncertain", "final_url", "error"]
LATER = ["uncertain_because", "categories", "reliable_category", "page_title", "error_message"]
COOKING, ROBOTS, FORMULA = map(topic_page, TOPICS)


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    path = tmp_path_factory.mktemp("model") / "topics.model"
    topic_model().save(path)
    return path


@pytest.fixture
def page_file(tmp_path):
    path = tmp_path / "page.html"
    path.write_text(ROBOTS)
    return path


def answers(done):
    return [json.loads(line) for line in done.stdout.split("\n") if line]


def outcome(answer):
    return answer["error"]["code"] if "error" in answer else answer["category"]


def csv_rows(path):
    with path.open(encoding="utf-8-sig", newline="") as stream:
        return list(csv.reader(stream))


def start(*args):
    command = [*COMMAND, "classify", *map(str, args)]
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def test_one_file_gives_what_the_python_api_gives(cli, model, page_file):
    done = cli("classify", model, page_file, "--json", "--explain", "--top", 2, "--strictness", 1)

    expected = load_model(model).classify(ROBOTS, top=2, explain=True, strictness=1).to_dict()
    assert answers(done) == [expected | {"id": str(page_file)}]
    assert done.stderr == ""


def test_readable_output_has_scores_and_evidence_on_request(cli, model, page_file):
    [plain] = cli("classify", model, page_file).stdout.splitlines()
    full = cli("classify", model, page_file, "--top", 3, "--explain").stdout

    assert plain.startswith(f"{page_file}: Robotics (")
    assert "Cuisine française" in full
    assert "servo (" in full


def test_a_model_file_needs_neither_engine_nor_crawler_nor_training_code(model, page_file):
    done = subprocess.run(
        [sys.executable, "-X", "importtime", *COMMAND[1:], "classify", model, page_file],
        capture_output=True,
        text=True,
        check=True,
    )

    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "numpy" in imported
    assert not imported & {"elasticsearch", "aiohttp", "sklearn", "scipy", "openpyxl", "rich"}


@pytest.mark.parametrize(
    "given", [ROBOTS, "servo robot and sensor", json.dumps({"text": "robot servo"}) + "\n"]
)
def test_standard_input_is_told_by_its_content(cli, model, given):
    assert outcome(*answers(cli("classify", model, "-", "--json", input=given))) == "Robotics"


def test_inputs_of_every_kind_keep_their_order(cli, model, page_file, sites, tmp_path):
    site = sites.add({"/slow": Reply(COOKING, delay=0.5), "/": ROBOTS})
    records = [{"id": 7, "html": COOKING}, {"id": "link", "url": site.url()}, {"html": "", "id": 8}]
    lines = write_jsonl(tmp_path / "pages.jsonl", records)
    archive = tmp_path / "crawl.warc.gz"
    archive.write_bytes(gzip.compress(warc_response("http://a.test/", COOKING.encode())))
    bare = site.url().removeprefix("http://")

    done = cli(
        "classify", model, page_file, site.url("/slow"), lines, archive, bare, "--json", *FETCH
    )

    assert [(each["id"], outcome(each)) for each in answers(done)] == [
        (str(page_file), "Robotics"),
        (site.url("/slow"), "Cuisine française"),
        ("7", "Cuisine française"),
        ("link", "Robotics"),
        ("8", "no_text"),
        ("http://a.test/", "Cuisine française"),
        (bare, "Robotics"),
    ]
    assert answers(done)[-1]["url"] == site.url()
    assert set(answers(done)[4]) == {"id", "error"}
    assert "Classified 6 of 7" in done.stderr


def test_a_long_stream_goes_through_workers_in_order(cli, model, tmp_path):
    lines = [json.dumps({"id": n, "html": (COOKING, ROBOTS)[n % 2]}) for n in range(700)]
    lines[300] = "{broken"
    path = tmp_path / "many.jsonl"
    path.write_text("\n".join(lines))

    found = answers(cli("classify", model, path, "--json", "--workers", 2))

    expected = [(str(n), ("Cuisine française", "Robotics")[n % 2]) for n in range(700)]
    expected[300] = (f"{path}:301", "bad_record")
    assert [(each["id"], outcome(each)) for each in found] == expected


def test_a_list_gives_a_row_for_each_row(cli, model, sites, tmp_path):
    site = sites.add(
        {
            "/robots.txt": Reply("User-agent: *\nDisallow: /secret", content_type="text/plain"),
            "/a": ROBOTS,
            "/old": redirect("/b"),
            "/b": FORMULA,
            "/paper": Reply(PDF),
            "/parked": "<title>This domain is for sale</title><p>Buy this domain. It is parked.",
        }
    )
    paths = ["/a", "/old", "/a#again", "/gone", "/paper", "/secret", "/parked"]
    urls = [*map(site.url, paths), sites.dead_url(), "n/a", ""]
    rows = [f"-{n};{url};=A{n}" for n, url in enumerate(urls)]
    links = tmp_path / "links.csv"
    links.write_text("\r\n".join(["Q3 leads", "", "No.;Website;Category", *rows]))
    output = tmp_path / "out.csv"

    done = cli("classify", model, links, "--output", output, *FETCH)

    header, *written = csv_rows(output)
    assert header == ["No.", "Website", "input_Category", *RESULTS, *LATER]
    assert [row[:3] for row in written] == [[f"-{n}", u, f"'=A{n}"] for n, u in enumerate(urls)]
    assert [row[3] or row[7] for row in written] == [
        *("Robotics", "'=1+1", "Robotics", "http_error", "not_html", "robots_disallowed"),
        *("parked_domain", "connection_error", "bad_url", "bad_url"),
    ]
    assert written[1][5:9] == ["false", site.url("/b"), "", ""]
    assert written[1][9:] == [*[written[1][3]] * 2, TOPICS["=1+1"], ""]
    assert written[3][-1].endswith("HTTP status 404.")
    assert site.paths().count("/a") == 1
    assert done.stdout == ""
    assert "2 bad_url" in done.stderr
    assert sorted(path.name for path in tmp_path.iterdir()) == ["links.csv", "out.csv"]


def test_a_link_is_requested_as_it_was_spelt(cli, model, sites):
    site, path = sites.add({"*": ROBOTS}), "/%7Eann?signature=a%2Fb%3d"

    cli("classify", model, site.url(path), *FETCH)

    assert site.paths() == [path]


def test_a_workbook_keeps_its_types_and_gains_no_formula(cli, model, sites, tmp_path):
    site = sites.add({"/": FORMULA})
    day = datetime.datetime(2024, 2, 1)
    rows = [["Link", "Seen", "Size", "Zip"], [("Acme", site.url()), day, 1.5, "00123"]]
    links, output = write_workbook(tmp_path / "in.xlsx", rows), tmp_path / "out.xlsx"

    cli("classify", model, links, "--output", output, *FETCH)

    header, row = openpyxl.load_workbook(output).active.iter_rows()
    assert [cell.value for cell in header[:5]] == ["Link", "Seen", "Size", "Zip", "Category"]
    values = [cell.value for cell in row]
    assert values[:7] == ["Acme", day, 1.5, "00123", "=1+1", values[5], "No"]
    assert 0 < values[5] <= 1
    assert row[4].data_type == "s"
    assert row[0].hyperlink.target == site.url()


def test_a_cell_too_long_for_a_workbook_goes_on_in_further_columns(cli, model, tmp_path):
    text = " ".join(f"robot{number}" for number in range(7000))
    pages = write_jsonl(tmp_path / "in.jsonl", [{"text": text}, {"text": "robot"}])

    cli("classify", model, pages, "--output", tmp_path / "out.xlsx")

    header, long, short = openpyxl.load_workbook(tmp_path / "out.xlsx").active.values
    assert header[:4] == ("text", "text (part 2)", "text (part 3)", "Category")
    assert "".join(long[:3]) == text
    assert short[1:3] == (None, None)


def test_json_lines_output_has_every_field_but_the_html(cli, model, tmp_path):
    records = [{"html": ROBOTS, "tags": ["a"]}, {"html": "<script></script>", "late": 1}]
    pages, output = write_jsonl(tmp_path / "in.jsonl", records), tmp_path / "out.jsonl"

    cli("classify", model, pages, "--output", output, "--top", 2, "--explain")

    first, second = map(json.loads, output.read_text().splitlines())
    assert list(first) == ["tags", "late", *RESULTS, "scores", "evidence", *LATER]
    assert (first["tags"], first["category"], len(first["scores"])) == (["a"], "Robotics", 2)
    assert (second["late"], second["category"], second["error"]) == (1, None, "no_text")


@pytest.mark.parametrize(("options", "fetches"), [((), 1), (("--strictness", 0.9), 2)])
def test_a_killed_list_resumes_unless_its_answers_would_differ(
    cli, model, sites, tmp_path, options, fetches
):
    stalled = sites.add({"/": [stall(), COOKING]})
    quick = sites.add({"*": ROBOTS})
    urls = [stalled.url(), *(quick.url(f"/{n}") for n in range(100))]
    links, output = tmp_path / "links.txt", tmp_path / "out.csv"
    links.write_text("\n".join(urls))
    arguments = (model, links, "--output", output, *FETCH, "--timeout", 300)

    with start(*arguments) as run:
        try:
            # The first link never answers, and holds up none of those after it.
            wait_until(lambda: len(quick.paths()) == 100 and stalled.paths())
            rival = cli("classify", *arguments, check=False)
        finally:
            run.kill()
    assert "output_in_use" in rival.stderr
    assert not output.exists()
    cli("classify", *arguments, *options)

    assert [row[:2] for row in csv_rows(output)] == [
        ["url", "category"],
        [urls[0], "Cuisine française"],
        *([url, "Robotics"] for url in urls[1:]),
    ]
    assert Counter(Counter(quick.paths()).values()) == {fetches: 100}
    assert sorted(path.name for path in tmp_path.iterdir()) == ["links.txt", "out.csv"]


@pytest.mark.parametrize("code", ["bad_journal", "unsupported_format"])
def test_a_journal_that_cannot_be_used_is_left_alone(cli, model, sites, tmp_path, code):
    journal = tmp_path / "out.csv.journal"
    if code == "bad_journal":
        journal.write_text("Dear diary, " * 100)
    else:
        with closing(sqlite3.connect(journal)) as database:
            database.executescript(f"PRAGMA application_id={APPLICATION_ID}; PRAGMA user_version=2")
    before = journal.read_bytes()

    done = cli("classify", model, sites.dead_url(), "--output", tmp_path / "out.csv", check=False)

    assert (done.returncode, code in done.stderr) == (1, True)
    assert journal.read_bytes() == before


def test_a_private_address_is_refused_by_default(cli, model, sites):
    site = sites.add({"/": ROBOTS})

    done = cli("classify", model, site.url(), "--json", check=False)

    assert (done.returncode, outcome(*answers(done))) == (1, "private_address")
    assert site.requests == []


@pytest.mark.parametrize(
    ("arguments", "status", "complaint"),
    [
        (["page.html", "missing.html"], 1, "source_not_found"),
        (["empty.jsonl"], 1, "empty_source"),
        (["paper.pdf"], 1, "not_html"),
        (["page.html", "--output", "out.ods"], 2, ".xlsx"),
        (["page.html", "--output", "nowhere/out.csv"], 1, "cannot_write"),
        (["page.html", "--output", "out.csv", "--json"], 2, "not both"),
        (["empty.jsonl", "--output", "./empty.jsonl"], 2, "replace an input"),
        (["page.html", "--strictness", "nan"], 2, "--strictness"),
    ],
)
def test_mistakes_are_named(cli, model, page_file, arguments, status, complaint):
    (page_file.parent / "empty.jsonl").touch()
    (page_file.parent / "paper.pdf").write_bytes(PDF)

    done = cli("classify", model, *arguments, check=False, cwd=page_file.parent)

    assert done.returncode == status
    assert complaint in done.stdout + done.stderr
    assert "Robotics" not in done.stdout


@pytest.mark.parametrize("field", ["html", "url"])
def test_a_closed_pipe_ends_quietly(model, sites, tmp_path, field):
    value = ROBOTS if field == "html" else sites.add({"/": ROBOTS}).url()
    path = write_jsonl(tmp_path / "many.jsonl", [{field: value}] * 2000)

    with start(model, path, "--json", "--workers", 1, *FETCH) as run:
        assert json.loads(run.stdout.readline())["category"] == "Robotics"
        run.stdout.close()
        complaints = run.stderr.read()

    assert run.returncode == 1
    assert "Error" not in complaints


def test_runners_up_get_columns_and_leave_the_scores_as_asked(cli, model, page_file, tmp_path):
    output = tmp_path / "out.jsonl"

    cli("classify", model, page_file, "--output", output, "--top", 1, "--runners-up", 9)

    row = json.loads(output.read_text())
    assert [each["category"] for each in row["scores"]] == ["Robotics"]
    assert list(row)[-6:-2] == ["category_2", "confidence_2", "category_3", "confidence_3"]
    assert {row["category"], row["category_2"], row["category_3"]} == set(TOPICS)


def test_a_splash_page_is_judged_by_the_pages_behind_it(cli, model, sites):
    elsewhere, links = sites.add({"/": COOKING}), ["/login", "/a.pdf", "/gone", "/in", "/secret"]
    anchors = "".join(f'<a href="{link}">Enter</a>' for link in [elsewhere.url(), *links])
    robots = Reply("User-agent: *\nDisallow: /secret", content_type="text/plain")
    inner = {"/in": ROBOTS + '<a href="deep.html">More</a>', "/deep.html": ROBOTS}
    splash = sites.add({"/": f"<title>Welcome</title>{anchors}", "/robots.txt": robots, **inner})
    shell = sites.add({"/": '<a href="/in"><img src="a.png"></a>', "/in": COOKING})
    empty = sites.add({"/": '<a href="/gone"><img src="a.png"></a>'})
    urls = [site.url() for site in (splash, shell, empty)]

    [alone] = answers(cli("classify", model, urls[0], "--json", *FETCH))
    found = answers(cli("classify", model, *urls, "--json", "--site-pages", 3, "--top", 1, *FETCH))

    assert alone["uncertain"]
    assert list(map(outcome, found)) == ["Robotics", "Cuisine française", "no_text"]
    assert (found[0]["uncertain"], found[0]["url"], len(found[0]["scores"])) == (False, urls[0], 1)
    assert (splash.paths()[1:], elsewhere.requests) == (["/", "/gone", "/in", "/deep.html"], [])


def test_a_corpus_is_classified_with_its_labels_beside_the_answers(cli, model, engine, tmp_path):
    pages = topic_pages(1)
    loaded(engine, [*pages, Page(html="<script></script>", id="blank")])

    cli("classify", model, "--corpus", "pages", "--output", tmp_path / "out.csv")

    header, *rows = csv_rows(tmp_path / "out.csv")
    by_id = {row[0]: dict(zip(header, row, strict=True)) for row in rows}
    names = ("url", "loaded_as", "category", "final_category")
    assert [by_id["Robots-0"][name] for name in names] == [
        pages[0].url,
        "Robots",
        "Robotics",
        "Robots",
    ]
    assert (by_id["blank"]["set_aside"], by_id["blank"]["error"]) == ("no_text", "no_text")
    assert cli("classify", model, "--corpus", "pages", "a.html", check=False).returncode == 2
