"""Labelled pages for tests: the starter corpus, and public corpora beside the checkout."""

import json
import lzma
import os
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
SHARED = Path(os.environ.get("CLASSIFICOOGLE_TEST_SHARED", ROOT.parent / "shared"))
STARTER = ROOT / "classificoogle/starter/pages"


def shared_path(relative=""):
    path = SHARED / relative
    if not path.exists():
        pytest.skip(f"needs ../shared/{relative}, public data that is not part of the project")
    return path


def records(name, split=None):
    with lzma.open(shared_path(f"corpora/{name}.jsonl.xz")) as lines:
        return [record for record in map(json.loads, lines) if split in (None, record["split"])]


def write_jsonl(path, rows):
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path
