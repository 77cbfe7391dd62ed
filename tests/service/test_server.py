import http.client
import json
import signal
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import psutil
import pytest

from classificoogle.runtime.processes import ProcessMark
from classificoogle.service.hosting.wsgi import MAX_HEAD_BYTES
from classificoogle.service.http.logs import without_secrets
from classificoogle.service.http.middleware import HEADERS
from tests.support.service import ROBOT, problem, running_service, under_load, wait_for
from tests.support.sites import Reply, Sites, stall
from tests.support.slow_clients import answer, head, request


@pytest.fixture(scope="module")
def service(model_file):
    with running_service(model_file, "--allow-private-urls", workers=2) as running:
        yield running


def send_raw(service, request):
    with service.connect() as connection:
        connection.sendall(request)
        response = http.client.HTTPResponse(connection)
        response.begin()
        return response, json.load(response)


def is_listening(service):
    with suppress(ConnectionError), service.connect():
        return True
    return False


def test_unknown_routes_and_methods_are_problems(service):
    assert problem(service.get("/nothing")) == (404, "not_found")
    assert problem(service.get("/health//live")) == (404, "not_found")
    wrong = service.get("/classify")
    assert (problem(wrong), wrong.headers["Allow"]) == (
        (405, "method_not_allowed"),
        "OPTIONS, POST",
    )
    asked = service.request("OPTIONS", "/classify")
    assert (asked.status_code, asked.headers["Allow"]) == (200, "OPTIONS, POST")


