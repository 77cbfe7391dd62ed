import json
import threading

import pytest

from classificoogle.engine.models import ModelStore
from classificoogle.methods.contract import Recipe
from classificoogle.runtime import settings
from tests.support import providers
from tests.support.providers import BRAVE_KEY, BRAVE_PATH, held
from tests.support.service import problem, running_service, starter_model, wait_for
from tests.support.sites import PDF, Reply, page, stall

ROBOT = page("Robot arm", "Servo motors and sensors move the robot's gripper.")
LINUX = page("Linux kernel", "Compile the Linux kernel and mount a filesystem.")
LINUX_WORDS = ("Linux kernel packages", "Compile a Linux kernel.")


@pytest.fixture(scope="module")
def service(model_file, searxng):
    with running_service(model_file, "--allow-private-urls", env=searxng) as service:
        yield service


def search(service, query, **parameters):
    return service.get("/search", params={"q": query, "source": "web", **parameters})


def streamed(service, query):
    return service.get(
        "/search",
        params={"q": query, "source": "web"},
        headers={"Accept": "application/x-ndjson"},
        stream=True,
    )


def lines(response):
    return map(json.loads, response.iter_lines(chunk_size=None))


def test_results_are_classified_from_their_pages_not_their_snippets(service, sites, web_results):
    site = sites.add({"/robot": ROBOT, "/linux": LINUX, "/arm": ROBOT})
    web_results["pages"] = [(site.url(path), *LINUX_WORDS) for path in site.routes]
    answer = search(service, "pages").json()
    results = answer["results"]
    assert [(r["url"], r["title"], r["snippet"]) for r in results] == web_results["pages"]
    assert [r["category"] for r in results] == ["Robotics", "Linux", "Robotics"]
    assert {(r["basis"], r["error"]) for r in results} == {("page", None)}
    alone = service.post("/classify", json={"html": ROBOT}).json()
    assert (results[0]["confidence"], results[0]["model"]) == (alone["confidence"], alone["model"])

    filtered = search(service, "pages", category="Linux").json()
    assert filtered["results"] == [results[1]]
    counts = [{"category": "Robotics", "count": 2}, {"category": "Linux", "count": 1}]
    assert filtered["categories"] == answer["categories"] == counts
    assert sorted(site.paths()) == sorted(site.routes)  # The second search fetched nothing.


def test_lines_end_for_a_proxy_that_speaks_http_1_0(service, sites, web_results):
    web_results["old"] = [(sites.add({"/": ROBOT}).url(), *LINUX_WORDS)]
    token = (settings.home() / "token").read_text().strip()
    with service.connect() as proxy, proxy.makefile("rb") as answer:
        proxy.settimeout(30)
        proxy.sendall(
            b"GET /search?q=old&source=web HTTP/1.0\r\nConnection: keep-alive\r\n"
            b"Accept: application/x-ndjson\r\nAuthorization: Bearer %b\r\n\r\n" % token.encode()
        )
        assert json.loads(answer.readlines()[-1])["result"]["category"] == "Robotics"


@pytest.mark.parametrize("hosts", [1, 10])
def test_all_ten_pages_are_fetched_at_once(service, sites, web_results, hosts):
    servers = [sites.add() for _ in range(hosts)]
    # No page is finished before all ten have been asked for.
    route = held(ROBOT, lambda: sum(len(server.requests) for server in servers) == 10)
    for server in servers:
        server.routes["*"] = route
    query = f"barrier{hosts}"
    web_results[query] = [(servers[n % hosts].url(f"/{n}"), *LINUX_WORDS) for n in range(10)]
    results = search(service, query).json()["results"]
    assert [(r["category"], r["basis"]) for r in results] == [("Robotics", "page")] * 10


def test_results_come_first_and_each_category_as_its_page_arrives(service, sites, web_results):
    gates = [threading.Event() for _ in range(10)]
    site = sites.add({f"/{n}": held(ROBOT, gate.is_set) for n, gate in enumerate(gates)})
    web_results["gates"] = [(site.url(path), *LINUX_WORDS) for path in site.routes]
    with streamed(service, "gates") as response:
        answer = lines(response)
        assert [r["category"] for r in next(answer)["results"]] == [None] * 10
        # The first result hangs until every other one has its category.
        for position in (7, 2, 9, 1, 4, 8, 3, 6, 5, 0):
            gates[position].set()
            update = next(answer)
            assert (update["position"], update["result"]["basis"]) == (position, "page")
        assert list(answer) == []


def test_a_client_that_leaves_frees_its_place(service, sites, web_results):
    gates = [threading.Event() for _ in range(3)]
    site = sites.add({f"/{n}": held(ROBOT, gate.is_set) for n, gate in enumerate(gates)})
    web_results["leaves"] = [(site.url(path), *LINUX_WORDS) for path in site.routes]
    with streamed(service, "leaves") as response:
        next(lines(response))
        assert service.metric("waiting_requests") == 1
    for gate in gates:
        gate.set()
    wait_for(lambda: service.metric("waiting_requests") == 0)


