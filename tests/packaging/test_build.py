"""setup.py on a package of two tiny modules: it builds what has changed, and all or nothing."""

import os
import shutil
import subprocess
import sys

import pytest

from tests.support.builds import COMPILER, NO_COMPILER, UNOPTIMISED, need_compiler
from tests.support.corpora import ROOT

pytestmark = pytest.mark.slow
MODULES = {
    "__init__.py": "",
    "low.py": "def one():\n    return 1\n",
    "low.pxd": "cpdef int one()\n",
    "high.py": "from classificoogle.low import one\n\ndef two():\n    return one() + one()\n",
    "high.pxd": "from classificoogle.low cimport one\n\ncpdef int two()\n",
}


class Project:
    def __init__(self, root):
        self.root, self.package = root, root / "classificoogle"

    def build(self, where="--inplace", **variables):
        command = [sys.executable, "setup.py", "--quiet", "build_ext", where]
        env = os.environ | UNOPTIMISED | variables
        done = subprocess.run(command, cwd=self.root, env=env, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stderr

    def compiled(self, folder="classificoogle"):
        """By module, when it was compiled."""
        files = (self.root / folder).rglob("*.so")
        return {path.name.partition(".")[0]: path.stat().st_mtime_ns for path in files}

    def rebuilt(self, **variables):
        before = self.compiled()
        self.build(**variables)
        return {name for name, when in self.compiled().items() if when != before.get(name)}

    def edit(self, name, old, new):
        (self.package / name).write_text(MODULES[name].replace(old, new))

    def answer(self):
        code = "from classificoogle.high import two; print(two())"
        return int(subprocess.check_output([sys.executable, "-BSc", code], cwd=self.root))


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    need_compiler()
    project = Project(tmp_path_factory.mktemp("project"))
    project.package.mkdir()
    shutil.copy(ROOT / "setup.py", project.root)
    for name, source in MODULES.items():
        (project.package / name).write_text(source)
    assert project.rebuilt() == {"_cython", "low", "high"}
    return project


@pytest.fixture
def project(built, tmp_path):
    return Project(shutil.copytree(built.root, tmp_path / "project"))


def test_only_what_has_changed_is_compiled_again(project):
    assert project.rebuilt() == set()
    project.edit("low.py", "1", "5")
    assert project.rebuilt() == {"low"}
    assert project.answer() == 10
    project.edit("low.pxd", "int", "long")
    assert project.rebuilt() == {"low", "high"}


def test_other_flags_compile_everything_again(project):
    assert project.rebuilt(CFLAGS="-O0 -DOTHER") == {"_cython", "low", "high"}


def test_a_change_to_the_inline_functions_compiles_everything_again(project):
    (project.package / "intrinsics.pxd").write_text("cdef inline int three():\n    return 3\n")
    assert project.rebuilt() == {"_cython", "low", "high"}


def test_a_module_that_loses_its_types_runs_from_its_source(project):
    (project.package / "high.pxd").unlink()
    project.build()
    assert project.compiled().keys() == {"_cython", "low"}


@pytest.mark.parametrize(
    "fault",
    ["cpdef missing_type two()", 'cdef extern from "missing.h":\n    pass'],
    ids=["in Cython", "in C"],
)
def test_one_module_that_fails_leaves_none_compiled(fault, project):
    project.edit("high.pxd", "cpdef int two()", fault)
    said = project.build()
    assert "will run uncompiled" in said
    assert "missing" in said
    assert (project.compiled(), project.answer()) == ({}, 2)


def test_a_wheel_gets_none_of_a_partial_build(project):
    project.edit("high.pxd", "cpdef int two()", 'cdef extern from "missing.h":\n    pass')
    shutil.copytree(project.package, project.root / "wheel/classificoogle")
    project.build("--build-lib=wheel")
    assert project.compiled("wheel") == {}


@pytest.mark.parametrize(
    "compiler", [NO_COMPILER["CC"], f"{COMPILER} -nostdinc"], ids=["compiler", "headers"]
)
def test_without_a_compiler_or_headers_nothing_stays_compiled(compiler, project):
    assert "will run uncompiled" in project.build(CC=compiler)
    assert (project.compiled(), project.answer()) == ({}, 2)
    assert project.rebuilt() == {"_cython", "low", "high"}
