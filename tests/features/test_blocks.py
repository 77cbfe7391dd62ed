import hashlib
import unicodedata
from collections import Counter
from itertools import groupby

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from classificoogle.features.blocks.definitions import BLOCK_MASK, TEXT
from classificoogle.features.blocks.structure import Structure, structure_of
from classificoogle.features.blocks.tokens import Features
from classificoogle.features.blocks.vocabulary import Vocabulary, Weighting, count_features
from classificoogle.features.versions import BLOCK_RULES
from classificoogle.reading import zones
from classificoogle.reading.reader import read_page

extract = BLOCK_RULES[max(BLOCK_RULES)]


def tokens_of(html=None, text=None, url=None):
    return extract(structure_of(read_page(html, text, url))).tokens()


def cut(text):
    return extract(Structure(f"\n{' '.join(text.split())}\n", [zones.LABEL])).tokens()


def words_of(text):
    tokens = cut(text)
    return [tokens.text[start:end] for start, end in zip(tokens.starts, tokens.ends, strict=True)]


def hashes(text):
    return cut(text).hashes.tolist()


def stems(text):
    """A label's only features are its stems."""
    return cut(text).occurrences.tolist()


def keys(html):
    return sorted(tokens_of(html).features.keys.tolist())


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("It's $19, (x86_64)!", ["It", "s", "$19", "x86", "64"]),
        ("Größe роботов ρομπότ", ["Größe", "роботов", "ρομπότ"]),
        ("हिन्दी भाषा", ["हिन्दी", "भाषा"]),
        ("机器人abc。は", ["机器", "器人", "人", "abc", "は"]),
        ("", []),
    ],
)
def test_words_of_any_script(text, expected):
    assert words_of(text) == expected


def test_case_accents_and_width_make_no_other_word():
    assert len(set(hashes("cafe CAFÉ Café ｃａｆｅ"))) == 1


def test_a_stem_is_the_first_letters_with_all_digits_alike():
    text = "robots robotics cs101 cs240"
    first, second, third, fourth = stems(text)
    assert first == second != third == fourth
    assert len(set(hashes(text))) == 4


@settings(derandomize=True, deadline=None)
@given(st.text(), st.text())
def test_a_words_hash_does_not_depend_on_what_stands_before_it(before, text):
    alone = hashes(text)
    assert hashes(f"{before} {text}") == hashes(before) + alone


@settings(derandomize=True, deadline=None)
@given(st.text(), st.none() | st.text(max_size=20))
def test_every_feature_comes_from_a_word(text, url):
    tokens = tokens_of(None, f"a {text}", url)
    sources = tokens.sources
    assert len(sources) == tokens.features.counts.sum()
    assert 0 <= sources.min() <= sources.max() < len(tokens.zones)


@pytest.mark.parametrize("count", [0, 1, 300, 40_000])
def test_features_are_counted_exactly_and_come_block_by_block(count):
    """The most words need more room than an extractor starts with."""
    words = [f"w{chr(0x430 + n % 32)}{n}" for n in np.random.default_rng(0).zipf(1.3, count)]
    tokens = extract(Structure(f"\n{' '.join(words)}\n", [zones.BODY | zones.LINK])).tokens()
    keys, counts = tokens.features
    assert len(set(keys)) == len(keys)
    assert np.bincount(tokens.occurrences, minlength=len(keys)).tolist() == counts.tolist()
    blocks = [block for block, _ in groupby(keys & BLOCK_MASK)]
    assert len(set(blocks)) == len(blocks)
    by_word = Counter(words).values()
    assert blocks[:1] == [TEXT][:count]
    assert counts[: len(by_word)].tolist() == list(by_word)


def test_indentation_soft_hyphens_and_composition_change_nothing():
    clean = "<title>Le café</title><h1>Grand robot</h1><p>Il répare les machines</p>"
    messy = clean.replace(" ", "\r\n   ").replace("><", ">\n<").replace("mach", "ma\xadch")
    assert keys(unicodedata.normalize("NFD", messy)) == keys(clean)


@pytest.mark.parametrize("version", [1, 2])
def test_features_change_only_with_their_version(version):
    """Stored models hold these hashes. Other features need a version of their own."""
    html = (
        "<title>Größe 机器人</title><meta name=keywords content=kit>"
        "<nav><a href=/shop>Shop</a></nav>"
        "<h1 class=big>Robots 101</h1><p>Build a small walking robot from parts that you have."
    )
    page = BLOCK_RULES[version](structure_of(read_page(html, None, "https://example.org/~a/b-c")))
    digest = hashlib.sha256(repr(sorted(page.features().keys.tolist())).encode()).hexdigest()
    assert digest[:12] == "1482cea77e8e"


def test_the_vocabulary_keeps_the_commonest_features_and_finds_each():
    rng = np.random.default_rng(0)
    common, rare = np.split(rng.choice(2**32, 30_000, replace=False).astype(np.uint32), [10_000])
    pages = [np.sort(np.append(common, half)) for half in np.split(rare, 2)]
    pages = [Features(page, np.ones(len(page), np.int32)) for page in pages]
    kept, counts = count_features(pages, 15_000)
    assert set(counts) == {2}
    assert len(kept) > 9_900
    vocabulary = Vocabulary.of(kept, counts, 2, Weighting(True, 1.0))
    columns = vocabulary.vector(pages[0]).columns
    assert vocabulary.keys[columns[columns > 0]].tolist() == kept.tolist()
