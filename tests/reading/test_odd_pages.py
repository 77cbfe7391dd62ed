"""Rare pages, each at a corner of the reader."""

import json

import pytest

from classificoogle.reading.reader import read_html


@pytest.mark.parametrize("before", ["<template><script/>", "<template><title>"])
def test_an_element_that_never_ends_does_not_reach_the_next_page(before):
    read_html(before)
    page = read_html("<title>a <b> c</title><script>code</script>word")
    assert (page.title, page.body) == ("a <b> c", "word")


@pytest.mark.parametrize("name", ["style\0", "script\x01", "title\xa0"])
def test_a_name_that_only_looks_like_a_known_one_hides_nothing(name):
    assert read_html(f"<p>one<{name}>two").body == "one two"


@pytest.mark.parametrize("end", ["]]>", ""])
def test_a_cdata_section_is_read_to_its_last_character(end):
    assert read_html(f"<math><![CDATA[formula{end}").body == "formula"


def test_a_pile_of_marks_is_ordered_only_in_parts():
    above, below = "\u0301" * 1000, "\u0323" * 1000
    body = read_html(f"<p>cafe\u0301 e\u0302\u0323 x{above}{below} cafe\u0301").body
    assert body.startswith("caf\xe9 \u1ec7 x\u0301")
    assert body.endswith("\u0323 caf\xe9")


@pytest.mark.parametrize(
    "code", ["small.png 480w, medium.png 960w, large.png 1920w", "https://例/" + "機械" * 20]
)
def test_sizes_of_images_and_addresses_in_json_are_not_prose(code):
    prose = "a sentence that is long enough to stand in for the content of a page"
    data = {"srcset": code, "text": [code if "://" in code else "", prose]}
    assert read_html(f"<script type=application/json>{json.dumps(data)}</script>").body == prose


def test_wide_spaces_are_folded_and_soft_hyphens_dropped():
    assert read_html("<p>a\xa0b\u1680c\u2003d\u3000e\xadf").text == "\na b c d ef\n"
