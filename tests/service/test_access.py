import json
import os
import shutil
import socket
import stat
import struct
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest

from tests.support.service import ROBOT, problem, running_service
from tests.support.sites import Sites
from tests.support.topics import stock, topic_pages

TOKEN = "correct-horse"
BEARER = {"Authorization": f"Bearer {TOKEN}"}
NOBODY = 65534
CHANGES = {
    "/models": {"corpus": "a"},
    "/models/a/activate": {"version": "b"},
    "/feedback": {"id": "a", "category": "b"},
}
# POST routes that change nothing.
ASKING = {"/classify", "/classify/batch", "/test", "/jobs/{job}/groups"}
PROBES = {"/health/live", "/health/ready"}
# These services have no engine, so this is what a change gets once it is let through.
LET_THROUGH = (409, "no_engine")
SET_UPS = {
    "local": ([], {"CLASSIFICOOGLE_ALLOWED_HOSTS": "pages.example"}),
    "image": (["--host=0.0.0.0"], {}),
    "token": ([], {"CLASSIFICOOGLE_TOKEN": TOKEN}),
    "changes": (
        ["--host=0.0.0.0"],
        {"CLASSIFICOOGLE_TOKEN": TOKEN, "CLASSIFICOOGLE_TOKEN_SCOPE": "changes"},
    ),
}

as_root = pytest.mark.skipif(
    os.geteuid() != 0 or not shutil.which("curl"), reason="needs root and curl, to be another user"
)
on_linux = pytest.mark.skipif(sys.platform != "linux", reason="only Linux tells who connects")


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    return tmp_path_factory.mktemp("home")


@pytest.fixture(scope="module")
def services(model_file, home):
    with ExitStack() as stack:
        yield {
            name: stack.enter_context(
                running_service(model_file, *options, env=env | {"CLASSIFICOOGLE_HOME": str(home)})
            )
            for name, (options, env) in SET_UPS.items()
        }


def bearer_from(file):
    return {"Authorization": f"Bearer {file.read_text().strip()}"}


def as_nobody(service, path, body=None, *options):
    """The JSON that another user of this machine gets."""
    sent = ["-H", "Content-Type: application/json", "-d", json.dumps(body)] if body else []
    command = ["curl", "-qsg", "--noproxy", "*", *sent, *options, service.url + path]
    return json.loads(subprocess.check_output(command, user=NOBODY, cwd="/"))


CROSS_SITE = {"Sec-Fetch-Site": "cross-site"}


@pytest.mark.parametrize(
    ("set_up", "method", "headers", "code"),
    [
        ("local", "POST", {}, None),
        ("local", "POST", {"Host": "[::1]:8000"}, None),
        ("local", "POST", {"Host": "LOCALHOST."}, None),
        ("local", "POST", {"Host": "localhost:9000", "Origin": "http://localhost:9000"}, None),
        ("local", "POST", {"Sec-Fetch-Site": "same-origin", "Origin": "null"}, None),
        ("local", "POST", {"Authorization": "Bearer stale"}, None),
        ("local", "POST", {"Origin": "http://localhost:3000"}, "cross_site"),
        ("local", "POST", {"Origin": "null"}, "cross_site"),
        ("local", "POST", {"Sec-Fetch-Site": "same-site"}, "cross_site"),
        ("local", "POST", CROSS_SITE | {"Sec-Fetch-Dest": "document"}, "cross_site"),
        ("local", "GET", CROSS_SITE | {"Sec-Fetch-Dest": "image"}, "cross_site"),
        ("local", "GET", CROSS_SITE | {"Sec-Fetch-Dest": "document"}, None),
        ("local", "GET", {"Host": "other.example", "Sec-Fetch-Site": "same-origin"}, "bad_host"),
        ("local", "GET", {"Host": "127.0.0.1.other.example"}, "bad_host"),
        ("local", "GET", {"Host": "notlocalhost"}, "bad_host"),
        ("local", "GET", {"Host": "pages.example"}, "token_required"),
        ("local", "GET", {"X-Forwarded-For": "192.0.2.1"}, "token_required"),
        ("local", "POST", {"X-Forwarded-Proto": "https"}, "token_required"),
        ("image", "GET", {}, "token_required"),
        ("image", "GET", {"Host": "192.0.2.1:8000"}, "token_required"),
        ("image", "GET", {"Host": "other.example"}, "bad_host"),
        ("image", "POST", {"Authorization": "Bearer"}, "bad_token"),
        ("token", "GET", {}, "token_required"),
        ("token", "POST", {"Authorization": "Bearer é"}, "bad_token"),
        ("token", "POST", {"Authorization": f"bearer {TOKEN}", "Host": "any.example"}, None),
        ("changes", "GET", {}, None),
        ("changes", "GET", {"Host": "192.0.2.1:8000"}, None),
        ("changes", "GET", {"Host": "other.example"}, "bad_host"),
        ("changes", "GET", BEARER | {"Host": "other.example"}, None),
        ("changes", "POST", {}, "token_required"),
    ],
)
def test_the_rules(services, set_up, method, headers, code):
    path, body = ("/corpora", None) if method == "GET" else ("/feedback", CHANGES["/feedback"])
    answer = services[set_up].request(method, path, json=body, headers=headers)
    assert problem(answer)[1] == (code or "no_engine")
    assert (answer.headers.get("WWW-Authenticate") == "Bearer") == (answer.status_code == 401)


