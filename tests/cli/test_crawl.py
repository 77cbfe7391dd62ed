import csv
import gzip
import subprocess
import time
from collections import Counter
from html import escape

import orjson
import pytest

from classificoogle.engine.corpus.crawl_log import CrawlLog
from classificoogle.engine.corpus.store import Corpus, list_corpora
from tests.support.cli import COMMAND
from tests.support.corpora import SHARED, STARTER, records
from tests.support.sites import PDF, Reply, page, redirect, stays_put

QUICK = ("--allow-private-urls", "--delay", "0", "--retries", "0")
ROBOTS = page("Robot arms", "Servos and grippers for the workshop")
KERNELS = page("Kernel notes", "Scheduling and drivers in the latest release")


@pytest.fixture
def crawl(cli, engine, tmp_path):
    def run(rows, *options, corpus="web", **settings):
        with (tmp_path / "links.csv").open("w", newline="") as stream:
            csv.writer(stream).writerows([("url", "category"), *rows])
        return cli("crawl", corpus, tmp_path / "links.csv", *QUICK, *options, **settings)

    return run


def contents(engine, corpus="web"):
    pages = Corpus.open(engine, corpus).scan()
    return {page.id: (page.url, page.labels.label, page.set_aside, page.html) for page in pages}


def labels(engine, corpus="web"):
    return {url: label for url, label, _, _ in contents(engine, corpus).values()}


def outcomes(engine, corpus="web"):
    return {it.url: it.outcome for it in CrawlLog(Corpus.open(engine, corpus)).all()}


def test_a_link_is_fetched_once_and_a_later_crawl_relabels_it(crawl, engine, sites):
    site = sites.add({"/a": ROBOTS, "/b": KERNELS, "/c": page("Unlabelled")})
    a, b, c = (site.url(path) for path in ("/a", "/b", "/c"))
    done = crawl([(a, "Robots"), (b, ""), (f"{a}#top", "Linux"), (b, "Linux"), (c, "")])
    assert labels(engine) == {a: "Robots", b: "Linux", c: None}
    assert "links.csv:4: label_conflict" in done.stderr

    done = crawl([(a, "=Mechanics / Arms"), (b, "")])
    assert labels(engine) == {a: "=Mechanics / Arms", b: "Linux", c: None}
    assert sorted(site.paths()) == ["/a", "/b", "/c"]
    assert "0 tried now, 2 finished before" in done.stderr
    for kind in ("index1", "crawl"):
        index = engine.index_name(kind, "web")
        engine.refresh(index)
        found = {
            it["url"]: it.get("category")
            for _, it in engine.scan_values(index, ("url", "category"))
        }
        assert found == labels(engine)


@pytest.mark.parametrize("late", ["/first", "/second"])
def test_two_links_to_one_page_end_alike_whichever_answers_first(crawl, engine, sites, late):
    site = sites.add(
        {path: redirect("/", delay=0.5 * (path == late)) for path in ("/first", "/second")}
    )
    site.routes["/"] = ROBOTS
    done = crawl([(site.url("/first"), "Robots"), (site.url("/second"), "Linux")])
    assert labels(engine) == {site.url(): "Robots"}
    assert "links.csv:3: label_conflict" in done.stderr


def test_failures_are_listed_and_tried_again(crawl, cli, engine, sites):
    site = sites.add(
        {
            "/": ROBOTS,
            "/down": [Reply(status=503), KERNELS],
            "/gone": [Reply(status=404), page("Back again")],
            "/wall": [page("Just a moment..."), page("Let in")],
        }
    )
    rows = [(site.url(path), "Robots") for path in site.routes] + [("ftp://site.test/", "Robots")]
    done = crawl(rows)
    assert "2 http_error" in done.stderr
    listed = csv.DictReader(cli("crawl", "web", "--failures").stdout.splitlines(), delimiter="\t")
    assert {row["url"]: row["error"] for row in listed} == {
        site.url("/down"): "http_error",
        site.url("/gone"): "http_error",
        site.url("/wall"): "bot_wall",
        "ftp://site.test/": "bad_url",
    }
    crawl(rows)
    assert site.paths()[4:] == ["/down"]
    crawl(rows, "--retry")
    assert sorted(site.paths()[5:]) == ["/gone", "/wall"]
    assert [aside for _, _, aside, _ in contents(engine).values()] == [None] * 4


