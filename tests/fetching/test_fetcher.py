import asyncio
import gzip
import itertools
import threading
import zlib

import brotli
import pytest
from hypothesis import given
from hypothesis import strategies as st

from classificoogle.domain.errors import ClassificoogleError
from classificoogle.fetching.fetcher import Fetched, Fetcher, reject_junk
from classificoogle.reading.limits import MAX_PAGE_BYTES
from classificoogle.reading.reader import read_page
from tests.support.invariants import contents
from tests.support.sites import PDF, Reply, lookup_in, page, redirect, stall

HOME = page("Home", "Welcome to the robot workshop")


def fetch(url, allow_private=True, names=None, **options):
    async def run():
        async with Fetcher(allow_private, lookup=lookup_in(names or {}), **options) as fetcher:
            return await fetcher.fetch(url)

    return asyncio.run(run())


def failure(url, **options):
    with pytest.raises(ClassificoogleError) as raised:
        fetch(url, **options)
    return raised.value


def refresh(content):
    return f'<meta http-equiv="Refresh" content="{content}"><p>Moved'


def frameset(*sources):
    frames = "".join(f'<FRAME SRC="{source}">' for source in sources)
    return f"<title>Outer</title><FRAMESET>{frames}<NOFRAMES>Get a browser</NOFRAMES></FRAMESET>"


class SameContents:
    def __init__(self, document):
        self.contents = contents(document) | {"url": document.url}

    def __eq__(self, other):
        return self.contents == SameContents(other).contents


def fetched_as(url, html):
    return Fetched(url, html, 200, SameContents(read_page(html, None, url)))


def test_a_page_comes_with_its_final_url_and_we_say_who_asks(sites, monkeypatch):
    monkeypatch.setenv("CLASSIFICOOGLE_CONTACT", "mailto:crawl@site.test")
    site = sites.add({"/": HOME})
    assert fetch(f"  {site.url()}#top ") == fetched_as(site.url(), HOME)
    agent = site.requests[0].headers["user-agent"]
    assert agent.startswith("Classificoogle/")
    assert "+mailto:crawl@site.test" in agent


class TestBareDomains:
    def test_http_follows_https(self, sites):
        site = sites.add({"/": HOME})
        url = fetch(f"shop.test:{site.port}", names={"shop.test": site.host}).url
        assert url == f"http://shop.test:{site.port}/"

    def test_www_comes_last(self, sites):
        site = sites.add({"/": HOME})
        url = fetch(f"shop.test:{site.port}", names={"www.shop.test": site.host}).url
        assert url == f"http://www.shop.test:{site.port}/"

    def test_a_host_that_takes_no_connection_leaves_time_for_the_next(self, sites):
        site, released = sites.add({"/": HOME}), threading.Event()
        asked = itertools.count()

        def lookup(host):
            if next(asked) == 0:
                released.wait(30)
            return [site.host]

        async def run():
            async with Fetcher(True, 2.5, lookup) as fetcher:
                asyncio.get_running_loop().call_later(1.3, released.set)
                return await fetcher.fetch(f"shop.test:{site.port}")

        assert asyncio.run(run()).html == HOME

    def test_a_server_that_answers_has_the_last_word(self, sites):
        site = sites.add({"/": redirect("http://gone.test/")})
        error = failure(f"shop.test:{site.port}", names={"shop.test": site.host})
        assert (error.code, "gone.test" in error.message) == ("dns_error", True)

    def test_an_unknown_name(self):
        assert failure("gone.test").code == "dns_error"


class TestTls:
    def test_an_untrusted_certificate_is_named(self, sites, certificate):
        error = failure(sites.add({"/": HOME}, tls=certificate.server).url())
        assert (error.code, "certificate" in error.message) == ("tls_error", True)

    def test_https_comes_first(self, sites, certificate, monkeypatch):
        monkeypatch.setenv("SSL_CERT_FILE", str(certificate.path))
        site = sites.add({"/": HOME}, tls=certificate.server)
        names = {"shop.test": site.host, "other.test": site.host}
        assert fetch(f"shop.test:{site.port}", names=names).url.startswith("https://shop.test:")
        assert failure(f"https://other.test:{site.port}", names=names).code == "tls_error"


