import asyncio
import resource
import time
from contextlib import aclosing
from email.utils import formatdate
from itertools import pairwise

import psutil
import pytest

from classificoogle.fetching.client import retry_after
from classificoogle.fetching.fetcher import Fetched
from classificoogle.indexer.crawler import CrawlOptions, crawl_urls, frontier, politeness
from tests.support.sites import Reply, lookup_in, page, redirect, stall

HOME = page("Home", "Welcome to the robot workshop")


@pytest.fixture(autouse=True)
def _short_back_off(monkeypatch):
    monkeypatch.setattr(politeness, "_BACK_OFF_SECONDS", (0.01,))


def results(urls, names=None, **options):
    options = CrawlOptions(**{"allow_private": True, "delay": 0, **options})
    return aclosing(crawl_urls(enumerate(urls), options, lookup_in(names or {})))


def crawl(urls, first=None, **options):
    """`ok` or the error code of each URL in order; of those that end `first`, if that is given."""

    async def run():
        ended = {}
        async with asyncio.timeout(120), results(urls, **options) as stream:
            async for position, result in stream:
                ended[position] = "ok" if isinstance(result, Fetched) else result.code
                if len(ended) == first:
                    break
        return [ended[position] for position in sorted(ended)]

    return asyncio.run(run())


def links(site, count):
    return [site.url(f"/{number}") for number in range(count)]


def span(requests):
    return requests[-1].time - requests[0].time


def test_every_link_gets_its_result(sites):
    site = sites.add({"/": HOME})
    urls = [site.url(), "not a link", site.url("/gone"), site.url(), "gone.test", sites.dead_url()]
    assert crawl(urls) == ["ok", "bad_url", "http_error", "ok", "dns_error", "connection_error"]
    assert crawl([]) == []


def test_a_failure_of_the_source_reaches_the_caller(sites):
    def urls():
        yield sites.add({"/": stall()}).url()
        raise LookupError

    with pytest.raises(LookupError):
        crawl(urls())


def test_private_addresses_are_refused_even_for_robots_txt(sites):
    site = sites.add({"/": HOME})
    assert crawl([site.url()], allow_private=False) == ["private_address"]
    assert site.requests == []


def test_a_bare_domain_is_tried_in_every_form(sites):
    site = sites.add({"/": HOME})
    assert crawl([f"shop.test:{site.port}"], names={"www.shop.test": site.host}) == ["ok"]


class TestRobots:
    def test_rules_are_read_once_and_our_own_group_wins(self, sites):
        rules = (
            "\ufeffUser-agent: classificoogle\nDisallow: /in\nAllow: /in/open\nDisallow: /*.php$\n"
            "\nUser-agent: *\nDisallow: /\n"
        )
        site = sites.add({"/robots.txt": rules, "*": HOME})
        paths = ["/", "/in/a", "/in/open", "/a.php", "/a.php?b"]
        ended = crawl([site.url(path) for path in paths])
        assert ended == ["ok", "robots_disallowed", "ok", "robots_disallowed", "ok"]
        asked = sorted(request.path for request in site.requests)
        assert asked == ["/", "/a.php?b", "/in/open", "/robots.txt"]

    def test_they_hold_for_redirect_targets(self, sites):
        closed = sites.add({"/robots.txt": "User-agent: *\nDisallow: /", "/": HOME})
        site = sites.add({"/": redirect(closed.url())})
        assert (crawl([site.url()]), closed.paths()) == (["robots_disallowed"], [])

    def test_a_file_that_has_moved_still_speaks_for_its_first_site(self, sites):
        other = sites.add({"/rules": "User-agent: *\nDisallow: /a"})
        site = sites.add({"/robots.txt": redirect(other.url("/rules")), "*": HOME})
        assert crawl([site.url("/a"), site.url("/b")]) == ["robots_disallowed", "ok"]

    @pytest.mark.parametrize(
        ("reply", "code"),
        [
            (Reply("User-agent: *\nDisallow: /", status=403), "ok"),
            (redirect("/robots.txt"), "ok"),
            (HOME, "ok"),
            (Reply(bytes(range(256))), "ok"),
            ([Reply(status=503), ""], "ok"),
            ("User-agent: *\n" + "# padding\n" * 40_000 + "Disallow: /\n", "robots_disallowed"),
            ("User-agent: *\n" + "# padding\n" * 60_000 + "Disallow: /\n", "ok"),
            (Reply(status=500), "robots_unavailable"),
            (Reply(status=429), "robots_unavailable"),
            (redirect("http://gone.test/"), "robots_unavailable"),
            (stall(), "timeout"),
        ],
        ids=range(11),
    )
    def test_files_that_are_missing_odd_or_out_of_reach(self, sites, reply, code):
        site = sites.add({"/robots.txt": reply, "*": HOME})
        assert crawl(links(site, 5), timeout=1 if code == "timeout" else 20) == [code] * 5
        assert len(site.paths()) == (5 if code == "ok" else 0)
        assert len(site.requests) - len(site.paths()) <= 3

    def test_crawl_delay(self, sites):
        site = sites.add({"/robots.txt": "User-agent: *\nCrawl-delay: 0.4", "*": HOME})
        assert crawl(links(site, 4)) == ["ok"] * 4
        assert span(site.requests) >= 1.2

    def test_crawl_delay_is_bounded(self, sites, monkeypatch):
        monkeypatch.setattr("classificoogle.indexer.crawler.robots.MAX_CRAWL_DELAY", 0.05)
        site = sites.add({"/robots.txt": "User-agent: *\nCrawl-delay: 86400", "*": HOME})
        assert crawl(links(site, 3)) == ["ok"] * 3


