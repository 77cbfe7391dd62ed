import os
from itertools import count, islice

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


def test_batches_end_at_a_count_or_a_size():
    assert list(batched(["a", "b", "c", "dddd", "e"], 3, 4, len)) == [
        ["a", "b", "c"],
        ["dddd"],
        ["e"],
    ]