class TestRedirects:
    @pytest.mark.parametrize("status", [301, 302, 303, 307, 308])
    def test_to_another_host(self, sites, status):
        new = sites.add({"/b/": redirect("../c"), "/c": HOME})
        old = sites.add({"/a": redirect(new.url("/b/"), status)})
        assert fetch(old.url("/a")).url == new.url("/c")

    @pytest.mark.parametrize(
        ("location", "path"),
        [("/café x".encode(), "/caf%C3%A9%20x"), (b"/caf\xe9", "/caf%E9"), ("/%7Ea", "/%7Ea")],
    )
    def test_locations_as_servers_send_them(self, sites, location, path):
        site = sites.add({"/": redirect(location), path: HOME})
        assert fetch(site.url()).url == site.url(path)

    def test_cookies_last_for_one_fetch_and_stay_with_their_host(self, sites):
        other = sites.add({"/": HOME})
        names = {"other.test": other.host}

        def door(request):
            if request.headers.get("cookie") == "seen=a/b==":
                return redirect(f"http://other.test:{other.port}/")
            return redirect("/", Set_Cookie="seen=a/b==; Path=/; HttpOnly")

        site = sites.add({"/": door})

        async def twice():
            async with Fetcher(True, lookup=lookup_in(names)) as fetcher:
                return [(await fetcher.fetch(site.url())).html for _ in range(2)]

        assert asyncio.run(twice()) == [HOME, HOME]
        assert ["cookie" in each.headers for each in site.requests] == [False, True] * 2
        assert not any("cookie" in each.headers for each in other.requests)

    def test_loops_are_named(self, sites):
        onward = itertools.count()
        site = sites.add(
            {
                "/a": redirect("/b"),
                "/b": refresh("0;url=/a"),
                "*": lambda request: redirect(f"/{next(onward)}"),
            }
        )
        assert failure(site.url("/a")).code == "redirect_loop"
        assert site.paths() == ["/a", "/b"]
        assert failure(site.url("/endless")).code == "redirect_loop"

    @pytest.mark.parametrize("reply", [redirect("ftp://site.test/"), refresh("0;file:///a.txt")])
    def test_to_another_scheme(self, sites, reply):
        assert failure(sites.add({"/": reply}).url()).code == "bad_url"

    @pytest.mark.parametrize(
        "reply",
        [
            refresh("0;url=/new/"),
            refresh("5; URL = '/new/' "),
            refresh("0.5,/new/"),
            "<base href=/new/x>" + refresh("0;url=."),
            f"<noscript>{refresh('0;url=/new/')}</noscript>",
            Reply("Moved", headers={"Refresh": "0; url=/new/"}),
        ],
    )
    def test_a_refresh_is_followed(self, sites, reply):
        site = sites.add({"/": reply, "/new/": HOME})
        assert fetch(site.url()) == fetched_as(site.url("/new/"), HOME)

    @pytest.mark.parametrize(
        "html",
        [
            refresh("3"),
            refresh("0;url=/"),
            refresh("900;url=/logout"),
            refresh("0;url=javascript:go()"),
            f"<!-- {refresh('0;url=/old')} --><p>Text",
            f"<noscript>{refresh('0;url=/plain')}</noscript><p>{'Words to read. ' * 30}",
        ],
    )
    def test_a_refresh_that_leaves_the_page_in_view_is_not(self, sites, html):
        site = sites.add({"/": html})
        assert fetch(site.url()).html == html
        assert site.paths() == ["/"]


class TestFrames:
    def test_the_page_is_what_its_frames_show(self, sites):
        site = sites.add(
            {
                "/": frameset("menu", "about:blank", "/", "inner", sites.dead_url()),
                "/menu": page("Menu", "Links"),
                "/inner": frameset("/main"),
                "/main": Reply("<h1>Café</h1>".encode("cp1252"), content_type="text/html"),
            }
        )
        fetched = fetch(site.url())
        text = read_page(fetched.html)
        assert (fetched.url, text.title, text.body) == (site.url(), "Outer", "Links Café")

    def test_without_any_frame_there_is_no_page(self, sites):
        assert failure(sites.add({"/": frameset("/gone")}).url()).code == "http_error"

    def test_a_real_alternative_stands_in_for_dead_frames(self, sites):
        html = frameset("/gone").replace("Get a browser", "We build robot arms. " * 20)
        assert "robot arms" in read_page(fetch(sites.add({"/": html}).url()).html).body

    def test_endless_nesting_ends(self, sites):
        site = sites.add({"*": lambda each: frameset(f"{each.path}a", f"{each.path}b")})
        fetch(site.url())
        assert len(site.paths()) == 9


