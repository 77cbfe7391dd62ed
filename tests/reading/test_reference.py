"""The fast reader against the plain one, on generated and on real pages."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from classificoogle.domain.names import VARIANTS
from classificoogle.domain.weights import DEFAULT_WEIGHTS
from classificoogle.reading import marking
from classificoogle.reading.reader import read_page
from classificoogle.reading.tree import parse
from tests.support.corpora import records
from tests.support.reference_reader import ReferencePage, variant_counts

TEXT = st.sampled_from(
    ["ro", "Bot", "kit ", " arm", " ", "\n", "é", "4", "&amp;", "&shy;", "&#1;", "w" * 40, "z"]
)
ODDMENTS = st.sampled_from(
    ["<br>", "<wbr>", "<img>", "<!-- c -->", "<?pi x?>", "<script>no</script>", "<meta name=x>"]
)
NESTABLE = ["div", "b", "strong", "span", "em", "section", "x-y", "template"]
ANY_TAG = [
    *NESTABLE,
    "a",
    "h1",
    "h2",
    "h3",
    "h5",
    "p",
    "li",
    "table",
    "td",
    "font",
    "svg",
    "option",
]
WEIGHTS = st.fixed_dictionaries(dict.fromkeys(DEFAULT_WEIGHTS, st.integers(1, 4)))


def element(tag, children):
    return f"<{tag}>{''.join(children)}</{tag}>"


TIDY = st.recursive(
    TEXT | ODDMENTS,
    lambda inner: st.builds(element, st.sampled_from(NESTABLE), st.lists(inner, max_size=4)),
)
TAG = st.builds("<{}{}>".format, st.sampled_from(["", "", "/"]), st.sampled_from(ANY_TAG))
SOUP = st.lists(st.one_of(TEXT, TEXT, TAG, TAG, ODDMENTS), min_size=8, max_size=40).map("".join)


def assert_same(html, weights, reference):
    expected = {variant: reference.variant(variant) for variant in VARIANTS}
    # The reader has one way for pages with few blocks, and another for those with many.
    for divs in (0, 1000):
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(marking, "MANY_DIVS", divs)
            page = read_page(html, None, weights)
        assert page.body == reference.body
        assert {variant: variant_counts(page, variant) for variant in VARIANTS} == expected


@given(st.lists(TIDY, max_size=4), WEIGHTS)
def test_tidy_pages_are_read_as_the_reference_reads_them(parts, weights):
    html = "<title>Robot kits</title><body>" + "".join(parts)
    assert_same(html, weights, ReferencePage(html, weights))


@settings(max_examples=400)
@given(SOUP, WEIGHTS)
def test_tag_soup_is_read_as_the_reference_reads_its_tidied_form(soup, weights):
    html = "<title>Robot kits</title><body>so" + soup
    assert_same(html, weights, ReferencePage(parse(html).html, weights))


@pytest.mark.parametrize(("corpus", "step"), [("webkb4", 20), ("news", 60)])
def test_real_pages_are_read_as_the_reference_reads_them(corpus, step):
    assert_like_reference(records(corpus)[::step])


@pytest.mark.slow
def test_modern_pages_are_read_as_the_reference_reads_them():
    assert_like_reference(records("wcxb")[::20])


def assert_like_reference(sample):
    shared = total = 0
    for record in sample:
        ours = variant_counts(read_page(record["html"]), "1")
        tidied = parse(record["html"])
        tidied.strip_tags(["script"])  # html.parser ends a script at one that it writes.
        assert ours == ReferencePage(tidied.html).variant("1"), record["id"]
        # From the source, through another parser, which mends broken markup in its own way.
        ours = variant_counts(read_page(record["html"]), "simple")
        theirs = ReferencePage(record["html"], parser="lxml").variant("simple")
        shared += (ours & theirs).total()
        total += (ours | theirs).total()
    assert shared / total > 0.98
