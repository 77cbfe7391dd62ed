"""Size is the one limit. What these pages cost is measured in benchmarks/worst_cases.py."""

import json
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from classificoogle.domain.errors import ClassificoogleError
from classificoogle.reading.json_values import has_more_values
from classificoogle.reading.reader import read_page
from tests.support.invariants import released_models
from tests.support.shapes import SHAPES

LIMIT = 10 * 2**20


def refusal(html, text=None):
    with pytest.raises(ClassificoogleError) as caught:
        read_page(html, text)
    assert caught.value.code == "too_large"
    return caught.value.message


def test_the_size_limit_holds_for_bytes_str_and_text():
    most = "é" * (LIMIT // 2)
    assert read_page(most).body == most
    assert read_page(most.encode()).body == most
    assert read_page(None, most).body == most
    assert "10 MiB" in refusal(most + "x")
    assert "10 MiB" in refusal(most.encode() + b"x")
    assert "10 MiB" in refusal(None, most + "x")


def test_the_size_counts_both_as_given_and_as_utf8():
    assert "10 MiB" in refusal(("x" * (LIMIT // 2)).encode("utf-16"))
    assert "10 MiB" in refusal(b"<meta charset=windows-1252>" + b"\xe9" * (LIMIT // 2))


@pytest.mark.parametrize("name", SHAPES)
def test_the_worst_shapes_are_read_and_classified(name):
    make, begins = SHAPES[name]
    page = make(200_000)
    body = read_page(page.get("html"), page.get("text")).body
    assert body[: len(begins)] == begins
    assert "hidden" not in body
    for model in released_models():
        assert model.classify(**page, explain=True).category in model.categories


def test_zones_hold_at_any_depth():
    deep = "<h2>" + "<span>" * 500_000 + "inner" + "</span>" * 500_000 + " last</h2>outer"
    page = read_page(deep)
    assert page.body == "inner last outer"
    assert page.zone_texts()["h2"] == "inner last"


def test_no_word_of_a_long_page_is_lost():
    words = [f"word{number}" for number in range(100_000)]
    assert read_page("".join(f"<font size={w}><x-{w}>{w}" for w in words)).body.split() == words


def test_known_tags_keep_their_meaning_after_many_unknown_ones():
    unknown = "".join(f"<x{number}>" for number in range(5000))
    page = read_page(f"<p>{unknown}<script>code</script><h1>word</h1>")
    assert page.body == page.zone_texts()["h1"] == "word"


@given(st.lists(st.text('a,:[\\"', max_size=8), min_size=1, max_size=8))
def test_only_what_stands_outside_strings_counts_as_values(strings):
    written = json.dumps(strings).encode()
    assert not has_more_values(written, len(strings))
    assert has_more_values(written, len(strings) - 1)


@given(st.text('1,:[\\"', max_size=20))
def test_values_are_counted_in_broken_json_too(text):
    outside = re.sub(r'"(?:[^"\\]|\\.?)*"?', "", text)
    count = sum(map(outside.count, ",:["))
    assert has_more_values(text.encode(), count - 1)
    assert not has_more_values(text.encode(), count)
