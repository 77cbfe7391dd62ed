import pytest

from tests.support.service import starter_model


@pytest.fixture(scope="session")
def model_file(tmp_path_factory):
    """The file of the model topics@v1."""
    path = tmp_path_factory.mktemp("models") / "topics.model"
    starter_model("topics", "v1").save(path)
    return path
