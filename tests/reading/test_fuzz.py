"""Seeded bad pages. benchmarks/fuzz.py searches for longer, under AddressSanitizer."""

import os
import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from classificoogle.reading.scanning import scanner
from tests.support.builds import package_copy
from tests.support.corpora import ROOT
from tests.support.invariants import checked_outcomes, contents
from tests.support.soup import bad_pages

UNCOMPILED = """
import pickle, sys
from classificoogle.reading.scanning import scanner
from tests.support.invariants import checked_outcomes
assert scanner.__file__.endswith(".py")
pickle.dump(list(map(checked_outcomes, pickle.load(sys.stdin.buffer))), sys.stdout.buffer)
"""


@pytest.fixture(scope="module")
def outcomes():
    return {page: checked_outcomes(page) for page in bad_pages(seed=1, count=300)}


def test_the_invariants_hold_and_most_bad_pages_are_read(outcomes):
    refused = [as_html for as_html, _ in outcomes.values() if isinstance(as_html, str)]
    assert 0 < len(refused) < len(outcomes) / 4


def test_a_scanner_keeps_nothing_of_the_page_before():
    reused = scanner.Scanner()
    for page in bad_pages(seed=2, count=2000):
        assert contents(reused.scan(page)) == contents(scanner.Scanner().scan(page)), page


def test_a_result_does_not_depend_on_the_pages_before(outcomes):
    for page in reversed(outcomes):
        assert checked_outcomes(page) == outcomes[page], page


def test_a_result_does_not_depend_on_other_threads(outcomes):
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    try:
        with ThreadPoolExecutor(4) as threads:
            found = list(threads.map(checked_outcomes, outcomes))
    finally:
        sys.setswitchinterval(interval)
    for page, outcome in zip(outcomes, found, strict=True):
        assert outcome == outcomes[page], page


@pytest.mark.skipif(scanner.__file__.endswith(".py"), reason="needs the compiled reader")
def test_the_uncompiled_source_gives_the_same_documents_and_scores(outcomes, tmp_path):
    copy = package_copy(tmp_path, compiled=False)["PYTHONPATH"]
    pages = list(outcomes)[:100]
    done = subprocess.run(
        [sys.executable, "-P", "-c", UNCOMPILED],
        env={**os.environ, "PYTHONPATH": os.pathsep.join([copy, str(ROOT)])},
        input=pickle.dumps(pages),
        capture_output=True,
    )
    assert done.returncode == 0, done.stderr.decode()
    for page, outcome in zip(pages, pickle.loads(done.stdout), strict=True):
        assert outcome == outcomes[page], page
