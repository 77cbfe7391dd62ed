"""Runs commands in forks of a process that has already imported the product.

Importing takes most of a short command's time, and the tests run hundreds of them. A fork is still
a process of its own, with its own streams, settings, folder, session and exit status. But forks
share their imports and their hash seed, so a test of either needs a new interpreter.
"""

import atexit
import ctypes
import gc
import json
import os
import pkgutil
import runpy
import signal
import socket
import subprocess
import sys
import tempfile
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import cache
from importlib import import_module
from pathlib import Path

PACKAGES = """
    cli engine evaluation exploration indexer jobs methods.centroid methods.linear methods.semantic
    service teaching workflows
"""
# Not the hub's client, which reads its variables as it is imported, nor what starts threads.
LIBRARIES = "rich.progress rich.table scipy.sparse.csgraph tldextract warcio"

_starting = threading.Lock()


class Fork:
    """`python -m classificoogle` with these three file descriptors. It is used like a `Popen`."""

    def __init__(self, arguments, streams, env, cwd=None):
        with _starting:
            self._server, requests = _started_server()
        self._socket, theirs = socket.socketpair()
        with theirs:
            socket.send_fds(requests, [b"."], [theirs.fileno(), *streams])
        request = [arguments, env, str(Path(cwd or ".").absolute())]
        self._socket.sendall(json.dumps(request).encode() + b"\n")
        self.pid = self._receive(None)
        self.returncode = None

    def _receive(self, timeout):
        self._socket.settimeout(timeout)
        try:
            return int(self._socket.recv(10))
        except (ConnectionError, ValueError):
            self._server.kill()
            raise AssertionError(self._server.stderr.read1().decode()) from None

    def wait(self, timeout=None):
        if self.returncode is None:
            self.returncode = self._receive(timeout)
            self._socket.close()
        return self.returncode

    def poll(self):
        with suppress(BlockingIOError):
            return self.wait(0)

    def send_signal(self, number):
        if self.poll() is None:
            with suppress(ProcessLookupError):
                os.kill(self.pid, number)

    def terminate(self):
        self.send_signal(signal.SIGTERM)

    def kill(self):
        self.send_signal(signal.SIGKILL)


def run_forked(arguments, *, input, env, cwd, timeout):  # noqa: A002
    """Like `subprocess.run`, capturing text."""
    (stdin, to_stdin), (from_stdout, stdout), (from_stderr, stderr) = (os.pipe() for _ in range(3))
    fork = Fork(arguments, [stdin, stdout, stderr], env, cwd)
    for end in (stdin, stdout, stderr):
        os.close(end)
    with ThreadPoolExecutor(3) as pool:
        pool.submit(_write, to_stdin, input)
        output = pool.map(_read, (from_stdout, from_stderr))
        try:
            return subprocess.CompletedProcess(arguments, fork.wait(timeout), *output)
        finally:
            fork.kill()


def _write(descriptor, text):
    with suppress(BrokenPipeError), os.fdopen(descriptor, "w") as pipe:
        pipe.write(text)


def _read(descriptor):
    with os.fdopen(descriptor) as pipe:
        return pipe.read()


@cache
def _started_server():
    """It answers a request with two numbers: the fork's id, and later its exit status."""
    ours, theirs = socket.socketpair()
    with theirs:
        # Pipes, as most commands have: Python looks at its streams' kind only as it starts.
        process = subprocess.Popen(
            [sys.executable, "-P", __file__, str(theirs.fileno())],
            pass_fds=[theirs.fileno()],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
        )
    atexit.register(process.kill)
    return process, ours


def _import_the_product():
    gc.disable()
    for name in PACKAGES.split():
        with suppress(ImportError):  # An extra is not installed.
            package = import_module(f"classificoogle.{name}")
            for module in pkgutil.walk_packages(package.__path__, f"{package.__name__}."):
                import_module(module.name)
    for name in LIBRARIES.split():
        import_module(name)
    import_module("classificoogle.methods.general_topics").topics()
    gc.freeze()  # Else each fork would copy all these objects by looking through them.
    gc.enable()


def _spare_at_exit(modules):
    """Python would take each module apart, and a fork would copy them all to do so."""
    ctypes.pythonapi.Py_IncRef(ctypes.py_object(modules))
    for name in modules.keys() - {"__main__", "builtins", "sys", "threading"}:
        sys.modules.pop(name, None)


def _serve(requests):
    """Returns only in a command's fork, with its streams and its request."""
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    while descriptors := socket.recv_fds(requests, 1, 4)[1]:
        if not os.fork():
            requests.close()
            signal.signal(signal.SIGCHLD, signal.SIG_DFL)
            return _fork_and_wait(socket.socket(fileno=descriptors[0]), descriptors[1:])
        for descriptor in descriptors:
            os.close(descriptor)
    os._exit(0)


def _fork_and_wait(caller, streams):
    with caller.makefile() as lines:
        request = json.loads(lines.readline())
    if not (child := os.fork()):
        caller.close()
        return streams, *request
    for stream in streams:
        os.close(stream)
    with suppress(ConnectionError):
        caller.sendall(b"%10d" % child)
        caller.sendall(b"%10d" % os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]))
    os._exit(0)


def _run_command(streams, arguments, env, cwd):
    os.setsid()
    for number, stream in enumerate(streams):
        os.dup2(stream, number)
        os.close(stream)
    os.environ.clear()
    os.environ.update(env)
    os.chdir(cwd)
    tempfile.tempdir = None
    sys.argv[1:] = arguments
    runpy.run_module("classificoogle", run_name="__main__", alter_sys=True)


if __name__ == "__main__":
    imported = {}
    atexit.register(_spare_at_exit, imported)  # It runs after all that are registered later.
    _import_the_product()
    imported |= sys.modules
    _run_command(*_serve(socket.socket(fileno=int(sys.argv[1]))))
