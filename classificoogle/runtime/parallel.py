"""Running a function over a stream on all cores, in order and in bounded memory."""

import os
import pickle
import subprocess
import sys
import threading
import time
import traceback
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import ExitStack, closing, contextmanager, suppress
from functools import partial
from itertools import chain, islice
from numbers import Integral
from operator import call
from queue import SimpleQueue
from typing import IO, Any, TypeVar

from classificoogle.domain.errors import ClassificoogleError
from classificoogle.runtime.cores import core_count

T = TypeVar("T")
R = TypeVar("R")

_BATCH_ITEMS = 64
_BATCH_BYTES = 2_000_000
# Starting workers costs about a second, which a stream of fewer batches does not earn back.
_WORTH_WORKERS = 8
_SECONDS_TO_JUDGE, _SECONDS_WORTH_WORKERS = 0.2, 3
_SECONDS_BETWEEN_LOOKS = 0.05
# While this process is busy, a worker has batches in store, and the threads that carry them must
# not wait Python's usual 5 ms for each turn.
_BATCHES_AHEAD, _SECONDS_BETWEEN_TURNS = 3, 0.0005
_WORKER_PROGRAM = f"import sys; sys.path[:] = sys.argv[1:]; from {__name__} import work; work()"
# A worker's replies follow this line. Before it stands whatever Python printed as it started.
_READY = b"ready for batches\n"


def ordered_map(
    function: Callable[[T], R],
    items: Iterable[T],
    *,
    workers: int | None = None,
    size: Callable[[T], int] = lambda item: 0,
) -> Iterator[R]:
    """Like `map`, over worker processes. `function` is pickled once for each of them.

    Workers do not import `__main__`, so what they are sent must be defined in another module.
    `size` gives an item's bytes, so that a batch of large pages is no larger than one of small.
    """
    if (workers or core_count()) == 1:
        return map(function, items)
    return map_batches(partial(_each, function), items, workers=workers, size=size)


def map_batches(
    function: Callable[[list[T]], list[R]],
    items: Iterable[T],
    *,
    workers: int | None = None,
    size: Callable[[T], int] = lambda item: 0,
    joins_in: bool = False,
) -> Iterator[R]:
    """Like `ordered_map`, for a function that takes a list of items and gives one of results.

    If this process `joins_in`, it is one of the workers. That suits quick items that it need not
    wait for: its batches cost nothing to send, and it works while the others start.
    """
    workers = workers or core_count()
    batches = batched(items, _BATCH_ITEMS, _BATCH_BYTES, size)
    first = list(islice(batches, _WORTH_WORKERS)) if workers > 1 else []
    if len(first) < _WORTH_WORKERS:
        yield from chain.from_iterable(map(function, chain(first, batches)))
    else:
        spread = _map_batches_here_too if joins_in else _map_batches_in_workers
        yield from spread(function, chain(first, batches), workers)


def map_when_slow(
    function: Callable[[list[T]], list[R]],
    items: Sequence[T],
    workers: int | None,
    size: Callable[[T], int],
) -> Iterator[R]:
    """Like `map_batches`. It begins in this process, and goes on in workers once they would pay."""
    if workers is not None and not (isinstance(workers, Integral) and workers >= 1):
        raise ClassificoogleError(
            "bad_request", f"workers is a whole number from 1, not {workers!r}."
        )
    workers = workers or core_count()
    batches = batched(items, _BATCH_ITEMS, _BATCH_BYTES, size)
    started, done = time.monotonic(), 0
    for batch in batches:
        yield from function(batch)
        done += len(batch)
        seconds = time.monotonic() - started
        seconds_left = seconds / done * (len(items) - done)
        if workers > 1 and seconds > _SECONDS_TO_JUDGE and seconds_left > _SECONDS_WORTH_WORKERS:
            yield from _map_batches_in_workers(function, batches, workers)


def map_in_workers(function: Callable[[T], R], items: Iterable[T], workers: int) -> Iterator[R]:
    """Like `ordered_map`, for slow items: each goes to a worker by itself."""
    return _map_batches_in_workers(partial(_each, function), ([item] for item in items), workers)


def call_in_subprocess(function: Callable[[], R], seconds: float, most_bytes: int) -> R:
    """Call it in a worker process, which is lost if it takes more time or memory than that."""
    deadline = time.monotonic() + seconds
    pickled = _message(partial(_each, call))
    with ThreadPoolExecutor(1) as thread, closing(_Worker(pickled)) as worker:
        reply = thread.submit(worker.run, [function])
        while not wait([reply], _SECONDS_BETWEEN_LOOKS).done:
            if time.monotonic() > deadline or worker.memory() > most_bytes:
                worker.kill()
        result: R = reply.result()[0]
        return result


def _each(function: Callable[[T], R], batch: list[T]) -> list[R]:
    return list(map(function, batch))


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


