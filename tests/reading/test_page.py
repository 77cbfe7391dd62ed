import json
import tarfile
import unicodedata
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from classificoogle.domain.errors import ClassificoogleError
from classificoogle.domain.names import VARIANTS
from classificoogle.domain.weights import DEFAULT_WEIGHTS, check_weights
from classificoogle.features.terms.variants import variant_fields, weighted_words
from classificoogle.reading.reader import read_html, read_page
from tests.support.corpora import shared_path

PAGE = """<title>Robots</title><meta name="Description" content=" Kits  to build ">
<h1>Arms <a href="/">Motors</a></h1><p>Plain <b>bold</b> <a href="/">shop</a></p>"""


def counts(html, variant="1", field="text", weights=DEFAULT_WEIGHTS):
    words = variant_fields(weighted_words(read_page(html), weights), variant)[field].split()
    return {word: words.count(word) for word in words}


def code_of(html, text=None):
    with pytest.raises(ClassificoogleError) as caught:
        read_page(html, text)
    return caught.value.code


def test_a_page_has_a_title_a_description_a_body_and_zones():
    page = read_page(PAGE)
    assert (page.title, page.description) == ("Robots", "Kits to build")
    assert page.body == "Arms Motors Plain bold shop"
    zones = {"h1": "Arms Motors", "h2": "", "h3": "", "links": "shop", "emphasis": "bold"}
    assert page.zone_texts() == zones


def test_the_six_variants():
    weighted = {"robots": 10, "arms": 5, "motors": 5, "shop": 3, "bold": 2}
    once = dict.fromkeys(weighted, 1)
    assert counts(PAGE, "simple") == {**once, "plain": 1}
    assert counts(PAGE, "1") == {**weighted, "plain": 1}
    assert counts(PAGE, "2") == counts(PAGE, "4", "important") == once
    assert counts(PAGE, "3") == counts(PAGE, "5", "important") == weighted
    assert counts(PAGE, "4") == counts(PAGE, "5") == {"plain": 1}


def test_users_weights_decide_between_nested_tags_and_what_is_important():
    weights = check_weights({"a": 7, "b": 1})
    expected = {"robots": 10, "arms": 5, "motors": 7, "shop": 7}
    assert counts(PAGE, "3", weights=weights) == expected


@pytest.mark.parametrize("weights", [{"p": 2}, {"a": 0}, {"a": 21}, {"a": 1.5}, {"a": True}])
def test_bad_weights_are_refused(weights):
    with pytest.raises(ClassificoogleError, match="weight"):
        check_weights(weights)


def test_a_word_across_inline_tags_takes_its_heaviest_parts_weight():
    assert counts("<b>R</b>o<span>b</span><a>o</a>t<!-- -->s go") == {"robots": 3, "go": 1}


def test_zones_keep_every_script_and_keep_neighbours_apart():
    page = read_page("<h2>Ро<b>бот</b></h2><h2>機器</h2><a>über</a>, <a>uns</a> x<b>y</b>")
    assert (page.zone_texts()["h2"], page.zone_texts()["links"]) == ("Робот 機器", "über uns")


@pytest.mark.parametrize(
    ("html", "body"),
    [
        ("<P>One<P>two<BR>three<TABLE><TR><TD>four<TD>five", "One two three four five"),
        ("<b><i>one</b> two</i></div></body></html> three", "one two three"),
        ("one<script>a</script> <style>b</style><noscript><p>c</noscript>two", "one two"),
        ("one <template><p>a</template><svg><title>b</title><text>c</text></svg>two", "one two"),
        ("one <iframe src=x><p>No frames</p></iframe>two", "one two"),
        ("<select><option>one<option>two</select><textarea>three</textarea>", "one two three"),
        ("one\x01two\x0bthree\x7f fo\x00ur&#0;", "one two three four\ufffd"),
        ("ro&shy;bot&nbsp;caf&eacute; &#x41;", "robot café A"),
        ("one \ud800two", "one \ufffdtwo"),
        ("\ufeffone", "one"),
        ("one <?php echo 1 ?>two", "one two"),
        ("no tags at all", "no tags at all"),
        ("<title>Robots<h1>one</h1>two", "one two"),
        ("<!-- never closed >\n<p>one", "one"),
        ("<head><script src='a.js'/></head><p>one", "one"),
        ('<?xml version="1.0"?><title/><p>one<script src="a"/>, two<textarea/>3', "one, two 3"),
        ('<?xml version="1.0"?><script>$("<script/>"); code()</script><p>one', "one"),
        ("<frameset><frame src=a><noframes><body><p>one</body></noframes></frameset>", "one"),
        ("<p>one</p><noframes>two</noframes>", "one"),
    ],
)
def test_the_body_is_what_a_browser_shows(html, body):
    assert read_page(html).body == body


