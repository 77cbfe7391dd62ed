"""The reader against lexbor, on generated and on real pages."""

from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from classificoogle.domain.names import VARIANTS
from classificoogle.domain.weights import DEFAULT_WEIGHTS
from classificoogle.reading.reader import read_page
from tests.support import differences
from tests.support.corpora import records
from tests.support.reference_reader import ReferencePage, variant_counts

TEXT = st.sampled_from(
    ["ro", "Bot", "kit ", " arm", " ", "\n", "é", "4", "&amp;", "&shy;", "&#1;", "w" * 40, "z"]
)
ODDMENTS = st.sampled_from(
    ["<br>", "<wbr>", "<img>", "<!-- c -->", "<?pi x?>", "<script>no</script>", "<meta name=x>"]
)
NESTABLE = ["div", "b", "strong", "span", "em", "section", "x-y", "template"]
WEIGHTS = st.fixed_dictionaries(dict.fromkeys(DEFAULT_WEIGHTS, st.integers(1, 4)))


def element(tag, children):
    return f"<{tag}>{''.join(children)}</{tag}>"


TIDY = st.recursive(
    TEXT | ODDMENTS,
    lambda inner: st.builds(element, st.sampled_from(NESTABLE), st.lists(inner, max_size=4)),
)


@settings(max_examples=300)
@given(st.lists(TIDY, max_size=4), WEIGHTS)
def test_tidy_pages_are_read_as_the_reference_reads_them(parts, weights):
    html = "<title>Robot kits</title><body>" + "".join(parts)
    page, reference = read_page(html), ReferencePage(html, weights)
    assert page.body == reference.body
    for variant in VARIANTS:
        assert variant_counts(page, variant, weights) == reference.variant(variant)


def test_tag_soup_keeps_its_words():
    kinds = Counter(differences.difference(differences.tag_soup(seed)) for seed in range(3000))
    assert kinds[differences.UNEXPLAINED] == 0
    assert kinds[differences.SAME] > 0.9 * kinds.total()
    assert kinds[differences.MISNESTED] < 0.01 * kinds.total()


@pytest.mark.parametrize(
    ("corpus", "step"),
    [("webkb4", 10), ("news", 30), pytest.param("wcxb", 10, marks=pytest.mark.slow)],
)
def test_real_pages_keep_their_words(corpus, step):
    kinds = Counter(differences.difference(record["html"]) for record in records(corpus)[::step])
    assert kinds[differences.UNEXPLAINED] == kinds[differences.MISNESTED] == 0
    assert kinds[differences.SAME] > 0.95 * kinds.total()
