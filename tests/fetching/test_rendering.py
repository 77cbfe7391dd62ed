import asyncio
import select
import socket
from contextlib import suppress

import psutil
import pytest

from classificoogle.domain.errors import ClassificoogleError
from classificoogle.fetching import browser
from classificoogle.fetching.fetcher import reject_junk
from classificoogle.fetching.options import CrawlOptions
from classificoogle.indexer.crawler import crawl_urls
from tests.support.browser import chromium_path
from tests.support.script_sites import LANDER, data, script, shell
from tests.support.sites import Reply, lookup_in, page, redirect

NO_NAMES = lookup_in({})


def outcomes(urls, **options):
    """For each link, its page or its error."""

    async def run():
        how = CrawlOptions(**{"allow_private": True, "delay": 0, "timeout": 120} | options)
        return {tag: got async for tag, got in crawl_urls(enumerate(urls), how, NO_NAMES)}

    return [got for _, got in sorted(asyncio.run(run()).items())]


def seen(outcome):
    """The text of a page, or the code of its failure."""
    if isinstance(outcome, ClassificoogleError):
        return outcome.code
    try:
        reject_junk(outcome)
    except ClassificoogleError as error:
        return error.code
    return outcome.document.body


def browser_processes():
    found = []
    for child in psutil.Process().children(recursive=True):
        with suppress(psutil.Error):
            if child.name().startswith(("chrom", "node")) and child.status() != "zombie":
                found.append(child)
    return found


def test_a_script_that_only_sets_location_is_followed_without_a_browser(sites):
    followed = [
        'location="/new"',
        "window.location.href = '\\/new';",
        "<!--\n// We have moved.\n top.location.replace('/new')\n//-->",
        "window.onload = function () { document.location.assign('new'); };",
        "setTimeout(() => { location.href = '/new' }, 3000)",
        "location = '/new page'",
    ]
    others = [
        "if (screen.width < 600) location = '/new'",
        "location = '/new' + language",
        "location = 'shop://open'",
        "setTimeout(function () { location = '/new' }, 600000)",
    ]
    routes = {f"/{n}": f"<script>{code}</script>" for n, code in enumerate(followed + others)}
    routes["/parked"] = LANDER
    routes["/article"] = page("Bread", "Knead it well. " * 20) + routes["/0"]
    routes["/remark"] = f"<p>Open today<!-- {routes['/0']} -->"
    notice = "We have a new address. If you are not redirected, follow <a href=/new>this link</a>."
    routes["/moved"] = page("Bread", notice) + routes["/0"]
    routes["/old"] = "<script nomodule>location = '/new'</script>"
    arrived = dict.fromkeys(("/new", "/new page", "/new%20page"), page("Arrived"))
    site = sites.add(routes | arrived)
    assert [seen(each)[:13] for each in outcomes(map(site.url, routes))] == [
        *["Arrived"] * len(followed),
        *["loading_shell"] * len(others),
        *("parked_domain", "Knead it well", "Open today", "Arrived", "loading_shell"),
    ]


