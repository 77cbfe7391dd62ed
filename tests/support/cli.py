"""Running the real command."""

import os
import subprocess
import sys
from contextlib import contextmanager

from tests.support.fork_server import ForkServer

COMMAND = [sys.executable, "-m", "classificoogle"]
PATIENCE = 300  # Seconds: only a guard against hangs.

_idle_servers = []


def run_cli(*args, input="", check=True, env=None, cwd=None, fresh=False):  # noqa: A002
    """In a fork that has its imports done, unless it is to be a `fresh` interpreter.

    It is also fresh if `env` has variables of Python or of libraries, which read theirs early.
    """
    arguments, env = list(map(str, args)), env or {}
    options = {"input": input or "", "env": {**os.environ, **env}, "cwd": cwd, "timeout": 900}
    if fresh or not all(name.startswith("CLASSIFICOOGLE_") for name in env):
        done = subprocess.run([*COMMAND, *arguments], capture_output=True, text=True, **options)
    else:
        server = _idle_server()
        done = server.run(arguments, **options)
        _idle_servers.append(server)
    assert "Traceback" not in done.stderr, done.stderr
    if check:
        assert done.returncode == 0, done.stderr
    return done


def _idle_server():
    try:
        return _idle_servers.pop()
    except IndexError:
        return ForkServer()


@contextmanager
def started(*args, env=None):
    """The real command, running beside the test, and killed if the test leaves it behind."""
    with subprocess.Popen(
        [*COMMAND, *map(str, args)],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        text=True,
        env={**os.environ, **(env or {})},
    ) as process:
        try:
            yield process
        finally:
            process.kill()


def ending(process):
    """The exit status of a started command, and what it said."""
    _, said = process.communicate(timeout=PATIENCE)
    assert "Traceback" not in said, said
    return process.returncode, said
