"""Rare pages, each at a corner of the reader."""

import pytest

from classificoogle.reading.reader import read_html


@pytest.mark.parametrize("before", ["<template><script/>", "<template><title>"])
def test_an_element_that_never_ends_does_not_reach_the_next_page(before):
    read_html(before)
    page = read_html("<title>a <b> c</title><script>code</script>word")
    assert (page.title, page.body) == ("a <b> c", "word")
