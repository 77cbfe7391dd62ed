"""Making a job's process: a fork of the service's starter, or else a new interpreter.

Importing takes most of a short job's time. The starter is an idle copy of the service as it was
after its imports, before it had any thread, connection or model. It ends with the service, and its
forks go on.
"""

import gc
import json
import os
import resource
import signal
import socket
import subprocess
import sys
import threading
import traceback
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import partial

from classificoogle.jobs import process

_starter: socket.socket | None = None


def fork_starter() -> None:
    """From now on, it makes the jobs of this process and of its forks. No thread may be running."""
    global _starter
    ours, requests = socket.socketpair()
    gc.freeze()  # Else each fork would copy all objects by looking through them.
    with requests:
        _fork(partial(_fork_on_request, requests), closing=ours)
    _starter = ours


@contextmanager
def new_process(job_id: str, allow_private: bool) -> Iterator[int]:
    """Gives its id. It waits for the block to end, and then runs the job if the record names it.

    So a job runs if and only if its record says so, whenever the caller is killed.
    """
    with ExitStack() as stack:
        pid = stack.enter_context(_forked(_starter, job_id, allow_private)) if _starter else None
        yield pid or stack.enter_context(_interpreter(job_id, allow_private))


@contextmanager
def _interpreter(job_id: str, allow_private: bool) -> Iterator[int]:
    # -P: a file in the working folder, such as secrets.py, must not pass for a module.
    command = [sys.executable, "-P", "-m", process.__name__, job_id]
    command += ["--allow-private"] if allow_private else []
    child = subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL, start_new_session=True
    )
    try:
        yield child.pid
    finally:
        threading.Thread(target=child.communicate, daemon=True).start()  # Closes its input.


@contextmanager
def _forked(starter: socket.socket, job_id: str, allow_private: bool) -> Iterator[int | None]:
    """None if the starter has been killed."""
    # As a child would have them. A worker changes both after the starter is made.
    inherited = dict(os.environ), resource.getrlimit(resource.RLIMIT_NOFILE)
    ours, theirs = socket.socketpair()
    with ours, theirs:
        pid = None
        with suppress(ConnectionError, ValueError):
            socket.send_fds(starter, [b"."], [theirs.fileno()])
            theirs.close()
            ours.sendall(json.dumps([job_id, allow_private, *inherited]).encode() + b"\n")
            pid = int(ours.recv(32))
        yield pid


def _fork_on_request(requests: socket.socket) -> None:
    """A request is a socket, on which the fork then talks to the caller."""
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)  # Jobs that end leave no zombies.
    for stream in (0, 1):
        os.dup2(os.open(os.devnull, os.O_RDWR), stream)
    while received := socket.recv_fds(requests, 1, 1)[1]:
        with socket.socket(fileno=received[0]) as caller:
            _fork(partial(_run_job, caller), closing=requests)


def _run_job(caller: socket.socket) -> None:
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    with caller, caller.makefile() as request:
        try:
            job_id, allow_private, environment, most_files = json.loads(request.readline())
            caller.sendall(b"%d" % os.getpid())
            request.read()
        except (ConnectionError, ValueError):  # The caller was killed before it wrote the record.
            return
    os.environ.clear()
    os.environ.update(environment)
    resource.setrlimit(resource.RLIMIT_NOFILE, most_files)
    process.main(job_id, allow_private)


def _fork(work: Callable[[], None], closing: socket.socket) -> None:
    if os.fork():
        return
    try:
        os.setsid()  # Out of reach of Ctrl-C.
        closing.close()
        work()
    except BaseException:
        traceback.print_exc()
    finally:
        os._exit(0)