def test_a_page_that_the_corpus_has_lost_is_fetched_again(crawl, engine, sites):
    rows = [(sites.add({"/": ROBOTS}).url(), "Robots")]
    crawl(rows)
    engine.client.indices.delete(index=engine.index_name("pages", "web"))
    crawl(rows)
    assert labels(engine) == dict(rows)


def test_private_addresses_need_the_flag(cli, engine, sites):
    site = sites.add({"/": ROBOTS})
    done = cli("crawl", "web", "-", input=site.url(), check=False)
    assert (done.returncode, site.requests) == (1, [])
    assert "private_address" in done.stderr
    cli("crawl", "web", "-", "--allow-private-urls", input=site.url())
    assert labels(engine) == {site.url(): None}


def test_a_list_without_links_leaves_no_corpus(crawl, engine):
    assert crawl([], check=False).returncode == 1
    assert list_corpora(engine) == []


def odp_dump(path, links):
    entries = "".join(
        f'<ExternalPage about="{escape(url)}">\n<d:Title>A site</d:Title>\n'
        f"<topic>{topic}</topic>\n</ExternalPage>\n"
        for url, topic in links
    )
    path.write_bytes(gzip.compress(f'<?xml version="1.0"?>\n<RDF>\n{entries}</RDF>\n'.encode()))
    return path


def test_the_papers_categories_are_sampled_from_a_dump(cli, engine, sites, tmp_path):
    site = sites.add({"*": lambda request: page(f"Page {request.path}")})
    topics = ("Top/Computers/Robotics/Clubs", "Top/Computers/Artificial_Intelligence", "Top/Arts")
    links = [(site.url(f"/{number}"), topics[number % 3]) for number in range(30)]
    dump = odp_dump(tmp_path / "content.rdf.u8.gz", links)
    done = cli("crawl", "web", dump, "--paper", "--per-category", "4", *QUICK)
    assert Counter(labels(engine).values()) == {"Robotics": 4, "AI": 4}
    assert len(site.paths()) == 8
    assert "Top/Computers/Systems/Handhelds (Handhelds) matches nothing" in done.stderr


def labelled_pages():
    """Pages to crawl and to classify, as (category, html): real ones where they are at hand."""
    if SHARED.exists():
        pages = [(record["category"], record["html"]) for record in records("webkb4", "train")]
        pages = [each for each in pages if len(each[1]) > 1000 and stays_put(each[1])]
        return pages[::12], pages[5::72]
    files = [
        path
        for name in ("Linux", "Robotics", "Security")
        for path in sorted((STARTER / name).iterdir())
    ]
    pages = [(path.parent.name, path.read_text()) for path in files]
    return [each for at, each in enumerate(pages) if at % 6], pages[::6]