def test_on_loopback_programs_may_change_things_and_other_sites_may_not(services):
    service = services["local"]
    assert service.url.startswith("http://127.0.0.1:")
    for path, body in CHANGES.items():
        assert problem(service.post(path, json=body)) == LET_THROUGH
        form = service.post(path, data="{}", headers={"Content-Type": "text/plain"})
        assert problem(form) == (415, "unsupported_media_type")
    asking = {"Origin": "https://other.example", "Access-Control-Request-Method": "POST"}
    preflight = service.request("OPTIONS", "/feedback", headers=asking)
    assert "Access-Control-Allow-Origin" not in preflight.headers


@pytest.mark.parametrize("set_up", SET_UPS)
def test_every_route_is_guarded_and_the_openapi_document_says_how(services, home, set_up):
    service = services[set_up]
    bearer = bearer_from(home / "token") if set_up == "image" else BEARER
    document = service.get("/openapi.json", headers=bearer).json()
    for path, methods in document["paths"].items():
        for method, operation in methods.items():
            is_change = method != "get" and path not in ASKING
            needs = {"local": False, "changes": is_change}.get(set_up, path not in PROBES)
            assert (service.request(method, path).status_code == 401) == needs, (method, path)
            ways = operation.get("security", document.get("security", [{}]))
            assert ({} not in ways) == needs, (method, path)
            if path not in PROBES:
                refused = service.request(method, path, headers=CROSS_SITE)
                assert problem(refused) == (403, "cross_site")


def test_the_probes_and_the_web_pages_open_under_any_name(services):
    for service in services.values():
        for path in (*PROBES, "/", "/static/js/common/api.js"):
            assert service.get(path, headers={"Host": "pages.example.org"}).ok


def test_off_loopback_services_share_a_made_token_and_keep_it(model_file, tmp_path):
    file = tmp_path / "new/token"

    def serve(workers):
        env = {"CLASSIFICOOGLE_HOME": str(file.parent)}
        with running_service(model_file, "--host=0.0.0.0", env=env, workers=workers) as it:
            assert problem(it.post("/classify", json={"html": ROBOT})) == (401, "token_required")
            headers = bearer_from(file) | {"Host": "any.example"}
            assert all(it.get("/models", headers=headers).ok for _ in range(20))
            assert f"the token in {file}" in it.log()
            assert file.read_text().strip() not in it.log()
            return file.read_text()

    with ThreadPoolExecutor() as pool:
        [token] = set(pool.map(serve, (1, 2)))
    assert serve(1) == token
    assert len(token) > 40
    assert stat.S_IMODE(file.stat().st_mode) == 0o600