def test_a_page_that_cannot_be_read_is_classified_from_its_snippet(service, sites, web_results):
    site = sites.add({"/pdf": Reply(PDF), "/shell": "<script>go()</script>"})
    urls = {
        "http_error": site.url("/missing"),
        "not_html": site.url("/pdf"),
        "loading_shell": site.url("/shell"),
        "connection_error": sites.dead_url(),
        "bad_url": "javascript:alert(1)",
    }
    web_results["unread"] = [(url, *LINUX_WORDS) for url in urls.values()] + [
        (site.url("/"), "", "")
    ]
    *results, wordless = search(service, "unread").json()["results"]
    assert [r["error"]["code"] for r in results] == list(urls)
    assert {(r["category"], r["basis"]) for r in results} == {("Linux", "snippet")}
    assert (wordless["category"], wordless["error"]["code"]) == (None, "http_error")


def test_a_failed_fetch_is_tried_again_by_the_next_search(service, sites, web_results):
    web_results["flaky"] = [(sites.add({"/": [Reply(status=503), ROBOT]}).url(), *LINUX_WORDS)]
    bases = [search(service, "flaky").json()["results"][0]["basis"] for _ in range(2)]
    assert bases == ["snippet", "page"]


def test_the_deadline_ends_a_search_whose_pages_never_answer(model_file, sites, web_results):
    web_results["stalled"] = [(sites.add({"/": stall()}).url(), *LINUX_WORDS) for _ in range(3)]
    brave = {
        "CLASSIFICOOGLE_BRAVE_URL": providers.brave(sites, web_results).url(BRAVE_PATH),
        "CLASSIFICOOGLE_BRAVE_API_KEY": BRAVE_KEY,
        "CLASSIFICOOGLE_SEARCH_TIMEOUT": "1",
    }
    with running_service(model_file, "--allow-private-urls", env=brave) as service:
        results = search(service, "stalled").json()["results"]
        assert BRAVE_KEY not in service.log()
    assert [(r["category"], r["basis"]) for r in results] == [("Linux", "snippet")] * 3
    assert all("request's 1 s" in r["error"]["message"] for r in results)


def test_the_provider_may_be_private_but_its_results_may_not(
    model_file, sites, web_results, searxng
):
    site = sites.add({"/": ROBOT})
    web_results["private"] = [(site.url(), *LINUX_WORDS)]
    with running_service(model_file, env=searxng) as service:
        [result] = search(service, "private").json()["results"]
    assert (result["basis"], result["error"]["code"]) == ("snippet", "private_address")
    assert site.requests == []


def test_without_a_model_results_come_without_categories(engine, sites, web_results, searxng):
    web_results["early"] = [(sites.dead_url(), *LINUX_WORDS)]
    with running_service(env=searxng) as service:
        answer = search(service, "early").json()
    assert [(r["title"], r["category"]) for r in answer["results"]] == [(LINUX_WORDS[0], None)]
    assert "no model" in answer["notes"][0]


def test_the_default_model_classifies_the_results(engine, sites, web_results, searxng):
    store = ModelStore(engine)
    for name in ("first", "second"):
        store.save(starter_model(name, "v1"), Recipe())
        store.activate(f"{name}@v1")
    store.set_default("second")
    web_results["default"] = [(sites.add({"/": ROBOT}).url("/"), *LINUX_WORDS)]
    with running_service("--allow-private-urls", env=searxng) as service:
        for asked, used in ((None, "second"), ("first", "first")):
            [result] = search(service, "default", model=asked).json()["results"]
            assert (result["category"], result["model"]["name"]) == ("Robotics", used)


def test_a_bad_setting_stops_the_service_before_it_starts(cli, model_file, monkeypatch):
    monkeypatch.setenv("CLASSIFICOOGLE_SEARCH_TIMEOUT", "soon")
    refused = cli("serve", model_file, "--port=0", check=False)
    assert refused.returncode == 1
    assert "CLASSIFICOOGLE_SEARCH_TIMEOUT" in refused.stderr


def test_a_providers_failure_is_a_problem_even_in_a_stream(model_file, sites):
    site = sites.add({"/search": [Reply(status=403), Reply("Too Many Requests", 429)]})
    with running_service(model_file, env={"CLASSIFICOOGLE_SEARXNG_URL": site.url("")}) as service:
        assert problem(streamed(service, "robot")) == (502, "provider_error")
        assert problem(search(service, "robot")) == (429, "provider_rate_limited")


@pytest.mark.parametrize(
    ("parameters", "expected"),
    [
        ({"page": 11}, (400, "bad_request")),
        ({"page": 0}, (400, "bad_request")),
        ({"q": "x" * 401}, (400, "bad_request")),
        ({"source": "moon"}, (400, "bad_request")),
        ({"model": "absent"}, (404, "model_not_found")),
        ({"source": "corpus"}, (409, "no_engine")),
    ],
)
def test_bad_requests(service, parameters, expected):
    assert problem(search(service, "robot", **parameters)) == expected
