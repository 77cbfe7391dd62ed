import asyncio
import itertools

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from yarl import URL

from classificoogle.domain.errors import ClassificoogleError
from classificoogle.service.search.brave import Brave
from classificoogle.service.search.provider import WebLink
from classificoogle.service.search.searxng import Searxng
from classificoogle.service.search.web import configured_provider
from tests.support import providers
from tests.support.providers import BRAVE_KEY, BRAVE_PATH, brave_error, json_reply
from tests.support.sites import Reply, redirect

MANY = [(f"https://example.org/{n}", f"Robot {n}", f"Robot number {n}") for n in range(47)]


def searxng_at(site):
    return Searxng(URL(site.url("")))


def brave_at(site, key=BRAVE_KEY):
    return Brave(URL(site.url(BRAVE_PATH)), key)


@pytest.fixture(
    params=[(providers.searxng, searxng_at), (providers.brave, brave_at)], ids=["searxng", "brave"]
)
def provider_for(request, sites):
    """Makes a provider, and its server, out of the results by query."""
    serve, connect = request.param

    def make(index):
        site = serve(sites, index)
        return connect(site), site

    return make


def search(provider, query, page=1):
    return asyncio.run(provider.search(query, page))


def failure(provider, query="robot"):
    with pytest.raises(ClassificoogleError) as caught:
        search(provider, query)
    return caught.value


def test_pages_hold_ten_results_and_lose_none(provider_for):
    provider, _ = provider_for({"robot": MANY})
    pages = [search(provider, "robot", page) for page in range(1, 7)]
    assert [len(page.links) for page in pages] == [10, 10, 10, 10, 7, 0]
    assert [page.more for page in pages] == [True, True, True, True, False, False]
    assert [link for page in pages for link in page.links] == MANY


def test_nothing_found_is_no_error(provider_for):
    provider, _ = provider_for({})
    assert search(provider, "robot") == ([], False, [])


def test_query_and_snippet_arrive_as_typed(provider_for):
    result = ("https://example.org/", "C++ & <b>", "c++ & größe=1 in <strong> & 'quotes' &amp;")
    provider, _ = provider_for({"größe=1 &q=#": [result], "c++": [result]})
    assert search(provider, "größe=1 &q=#").links == [result]
    assert search(provider, "c++").links == [result]


def test_a_snippet_cut_within_an_emoji_is_kept(provider_for):
    provider, _ = provider_for({"robot": [("https://example.org/", "Robot", "Beep \ud83e")]})
    assert search(provider, "robot").links[0].snippet == "Beep"


def test_a_repeated_search_costs_no_request(provider_for):
    provider, site = provider_for({"robot": MANY})
    assert search(provider, "robot") == search(provider, "robot")
    assert len(site.requests) == 1


def test_searxng_pages_that_overlap_give_each_link_once(sites):
    site = providers.searxng(sites, {"robot": MANY[:12] + MANY[7:19]}, page_size=12)
    assert search(searxng_at(site), "robot", 2).links == MANY[10:19]


def test_searxng_says_which_engines_failed_and_is_asked_again(sites):
    site = providers.searxng(sites, {}, unresponsive=[["duckduckgo", "CAPTCHA"]])
    provider = searxng_at(site)
    assert "duckduckgo (CAPTCHA)" in search(provider, "robot").notes[0]
    search(provider, "robot")
    assert len(site.requests) == 2


def test_searxng_without_json_says_how_to_allow_it(sites):
    error = failure(searxng_at(providers.searxng(sites, {}, formats=["html"])))
    assert error.code == "provider_error"
    assert "search.formats" in error.message


def test_searxng_is_not_sent_a_query_that_redirects(sites):
    site = providers.searxng(sites, {})
    assert failure(searxng_at(site), "robot !!w").code == "bad_request"
    assert site.requests == []


def test_rate_limits_have_their_own_code(sites):
    plain = Reply("Too Many Requests", 429, content_type="text/plain")
    site = sites.add({"/search": plain, BRAVE_PATH: brave_error(429, "RATE_LIMITED")})
    assert failure(searxng_at(site)).code == "provider_rate_limited"
    assert "server.limiter" in failure(searxng_at(site)).message
    assert failure(brave_at(site)).code == "provider_rate_limited"


