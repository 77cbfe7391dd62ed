"""Puts the three outer folders under the one top-level name. pyproject.toml has the rest."""

from setuptools import find_packages, setup

OUTER = ("indexer", "mappings", "service")

setup(
    packages=[
        *find_packages(include=["classificoogle*"]),
        *(f"classificoogle.{name}" for name in find_packages(include=[f"{o}*" for o in OUTER])),
    ],
    package_dir={"classificoogle": "classificoogle", **{f"classificoogle.{o}": o for o in OUTER}},
)
