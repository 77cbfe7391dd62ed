import pytest

from classificoogle.domain.errors import ClassificoogleError
from classificoogle.service.http.access import Access
from tests.support.service import ROBOT, problem, running_service

TOKEN = "correct-horse"
BEARER = {"Authorization": f"Bearer {TOKEN}"}
LOCAL, PUBLIC = Access(on_loopback=True), Access(on_loopback=False)
PROXIED = Access(True, allowed_hosts=frozenset({"pages.example"}))
CHANGES = {
    "/models": {"corpus": "a"},
    "/models/a/activate": {"version": "b"},
    "/feedback": {"id": "a", "category": "b"},
}
# POST routes that change nothing.
ASKING = {"/classify", "/classify/batch", "/test"}
# These services have no engine, so this is what a change gets once it is let through.
LET_THROUGH = (409, "no_engine")


@pytest.mark.parametrize(
    ("access", "method", "headers", "code"),
    [
        (LOCAL, "POST", {}, None),
        (LOCAL, "POST", {"HOST": "[::1]:8000"}, None),
        (LOCAL, "POST", {"HOST": "LOCALHOST."}, None),
        (LOCAL, "POST", {"ORIGIN": "http://localhost:8000"}, None),
        (LOCAL, "POST", {"SEC_FETCH_SITE": "same-origin", "ORIGIN": "null"}, None),
        (LOCAL, "POST", {"ORIGIN": "http://localhost:3000"}, "cross_site"),
        (LOCAL, "POST", {"ORIGIN": "null"}, "cross_site"),
        (LOCAL, "POST", {"SEC_FETCH_SITE": "same-site"}, "cross_site"),
        (
            LOCAL,
            "POST",
            {"SEC_FETCH_SITE": "cross-site", "SEC_FETCH_DEST": "document"},
            "cross_site",
        ),
        (LOCAL, "GET", {"SEC_FETCH_SITE": "cross-site", "SEC_FETCH_DEST": "image"}, "cross_site"),
        (LOCAL, "GET", {"SEC_FETCH_SITE": "cross-site", "SEC_FETCH_DEST": "document"}, None),
        (LOCAL, "GET", {"HOST": "other.example:8000", "SEC_FETCH_SITE": "same-origin"}, "bad_host"),
        (LOCAL, "GET", {"HOST": "127.0.0.1.other.example"}, "bad_host"),
        (LOCAL, "POST", {"X_FORWARDED_FOR": "192.0.2.1"}, "token_not_set"),
        (PROXIED, "GET", {"HOST": "pages.example"}, None),
        (PROXIED, "POST", {"HOST": "pages.example"}, "token_not_set"),
        (PUBLIC, "GET", {"HOST": "any.example"}, None),
        (PUBLIC, "POST", {}, "token_not_set"),
        (PUBLIC, "POST", {"AUTHORIZATION": "Bearer "}, "token_not_set"),
        (Access(False, allowed_hosts=frozenset({"a"})), "GET", {"HOST": "b"}, "bad_host"),
        (Access(True, TOKEN), "POST", {}, "token_required"),
        (Access(True, TOKEN), "POST", {"AUTHORIZATION": "Bearer é"}, "bad_token"),
        (Access(True, TOKEN), "POST", {"AUTHORIZATION": f"bearer {TOKEN}", "HOST": "b"}, None),
    ],
)
def test_the_rules(access, method, headers, code):
    environ = {"REQUEST_METHOD": method, "HTTP_HOST": "localhost:8000"}
    environ |= {f"HTTP_{name}": value for name, value in headers.items()}
    refusal = None
    try:
        access.check(environ, changes=method == "POST", public=False)
    except ClassificoogleError as error:
        refusal = error.code
    assert refusal == code


def test_on_loopback_programs_may_change_things_and_other_sites_may_not(model_file):
    with running_service(model_file) as service:
        assert service.url.startswith("http://127.0.0.1:")
        for path, body in CHANGES.items():
            assert problem(service.post(path, json=body)) == LET_THROUGH
            form = service.post(path, data="{}", headers={"Content-Type": "text/plain"})
            assert problem(form) == (415, "unsupported_media_type")
        for path in (*CHANGES, "/classify", "/classify/batch"):
            foreign = service.post(path, json={}, headers={"Origin": "https://other.example"})
            assert problem(foreign) == (403, "cross_site")
        for path in ("/", "/models"):
            assert problem(service.get(path, headers={"Host": "other.example"})) == (
                403,
                "bad_host",
            )
        asking = {"Origin": "https://other.example", "Access-Control-Request-Method": "POST"}
        preflight = service.request("OPTIONS", "/feedback", headers=asking)
        assert "Access-Control-Allow-Origin" not in preflight.headers


def test_off_loopback_without_a_token_changes_say_what_to_set(model_file):
    with running_service(model_file, "--host=0.0.0.0") as service:
        assert service.post("/classify", json={"html": ROBOT}).ok
        for path, body in CHANGES.items():
            refused = service.post(path, json=body)
            assert problem(refused) == (403, "token_not_set")
            assert "CLASSIFICOOGLE_TOKEN" in refused.json()["detail"]


def test_a_token_from_a_file_opens_changes(model_file, tmp_path):
    (tmp_path / "token").write_text(TOKEN + "\n")
    env = {"CLASSIFICOOGLE_TOKEN_FILE": str(tmp_path / "token")}
    with running_service(model_file, "--host=0.0.0.0", env=env) as service:
        assert service.get("/models").ok
        for path, body in CHANGES.items():
            refused = service.post(path, json=body)
            assert problem(refused) == (401, "token_required")
            assert refused.headers["WWW-Authenticate"] == "Bearer"
            wrong = service.post(path, json=body, headers={"Authorization": "Bearer wrong"})
            assert problem(wrong) == (401, "bad_token")
            assert problem(service.post(path, json=body, headers=BEARER)) == LET_THROUGH
        check_every_route_is_guarded(service)
        assert TOKEN not in service.log()


def check_every_route_is_guarded(service):
    """In a service whose token is for changes."""
    foreign = {"Sec-Fetch-Site": "cross-site"}
    for path, methods in service.get("/openapi.json").json()["paths"].items():
        for method in methods if not path.startswith("/health/") else ():
            assert problem(service.request(method, path, headers=foreign)) == (403, "cross_site")
            is_change = method != "get" and path not in ASKING
            assert (service.request(method, path).status_code == 401) == is_change, (method, path)


def test_the_token_can_guard_every_route_but_the_probes(model_file):
    env = {"CLASSIFICOOGLE_TOKEN": TOKEN, "CLASSIFICOOGLE_TOKEN_SCOPE": "all"}
    with running_service(model_file, env=env) as service:
        paths = service.get("/openapi.json", headers=BEARER).json()["paths"]
        unguarded = {
            path
            for path, methods in paths.items()
            for method in methods
            if service.request(method, path).status_code != 401
        }
        assert unguarded == {"/health/live", "/health/ready"}
        assert service.get("/").ok
        assert service.post("/classify", json={"html": ROBOT}, headers=BEARER).ok
