import asyncio
import os
import signal
import subprocess
import sys
import threading
import time
from collections import Counter, deque
from dataclasses import replace
from itertools import count, islice

import psutil
import pytest

from classificoogle import ClassificoogleError
from classificoogle.indexer.sources.text import check_encoding
from classificoogle.runtime.parallel import batched, map_batches, ordered_map
from tests.support.cli import PATIENCE, ending, started
from tests.support.engine_proxy import EngineProxy
from tests.support.indices import assert_annotated, make_index, topic_documents, topic_model
from tests.support.pool_tasks import die_replying, signed
from tests.support.service import wait_for


def test_workers_keep_the_order():
    assert list(ordered_map(str, range(3000), workers=2)) == [str(n) for n in range(3000)]


def test_long_streams_run_in_other_processes_and_short_ones_do_not():
    def processes(items):
        return set(ordered_map(os.path.realpath, ["/proc/self"] * items, workers=2))

    here = os.path.realpath("/proc/self")
    assert processes(10) == {here}
    assert here not in processes(3000) or not os.path.exists("/proc")  # noqa: PTH110


def test_a_process_that_joins_in_keeps_the_order_and_misses_a_killed_worker():
    source = count()
    results = map_batches(signed, ((n, bytes(2000)) for n in source), workers=3, joins_in=True)
    done = Counter()
    for expected, (process, number, _) in enumerate(results):
        assert number == expected
        done[process] += 1
        if len(done) == 3 and min(done.values()) > 1000:
            break
    assert next(source) < expected + 2000
    done.pop(os.getpid())
    os.kill(min(done), signal.SIGKILL)
    with pytest.raises(ClassificoogleError, match="worker process was killed"):
        deque(results, 0)


def test_an_endless_stream_is_read_only_a_little_ahead():
    source = count()
    results = ordered_map(abs, source, workers=2)
    assert list(islice(results, 1000))[-1] == 999
    results.close()
    assert next(source) < 2000
    children = psutil.Process().children()
    assert not [child for child in children if "runtime.parallel" in " ".join(child.cmdline())]


def test_an_exception_arrives_whole_after_the_results_before_it():
    results = ordered_map(check_encoding, ["utf-8"] * 640 + ["nonsense"], workers=2)
    assert len(list(islice(results, 640))) == 640
    with pytest.raises(ClassificoogleError, match="'nonsense'") as raised:
        next(results)
    assert raised.value.code == "bad_request"
    assert "in check_encoding" in raised.value.__notes__[0]


def test_a_script_without_a_main_guard_runs_once_and_may_print_anywhere(tmp_path):
    (tmp_path / "startup").mkdir()
    (tmp_path / "startup/sitecustomize.py").write_text("print('Welcome', end='', flush=True)")
    (tmp_path / "beside.py").write_text(
        "def double(n):\n    print(n, flush=True)\n    return 2 * n"
    )
    (tmp_path / "script.py").write_text(
        "from beside import double\n"
        "from classificoogle.runtime.parallel import ordered_map\n"
        "print('', sum(ordered_map(double, range(1000), workers=2)))"
    )
    done = subprocess.run(
        [sys.executable, tmp_path / "script.py"],
        env={**os.environ, "PYTHONPATH": str(tmp_path / "startup")},
        capture_output=True,
        text=True,
        timeout=120,
    )
    assert done.stdout == "Welcome 999000\n", done.stderr


def test_workers_start_inside_an_event_loop_and_off_the_main_thread():
    def total():
        return sum(ordered_map(abs, range(1000), workers=2))

    async def both():
        return total(), await asyncio.to_thread(total)

    assert asyncio.run(both()) == (499500, 499500)


def test_batches_end_at_a_count_or_a_size():
    assert list(batched(["a", "b", "c", "dddd", "e"], 3, 4, len)) == [
        ["a", "b", "c"],
        ["dddd"],
        ["e"],
    ]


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
