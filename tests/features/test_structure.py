import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from classificoogle import ClassificoogleError
from classificoogle.features.blocks.structure import MAX_CHARACTERS, Structure, structure_of
from classificoogle.features.versions import BLOCK_RULES
from classificoogle.reading import zones as zone
from classificoogle.reading.document import lines_of
from classificoogle.reading.reader import read_page

PAGE = """<title>Sea  charts</title><meta name=description content="Maps of harbours">
<meta property=og:type content=product><link rel=canonical href="https://shop.example/charts/7">
<script type="application/ld+json">{"@type": ["Offer"], "name": "unseen"}</script>
<nav><a href=/basket>Basket</a></nav><div role=contentinfo>Imprint</div>
<main class=wide><h1>Baltic</h1><h2>Depths</h2><p itemprop=price>Printed
  on paper</p><table><tr><th>Scale<td>Large</table><img alt=Lighthouse></main>
<style>p {unseen: 1}</style><svg><title>unseen</title></svg><!-- unseen -->"""


def read_structure(html, text, url):
    return structure_of(read_page(html, text, url))


def lines(page):
    return [line[1:] for line in lines_of(page.text)]


def find_content(zones, sizes):
    """The zones of lines that have so many words."""
    text = "".join("\n" + " ".join(["word"] * size) for size in sizes) + "\n"
    found = BLOCK_RULES[max(BLOCK_RULES)](Structure(text, zones)).tokens().zones
    return [found[sum(sizes[:line])] for line in range(len(sizes))]


def zones_of(page, text):
    [where] = [where for line, where in zip(lines(page), page.zones, strict=True) if text in line]
    return where


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Sea charts", zone.TITLE),
        ("Maps of harbours", zone.DESCRIPTION),
        ("product", zone.SCHEMA),
        ("Offer", zone.SCHEMA),
        ("price", zone.SCHEMA),
        ("wide", zone.CLASS),
        ("/basket", zone.TARGET),
        ("Lighthouse", zone.IMAGE),
        ("Basket", zone.BODY | zone.MENU | zone.LINK),
        ("Imprint", zone.BODY | zone.MENU),
        ("Baltic", zone.BODY | zone.ARTICLE | zone.HEADLINE),
        ("Depths", zone.BODY | zone.ARTICLE | zone.HEADING | zone.H2),
        ("Printed on paper", zone.BODY | zone.ARTICLE),
        ("Scale", zone.BODY | zone.ARTICLE | zone.TABLE),
        ("shop.example", zone.HOST),
        ("/charts/7", zone.PATH),
    ],
)
def test_each_line_knows_where_it_stands(text, expected):
    assert zones_of(read_structure(PAGE, None, None), text) == expected


def test_what_a_browser_hides_is_not_read():
    assert "unseen" not in " ".join(lines(read_structure(PAGE, None, None)))


def test_a_given_url_wins_over_the_one_that_the_page_names():
    page = read_structure(PAGE, None, "http://user:secret@other.example/caf%C3%A9/?q=1#top")
    assert lines(page)[-3:] == ["other.example", "/café/?q=1", "depth1 dashes0 query slash"]


@pytest.mark.parametrize("html", ["", "<script>app()</script>", "<p class=a> - </p><img alt=b>"])
def test_markup_and_a_url_are_not_text(html):
    with pytest.raises(ClassificoogleError) as raised:
        read_structure(html, None, "https://example.org/robots")
    assert raised.value.code == "no_text"


@pytest.mark.parametrize("html", ["<title>Only</title>", "<meta name=description content=Only>"])
def test_a_title_or_a_description_is_text(html):
    assert "Only" in lines(read_structure(html, None, None))


def test_only_the_start_of_a_huge_page_is_kept():
    page = read_structure("<p>some words here</p>" * 20_000, None, None)
    assert MAX_CHARACTERS * 0.9 < sum(map(len, lines(page))) < MAX_CHARACTERS * 1.1
    assert len(lines(page)) == len(page.zones)


def test_the_main_content_is_the_longest_run_of_prose():
    body, link = zone.BODY, zone.BODY | zone.LINK
    zones = [body, link, link, body, link, body, link, body, body | zone.MENU]
    found = find_content(zones, [9, 3, 4, 40, 2, 30, 12, 8, 90])
    assert [index for index, where in enumerate(found) if where & zone.MAIN] == [3, 4, 5]
    assert found[-1] & zone.FRAME


def test_a_page_that_is_all_menu_still_has_content():
    assert find_content([zone.BODY | zone.MENU], [20])[0] & zone.MAIN


PIECES = [
    *("<nav>", "</nav>", "<a href>", "<h1 role=main>", "<html role=banner>", "<head role=main>"),
    *("<body role=menu>", "<table><th>", "<svg role=menu><title>", "</svg>", "<template><a>x"),
    *("<meta name>", "<link rel=canonical href=//[>", "<i itemtype class>", "\ufdd0", "\ufdd02"),
    *("\0", " text ", "<frameset>", "<select><option>", "<script>", "</script>"),
]


@settings(derandomize=True, deadline=None, max_examples=150)
@given(st.lists(st.sampled_from(PIECES), max_size=14), st.none() | st.text(max_size=20))
def test_any_markup_gives_a_zone_for_each_line(pieces, url):
    page = read_structure("<title>Anything</title>" + "".join(pieces), None, url)
    assert len(lines(page)) == len(page.zones)
    assert (lines(page)[0], page.zones[0]) == ("Anything", zone.TITLE)
