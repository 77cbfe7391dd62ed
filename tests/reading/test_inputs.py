"""Pages whose text is not simply in their body."""

import json

import pytest

from classificoogle import ClassificoogleError, load_model
from classificoogle.fetching.markup import directions, join_frames
from classificoogle.reading import zones
from classificoogle.reading.junk.detection import junk_code
from classificoogle.reading.reader import read_html, read_page
from tests.support.corpora import ROOT

MENU = "<nav><a href=/>Home</a> <a href=/blog>Blog</a></nav>"
ARTICLE = "The robot arm has six servo motors, a gripper, and sensors that guide it as it welds."
LINKED_DATA = {"@type": "Article", "url": "https://a.example/x", "articleBody": ARTICLE}
NEXT_DATA = {"props": {"id": "a1", "post": {"html": f"<p>{ARTICLE}</p>"}}, "buildId": "x9"}
HOLDERS = {
    "shadow DOM": f'<x-post><template shadowrootmode="open"><p>{ARTICLE}</template></x-post>',
    "noscript": f"<noscript>Please enable JavaScript.</noscript><noscript><p>{ARTICLE}</noscript>",
    "JSON-LD": f'<script type="application/ld+json">{json.dumps(LINKED_DATA)}</script>',
    "Next.js": f"<script id=__NEXT_DATA__ type=application/json>{json.dumps(NEXT_DATA)}</script>",
}


def data(value):
    return f"<script type=application/json>{json.dumps(value)}</script>"


@pytest.mark.parametrize("holder", HOLDERS)
def test_an_article_is_found_where_only_a_menu_shows(holder):
    assert read_page(MENU + HOLDERS[holder]).body == f"Home Blog {ARTICLE}"
    assert read_page(HOLDERS[holder]).body == ARTICLE
    for method in ("linear", "centroid"):
        model = load_model(ROOT / f"tests/released/1.0.0/{method}.model")
        assert model.classify(MENU + HOLDERS[holder]).category == "Robotics"


@pytest.mark.parametrize("holder", ["noscript", "JSON-LD", "Next.js"])
def test_nothing_stands_in_for_content_that_is_there(holder):
    own = "Bread needs flour, water, salt and yeast. " * 6
    assert read_page(f"{MENU}<p>{own}{HOLDERS[holder]}").body == f"Home Blog {own}".strip()


@pytest.mark.parametrize(
    "shell",
    [
        "<noscript>We're sorry but this app doesn't work properly without JavaScript enabled. "
        "Please enable it to continue.</noscript><div id=app></div>",
        '<noscript><img src="pixel.gif"></noscript>',
        '<script type="application/json">{"page": "/", "query": {}, "ids": [1, 2]}</script>',
        '<script type="application/ld+json">{"broken": </script>',
        "<noscript>Ihr Browser unterstützt keine Skripte. Ohne sie lässt sich diese Seite leider "
        "nicht anzeigen.</noscript>",
        data({"messages": {"page": {"description": ARTICLE}}, "className": ARTICLE}),
        data({"text": ".a { color: red } .b { margin: 0 auto } " * 20}),
        f"<template><p>{ARTICLE}</template>",
        f"<script>show({ARTICLE!r})</script>",
    ],
)
def test_a_shell_still_has_no_text(shell):
    with pytest.raises(ClassificoogleError) as caught:
        read_page(shell)
    assert caught.value.code == "no_text"


def test_junk_is_judged_by_what_a_page_shows():
    missing = "<title>404 Not Found</title><h1>Not Found</h1>" + data({"text": ARTICLE * 30})
    assert junk_code(read_page(missing)) == "error_page"
    excuse = "Something went wrong, please try again later. This page could not be found."
    assert junk_code(read_page("<title>Robots</title>" + data({"text": excuse}))) is None


def test_a_stand_in_does_not_keep_a_refresh_from_being_followed():
    refresh = '<noscript><meta http-equiv=refresh content="0;url=/plain"></noscript>'
    assert directions(read_page(refresh + data({"text": ARTICLE * 5}))).refresh == "/plain"


@pytest.mark.parametrize(
    "menu",
    [
        "<?xml version='1.0'?><p><script src=a />menu",
        "<table><tr><td><a href=/>menu",
        "<p><b>menu<template>",
        "<p>menu<!-- never closed",
    ],
)
def test_a_frame_does_not_reach_into_the_next(menu):
    frameset = read_html("<title>Shop<meta name=description content=Kits><frameset><frame src=a>")
    joined = read_page(
        join_frames(frameset, [read_html(menu), read_html("<p>robots<title>B</title>")])
    )
    assert (joined.title, joined.description, joined.body) == ("Shop", "Kits", "menu robots")
    assert joined.zones[-1] == zones.BODY


def test_unspaced_scripts_stand_in_too():
    text = "ロボットの腕には六つのモーターとセンサーがあり、溶接を自動で行います。" * 2
    page = f'<script type="application/ld+json">{json.dumps({"articleBody": text})}</script>'
    assert read_page(page).body == text


@pytest.mark.parametrize(
    "ruby",
    [
        "<ruby>酵<rt>こう</rt>母<rt>ぼ</rt></ruby>",
        "<ruby><rb>酵<rp>(<rt>こう<rp>)<rb>母<rt>ぼ</ruby>",
    ],
)
def test_ruby_gives_its_word_without_the_reading(ruby):
    assert read_page(ruby + "です").body == "酵母です"


def test_a_word_across_inline_tags_is_one_word_for_every_method():
    for method in ("linear", "centroid"):
        model = load_model(ROOT / f"tests/released/1.0.0/{method}.model")
        evidence = model.classify("<p>A <i>ro</i>b<span>ot</span> arm", explain=True).evidence
        assert evidence[0].term == "robot"


def test_words_are_those_of_one_unicode_version():
    # U+11F04 is a letter from Unicode 15 on, and U+1E4D0 too. U+10570 came with version 14.
    assert read_page("\U00010570").body == "\U00010570"
    with pytest.raises(ClassificoogleError):
        read_page("\U00011f04\U0001e4d0")
