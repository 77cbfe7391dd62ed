import asyncio
import os
import subprocess
import sys
from itertools import count, islice

import psutil
import pytest

from classificoogle import ClassificoogleError
from classificoogle.indexer.sources.text import check_encoding
from classificoogle.runtime.parallel import batched, ordered_map


def test_workers_keep_the_order():
    assert list(ordered_map(str, range(3000), workers=2)) == [str(n) for n in range(3000)]


def test_long_streams_run_in_other_processes_and_short_ones_do_not():
    def processes(items):
        return set(ordered_map(os.path.realpath, ["/proc/self"] * items, workers=2))

    here = os.path.realpath("/proc/self")
    assert processes(10) == {here}
    assert here not in processes(3000) or not os.path.exists("/proc")  # noqa: PTH110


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
    with pytest.raises(ClassificoogleError, match="'nonsense' is not an encoding") as raised:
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
