"""An engine of this module's own. A start is costly, so its tests share one, in this order."""

import http.client
import json
import os
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from urllib.parse import urlsplit

import psutil
import pytest

from classificoogle.engine.connection.client import Engine
from classificoogle.engine.connection.cluster import Cluster
from classificoogle.engine.local import launching
from classificoogle.engine.local.node import LocalEngine
from classificoogle.runtime.processes import ProcessMark
from tests.support.cli import run_cli
from tests.support.corpora import STARTER
from tests.support.engines import skip_second_compiler
from tests.support.service import wait_for

PAGES = "/classificoogle-pages-demo"
ERASE = f"{PAGES}/_delete_by_query?q=*&refresh=true"

needs_namespaces = pytest.mark.skipif(
    not shutil.which("unshare")
    or subprocess.run(["unshare", "-rn" if os.geteuid() else "-n", "true"]).returncode != 0,
    reason="this system allows no network namespace",
)


def test_a_stopped_engine_says_so_and_installs_nothing(cli, tmp_path):
    status = cli("engine", "status", env={"CLASSIFICOOGLE_HOME": str(tmp_path)}, check=False)
    assert (status.returncode, status.stdout.split()[0]) == (3, "stopped")
    assert list(tmp_path.iterdir()) == []


class Home:
    def __init__(self, folder):
        self.folder = folder
        self.engine = LocalEngine(folder / "engine")

    def run(self, *args, named=""):
        env = {"CLASSIFICOOGLE_HOME": str(self.folder), "CLASSIFICOOGLE_ES_URL": named}
        return run_cli(*args, env=env)

    def connect(self):
        return closing(http.client.HTTPConnection(urlsplit(self.url).netloc, timeout=60))

    def ask(self, method, path, headers=None):
        with self.connect() as connection:
            connection.request(method, path, headers=headers or {})
            reply = connection.getresponse()
            return reply.status, reply.read()

    def pages(self):
        status, body = self.ask("GET", f"{PAGES}/_count")
        assert status == 200, body
        return json.loads(body)["count"]

    def processes(self):
        """Those in the server's session."""
        session, found = os.getsid(self.engine.process().pid), []
        for pid in psutil.pids():
            with suppress(OSError, psutil.Error):
                if os.getsid(pid) == session:
                    found.append(ProcessMark.of(pid))
        return found


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    home = Home(tmp_path_factory.mktemp("local") / "a private home")
    home.folder.mkdir(mode=0o700)
    try:
        with ThreadPoolExecutor() as pool:
            start = pool.submit(home.run, "engine", "start")
            load = pool.submit(home.run, "load", "demo", STARTER, "--variants", "1")
        home.url = start.result().stdout.strip()
        home.said = start.result().stderr + load.result().stderr
        skip_second_compiler(home.engine.root)
        yield home
    finally:
        home.engine.stop()
        shutil.rmtree(home.folder)


def have_ended(processes):
    return not any(process.find() for process in processes)


@pytest.mark.long
def test_first_use_by_two_commands_at_once(home):
    assert home.said.count("Installing OpenSearch") == 1
    assert home.url in home.run("engine", "status").stdout
    assert home.engine.process().uids().real != 0
    assert "-XX:G1HeapRegionSize=4m" in home.engine.process().cmdline()
    assert "134" in home.run("list", "corpora", named=home.url).stdout


@pytest.mark.long
@needs_namespaces
def test_of_the_machine_s_ports_it_has_only_that_of_its_url(home):
    pids = {process.pid for process in home.processes()}
    sockets = [c for c in psutil.net_connections() if c.pid in pids and c.status == "LISTEN"]
    assert [f"http://{c.laddr.ip}:{c.laddr.port}" for c in sockets] == [home.url]
    assert "Closed to web pages and to other users" in home.run("engine", "status").stdout


