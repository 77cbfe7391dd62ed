"""Puts the outer folders under the one top-level name, and compiles the hot path if it can.

pyproject.toml has the rest.
"""

import os
import shutil
import sys
from importlib.machinery import EXTENSION_SUFFIXES
from pathlib import Path
from tempfile import TemporaryDirectory

from Cython.Build import cythonize
from Cython.Compiler.Errors import CompileError as CythonError
from setuptools import Extension, find_packages, setup
from setuptools.command.build_ext import build_ext
from setuptools.errors import BaseError, CCompilerError

PACKAGE = Path("classificoogle")
OUTER = ("indexer", "mappings", "service")
# A module is compiled if a .pxd file gives its types. That of `intrinsics` is all inline.
HOT_PATH = [
    path.with_suffix(".py") for path in sorted(PACKAGE.rglob("*.pxd")) if path.stem != "intrinsics"
]
# Cython's own support code, which would otherwise be compiled into every module.
SHARED = "classificoogle._cython"
CACHE = Path("build/cython")
DIRECTIVES = {
    "language_level": 3,
    "boundscheck": True,
    "wraparound": False,
    # A view that was never set has no length, so the bounds check catches its use.
    "initializedcheck": False,
    "infer_types": True,
    # Python's own annotations are for mypy: `int` there must not rule out a C integer here.
    "annotation_typing": False,
}
# Without fused multiplications, sums come out as they do uncompiled.
FLAGS = ["-ffp-contract=off"]
# These would override CFLAGS, so each is left out if CFLAGS has one of its kind.
FLAGS += [
    flag
    for flag in ("-O3", "-g0")
    if not any(given.startswith(flag[:2]) for given in os.environ.get("CFLAGS", "").split())
]


class AllOrNothing(build_ext):
    """Compiled modules call each other in C, so if one cannot be built, none is kept."""

    def run(self) -> None:
        in_place, usual_folder = self.inplace, self.build_lib
        if in_place:
            # An editable install would use a temporary folder, and the next build start afresh.
            self.build_lib = str(CACHE / "lib")
        try:
            super().run()
        except (BaseError, CCompilerError, CythonError) as error:
            print(f"Classificoogle will run uncompiled, as this failed: {error}", file=sys.stderr)
            self.extensions = []
        finally:
            self.inplace, self.build_lib = in_place, usual_folder
        self._remove_other_extensions(Path() if in_place else Path(self.build_lib))

    def build_extensions(self) -> None:
        self._try_compiler()
        _empty_cache_of_other_settings()
        self.parallel = os.cpu_count()
        translated = cythonize(
            self.extensions,
            compiler_directives=DIRECTIVES,
            shared_utility_qualified_name=SHARED,
            build_dir=str(CACHE),
            annotate=bool(os.environ.get("ANNOTATE")),
            nthreads=min(self.parallel or 1, len(self.extensions)),
            quiet=True,
        )
        sources = {extension.name: extension.sources for extension in translated}
        for extension in self.extensions:
            extension.sources = sources[extension.name]
        super().build_extensions()

    def _try_compiler(self) -> None:
        """Fail before the translation to C, which is slow, if nothing could compile its result."""
        with TemporaryDirectory() as folder:
            source = Path(folder, "trial.c")
            source.write_text("#include <Python.h>\n")
            self.compiler.compile([str(source)], output_dir=folder)

    def _remove_other_extensions(self, root: Path) -> None:
        """What an earlier build left would be imported in place of the source."""
        built = {root / self.get_ext_filename(extension.name) for extension in self.extensions}
        for path in set((root / PACKAGE).rglob(f"*{EXTENSION_SUFFIXES[0]}")) - built:
            path.unlink()


def _empty_cache_of_other_settings() -> None:
    """Cython and setuptools notice only that a source has changed, and not `intrinsics`."""
    variables = [os.environ.get(name) for name in ("ANNOTATE", "CC", "CFLAGS", "LDFLAGS")]
    inline = [path.read_text() for path in PACKAGE.rglob("intrinsics.pxd")]
    settings, record = repr([DIRECTIVES, FLAGS, SHARED, variables, inline]), CACHE / "settings"
    if not record.exists() or record.read_text() != settings:
        shutil.rmtree(CACHE, ignore_errors=True)
        CACHE.mkdir(parents=True)
        record.write_text(settings)


def _extensions() -> list[Extension]:
    sources = {".".join(path.with_suffix("").parts): [str(path)] for path in HOT_PATH}
    return [
        Extension(name, files, extra_compile_args=FLAGS)
        for name, files in {SHARED: [], **sources}.items()
    ]


# Cython's worker processes may import this file.
if __name__ == "__main__":
    outer_packages = find_packages(include=[f"{name}*" for name in OUTER])
    setup(
        packages=[
            *find_packages(include=["classificoogle*"]),
            *(f"classificoogle.{name}" for name in outer_packages),
        ],
        package_dir={
            "classificoogle": "classificoogle",
            **{f"classificoogle.{name}": name for name in OUTER},
        },
        ext_modules=_extensions(),
        cmdclass={"build_ext": AllOrNothing},
    )
