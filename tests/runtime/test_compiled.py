"""The checkout is compiled, and the product tells its user when it is not."""

import json
import os
import subprocess
import sys
import time
from importlib.machinery import ExtensionFileLoader
from importlib.metadata import version
from importlib.util import find_spec

import pytest

from classificoogle.runtime.compiled import ADVICE, LONG_RUN_SECONDS
from tests.support.builds import need_compiler, package_copy
from tests.support.cli import COMMAND
from tests.support.corpora import ROOT
from tests.support.service import ROBOT, running_service

MODEL = ROOT / "tests/released/1.0.0/linear.model"
FIRST_LINE = f"python -m classificoogle, version {version('classificoogle')}"
# Prints how often two calls give the advice, when any run counts as long.
WARNINGS = """
import sys, warnings
import classificoogle
from classificoogle.runtime import compiled

compiled.LONG_RUN_SECONDS = 0
model = classificoogle.load_model(sys.argv[1])
pages = ["<h1>Robot arms</h1>", "Servos for a robot", "<h1>Rye bread</h1>", "Flour for bread"]
calls = {
    "fit": lambda: classificoogle.fit(pages, ["a", "a", "b", "b"], progress=False),
    "classify_many": lambda: model.classify_many(pages * 50, progress=False),
}
with warnings.catch_warnings(record=True) as caught:
    warnings.simplefilter("always")
    calls[sys.argv[2]]()
    calls[sys.argv[2]]()
print([str(each.message) for each in caught].count(compiled.ADVICE))
"""


@pytest.fixture(scope="module")
def uncompiled(tmp_path_factory):
    return package_copy(tmp_path_factory.mktemp("uncompiled"), compiled=False)


def test_every_typed_module_is_compiled_where_there_is_a_compiler():
    need_compiler()
    typed = [path for path in (ROOT / "classificoogle").rglob("*.pxd") if path.stem != "intrinsics"]
    assert typed
    for path in typed:
        spec = find_spec(".".join(path.relative_to(ROOT).with_suffix("").parts))
        assert isinstance(spec.loader, ExtensionFileLoader), "`make compile` says why"


def test_version_says_compiled_and_loads_neither_numpy_nor_cython(cli):
    need_compiler()
    done = cli("--version", env={"PYTHONPROFILEIMPORTTIME": "1"})
    assert done.stdout.splitlines() == [FIRST_LINE, "compiled"]
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert imported & {"click", "numpy", "Cython"} == {"click"}


def test_version_says_how_to_get_it_compiled(cli, uncompiled):
    assert cli("--version", env=uncompiled).stdout.splitlines() == [FIRST_LINE, ADVICE]


def test_an_uncompiled_service_is_healthy_and_says_so_once_in_its_log(uncompiled):
    with running_service(MODEL, env=uncompiled, workers=2) as service:
        health = service.get("/health").json()
        levels = [each["level"] for each in service.log_records() if each["message"] == ADVICE]
    assert (health["status"], health["compiled"], health["advice"]) == ("ok", False, ADVICE)
    assert levels == ["warning"]


def test_a_compiled_service_gives_no_advice():
    need_compiler()
    with running_service(MODEL) as service:
        health = service.get("/health").json()
        assert ADVICE not in service.log()
    assert health["compiled"] is True
    assert "advice" not in health


def test_a_short_command_gives_no_advice(cli, uncompiled):
    line = json.dumps({"html": ROBOT}) + "\n"
    done = cli("classify", MODEL, "-", input=line * 200, env=uncompiled)
    assert "Classifying pages" in done.stderr
    assert ADVICE not in done.stderr


@pytest.mark.slow
@pytest.mark.parametrize("on_terminal", [False, True], ids=["with progress", "without"])
def test_a_long_command_gives_the_advice_once(on_terminal, uncompiled):
    """Results that go to a terminal are shown without progress."""
    # Far more than a pipe and a batch hold, so that pages are done when the writing returns.
    lines = (json.dumps({"html": f"{ROBOT}<!--{'x' * 10_000}-->"}) + "\n").encode() * 250
    ours, theirs = os.openpty()
    screen = subprocess.Popen(["cat"], stdin=ours, stdout=subprocess.DEVNULL)
    with screen, os.fdopen(theirs, "w") as terminal:
        os.close(ours)
        command = subprocess.Popen(
            [*COMMAND, "classify", MODEL, "-", "--workers=1"],
            stdin=subprocess.PIPE,
            stdout=terminal if on_terminal else subprocess.DEVNULL,
            stderr=subprocess.PIPE,
            env=os.environ | uncompiled,
        )
        command.stdin.write(lines)
        time.sleep(LONG_RUN_SECONDS)
        said = command.communicate(lines)[1].decode()
    assert command.returncode == 0, said
    assert said.splitlines().count(ADVICE) == 1
    assert ("Classifying pages" in said) != on_terminal


def count_warnings(call, variables):
    command = [sys.executable, "-c", WARNINGS, MODEL, call]
    return int(subprocess.check_output(command, env=os.environ | variables))


@pytest.mark.parametrize("call", ["fit", "classify_many"])
def test_long_calls_from_python_warn_once(call, uncompiled):
    assert count_warnings(call, uncompiled) == 1


def test_long_compiled_calls_do_not_warn():
    need_compiler()
    assert count_warnings("classify_many", {}) == 0
