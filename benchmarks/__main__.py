"""Tries every benchmark on a tiny input: python -m benchmarks [NAME...]

Each is run with each string of arguments in its `TINY`, on made-up corpora. A run fails if it ends
with an error or prints no figures. The figures themselves mean nothing, and are not judged.

The engine is the one that the settings name, or else a temporary one.
"""

import os
import pkgutil
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
import time
import uuid
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path

from benchmarks.support.console import argument_parser
from benchmarks.support.tiny_corpora import write_tiny_corpora
from classificoogle.engine.connection.cluster import Cluster
from classificoogle.engine.local.node import LocalEngine

FOLDER = Path(__file__).parent
AT_ONCE = 3  # On two cores, since some mostly wait.
TIMEOUT_SECONDS = 600
_TABLE_HEADER = re.compile(r"^\|.*\n\|[-:| ]+$", re.MULTILINE)


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("names", nargs="*", default=benchmark_names(), metavar="NAME")
    names = parser.parse_args().names
    if unknown := set(names) - set(benchmark_names()):
        parser.error(f"no benchmark is called {min(unknown)!r}")
    commands = [command for name in names for command in tiny_commands(name)]
    with tiny_environment() as env, ThreadPoolExecutor(AT_ONCE) as pool:
        passed = list(pool.map(lambda command: passes(command, env), commands))
    print(f"{sum(passed)} of {len(passed)} runs passed.")
    sys.exit(not all(passed))


def benchmark_names() -> list[str]:
    modules = pkgutil.iter_modules([str(FOLDER)])
    return [module.name for module in modules if module.name not in ("__main__", "support")]


def tiny_commands(name: str) -> list[str]:
    if not (tiny := getattr(import_module(f"benchmarks.{name}"), "TINY", None)):
        sys.exit(f"benchmarks/{name}.py needs TINY, a list of the arguments for its tiny runs.")
    return [f"benchmarks.{name} {arguments}" for arguments in tiny]


@contextmanager
def tiny_environment() -> Iterator[dict[str, str]]:
    with tempfile.TemporaryDirectory() as folder, engine_settings() as engine:
        write_tiny_corpora(shared := Path(folder, "shared"))
        yield {
            **os.environ,
            **engine,
            "CLASSIFICOOGLE_HOME": f"{folder}/home",
            "CLASSIFICOOGLE_TEST_SHARED": str(shared),
            # Otherwise much time would go to compiling the source anew, and to threads that spin.
            "PYTHONDONTWRITEBYTECODE": "",
            "OMP_NUM_THREADS": "1",
        }


@contextmanager
def engine_settings() -> Iterator[dict[str, str]]:
    if Cluster.from_settings():
        yield {}
        return
    # Not in a private folder: under root, the engine runs as another user.
    engine = LocalEngine(Path(tempfile.gettempdir(), f"engine-{uuid.uuid4().hex}"))
    try:
        yield {"CLASSIFICOOGLE_ES_URL": engine.start()}
    finally:
        engine.stop()
        shutil.rmtree(engine.root)


def passes(command: str, env: dict[str, str]) -> bool:
    """Prints a line on the run, and all of its output if it fails."""
    started = time.monotonic()
    done = subprocess.run(
        [sys.executable, "-m", *shlex.split(command)],
        cwd=FOLDER.parent,
        env=env,
        capture_output=True,
        text=True,
        errors="replace",
        timeout=TIMEOUT_SECONDS,
    )
    passed = not done.returncode and has_figures(done.stdout)
    verdict = "ok" if passed else "FAILED" if done.returncode else "NO FIGURES"
    output = "" if passed else f"\n{done.stdout}{done.stderr}"
    print(f"{verdict} {time.monotonic() - started:3.0f} s  {command}{output}", flush=True)
    return passed


def has_figures(output: str) -> bool:
    """Whether each table has a number in its first row, or, with no table, any line has one."""
    _, *tables = _TABLE_HEADER.split(output)
    if tables:
        return all(re.match(r"\n\|.*\b\d", rows) for rows in tables)
    return bool(re.search(r"\b\d", output))


if __name__ == "__main__":
    main()