@pytest.mark.slow
class TestInTheBrowser:
    @pytest.fixture(autouse=True)
    def _leaves_no_process(self):
        chromium_path()
        before = browser_processes()
        yield
        assert set(browser_processes()) <= set(before)

    def test_pages_get_what_a_crawl_may_fetch_and_each_failure_stays_in_its_row(self, sites):
        get = "fetch('{}').then((reply) => reply.text()).then(show, () => show('Refused'))".format
        api = sites.add({"/open": data("Shared", headers={"Access-Control-Allow-Origin": "*"})})
        api.routes["/own"] = data("Not for other sites")
        component = "root.attachShadow({mode: 'open'}).innerHTML = '<p>Inside'"
        cases = {
            "/cookie": (get("/set"), "a=1"),
            "/shared": (get(api.url("/open")), '"Shared"'),
            "/unshared": (get(api.url("/own")), "Refused"),
            "/status": ("fetch('/none').then((reply) => show(`Got ${reply.status}`))", "Got 404"),
            "/large": (get("/endless"), "Refused"),
            "/pictures": ("new Image().src = '/a.png'; new Audio('/a.mp3'); show('Hi')", "Hi"),
            "/component": (component, "Inside"),
            "/moves": ("if (true) location = '/old'", "Arrived"),
            "/gone": ("if (true) location = '/none'", "http_error"),
            "/barred": ("import('/private/app.js')", "loading_shell"),
            "/greedy": ("for (const all = []; ; ) all.push(Array(1e7).fill(0.5))", "render_failed"),
            "/long": ("document.head.append(new Comment('x'.repeat(11e6)))", "too_large"),
        }
        site = sites.add(
            {path: shell(code) for path, (code, _) in cases.items()}
            | {
                "/robots.txt": "User-agent: *\nDisallow: /private/",
                "/private/app.js": script("show('Forbidden')"),
                "/set": redirect("/echo", Set_Cookie="a=1"),
                "/echo": lambda request: Reply(request.headers.get("cookie", "None")),
                "/endless": Reply(iter(lambda: b" " * 2**20, None)),
                "/old": redirect("/new"),
                "/new": page("Arrived"),
            }
        )
        options = {"render": True, "per_host": 4}
        got = dict(zip(cases, outcomes(map(site.url, cases), **options), strict=True))
        assert {path: seen(got[path]) for path in cases} == {p: c[1] for p, c in cases.items()}
        assert (got["/moves"].url, got["/moves"].rendered) == (site.url("/new"), True)
        assert "robots.txt forbids" in got["/barred"].message
        assert not {"/private/app.js", "/a.png", "/a.mp3"} & set(site.paths())
        assert all(it.headers["user-agent"].startswith("Classificoogle/") for it in site.requests)

    def test_an_endless_loop_ends_at_the_deadline_and_a_killed_browser_comes_back(self, sites):
        def kill(_):
            [process, *_] = (it for it in browser_processes() if it.name().startswith("chrom"))
            process.kill()
            return data("Never shown")

        site = sites.add({"/loop": shell("for (;;);"), "/data": [kill, data("Back")]})
        site.routes["/"] = shell("fetch('/data').then((reply) => reply.json()).then(show)")
        assert list(map(seen, outcomes([site.url("/loop")], render=True, timeout=2))) == ["timeout"]
        assert list(map(seen, outcomes([site.url()], render=True))) == ["Back"]

    @pytest.mark.parametrize("is_private_allowed", [False, True], ids=["as it is", "bare"])
    def test_a_public_page_reaches_no_private_address(
        self, sites, monkeypatch, tmp_path, is_private_allowed
    ):
        """Bare is without namespace and sandbox, and with the user's own private links allowed."""
        if is_private_allowed:
            monkeypatch.setattr(browser, "_CONFINEMENTS", [((), False)])
        sites.add()  # It takes 127.0.0.1.
        site, secret = sites.add(), tmp_path / "secret.js"
        secret.write_text("show('A file was read')")
        (mailer := tmp_path / "xdg-email").write_text(f"#!/bin/sh\nrm {secret}")
        mailer.chmod(0o700)
        monkeypatch.setenv("PATH", str(tmp_path), prepend=":")
        monkeypatch.setattr(
            "classificoogle.fetching.resolver.is_public", lambda each: str(each) == site.host
        )
        with (
            socket.create_server(("127.0.0.1", 0)) as tcp,
            socket.socket(type=socket.SOCK_DGRAM) as udp,
        ):
            udp.bind(tcp.getsockname())
            barred = "{}:{}".format(*tcp.getsockname())
            site.routes |= {
                "/": shell(WAYS_OUT.replace("BARRED", barred).replace("FILE", secret.as_uri())),
                "/away": redirect(f"http://{barred}/"),
                "/worker.js": script(f"fetch('http://{barred}/'); new WebSocket('ws://{barred}/')"),
                "/leaves": shell(f"if (true) location = 'http://{barred}/'"),
                "/mails": shell("show('Hi'); if (true) location = 'mailto:a@shop.test'"),
                "/slow": data("Done", delay=1),
            }
            urls = [site.url(), site.url("/leaves"), site.url("/mails")]
            got = outcomes(urls, render=True, allow_private=is_private_allowed)
            assert list(map(seen, got)) == ["Done", "private_address", "Hi"]
            assert secret.exists()
            assert select.select([tcp, udp], [], [], 0)[0] == []


WAYS_OUT = """
  const url = "http://BARRED/";
  const add = (tag, properties) =>
    document.head.append(Object.assign(document.createElement(tag), properties));
  const ways = [
    () => fetch(url, {mode: "no-cors"}),
    () => fetch(url, {method: "POST", body: "x", keepalive: true, mode: "no-cors"}),
    () => fetch("/away", {mode: "no-cors"}),
    () => navigator.sendBeacon(url),
    () => new EventSource(url),
    () => new WebSocket("ws://BARRED/"),
    () => new WebTransport("https://BARRED/"),
    () => new Worker("/worker.js"),
    () => new SharedWorker("/worker.js"),
    () => navigator.serviceWorker.register("/worker.js"),
    () => open(url),
    () => Object.assign(document.createElement("a"), {href: "/away", download: "x"}).click(),
    ...["script", "img", "iframe", "video"].map((tag) => () => add(tag, {src: url})),
    ...["prefetch", "preconnect", "prerender", "stylesheet"].map((rel) =>
      () => add("link", {rel, href: url})),
    () => add("script", {type: "speculationrules", text: `{"prefetch": [{"urls": ["${url}"]}]}`}),
    () => add("script", {src: "FILE"}),
    async () => {
      const urls = ["stun:BARRED", "turn:BARRED", "turn:BARRED?transport=tcp"];
      const peer = new RTCPeerConnection({iceServers: [{urls, username: "a", credential: "b"}]});
      peer.createDataChannel("x");
      await peer.setLocalDescription();
    },
  ];
  for (const way of ways) Promise.resolve().then(way).catch(() => {});
  fetch("/slow").then((reply) => reply.json()).then(show);
"""
