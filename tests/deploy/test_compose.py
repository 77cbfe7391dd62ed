"""The compose file's promises, as far as they can be held without a Docker engine."""

import base64
import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path
from urllib.parse import urlsplit

import pytest
import yaml

from classificoogle.cli.commands.annotate import annotate_command
from classificoogle.runtime import settings
from tests.support.builds import BUILD_FILES, FOLDERS
from tests.support.corpora import ROOT, STARTER
from tests.support.engine_proxy import EngineProxy, Reply
from tests.support.kibana import STARTING, running_kibana
from tests.support.service import running_service, wait_for


def read_compose(path):
    """The file, with each ${NAME:-default} as its default."""
    text = re.sub(r"\$\{\w+:?-([^}]*)\}", r"\1", (ROOT / path).read_text())
    return yaml.safe_load(text.replace("$$", "$"))


COMPOSE = read_compose("docker-compose.yml")
SERVICES = COMPOSE["services"]
FOR_TESTS = read_compose("tests/docker-compose.yml")["services"]
DOCKERFILE = (ROOT / "Dockerfile").read_text()
STATE = "/var/lib/classificoogle"


def words_of(command):
    return shlex.split(command) if isinstance(command, str) else command


def make_passwords(folder):
    """Runs the service `passwords`, with its volumes in `folder`. Returns each file's owner."""
    *shell, script = SERVICES["passwords"]["command"]
    for volume in ("passwords", "searxng"):
        (folder / volume).mkdir(exist_ok=True)
        script = script.replace(f" /{volume}", f" {folder / volume}")
    script = f'chown() {{ echo "$@"; }}\n{script}'  # The real one needs root.
    said = subprocess.run([*shell, script], capture_output=True, text=True, check=True).stdout
    return {name: owner for owner, *names in map(str.split, said.splitlines()) for name in names}


def compose_program():
    for program in (["docker-compose"], ["docker", "compose"]):
        if shutil.which(program[0]):
            version = subprocess.run([*program, "version"], capture_output=True, text=True)
            if version.stdout.startswith("Docker Compose"):
                return program
    pytest.skip("needs Docker Compose, which conda-forge has as docker-compose")


