import pytest
from hypothesis import given
from hypothesis import strategies as st
from yarl import URL

from classificoogle.domain.errors import ClassificoogleError
from classificoogle.fetching.locations import first_urls, next_url

BASE = URL("http://site.test/a/b?c")


@pytest.mark.parametrize(
    ("link", "expected"),
    [
        ("  HTTP://Site.TEST:80#top\n", "http://site.test/"),
        ("http://bücher.test/straße?q=é", "http://xn--bcher-kva.test/stra%C3%9Fe?q=%C3%A9"),
        ("https://site.test/a b", "https://site.test/a%20b"),
        ("https://site.test/%7Ea/%2F?s=a%2Bb%3D", "https://site.test/%7Ea/%2F?s=a%2Bb%3D"),
        ("http://site.test/a/../b/./c", "http://site.test/b/c"),
        ("http://0x7f.1:81/", "http://127.0.0.1:81/"),
        ("http://[::1]:81/", "http://[::1]:81/"),
        ("127.0.0.1:81", "https://127.0.0.1:81/ http://127.0.0.1:81/"),
        ("localhost/a", "https://localhost/a http://localhost/a"),
        ("www.site.test", "https://www.site.test/ http://www.site.test/"),
        (
            "site.test",
            "https://site.test/ http://site.test/ https://www.site.test/ http://www.site.test/",
        ),
    ],
)
def test_first_urls(link, expected):
    assert [str(url) for url in first_urls(link)] == expected.split()


@pytest.mark.parametrize(
    "link",
    [
        *("", "two words", "ftp://site.test/", "file:///notes.txt", "javascript:go()", "http://"),
        *("mailto:a@site.test", "someone@site.test", "http://site.test:99999/", "http://[::1"),
        *("http://1.2.3.4.5/", "http://a..test/", "http://site.test/" + "a" * 9000),
    ],
    ids=lambda link: link[:30],
)
def test_bad_links(link):
    with pytest.raises(ClassificoogleError) as raised:
        first_urls(link)
    assert raised.value.code == "bad_url"


@pytest.mark.parametrize(
    ("reference", "expected"),
    [
        ("../d", "http://site.test/d"),
        ("?e=1#f", "http://site.test/a/b?e=1"),
        ("//other.test", "http://other.test/"),
        (" HTTPS://other.test:443/x y ", "https://other.test/x%20y"),
        ("\\d\\e?f=\\", "http://site.test/d/e?f=%5C"),
        ("/caf\udce9", "http://site.test/caf%E9"),
        ("http://bücher.test/é", "http://xn--bcher-kva.test/%C3%A9"),
    ],
)
def test_next_url(reference, expected):
    assert str(next_url(BASE, reference)) == expected


@given(
    st.sampled_from(["", "http://", "//", "http://a.test", "http://["]),
    st.text() | st.text("/:@[].%#?\\01xa \udce9\ud800"),
)
def test_any_text_gives_a_web_address_or_bad_url(start, rest):
    for resolve in (first_urls, lambda text: [next_url(BASE, text)]):
        try:
            outcomes = {
                url.scheme if str(url).isascii() and url.port is not None else url
                for url in resolve(start + rest)
            }
        except ClassificoogleError as error:
            outcomes = {error.code}
        assert outcomes <= {"http", "https", "bad_url"}
