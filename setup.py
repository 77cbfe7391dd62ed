"""Puts the outer folders under the one top-level name, and compiles the hot path if it can.

pyproject.toml has the rest.
"""

import os
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, find_packages, setup

OUTER = ("indexer", "mappings", "service")
# A module is compiled if a .pxd file gives its types. That of `bytesearch` is all inline.
HOT_PATH = [
    path.with_suffix(".py")
    for path in sorted(Path("classificoogle").rglob("*.pxd"))
    if path.stem != "bytesearch"
]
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
FLAGS = ["-O3", "-g0", "-ffp-contract=off"]

extensions = cythonize(
    [
        Extension(".".join(path.with_suffix("").parts), [str(path)], extra_compile_args=FLAGS)
        for path in HOT_PATH
    ],
    compiler_directives=DIRECTIVES,
    build_dir="build/cython",
    annotate=bool(os.environ.get("ANNOTATE")),
    quiet=True,
)
for extension in extensions:
    extension.optional = True

setup(
    packages=[
        *find_packages(include=["classificoogle*"]),
        *(f"classificoogle.{name}" for name in find_packages(include=[f"{o}*" for o in OUTER])),
    ],
    package_dir={"classificoogle": "classificoogle", **{f"classificoogle.{o}": o for o in OUTER}},
    ext_modules=extensions,
    options={"build_ext": {"parallel": os.cpu_count()}},
)
