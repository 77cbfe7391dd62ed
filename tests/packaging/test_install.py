"""The product as users get it: installed away from the checkout, with no extras."""

import json
import os
import shutil
import subprocess
import sys
import urllib.request
import zipfile
from importlib.metadata import version

import pytest

from classificoogle.runtime.compiled import ADVICE
from tests.support.builds import (
    BUILD_FILES,
    BUILT,
    FOLDERS,
    NO_COMPILER,
    UNOPTIMISED,
    need_compiler,
)
from tests.support.corpora import ROOT

pytestmark = pytest.mark.long
CONSTRAINTS = (ROOT / "constraints.txt").as_uri()
BUILDING = {"PIP_CONSTRAINT": CONSTRAINTS, "PIP_BUILD_CONSTRAINT": CONSTRAINTS, **UNOPTIMISED}
# The released models that need no extra, on every starter page. Nothing is rounded.
ANSWERS = """
import sys
from classificoogle import load_model

sys.path.append(sys.argv[1])
from record import starter_inputs

for method in ("centroid", "kmeans", "linear"):
    model = load_model(f"{sys.argv[1]}/1.0.0/{method}.model")
    for name, arguments in starter_inputs():
        print(method, name, model.classify(**arguments, explain=True))
"""


def run(*command, variables=(), **options):
    env = os.environ | dict(variables)
    done = subprocess.run(command, capture_output=True, text=True, env=env, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    """A copy of the working tree, so that building leaves nothing in the checkout."""
    copy = tmp_path_factory.mktemp("source")
    for folder in FOLDERS:
        shutil.copytree(ROOT / folder, copy / folder, ignore=BUILT)
    for name in BUILD_FILES:
        shutil.copy(ROOT / name, copy)
    return copy


@pytest.fixture(scope="module")
def wheel(source, tmp_path_factory):
    """Built from the sdist, as `build` does when it is asked for neither."""
    need_compiler()
    folder = tmp_path_factory.mktemp("wheel")
    shutil.copytree(source, folder / "source")
    run(sys.executable, "-m", "build", "--outdir", folder, folder / "source", variables=BUILDING)
    return next(folder.glob("*.whl"))


@pytest.fixture(scope="module")
def git_url(source):
    if not shutil.which("git"):
        pytest.skip("needs git")
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    for arguments in (["init"], ["add", "."], [*identity, "commit", "--no-gpg-sign", "-m", "copy"]):
        run("git", *arguments, cwd=source)
    return f"git+{source.as_uri()}"


@pytest.fixture(scope="module")
def environment(tmp_path_factory):
    folder = tmp_path_factory.mktemp("venv")
    run(sys.executable, "-m", "venv", folder)
    yield folder
    shutil.rmtree(folder)


@pytest.fixture(scope="module", params=["wheel", "git_url"])
def installed(request, environment, tmp_path_factory):
    """Installs the compiled wheel, or from git with no compiler. Says whether it is compiled."""
    package, folder = request.getfixturevalue(request.param), tmp_path_factory.mktemp("install")
    pip = [environment / "bin/python", "-m", "pip"]
    run(*pip, "uninstall", "--yes", "classificoogle", cwd=folder)
    run(*pip, "install", "--no-compile", package, cwd=folder, variables=BUILDING | NO_COMPILER)
    return request.param == "wheel"


@pytest.fixture(scope="module")
def answers_of_the_checkout():
    need_compiler()
    return answers(sys.executable)


def answers(python):
    return run(python, "-Ic", ANSWERS, ROOT / "tests/released").splitlines()


def test_the_wheel_holds_every_file_under_one_name(source, wheel):
    packed = {name for name in zipfile.ZipFile(wheel).namelist() if ".dist-info/" not in name}
    files = (path for folder in FOLDERS for path in (source / folder).rglob("*") if path.is_file())
    names = (path.relative_to(source).as_posix().removeprefix("classificoogle/") for path in files)
    compiled = {name for name in packed if name.endswith(".so")}
    assert packed - compiled == {f"classificoogle/{name}" for name in names}
    typed = {name.removesuffix(".pxd") for name in packed if name.endswith(".pxd")}
    differing = typed ^ {name.partition(".")[0] for name in compiled}
    assert {name.rpartition("/")[2] for name in differing} == {"intrinsics", "_cython"}


def test_the_semantic_extra_resolves_beside_transformers(wheel):
    install = [sys.executable, "-m", "pip", "install", "--dry-run", "--ignore-installed", "--quiet"]
    report = json.loads(run(*install, "--report=-", f"{wheel}[semantic]", "transformers==5.27.1"))
    chosen = {each["metadata"]["name"] for each in report["install"]}
    assert {"classificoogle", "onnxruntime", "tokenizers", "transformers"} <= chosen


def test_version_says_whether_the_install_is_compiled(installed, environment):
    said = run(environment / "bin/classificoogle", "--version").splitlines()
    assert said[0] == f"classificoogle, version {version('classificoogle')}"
    assert said[1:] == ["compiled" if installed else ADVICE]
    assert any(environment.glob("lib/*/site-packages/classificoogle/**/*.so")) == installed
    assert not any(environment.glob("lib/*/site-packages/Cython"))


def test_every_install_gives_the_answers_of_the_compiled_checkout(
    installed, environment, answers_of_the_checkout
):
    assert len(answers_of_the_checkout) > 100
    assert answers(environment / "bin/python") == answers_of_the_checkout


def test_the_installed_demo_prints_a_curl_line_that_works(installed, environment, engine, tmp_path):
    if not shutil.which("curl"):
        pytest.skip("needs curl")
    command = [environment / "bin/classificoogle", "demo", "--port", "0"]
    with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.PIPE, text=True) as demo:
        try:
            curl = next(line for line in demo.stdout if line.startswith("curl "))
            address = next(line for line in demo.stdout if "browser" in line).split()[-1]
            result = json.loads(run("sh", "-c", curl))
            assert (result["category"], result["model"]["name"]) == ("Robotics", "starter")
            with urllib.request.urlopen(f"{address}/search?q=robot") as reply:
                assert json.load(reply)["results"][0]["category"] == "Robotics"
            with urllib.request.urlopen(f"{address}/health") as reply:
                health = json.load(reply)
            assert (health["status"], health["compiled"]) == ("ok", installed)
            with urllib.request.urlopen(address) as reply:
                assert b"Classificoogle" in reply.read()
        finally:
            demo.terminate()
