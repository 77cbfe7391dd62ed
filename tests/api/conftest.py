import pytest

import classificoogle
from tests.support.pages import topic_pages


@pytest.fixture(scope="session")
def pages():
    return [page.html for page in topic_pages()]


@pytest.fixture(scope="session")
def labels():
    return [page.label for page in topic_pages()]


@pytest.fixture(scope="session")
def model(pages, labels):
    return classificoogle.fit(pages, labels)