def test_a_self_closed_anchor_in_xhtml_makes_nothing_a_link():
    assert counts('<?xml version="1.0"?><p><a id="top"/>robot') == {"robot": 1}


def test_only_the_first_html_title_is_the_title():
    page = read_page("<svg><title>Icon</title></svg><title>Robots</title><title>Other</title>x")
    assert (page.title, page.body) == ("Robots", "x")
    assert read_page("x<math><title><a>y").title == ""


@pytest.mark.parametrize(
    "html",
    [
        b"",
        " \n",
        "<div id=app></div><script>start()</script><noscript>Enable scripts</noscript>",
        "<title> </title><p>&nbsp;<a href=x><img src=y></a> | - |",
        "<frameset><frame src=a></frameset>",
        "HTTP/1.1 204 No Content\r\nServer: x\r\n\r\n",
    ],
)
def test_a_page_without_words_is_no_text(html):
    assert code_of(html) == "no_text"


def test_a_title_or_a_description_is_text():
    assert counts("<title>Robots</title><frameset><frame></frameset>") == {"robots": 10}
    assert counts('<meta name=description content="Robots"><div id=app>') == {"robots": 1}
    assert counts('<meta property=og:description content="Robots">') == {"robots": 1}


def test_plain_text_is_not_parsed():
    page = read_page(None, "a <b>ro\0bot</b> \ud800")
    assert (page.title, page.body) == ("", "a <b>robot</b> \ufffd")
    assert code_of(None, " ") == "no_text"


def test_threads_read_as_one_thread_does():
    pages = [PAGE.replace("Plain", f"<i>w{'x' * n}</i> " * 300) for n in range(40)]
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(counts, pages)) == [counts(page) for page in pages]


FRAGMENTS = st.sampled_from(
    [
        *(b"<%s>" % tag for tag in b"a b h1 p svg math title table td select template".split()),
        *(b"<frameset>", b"<plaintext>", b"<textarea>", b"<![CDATA[", b"<!--", b"</a>", b"</b>"),
        *(b"\0", b"\0z", b"&#0;", b"\xff\xfe", b"\xef\xbb\xbf", b"\x1b$B", b"\xe9", b"\r\n", b" "),
        *(b"<?xml ", b"<script/>", b"HTTP/1.1 200\n", b"Content-Type: a; charset=utf-16\n", b"w"),
        *(b"<meta charset=", b"big5>", b"iso-2022-kr>", b"<meta name=description content="),
    ]
)


@settings(max_examples=600)
@given(st.lists(FRAGMENTS | st.binary(max_size=6), max_size=25).map(b"".join), st.booleans())
def test_any_input_is_read_or_refused_by_name(data, as_str):
    try:
        page = read_page(data.decode("utf-8", "surrogateescape") if as_str else data)
    except ClassificoogleError as error:
        assert error.code in ("no_text", "not_html")  # noqa: PT017
        return
    shown = "".join([page.title, page.description, page.body, *page.zone_texts().values()])
    assert b"\0" not in shown.encode()
    for variant in VARIANTS:
        assert set("".join(variant_fields(weighted_words(page, {}), variant).values())) <= set(
            " abcdefghijklmnopqrstuvwxyz"
        )


@pytest.mark.slow
def test_every_saved_response_of_webkb_is_read_without_its_headers():
    with tarfile.open(shared_path("corpora/webkb-raw.tar.xz")) as archive:
        for member in archive:
            if member.isfile():
                body = read_page(archive.extractfile(member).read()).body
                assert not body.startswith(("Date:", "Server:", "MIME-Version:")), member.name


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


@given(st.text(" \t\r\n\x1f\x85\xa0\u2003\u3000ab&;<é\u0301語😀", max_size=30))
@settings(derandomize=True, max_examples=500)
def test_each_paragraph_of_plain_text_is_a_line_with_single_spaces(text):
    text += "word"
    paragraphs = unicodedata.normalize("NFC", text).replace("\r\n", "\n").split("\n\n")
    lines = [" ".join(each.split()) for each in paragraphs if each.strip()]
    page = read_page(None, text)
    assert page.text == "\n".join(["", *lines, ""])
    assert len(page.zones) == len(lines)


@given(st.lists(st.sampled_from(["robot", "a", " ", "  ", "\t", "\n", "&amp;", "é"]), max_size=80))
def test_spaces_and_references_are_read_wherever_they_fall_in_a_long_run(parts):
    text = "".join(["x", *parts])
    expected = " ".join(text.replace("&amp;", "&").split())
    assert read_page(f"<p>{text}</p>").body == read_page(f"<p>{text}").body == expected


def test_the_opening_is_the_start_of_the_body():
    page = read_page("<p>Ro<b>bot</b>\x01arms<p>" + "and servos " * 50)
    assert page.opening(30).startswith("Robot arms and servos")
    assert len(page.opening(30)) <= 30