class TestPace:
    def test_requests_at_once_to_a_host(self, sites):
        site = sites.add({"*": HOME}, delay=0.2)
        crawl(links(site, 9), per_host=3)
        assert site.most_at_once == 3

    def test_redirects_from_many_hosts_to_one_keep_its_pace(self, sites):
        target = sites.add({"*": HOME}, delay=0.05)
        urls = [sites.add({"/": redirect(url)}).url() for url in links(target, 6)]
        assert crawl(urls, per_host=1, delay=0.2) == ["ok"] * 6
        assert target.most_at_once == 1
        assert span(target.requests) >= 1.0

    def test_waiting_for_a_turn_is_not_counted_against_the_deadline(self, sites):
        site = sites.add({"/": redirect("/new"), "/new": HOME})
        assert crawl([site.url()], delay=2.1, timeout=2) == ["ok"]

    def test_requests_at_once_in_all(self, sites):
        slow = [sites.add({"/": HOME}, delay=0.1) for _ in range(3)]
        crawl([site.url() for site in slow], concurrency=1)
        times = sorted(request.time for site in slow for request in site.requests)
        assert all(later - earlier >= 0.09 for earlier, later in pairwise(times))

    def test_a_stalled_host_at_the_top_of_the_list_holds_up_no_other(self, sites):
        stalled, live = sites.add({"*": stall()}), sites.add({"*": HOME})
        detours = [sites.add({"/": redirect(stalled.url())}).url() for _ in range(10)]
        urls = [*links(stalled, 2000), *detours, *links(live, 20)]
        assert crawl(urls, first=20, concurrency=4, timeout=600) == ["ok"] * 20


class TestRetries:
    @pytest.mark.parametrize("failure", [Reply(status=503), Reply(status=429), stall()])
    def test_a_passing_failure_is_tried_again(self, sites, failure):
        site = sites.add({"/": [failure, HOME]})
        assert crawl([site.url()], timeout=2) == ["ok"]

    def test_tries_are_bounded_and_a_missing_page_gets_one(self, sites):
        site = sites.add({"/down": Reply(status=500)})
        assert crawl([site.url("/down"), site.url("/gone")], retries=3) == ["http_error"] * 2
        assert sorted(site.paths()) == ["/down"] * 4 + ["/gone"]

    def test_retry_after_holds_for_the_whole_host(self, sites):
        site = sites.add({"*": [Reply(status=429, headers={"Retry-After": "1"}), HOME]})
        assert sorted(crawl(links(site, 3), concurrency=1, retries=0)) == ["http_error", "ok", "ok"]
        assert span(site.requests[1:3]) >= 1

    def test_a_long_retry_after_ends_the_visit(self, sites):
        site = sites.add({"*": Reply(status=503, headers={"Retry-After": "3600"})})
        assert crawl(links(site, 3), per_host=1) == ["http_error"] + ["host_unavailable"] * 2
        assert len(site.paths()) == 1

    def test_a_host_that_only_stalls_is_given_up(self, sites):
        site = sites.add({"*": stall()})
        assert crawl(links(site, 500), timeout=1, per_host=10).count("host_unavailable") > 470

    def test_retry_after_as_a_date(self):
        assert 50 < retry_after(formatdate(time.time() + 100, usegmt=True)) <= 100
        assert retry_after("Sun, 06 Nov 1994 08:49:37 GMT") == 0
        assert [retry_after(odd) for odd in (None, "", "-1", "soon", "²")] == [None] * 5


class TestBounds:
    def test_a_slow_consumer_slows_the_crawl(self, sites):
        site = sites.add({"*": HOME})

        async def run():
            async with results(links(site, 1000), per_host=5) as stream:
                await anext(stream)
                await asyncio.sleep(1)
                return len(site.paths())

        assert asyncio.run(run()) < 80

    def test_the_list_is_read_only_so_far_ahead(self, sites, monkeypatch):
        monkeypatch.setattr(frontier, "READ_AHEAD", 10)
        urls = iter(links(sites.add({"*": HOME}), 100))
        assert crawl(urls, first=5) == ["ok"] * 5
        assert len(list(urls)) >= 80

    def test_many_hosts_fit_a_low_limit_on_open_files(self, sites):
        site = sites.add({"/": HOME}, delay=0.02)
        names = {f"host{number}.test": site.host for number in range(400)}
        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        # The server's end of each connection counts too, since it runs in this process.
        resource.setrlimit(resource.RLIMIT_NOFILE, (psutil.Process().num_fds() + 200, hard))
        try:
            ended = crawl([f"http://{name}:{site.port}/" for name in names], names=names)
        finally:
            resource.setrlimit(resource.RLIMIT_NOFILE, (soft, hard))
        assert ended == ["ok"] * 400
