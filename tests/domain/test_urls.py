import pytest
from hypothesis import given
from hypothesis import strategies as st

from classificoogle import ClassificoogleError
from classificoogle.domain.urls import normalise_url, site_of


@pytest.mark.parametrize(
    ("typed", "normal"),
    [
        (" Example.ORG ", "https://example.org/"),
        ("//example.org/a", "https://example.org/a"),
        ("example.org:8080/a", "https://example.org:8080/a"),
        ("HTTP://example.org:80/a/../b#top", "http://example.org/b"),
        ("http://example.org?q=1", "http://example.org/?q=1"),
        ("https://bücher.example/straße", "https://xn--bcher-kva.example/stra%C3%9Fe"),
        ("http://example.org/a\n/b", "http://example.org/a/b"),
    ],
)
def test_spellings_of_one_url_agree(typed, normal):
    assert normalise_url(typed) == normal


@pytest.mark.parametrize(
    "typed",
    [
        "",
        "javascript:alert(1)",
        "ftp://example.org/",
        "http://",
        "two words",
        "http://[::1",
        "a.example/" + "x" * 9000,
    ],
)
def test_what_is_no_web_address_is_refused(typed):
    with pytest.raises(ClassificoogleError) as refusal:
        normalise_url(typed)
    assert refusal.value.code == "bad_url"


@given(st.sampled_from(["", "http://", "http://a.example/"]), st.text(max_size=30))
def test_a_normal_url_is_ascii_and_stays_as_it_is(start, rest):
    try:
        normal = normalise_url(start + rest)
    except ClassificoogleError:
        return
    assert normal.isascii()
    assert normalise_url(normal) == normal


@pytest.mark.parametrize(
    ("url", "site"),
    [
        ("http://www.cs.cornell.edu/a", "cornell.edu"),
        ("https://news.bbc.co.uk", "bbc.co.uk"),
        ("https://one.github.io", "one.github.io"),
        ("https://www.shop.example", "shop.example"),
        ("http://127.0.0.2:81/", "127.0.0.2"),
        ("not a url", None),
    ],
)
def test_site(url, site):
    assert site_of(url) == site


def test_a_long_host_is_refused_before_it_is_encoded():
    host = "".join(map(chr, range(0x4E00, 0x4E00 + 1000)))
    with pytest.raises(ClassificoogleError, match="its host is too long"):
        normalise_url(f"https://{host}.org/")
    for start in ("https://example.org/", "https://example.org/?"):
        assert normalise_url(start + "a" * 1000 + "#" + "b" * 9000) == start + "a" * 1000
