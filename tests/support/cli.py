"""Running the real command."""

import os
import subprocess
import sys

from tests.support.fork_server import ForkServer

COMMAND = [sys.executable, "-m", "classificoogle"]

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