@pytest.mark.parametrize("path", ["docker-compose.yml", "tests/docker-compose.yml"])
def test_compose_accepts_the_file(path):
    command = [*compose_program(), "--file", ROOT / path, "--profile", "*", "config", "--quiet"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")


def test_ports_are_published_on_loopback_only():
    ports = [port for s in (*SERVICES.values(), *FOR_TESTS.values()) for port in s.get("ports", [])]
    assert [port.split(":")[0] for port in ports] == ["127.0.0.1"] * 5


def test_each_server_has_a_health_check_that_its_users_wait_for():
    unchecked = {name for name, service in SERVICES.items() if "healthcheck" not in service}
    assert unchecked == {name for name, service in SERVICES.items() if service["restart"] == "no"}
    for name, service in SERVICES.items():
        assert ("depends_on" in service) == (name != "passwords")
        for other, how in service.get("depends_on", {}).items():
            ends = other in unchecked
            assert how["condition"] == f"service_{'completed_successfully' if ends else 'healthy'}"


def test_no_model_is_named_so_that_the_user_s_own_becomes_the_default():
    assert words_of(SERVICES["service"]["command"])[:2] == ["serve", "--host"]


def test_data_outlives_the_containers():
    for name in ("elasticsearch", "kibana", "setup", "service"):
        assert SERVICES[name]["volumes"][0].split(":")[0] in COMPOSE["volumes"]
    assert SERVICES["setup"]["volumes"] == SERVICES["service"]["volumes"]
    assert SERVICES["service"]["volumes"][0] == f"state:{STATE}"


def test_elasticsearch_has_no_port_without_a_password():
    for services in (SERVICES, FOR_TESTS):
        environment = services["elasticsearch"]["environment"]
        assert environment["xpack.security.enabled"] == "true"
        assert environment["transport.host"] == "127.0.0.1"


def test_each_installation_makes_its_own_passwords_once(tmp_path_factory):
    def made(folder):
        make_passwords(folder)
        names = ("elastic", "kibana_system", "searxng")
        return [(folder / "passwords" / name).read_text() for name in names]

    here, there = tmp_path_factory.mktemp("here"), tmp_path_factory.mktemp("there")
    first = made(here)
    assert made(here) == first
    assert len({*first, *made(there)}) == 6
    assert all(re.fullmatch(r"[0-9a-f]{32}\n", password) for password in first)


def test_each_container_can_read_the_password_files_that_it_names(tmp_path):
    owners = make_passwords(tmp_path)
    (ours,) = re.findall(r"^USER (\d+)", DOCKERFILE, re.MULTILINE)
    for name in ("elasticsearch", "kibana-user", "kibana", "setup", "service", "follower"):
        files = re.findall(r"/passwords/([\w.]+)", str(SERVICES[name]))
        # Elastic's images run as 1000.
        assert {owners[file] for file in files} == {ours if "build" in SERVICES[name] else "1000"}
        assert "passwords:/passwords:ro" in SERVICES[name]["volumes"]
    assert {file.stat().st_mode & 0o777 for file in (tmp_path / "passwords").iterdir()} == {0o600}


def test_uploads_and_the_files_of_jobs_are_in_the_volume(monkeypatch):
    for name, value in re.findall(r"(CLASSIFICOOGLE_\w+)=(\S+)", DOCKERFILE):
        monkeypatch.setenv(name, value)
    assert settings.files().is_relative_to(Path(STATE).resolve())


def test_the_image_has_the_extras_that_the_web_pages_offer():
    assert SERVICES["service"]["build"]["args"] == {"EXTRAS": "parquet,pdf,semantic,teacher"}
    assert 'ARG EXTRAS="parquet,pdf,semantic,teacher"' in DOCKERFILE


def test_kibana_and_the_tests_use_the_deployed_version():
    image = SERVICES["elasticsearch"]["image"]
    assert FOR_TESTS["elasticsearch"]["image"] == image
    assert SERVICES["kibana"]["image"].split(":")[1] == image.split(":")[1]


def test_the_image_is_pinned_and_its_user_is_not_root_and_owns_the_volume():
    (user,) = re.findall(r"^USER (\d+)", DOCKERFILE, re.MULTILINE)
    assert int(user) > 0
    assert re.search(rf"useradd --uid {user} .*--create-home --home-dir {STATE} ", DOCKERFILE)
    for variable in ("PIP_CONSTRAINT", "PIP_BUILD_CONSTRAINT"):
        assert f" {variable}=/source/constraints.txt" in DOCKERFILE


def test_the_image_is_compiled_and_has_no_compiler():
    _, build, final = re.split(r"^FROM ", DOCKERFILE, flags=re.MULTILINE)
    assert re.search(r"install .* gcc .*pip install .*--version \| grep -x compiled", build, re.S)
    assert re.findall(r"install (?:--\S+ )*(.*?) ?\\?\n", final) == ["chromium"]


def test_the_build_context_has_all_that_the_wheel_needs():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())
    needed = {*FOLDERS, *BUILD_FILES, project["project"]["readme"], "constraints.txt"}
    assert needed <= set(re.findall(r"^!(.+)", (ROOT / ".dockerignore").read_text(), re.MULTILINE))


def test_searxng_is_optional_and_answers_in_json(tmp_path):
    assert SERVICES["searxng"]["profiles"] == ["searxng"]
    assert SERVICES["searxng"]["volumes"] == ["searxng:/etc/searxng"]
    make_passwords(tmp_path)
    config = yaml.safe_load((tmp_path / "searxng/settings.yml").read_text())
    assert "json" in config["search"]["formats"]
    assert config["server"]["secret_key"] == (tmp_path / "passwords/searxng").read_text().strip()


def test_the_follower_is_optional_and_its_command_is_one_of_ours():
    follower = SERVICES["follower"]
    verb, *arguments = words_of(follower["command"])
    given = annotate_command.make_context(verb, ["news", "articles", *arguments]).params
    assert (follower["profiles"], verb, given["follow"]) == (["follower"], "annotate", True)
    assert follower["ports"][0].endswith(f":{given['metrics_port']}")
    assert f":{given['metrics_port']}/health" in follower["healthcheck"]["test"][-1]


def test_every_setting_is_one_that_the_product_reads():
    files = [*(ROOT / "classificoogle").rglob("*.py"), *(ROOT / "service").rglob("*.py")]
    source = "".join(path.read_text() for path in files)
    source = source.replace("{group}", "ES") + source.replace("{group}", "SOURCE_ES")
    for name in re.findall(r"CLASSIFICOOGLE_(\w+)", str(SERVICES) + DOCKERFILE):
        assert f'"{name.removesuffix("_FILE")}")' in source, name


