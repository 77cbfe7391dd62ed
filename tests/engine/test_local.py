import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest

from classificoogle.engine.local.node import LocalEngine
from tests.support.corpora import STARTER


def test_a_stopped_engine_says_so_and_installs_nothing(cli, tmp_path):
    status = cli("engine", "status", env={"CLASSIFICOOGLE_HOME": str(tmp_path)}, check=False)
    assert (status.returncode, status.stdout.split()[0]) == (3, "stopped")
    assert list(tmp_path.iterdir()) == []


@pytest.mark.slow
def test_the_local_engine_from_first_use_to_restart(cli, tmp_path):
    home = tmp_path / "a private home"
    home.mkdir(mode=0o700)
    local = LocalEngine(home / "engine")

    def run(*args):
        return cli(*args, env={"CLASSIFICOOGLE_HOME": str(home), "CLASSIFICOOGLE_ES_URL": ""})

    try:
        with ThreadPoolExecutor() as pool:
            start = pool.submit(run, "engine", "start")
            load = pool.submit(run, "load", "demo", STARTER, "--variants", "1")
        url = start.result().stdout.strip()
        assert (start.result().stderr + load.result().stderr).count("Installing OpenSearch") == 1
        assert url in run("engine", "status").stdout
        process = local.process()
        assert process.uids().real != 0
        assert "-XX:G1HeapRegionSize=4m" in process.cmdline()
        listening = {c.laddr.ip for c in process.net_connections() if c.status == "LISTEN"}
        assert listening in ({"127.0.0.1"}, {"::ffff:127.0.0.1"})

        run("engine", "stop")
        assert local.process() is None
        assert "134" in run("list", "corpora").stdout
        assert local.url() == url
    finally:
        local.stop()
        shutil.rmtree(home)
