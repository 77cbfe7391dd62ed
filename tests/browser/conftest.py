import pytest

from tests.support.browser import chromium, strict_tab


# Not for the session: while Playwright runs, `asyncio.run` fails in every other test.
@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture
def page(browser):
    with strict_tab(browser) as page:
        yield page


@pytest.fixture
def other_page(browser):
    """Another person's, which shares no storage with the first."""
    with strict_tab(browser) as page:
        yield page
