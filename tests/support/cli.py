"""Running the real command."""

import os
import subprocess
import sys
from contextlib import contextmanager

from tests.support.fork_server import run_forked

COMMAND = [sys.executable, "-m", "classificoogle"]
PATIENCE = 300  # Seconds: only a guard against hangs.


def may_fork(env):
    """Benchmarks measure a new interpreter, and so do tests that set others' variables in `env`.

    Python and libraries read theirs as they start, which a fork has behind it.
    """
    is_test = "PYTEST_CURRENT_TEST" in os.environ
    return is_test and all(name.startswith("CLASSIFICOOGLE_") for name in env)


def run_cli(*args, input="", check=True, env=None, cwd=None):  # noqa: A002
    arguments, env = list(map(str, args)), env or {}
    options = {"input": input, "env": {**os.environ, **env}, "cwd": cwd, "timeout": 900}
    if may_fork(env):
        done = run_forked(arguments, **options)
    else:
        done = subprocess.run([*COMMAND, *arguments], capture_output=True, text=True, **options)
    assert "Traceback" not in done.stderr, done.stderr
    if check:
        assert done.returncode == 0, done.stderr
    return done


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
