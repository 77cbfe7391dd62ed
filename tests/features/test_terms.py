from itertools import product

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from nltk.stem.porter import PorterStemmer

from classificoogle.features.terms.analyser import STOP_WORDS, stem, terms, words
from tests.support.corpora import records

# Equal to Lucene's `porter_stem`.
PORTER = PorterStemmer(PorterStemmer.MARTIN_EXTENSIONS)
ENDINGS = "s es ies ed eed ing y i e bl log ical ation al ness ful ly ll at iz er ion kk yy ss"


def assert_stems_like_porter(sample):
    assert {w: stem(w.encode()).decode() for w in sample} == {w: PORTER.stem(w) for w in sample}


def test_terms_are_stems_of_plain_letters_without_stop_words():
    text = f"The ROBOTS' co-operation is 4x naïve {'b' * 64} {'c' * 65}"
    assert terms(text) == ["robot", "co", "oper", "x", "na", "ve", "b" * 64]
    assert len(STOP_WORDS) == 33


def test_every_short_start_with_the_endings_where_snowball_differs():
    starts = ["".join(letters) for n in range(4) for letters in product("aybk", repeat=n)]
    middles = ["", "bl", "abl", "log", "kk", "yy", "vv", "tt", "ll", "bly", "logy"]
    endings = [
        "",
        "s",
        "y",
        "i",
        "ys",
        "is",
        "ies",
        "ied",
        "ed",
        "eds",
        "ing",
        "ying",
        "ings",
        "yed",
    ]
    assert_stems_like_porter({"".join(parts) for parts in product(starts, middles, endings)})


@settings(max_examples=500)
@given(st.text("abceiklosty", max_size=6), st.lists(st.sampled_from(ENDINGS.split()), max_size=3))
def test_any_word_is_stemmed_as_porter_does(start, endings):
    assert_stems_like_porter([start + "".join(endings)])


@pytest.mark.slow
def test_every_word_of_a_real_corpus_is_stemmed_as_porter_does():
    found = {word.decode() for record in records("webkb4") for word in words(record["html"])}
    assert len(found) > 50_000
    assert_stems_like_porter(found)
