import pytest

from tests.support.corpora import write_jsonl
from tests.support.indices import labelled_records, topic_model_file


@pytest.fixture(scope="session")
def model_file(tmp_path_factory):
    return topic_model_file(tmp_path_factory.mktemp("model"))


@pytest.fixture
def pages_file(tmp_path):
    """Writes that many labelled pages to a file."""
    return lambda count: write_jsonl(tmp_path / f"{count}.jsonl", labelled_records(count))