@pytest.mark.long
@needs_namespaces
@pytest.mark.skipif(os.geteuid() != 0, reason="only root can act as another user")
@pytest.mark.parametrize("user", [12345, 65534])
def test_another_user_is_refused(home, user):
    def as_user(script):
        return subprocess.run(["bash", "-c", script], user=user, capture_output=True, text=True)

    send = (
        f"exec 3<>/dev/tcp/127.0.0.1/{urlsplit(home.url).port}; "
        "printf '%s HTTP/1.1\\r\\nHost: localhost\\r\\nConnection: close\\r\\n\\r\\n' >&3"
    )
    assert as_user(f"{send % f'GET {PAGES}/_search'}; cat <&3").stdout.startswith("HTTP/1.1 403")
    # The system shows a connection that its program has already closed as root's.
    home.engine.gate().suspend()
    try:
        assert as_user(send % f"DELETE {PAGES}").returncode == 0
    finally:
        home.engine.gate().resume()
    assert "134" in home.run("list", "corpora").stdout


@pytest.mark.long
def test_no_web_page_reads_or_erases_a_corpus(home):
    rebound = f"pages.example:{urlsplit(home.url).port}"
    for method, path, headers in [
        ("GET", f"{PAGES}/_search", {"Host": rebound}),
        ("GET", f"{PAGES}/_search", {"Host": "localhost.pages.example"}),
        ("GET", f"{PAGES}/_search", {"Sec-Fetch-Site": "cross-site"}),
        ("POST", ERASE, {"Origin": "https://pages.example"}),
        ("POST", ERASE, {"Origin": "null"}),
        ("POST", ERASE, {"Origin": f"http://{rebound}", "Host": rebound}),
    ]:
        assert home.ask(method, path, headers)[0] == 403, headers
    # An old browser's GET does not say where it is from, and its connection is used again.
    with home.connect() as connection:
        connection.request("GET", "/")
        connection.getresponse().read()
        connection.request("POST", ERASE, headers={"Origin": "https://pages.example"})
        assert connection.getresponse().status == 403
    assert home.pages() == 134


@pytest.mark.long
def test_a_restart_waits_for_the_shards_however_slow(home):
    processes = home.processes()
    home.run("engine", "stop")
    assert home.engine.process() is None
    wait_for(lambda: have_ended(processes))

    late = {"gateway.expected_data_nodes": "2", "gateway.recover_after_time": "3s"}
    early = []

    def count_as_a_named_cluster():
        return Engine(Cluster(home.url)).client.count(index=PAGES[1:])["count"]

    def while_starting(*_):
        if home.engine.url() and not early:
            os.utime(home.engine.folder / "logs/http.ports", (0, 0))  # It has listened for long.
            early.append(pool.submit(count_as_a_named_cluster))

    with ThreadPoolExecutor() as pool:
        assert LocalEngine(home.engine.root, overrides=late).start(while_starting) == home.url
        assert home.pages() == 134
    assert early[0].result() == 134


@pytest.mark.long
def test_the_server_ends_with_a_killed_gate(home):
    processes = home.processes()
    home.engine.gate().kill()
    wait_for(lambda: have_ended(processes))


@pytest.mark.long
def test_the_next_command_closes_an_engine_that_an_earlier_release_started(home):
    root = home.engine.root
    home.engine.stop()
    for name in ("node.gate", "node/logs/http.ports"):
        (root / name).unlink(missing_ok=True)
    as_before = {"http.port": urlsplit(home.url).port, "http.cors.enabled": "false"}
    options = launching.prepare_server(root, "node", as_before)
    with subprocess.Popen(**options, cwd="/", stdout=subprocess.DEVNULL) as server:
        try:
            (root / "node.process").write_text(json.dumps(ProcessMark.of(server.pid)))
            wait_for(home.engine.url)
            assert home.ask("GET", "/", {"Origin": "https://pages.example"})[0] == 200
            assert "Open to web pages" in home.run("engine", "status").stdout
            # Even one that has the URL in its settings.
            assert "134" in home.run("list", "corpora", named=home.url).stdout
            assert server.poll() is not None
        finally:
            server.kill()
    assert home.ask("POST", ERASE, {"Origin": "https://pages.example"})[0] == 403
    assert home.pages() == 134


@pytest.mark.long
def test_the_gate_ends_with_a_killed_server(home):
    processes = home.processes()
    assert len(processes) > 1
    home.engine.process().kill()
    wait_for(lambda: have_ended(processes))
