"""One new module is all that a new format or method needs."""

import json
from collections.abc import Sized
from functools import partial

import pytest

from classificoogle.runtime.plugins import discover
from tests.support.builds import package_copy
from tests.support.corpora import ROOT, STARTER

MODEL = ROOT / "tests/released/1.0.0/linear.model"
TOY_FORMAT = """
from classificoogle.indexer.sources.records import Record
from classificoogle.indexer.sources.records.pages import to_page
from classificoogle.indexer.sources.formats.registry import Format, Match


class Toy(Format):
    name = "Toy"

    def match(self, source):
        return Match.SIGNATURE if source.head.startswith(b"PAR1 toy") else Match.NONE

    def read(self, source, options):
        for number, line in enumerate(source.stream.readlines()[1:]):
            key, text = line.decode().split(" ", 1)
            yield Record(to_page({"id": key, "text": text}, f"toy:{number}", options.use))
"""
TOY_METHOD = """
from classificoogle.methods.contract import Fit, Method
from classificoogle.methods.file import Parts
from classificoogle.methods.info import ModelInfo
from classificoogle.methods.model import Model, Prediction
from classificoogle.reading.reader import read_page


def words(document):
    return set(document.body.lower().split())


class OverlapModel(Model):
    def _predict(self, document, options):
        own = words(document)
        known = self.parts.state["words"]
        return Prediction([len(own & set(each)) / len(own) for each in known], None)


class Overlap(Method):
    name = "overlap"
    summary = "The category that has most of the page's words."
    gives_probabilities = False

    def fit(self, dataset, recipe, progress):
        known = {}
        for page in dataset.read():
            known.setdefault(page.label, set()).update(words(read_page(page.html, page.text)))
        parts = Parts({"words": list(map(sorted, known.values()))}, {})
        return Fit(self.load(ModelInfo(self.name, list(known)), parts), held_out={})

    def load(self, info, parts):
        return OverlapModel(info, parts)
"""


@pytest.fixture
def run_with_module(cli, tmp_path):
    """Runs the command from a copy of the package with one more module."""
    env = package_copy(tmp_path / "site", compiled=True)

    def run(path, source, *arguments):
        (tmp_path / "site/classificoogle" / path).write_text(source)
        return cli(*arguments, env=env).stdout

    return run


def test_a_format_is_one_module(run_with_module, cli, tmp_path):
    pages = tmp_path / "pages.toy"
    pages.write_text(
        "PAR1 toy\na robot arm with servo motors\nb Linux kernel and Debian packages\n"
    )
    assert "damaged_source" in cli("classify", MODEL, pages, check=False).stderr
    said = run_with_module("indexer/sources/formats/toy.py", TOY_FORMAT, "classify", MODEL, pages)
    assert [line.split()[:2] for line in said.splitlines()] == [["a:", "Robotics"], ["b:", "Linux"]]


def test_a_method_is_one_module(run_with_module, engine, cli, tmp_path):
    run = partial(run_with_module, "methods/overlap.py", TOY_METHOD)
    page = next((STARTER / "Linux").glob("*.html"))
    run("fit", STARTER, "--method=overlap", "--output", tmp_path / "toy.model")
    assert ": Linux (1.00)" in run("classify", tmp_path / "toy.model", page)
    assert "unsupported_format" in cli("classify", tmp_path / "toy.model", page, check=False).stderr

    cli("load", "c", STARTER, "--variants=none")
    run("train", "c", "--method=overlap")
    assert ": Linux (1.00)" in run("classify", "c", page)
    report = ["--json", "--report", tmp_path / "report.html"]
    findings = json.loads(run("evaluate", "c", "--method=overlap", *report))
    assert (findings["method"], findings["calibration_error"]) == ("overlap", None)
    assert findings["accuracy"] > 0.3


def test_only_a_modules_own_concrete_classes_are_found(tmp_path, monkeypatch):
    modules = {
        "__init__.py": "",
        "b/__init__.py": "from shapes.c import C\nclass B(C): pass\nAlias = B",
        "c.py": "from collections.abc import Sized\nclass C(Sized):\n  __len__ = int",
        "a.py": "from shapes.c import *\nclass Abstract(Sized): pass\nclass Other: pass",
    }
    for name, source in modules.items():
        (tmp_path / "shapes" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "shapes" / name).write_text(source)
    monkeypatch.syspath_prepend(tmp_path)
    assert [type(each).__name__ for each in discover("shapes", Sized)] == ["B", "C"]
