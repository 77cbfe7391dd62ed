"""The product as users get it: installed away from the checkout, with no extras."""

import json
import shutil
import subprocess
import sys
import urllib.request
import zipfile

import pytest

from tests.support.corpora import ROOT

pytestmark = pytest.mark.slow
FOLDERS = ("classificoogle", "indexer", "mappings", "service")


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    """A copy of the working tree, so that building leaves nothing in the checkout."""
    copy = tmp_path_factory.mktemp("source")
    for folder in FOLDERS:
        shutil.copytree(ROOT / folder, copy / folder, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "setup.py", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, copy)
    return copy


@pytest.fixture(scope="module")
def wheel(source, tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    shutil.copytree(source, folder / "source")
    run(sys.executable, "-m", "build", "--wheel", "--outdir", folder, folder / "source")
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


def test_the_wheel_holds_every_file_under_one_name(source, wheel):
    packed = {name for name in zipfile.ZipFile(wheel).namelist() if ".dist-info/" not in name}
    files = (path for folder in FOLDERS for path in (source / folder).rglob("*") if path.is_file())
    names = (path.relative_to(source).as_posix().removeprefix("classificoogle/") for path in files)
    assert packed == {f"classificoogle/{name}" for name in names}


def test_the_semantic_extra_resolves_beside_transformers(wheel):
    install = [sys.executable, "-m", "pip", "install", "--dry-run", "--ignore-installed", "--quiet"]
    report = json.loads(run(*install, "--report=-", f"{wheel}[semantic]", "transformers==5.27.1"))
    chosen = {each["metadata"]["name"] for each in report["install"]}
    assert {"classificoogle", "onnxruntime", "tokenizers", "transformers"} <= chosen


@pytest.mark.parametrize("origin", ["wheel", "git_url"])
def test_the_installed_demo_prints_a_curl_line_that_works(
    origin, request, environment, engine, tmp_path
):
    if not shutil.which("curl"):
        pytest.skip("needs curl")
    pip = [environment / "bin/python", "-m", "pip"]
    run(*pip, "uninstall", "--yes", "classificoogle", cwd=tmp_path)
    package = request.getfixturevalue(origin)
    run(*pip, "install", "--constraint", ROOT / "constraints.txt", package, cwd=tmp_path)
    command = [environment / "bin/classificoogle", "demo", "--port", "0"]
    with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.PIPE, text=True) as demo:
        try:
            curl = next(line for line in demo.stdout if line.startswith("curl "))
            address = next(line for line in demo.stdout if "browser" in line).split()[-1]
            result = json.loads(run("sh", "-c", curl))
            assert (result["category"], result["model"]["name"]) == ("Robotics", "starter")
            with urllib.request.urlopen(f"{address}/search?q=robot") as reply:
                assert json.load(reply)["results"][0]["category"] == "Robotics"
            with urllib.request.urlopen(address) as reply:
                assert b"Classificoogle" in reply.read()
        finally:
            demo.terminate()
