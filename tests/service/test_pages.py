import re
from urllib.parse import urljoin

import pytest
from selectolax.lexbor import LexborHTMLParser

from classificoogle.service.web.pages import PATHS
from tests.support.service import running_service


@pytest.fixture(scope="module")
def service(model_file):
    locked = {"CLASSIFICOOGLE_TOKEN": "secret", "CLASSIFICOOGLE_TOKEN_SCOPE": "all"}
    with running_service(model_file, env=locked) as service:
        yield service


@pytest.mark.parametrize("path", PATHS.values())
def test_a_page_opens_without_the_token_and_needs_nothing_inline_or_foreign(service, path):
    response = service.get(path)
    policy = response.headers["Content-Security-Policy"]
    assert "default-src 'none'" in policy
    assert set(re.findall(r" ([^ ;]+)", re.sub("; ", ";", policy))) == {
        "'none'",
        "'self'",
        "'script'",
    }

    tree = LexborHTMLParser(response.text)
    assert tree.css("style, [style], script:not([src])") == []
    assert not re.search(r"\son[a-z]+=", response.text)
    for node in tree.css("link, script, img, nav a"):
        target = urljoin(path, node.attrs.get("href") or node.attrs["src"])
        assert target.startswith("/")
        assert service.get(target).status_code == 200