def test_from_a_directory_dump_to_a_model_with_a_kill_on_the_way(cli, engine, sites, tmp_path):
    known, unseen = labelled_pages()
    hosts = [sites.add({"/robots.txt": "User-agent: *\nDisallow: /private"}) for _ in range(6)]
    links, expected = [], {}

    def listed(url, outcome, category=known[0][0]):
        links.append((url, f"Top/Pages/{category}/Listed"))
        expected[url] = outcome

    for number, (category, html) in enumerate(known):
        host, path = hosts[number % 6], f"/{number}.html"
        host.routes[path] = Reply(html, delay=0.4 if number % 10 == 1 else 0)
        if number % 7 == 0:
            hosts[0].routes[f"/moved{path}"] = redirect(host.url(path), 301)
            host, path = hosts[0], f"/moved{path}"
        listed(host.url(path), "stored", category)
    for path, reply, outcome in [
        ("/paper.pdf", Reply(PDF), "not_html"),
        ("/private/notes", ROBOTS, "robots_disallowed"),
        ("/gone", None, "http_error"),
        ("/round", redirect("/round"), "redirect_loop"),
        ("/parked", page("site.test", "This domain is for sale!"), "parked_domain"),
        ("/app", "<script>start()</script>", "loading_shell"),
        ("/copy", known[0][1], "stored"),
    ]:
        hosts[1].routes[path] = reply
        listed(hosts[1].url(path), outcome)
    listed(sites.dead_url(), "connection_error")
    dump = odp_dump(tmp_path / "content.rdf.u8.gz", links)

    cli("crawl", "whole", dump, *QUICK)
    assert outcomes(engine, "whole") == expected
    whole = contents(engine, "whole")
    assert len(whole) == len(known) + 3
    assert {"parked_domain", "no_text", "duplicate"} <= {page[2] for page in whole.values()}
    assert "/private/notes" not in hosts[1].paths()

    # Every host stalls after half of its pages, so the kill finds the crawl half done.
    routes = [dict(host.routes) for host in hosts]
    for number in range(len(known) // 2, len(known)):
        hosts[number % 6].routes[f"/{number}.html"] = Reply(delay=600)
    arguments = [*COMMAND, "crawl", "web", str(dump), *QUICK, "--timeout", "600"]
    with subprocess.Popen(arguments, stderr=subprocess.DEVNULL) as process:
        try:
            finished = wait_for_outcomes(engine, len(known) // 3)
        finally:
            process.kill()
    assert len(contents(engine)) < len(whole)
    for host, as_before in zip(hosts, routes, strict=True):
        host.routes, host.requests = as_before, []

    cli("crawl", "web", dump, *QUICK)
    assert contents(engine) == whole
    assert outcomes(engine) == expected
    assert not finished & {host.url(path) for host in hosts for path in host.paths()}

    cli("train", "web")
    fresh = sites.add({f"/{number}": html for number, (_, html) in enumerate(unseen)})
    (tmp_path / "new.txt").write_text("\n".join(map(fresh.url, fresh.routes)))
    lines = cli("classify", "web", tmp_path / "new.txt", "--json", *QUICK).stdout.splitlines()
    guesses = [orjson.loads(line).get("category") for line in lines]
    right = sum(guess == category for guess, (category, _) in zip(guesses, unseen, strict=True))
    assert right >= 0.65 * len(unseen)


def wait_for_outcomes(engine, count):
    deadline = time.monotonic() + 120
    while time.monotonic() < deadline:
        if engine.index_meta(engine.index_name("crawl", "web")) is not None:
            stored = {url for url, outcome in outcomes(engine).items() if outcome == "stored"}
            if len(stored) >= count:
                return stored
        time.sleep(0.2)
    raise AssertionError("The crawl recorded too few outcomes.")


def test_lists_that_each_count_from_one_keep_their_pages(cli, engine, sites, tmp_path):
    site = sites.add({"/a": ROBOTS, "/b": KERNELS})
    for name, category in (("a", "Robots"), ("b", "Linux")):
        (tmp_path / f"{name}.csv").write_text(f"id,link,label\n1,{site.url(f'/{name}')},{category}")

    _, second, again = (cli("crawl", "web", tmp_path / f"{name}.csv", *QUICK) for name in "abb")

    assert labels(engine) == {site.url("/a"): "Robots", site.url("/b"): "Linux"}
    assert all(f"'{column}'" in second.stderr for column in ("link", "label", "id"))
    assert "another page has their id: 1." in second.stderr
    assert "0 tried now, 1 finished before" in again.stderr
