import json

import pytest


@pytest.fixture
def write(tmp_path):
    """Writes text or bytes to a file, and a list of records as JSON Lines."""

    def write(content, name="table.csv"):
        if isinstance(content, list):
            content, name = "".join(json.dumps(row) + "\n" for row in content), "pages.jsonl"
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write


@pytest.fixture(params=["csv", "jsonl"])
def write_row(request, write):
    def write_row(**row):
        return write(
            [row] if request.param == "jsonl" else "\n".join(map(",".join, (row, row.values())))
        )

    return write_row
