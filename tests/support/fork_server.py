"""Runs each command in a fork of one process that has already imported the product.

Importing takes most of a short command's time, and the tests run hundreds of them. A fork is still
a process of its own, with its own pipes, settings, folder and exit status.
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

# Not the service, which reads settings as it is imported.
IMPORTED = ("engine", "evaluation", "indexer", "methods.centroid", "methods.linear", "workflows")


class ForkServer:
    """For one command at a time."""

    def __init__(self):
        self._socket, theirs = socket.socketpair()
        with theirs:
            # Pipes, as a command's streams will be: Python looks at their kind only as it starts.
            self._process = subprocess.Popen(
                [sys.executable, "-P", __file__, str(theirs.fileno())],
                pass_fds=[theirs.fileno()],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
            )
        atexit.register(self._process.kill)

    def run(self, arguments, *, input, env, cwd, timeout):  # noqa: A002
        """As `subprocess.run` would run `python -m classificoogle`, capturing text."""
        (stdin, to_stdin), (from_stdout, stdout), (from_stderr, stderr) = (os.pipe() for _ in "012")
        socket.send_fds(self._socket, [b"."], [stdin, stdout, stderr])
        for end in (stdin, stdout, stderr):
            os.close(end)
        request = [arguments, env, os.path.abspath(cwd or "."), timeout]  # noqa: PTH100
        self._socket.sendall(json.dumps(request).encode() + b"\n")
        with ThreadPoolExecutor(2) as pool:
            output = pool.map(_read, (from_stdout, from_stderr))
            with suppress(BrokenPipeError), os.fdopen(to_stdin, "w") as pipe:
                pipe.write(input)
        status = self._socket.recv(16)
        assert status, self._process.stderr.read().decode()
        return subprocess.CompletedProcess(arguments, int(status), *output)


def _read(descriptor):
    with os.fdopen(descriptor) as pipe:
        return pipe.read()


def _import_the_product():
    for name in IMPORTED:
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
        connection.sendall(b"%d" % os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]))
    sys.exit()


def _run_command(streams, arguments, env, cwd, timeout):
    for number, stream in enumerate(streams):
        os.dup2(stream, number)
        os.close(stream)
    os.environ.clear()
    os.environ.update(env)
    os.chdir(cwd)
    tempfile.tempdir = None
    signal.alarm(timeout)
    sys.argv[1:] = arguments
    runpy.run_module("classificoogle", run_name="__main__", alter_sys=True)


if __name__ == "__main__":
    _import_the_product()
    _run_command(*_serve(socket.socket(fileno=int(sys.argv[1]))))
