"""What `make try-benchmarks` counts as a failure. The runs themselves are not part of the suite."""

import os

import pytest

from benchmarks.__main__ import passes, tiny_commands

TABLE = "| p99, ms |\n|--:|\n"


@pytest.mark.parametrize(
    ("output", "status", "passed"),
    [
        (f"{TABLE}| 3 |\n", 0, True),
        ("accuracy 0.9\n", 0, True),
        ("accuracy 0.9\n", 1, False),
        ("", 0, False),
        (f"{TABLE}| webkb4 | nan |\n", 0, False),
        (f"{TABLE}\nThe load was 1.5.\n", 0, False),
        (f"{TABLE}| 3 |\n\n{TABLE}", 0, False),
    ],
)
def test_a_run_must_succeed_and_print_figures(tmp_path, output, status, passed):
    (tmp_path / "trial.py").write_text(f"print({output!r}); raise SystemExit({status})")
    assert passes("trial", {**os.environ, "PYTHONPATH": str(tmp_path)}) == passed


def test_a_module_without_a_tiny_run_is_refused():
    with pytest.raises(SystemExit, match="needs TINY"):
        tiny_commands("support")