GZIPPED, AS_GZIP = gzip.compress(HOME.encode()), {"Content-Encoding": "gzip"}
REMARK = b"<!-- cached -->"
UNPACKING = ("bad_response", "Content-Encoding")
BADLY_COMPRESSED = {
    "a remark after gzip": (Reply(GZIPPED + REMARK, headers=AS_GZIP), *UNPACKING),
    "a late remark": (Reply([GZIPPED, REMARK], headers=AS_GZIP, drip=0.05), *UNPACKING),
    "a remark after brotli": (
        Reply(brotli.compress(HOME.encode()) + REMARK, headers={"Content-Encoding": "br"}),
        *UNPACKING,
    ),
    "too long a length": (
        Reply([GZIPPED], headers=AS_GZIP | {"Content-Length": "9999"}),
        *("connection_error", "Content-Length"),
    ),
}


class TestBodies:
    @pytest.mark.parametrize(
        "reply",
        [
            Reply(gzip.compress(HOME.encode()), headers={"Content-Encoding": "gzip"}),
            Reply(zlib.compress(HOME.encode()), headers={"Content-Encoding": "deflate"}),
            Reply(zlib.compress(HOME.encode(), wbits=-15), headers={"Content-Encoding": "deflate"}),
            Reply(brotli.compress(HOME.encode()), headers={"Content-Encoding": "br"}),
            Reply(HOME, headers={"Content-Encoding": "none"}),
            Reply(HOME, headers={"Content-Security-Policy": "a" * 40_000}),
            Reply(HOME, headers=[("Set-Cookie", f"c{n}={'v' * 40}") for n in range(800)]),
            Reply(HOME, content_type=None),
            Reply(HOME, content_type="application/octet-stream"),
            Reply(HOME, content_type="application/pdf"),
            Reply(f"HTTP/1.0 200\nContent-type: text/html\n\n{HOME}", raw=True),
        ],
    )
    def test_replies_that_browsers_read(self, sites, reply):
        assert fetch(sites.add({"/": reply}).url()).html == HOME

    @pytest.mark.parametrize("fault", BADLY_COMPRESSED)
    def test_a_badly_compressed_page_is_asked_for_plain(self, sites, fault):
        reply, code, cause = BADLY_COMPRESSED[fault]

        def as_asked(request):
            return HOME if request.headers["accept-encoding"] == "identity" else reply

        site = sites.add({"/": as_asked, "/always": reply})
        assert fetch(site.url()).html == HOME
        error = failure(site.url("/always"))
        assert (error.code, cause in error.message) == (code, True)
        assert site.paths() == ["/", "/", "/always", "/always"]

    def test_a_header_that_the_parser_refuses_is_named(self, sites):
        reply = Reply(HOME, headers={"Content-Length": str(len(HOME))})
        error = failure(sites.add({"/": reply}).url())
        assert (error.code, "Duplicate Content-Length" in error.message) == ("bad_response", True)

    def test_the_header_names_the_charset(self, sites):
        reply = Reply("<p>Привет".encode("koi8-r"), content_type="text/html; charset=koi8-r")
        assert fetch(sites.add({"/": reply}).url()).html == "<p>Привет"

    def test_plain_text_is_not_read_as_markup_unless_it_starts_as_such(self, sites):
        notes = "Put <script> last, if a<b.\n\nThen write &amp; and bake."
        text, html = (Reply(body, content_type="text/plain") for body in (notes, HOME))
        site = sites.add({"/notes": text, "/": html})
        assert fetch(site.url("/notes")).document.body.split() == notes.split()
        assert fetch(site.url()).html == HOME

    @pytest.mark.parametrize(
        ("reply", "code"),
        [
            (Reply(HOME, status=404), "http_error"),
            (Reply(HOME, status=302), "http_error"),
            (Reply(PDF), "not_html"),
            (Reply(itertools.chain([b"%!PS"], itertools.repeat(b"0" * 65536))), "not_html"),
            (Reply(itertools.chain([PDF], itertools.repeat(b"0" * 65536))), "too_large"),
            (Reply('{"a": "b"}', content_type="application/json"), "not_html"),
            (Reply(itertools.repeat(b"<p>more " * 8192)), "too_large"),
            (Reply("220 mail.test ready\r\n\r\n", raw=True), "bad_response"),
            (Reply(HOME, headers={"Content-Encoding": "gzip"}), "bad_response"),
            (Reply(b"", raw=True), "connection_error"),
            (Reply([HOME.encode()], headers={"Content-Length": "9999"}), "connection_error"),
        ],
    )
    def test_replies_that_are_no_page(self, sites, reply, code):
        assert failure(sites.add({"/": reply}).url()).code == code

    @pytest.mark.parametrize("encoding", ["gzip", "br"])
    def test_the_cap_is_on_the_decoded_size(self, sites, encoding):
        plain = b"<p>" + b"a" * 3 * MAX_PAGE_BYTES
        body = gzip.compress(plain, 1) if encoding == "gzip" else brotli.compress(plain, quality=1)
        site = sites.add({"/": Reply(body, headers={"Content-Encoding": encoding})})
        assert failure(site.url()).code == "too_large"

    def test_the_cap_is_for_all_frames_together(self, sites):
        site = sites.add({"/": frameset("a", "b"), "*": "<p>" + "a" * (MAX_PAGE_BYTES // 2)})
        assert failure(site.url()).code == "too_large"


@pytest.mark.parametrize(
    "route",
    [
        stall(),
        Reply(itertools.repeat(b"<p>"), drip=0.05),
        lambda request: redirect(f"{request.path}a", delay=0.2),
        Reply(GZIPPED + REMARK, headers=AS_GZIP, delay=0.3),
    ],
    ids=["silence", "drip", "slow redirects", "asked twice"],
)
def test_one_deadline_for_the_whole_fetch(sites, route):
    assert failure(sites.add({"*": route}).url(), timeout=0.5).code == "timeout"


ODD_VALUES = st.lists(
    st.sampled_from(
        [
            b"a=",
            b"; ",
            b"Domain=",
            b"Max-Age=",
            b"Expires=",
            b'"',
            b"\\012",
            b"0",
            b"gzip",
            b"charset=",
        ]
    )
    | st.sampled_from(
        [b"\xe9", b"\xc3\xa9", b"\x01", b"\x7f", b"\t", b"9" * 400, b"$", b"[", b"%"]
    ),
    max_size=6,
).map(b"".join)
HEADERS = ("Set-Cookie", "Content-Type", "Content-Encoding", "Content-Length", "Retry-After")


@given(
    st.sampled_from([200, 204, 302, 304, 503, 999]),
    st.lists(st.tuples(st.sampled_from(HEADERS), ODD_VALUES), max_size=3),
    ODD_VALUES,
)
def test_any_reply_gives_a_page_or_a_failure_of_the_server(sites, status, headers, tail):
    site = sites.add({"*": HOME})
    onward = [("Location", b"/next" + tail), ("Refresh", b"0;url=/next" + tail)]
    site.routes["/"] = Reply(HOME, status, [*headers, *onward])
    try:
        outcome = fetch(site.url()).html
    except ClassificoogleError as error:
        outcome = error.code if error.message.isprintable() else error.message
    assert outcome in (HOME, "http_error", "bad_response", "connection_error", "not_html")


@pytest.mark.parametrize(
    "cookie",
    [b"a=caf\xe9", "a=café".encode(), b'a="b\\012"', b"a=1; Max-Age=" + b"9" * 400, b"a b; =; c"],
)
def test_an_odd_cookie_does_not_stop_a_redirect(sites, cookie):
    site = sites.add({"/": redirect("/next", Set_Cookie=cookie), "/next": HOME})
    assert fetch(site.url()).html == HOME


def test_a_refused_connection(sites):
    assert failure(sites.dead_url()).code == "connection_error"


def test_slow_look_ups_hold_up_no_other(sites):
    site, released = sites.add({"/": HOME}), threading.Event()

    def lookup(host):
        if host != "live.test":
            released.wait(60)
        return lookup_in({"live.test": site.host})(host)

    async def run():
        async with Fetcher(True, lookup=lookup) as fetcher:
            dead = (fetcher.fetch(f"http://dead{n}.test/") for n in range(100))
            failures = asyncio.gather(*dead, return_exceptions=True)
            await asyncio.sleep(0.1)
            live = await fetcher.fetch(f"http://live.test:{site.port}/")
            released.set()
            return live.html, {error.code for error in await failures}

    assert asyncio.run(run()) == (HOME, {"dns_error"})


class TestPrivateAddresses:
    @pytest.mark.parametrize(
        "host",
        ["127.0.0.1", "127.1", "2130706433", "0x7f.0.0.1", "[::ffff:127.0.0.1]", "inside.test"],
    )
    def test_our_own_server_is_refused_in_any_spelling(self, sites, host):
        site = sites.add({"/": HOME})
        url, names = f"http://{host}:{site.port}/", {"inside.test": site.host}
        assert failure(url, allow_private=False, names=names).code == "private_address"
        assert site.requests == []

    @pytest.mark.parametrize("by_name", [False, True])
    @pytest.mark.parametrize("hop", [redirect, lambda url: refresh(f"0;url={url}"), frameset])
    def test_every_hop_is_judged(self, sites, monkeypatch, hop, by_name):
        outside, inside = sites.add(), sites.add({"/": HOME})
        if outside.host == inside.host:
            pytest.skip("needs two loopback addresses")
        outside.routes["/"] = hop(f"http://inside.test:{inside.port}/" if by_name else inside.url())
        # One loopback server stands in for the public internet.
        monkeypatch.setattr(
            "classificoogle.fetching.resolver.is_public", lambda each: str(each) == outside.host
        )
        error = failure(outside.url(), allow_private=False, names={"inside.test": inside.host})
        assert (error.code, outside.paths(), inside.requests) == ("private_address", ["/"], [])


class TestProxy:
    def test_the_usual_variables_are_not_an_opt_in(self, sites, monkeypatch):
        site, proxy = sites.add({"/": HOME}), sites.add()
        monkeypatch.setenv("http_proxy", proxy.url())
        monkeypatch.setenv("no_proxy", "")
        assert (fetch(site.url()).html, proxy.requests) == (HOME, [])

    def test_targets_are_checked_and_the_proxy_is_exempt(self, sites, monkeypatch):
        site, proxy = sites.add(), sites.add({"*": HOME})
        url, names = f"http://shop.test:{site.port}/", {"shop.test": site.host}
        names["proxy.test"] = proxy.host
        monkeypatch.setenv("CLASSIFICOOGLE_PROXY", f"http://me:secret@proxy.test:{proxy.port}")
        assert failure(url, allow_private=False, names=names).code == "private_address"
        assert failure("http://gone.test/", allow_private=False, names=names).code == "dns_error"
        assert proxy.requests == []
        monkeypatch.setattr(
            "classificoogle.fetching.resolver.is_public", lambda each: str(each) == site.host
        )
        assert fetch(url, allow_private=False, names=names).html == HOME
        assert proxy.paths() == [url]
        assert proxy.requests[0].headers["proxy-authorization"] == "Basic bWU6c2VjcmV0"

    @pytest.mark.parametrize("scheme", ["http", "https"])
    def test_its_failures_are_its_own_and_show_no_password(self, sites, monkeypatch, scheme):
        for proxy in (sites.dead_url(), sites.add({"*": Reply(status=407)}).url()):
            monkeypatch.setenv("CLASSIFICOOGLE_PROXY", proxy.replace("//", "//me:secret@"))
            error = failure(f"{scheme}://shop.test/")
            assert (error.code, "secret" in error.message) == ("proxy_error", False)

    def test_a_bad_setting(self, monkeypatch):
        monkeypatch.setenv("CLASSIFICOOGLE_PROXY", "socks5://proxy.test")
        assert failure("http://shop.test/").code == "bad_setting"


def test_junk_is_rejected_by_its_code():
    def fetched(html):
        return Fetched("http://shop.test/", html, 200, read_page(html))

    reject_junk(fetched(HOME))
    with pytest.raises(ClassificoogleError) as raised:
        reject_junk(fetched(page("404 Not Found")))
    assert raised.value.code == "error_page"