@pytest.mark.parametrize("refusal", [(402, "USAGE_LIMIT_EXCEEDED"), (429, "QUOTA_LIMITED")])
def test_a_spent_budget_is_named(sites, refusal):
    assert (
        "budget is spent"
        in failure(brave_at(sites.add({BRAVE_PATH: brave_error(*refusal)}))).message
    )


def test_a_bad_brave_key_is_named_but_not_shown(sites):
    error = failure(brave_at(providers.brave(sites, {}), key="wrong-key"))
    assert "CLASSIFICOOGLE_BRAVE_API_KEY" in error.message
    assert "wrong-key" not in error.message


@pytest.mark.parametrize("query", ["x" * 401, "word " * 51])
def test_a_query_too_long_for_brave_is_refused(sites, query):
    assert failure(brave_at(providers.brave(sites, {})), query).code == "bad_request"


def test_brave_may_leave_the_description_out(sites):
    site = providers.brave(sites, {"robot": [("https://example.org/", "Robot", None)]})
    assert search(brave_at(site), "robot").links == [WebLink("https://example.org/", "Robot", "")]


@pytest.mark.parametrize("connect", [searxng_at, brave_at])
def test_redirects_are_not_followed(sites, connect):
    other = sites.add()
    assert failure(connect(sites.add({"*": redirect(other.url())}))).code == "provider_error"
    assert other.requests == []


@pytest.mark.parametrize("connect", [searxng_at, brave_at])
@pytest.mark.parametrize(
    "reply",
    [
        Reply("<title>Sign in</title>"),
        Reply("Bad gateway", 502),
        json_reply([1, 2]),
        Reply(itertools.repeat(b" " * 65536)),
    ],
    ids=["html", "502", "list", "endless"],
)
def test_other_answers_are_errors(sites, connect, reply):
    assert failure(connect(sites.add({"*": reply}))).code == "provider_error"


def test_brave_is_asked_through_the_proxy_and_searxng_directly(sites, monkeypatch):
    proxy = sites.add({"*": json_reply({"type": "search"})})
    monkeypatch.setenv("CLASSIFICOOGLE_PROXY", proxy.url(""))
    brave, searxng = providers.brave(sites, {}), providers.searxng(sites, {})
    search(brave_at(brave), "robot")
    search(searxng_at(searxng), "robot")
    assert [path.partition("?")[0] for path in proxy.paths()] == [brave.url(BRAVE_PATH)]
    assert (len(brave.requests), len(searxng.requests)) == (0, 1)


def test_a_provider_that_is_down_is_named(sites):
    assert "SearXNG cannot be reached" in failure(Searxng(URL(sites.dead_url()))).message


FIELDS = st.sampled_from(["url", "title", "content", "description", "results"])
JSON = st.recursive(
    st.none() | st.booleans() | st.integers(-9, 9) | st.text(max_size=5),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(FIELDS, inner, max_size=4),
    max_leaves=10,
)


@settings(max_examples=30)
@given(results=st.lists(JSON, max_size=4), extra=JSON)
def test_results_of_any_shape_give_links_of_text(sites, results, extra):
    answer = {"results": results, "web": {"results": results}, "query": extra}
    site = sites.add({"*": json_reply({**answer, "unresponsive_engines": extra})})
    for provider in (searxng_at(site), brave_at(site)):
        links = search(provider, "robot").links
        assert all(link.url and all(isinstance(part, str) for part in link) for link in links)


def test_settings_choose_the_provider(sites, monkeypatch):
    assert configured_provider() is None
    monkeypatch.setenv("CLASSIFICOOGLE_BRAVE_API_KEY", BRAVE_KEY)
    monkeypatch.setenv(
        "CLASSIFICOOGLE_BRAVE_URL", providers.brave(sites, {"a": MANY}).url(BRAVE_PATH)
    )
    assert search(configured_provider(), "a").links == MANY[:10]
    site = providers.searxng(sites, {"a": MANY[:1]})
    for path in ("", "/", "/search"):
        monkeypatch.setenv("CLASSIFICOOGLE_SEARXNG_URL", site.url(path))
        assert search(configured_provider(), "a").links == MANY[:1]


def test_an_address_without_a_scheme_is_a_bad_setting(monkeypatch):
    monkeypatch.setenv("CLASSIFICOOGLE_SEARXNG_URL", "localhost:8888")
    with pytest.raises(ClassificoogleError, match="CLASSIFICOOGLE_SEARXNG_URL"):
        configured_provider()
