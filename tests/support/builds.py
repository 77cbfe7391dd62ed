"""The package with and without its compiled modules."""

import os
import shlex
import shutil
import sysconfig
from pathlib import Path

import pytest

from tests.support.corpora import ROOT

FOLDERS = ("classificoogle", "indexer", "mappings", "service")
BUILD_FILES = ("LICENSE", "MANIFEST.in", "pyproject.toml", "README.md", "setup.py")
NO_COMPILER = {"CC": "/nonexistent/cc"}
# Compiling takes a fraction of the time.
UNOPTIMISED = {"CFLAGS": "-O0"}
COMPILER = os.environ.get("CC") or sysconfig.get_config_var("CC")
BUILT = shutil.ignore_patterns("__pycache__", "*.so")


def need_compiler():
    headers = Path(sysconfig.get_path("include"), "Python.h")
    if not (shutil.which(shlex.split(COMPILER)[0]) and headers.exists()):
        pytest.skip("needs a C compiler and Python's headers")


def package_copy(folder, compiled):
    """Copy the package in the wheel's layout. Gives the variables with which Python imports it."""
    package, ignore = (
        folder / "classificoogle",
        None if compiled else shutil.ignore_patterns("*.so"),
    )
    shutil.copytree(ROOT / "classificoogle", package, ignore=ignore)
    for outer in FOLDERS[1:]:
        shutil.copytree(ROOT / outer, package / outer, ignore=ignore)
    return {"PYTHONPATH": str(folder), "PYTHONSAFEPATH": "1"}