def test_a_token_from_a_file_is_the_only_one(model_file, tmp_path):
    (tmp_path / "given").write_text(TOKEN + "\n")
    env = {"TOKEN_FILE": tmp_path / "given", "HOME": tmp_path}
    env = {f"CLASSIFICOOGLE_{name}": str(path) for name, path in env.items()}
    with running_service(model_file, env=env) as service:
        assert problem(service.get("/models")) == (401, "token_required")
        assert service.get("/models", headers=BEARER).ok
        assert TOKEN not in service.log()
    assert not (tmp_path / "token").exists()


def test_with_no_place_for_a_token_the_start_says_what_to_set(cli, model_file):
    # The wrong log level ends a service that would start all the same.
    env = {"CLASSIFICOOGLE_HOME": str(model_file / "home"), "CLASSIFICOOGLE_LOG_LEVEL": "x"}
    done = cli("serve", model_file, "--port=0", env=env, check=False)
    assert "Set CLASSIFICOOGLE_TOKEN" in done.stderr


@as_root
@on_linux
def test_another_user_of_the_machine_may_only_classify_pages_that_they_send(model_file, home):
    env = {"CLASSIFICOOGLE_HOME": str(home), "SUDO_UID": ""}
    with running_service(model_file, "--allow-private-urls", env=env) as service, Sites() as sites:
        site = sites.add({"/": ROBOT})
        page, link = {"html": ROBOT}, {"url": site.url()}
        for path, body in (
            ("/models", None),
            ("/models/topics/file", None),
            ("/search", None),
            *CHANGES.items(),
            ("/classify", link),
            ("/classify/batch", {"pages": [page, link]}),
        ):
            assert as_nobody(service, path, body).get("code") == "token_required", path
        assert site.requests == []
        assert as_nobody(service, "/classify", page | link)["category"] == "Robotics"
        [result] = as_nobody(service, "/classify/batch", {"pages": [page]})["results"]
        assert result["category"] == "Robotics"
        header = "Authorization: " + bearer_from(home / "token")["Authorization"]
        assert as_nobody(service, "/classify", link, "-H", header)["category"] == "Robotics"
        assert service.post("/classify", json=link).ok


@as_root
def test_whoever_serves_through_sudo_needs_no_token(model_file):
    with running_service(model_file, env={"SUDO_UID": str(NOBODY)}) as service:
        assert "models" in as_nobody(service, "/models")


@on_linux
@pytest.mark.parametrize("host", ["127.0.0.1", "127.0.0.2", "::1"])
@pytest.mark.parametrize("reset", [False, True])
def test_a_connection_has_a_user_only_while_it_is_open(host, reset):
    from classificoogle.runtime.peers import user_of

    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        server = socket.create_server((host, 0), family=family)
    except OSError:
        pytest.skip(f"needs the address {host}")
    with server, socket.create_connection(server.getsockname()[:2]) as client:
        ends = client.getsockname()[:2], server.getsockname()[:2]
        assert user_of(*ends) == os.geteuid()
        assert user_of(*ends[::-1]) is None  # Not accepted yet.
        assert user_of(ends[1], (host, 9)) is None  # It only listens.
        client.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", reset, 0))
        client.close()
        assert user_of(*ends) is None


def test_what_the_service_leaves_on_disk_is_its_user_s_alone(engine, tmp_path):
    stock(engine, "topics", topic_pages(), "centroid")
    (scratch := tmp_path / "scratch").mkdir()
    env = {"CLASSIFICOOGLE_HOME": str(tmp_path / "home"), "TMPDIR": str(scratch)}
    with running_service(env=env) as service:
        sheet = "url,text\n" + f"https://pages.example/,{'boat mast keel ' * 100}\n" * 1000
        upload = service.post("/uploads?name=a.csv", data=sheet).json()["id"]
        job = service.finished(service.post("/classify/list", json={"upload": upload}))
        assert job["state"] == "done"
        files = [path for path in tmp_path.rglob("*") if path.is_file()]
        assert {"token", "content", "labelled.csv"} <= {file.name for file in files}
        assert any(file.is_relative_to(scratch) for file in files)
        for file in files:
            steps = [file, *(step for step in file.parents if tmp_path in step.parents)]
            assert any(step.stat().st_mode & 0o077 == 0 for step in steps), file