@pytest.mark.parametrize(
    ("request_bytes", "code"),
    [
        (b"GET /health?key=hush oops HTTP/1.1\r\n\r\n", "bad_request"),
        (b"GET /health HTTP/1.1\r\nHost: localhost\r\nAuthorization hush\r\n\r\n", "bad_request"),
        (b"GET /" + b"a" * 9000 + b" HTTP/1.1\r\n\r\n", "too_large"),
        (request(A="a" * 70_000), "too_large"),
        (request(**dict.fromkeys("ABC", "a" * (MAX_HEAD_BYTES // 3))), "too_large"),
        (head(Transfer_Encoding="gzip"), "bad_request"),
        (
            head(Transfer_Encoding="gzip, chunked") + b"1\r\na\r\n0\r\n\r\n",
            "unsupported_media_type",
        ),
        (
            b"POST /classify HTTP/1.1\r\nHost: [::1]\r\nTransfer-Encoding: chunked\r\n\r\nx\r\n",
            "bad_request",
        ),
    ],
    ids=[
        "line",
        "header",
        "long URL",
        "long header",
        "all headers",
        "gzip",
        "gzip in chunks",
        "chunk",
    ],
)
def test_broken_http_is_a_problem_too(service, request_bytes, code):
    response, document = send_raw(service, request_bytes)
    assert (document["code"], response.headers["X-Frame-Options"]) == (code, "DENY")
    assert "hush" not in service.log()


def test_a_url_must_be_percent_encoded(service):
    document = send_raw(service, head("/search?q=café", "GET"))[1]
    assert (document["code"], "Percent-encode" in document["detail"]) == ("bad_request", True)
    assert service.post("/classify?id=café", data=ROBOT).json()["id"] == "café"


@pytest.mark.parametrize(
    "headers",
    [
        dict.fromkeys("AB", "a" * 60_000),
        # Java's client, and curl --http2.
        {"Connection": "Upgrade, HTTP2-Settings", "Upgrade": "h2c", "HTTP2-Settings": ""},
    ],
    ids=["long cookies", "an offer of HTTP 2"],
)
def test_unusual_headers_do_no_harm(service, headers):
    with service.connect() as connection:
        for page in (ROBOT, ROBOT + " " * 2**20):
            connection.sendall(request(page, **headers))
            assert answer(connection)[1]["category"] == "Robotics"


def test_headers_without_end_lose_their_connection(service):
    lines = b"".join(b"A%d: %b\r\n" % (n, b"a" * 60_000) for n in range(30))
    with service.connect() as connection, suppress(ConnectionError):
        connection.settimeout(30)
        connection.sendall(b"GET / HTTP/1.1\r\n" + lines)
        assert connection.recv(1) == b""


def test_a_header_with_underscores_does_not_pass_for_another(service):
    headers = {"X_Forwarded_Prefix": "/a", "SCRIPT_NAME": "/b", "X_Request_Id": "mine"}
    response = service.get("/openapi.json", headers=headers)
    assert response.json()["servers"] == [{"url": "/"}]
    assert response.headers["X-Request-Id"] != "mine"


def test_head_gives_the_length_alone(service):
    for path in ("/health/live", "/models/topics/file"):
        short = service.request("HEAD", path)
        assert int(short.headers["Content-Length"]) == len(service.get(path).content)


@pytest.mark.parametrize("path", ["/", "/health", "/nothing", "/metrics", "/openapi.json"])
def test_every_response_has_the_security_headers_once(service, path):
    headers = service.get(path).raw.headers
    assert [len(headers.getlist(name)) for name in HEADERS] == [1] * len(HEADERS)
    assert headers["Content-Security-Policy"].startswith("default-src 'none'")


def test_health_of_a_service_of_files(service):
    health = service.get("/health").json()
    assert (health["status"], health["engine"]) == ("ok", "none")
    assert health["models"] == [{"name": "topics", "version": "v1"}]
    assert service.get("/health/ready").ok
    listed = service.get("/models").json()
    assert [(m["name"], m["active"], m["pinned"]) for m in listed["models"]] == [
        ("topics", True, True)
    ]
    assert "robot" in service.get("/models/topics").json()["top_terms"]["Robotics"]
    assert problem(service.get("/corpora")) == (409, "no_engine")


def test_a_request_is_logged_under_its_id_without_secrets(service):
    with Sites() as sites:
        url = sites.add().url("/private?key=hush").replace("//", "//me:hush@")
        headers = {"X-Request-Id": "mine-1", "Authorization": "Bearer hush", "Cookie": "a=hush"}
        response = service.post("/classify", params={"url": url}, headers=headers)
    assert response.headers["X-Request-Id"] == "mine-1"
    [line] = [line for line in service.log_records() if line.get("request_id") == "mine-1"]
    assert (line["route"], line["status"], line["code"]) == ("/classify", 422, "http_error")
    assert "hush" not in service.log()
    odd = service.get("/health", headers={"X-Request-Id": 'a" b'})
    assert odd.headers["X-Request-Id"].isalnum()
    token, serving = (line for line in service.log().splitlines() if not line.startswith("{"))
    assert "need the token in" in token
    assert serving == f"Serving on {service.url}"


def test_messages_of_libraries_lose_their_secrets():
    message = "Why? GET https://me:p@ss@host/a?key=1&b=2 with Bearer abc failed"
    assert without_secrets(message) == (
        "Why? GET https://[hidden]@host/a?[hidden] with Bearer [hidden] failed"
    )


def test_metrics_add_up_over_workers_and_outlive_a_killed_one(service):
    def counts():
        return [
            service.metric("requests_total", route="/classify", status="200"),
            service.metric("request_seconds_count", route="/classify"),
            service.metric("pages_total", model="topics"),
        ]

    def busy_workers():
        return {line["pid"] for line in service.log_records() if line.get("route") == "/classify"}

    before, workers = counts(), {worker.pid for worker in service.workers()}
    with under_load(service) as responses:
        wait_for(lambda: len(responses) > 50 and busy_workers() == workers)
    expected = [count + len(responses) for count in before]
    assert counts() == expected

    victim = service.workers()[0]
    victim.kill()
    wait_for(lambda: victim.pid not in {worker.pid for worker in service.workers()})
    assert counts() == expected
    wait_for(lambda: len(service.workers()) == 2 and service.metric("workers") == 2)
    with under_load(service) as responses:
        wait_for(lambda: busy_workers() - workers)
    assert all(response.ok for response in responses)


def test_errors_are_counted_by_code_in_batches_too(service):
    before = service.metric("errors_total", code="no_text")
    service.post("/classify", json={"html": ""})
    service.post("/classify/batch", json={"pages": [{"html": ""}, {"html": ROBOT}, {"text": ""}]})
    assert service.metric("errors_total", code="no_text") == before + 3


def test_sigterm_finishes_requests_and_leaves_nothing(model_file, tmp_path):
    env = {"CLASSIFICOOGLE_HOME": str(tmp_path / "home"), "TMPDIR": str(tmp_path)}
    with (
        running_service(model_file, "--allow-private-urls", env=env) as service,
        Sites() as sites,
        ThreadPoolExecutor() as pool,
    ):
        site = sites.add({"/": Reply(ROBOT, delay=1.5)})
        pending = pool.submit(service.post, "/classify", json={"url": site.url()})
        wait_for(lambda: site.requests)
        workers = service.workers()
        with service.connect() as idle, service.connect() as sending:
            sending.sendall(head(length=len(ROBOT), Expect="100-continue"))
            assert sending.recv(99).startswith(b"HTTP/1.1 100")
            service.process.terminate()
            assert pending.result().json()["category"] == "Robotics"
            wait_for(lambda: not is_listening(service))
            sending.sendall(ROBOT.encode())
            assert answer(sending)[1]["category"] == "Robotics"
            assert idle.recv(1) == b""
        assert service.process.wait(60) == 0
    assert not any(psutil.pid_exists(worker.pid) for worker in workers)
    # Nor was an engine installed.
    assert sorted(path.name for path in Path(tmp_path).rglob("*")) == ["home", "token"]


def test_workers_end_with_their_parent(model_file):
    with running_service(model_file, workers=2) as service:
        marks = [ProcessMark.of(worker.pid) for worker in service.workers()]
        service.process.kill()
        wait_for(lambda: not any(mark.find() for mark in marks), 30)
        assert not is_listening(service)


def test_ctrl_c_does_not_wait_for_a_stalled_fetch(model_file):
    with (
        running_service(model_file, "--allow-private-urls") as service,
        Sites() as sites,
        ThreadPoolExecutor() as pool,
    ):
        site = sites.add({"/": stall()})
        pending = pool.submit(service.post, "/classify", json={"url": site.url()})
        wait_for(lambda: site.requests)
        service.process.send_signal(signal.SIGINT)
        assert service.process.wait(60) == 0
        assert pending.exception() or pending.result().json()["code"] != "timeout"


@pytest.mark.parametrize(
    "setting",
    [{"TOKEN": "é"}, {"TOKEN_SCOPE": "x"}, {"LOG_LEVEL": "x"}, {"PROXY": "ftp://"}],
)
def test_a_wrong_setting_stops_the_start(cli, model_file, setting):
    env = {f"CLASSIFICOOGLE_{name}": value for name, value in setting.items()}
    done = cli("serve", model_file, "--port=0", env=env, check=False)
    assert (done.returncode, done.stderr[:19]) == (1, "Error (bad_setting)")


def test_a_taken_port_and_a_missing_file_are_named(cli, service, model_file):
    taken = cli("serve", model_file, "--port", service.url.rpartition(":")[2], check=False)
    assert "cannot_listen" in taken.stderr
    assert "nothing.model" in cli("serve", "nothing.model", "--port=0", check=False).stderr