@pytest.fixture
def elasticsearch(engine, tmp_path):
    """The real engine, behind the password that the compose file gives Elasticsearch."""
    file = SERVICES["elasticsearch"]["environment"]["ELASTIC_PASSWORD_FILE"]
    make_passwords(tmp_path)

    def answer(request):
        if request.headers.get("authorization") != proxy.authorization:
            return Reply.error(401, "security_exception", "missing authentication credentials")
        if user := re.fullmatch(r"/_security/user/(\w+)/_password", request.path):
            assert (request.method, request.headers["content-type"]) == ("POST", "application/json")
            proxy.passwords[user[1]] = json.loads(request.body)["password"]
            return Reply(200, b"{}")
        return proxy.forward(request)

    with EngineProxy(engine.cluster) as proxy:
        proxy.answer = answer
        proxy.passwords = {"elastic": Path(f"{tmp_path}{file}").read_text().strip()}
        sign_in = f"elastic:{proxy.passwords['elastic']}".encode()
        proxy.authorization = f"Basic {base64.b64encode(sign_in).decode()}"
        yield proxy


@pytest.mark.skipif(not shutil.which("curl"), reason="needs curl")
def test_the_health_checks_sign_in_and_kibana_gets_its_password(elasticsearch, tmp_path):
    def run(words, **env):
        words = [re.sub(r"http://[\w.]+:9200", elasticsearch.url, word) for word in words]
        words = [word.replace("/passwords/", f"{tmp_path}/passwords/") for word in words]
        env["PATH"] = os.environ["PATH"]
        return subprocess.run(words, env=env, capture_output=True).returncode

    check = SERVICES["elasticsearch"]["healthcheck"]["test"][1:]
    for_tests = ["sh", "-c", FOR_TESTS["elasticsearch"]["healthcheck"]["test"]]
    assert run(check) == run(for_tests, ELASTIC_PASSWORD=elasticsearch.passwords["elastic"]) == 0

    assert run(words_of(SERVICES["kibana-user"]["command"])) == 0
    config = Path(f"{tmp_path}{words_of(SERVICES['kibana']['command'])[-1]}").read_text()
    user = SERVICES["kibana"]["environment"]["ELASTICSEARCH_USERNAME"]
    assert yaml.safe_load(config) == {"elasticsearch.password": elasticsearch.passwords[user]}

    elasticsearch.authorization = "another"
    assert 0 not in (run(check), run(for_tests), run(words_of(SERVICES["kibana-user"]["command"])))


def test_after_the_set_up_the_service_classifies(engine, elasticsearch, cli, tmp_path):
    """The file's own commands and settings, with this machine's addresses for the containers'."""

    def container(name):
        places = {
            "http://elasticsearch:9200": elasticsearch.url,
            "/passwords/classificoogle": str(tmp_path / "passwords/classificoogle"),
            "http://kibana:5601": kibana.url,
            f"{STATE}/token": str(tmp_path / "token"),
            "0.0.0.0": "127.0.0.1",
        }
        command, environment = SERVICES[name]["command"], SERVICES[name]["environment"]
        unset = {"CLASSIFICOOGLE_ES_PASSWORD": "", "CLASSIFICOOGLE_ES_API_KEY": ""}
        return (
            [places.get(word, word) for word in words_of(command)],
            unset | {key: places.get(value, value) or "" for key, value in environment.items()},
        )

    def state():
        return (tmp_path / "token").read_text().strip(), cli("list", "models").stdout

    with running_kibana(authorization=elasticsearch.authorization, at_first=[STARTING]) as kibana:
        arguments, environment = container("setup")
        cli(*arguments, env=environment)
        token, models = state()
        cli(*arguments, env=environment)
    assert state() == (token, models)
    assert ("dashboard", f"{engine.prefix}-dashboard") in kibana.objects

    (verb, *arguments, option, port), environment = container("service")
    assert (verb, option, port) == ("serve", "--port", "8000")
    with running_service(*arguments, env=environment) as service:
        *_, check = SERVICES["service"]["healthcheck"]["test"]
        assert "127.0.0.1:8000" in check
        check = check.replace("127.0.0.1:8000", urlsplit(service.url).netloc)
        subprocess.run([sys.executable, "-c", check], check=True, env={})

        html = min((STARTER / "Robotics").iterdir()).read_text()
        bearer = {"Authorization": f"Bearer {token}"}
        for chosen, name in ((None, "starter"), ("starter-centroid",) * 2):
            asked = {"html": html, "model": chosen}
            answer = service.post("/classify", json=asked, headers=bearer).json()
            assert (answer["category"], answer["model"]["name"]) == ("Robotics", name)

        change = {"corpus": "missing"}
        assert service.post("/models", json=change).status_code == 401
        signed = service.post("/models", json=change, headers=bearer)
        assert signed.json()["code"] == "corpus_not_found"

        cli("train", "starter", "--name", "shop", "--method", "centroid")

        def answering():
            return service.post("/classify", json={"html": html}, headers=bearer).json()["model"]

        wait_for(lambda: answering()["name"] == "shop", seconds=20)
