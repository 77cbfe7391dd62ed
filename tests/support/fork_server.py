"""Runs commands in forks of a process that has already imported the product.

Importing takes most of a short command's time, and the tests run hundreds of them. A fork is still
a process of its own, with its own streams, settings, folder, session and exit status. But forks
share their imports and their hash seed, so a test of either needs a new interpreter.
"""

import atexit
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
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from importlib import import_module
from pathlib import Path

IMPORTED = "engine evaluation indexer jobs methods.centroid methods.linear service workflows"

# Each server has one command at a time.
_idle_servers = []


class Fork:
    """`python -m classificoogle` with these three file descriptors. It is used like a `Popen`."""

    def __init__(self, arguments, streams, env, cwd=None):
        try:
            self._server = _idle_servers.pop()
        except IndexError:
            self._server = _Server()
        self.pid = self._server.fork(streams, [arguments, env, str(Path(cwd or ".").absolute())])
        self.returncode = None

    def wait(self, timeout=None):
        if self.returncode is None:
            self.returncode = self._server.receive(timeout)
            _idle_servers.append(self._server)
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


class _Server:
    """It answers a request with two numbers: the fork's id, and later its exit status."""

    def __init__(self):
        self._socket, theirs = socket.socketpair()
        with theirs:
            # Pipes, as most commands have: Python looks at its streams' kind only as it starts.
            self._process = subprocess.Popen(
                [sys.executable, "-P", __file__, str(theirs.fileno())],
                pass_fds=[theirs.fileno()],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
            )
        atexit.register(self._process.kill)

    def fork(self, streams, request):
        self._socket.settimeout(None)
        socket.send_fds(self._socket, [b"."], streams)
        self._socket.sendall(json.dumps(request).encode() + b"\n")
        return self.receive(None)

    def receive(self, timeout):
        self._socket.settimeout(timeout)
        try:
            return int(self._socket.recv(10))
        except (ConnectionError, ValueError):
            raise AssertionError(self._process.stderr.read().decode()) from None


def _import_the_product():
    for name in IMPORTED.split():
        package = import_module(f"classificoogle.{name}")
        for module in pkgutil.walk_packages(package.__path__, f"{package.__name__}."):
            import_module(module.name)
    gc.freeze()  # Else each fork would copy all these objects by looking through them.


def _serve(connection):
    """Returns only in a fork, with its streams and its request."""
    while streams := socket.recv_fds(connection, 1, 3)[1]:
        with connection.makefile() as lines:
            request = json.loads(lines.readline())
        if not (child := os.fork()):
            connection.close()
            return streams, *request
        for stream in streams:
            os.close(stream)
        connection.sendall(b"%10d" % child)
        connection.sendall(b"%10d" % os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]))
    sys.exit()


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
    _import_the_product()
    _run_command(*_serve(socket.socket(fileno=int(sys.argv[1]))))
