"""Importing is most of a short command's time, so each leaves out what it does not need."""

import re
import subprocess
import sys

import pytest

LEARNING = {"scipy", "sklearn", "onnxruntime", "huggingface_hub", "openai", "pandas"}
ALL_HEAVY = LEARNING | {"numpy", "elasticsearch", "aiohttp", "pyarrow", "werkzeug", "pydantic"}


@pytest.mark.parametrize(
    ("arguments", "unwanted"),
    [
        (["-c", "import classificoogle"], ALL_HEAVY | {"click"}),
        (["-m", "classificoogle", "--help"], ALL_HEAVY),
        (["-c", "import classificoogle.service.server"], LEARNING | {"openpyxl", "playwright"}),
    ],
)
def test_it_starts_without(arguments, unwanted):
    command = [sys.executable, "-X", "importtime", *arguments]
    log = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    imported = set(re.findall(r"\| +(\w+)", log))
    assert "classificoogle" in imported
    assert not imported & unwanted
