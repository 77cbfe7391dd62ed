"""Running a function over a stream on all cores, in order and in bounded memory."""

import os
import pickle
import signal
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice
from typing import TYPE_CHECKING, Any, TypeVar

from classificoogle.domain.errors import ClassificoogleError

if TYPE_CHECKING:
    from concurrent.futures import Future

T = TypeVar("T")
R = TypeVar("R")

_BATCH_ITEMS = 64
_BATCH_BYTES = 2_000_000
# Starting workers costs about a second, which a stream of fewer batches does not earn back.
_WORTH_WORKERS = 8

_function: Callable[[Any], Any]


def core_count() -> int:
    """The number of cores that this process may use."""
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def ordered_map(
    function: Callable[[T], R],
    items: Iterable[T],
    *,
    workers: int | None = None,
    size: Callable[[T], int] = lambda item: 0,
) -> Iterator[R]:
    """Like `map`, over worker processes. `function` is pickled once for each of them.

    `size` gives an item's bytes, so that a batch of large pages is no larger than one of small.
    """
    workers = workers or core_count()
    if workers == 1:
        yield from map(function, items)
        return
    batches = batched(items, _BATCH_ITEMS, _BATCH_BYTES, size)
    first = list(islice(batches, _WORTH_WORKERS))
    if len(first) < _WORTH_WORKERS:
        yield from map(function, chain.from_iterable(first))
    else:
        yield from _map_in_workers(function, chain(first, batches), workers)


def batched(
    items: Iterable[T], most: int, most_bytes: int = 1, size: Callable[[T], int] = lambda item: 0
) -> Iterator[list[T]]:
    """Cut `items` into lists that end at `most` items or `most_bytes`, whichever comes first."""
    batch: list[T] = []
    total = 0
    for item in items:
        batch.append(item)
        total += size(item)
        if len(batch) >= most or total >= most_bytes:
            yield batch
            batch, total = [], 0
    if batch:
        yield batch


def _map_in_workers(
    function: Callable[[T], R], batches: Iterable[list[T]], workers: int
) -> Iterator[R]:
    from concurrent.futures.process import BrokenProcessPool, ProcessPoolExecutor
    from multiprocessing import get_context

    # Not "fork": callers hold threads and open connections.
    context = get_context("spawn")
    # In shared memory, since starting a process waits until it has read its arguments from a pipe:
    # one after the other, and for ever if it is killed meanwhile.
    pickled = context.RawArray("B", len(content := pickle.dumps(function)))
    memoryview(pickled).cast("B")[:] = content
    del content
    pool = ProcessPoolExecutor(workers, context, _start_worker, (pickled,))
    pending: deque[Future[list[R]]] = deque()
    try:
        for batch in batches:
            pending.append(pool.submit(_run_batch, batch))
            if len(pending) > 2 * workers:
                yield from _result(pending.popleft(), pool)
        while pending:
            yield from _result(pending.popleft(), pool)
    except BrokenProcessPool as error:
        raise ClassificoogleError(
            "worker_lost",
            "A worker process was killed, perhaps for lack of memory. Run the command again.",
        ) from error
    finally:
        pool.shutdown(cancel_futures=True)


def _result(future: "Future[R]", pool: Any) -> R:
    """Like `future.result()`, even if a worker is killed halfway through sending its reply.

    The pool would wait for the rest for ever, since all its processes hold that pipe open.
    """
    from concurrent.futures import wait

    while not wait([future], timeout=1).done:
        workers = list(pool._processes.values())
        if not all(worker.is_alive() for worker in workers):
            for worker in workers:
                worker.kill()
            pool._result_queue._writer.close()
    return future.result()


def _start_worker(pickled: Any) -> None:
    global _function
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The parent reports Ctrl-C, once.
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    _function = pickle.loads(pickled)


def _exit_with_parent() -> None:
    from multiprocessing import parent_process

    if parent := parent_process():
        parent.join()
        os._exit(1)


def _run_batch(batch: list[Any]) -> list[Any]:
    return [_function(item) for item in batch]