def _map_batches_in_workers(
    function: Callable[[list[T]], list[R]], batches: Iterable[list[T]], workers: int
) -> Iterator[R]:
    idle: SimpleQueue[_Worker] = SimpleQueue()

    def run(batch: list[T]) -> list[R]:
        worker = idle.get()
        try:
            return worker.run(batch)
        finally:
            idle.put(worker)

    pending: deque[Future[list[R]]] = deque()
    with _started(function, workers, workers) as (started, threads):
        for worker in started:
            idle.put(worker)
        for batch in batches:
            pending.append(threads.submit(run, batch))
            if len(pending) > 2 * workers:
                yield from pending.popleft().result()
        while pending:
            yield from pending.popleft().result()


def _map_batches_here_too(
    function: Callable[[list[T]], list[R]], batches: Iterable[list[T]], workers: int
) -> Iterator[R]:
    # A worker is here once for each batch that it has room for.
    room: deque[_Worker] = deque()

    def run(worker: _Worker, batch: list[T], makes_room_for: int = 1) -> list[R]:
        try:
            return worker.run(batch)
        finally:
            room.extend([worker] * makes_room_for)

    pending: deque[Future[list[R]]] = deque()
    most = workers * _BATCHES_AHEAD
    with _started(function, workers - 1, most) as (started, threads), _taking_short_turns():
        for worker in started:
            threads.submit(run, worker, [], _BATCHES_AHEAD)  # It answers once it is ready.
        for batch in batches:
            if room:
                pending.append(threads.submit(run, room.popleft(), batch))
            else:
                pending.append(Future())
                pending[-1].set_result(function(batch))
            while pending and (pending[0].done() or len(pending) > 2 * most):
                yield from pending.popleft().result()
        while pending:
            yield from pending.popleft().result()


@contextmanager
def _started(
    function: object, workers: int, threads: int
) -> Iterator[tuple[list["_Worker"], ThreadPoolExecutor]]:
    pickled = _message(function)
    # The workers are ended first, which frees the threads that wait for them.
    with ThreadPoolExecutor(threads) as pool, ExitStack() as stack:
        yield [stack.enter_context(closing(_Worker(pickled))) for _ in range(workers)], pool


@contextmanager
def _taking_short_turns() -> Iterator[None]:
    usual = sys.getswitchinterval()
    sys.setswitchinterval(_SECONDS_BETWEEN_TURNS)
    try:
        yield
    finally:
        sys.setswitchinterval(usual)


class _Worker:
    """A new interpreter with pipes of its own, so that its death is the end of its replies.

    multiprocessing would fork, while callers hold threads and open connections, or else run the
    user's script again.
    """

    def __init__(self, function: bytes) -> None:
        self._unsent: bytes | None = function
        self._sending, self._receiving = threading.Lock(), threading.Lock()
        self._process: Any = subprocess.Popen(
            [sys.executable, "-c", _WORKER_PROGRAM, *map(str, sys.path)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            start_new_session=True,  # Out of reach of Ctrl-C, which the parent reports, once.
        )

    def run(self, batch: list[Any]) -> list[Any]:
        """Several threads may call it: one sends while another waits for its reply."""
        request = _message(batch)
        try:
            with ExitStack() as my_turn:
                with self._sending:
                    if self._unsent:
                        any(line.endswith(_READY) for line in self._process.stdout)
                        _send(self._unsent, self._process.stdin)
                        self._unsent = None
                    _send(request, self._process.stdin)
                    my_turn.enter_context(self._receiving)
                reply = pickle.load(self._process.stdout)
        except (EOFError, OSError, pickle.UnpicklingError) as error:
            raise ClassificoogleError(
                "worker_lost",
                "A worker process was killed, perhaps for lack of memory. Run the command again.",
            ) from error
        results: list[Any] | BaseException = pickle.loads(reply)
        if isinstance(results, BaseException):
            raise results
        return results

    def memory(self) -> int:
        import psutil

        try:
            return int(psutil.Process(self._process.pid).memory_info().rss)
        except psutil.Error:
            return 0

    def kill(self) -> None:
        self._process.kill()

    def close(self) -> None:
        # Leaving the block closes the pipes, which may hold half a request, and reaps the process.
        with suppress(OSError), self._process:
            self._process.kill()


def work() -> None:
    """A worker's life: it reads the function from standard input, and then batch after batch."""
    threading.Thread(target=_exit_with_parent, args=[os.getppid()], daemon=True).start()
    requests, replies = sys.stdin.buffer, os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # What the function prints must not get among the replies.
    # Each of these says that the parent is gone.
    with suppress(EOFError, BrokenPipeError, pickle.UnpicklingError), replies:
        replies.write(_READY)
        replies.flush()
        function = pickle.loads(pickle.load(requests))
        while request := pickle.load(requests):
            try:
                reply = _message(function(pickle.loads(request)))
            except BaseException as error:
                error.add_note(f"In a worker process:\n{traceback.format_exc()}")
                reply = _message(error)
            _send(reply, replies)


def _message(value: object) -> bytes:
    # Pickled twice, so that a message that cannot be loaded is told from one that broke off.
    return pickle.dumps(pickle.dumps(value))


def _send(message: bytes, pipe: IO[bytes]) -> None:
    pipe.write(message)
    pipe.flush()


def _exit_with_parent(parent: int) -> None:
    while os.getppid() == parent:
        time.sleep(0.2)
    os._exit(1)
