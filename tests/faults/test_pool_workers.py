"""A process of a command's pool is killed, as the kernel does when memory runs out."""

import os
import signal
import subprocess
import sys
import threading
import time
from dataclasses import replace

import psutil
import pytest

from classificoogle.domain.errors import ClassificoogleError
from classificoogle.runtime.parallel import ordered_map
from tests.support.engine_proxy import EngineProxy
from tests.support.faults import PATIENCE, die_replying, ending, started
from tests.support.indices import assert_annotated, make_index, topic_documents, topic_model
from tests.support.service import wait_for


def workers_of(process):
    deadline = time.monotonic() + PATIENCE
    while process.poll() is None and time.monotonic() < deadline:
        children = psutil.Process(process.pid).children()
        if workers := [c for c in children if "runtime.parallel" in " ".join(c.cmdline())]:
            return workers
        time.sleep(0.005)
    raise AssertionError("The command started no worker.")


def assert_worker_lost(process):
    status, said = ending(process)
    assert status == 1
    assert "(worker_lost)" in said
    assert "Run the command again" in said


def test_a_worker_killed_at_its_start_or_at_work(engine, cli, cluster, tmp_path):
    model, model_file = topic_model(), tmp_path / "large.model"
    model.info = replace(model.info, notes=["More than a pipe holds. " * 50_000])
    model.save(model_file)
    documents = topic_documents(1500)
    index = make_index(engine, "shop", documents)
    command = ("annotate", model_file, index, "--workers", "2")
    with started(*command) as process:
        workers_of(process)[0].kill()
        assert_worker_lost(process)

    at_work, killed = threading.Event(), threading.Event()

    def pause_halfway(request):
        if sum(seen.path.startswith("/_search/scroll") for seen in proxy.requests) == 9:
            at_work.set()
            killed.wait(PATIENCE)
        return proxy.forward(request)

    with EngineProxy(cluster) as proxy:
        proxy.answer = pause_halfway
        with started(*command, env=proxy.env) as process:
            assert at_work.wait(PATIENCE)
            workers = workers_of(process)
            workers[0].kill()
            killed.set()
            assert_worker_lost(process)
    assert not [worker for worker in workers if worker.is_running()]

    cli(*command)
    assert_annotated(engine, index, documents)


def test_a_worker_killed_halfway_through_its_reply():
    with pytest.raises(ClassificoogleError, match="worker process was killed"):
        list(ordered_map(die_replying, range(1000), workers=2))


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_busy_workers_end_with_their_parent(stop):
    script = """
from classificoogle.runtime.parallel import ordered_map
try:
    task = "import os, time; os.write(2, b'.'); time.sleep(600)"
    list(ordered_map(exec, [task] * 1000, workers=2))
except KeyboardInterrupt:
    pass
"""
    command = [sys.executable, "-c", script]
    with subprocess.Popen(command, stderr=subprocess.PIPE, start_new_session=True) as parent:
        try:
            assert parent.stderr.read(2) == b".."
            workers = workers_of(parent)
            # A terminal sends Ctrl-C to the whole group.
            (os.killpg if stop == signal.SIGINT else os.kill)(parent.pid, stop)
            wait_for(lambda: all(map(has_ended, workers)), 60)
            assert parent.communicate(timeout=PATIENCE)[1] == b""
        finally:
            parent.kill()
